"""Run several step streams at once, one on each core."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from rbfstudio.core.blas import limit_this_thread
from rbfstudio.core.stopwatch import charge_to_caller
from rbfstudio.core.stream import Stopped, allow_stop, map_steps, run_steps
from rbfstudio.core.tiles import THREAD_PREFIX, THREADS
from rbfstudio.plugin.step import Step, Steps

T = TypeVar("T")

_STOP_POLL_SECONDS = 0.05
"""While a thread waits for another's next step, it gives its caller a chance to cancel this often."""


class Relay(Generic[T]):
    """A stream that one thread runs, while the thread that made the relay replays its steps and its outcome.

    The stream sees its maker's context, such as the pinned registry. It ends early once `is_cancelled` is set.
    """

    def __init__(self, stream: Steps[T], is_cancelled: threading.Event) -> None:
        self._stream, self._is_cancelled, self._context = stream, is_cancelled, copy_context()
        self._steps: SimpleQueue[Step | None] = SimpleQueue()
        self._outcome: Future[T] = Future()

    def run(self) -> None:
        """Run the stream to its end in the calling thread. Whatever it raises is kept for `replay`."""
        try:
            self._stop_if_cancelled()
            steps = map_steps(self._stream, self._keep)
            self._outcome.set_result(self._context.run(run_steps, steps, self._stop_if_cancelled))
        except BaseException as error:
            self._outcome.set_exception(error)
        finally:
            self._context.run(self._stream.close)
            self._steps.put(None)

    def replay(self) -> Steps[T]:
        """Yield the stream's steps as they come, and return its result or raise its error."""
        while True:
            try:
                step = self._steps.get(timeout=_STOP_POLL_SECONDS)
            except Empty:
                allow_stop()
                continue
            if step is None:
                return self._outcome.result()
            yield replace(step, span=0)

    def _keep(self, step: Step) -> Step:
        self._steps.put(step)
        return step

    def _stop_if_cancelled(self, *_progress: object) -> None:
        if self._is_cancelled.is_set():
            raise Stopped


def run_side_by_side(streams: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Run independent streams in threads, and return their results.

    The steps come as if the streams had run one after another, so they do not depend on the number of cores. Closing
    this stream, or an error in one of the others, cancels them all.
    """
    is_cancelled = threading.Event()
    relays = [Relay(stream, is_cancelled) for stream in streams]
    # The pool is not that of `map_blocks`, whose short tasks would have to wait for these long ones.
    with ThreadPoolExecutor(THREADS, THREAD_PREFIX, limit_this_thread) as pool:
        try:
            for relay in relays:
                pool.submit(charge_to_caller(relay.run))
            results = []
            for i, relay in enumerate(relays):

                def rescale(step: Step, i: int = i) -> Step:
                    return replace(step, progress=(i + (step.progress or 0)) / len(relays))

                results.append((yield from map_steps(relay.replay(), rescale)))
            return results
        finally:
            is_cancelled.set()
