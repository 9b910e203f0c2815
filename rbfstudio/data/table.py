"""A table: its cells, and what each column is and is for."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from rbfstudio.errors import unknown
from rbfstudio.plugin.types import Task

Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "ignored"]


@dataclass(frozen=True)
class Column:
    """`why` says, in a few words, why the role was guessed; it is empty where there is nothing to explain."""

    name: str
    kind: Kind
    role: Role
    why: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """Immutable, so that an edit shares every untouched column with the table before it.

    `columns` follows the order of `frame`. A gap is null, never NaN or an empty text. A number column holds
    integers or floats, a date column dates or datetimes, and a text column strings; a category column holds
    strings, booleans or numbers. `notes` are sentences on what reading skipped or mended.
    """

    frame: pl.DataFrame
    columns: tuple[Column, ...]
    task: Task
    name: str = "table"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.frame.height

    def names(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    def find(self, name: str) -> Column | None:
        """The column of exactly that name, or else the only one that differs from it in letter case or padding."""
        found = [c for c in self.columns if c.name == name] or [
            c for c in self.columns if name_key(c.name) == name_key(name)
        ]
        return found[0] if len(found) == 1 else None

    def column(self, name: str) -> Column:
        """As `find`, but a missing column is an error."""
        if (column := self.find(name)) is None:
            raise unknown(f"column in {self.name}", name, self.frame.columns)
        return column

    def with_column(self, column: Column, cells: pl.Series | None = None) -> "Table":
        """The table with `column`, and its `cells` if given, in place of the one with the same name."""
        return replace(
            self,
            frame=self.frame if cells is None else self.frame.with_columns(cells.alias(column.name)),
            columns=tuple(column if old.name == column.name else old for old in self.columns),
        )


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return " ".join(name.split()).casefold()
