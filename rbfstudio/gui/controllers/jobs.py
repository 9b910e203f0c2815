"""Background jobs, which run off the GUI thread.

A job's thread touches no Qt object. It leaves its result in its own `_Job`, which a timer in the GUI thread polls.
Starting a new job cancels the previous one, so a late result can never be shown for the wrong data.
"""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.core.blas import single_blas
from rbfstudio.core.stream import Stopped
from rbfstudio.core.tiles import progress_callback
from rbfstudio.errors import StudioError

T = TypeVar("T")

_POLL_INTERVAL_MS = 15
"""About one frame of the screen, so a result appears with no visible delay."""
_CLOSE_TIMEOUT_SECONDS = 0.5
"""How long closing waits for each cancelled thread. A plugin that hangs must not keep the window open."""


@dataclass
class _Job:
    """One call of `work` in a thread, and its outcome.

    Attributes
    ----------
    error
        The message for the user. It is None if the work succeeded, and empty after an unexpected exception.
    unexpected_error
        An exception that shows a bug. The GUI thread passes it to `sys.excepthook`.
    """

    work: Callable[[], Any]
    on_done: Callable[[Any], object]
    on_error: Callable[[str], None]
    delay: float
    cancelled: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: str | None = None
    unexpected_error: BaseException | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        """Do the work in the calling thread, and store its result or its error."""
        # Copies of a thread's context can outlive it, so the callback must not hold the job and its result.
        progress_callback.set(partial(_raise_if_cancelled, self.cancelled))
        try:
            time.sleep(self.delay)
            _raise_if_cancelled(self.cancelled)
            with single_blas():  # BLAS's spinning threads would take the core that the window paints on.
                self.result = self.work()
        except Stopped:
            pass
        except StudioError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The computer ran out of memory. Use fewer units, rows or columns."
        except BaseException as error:  # A panic in a compiled library is not an Exception.
            self.error = ""
            self.unexpected_error = error
        finally:
            self.ended.set()


def _raise_if_cancelled(cancelled: threading.Event, _fraction_done: float = 0) -> None:
    if cancelled.is_set():
        raise Stopped


class Worker(QObject):
    """Runs one background job at a time, and delivers its result in the GUI thread.

    Parameters
    ----------
    on_error
        Receives the message of a job that failed, unless the job has an error callback of its own.
    interval
        The milliseconds between two polls for the result.

    Attributes
    ----------
    ticked
        Emitted when a job starts, at each poll while it runs, and when it ends.
    cancelled
        Emitted when `cancel` drops a job.
    started_at
        The `time.monotonic()` at which the latest job started.
    """

    ticked = Signal()
    cancelled = Signal()

    def __init__(self, parent: QObject, on_error: Callable[[str], None], interval: int = _POLL_INTERVAL_MS) -> None:
        super().__init__(parent)
        self._job: _Job | None = None
        self._end_events: list[threading.Event] = []
        self._on_error = on_error
        self.started_at = 0.0
        self._timer = QTimer(self, interval=interval)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        """Whether there is a job whose result has not been delivered yet."""
        return self._job is not None

    @property
    def elapsed(self) -> float:
        """The seconds since the latest job started."""
        return time.monotonic() - self.started_at

    def start(
        self,
        work: Callable[[], T],
        on_done: Callable[[T], object],
        on_error: Callable[[str], None] | None = None,
        delay: float = 0,
    ) -> None:
        """Start a job in a new thread, and cancel the previous job.

        Parameters
        ----------
        work
            Called in the new thread. It must not touch any Qt object.
        on_done
            Called in the GUI thread with the result of `work`.
        on_error
            Called in the GUI thread with the message, if `work` fails. The default is the worker's own callback.
        delay
            The seconds to wait first. A job that is replaced in that time does no work, which debounces it.
        """
        if self._job:
            self._job.cancelled.set()
        self._job = _Job(work, on_done, on_error or self._on_error, delay)
        self._end_events = [ended for ended in self._end_events if not ended.is_set()]
        self._end_events.append(self._job.ended)
        self.started_at = time.monotonic()
        threading.Thread(target=self._job.run, name="job", daemon=True).start()
        self._timer.start()
        self.ticked.emit()

    def start_or_run(self, work: Callable[[], T], on_done: Callable[[T], object], slow: bool) -> None:
        """Start `work` as a job if it is `slow`. Otherwise run it at once in this thread, so that nothing flickers."""
        if slow:
            self.start(work, on_done)
        else:
            self.cancel()
            on_done(work())

    def cancel(self) -> None:
        """Drop the job at once. Its thread ends at its next step or block of rows."""
        if self._job:
            self._job.cancelled.set()
            self._job = None
            self._timer.stop()
            self.cancelled.emit()
            self.ticked.emit()

    def close(self) -> None:
        """Cancel the job, and wait briefly for every thread that is still running."""
        self.cancel()
        for ended in self._end_events:
            ended.wait(_CLOSE_TIMEOUT_SECONDS)

    def finish(self) -> None:
        """Block until the job ends, and deliver its result."""
        if self._job:
            self._job.ended.wait()
            self._poll()

    def _poll(self) -> None:
        """Deliver the job's result or error, if the job has ended."""
        job = self._job
        if job and job.ended.is_set():
            self._job = None
            self._timer.stop()
            if job.error is None:
                job.on_done(job.result)
            else:
                job.on_error(job.error)
            if error := job.unexpected_error:
                sys.excepthook(type(error), error, error.__traceback__)
        self.ticked.emit()
