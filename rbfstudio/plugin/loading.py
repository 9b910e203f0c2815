"""Loading a file or a package of plugins. A module gives all of its plugins, or else none and a failure."""

import pkgutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType

from rbfstudio.plugin.contracts import check_on_load
from rbfstudio.plugin.decorators import plugin_collector
from rbfstudio.plugin.method import Plugin, PluginError, describe_exception, find_error_line, format_location

USER_MODULE_PREFIX = "rbfstudio_user_plugin_"
"""The start of the module name that a file of the user's folder runs under."""


@dataclass(frozen=True)
class LoadFailure:
    """Why a module did not load.

    Attributes
    ----------
    error
        The message for the user, which includes the `line` if that is known.
    is_hanging
        Whether the module is still loading, and so may yet succeed.
    """

    file: str
    error: str
    line: int | None = None
    is_hanging: bool = False


@dataclass(frozen=True)
class LoadedModule:
    """The result of loading one module. `file` is its path, or its name if it was not found."""

    file: str
    plugins: tuple[Plugin, ...] = ()
    failure: LoadFailure | None = None


def load_file(path: Path) -> list[LoadedModule]:
    """Load a .py file. The result is a list of one, to match `load_package`."""
    return [_load_module(str(path), partial(_execute_file, path))]


def load_package(name: str) -> list[LoadedModule]:
    """Load a module, or a package with every module in it whose name has no leading underscore."""
    modules = [_load_module(_find_source_file(name), partial(import_module, name))]
    for inner in pkgutil.iter_modules(getattr(sys.modules.get(name), "__path__", [])):
        if not inner.name.startswith("_"):
            modules += load_package(f"{name}.{inner.name}")
    return modules


def _load_module(file: str, import_it: Callable[[], ModuleType]) -> LoadedModule:
    """Import a module, and collect and test its plugins. Any error becomes a failure, except Ctrl+C."""
    created: list[Plugin] = []
    token = plugin_collector.set(created)
    try:
        module = import_it()
        # A module that was imported before runs no decorators now, so its variables are searched too.
        existing = (
            value
            for value in vars(module).values()
            if isinstance(value, Plugin) and value.function.__module__ == module.__name__
        )
        plugins = tuple(dict.fromkeys([*created, *existing]))
        for plugin in plugins:
            check_on_load(plugin)
    except PluginError as error:
        return LoadedModule(file, failure=LoadFailure(file, str(error), error.line))
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread():
            raise
        line = find_error_line(error, file)
        return LoadedModule(
            file, failure=LoadFailure(file, describe_exception(error) + format_location(file, line), line)
        )
    finally:
        plugin_collector.reset(token)
    return LoadedModule(file, plugins)


def _find_source_file(name: str) -> str:
    """Return a module's path, or else its name, without running it or importing its parent."""
    parent = name.rpartition(".")[0]
    spec = find_spec(name) if not parent or parent in sys.modules else None
    return spec.loader.path if spec and isinstance(spec.loader, SourceFileLoader) else name


def _execute_file(path: Path) -> ModuleType:
    """Run a file as a fresh module. The ordinary loader would use stale bytecode after a quick edit."""
    name = USER_MODULE_PREFIX + path.stem
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(path))))
    module.__file__ = str(path)
    sys.modules[name] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
