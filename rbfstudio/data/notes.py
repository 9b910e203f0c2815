"""Notes on how a table was read, each with a wording that is safe to pass on."""

from collections.abc import Iterable
from typing import Self

from rbfstudio.plugin.types import Array


class Note(str):
    """A sentence for the owner of a table, which may quote its cells.

    Attributes
    ----------
    public
        The same fact with no cell or line quoted. Only this may enter a model, an export or a report.
    switch
        The value of `literal` that turns off what the note reports, such as `missing-codes:dose`; or empty.
    """

    public: str
    switch: str

    def __new__(cls, text: str, public: str | None = None, switch: str = "") -> Self:
        note = super().__new__(cls, text)
        note.public, note.switch = text if public is None else public, switch
        return note


class UnreadableCells(Note):
    """The note that some `rows` of a `column` held something that could not be read, and became missing."""

    column: str
    rows: Array

    def at(self, column: str, rows: Array) -> Self:
        self.column, self.rows = column, rows
        return self


def public_notes(notes: Iterable[str]) -> list[str]:
    """The wordings that may leave the table. A plain string has none, so forgetting `Note` leaks nothing."""
    return [note.public for note in notes if isinstance(note, Note) and note.public]
