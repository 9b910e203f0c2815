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
    """Issue a `StudioWarning`, or add the message to the list of an enclosing `collecting_warnings` block."""
    if (messages := _collected.get()) is None:
        warnings.warn(message, StudioWarning, stacklevel=3)
    elif message not in messages:
        messages.append(message)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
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


def listed(items: Iterable[object], max_items: int = 6) -> str:
    """Join items as `a, b and c`, shortening a list of over `max_items` items to `a, b and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > max_items:
        words[max_items - 1 :] = [f"{len(words) - max_items + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(items: Iterable[object], max_items: int = 6) -> str:
    """Join items in quotes, as `'a', 'b' and 'c'`."""
    return listed((f"'{item}'" for item in items), max_items)


def unknown_name_error(what: str, name: object, known: Iterable[str]) -> StudioError:
    """Make the error for a name that is not among the `known` ones, suggesting the closest."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = ""
    if close:
        hint = f"Did you mean '{close[0]}'?"
    elif names:
        hint = f"Choose from {quoted(names, 12)}."
    return StudioError(f"There is no {what} named '{name}'. {hint}".strip())
