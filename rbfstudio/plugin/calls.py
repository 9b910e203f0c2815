"""Guarding against plugin code that never returns: finding it, waiting for it with a timeout, and interrupting it."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextvars import copy_context
from typing import Generic, TypeVar

from rbfstudio.plugin.method import Interrupted, PluginCall, active_calls

T = TypeVar("T")


def get_running_calls() -> dict[int, PluginCall]:
    """Return the innermost plugin call of each thread, by thread id. Background tasks, which time out, are left out."""
    background_threads = {thread.ident for thread in threading.enumerate() if isinstance(thread, BackgroundTask)}
    return {thread: call for thread, call in active_calls.copy().items() if call and thread not in background_threads}


def find_current_line(thread: int, file: str) -> int | None:
    """Return the line of `file` that a thread is executing, or None if that file is not on its stack."""
    innermost = sys._current_frames().get(thread)
    if innermost is None:
        return None
    for frame, line in traceback.walk_stack(innermost):
        if frame.f_code.co_filename == file:
            return line
    return None


def interrupt(thread: int) -> None:
    """Raise `Interrupted` at the thread's next line of Python. A thread blocked in native code does not notice."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))


class BackgroundTask(threading.Thread, Generic[T]):
    """A function that starts running at once, in a daemon thread. `result` is None until it has finished."""

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(name="plugin-task", daemon=True)
        # From Python 3.14, a thread has a `_context` of its own.
        self._work, self._callers_context = work, copy_context()
        self.result: T | None = None
        self.started_at = time.monotonic()
        self.start()

    def run(self) -> None:
        self.result = self._callers_context.run(self._work)

    def wait(self, seconds: float) -> T | None:
        """Wait until the task finishes or is `seconds` old, and return its result if it has one."""
        self.join(max(0, self.started_at + seconds - time.monotonic()))
        return self.result

    def is_overdue(self, seconds: float) -> bool:
        """Return whether the task is still running more than `seconds` after it started."""
        return self.is_alive() and time.monotonic() > self.started_at + seconds

    def abandon(self) -> None:
        """Interrupt the task if it is still running, without waiting for it."""
        if self.is_alive() and self.ident:
            interrupt(self.ident)
