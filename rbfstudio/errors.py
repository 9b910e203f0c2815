"""What RBF Studio raises and warns of, and the phrases that its messages share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches


class StudioError(ValueError):
    """A fault of the input. The message names the cause and is fit to show as it is."""


class StudioWarning(UserWarning):
    """Something to know about these rows; the result stands."""


_listener: ContextVar[list[str] | None] = ContextVar("listener", default=None)


def warn(message: str) -> None:
    if (heard := _listener.get()) is None:
        warnings.warn(message, StudioWarning, stacklevel=3)
    elif message not in heard:
        heard.append(message)


@contextmanager
def listening() -> Iterator[list[str]]:
    """Gather this thread's warnings in a list. `warnings.catch_warnings` would gather those of every thread."""
    heard: list[str] = []
    token = _listener.set(heard)
    try:
        yield heard
    finally:
        _listener.reset(token)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(items: Iterable[object], most: int = 6) -> str:
    """`'a', 'b' and 'c'`."""
    return listed((f"'{item}'" for item in items), most)


def unknown(what: str, name: object, known: Iterable[str]) -> StudioError:
    """The error for a name that is not among `known`, with the likeliest meant."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Choose from {quoted(names, 12)}." if names else ""
    return StudioError(f"There is no {what} named '{name}'. {hint}".strip())
