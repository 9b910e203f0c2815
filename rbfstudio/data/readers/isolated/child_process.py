"""Parsing in a process of its own, for a compiled library that a damaged file can crash.

The child imports this package, so nothing in it imports polars, which would take longer than most files do.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MAX_MEMORY = 8 * 2**30
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Unreadable(Exception):
    """The library gave up on the file, in these words."""


class TooLarge(Exception):
    """Its argument is the number of cells."""


def apart(parse: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """What `parse` gives in a child process. Any failure but `TooLarge` is `Unreadable`."""
    command = [sys.executable, "-c", _START, *map(str, sys.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((parse, args, kwargs), child.stdin)
            result: T | Exception = pickle.load(child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise Unreadable("its parser crashed, or ran out of memory") from None
        finally:
            child.kill()
    if isinstance(result, Exception):
        raise result
    return result


def serve() -> None:
    """The child's whole life."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    parse, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        result = parse(*args, **kwargs)
    except TooLarge as error:
        result = error
    except Exception as error:
        result = Unreadable(str(error) or type(error).__name__)
    pickle.dump(result, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()
