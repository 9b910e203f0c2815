"""Combine and run step streams: generators that yield a `Step` as they progress, and return a result."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rbfstudio.core.blas import limit_new_libraries, single_blas
from rbfstudio.core.tiles import progress_callback
from rbfstudio.plugin.step import Step, Steps

T = TypeVar("T")


class Stopped(BaseException):
    """Raised by a progress callback to cancel a run. It is not an `Exception`, so that no plugin swallows it."""


def map_steps(steps: Steps[T], function: Callable[[Step], Step]) -> Steps[T]:
    """Yield `function(step)` for each step, and return the stream's result."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        yield function(step)


def scale_progress(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """Rescale a stream's progress from 0–1 to `start`–`end`, so that it can be one part of a longer stream."""
    length = end - start

    def rescale(step: Step) -> Step:
        return replace(step, progress=start + length * (step.progress or 0), span=length * step.span)

    return map_steps(steps, rescale)


def run_steps(steps: Steps[T], on_step: Callable[[Step, float], None] = lambda step, progress: None) -> T:
    """Run a stream to its end, with BLAS on one thread and NumPy's floating-point warnings off.

    Parameters
    ----------
    steps
        The stream. It is closed afterwards.
    on_step
        Called with each step and the overall progress, which never decreases. During a long pass over the rows it is
        called again with the same step. It may raise `Stopped` to cancel the run.

    Returns
    -------
    result
        The stream's return value.
    """
    latest = Step(stage="inputs")
    progress = 0.0

    def report(fraction_of_step: float) -> None:
        nonlocal progress
        limit_new_libraries()  # SciPy is imported on first use, and brings a BLAS of its own.
        progress = max(progress, (latest.progress or 0) + fraction_of_step * latest.span)
        on_step(latest, progress)

    token = progress_callback.set(report)
    try:
        with single_blas(), np.errstate(all="ignore"):
            while True:
                latest = next(steps)
                report(0)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        progress_callback.reset(token)
        steps.close()


def hide_values(steps: Steps[T], stage: str, caption: str = "") -> Steps[T]:
    """Pass on only the progress of a trial, so that nothing that it makes is taken for the best so far."""
    return map_steps(steps, lambda step: Step(None, caption, step.progress, stage=stage, span=step.span))


def finish_quietly(steps: Steps[T]) -> T:
    """Run a stream inside another run, which may still be cancelled, without passing its steps on."""
    try:
        while True:
            next(steps)
            allow_stop()
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def allow_stop() -> None:
    """Give the caller of `run_steps` a chance to cancel, from code that cannot yield a step."""
    if report := progress_callback.get():
        report(0)
