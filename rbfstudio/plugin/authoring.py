"""Tools for plugin authors: creating a plugin file, and loading the plugins of a file in order to test them."""

import builtins
import keyword
import os
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.plugin.discovery import current_registry, make_built_in_registry, user_folder
from rbfstudio.plugin.loading import load_file, load_package
from rbfstudio.plugin.method import KIND_NAMES, Kind, Plugin, normalise_plugin_name

_KIND_ALIASES: dict[str, Kind] = {
    **dict.fromkeys(("basis", "bases", "basis-function"), "basis"),
    **dict.fromkeys(("clustering", "clustering-method", "cluster", "centres", "centers"), "clustering"),
    **dict.fromkeys(("widths", "width", "width-rule", "width-rules"), "widths"),
    **dict.fromkeys(("solver", "solvers", "weights"), "solver"),
}


def parse_kind(word: str) -> Kind:
    """Return the kind of plugin that a user's word means, such as `widths` for "width rule"."""
    kind = _KIND_ALIASES.get(normalise_plugin_name("-".join(word.split())))
    if not kind:
        raise unknown_name_error("kind of plugin", word, KIND_NAMES)
    return kind


def create_plugin_file(kind: Kind, name: str, copy: str | None = None) -> Path:
    """Write a working plugin into the user's plugin folder. An existing file is never overwritten.

    Parameters
    ----------
    name
        The new plugin's name, which also names the file.
    copy
        The name of a built-in plugin to copy. Without it, the template for this `kind` is used.

    Returns
    -------
    The path of the new file.
    """
    name = normalise_plugin_name("-".join(name.removesuffix(".py").split()))
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,59}", name) or name == "auto":
        raise StudioError(
            f"'{name}' cannot be a plugin's name. Use up to 60 letters from a to z, digits and hyphens, "
            "starting with a letter, and not 'auto'."
        )
    if existing := current_registry().plugins.get((kind, name)):
        raise StudioError(f"There is already a {existing}. Choose another name.")
    source = _copy_built_in_source(kind, copy) if copy else _read_template(kind)
    function = stem = name.replace("-", "_")
    # The function must not shadow a name that the file uses. Trailing underscores do not change the plugin's name.
    code = re.sub(r'(?s:""".*?""")|#.*', "", source)
    while keyword.iskeyword(function) or hasattr(builtins, function) or re.search(rf"\b{function}\b", code):
        function += "_"
    path = user_folder() / f"{stem}.py"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(Template(source).safe_substitute(name=name, function=function))
    except OSError as error:
        reason = "it exists already" if os.path.lexists(path) else error.strerror
        raise StudioError(f"Cannot write {path}: {reason}.") from error
    return path


def _read_template(kind: Kind) -> str:
    return (files("rbfstudio_resources") / "templates" / f"{kind}.txt").read_text(encoding="utf-8")


def _copy_built_in_source(kind: Kind, original: str) -> str:
    """Return a built-in plugin's source as a template, with `$name` and `$function` to fill in."""
    plugin = make_built_in_registry().method(kind, original).plugin
    source = Path(plugin.file).read_text(encoding="utf-8")
    heading = f"# $name began as a copy of the built-in {plugin}. Change it as you like, and save.\n\n"
    return heading + source.replace(f"def {plugin.function.__name__}(", "def $function(", 1)


def plugins_in(source: str | os.PathLike[str]) -> list[Plugin]:
    """Load the plugins of a file, a module or a package, without adding them to the current registry.

    Parameters
    ----------
    source
        The path of a .py file, or the name of a module or package.

    Returns
    -------
    The plugins. A StudioError is raised if there are none, or if a module fails to load.
    """
    path = Path(source)
    registry = make_built_in_registry()
    is_file = not isinstance(source, str) or path.suffix == ".py" or not all(map(str.isidentifier, source.split(".")))
    if is_file and not path.is_file():
        raise StudioError(f"There is no file {source}.")
    # A built-in's own file does not clash with itself.
    registry.plugins = {key: plugin for key, plugin in registry.plugins.items() if Path(plugin.file) != path.resolve()}
    modules = load_file(path) if is_file else load_package(str(source))
    for loaded in modules:
        registry.add(loaded)
        if failure := registry.find_failure(loaded.file):
            raise StudioError(f"{loaded.file} does not load. {failure.error}")
    plugins = [plugin for loaded in modules for plugin in loaded.plugins]
    if not plugins:
        raise StudioError(f"{source} has no function under @basis, @clustering, @width_rule or @solver.")
    return plugins
