"""Notes: what was skipped, reinterpreted or assumed in reading a table or in training on it."""

from collections.abc import Iterable
from typing import Any, Self

from rbfstudio.plugin.types import Array

MAX_QUOTE_LENGTH = 40
"""How many characters of a cell or a line a message quotes."""


class Note(str):
    """A sentence for people, with a code for programs. Programs should test the code, never the sentence.

    Attributes
    ----------
    code
        What kind of note it is, such as `missing-codes`. A note from a reading rule has the rule's name.
    public
        The same fact with no cell or line quoted. Only this may enter a model, an export or a report.
    column, rows
        The column and the row indices that it is about, where that matters.
    """

    code: str
    public: str
    column: str
    rows: Array | None

    def __new__(
        cls, code: str, text: str, public: str | None = None, *, column: str = "", rows: Array | None = None
    ) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        note.public = text if public is None else public
        note.column = column
        note.rows = rows
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


def public_notes(notes: Iterable[Note]) -> list[Note]:
    """Return the notes in their public wording, which quotes no cell. Those that have none are left out."""
    return [Note(note.code, note.public) for note in notes if note.public]
