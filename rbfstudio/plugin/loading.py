"""Running a file or a package of plugins. A module gives all that it defines, or else a failure."""

import pkgutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from rbfstudio.plugin.contracts import probe
from rbfstudio.plugin.decorators import made
from rbfstudio.plugin.method import Fault, Plugin, at, cause, line_in


@dataclass(frozen=True)
class Failure:
    """`error` has the cause, and the `line` too where that is known. One that `hangs` may yet finish loading."""

    file: str
    error: str
    line: int | None = None
    hangs: bool = False


@dataclass(frozen=True)
class Loaded:
    """What came of one module. `file` is its path, or its name if it was not found."""

    file: str
    plugins: tuple[Plugin, ...] = ()
    failure: Failure | None = None


def load_file(path: Path) -> list[Loaded]:
    return [_load(str(path), partial(_run, path))]


def load_package(name: str) -> list[Loaded]:
    """A module, or a package with every module in it whose name has no leading underscore."""
    found = [_load(_file_of(name), partial(import_module, name))]
    for inner in pkgutil.iter_modules(getattr(sys.modules.get(name), "__path__", [])):
        if not inner.name.startswith("_"):
            found += load_package(f"{name}.{inner.name}")
    return found


def _load(file: str, opener: Callable[[], ModuleType]) -> Loaded:
    found: list[Plugin] = []
    token = made.set(found)
    try:
        module = opener()
        # A module that was imported before makes nothing now.
        held = (v for v in vars(module).values() if isinstance(v, Plugin) and v.function.__module__ == module.__name__)
        plugins = tuple(dict.fromkeys([*found, *held]))
        for plugin in plugins:
            probe(plugin)
    except Fault as error:
        return Loaded(file, failure=Failure(file, str(error), error.line))
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread():
            raise
        line = line_in(error, file)
        return Loaded(file, failure=Failure(file, cause(error) + at(file, line), line))
    finally:
        made.reset(token)
    return Loaded(file, plugins)


def _file_of(name: str) -> str:
    """Without running any of it: a module's parent is looked into only if it is imported already."""
    parent = name.rpartition(".")[0]
    spec = find_spec(name) if not parent or parent in sys.modules else None
    return spec.loader.path if spec and isinstance(spec.loader, SourceFileLoader) else name


def _run(path: Path) -> ModuleType:
    """Compile the source into a fresh module: the ordinary loader serves stale bytecode after a quick edit."""
    module = ModuleType(f"rbfstudio_user_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
