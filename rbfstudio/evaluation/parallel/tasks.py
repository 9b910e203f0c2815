"""Starting tasks on joblib's active backend, and reading their steps and results as if they had run in turn."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

import numpy as np

from rbfstudio.core.side_by_side import Relay
from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.evaluation.parallel.outcomes import Outcome, Task, capture
from rbfstudio.evaluation.parallel.packing import pack_tasks, unpack_task
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

T = TypeVar("T")

_is_in_task: ContextVar[bool] = ContextVar("is_in_task", default=False)
"""A task's own tasks, such as the inner folds of a ranking, run in turn, since the workers are busy already."""


@contextmanager
def start_tasks(tasks: Sequence[Task[T]], threads: int = 1) -> Iterator[list[Steps[T]]]:
    """Start independent tasks, and give a stream for each. Leaving the block cancels those that have not ended.

    Each stream yields its task's steps, issues its warnings, and returns its result or raises its error. So a caller
    that reads the streams in order, skipping any that it likes, sees the same on every backend. Only the steps of a
    task in another process are lost.

    Parameters
    ----------
    threads
        How many tasks to run at once, unless `joblib.parallel_config` has chosen a backend or a number of jobs.
    """
    backend, n_jobs = _choose_backend(threads) if len(tasks) > 1 and not _is_in_task.get() else (None, 1)
    if n_jobs == 1:
        yield [task() for task in tasks]
    elif getattr(backend, "supports_sharedmem", False):
        yield from _start_in_threads(tasks, backend, n_jobs)
    else:
        yield from _start_in_processes(tasks, backend, n_jobs)


def _choose_backend(threads: int) -> tuple[Any, int]:
    """Return joblib's backend, which is its threads unless the program has chosen one, and the number of jobs."""
    if threads == 1 and "joblib" not in sys.modules:  # Nothing can be configured, and it takes 50 ms to import.
        return None, 1
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    _, n_jobs = get_active_backend()  # With a preference, joblib would report one job whatever was configured.
    if not getattr(backend, "supports_sharedmem", False):
        return backend, n_jobs or -1
    return backend, backend.effective_n_jobs(n_jobs or threads)


def _start_in_threads(tasks: Sequence[Task[T]], backend: Any, n_jobs: int) -> Iterator[list[Steps[T]]]:
    from joblib import Parallel, delayed

    def replay(relay: Relay[Outcome[T]]) -> Steps[T]:
        return (yield from relay.replay()).deliver()

    is_cancelled = threading.Event()
    relays = [Relay(_run_task(task), is_cancelled) for task in tasks]
    parallel = Parallel(min(n_jobs, len(tasks)), backend, return_as="generator", batch_size=1)
    running = parallel(delayed(relay.run)() for relay in relays)
    try:
        yield [replay(relay) for relay in relays]
    finally:
        is_cancelled.set()
        list(running)  # Each task ends at its next step, and no thread is left behind.


def _start_in_processes(tasks: Sequence[Task[T]], backend: Any, n_jobs: int) -> Iterator[list[Steps[T]]]:
    from joblib import Parallel, delayed

    # joblib sends a large array once for all the tasks: as a memory map to processes, and scattered to Dask.
    packed = np.frombuffer(pack_tasks(tasks), np.uint8)
    return_as = "generator" if backend.supports_return_generator else "list"
    results = Parallel(n_jobs, backend, return_as, batch_size=1)(
        delayed(_run_packed_task)(packed, i) for i in range(len(tasks))
    )
    running = (outcome for outcome in results)
    outcomes: list[Outcome[T]] = []

    def wait_for(index: int) -> Steps[T]:
        yield Step(caption="Waiting for a worker")
        while len(outcomes) <= index:
            outcomes.append(next(running))
        return outcomes[index].deliver()

    try:
        yield [wait_for(i) for i in range(len(tasks))]
    finally:
        if len(outcomes) == len(tasks):
            list(running)  # Cancelling would end loky's workers, which the next call can use.
        elif return_as == "generator":
            with suppress(Stopped):  # Merely closing it would make joblib warn of the unused results.
                results.throw(Stopped())


def _run_task(task: Task[T]) -> Steps[Outcome[T]]:
    """Run a task in a context of its own, which this marks as that of a task."""
    _is_in_task.set(True)
    return (yield from capture(task))


def _run_packed_task(packed: Array, index: int) -> Outcome[Any]:
    """Run one of the tasks in a worker process."""
    return copy_context().run(run_steps, _run_task(lambda: unpack_task(packed.data, index)))
