"""Keeping a copy of unsaved work, and offering it back after a crash.

Each window holds a lock beside its copy. A copy whose lock is free belongs to a window that never closed.
"""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtWidgets import QFrame, QPushButton

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, having, row
from rbfstudio.project import backups
from rbfstudio.project.state import Document

DELAY_MS = 1000


class Recovery(QFrame):
    def __init__(self, studio: Studio, folder: Path, may_discard: Callable[[], bool]) -> None:
        super().__init__()
        having(self, visible=False, accessibleName="Recovered work")
        self._studio, self._folder, self._may_discard = studio, folder, may_discard
        self._copy = folder / f"{uuid.uuid4().hex}.rbf"
        self._lock = lock_of(self._copy)
        self._orphans: list[tuple[Path, QLockFile]] = []
        self._wanted = self._complained = False
        self.worker = Worker(studio, self._complain)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self._keep)
        studio.changed.connect(self._on_change)

        self.text, self.restore, self.discard = Line(), QPushButton("Restore"), QPushButton("Discard")
        self.setProperty("role", "notice")
        self.setLayout(row(self.text, self.restore, self.discard, margins=(12, 5, 6, 5)))
        self.restore.clicked.connect(
            lambda: studio.reader.start(lambda: backups.recover(self._orphans[0][0]), self._adopt)
        )
        self.discard.clicked.connect(self._drop_offer)

    @property
    def pending(self) -> bool:
        """Whether there are changes that the copy does not hold yet."""
        return self._timer.isActive() or self.worker.busy

    def offer(self) -> None:
        """Look for the copies of windows that never closed; the latest is offered first."""
        for copy in backups.found_in(self._folder):
            if (lock := lock_of(copy)).tryLock(0):
                self._orphans.append((copy, lock))
        self._show_offer()

    def forget(self) -> None:
        """The window is closing on purpose. Copies that were not answered for are offered again next time."""
        self._remove()
        for lock in (self._lock, *(lock for _, lock in self._orphans)):
            lock.unlock()

    def _on_change(self) -> None:
        if not self._studio.project.unsaved:
            self._remove()
        elif not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        if self.worker.busy:
            self._timer.start()
            return
        document, self._wanted = self._studio.project.document(), True

        def work() -> float:
            start = time.perf_counter()
            backups.keep(self._copy, document)
            if not self._wanted:  # It was saved or discarded meanwhile.
                self._copy.unlink(missing_ok=True)
            return time.perf_counter() - start

        self._claim()
        # A large table is copied less often, so that copying takes a tenth of the time at most.
        self.worker.start(work, lambda seconds: self._timer.setInterval(max(DELAY_MS, round(10_000 * seconds))))

    def _claim(self) -> None:
        with suppress(OSError):  # Writing the copy then fails too, and says why.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)

    def _remove(self) -> None:
        self._timer.stop()
        if self._wanted:
            self._wanted = False
            self._copy.unlink(missing_ok=True)

    def _adopt(self, document: Document) -> None:
        if self._may_discard():
            self._studio.show(document)
            self.worker.finish()
            self._claim()
            # The copy becomes this window's own, so that the work is on the disk at every moment.
            self._orphans[0][0].replace(self._copy)
            self._wanted = True
            self._drop_offer()

    def _drop_offer(self) -> None:
        copy, lock = self._orphans.pop(0)
        copy.unlink(missing_ok=True)
        lock.unlock()
        self._show_offer()

    def _show_offer(self) -> None:
        self.setVisible(bool(self._orphans))
        if self._orphans:
            self.text.setText(f"Unsaved work on {backups.describe(self._orphans[0][0])} was recovered.")

    def _complain(self, message: str) -> None:
        if not self._complained:
            self._complained = True
            self._studio.failed.emit(f"No copy of your unsaved work can be kept against a crash. {message}")


def lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Only the death of its process frees it.
    return lock
