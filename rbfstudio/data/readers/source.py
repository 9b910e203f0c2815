"""What every reader is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.notes import Note
from rbfstudio.data.table import Decided, Kind
from rbfstudio.errors import StudioError


@dataclass(frozen=True)
class Source:
    """A file, and what the user has said about it. `None` is left to detection.

    Text that comes from no file is its `content`, and `path` only names it.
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

    def fault(self, cause: str) -> StudioError:
        return StudioError(f"Cannot read {self.path.name}: {cause.rstrip('.')}.")


@dataclass(frozen=True)
class Found:
    """A file's cells, typed or still strings, and whatever the file itself declares about them.

    `decimal` is the mark that the numbers are known to have, and `likely_decimal` the one to fall back on.
    `weight` names the column that holds the rows' weights.
    """

    frame: pl.DataFrame
    notes: tuple[Note, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    decimal: str | None = None
    likely_decimal: str = "."
    decided: Decided = field(default_factory=Decided)
    weight: str | None = None
