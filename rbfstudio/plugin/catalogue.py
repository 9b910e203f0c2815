"""Finding plugins: installed packages by their entry points, then the files of the user's folder."""

import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from platformdirs import user_data_path

from rbfstudio.errors import StudioError, listed, unknown
from rbfstudio.plugin.contracts import probe
from rbfstudio.plugin.decorators import made
from rbfstudio.plugin.method import NOUNS, Kind, Method, Plugin, explain, split

_discovering = threading.RLock()


@dataclass(frozen=True)
class Failure:
    file: str
    error: str


class _Adopted(str):
    """A name that goes on meaning this plugin, though another thread adopts one of the same name."""

    plugin: Plugin


@dataclass
class Catalogue:
    plugins: dict[tuple[Kind, str], Plugin] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    _adopted: set[Plugin] = field(default_factory=set)

    def of_kind(self, kind: Kind) -> list[Plugin]:
        return [plugin for key, plugin in sorted(self.plugins.items()) if key[0] == kind]

    def method(self, kind: Kind, text: str) -> Method:
        """The method that `name` or `name:key=value,…` stands for."""
        name, settings = split(text)
        own = text.plugin if isinstance(text, _Adopted) and text.plugin.kind == kind else None
        if plugin := own or self.plugins.get((kind, name)):
            return plugin.using(settings)
        message = str(unknown(NOUNS[kind], name, (plugin.name for plugin in self.of_kind(kind))))
        if self.failures:
            files = listed(Path(failure.file).name for failure in self.failures)
            message += f" It may be in a file that did not load ({files}); 'rbfstudio plugins list' says why."
        raise StudioError(message)

    def adopt(self, plugin: Plugin) -> str:
        """Add a plugin that the running program defined, in place of any earlier one of its own, and name it."""
        probe(plugin)
        if self.plugins.get((plugin.kind, plugin.name)) not in self._adopted:
            self._refuse_twin(plugin)
        self._adopted.add(plugin)
        self.plugins[plugin.kind, plugin.name] = plugin
        name = _Adopted(plugin.name)
        name.plugin = plugin
        return name

    def load(self, file: str, opener: Callable[[], ModuleType]) -> list[Plugin]:
        """Add all the plugins that a module defines, or none of them and a failure."""
        found: list[Plugin] = []
        token = made.set(found)
        try:
            module = opener()
            # A module that was imported before makes nothing now.
            held = (
                v for v in vars(module).values() if isinstance(v, Plugin) and v.function.__module__ == module.__name__
            )
            found, trial = list(dict.fromkeys([*found, *held])), Catalogue(dict(self.plugins))
            for plugin in found:
                trial._refuse_twin(plugin)
                trial.plugins[plugin.kind, plugin.name] = plugin
                probe(plugin)
        except (Exception, SystemExit) as error:
            self.failures.append(Failure(file, explain(error, file)))
            return []
        finally:
            made.reset(token)
        self.plugins = trial.plugins
        return found

    def load_file(self, path: Path) -> list[Plugin]:
        return self.load(str(path), partial(_run, path))

    def load_package(self, name: str) -> None:
        """A module, or a package with every module in it whose name has no leading underscore."""
        self.load(name, partial(import_module, name))
        for inner in pkgutil.iter_modules(getattr(sys.modules.get(name), "__path__", [])):
            if not inner.name.startswith("_"):
                self.load_package(f"{name}.{inner.name}")

    def _refuse_twin(self, plugin: Plugin) -> None:
        twin = self.plugins.get((plugin.kind, plugin.name), plugin)
        if twin is not plugin:
            raise StudioError(f"There is already a {twin}, in {twin.file}. Give this one another name.")


def user_folder() -> Path:
    return Path(os.environ.get("RBFSTUDIO_PLUGINS") or user_data_path("rbfstudio", appauthor=False) / "plugins")


def installed() -> Catalogue:
    """The plugins of installed packages. Ours come first, so that no other can take a built-in name."""
    found = Catalogue()
    points = entry_points(group="rbfstudio.plugins")
    for point in sorted(points, key=lambda point: (point.dist is None or point.dist.name != "rbfstudio", point.module)):
        found.load_package(point.module)
    return found


def catalogue() -> Catalogue:
    """Every plugin, discovered on first use."""
    with _discovering:
        return _discover(os.environ.get("RBFSTUDIO_PLUGINS"))


@cache
def _discover(_setting: str | None) -> Catalogue:
    found = installed()
    for path in sorted(user_folder().expanduser().glob("[!._]*.py")):
        found.load_file(path)
    return found


def _run(path: Path) -> ModuleType:
    """Compile the source into a fresh module: the ordinary loader serves stale bytecode after a quick edit."""
    module = ModuleType(f"rbfstudio_user_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
