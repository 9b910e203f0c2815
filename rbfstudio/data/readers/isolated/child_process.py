"""Running a parser in a child process, because a damaged file can crash a compiled library.

The child imports this package, so nothing in it imports polars: that would take longer than reading most files.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# This stops a damaged file from making the parser use up the machine's memory.
MAX_MEMORY_BYTES = 8 * 2**30
_CHILD_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class ParserError(Exception):
    """The parser failed or crashed. The message is the library's own, if it gave one."""


class TooManyCellsError(Exception):
    """The file has too many cells. The argument is their number."""


def run_in_child_process(parse: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `parse` in a child process, and return its result.

    A `TooManyCellsError` is raised again here. Any other failure, a crash included, becomes a `ParserError`.
    """
    command = [sys.executable, "-c", _CHILD_SCRIPT, *map(str, sys.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((parse, args, kwargs), child.stdin)
            result: T | Exception = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):  # On Windows, a broken pipe is a plain OSError.
            raise ParserError("its parser crashed, or ran out of memory") from None
        finally:
            child.kill()
    if isinstance(result, Exception):
        raise result
    return result


def serve() -> None:
    """Run the child: read one pickled call from stdin, and write its result or its error to stdout."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    parse, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        result = parse(*args, **kwargs)
    except TooManyCellsError as error:
        result = error
    except Exception as error:
        result = ParserError(str(error) or type(error).__name__)
    pickle.dump(result, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()
