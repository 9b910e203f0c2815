"""Time a computation without the time that it spends waiting for others that run beside it."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import ParamSpec, Self, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_MIN_PROCESSOR_SECONDS = 0.1 if time.get_clock_info("thread_time").implementation == "GetThreadTimes()" else 0.0
"""Windows counts a thread's time in ticks of 16 ms, which is too coarse for anything shorter than this."""

_helper_seconds: ContextVar[list[float] | None] = ContextVar("helper_seconds", default=None)


class Stopwatch:
    """Measures the lesser of a `with` block's elapsed time and its processor time, as `seconds`.

    Alone on the machine, the block would take no longer than either. Its processor time is that of this thread, and of
    the functions that it hands to other threads through `charge_to_caller`.
    """

    seconds = 0.0

    def __enter__(self) -> Self:
        self._outer = _helper_seconds.get()
        self._helpers: list[float] = []
        _helper_seconds.set(self._helpers)
        self._started_at, self._thread_started_at = time.perf_counter(), time.thread_time()
        return self

    def __exit__(self, *_error: object) -> None:
        elapsed = time.perf_counter() - self._started_at
        processor = time.thread_time() - self._thread_started_at + sum(self._helpers)
        self.seconds = min(elapsed, max(processor, _MIN_PROCESSOR_SECONDS))
        if self._outer is not None:
            self._outer.append(sum(self._helpers))
        _helper_seconds.set(self._outer)


def charge_to_caller(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function that another thread will call, so that this thread's stopwatch counts its processor time."""
    seconds = _helper_seconds.get()
    if seconds is None:
        return function

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        started_at = time.thread_time()
        try:
            return function(*args, **kwargs)
        finally:
            seconds.append(time.thread_time() - started_at)

    return call
