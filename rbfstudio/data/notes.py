"""Notes: what was skipped, reinterpreted or assumed in reading a table or in training on it."""

from collections.abc import Iterable
from typing import Any, Self

from rbfstudio.plugin.types import Array


class Note(str):
    """A sentence for people, with a code for programs. No code should test the sentence.

    Attributes
    ----------
    code
        What kind of note it is, such as `missing-codes`. A rule of reading reports under its own name.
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
        note.code, note.public, note.column, note.rows = code, text if public is None else public, column, rows
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)


def public_notes(notes: Iterable[Note]) -> list[Note]:
    """The notes in the wording that may leave the table."""
    return [Note(note.code, note.public) for note in notes if note.public]
