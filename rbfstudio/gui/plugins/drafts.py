"""Keeping a copy of the editor's unsaved text, so that it survives a crash.

Each window holds a lock file beside its copy. A copy whose lock is free was left by a window that crashed.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.lock_files import make_lock_file
from rbfstudio.gui.controllers.studio import Studio

_SUFFIX = ".draft"
_DELAY_MS = 400
"""The time from a keystroke to its copy. Keystrokes within that time share one write."""


@dataclass(frozen=True)
class Draft:
    """The unsaved `text` of a plugin's `file`, and the `disk_text` that the file had when the editing began."""

    file: str
    text: str
    disk_text: str | None


class Drafts(QObject):
    """Writes this window's draft to `folder`, and finds those that crashed windows left there."""

    orphans_changed = Signal()

    def __init__(self, studio: Studio, folder: Path) -> None:
        super().__init__(studio)
        self._studio = studio
        self._path = folder / f"{uuid.uuid4().hex}{_SUFFIX}"
        self._lock = make_lock_file(self._path)
        self._draft: Draft | None = None
        self._has_reported_error = False
        self._worker = Worker(studio, self._report_error_once)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._write)
        self._orphans = _find_orphans(folder)

    @property
    def pending(self) -> bool:
        """Whether there is typing that the copy does not hold yet."""
        return self._timer.isActive() or self._worker.busy

    @property
    def orphan(self) -> Draft | None:
        """A draft that a crashed window left, if there is one."""
        return self._orphans[0][0] if self._orphans else None

    def keep(self, draft: Draft | None) -> None:
        """Schedule a copy of `draft`. None means that nothing is unsaved, and deletes the copy."""
        had_draft, self._draft = self._draft, draft
        if draft and not self._timer.isActive():
            self._timer.start()
        elif had_draft and not draft:
            self._timer.stop()
            self._worker.finish()
            with suppress(OSError):
                self._path.unlink()

    def release_orphan(self) -> None:
        """Delete the `orphan`. If it has been restored, this window's own copy is written first."""
        self._worker.finish()
        self._write()
        self._worker.finish()
        _, path, lock = self._orphans.pop(0)
        path.unlink(missing_ok=True)
        lock.unlock()
        self.orphans_changed.emit()

    def shut_down(self) -> None:
        """Delete this window's copy and release all locks, as it closes. Remaining orphans are offered next time."""
        self.keep(None)
        self._lock.unlock()
        for _, _, lock in self._orphans:
            lock.unlock()

    def _write(self) -> None:
        """Write the copy in the background, or try again later if the last write is still running."""
        if not self._draft:
            return
        if self._worker.busy:
            self._timer.start()
            return
        path, content = self._path, json.dumps(asdict(self._draft)).encode()
        with suppress(OSError):  # Writing the copy then fails too, and reports the reason.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)

        def write() -> None:
            with atomic_write(path) as file:
                file.write(content)

        self._worker.start(write, lambda _: None)

    def _report_error_once(self, message: str) -> None:
        if not self._has_reported_error:
            self._has_reported_error = True
            self._studio.failed.emit(f"A crash would lose the plugin's unsaved text. {message}")


def _find_orphans(folder: Path) -> list[tuple[Draft, Path, QLockFile]]:
    """Lock and read each draft that no living window holds. One that cannot be read is left alone."""
    orphans = []
    for path in sorted(folder.glob(f"*{_SUFFIX}")):
        lock = make_lock_file(path)
        if lock.tryLock(0):
            if draft := _read_draft(path):
                orphans.append((draft, path, lock))
            else:
                lock.unlock()
    return orphans


def _read_draft(path: Path) -> Draft | None:
    try:
        draft = Draft(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return draft if isinstance(draft.file, str) and isinstance(draft.text, str) else None
