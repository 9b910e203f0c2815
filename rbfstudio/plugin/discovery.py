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

from rbfstudio.plugin.calls import BackgroundTask, find_current_line
from rbfstudio.plugin.loading import LoadedModule, LoadFailure, load_file, load_package
from rbfstudio.plugin.method import BUILT_IN, Kind, Plugin, format_location
from rbfstudio.plugin.registry import Registry, pinned_registry

FileStamp = tuple[int, ...]
"""A file's times, size and inode, which change when the file does."""

SKIP_VARIABLE = "RBFSTUDIO_SKIP_PLUGINS"

MAX_LOAD_SECONDS = 30.0
"""A file that is still loading after this long is interrupted."""


def user_folder() -> Path:
    """Return the user's plugin folder: $RBFSTUDIO_PLUGINS, or else one in the user's data directory."""
    configured = os.environ.get("RBFSTUDIO_PLUGINS")
    return (
        Path(configured).expanduser().absolute()
        if configured
        else user_data_path("rbfstudio", appauthor=False) / "plugins"
    )


def read_file_stamps() -> dict[Path, FileStamp]:
    """Return each plugin file in the user's folder, with a stamp that changes when the file does."""
    result: dict[Path, FileStamp] = {}
    with suppress(OSError):
        for path in sorted(user_folder().glob("[!._]*.py")):
            with suppress(OSError):  # An editor may be replacing it this moment.
                status = path.stat()
                result[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    return result


def list_plugin_packages() -> list[str]:
    """Return the modules that installed packages declare as `rbfstudio.plugins` entry points."""
    return sorted({entry_point.module for entry_point in entry_points(group="rbfstudio.plugins")})


def make_built_in_registry() -> Registry:
    """Make a registry of the built-in plugins. They load first, so no other plugin can take their names."""
    registry = Registry()
    for loaded in _load_built_in():
        registry.add(loaded)
    return registry


@cache
def _load_built_in() -> list[LoadedModule]:
    return load_package(BUILT_IN) if BUILT_IN in list_plugin_packages() else []


@dataclass(frozen=True)
class _LoadJob:
    """The loading of one file or package. `content` is the file's bytes when it began, to detect a change."""

    content: bytes | None
    task: BackgroundTask[list[LoadedModule]]


class PluginManager:
    """Loads and reloads the plugins, and holds the current registry.

    Attributes
    ----------
    built_in_only
        Whether only the built-in plugins are loaded.
    timeout
        The seconds to wait for one file, before going on to the others.
    """

    def __init__(self, skipping: bool) -> None:
        self.built_in_only, self.timeout = skipping, MAX_LOAD_SECONDS
        self._current: Registry | None = None
        self._jobs: dict[str, _LoadJob] = {}
        self._lock = threading.RLock()

    @property
    def is_loaded(self) -> bool:
        """Whether the plugins have been loaded yet."""
        return self._current is not None

    @property
    def current(self) -> Registry:
        """The current registry. The first use loads the plugins."""
        if self._current:
            return self._current
        with self._lock:
            return self._current or self.reload()

    def reload(self, retry: bool = False) -> Registry:
        """Load the files that have changed. A file that now fails keeps the plugins of its last good version.

        Parameters
        ----------
        retry
            Whether to load again the unchanged files that failed before.

        Returns
        -------
        The current registry, which is the same object as before if nothing changed.
        """
        with self._lock:
            previous = self._current or Registry()
            registry = make_built_in_registry()
            registry.skipped = self.built_in_only
            registry.adopted = previous.adopted
            registry.plugins |= {key: plugin for key, plugin in previous.plugins.items() if plugin in previous.adopted}
            modules = self._load_sources(retry)
            # Files that already had plugins go first, so that a new file cannot take one of their names.
            for loaded in sorted(modules, key=lambda loaded: not previous.files.get(loaded.file)):
                registry.add(loaded)
                last_good = previous.files.get(loaded.file)
                if last_good and registry.find_failure(loaded.file):
                    registry.restore(loaded.file, last_good)
            if not self._current or vars(registry) != vars(previous):
                self._current = registry
            return self._current

    def interrupt_loading(self) -> None:
        """Interrupt the files that are still loading."""
        for job in self._jobs.copy().values():
            job.task.abandon()

    def _load_sources(self, retry: bool) -> list[LoadedModule]:
        """Return the modules of every package and user file, loading those that are new or changed."""
        sources: dict[str, tuple[bytes | None, Callable[[], list[LoadedModule]]]] = {}
        if not self.built_in_only:
            sources = {name: (None, partial(load_package, name)) for name in list_plugin_packages() if name != BUILT_IN}
            sources |= {str(path): (_read_content(path), partial(load_file, path)) for path in read_file_stamps()}
        for name, job in list(self._jobs.items()):
            failed = retry and any(loaded.failure for loaded in job.task.result or ())
            if failed or name not in sources or sources[name][0] != job.content:
                self._jobs.pop(name).task.abandon()
        modules = []
        for name, (content, load) in sources.items():
            if name not in self._jobs:
                with make_built_in_registry().pinned():  # A file may train something as it loads.
                    self._jobs[name] = _LoadJob(content, BackgroundTask(load))
            modules += self._wait_for(name, self._jobs[name].task)
        return modules

    def _wait_for(self, name: str, task: BackgroundTask[list[LoadedModule]]) -> list[LoadedModule]:
        """Return a task's modules, or a failure that says where it hangs if it does not finish in time."""
        if loaded := task.wait(self.timeout):
            return loaded
        line = find_current_line(task.ident or 0, name)
        if task.is_overdue(MAX_LOAD_SECONDS):
            task.abandon()
        return [
            LoadedModule(
                name,
                failure=LoadFailure(
                    name, f"It has not finished loading{format_location(name, line)}.", line, is_hanging=True
                ),
            )
        ]


def _read_content(path: Path) -> bytes | None:
    with suppress(OSError):  # Loading the file fails too, and reports the reason.
        return path.read_bytes() if path.is_file() else None
    return None


_managers: dict[tuple[str | None, bool], PluginManager] = {}


def get_plugin_manager() -> PluginManager:
    """Return the plugin manager for the folder and the skip setting that the environment names now."""
    skipping = os.environ.get(SKIP_VARIABLE, "") not in ("", "0")
    key = (os.environ.get("RBFSTUDIO_PLUGINS"), skipping)
    return _managers.get(key) or _managers.setdefault(key, PluginManager(skipping))


def current_registry() -> Registry:
    """Return the registry that is pinned in this context, or else the latest. The first call loads plugins."""
    return pinned_registry.get() or get_plugin_manager().current


def _reduce_plugin(plugin: Plugin) -> tuple[Any, ...]:
    """Pickle a plugin by its kind and name if another process can discover it, or else in the usual way."""
    registry = current_registry()
    same_name = registry.plugins.get((plugin.kind, plugin.name))
    if same_name and same_name.file == plugin.file and same_name not in registry.adopted:
        return _find_plugin, (plugin.kind, plugin.name)
    return plugin.__reduce__()


def _find_plugin(kind: Kind, name: str) -> Plugin:
    return current_registry().method(kind, name).plugin


copyreg.pickle(Plugin, _reduce_plugin)


def _reset_after_fork() -> None:
    """Replace the locks in a forked child, where a thread that was loading plugins no longer exists."""
    for key, manager in list(_managers.items()):
        manager._lock = threading.RLock()
        if not manager.is_loaded:
            del _managers[key]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
