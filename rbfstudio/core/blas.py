"""Limit BLAS to one thread during our computations, and restore its thread count afterwards.

Its threads would compete with those of `map_blocks`, and would make the rounding of sums depend on their number.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import LibController, get_cached_controller

Counts = dict[str, tuple[LibController, int]]
"""Maps the path of each limited library to the library and its original thread count."""

_lock = threading.RLock()
_process_counts: Counts = {}
_thread_counts: dict[int, Counts] = {}
"""An entry for each thread that is inside `single_blas`."""


@contextmanager
def single_blas() -> Iterator[None]:
    """Limit every BLAS library to one thread. Several threads may enter at once, and leave in any order.

    Most libraries have one count for the whole process, which the last thread to leave restores. Only a thread's
    outermost block counts, because an inner one may be in a generator that a traceback keeps alive.
    """
    thread = threading.get_ident()
    outermost = thread not in _thread_counts
    try:
        with _lock:
            _thread_counts.setdefault(thread, {})
            limit_new_libraries()
        yield
    finally:
        if outermost:
            with _lock:
                _restore(_thread_counts.pop(thread))
                if not _thread_counts:
                    _restore(_process_counts)


def limit_new_libraries() -> None:
    """Extend an active `single_blas` to the libraries that were loaded since it began, such as SciPy's."""
    with _lock:
        own_counts = _thread_counts.get(threading.get_ident())
        if own_counts is None:
            return
        for library, count in _unlimited():
            counts = own_counts if _is_per_thread(library) else _process_counts
            counts[library.filepath] = library, count
            _set_count(library, 1)


def limit_this_thread() -> None:
    """Permanently limit the libraries that keep a count for each thread. Call it only in our own worker threads."""
    with _lock:
        for library, _ in _unlimited():
            if _is_per_thread(library):
                _set_count(library, 1)


def _unlimited() -> Iterator[tuple[LibController, int]]:
    """Yield each BLAS library that uses several threads, with their number."""
    for library in get_cached_controller().lib_controllers:
        if library.user_api != "blas":
            continue
        count = library.num_threads or 1
        if count > 1:
            yield library, count


def _is_per_thread(library: LibController) -> bool:
    """Return whether the library keeps a count for each thread, instead of one for the process."""
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _set_count(library: LibController, count: int) -> None:
    # OpenBLAS's public setter belongs to the first thread that calls it, and silently ignores every other thread.
    # The private setter works in any thread, and leaves the host program free to set limits of its own.
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


def _restore(counts: Counts) -> None:
    while counts:
        _, (library, count) = counts.popitem()
        _set_count(library, count)


def _forget_other_threads() -> None:
    """Drop the other threads' limits after a fork, since those threads do not exist in the child to lift them."""
    for thread in _thread_counts.keys() - {threading.get_ident()}:
        del _thread_counts[thread]
    _lock.release()
    if not _thread_counts:
        _restore(_process_counts)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_other_threads)
