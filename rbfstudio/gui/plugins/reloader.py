"""Hot reloading: loading each plugin file again when it is saved."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.plugin.discovery import FileStamp, get_plugin_manager, read_file_stamps
from rbfstudio.plugin.method import KIND_NAMES, Plugin, format_method, parse_method, parse_method_name
from rbfstudio.plugin.registry import Registry

LOAD_WAIT_SECONDS = 1.0
"""How long the window waits for a file to load. A slower file goes on loading, and is picked up when it is done."""
_POLL_MILLISECONDS = 150
"""How often the folder is checked. A save is noticed after one or two such intervals."""


class Reloader(QObject):
    """Reloads the user's plugin folder when its files change.

    It polls the folder. Unlike a file system watcher, that survives an editor that saves by renaming, and it works
    before the folder exists.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.worker = Worker(studio, studio.failed.emit)
        self._registry: Registry | None = None
        self._polled_stamps: dict[Path, FileStamp] = {}
        self._loaded_stamps: dict[Path, FileStamp] = {}
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        get_plugin_manager().timeout = LOAD_WAIT_SECONDS

    def reload(self, retry: bool = False) -> None:
        """Load the changed files in the background, and start polling. With `retry`, load the failed files too."""
        plugins, last_registry = get_plugin_manager(), self._registry
        self._loaded_stamps = read_file_stamps()
        self._timer.start()

        def load() -> tuple[Registry, Registry]:
            old = last_registry or plugins.current
            return old, plugins.reload(retry)

        self.worker.start(load, lambda registries: self._on_loaded(*registries))

    def _poll(self) -> None:
        """Reload the plugins if a file was saved, or if one was still loading last time."""
        previous_stamps = self._polled_stamps
        self._polled_stamps = read_file_stamps()
        if self.worker.busy:
            return
        # A change counts only once two polls agree, so that a half-written file is never read.
        was_saved = self._polled_stamps == previous_stamps and self._polled_stamps != self._loaded_stamps
        is_still_loading = self._registry and any(failure.is_hanging for failure in self._registry.failures)
        if was_saved or (is_still_loading and time.monotonic() > self.worker.started_at + LOAD_WAIT_SECONDS):
            self.reload()

    def _on_loaded(self, old: Registry, new: Registry) -> None:
        """Tell the window of a changed registry, and report the first file that has newly failed."""
        studio = self._studio
        self._registry = new
        if new is old:
            return
        self._drop_invalid_settings(old, new)
        studio.plugins_reloaded.emit()
        new_failures = [failure for failure in new.failures if failure not in old.failures and not failure.is_hanging]
        if new_failures:
            failure = new_failures[0]
            message = f"{Path(failure.file).name} did not load. {failure.error.rstrip('.')}."
            if new.files.get(failure.file):
                message += " Its last good version stays in use."
            studio.failed.emit(message)
        elif len(new.failures) < len(old.failures) or new.plugins.keys() - old.plugins.keys():
            studio.succeeded.emit()

    def _drop_invalid_settings(self, old: Registry, new: Registry) -> None:
        """Remove from the recipe the settings that an edited plugin no longer accepts.

        Otherwise, renaming a parameter or narrowing its range would leave a recipe that cannot be trained.
        """
        project = self._studio.project
        for kind in KIND_NAMES:
            method_text = getattr(project.state.recipe, kind)
            if not isinstance(method_text, str):
                continue
            key = (kind, parse_method_name(method_text))
            old_plugin, new_plugin = old.plugins.get(key), new.plugins.get(key)
            if old_plugin and new_plugin and old_plugin is not new_plugin:
                settings = _filter_valid_settings(new_plugin, method_text)
                if settings != _filter_valid_settings(old_plugin, method_text):
                    project.edit_recipe(**{kind: format_method(new_plugin.name, settings)})


def _filter_valid_settings(plugin: Plugin, method_text: str) -> dict[str, str]:
    """Return those settings of a text such as "matern:nu=2.5" that the plugin accepts."""
    _, settings = parse_method(method_text)
    valid = {}
    for name, value in settings.items():
        try:
            plugin.with_settings({name: value})
        except StudioError:
            continue
        valid[name] = value
    return valid
