"""Finding plugins: the built-in ones, other packages by their entry points, then the files of the user's folder."""

import copyreg
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from rbfstudio.plugin.calls import BackgroundTask, line_of
from rbfstudio.plugin.loading import Failure, Loaded, load_file, load_package
from rbfstudio.plugin.method import BUILT_IN, Kind, Plugin, at
from rbfstudio.plugin.registry import Registry, pinned_registry

Stamp = tuple[int, ...]
SKIP = "RBFSTUDIO_SKIP_PLUGINS"
LONGEST = 30.0
"""Seconds after which a file that is still loading is given up."""


def user_folder() -> Path:
    named = os.environ.get("RBFSTUDIO_PLUGINS")
    return Path(named).expanduser().absolute() if named else user_data_path("rbfstudio", appauthor=False) / "plugins"


def stamps() -> dict[Path, Stamp]:
    """The files of the user's folder, each with numbers that change when it does."""
    found: dict[Path, Stamp] = {}
    with suppress(OSError):
        for path in sorted(user_folder().glob("[!._]*.py")):
            with suppress(OSError):  # An editor may be replacing it this moment.
                status = path.stat()
                found[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    return found


def packages() -> list[str]:
    return sorted({point.module for point in entry_points(group="rbfstudio.plugins")})


def built_in() -> Registry:
    """They come first, so that no other plugin can take one of their names."""
    found = Registry()
    for loaded in _built_in():
        found.add(loaded)
    return found


@cache
def _built_in() -> list[Loaded]:
    return load_package(BUILT_IN) if BUILT_IN in packages() else []


@dataclass(frozen=True)
class _Reading:
    content: bytes | None
    errand: BackgroundTask[list[Loaded]]


class Shelf:
    """Holds the current registry. A file is given `patience` seconds, and then the rest go on."""

    def __init__(self, skipping: bool) -> None:
        self.skipping, self.patience = skipping, LONGEST
        self._current: Registry | None = None
        self._readings: dict[str, _Reading] = {}
        self._lock = threading.RLock()

    @property
    def stocked(self) -> bool:
        return self._current is not None

    @property
    def current(self) -> Registry:
        if self._current:
            return self._current
        with self._lock:
            return self._current or self.reload()

    def reload(self, retry: bool = False) -> Registry:
        """Run the files that have changed, and to `retry`, those that failed. Unless that changes something, the
        registry stays the same object.
        """
        with self._lock:
            before, found = self._current or Registry(), built_in()
            found.skipped, found.adopted = self.skipping, before.adopted
            found.plugins |= {key: plugin for key, plugin in before.plugins.items() if plugin in before.adopted}
            modules = self._read(retry)
            # A file that had a name keeps it against a newcomer.
            for loaded in sorted(modules, key=lambda loaded: not before.files.get(loaded.file)):
                found.add(loaded)
                if found.failure(loaded.file) and (good := before.files.get(loaded.file)):
                    found.files[loaded.file] = tuple(
                        p for p in good if found.plugins.setdefault((p.kind, p.name), p) is p
                    )
            if not self._current or vars(found) != vars(before):
                self._current = found
            return self._current

    def give_up(self) -> None:
        """Interrupt the files that are still loading."""
        for reading in self._readings.copy().values():
            reading.errand.abandon()

    def _read(self, retry: bool) -> list[Loaded]:
        sources: dict[str, tuple[bytes | None, Callable[[], list[Loaded]]]] = {}
        if not self.skipping:
            sources = {name: (None, partial(load_package, name)) for name in packages() if name != BUILT_IN}
            sources |= {str(path): (_content(path), partial(load_file, path)) for path in stamps()}
        for name, reading in list(self._readings.items()):
            failed = retry and any(loaded.failure for loaded in reading.errand.result or ())
            if failed or name not in sources or sources[name][0] != reading.content:
                self._readings.pop(name).errand.abandon()
        found = []
        for name, (content, load) in sources.items():
            if name not in self._readings:
                with built_in().in_force():  # A file may train something as it loads.
                    self._readings[name] = _Reading(content, BackgroundTask(load))
            found += self._await(name, self._readings[name].errand)
        return found

    def _await(self, name: str, errand: BackgroundTask[list[Loaded]]) -> list[Loaded]:
        if loaded := errand.wait(self.patience):
            return loaded
        line = line_of(errand.ident or 0, name)
        if errand.overdue(LONGEST):
            errand.abandon()
        return [Loaded(name, failure=Failure(name, f"It has not finished loading{at(name, line)}.", line, hangs=True))]


def _content(path: Path) -> bytes | None:
    with suppress(OSError):  # Loading it fails too, and says why.
        return path.read_bytes() if path.is_file() else None
    return None


_shelves: dict[tuple[str | None, bool], Shelf] = {}


def shelf() -> Shelf:
    key = os.environ.get("RBFSTUDIO_PLUGINS"), os.environ.get(SKIP, "") not in ("", "0")
    return _shelves.get(key) or _shelves.setdefault(key, Shelf(skipping=key[1]))


def current_registry() -> Registry:
    """Every plugin, discovered on first use."""
    return pinned_registry.get() or shelf().current


def _reduce_plugin(plugin: Plugin) -> tuple[Any, ...]:
    """Pickle a plugin by name, as a .rbf file does, unless only the running program could find it."""
    known = current_registry()
    same_name = known.plugins.get((plugin.kind, plugin.name))
    if same_name and same_name.file == plugin.file and same_name not in known.adopted:
        return _find_plugin, (plugin.kind, plugin.name)
    return plugin.__reduce__()


def _find_plugin(kind: Kind, name: str) -> Plugin:
    return current_registry().method(kind, name).plugin


copyreg.pickle(Plugin, _reduce_plugin)


def _after_fork() -> None:
    """A thread that was loading plugins does not exist in the child, and would never release its lock."""
    for key, old in list(_shelves.items()):
        old._lock = threading.RLock()
        if not old.stocked:
            del _shelves[key]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
