"""Limiting BLAS to one thread while we work, and giving it its threads back afterwards.

Its own threads would compete with those of a sweep, and would make sums depend on their number.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import LibController, get_cached_controller

Counts = dict[str, tuple[LibController, int]]
"""By its path, each library that we have limited and the thread count that it had before."""

_lock = threading.RLock()
_process_counts: Counts = {}
_thread_counts: dict[int, Counts] = {}
"""An entry for each thread that is inside `single_blas`."""


@contextmanager
def single_blas() -> Iterator[None]:
    """Limit every BLAS library to one thread. Any threads may overlap here, and leave in any order.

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
    """Inside `single_blas`, extend the limit to libraries that were loaded since it began, such as SciPy's."""
    with _lock:
        if (own_counts := _thread_counts.get(threading.get_ident())) is None:
            return
        for library, count in _unlimited():
            counts = own_counts if _is_per_thread(library) else _process_counts
            counts[library.filepath] = library, count
            _set_count(library, 1)


def limit_this_thread() -> None:
    """Limit the libraries that have a count for each thread, with no way back. It is for threads of our own."""
    with _lock:
        for library, _ in _unlimited():
            if _is_per_thread(library):
                _set_count(library, 1)


def _unlimited() -> Iterator[tuple[LibController, int]]:
    for library in get_cached_controller().lib_controllers:
        if library.user_api == "blas" and (count := library.num_threads or 1) > 1:
            yield library, count


def _is_per_thread(library: LibController) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _set_count(library: LibController, count: int) -> None:
    # OpenBLAS's public setter belongs to the first thread that calls it, and silently ignores every other thread.
    # Going past it works in any thread, and leaves the program that hosts us free to set limits of its own.
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


def _restore(counts: Counts) -> None:
    while counts:
        _, (library, count) = counts.popitem()
        _set_count(library, count)


def _forget_other_threads() -> None:
    """Only the thread that forked exists in the child, so the others will never leave `single_blas`."""
    for thread in _thread_counts.keys() - {threading.get_ident()}:
        del _thread_counts[thread]
    _lock.release()
    if not _thread_counts:
        _restore(_process_counts)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_other_threads)
