"""The Table: a frame of cells, with the kind and the role of each column."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import polars as pl

from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task

Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "weight", "ignored"]


@dataclass(frozen=True)
class ColumnFormat:
    """How a file wrote a column. It resolves ambiguous cells that are typed in later, or are given to a model.

    Attributes
    ----------
    decimal
        The decimal mark, if it is known.
    month_first
        Whether dates put the month before the day, or None if their spelling allows only one order.
    unit
        What follows the numbers, such as `kg` or `%`.
    missing
        The codes for a missing value, such as −999.
    literal
        The rules of `inference.rules` that are off for this column.
    """

    decimal: str | None = None
    month_first: bool | None = None
    unit: str = ""
    missing: tuple[float, ...] = ()
    literal: tuple[str, ...] = ()

    def adapt_to_scale(self, typical: float) -> "ColumnFormat":
        """Return the format for new cells of a column whose typical value is `typical`.

        Among plain numbers such as 25, a new cell of `30%` means 30 and not 0.3, so the `percent` rule is turned off.
        """
        if self.unit == "%" or abs(typical) <= 1 or "percent" in self.literal:
            return self
        return replace(self, literal=(*self.literal, "percent"))


DEFAULT_FORMAT = ColumnFormat()


class LearnedKind(str):
    """A `Kind` that also carries the format of the column that it was learned from."""

    column_format = DEFAULT_FORMAT


def attach_format(kind: Kind, column_format: ColumnFormat) -> Kind:
    """Return `kind` as a `LearnedKind`, so that new rows are read in this format."""
    result = LearnedKind(kind)
    result.column_format = column_format
    return cast(Kind, result)


@dataclass(frozen=True)
class Column:
    """The description of one column of a table.

    Attributes
    ----------
    name, kind, role
        What the column is called, what its cells hold, and what it is used for.
    why
        For people: why the role was guessed, as a lower-case clause that can follow "because". It may be empty.
    column_format
        How the file wrote the cells.
    reason
        For programs: `subject` if the column identifies a subject, and `chosen` if the user chose its role.
    """

    name: str
    kind: Kind
    role: Role
    why: str = ""
    column_format: ColumnFormat = DEFAULT_FORMAT
    reason: Literal["", "subject", "chosen"] = ""


@dataclass(frozen=True)
class ReadSettings:
    """The settings with which a file was read, whether they were given or detected.

    Attributes
    ----------
    sheet, header, separator, decimal, encoding, dates, literal
        The keywords of `read_table`. Each is None where the file's format leaves no choice.
    sheets
        The names of all the workbook's sheets.
    applied
        For each rule that changed something, the value of `literal` that would turn it off.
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
        """Return the keywords that make `read_table` read the file in the same way again."""
        keywords = {name: value for name, value in vars(self).items() if name not in ("sheets", "applied")}
        return {name: value for name, value in keywords.items() if value not in (None, ())}


@dataclass(frozen=True, eq=False)
class Table:
    """A frame, with the kind and the role of each column.

    It is immutable, so an edited table shares every untouched column with the table before the edit.

    Attributes
    ----------
    frame
        The cells. A missing value is null, never NaN or an empty string. A number column holds integers or floats, a
        date column dates or datetimes, and a text column strings. A category holds strings, booleans or numbers.
    columns
        The description of each column, in the order of `frame`.
    task
        The task that the targets suggest.
    name
        What messages call the table, such as its file's name.
    notes
        What reading skipped or reinterpreted. They may quote cells.
    task_why
        Why the task was guessed, as a lower-case clause that can follow "because". It may be empty.
    decided
        The settings with which the file was read, if the table came from one.
    lineage
        A token that is shared by tables with the same rows in the same order, apart from rows added at the end.
    """

    frame: pl.DataFrame
    columns: tuple[Column, ...]
    task: Task
    name: str = "table"
    notes: tuple[Note, ...] = ()
    task_why: str = ""
    decided: ReadSettings | None = None
    lineage: object = field(default_factory=object)

    def __len__(self) -> int:
        return self.frame.height

    def names(self, role: Role) -> list[str]:
        """Return the names of the columns that have this role."""
        return [column.name for column in self.columns if column.role == role]

    def find(self, name: str) -> Column | None:
        """Find the column with exactly this name, or else the only one that differs in letter case or spaces."""
        if name in self._by_name:
            return self._by_name[name]
        matches = [column for column in self.columns if name_key(column.name) == name_key(name)]
        return matches[0] if len(matches) == 1 else None

    @cached
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str) -> Column:
        """Find a column as `find` does, but raise an error if there is none."""
        if (column := self.find(name)) is None:
            raise unknown_name_error(f"column in {self.name}", name, self.frame.columns)
        return column

    def with_column(self, column: Column, cells: pl.Series | None = None) -> "Table":
        """Return a copy in which `column`, and its `cells` if given, replace the column of the same name."""
        return replace(
            self,
            frame=self.frame if cells is None else self.frame.with_columns(cells.alias(column.name)),
            columns=tuple(column if old.name == column.name else old for old in self.columns),
        )


def get_learned_kinds(table: Table) -> dict[str, Kind]:
    """Return the kind and format of each input and target, by name, for reading more rows of this table."""
    kinds = {}
    for column in table.columns:
        if column.role in ("input", "target"):
            mean = table.frame[column.name].mean() if column.kind == "number" else None
            typical = cast(float | None, mean) or 0
            kinds[column.name] = attach_format(column.kind, column.column_format.adapt_to_scale(typical))
    return kinds


def name_key(name: str) -> str:
    """Normalise a column's name for comparison, so that letter case and extra spaces do not matter."""
    return " ".join(name.split()).casefold()


def is_polars_pattern(name: str) -> bool:
    """Return whether polars treats this name as a wildcard or a regular expression, as it does even on one Series."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def validate_column_name(name: str) -> str:
    """Return `name`, or raise an error if a column cannot have it."""
    if is_polars_pattern(name):
        raise StudioError(f"A column cannot be named '{name}'. Give it another name.")
    return name


def make_unique_name(wanted: str, names: Iterable[str]) -> str:
    """Return the first of `wanted`, `wanted_2`, `wanted_3`, … that matches none of `names`."""
    taken = set(map(name_key, names))
    name, number = wanted, 1
    while name_key(name) in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name
