"""Taking up the plugins' files as they are saved."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.plugin.discovery import Stamp, shelf, stamps
from rbfstudio.plugin.method import NOUNS, Plugin, join, name_of, split
from rbfstudio.plugin.registry import Registry

PATIENCE = 1.0
"""The seconds for which the window waits for a file. One that takes longer is taken up when it is done."""


class Reloader(QObject):
    """The folder is polled: unlike a watch, that outlives an editor's renames, and needs no folder to exist."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio, self.worker = studio, Worker(studio, studio.failed.emit)
        self._known: Registry | None = None
        self._seen: dict[Path, Stamp] = {}
        self._loaded: dict[Path, Stamp] = {}
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._poll)
        shelf().patience = PATIENCE

    def reload(self, retry: bool = False) -> None:
        plugins, known, self._loaded = shelf(), self._known, stamps()
        self._timer.start()
        self.worker.start(lambda: (known or plugins.current, plugins.reload(retry)), lambda pair: self._take(*pair))

    def _poll(self) -> None:
        before, self._seen = self._seen, stamps()
        # A file counts once it has stopped changing, so that half of one is never read.
        saved = self._seen == before != self._loaded
        loading = self._known and any(failure.hangs for failure in self._known.failures)
        if not self.worker.busy and (saved or (loading and time.monotonic() > self.worker.since + PATIENCE)):
            self.reload()

    def _take(self, before: Registry, now: Registry) -> None:
        self._known, studio = now, self._studio
        if now is before:
            return
        self._drop_lost_settings(before, now)
        studio.reloaded.emit()
        if fresh := [failure for failure in now.failures if failure not in before.failures and not failure.hangs]:
            kept = " Its last good version stays in use." * bool(now.files.get(fresh[0].file))
            studio.failed.emit(f"{Path(fresh[0].file).name} did not load. {fresh[0].error.rstrip('.')}.{kept}")
        elif len(now.failures) < len(before.failures) or now.plugins.keys() - before.plugins.keys():
            studio.succeeded.emit()

    def _drop_lost_settings(self, before: Registry, now: Registry) -> None:
        """An edit that renames a parameter, or narrows its range, must not leave a recipe that cannot be trained."""
        project = self._studio.project
        for kind in NOUNS:
            if isinstance(text := getattr(project.state.recipe, kind), str):
                old, new = (each.plugins.get((kind, name_of(text))) for each in (before, now))
                if old and new and old is not new and _valid(new, text) != _valid(old, text):
                    project.edit_recipe(**{kind: join(new.name, _valid(new, text))})


def _valid(plugin: Plugin, text: str) -> dict[str, str]:
    """Those settings of `text` that the plugin takes."""

    def takes(key: str, value: str) -> bool:
        try:
            plugin.using({key: value})
        except StudioError:
            return False
        return True

    return {key: value for key, value in split(text)[1].items() if takes(key, value)}
