"""Using polars in a forked process, where it may deadlock waiting for threads that exist only in the parent.

Such a process sends its work on tables to a helper process: a new interpreter, which ends when the forked one does.
"""

import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import polars as pl

from rbfstudio.errors import StudioError, collecting_warnings, warn

P = ParamSpec("P")
T = TypeVar("T")

_PROBE_TIMEOUT = 0.5
"""Seconds to wait for polars to sort two numbers, which takes under a millisecond if it works at all."""

_FORKED_FLAG = 0x40
"""Linux's PF_FORKNOEXEC, in the ninth field of /proc/self/stat."""

_IMPORTING_PROCESS_ID = os.getpid()
_HELPER_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def fork_safe(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that it runs in the helper process if polars would hang in this one.

    Its arguments and its result must be picklable.
    """

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        if not _polars_hangs(os.getpid()):
            return function(*args, **kwargs)
        try:
            result, warnings = _get_helper(os.getpid()).call((wrapper, args, kwargs, Path.cwd()))
        except Exception as error:
            raise StudioError(
                "This cannot be done in a process that was forked after polars had run. Start workers with the "
                "'spawn' or 'forkserver' method, as in multiprocessing.get_context('spawn').Pool()."
            ) from error
        for message in warnings:
            warn(message)
        if isinstance(result, Exception):
            raise result
        return result  # type: ignore[no-any-return]

    return wrapper


class _Pickler(pickle.Pickler):
    """A pickler that writes a frame chunk by chunk, because polars would need its threads to join the chunks."""

    def reducer_override(self, value: object) -> Any:
        """Split a frame into its columns, and a column into its chunks."""
        if isinstance(value, pl.DataFrame):
            return pl.DataFrame, (value.get_columns(),)
        if isinstance(value, pl.Series) and value.n_chunks() > 1:
            return pl.concat, (value.get_chunks(),)
        return NotImplemented


class _Helper:
    """A connection to the helper process, which handles one call at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, request: object) -> Any:
        """Send a request and wait for the reply. Start the process first if it is not running."""
        with self._lock:
            command = [sys.executable, "-c", _HELPER_SCRIPT, *map(str, sys.path)]
            process = self._process or subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert process.stdin and process.stdout
            self._process = None
            try:
                _Pickler(process.stdin, pickle.HIGHEST_PROTOCOL).dump(request)
                process.stdin.flush()
                reply = pickle.load(process.stdout)
            except BaseException:  # Half a message may be left in a pipe, so the next call needs a new process.
                process.kill()
                process.communicate()
                raise
            self._process = process
            return reply


@cache
def _get_helper(_process_id: int) -> _Helper:
    """Return this process's helper. The id is the cache key, so that a forked child does not share its parent's."""
    return _Helper()


def serve() -> None:
    """Run the helper process's main loop, which answers calls until the pipe is closed."""
    replies = sys.stdout.buffer
    sys.stdout = sys.stderr  # A plugin that prints would otherwise corrupt the replies.
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            function, args, kwargs, folder = pickle.load(sys.stdin.buffer)
            os.chdir(folder)
            with collecting_warnings() as warnings:
                try:
                    result = function(*args, **kwargs)
                except Exception as error:
                    result = error
            pickle.dump((result, warnings), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


@cache
def _polars_hangs(process_id: int) -> bool:
    """Return whether polars hangs in this process, by trying it in a daemon thread that can be abandoned.

    If the probe times out but polars has threads in this process, it is only busy.
    """
    if process_id == _IMPORTING_PROCESS_ID and not _was_forked_before_import():
        return False
    probe = threading.Thread(target=pl.Series([2, 1]).sort, name="polars probe", daemon=True)
    probe.start()
    probe.join(_PROBE_TIMEOUT)
    return probe.is_alive() and not _has_polars_threads()


def _was_forked_before_import() -> bool:
    """Return whether the kernel marks this process as forked, with no `exec` since."""
    with suppress(OSError):  # Only Linux has this file.
        fields_after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        return bool(int(fields_after_name[6]) & _FORKED_FLAG)
    return False


def _has_polars_threads() -> bool:
    """Return whether this process runs polars' threads, by their names. Only Linux can tell."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has just ended.
            if re.match(rb"polars-\d", name.read_bytes()):
                return True
    return False
