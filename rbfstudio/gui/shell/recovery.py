"""Crash recovery: autosaving a copy of unsaved work, and offering to restore it at the next start.

Each window holds a lock file beside its copy. A copy whose lock is free is an orphan: its window never closed properly.
"""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtWidgets import QFrame, QPushButton

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.lock_files import make_lock_file
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, row, with_properties
from rbfstudio.project import backups
from rbfstudio.project.state import Document

MIN_AUTOSAVE_DELAY_MS = 1000
"""The time from a change to its autosave. Changes within that time share one write."""
_DELAY_PER_WRITE_TIME = 10
"""The delay is at least this many times the last write's duration, so a large table is not being written constantly."""


class _Orphan(NamedTuple):
    """The copy that a crashed window left, and the lock that keeps other windows from offering it too."""

    path: Path
    lock: QLockFile


class Recovery(QFrame):
    """Autosaves this window's work, and is the bar that offers the work of a crashed window.

    Parameters
    ----------
    folder
        The folder that holds the copies of all windows.
    may_discard
        Returns whether the open project may be replaced by the restored one.
    """

    def __init__(self, studio: Studio, folder: Path, may_discard: Callable[[], bool]) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="Recovered work")
        self._studio, self._folder, self._may_discard = studio, folder, may_discard
        self._copy_path = folder / f"{uuid.uuid4().hex}.rbf"
        self._lock = make_lock_file(self._copy_path)
        self._orphans: list[_Orphan] = []
        self._needs_copy = False
        self._has_reported_error = False
        self.worker = Worker(studio, self._report_error_once)
        self._timer = QTimer(self, singleShot=True, interval=MIN_AUTOSAVE_DELAY_MS)
        self._timer.timeout.connect(self._autosave)
        studio.changed.connect(self._on_change)

        self.text = ElidedLabel()
        self.restore_button = QPushButton("Restore")
        self.discard_button = QPushButton("Discard")
        self.setProperty("role", "notice")
        self.setLayout(row(self.text, self.restore_button, self.discard_button, margins=(12, 5, 6, 5)))
        self.restore_button.clicked.connect(self._read_orphan)
        self.discard_button.clicked.connect(self._discard_orphan)

    @property
    def pending(self) -> bool:
        """Whether there are changes that the copy does not hold yet."""
        return self._timer.isActive() or self.worker.busy

    def offer_orphans(self) -> None:
        """Find the copies that crashed windows left, and offer them one at a time, newest first."""
        for path in backups.list_backups(self._folder):
            lock = make_lock_file(path)
            if lock.tryLock(0):
                self._orphans.append(_Orphan(path, lock))
        self._show_offer()

    def shut_down(self) -> None:
        """Delete this window's copy and release all locks, as it closes. Remaining orphans are offered next time."""
        self._delete_copy()
        self._lock.unlock()
        for orphan in self._orphans:
            orphan.lock.unlock()

    def _on_change(self) -> None:
        """Schedule a recovery copy of unsaved work, or delete the copy once the work is saved."""
        if not self._studio.project.is_unsaved:
            self._delete_copy()
        elif not self._timer.isActive():
            self._timer.start()

    def _autosave(self) -> None:
        """Write the copy in the background, or try again later if the last write is still running."""
        if self.worker.busy:
            self._timer.start()
            return
        document = self._studio.project.to_document()
        self._needs_copy = True

        def write_copy() -> float:
            start = time.perf_counter()
            backups.save_backup(self._copy_path, document)
            if not self._needs_copy:  # The work was saved or discarded during the write.
                self._copy_path.unlink(missing_ok=True)
            return time.perf_counter() - start

        def adjust_delay(write_seconds: float) -> None:
            self._timer.setInterval(max(MIN_AUTOSAVE_DELAY_MS, round(1000 * _DELAY_PER_WRITE_TIME * write_seconds)))

        self._acquire_lock()
        self.worker.start(write_copy, adjust_delay)

    def _acquire_lock(self) -> None:
        """Mark the recovery copy as belonging to a living window."""
        with suppress(OSError):  # Writing the copy then fails too, and reports the reason.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)

    def _delete_copy(self) -> None:
        self._timer.stop()
        if self._needs_copy:
            self._needs_copy = False
            self._copy_path.unlink(missing_ok=True)

    def _read_orphan(self) -> None:
        self._studio.reader.start(lambda: backups.recover_backup(self._orphans[0].path), self._restore_orphan)

    def _restore_orphan(self, document: Document) -> None:
        """Open the work that a crashed window left, if the user lets the current work go."""
        if self._may_discard():
            self._studio.set_document(document)
            self.worker.finish()
            self._acquire_lock()
            # The orphan becomes this window's own copy, so that the work is on the disk at every moment.
            self._orphans[0].path.replace(self._copy_path)
            self._needs_copy = True
            self._discard_orphan()

    def _discard_orphan(self) -> None:
        """Delete the orphan that is on offer, and offer the next one."""
        orphan = self._orphans.pop(0)
        orphan.path.unlink(missing_ok=True)
        orphan.lock.unlock()
        self._show_offer()

    def _show_offer(self) -> None:
        self.setVisible(bool(self._orphans))
        if self._orphans:
            self.text.setText(f"Unsaved work on {backups.describe_backup(self._orphans[0].path)} was recovered.")

    def _report_error_once(self, message: str) -> None:
        if not self._has_reported_error:
            self._has_reported_error = True
            self._studio.failed.emit(f"Autosave failed, so a crash would lose your unsaved work. {message}")
