"""Sweeps over rows, on every core, in blocks small enough that no rows × units matrix is ever held.

Blocks depend only on the sizes of the problem and come back in order, so sums are the same on any number of threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy as np

from rbfstudio.core.blas import limit_this_thread
from rbfstudio.core.blas import single_blas as single_blas

T = TypeVar("T")

TILE = 2**17
"""Cells in a tile: few enough to stay near the L2 cache, and enough to outweigh the Python around them."""

BLOCK = 8 * TILE
"""Cells in the work that a thread takes at a time."""

_POOL = "rbfstudio-sweep"
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)
"""Told the share of a sweep that is done, after each block. It may raise to end the sweep."""


def slices(rows: int, height: int) -> list[slice]:
    """`rows` cut evenly into pieces of at most `height`."""
    pieces = -(-rows // max(1, height))
    return [slice(rows * i // pieces, rows * (i + 1) // pieces) for i in range(pieces)]


def sweep(work: Callable[[slice], T], rows: int, height: int) -> Iterator[T]:
    """`work` of each block of rows, in order. Overflow is left for the caller to find in the results."""

    def quietly(block: slice) -> T:
        with np.errstate(all="ignore"):
            return work(block)

    _keep_tiles_on_heap()
    blocks, tell = slices(rows, height), watcher.get()
    # A sweep inside another stays in its thread: waiting there for the same pool would never end.
    threaded = len(blocks) > 1 and not threading.current_thread().name.startswith(_POOL)
    for block, result in zip(blocks, (_threaded if threaded else map)(quietly, blocks), strict=True):
        if tell:
            tell(block.stop / rows)
        yield result


@cache
def _keep_tiles_on_heap() -> None:
    """Stop glibc from returning each freed tile to the system, which makes the next tile fault its pages in again.

    glibc raises its own threshold for that whenever a larger block, of up to 32 MB, is freed. So this has the effect
    of any temporary array of that size, and its pages are never touched. Without it, predicting 4,000 rows with 100
    units takes 1.2 ms instead of 0.5 ms. It waits for the first sweep, so that importing has no side effect.
    """
    np.empty(30 * 2**20, np.uint8)


def _threaded(work: Callable[[slice], T], blocks: list[slice]) -> Iterator[T]:
    pending: deque[Future[T]] = deque()
    with single_blas():
        try:
            for block in blocks:
                pending.append(_pool().submit(work, block))
                if len(pending) > 2 * THREADS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix=_POOL, initializer=limit_this_thread)


def renew_pool() -> None:
    """Give later sweeps fresh threads, where a plugin that hangs holds the present ones."""
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=renew_pool)
