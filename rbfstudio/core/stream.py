"""Composing and reading a stream of steps."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rbfstudio.core.blas import limit_new_libraries, single_blas
from rbfstudio.core.tiles import watcher
from rbfstudio.plugin.step import Step, Steps

T = TypeVar("T")


class Stopped(BaseException):
    """Raised by a watcher to end a run. Not an Exception, so that no plugin swallows it."""


def relay(steps: Steps[T], change: Callable[[Step], Step]) -> Steps[T]:
    """The same stream and result, with each step changed."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        yield change(step)


def within(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """`steps` as the part of a longer stream from the progress `start` to `end`."""
    share = end - start
    return relay(steps, lambda s: replace(s, progress=start + share * (s.progress or 0), span=share * s.span))


def follow(steps: Steps[T], watch: Callable[[Step, float], None] = lambda step, progress: None) -> T:
    """Run a stream to its result.

    `watch(step, progress)` hears of each step, and of the same step again as long sweeps go by. Progress never
    falls. It may raise `Stopped`.
    """
    latest, progress = Step(stage="inputs"), 0.0

    def swept(share: float) -> None:
        nonlocal progress
        limit_new_libraries()  # SciPy is imported on first use, and brings a BLAS of its own.
        progress = max(progress, (latest.progress or 0) + share * latest.span)
        watch(latest, progress)

    token = watcher.set(swept)
    try:
        with single_blas(), np.errstate(all="ignore"):
            while True:
                latest = next(steps)
                swept(0)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        watcher.reset(token)
        steps.close()
