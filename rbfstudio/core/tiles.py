"""Process rows on every core, in pieces small enough that no rows × units matrix is ever held.

A *block* is the rows that one thread takes at a time, and a *tile* is a part of a block that fits in the CPU's cache.
Blocks depend only on the sizes of the problem and come back in order, so sums are the same on any number of threads.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy as np

from rbfstudio.core.blas import limit_this_thread, single_blas
from rbfstudio.core.stopwatch import charge_to_caller

T = TypeVar("T")

TILE_CELLS = 2**17
"""Cells in a tile: few enough to stay near the L2 cache, and enough to outweigh Python's overhead."""

BLOCK_CELLS = 8 * TILE_CELLS
"""Cells in the work that a thread takes at a time."""

THREAD_PREFIX = "rbfstudio-sweep"
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

progress_callback: ContextVar[Callable[[float], None] | None] = ContextVar("progress_callback", default=None)
"""`map_blocks` calls this after each block, with the fraction of the rows that is done. It may raise to cancel."""


def split_rows(n_rows: int, max_height: int) -> list[slice]:
    """Split `n_rows` rows evenly into slices of at most `max_height` rows."""
    if 0 < n_rows <= max_height:  # This is quicker, which matters for a single row.
        return [slice(0, n_rows)]
    n_slices = math.ceil(n_rows / max(1, max_height))
    return [slice(n_rows * i // n_slices, n_rows * (i + 1) // n_slices) for i in range(n_slices)]


def map_blocks(function: Callable[[slice], T], n_rows: int, max_height: int) -> Iterator[T]:
    """Call `function` on each block of at most `max_height` rows, on all cores, and yield the results in order.

    NumPy's floating-point warnings are off, so the caller must check the results for overflow.
    """

    def call_without_warnings(block: slice) -> T:
        with np.errstate(all="ignore"):
            return function(block)

    _keep_tiles_on_heap()
    blocks = split_rows(n_rows, max_height)
    report_progress = progress_callback.get()
    # A nested call stays in its own thread, because waiting there for the same pool would deadlock.
    is_threaded = len(blocks) > 1 and not threading.current_thread().name.startswith(THREAD_PREFIX)
    results = _map_in_pool(call_without_warnings, blocks) if is_threaded else map(call_without_warnings, blocks)
    for block, result in zip(blocks, results, strict=True):
        if report_progress:
            report_progress(block.stop / n_rows)
        yield result


@cache
def _keep_tiles_on_heap() -> None:
    """Stop glibc from returning each freed tile to the system, which makes the next tile fault its pages in again.

    glibc raises its own threshold for that whenever a larger block, of up to 32 MB, is freed. So this has the effect
    of any temporary array of that size, and its pages are never touched. Without it, predicting 4,000 rows with 100
    units takes 1.2 ms instead of 0.5 ms. It runs on first use, so that importing has no side effect.
    """
    np.empty(30 * 2**20, np.uint8)


def _map_in_pool(function: Callable[[slice], T], blocks: list[slice]) -> Iterator[T]:
    """Yield the results in order. Only a few blocks are submitted ahead, which bounds the memory."""
    pending: deque[Future[T]] = deque()
    function = charge_to_caller(function)
    with single_blas():
        try:
            for block in blocks:
                pending.append(_pool().submit(function, block))
                if len(pending) > 2 * THREADS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix=THREAD_PREFIX, initializer=limit_this_thread)


def renew_pool() -> None:
    """Give later work a new thread pool, as is needed after a fork or when a plugin hangs in the present one."""
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=renew_pool)
