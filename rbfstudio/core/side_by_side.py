"""Run several step streams at once, one on each core."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from rbfstudio.core.blas import limit_this_thread
from rbfstudio.core.stream import Stopped
from rbfstudio.core.tiles import THREAD_PREFIX, THREADS, progress_callback
from rbfstudio.plugin.step import Step, Steps

T = TypeVar("T")


def run_side_by_side(streams: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Run independent streams in threads, and return their results.

    The steps come as if the streams had run one after another, so they do not depend on the number of cores. Closing
    this stream, or an error in one of the others, cancels them all.
    """
    is_cancelled = threading.Event()
    queues: list[SimpleQueue[Step | None]] = [SimpleQueue() for _ in streams]

    def stop_if_cancelled(_progress: float = 0) -> None:
        if is_cancelled.is_set():
            raise Stopped

    def run(stream: Steps[T], queue: SimpleQueue[Step | None]) -> T:
        progress_callback.set(stop_if_cancelled)
        try:
            with np.errstate(all="ignore"):
                while True:
                    stop_if_cancelled()
                    queue.put(next(stream))
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            queue.put(None)

    # The pool is not that of `map_blocks`, whose short tasks would have to wait for these long ones.
    with ThreadPoolExecutor(THREADS, THREAD_PREFIX, limit_this_thread) as pool:
        try:
            futures = [pool.submit(run, *pair) for pair in zip(streams, queues, strict=True)]
            results = []
            for i, (queue, future) in enumerate(zip(queues, futures, strict=True)):
                while (step := queue.get()) is not None:
                    yield replace(step, progress=(i + (step.progress or 0)) / len(streams), span=0)
                results.append(future.result())
            return results
        finally:
            is_cancelled.set()
