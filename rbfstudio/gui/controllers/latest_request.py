"""Throttling of background work that is requested many times a second, as during a drag."""

from collections.abc import Callable
from typing import Generic, TypeVar

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio

T = TypeVar("T")

_MAX_WAIT_SECONDS = 0.4
"""By default, how long a job may run before a newer request cancels it."""
_POLL_INTERVAL_MS = 2
"""The next request starts only at a poll, so slow polling would lower the frame rate of a drag."""


class LatestRequest(Generic[T]):
    """Lets the running job finish, then starts the newest request and skips those in between.

    If each request cancelled the job before it, no result would arrive until the drag ended.

    Parameters
    ----------
    on_done, on_error
        Called in the GUI thread with each job's result, or with its error message.
    max_wait
        A job that has run for this many seconds is cancelled in favour of a newer request.
    """

    def __init__(
        self,
        studio: Studio,
        on_done: Callable[[T], object],
        on_error: Callable[[str], None],
        max_wait: float = _MAX_WAIT_SECONDS,
    ) -> None:
        self._worker = Worker(studio, on_error, interval=_POLL_INTERVAL_MS)
        self._on_done = on_done
        self._max_wait = max_wait
        self._pending: Callable[[], T] | None = None
        self._worker.ticked.connect(self._start_pending)

    def request(self, work: Callable[[], T]) -> None:
        """Request `work`, in place of any request that has not started yet."""
        self._pending = work
        self._start_pending()

    def cancel(self) -> None:
        """Cancel both the running job and the pending request."""
        self._pending = None
        self._worker.cancel()

    def _start_pending(self) -> None:
        """Start the waiting request, once the running one has ended or has taken too long."""
        work = self._pending
        if not work or (self._worker.busy and self._worker.elapsed < self._max_wait):
            return
        self._pending = None
        self._worker.start(work, self._deliver)

    def _deliver(self, result: T) -> None:
        """Start the waiting request first, so that it runs while this result is drawn."""
        self._start_pending()
        self._on_done(result)
