"""The input of every reader, `ReadRequest`, and its output, `RawTable`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.notes import Note
from rbfstudio.data.table import Kind, ReadSettings
from rbfstudio.errors import StudioError


@dataclass(frozen=True)
class ReadRequest:
    """A file to read, and the user's options for reading it.

    Attributes
    ----------
    path
        The file. If there is `content`, the path is only a name for messages.
    kinds, sheet, header, separator, decimal, encoding
        The keywords of `read_table`. An option that is None is detected.
    content
        Text that comes from no file, such as pasted rows.
    rules
        Which of the rules that reinterpret cells are on.
    """

    path: Path
    kinds: Mapping[str, Kind]
    sheet: str | int | None
    header: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    content: bytes | None = None
    rules: Rules = field(default_factory=Rules)

    def make_error(self, cause: str) -> StudioError:
        """Return the error to raise when the file cannot be read. `cause` completes "Cannot read NAME: "."""
        return StudioError(f"Cannot read {self.path.name}: {cause.rstrip('.')}.")


@dataclass(frozen=True)
class RawTable:
    """A file's cells before type inference, and whatever the file itself declares about them.

    Attributes
    ----------
    frame
        The cells, either typed or still strings. It is all that a reader must give.
    notes
        What the reader skipped or repaired.
    kinds, targets, ignored
        The kinds and roles that the file declares, by column name.
    decimal
        The decimal mark, if it is known.
    likely_decimal
        The decimal mark to use if the cells do not show which it is.
    decided
        The options that the reader used, whether given or detected.
    weight
        The name of the column of row weights.
    """

    frame: pl.DataFrame
    notes: tuple[Note, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    decimal: str | None = None
    likely_decimal: str = "."
    decided: ReadSettings = field(default_factory=ReadSettings)
    weight: str | None = None
