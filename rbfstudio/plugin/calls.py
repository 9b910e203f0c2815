"""Plugins' code may never return. This knows which of it is running, and can wait for it, or end it."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextvars import copy_context
from typing import Generic, TypeVar

from rbfstudio.plugin.method import Call, Interrupted, active_calls

T = TypeVar("T")


def running() -> dict[int, Call]:
    """The innermost call of each thread that is in one, but for errands, which have a limit of their own."""
    errands = {thread.ident for thread in threading.enumerate() if isinstance(thread, BackgroundTask)}
    return {thread: call for thread, call in active_calls.copy().items() if call and thread not in errands}


def line_of(thread: int, file: str) -> int | None:
    """The line of `file` that a thread has reached."""
    frame = sys._current_frames().get(thread)
    return next((n for f, n in traceback.walk_stack(frame) if f.f_code.co_filename == file), None) if frame else None


def interrupt(thread: int) -> None:
    """Raise `Interrupted` at the thread's next line of Python. One that waits inside a library does not notice."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))


class BackgroundTask(threading.Thread, Generic[T]):
    """Work that starts at once, in a thread that nobody has to wait for. `result` is None until it is done."""

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(name="errand", daemon=True)
        self._work, self._within = work, copy_context()
        self.result: T | None = None
        self.since = time.monotonic()
        self.start()

    def run(self) -> None:
        self.result = self._within.run(self._work)

    def wait(self, seconds: float) -> T | None:
        """Until it is done, or `seconds` old."""
        self.join(max(0, self.since + seconds - time.monotonic()))
        return self.result

    def overdue(self, seconds: float) -> bool:
        return self.is_alive() and time.monotonic() > self.since + seconds

    def abandon(self) -> None:
        if self.is_alive() and self.ident:
            interrupt(self.ident)
