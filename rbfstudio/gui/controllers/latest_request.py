"""Following a drag with work that must stay off the GUI thread."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio

T = TypeVar("T")


class LatestRequest(Generic[T]):
    """Lets work finish before it starts the latest that was asked for, so that results come during a drag.

    Work that has taken `patience` seconds is dropped for the newer.
    """

    def __init__(
        self, studio: Studio, then: Callable[[T], object], otherwise: Callable[[str], None], patience: float = 0.4
    ) -> None:
        self._worker, self._then, self._patience = Worker(studio, otherwise, interval=2), then, patience
        self._wanted: Callable[[], T] | None = None
        self._worker.ticked.connect(self._start)

    def ask(self, work: Callable[[], T]) -> None:
        self._wanted = work
        self._start()

    def cancel(self) -> None:
        self._wanted = None
        self._worker.cancel()

    def _start(self) -> None:
        if self._wanted and not (self._worker.busy and time.monotonic() < self._worker.since + self._patience):
            work, self._wanted = self._wanted, None
            self._worker.start(work, self._then)
