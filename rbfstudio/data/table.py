"""A table: its cells, and what each column is and is for."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal, cast

import polars as pl

from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError, unknown
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task

Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "weight", "ignored"]


@dataclass(frozen=True)
class ColumnFormat:
    """How a file spelled a column. It settles what is ambiguous in typed cells, and in new rows for a model.

    `missing` are its codes for a missing value, and `literal` the rules of `data.rules` that are off for it.
    """

    decimal: str | None = None
    month_first: bool | None = None
    unit: str = ""
    missing: tuple[float, ...] = ()
    literal: tuple[str, ...] = ()

    def beside(self, typical: float) -> "ColumnFormat":
        """The column_format for new cells of a column with this typical number. Among plain numbers like 25, 30% is 30."""
        if self.unit == "%" or abs(typical) <= 1 or "percent" in self.literal:
            return self
        return replace(self, literal=(*self.literal, "percent"))


DEFAULT_FORMAT = ColumnFormat()


class KnownKind(str):
    """A kind that brings the column_format of the column that it was learned from."""

    column_format = DEFAULT_FORMAT


def known(kind: Kind, column_format: ColumnFormat) -> Kind:
    result = KnownKind(kind)
    result.column_format = column_format
    return cast(Kind, result)


@dataclass(frozen=True)
class Column:
    """`why` says, in a few words, why the role was guessed; it is empty where there is nothing to explain.

    `reason` is for programs: the column identifies a `subject`, or the user has `chosen` its role.
    """

    name: str
    kind: Kind
    role: Role
    why: str = ""
    column_format: ColumnFormat = DEFAULT_FORMAT
    reason: Literal["", "subject", "chosen"] = ""


@dataclass(frozen=True)
class Decided:
    """How a file was read, in the terms of `read_table`'s keywords. None where the format leaves no choice.

    `sheets` are all that the workbook has, and `applied` the switches of the rules that changed something.
    """

    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None
    literal: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    applied: tuple[str, ...] = ()

    def options(self) -> dict[str, Any]:
        """The keywords that read the file the same way again."""
        choices = {name: value for name, value in vars(self).items() if name not in ("sheets", "applied")}
        return {name: value for name, value in choices.items() if value not in (None, ())}


@dataclass(frozen=True, eq=False)
class Table:
    """Immutable, so that an edit shares every untouched column with the table before it.

    `columns` follows the order of `frame`. A gap is null, never NaN or an empty text. A number column holds
    integers or floats, a date column dates or datetimes, and a text column strings; a category column holds
    strings, booleans or numbers. `notes` say what reading skipped or reinterpreted, and may quote cells.
    Tables that share a `lineage` have the same rows in the same places, but for any added at the end.
    """

    frame: pl.DataFrame
    columns: tuple[Column, ...]
    task: Task
    name: str = "table"
    notes: tuple[Note, ...] = ()
    task_why: str = ""
    decided: Decided | None = None
    lineage: object = field(default_factory=object)

    def __len__(self) -> int:
        return self.frame.height

    def names(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    def find(self, name: str) -> Column | None:
        """The column of exactly that name, or else the only one that differs from it in letter case or padding."""
        if name in self._by_name:
            return self._by_name[name]
        found = [column for column in self.columns if name_key(column.name) == name_key(name)]
        return found[0] if len(found) == 1 else None

    @cached
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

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


def kinds_like(table: Table) -> dict[str, Kind]:
    """The kinds with which to read more rows of this table."""
    kinds = {}
    for column in table.columns:
        if column.role in ("input", "target"):
            mean = table.frame[column.name].mean() if column.kind == "number" else None
            kinds[column.name] = known(column.kind, column.column_format.beside(cast(float | None, mean) or 0))
    return kinds


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return " ".join(name.split()).casefold()


def is_pattern(name: str) -> bool:
    """polars takes these names to match other columns, even in the operations of a single one."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def checked_name(name: str) -> str:
    if is_pattern(name):
        raise StudioError(f"A column cannot be named '{name}'. Give it another name.")
    return name


def free_name(wanted: str, names: Iterable[str]) -> str:
    """`wanted`, or else the first of `wanted_2`, `wanted_3`, … that is unlike all of `names`."""
    taken = set(map(name_key, names))
    return next(name for n in count(1) if name_key(name := wanted if n == 1 else f"{wanted}_{n}") not in taken)
