"""Columns as numbers: a number is itself, a date is days since 1970, and a category is the place of its level."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.cleaning import without_codes
from rbfstudio.data.inference.kinds import convert, is_gap
from rbfstudio.data.inference.labels import label_key, missing_labels
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, Column, ColumnFormat, Kind, Table
from rbfstudio.errors import StudioError, counted, quoted, warn
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True)
class Field:
    """A column as a model knows it.

    A category has `levels`, each as the text that `spelling` gives it. One that the model dropped is an empty text.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    column_format: ColumnFormat = DEFAULT_FORMAT

    @staticmethod
    def of(column: Column, cells: pl.Series) -> "Field":
        if column.kind in ("number", "date"):
            return Field(column.name, column.kind, column_format=column.column_format)
        levels = tuple(dict.fromkeys(spelling(cells.drop_nulls().unique().sort())))
        return Field(column.name, "category", levels, column.column_format)

    def keeping(self, codes: Collection[int]) -> "Field":
        """The category with the names of all other levels forgotten. Each level keeps its code."""
        if len(codes) == len(self.levels):
            return self
        return replace(self, levels=tuple(level if code in codes else "" for code, level in enumerate(self.levels)))

    def numbers(self, cells: pl.Series) -> Array:
        """The cells as float64, with NaN for a gap. A cell that cannot be placed is a gap too, and is warned of."""
        if self.kind == "category":
            read = self._codes(cells)
        elif self.kind == "date":
            read = convert(cells, "date", self.column_format).cast(pl.Datetime("ms")).to_physical() / 86_400_000
        else:
            read = cells if cells.dtype.is_numeric() else convert(cells, "number", self.column_format)
        if read.null_count() > cells.null_count() and len(lost := cells.filter(self.unplaced(cells, read.is_null()))):
            what = f"is not a {self.kind}"
            if self.kind == "category":
                what = "was not seen in training" + (", or was too rare to learn" if "" in self.levels else "")
            fact = f"In {counted(len(lost), 'row')}, '{self.name}' holds what {what}"
            warn(Note("unplaced-cells", f"{fact}: {quoted(lost.unique(maintain_order=True))}.", f"{fact}."))
        return (
            without_codes(read, self.column_format.missing if self.kind == "number" else ()).cast(pl.Float64).to_numpy()
        )

    def unplaced(self, cells: pl.Series, unread: pl.Series) -> pl.Series:
        """Those of the `unread` cells that hold something, and not just a mark for a missing value."""
        unread = unread & cells.is_not_null()
        if self.kind != "category" or cells.dtype != pl.String or "missing-labels" in self.column_format.literal:
            return unread
        levels = set(filter(None, self.levels))
        marks = [text for text in cells.filter(unread).unique() if is_gap(text)]
        return unread & ~cells.is_in([mark for mark in marks if mark in missing_labels({*levels, mark})]).fill_null(
            False
        )

    @cached
    def codes_by_key(self) -> dict[str, int]:
        """Each level's code, under what all its spellings share."""
        return {label_key(level): code for code, level in enumerate(self.levels) if level}

    def _codes(self, cells: pl.Series) -> pl.Series:
        texts = spelling(cells)
        exact = {level: code for code, level in enumerate(self.levels) if level}
        codes = {
            text: exact[text] if text in exact else self.codes_by_key.get(label_key(text))
            for text in texts.drop_nulls().unique()
        }
        return texts.replace_strict(list(codes), pl.Series(list(codes.values()), dtype=pl.Int32), default=None)

    def span(self, low: float, high: float) -> str:
        """A range of this column, for people to read."""
        ends = (self.text(end) if self.kind == "date" else f"{end + 0.0:,.12g}" for end in (low, high))
        return " to ".join(ends)

    def text(self, number: float) -> str:
        """What `number` stands for, for people to read."""
        if self.kind == "category":
            return self.levels[round(number)] if 0 <= round(number) < len(self.levels) else ""
        if self.kind == "date" and abs(number) < 1e15:
            return str(np.datetime64(round(number), "D"))
        return figure(number)


@fork_safe
def spelling(cells: pl.Series) -> pl.Series:
    """Cells as text, in which 2 and 2.0 are alike."""
    texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts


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
