"""What RBF Studio raises and warns of, and the phrases that its messages share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches


class StudioError(ValueError):
    """An error in the input. The message names the cause, and can be shown to the user as it is."""


class StudioWarning(UserWarning):
    """A warning about the rows. The result is still returned."""


_collected: ContextVar[list[str] | None] = ContextVar("listener", default=None)


def warn(message: str) -> None:
    """Issue a `StudioWarning`, or add the message to the list of an enclosing `listening` block."""
    if (messages := _collected.get()) is None:
        warnings.warn(message, StudioWarning, stacklevel=3)
    elif message not in messages:
        messages.append(message)


@contextmanager
def listening() -> Iterator[list[str]]:
    """Collect this thread's warnings in a list. `warnings.catch_warnings` would collect those of every thread."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun: `1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """Join items as `a, b and c`, shortening a list of over `most` items to `a, b and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(items: Iterable[object], most: int = 6) -> str:
    """Join items in quotes, as `'a', 'b' and 'c'`."""
    return listed((f"'{item}'" for item in items), most)


def unknown(what: str, name: object, known: Iterable[str]) -> StudioError:
    """Make the error for a name that is not among the `known` ones, suggesting the closest."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = ""
    if close:
        hint = f"Did you mean '{close[0]}'?"
    elif names:
        hint = f"Choose from {quoted(names, 12)}."
    return StudioError(f"There is no {what} named '{name}'. {hint}".strip())
