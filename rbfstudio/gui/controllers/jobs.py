"""Work off the GUI thread.

A worker touches no Qt object: it leaves its results in its own `_Job`, which a timer in the GUI thread looks at.
Starting a new job drops the one before, so a late result can never be shown for the wrong data.
"""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.core.stream import Stopped
from rbfstudio.core.tiles import single_blas, watcher
from rbfstudio.errors import StudioError

T = TypeVar("T")


@dataclass
class _Job:
    work: Callable[[], Any]
    then: Callable[[Any], object]
    otherwise: Callable[[str], None]
    delay: float
    cancelled: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: str | None = None
    mishap: BaseException | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        # Copies of a thread's context can outlive it, so the watcher must not hold the job and its result.
        watcher.set(partial(_heed, self.cancelled))
        try:
            time.sleep(self.delay)
            _heed(self.cancelled)
            with single_blas():  # Its spinning threads would take the core that the window paints on.
                self.result = self.work()
        except Stopped:
            pass
        except StudioError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The computer ran out of memory. Use fewer units, rows or columns."
        except BaseException as error:  # A panic in a compiled library is no Exception.
            self.error, self.mishap = "", error
        finally:
            self.ended.set()


def _heed(cancelled: threading.Event, _share: float = 0) -> None:
    if cancelled.is_set():
        raise Stopped


class Worker(QObject):
    """Runs one job at a time. `ticked` is emitted while it runs, and when it starts and ends."""

    ticked = Signal()
    cancelled = Signal()

    def __init__(self, parent: QObject, otherwise: Callable[[str], None], interval: int = 15) -> None:
        """It looks for the result every `interval` milliseconds."""
        super().__init__(parent)
        self._job: _Job | None = None
        self._endings: list[threading.Event] = []
        self._otherwise = otherwise
        self.since = 0.0
        self._timer = QTimer(self, interval=interval)
        self._timer.timeout.connect(self._look)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        otherwise: Callable[[str], None] | None = None,
        delay: float = 0,
    ) -> None:
        """Call `work` in a thread; then, in this one, `then` with its result or `otherwise` with its error."""
        if self._job:
            self._job.cancelled.set()
        self._job = _Job(work, then, otherwise or self._otherwise, delay)
        self._endings = [ended for ended in self._endings if not ended.is_set()] + [self._job.ended]
        self.since = time.monotonic()
        threading.Thread(target=self._job.run, name="job", daemon=True).start()
        self._timer.start()
        self.ticked.emit()

    def get(self, work: Callable[[], T], then: Callable[[T], object], slow: bool) -> None:
        """As `start` if the work is `slow`; otherwise here and now, so that nothing flickers."""
        if slow:
            self.start(work, then)
        else:
            self.cancel()
            then(work())

    def cancel(self) -> None:
        """Drop the job at once. Its thread ends at its next step or block of rows."""
        if self._job:
            self._job.cancelled.set()
            self._job = None
            self._timer.stop()
            self.cancelled.emit()
            self.ticked.emit()

    def close(self) -> None:
        """Cancel, and give the threads a moment to end."""
        self.cancel()
        for ended in self._endings:
            ended.wait(0.5)

    def finish(self) -> None:
        """Wait for the job, and deliver its result."""
        if self._job:
            self._job.ended.wait()
            self._look()

    def _look(self) -> None:
        job = self._job
        if job and job.ended.is_set():
            self._job = None
            self._timer.stop()
            if job.error is None:
                job.then(job.result)
            else:
                job.otherwise(job.error)
            if mishap := job.mishap:
                sys.excepthook(type(mishap), mishap, mishap.__traceback__)
        self.ticked.emit()
