"""Columns as numbers: a number is itself, a date is days since 1970, and a category is the place of its level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.kinds import convert
from rbfstudio.data.table import Column, Habit, Kind, Table
from rbfstudio.errors import StudioError, counted, quoted, warn
from rbfstudio.plugin.types import Array


@dataclass(frozen=True)
class Field:
    """A column as a model knows it. A category has `levels`, each as the text that `spelling` gives it."""

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    habit: Habit = Habit()  # noqa: RUF009

    @staticmethod
    def of(column: Column, cells: pl.Series) -> "Field":
        if column.kind in ("number", "date"):
            return Field(column.name, column.kind, habit=column.habit)
        return Field(column.name, "category", tuple(dict.fromkeys(spelling(cells.drop_nulls().unique().sort()))))

    def numbers(self, cells: pl.Series) -> Array:
        """The cells as float64, with NaN for a gap. A cell that cannot be placed is a gap too, and is warned of."""
        if self.kind == "category":
            read = self._codes(cells)
        else:
            read = (
                cells
                if self.kind == "number" and cells.dtype.is_numeric()
                else convert(cells, self.kind, month_first=self.habit.month_first)
            )
            if self.kind == "date":
                read = read.cast(pl.Datetime("ms")).to_physical() / 86_400_000
        if read.null_count() > cells.null_count():
            lost = cells.filter(read.is_null()).drop_nulls()
            what = "was not seen in training" if self.kind == "category" else f"is not a {self.kind}"
            message = f"In {counted(len(lost), 'row')}, '{self.name}' holds what {what}: "
            warn(message + f"{quoted(lost.unique(maintain_order=True))}.")
        return read.cast(pl.Float64).to_numpy()

    def _codes(self, cells: pl.Series) -> pl.Series:
        texts = spelling(cells)
        exact = {level: code for code, level in enumerate(self.levels)}
        loose = {_loosely(level): code for level, code in exact.items()}
        codes = {text: exact.get(text, loose.get(_loosely(text))) for text in texts.drop_nulls().unique()}
        return texts.replace_strict(list(codes), pl.Series(list(codes.values()), dtype=pl.Int32), default=None)

    def text(self, number: float) -> str:
        """What `number` stands for, for people to read."""
        if self.kind == "category":
            return self.levels[round(number)] if 0 <= round(number) < len(self.levels) else ""
        if self.kind == "date" and abs(number) < 1e15:
            return str(np.datetime64(round(number), "D"))
        return figure(number)


def spelling(cells: pl.Series) -> pl.Series:
    """Cells as text, in which 2 and 2.0 are alike."""
    texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts


def _loosely(level: str) -> str | float:
    """What another program's spelling of a level has in common with it: `TRUE` with `true`, `2.0` with `2`."""
    try:
        number = float(level)
    except ValueError:
        return level.strip().casefold()
    return number if number.is_integer() else float(f"{number:.7g}")


def figure(number: float) -> str:
    """A number to four significant digits, or whole if it has more before the point."""
    return f"{number:,.0f}" if 9999.5 <= abs(number) < 1e12 else f"{number:.4g}"


def values_of(table: Table, fields: Sequence[Field], wanted: Sequence[Field] | None = None) -> Array:
    """(rows, fields). Columns are matched by name; only the `wanted` need be there, and the rest are gaps."""
    columns = {field: table.find(field.name) for field in (fields if wanted is None else wanted)}
    if absent := [field.name for field, column in columns.items() if column is None]:
        raise StudioError(
            f"{table.name} has no column {quoted(absent)}, which the model needs. "
            f"Its columns are {quoted(table.frame.columns, 12)}."
        )
    values = np.full((len(table), len(fields)), np.nan, order="F")
    for i, field in enumerate(fields):
        if column := columns.get(field):
            values[:, i] = field.numbers(table.frame[column.name])
    return values


def refuse_infinity(values: Array, names: Sequence[str], rows: Array | None = None) -> None:
    """Beyond 1e150 a number's square overflows, so it is no better than infinity. `rows` are places in the table."""
    if len(found := np.argwhere(abs(values) > 1e150)):
        row, column = found[0]
        place = row if rows is None else rows[row]
        raise StudioError(
            f"'{names[column]}' is {values[row, column]:g} in row {place + 1}. Correct or empty that cell."
        )
