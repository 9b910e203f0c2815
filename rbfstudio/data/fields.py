"""Converting columns to numbers. A date becomes days since 1970, and a category the index of its level."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.cleaning import replace_codes_with_null
from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker
from rbfstudio.data.inference.labels import find_missing_labels, label_key
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, Column, ColumnFormat, Kind, Table
from rbfstudio.errors import StudioError, counted, quoted, warn
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

MAX_MAGNITUDE = 1e150
"""The square of a much larger number overflows, so such a number is treated as infinite."""

_MAX_DAYS = 1e12
"""A date that is further than this from 1970 is shown as a plain number, well before NumPy's dates overflow."""

MILLISECONDS_PER_DAY = 86_400_000


@dataclass(frozen=True)
class Field:
    """A model's description of one column.

    Attributes
    ----------
    name, kind
        The column's name, and whether it is a number, a date or a category.
    levels
        A category's distinct values, as `cells_to_text` writes them. A level's index is its *code*. A level that the
        model dropped is an empty string.
    column_format
        How the training table wrote the column.
    has_time
        Whether any of the training dates has a time of day, so that values are shown with theirs.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    column_format: ColumnFormat = DEFAULT_FORMAT
    has_time: bool = False

    @staticmethod
    def from_column(column: Column, cells: pl.Series) -> "Field":
        """Create the field for a table's column. Text becomes a category, whose levels are the sorted `cells`."""
        if column.kind in ("number", "date"):
            has_time = cells.dtype == pl.Datetime and bool((cells.dt.time().to_physical() != 0).any())
            return Field(column.name, column.kind, column_format=column.column_format, has_time=has_time)
        levels = tuple(dict.fromkeys(cells_to_text(cells.drop_nulls().unique().sort())))
        return Field(column.name, "category", levels, column.column_format)

    def keep_levels(self, codes: Collection[int]) -> "Field":
        """Return a copy in which only the levels with these codes keep their names. No code changes."""
        if len(codes) == len(self.levels):
            return self
        return replace(self, levels=tuple(level if code in codes else "" for code, level in enumerate(self.levels)))

    def to_numbers(self, cells: pl.Series) -> Array:
        """Convert cells to float64, with NaN for a missing value. An unrecognised cell is NaN too, with a warning."""
        if self.kind == "category":
            converted = self._encode_levels(cells)
        elif self.kind == "date":
            dates = convert_cells(cells, "date", self.column_format)
            converted = dates.cast(pl.Datetime("ms")).to_physical() / MILLISECONDS_PER_DAY
        else:
            converted = cells if cells.dtype.is_numeric() else convert_cells(cells, "number", self.column_format)
        if converted.null_count() > cells.null_count():
            unrecognised = cells.filter(self.is_unrecognised(cells, converted.is_null()))
            if len(unrecognised):
                self._warn_unrecognised(unrecognised)
        if self.kind == "number":
            converted = replace_codes_with_null(converted, self.column_format.missing)
        return converted.cast(pl.Float64).to_numpy()

    def _warn_unrecognised(self, cells: pl.Series) -> None:
        """Warn of `cells` that are not of this field's kind, or not among its levels."""
        if self.kind != "category":
            problem = f"is not a {self.kind}"
        elif "" in self.levels:
            problem = "was not seen in training, or was too rare to learn"
        else:
            problem = "was not seen in training"
        summary = f"In {counted(len(cells), 'row')}, '{self.name}' has a value that {problem}"
        warn(Note("unplaced-cells", f"{summary}: {quoted(cells.unique(maintain_order=True))}.", f"{summary}."))

    def is_unrecognised(self, cells: pl.Series, failed: pl.Series) -> pl.Series:
        """Find the cells that hold a value that this field does not recognise.

        Parameters
        ----------
        cells
            The column, before it was converted to numbers.
        failed
            A mask of the cells that gave no number.

        Returns
        -------
        That mask without the cells that are null, or that hold a label for a missing value such as `NA`.
        """
        failed = failed & cells.is_not_null()
        if self.kind != "category" or cells.dtype != pl.String or "missing-labels" in self.column_format.literal:
            return failed
        levels = set(filter(None, self.levels))
        candidates = [text for text in cells.filter(failed).unique() if is_missing_marker(text)]
        markers = [text for text in candidates if text in find_missing_labels({*levels, text})]
        return failed & ~cells.is_in(markers).fill_null(False)

    @cached
    def is_known_level(self) -> Array:
        """A mask of the levels that were not dropped."""
        return np.array([bool(level) for level in self.levels], bool)

    @cached
    def codes_by_key(self) -> dict[str, int]:
        """Each level's code by its `label_key`, so that other spellings of the level find it too."""
        return {label_key(level): code for code, level in enumerate(self.levels) if level}

    def _encode_levels(self, cells: pl.Series) -> pl.Series:
        """Return each cell's code, or null for an unknown level. An exact match comes before another spelling."""
        texts = cells_to_text(cells)
        exact = {level: code for code, level in enumerate(self.levels) if level}
        codes = {
            text: exact[text] if text in exact else self.codes_by_key.get(label_key(text))
            for text in texts.drop_nulls().unique()
        }
        return texts.replace_strict(list(codes), pl.Series(list(codes.values()), dtype=pl.Int32), default=None)

    def format_range(self, low: float, high: float) -> str:
        """Format a range of this column for display, such as `0 to 1,500`."""
        if self.kind == "date":
            return f"{self.format_value(low)} to {self.format_value(high)}"
        return f"{low + 0.0:,.12g} to {high + 0.0:,.12g}"  # Adding 0.0 turns −0 into 0.

    def format_value(self, number: float) -> str:
        """Format a value of this column for display: as its level's name, as a date or as a number."""
        if np.isnan(number):
            return "missing"
        if self.kind == "category":
            return self.levels[round(number)] if 0 <= round(number) < len(self.levels) else ""
        if self.kind == "date" and abs(number) < _MAX_DAYS:
            if self.has_time:
                text = str(np.datetime64(round(number * MILLISECONDS_PER_DAY / 1000), "s"))
                return text.removesuffix("T00:00:00").removesuffix(":00").replace("T", " ")
            return str(np.datetime64(round(number), "D"))
        return format_number(number)


@fork_safe
def cells_to_text(cells: pl.Series) -> pl.Series:
    """Convert cells to strings, writing both 2 and 2.0 as `2`."""
    texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts


def format_number(number: float) -> str:
    """Format a number to four significant digits, or as an integer if it has five to twelve before the point."""
    return f"{number:,.0f}" if 9999.5 <= abs(number) < 1e12 else f"{number:.4g}"


def extract_values(table: Table, fields: Sequence[Field], required: Sequence[Field] | None = None) -> Array:
    """Convert a table's columns to numbers, matching them to the fields by name.

    Parameters
    ----------
    table
        The rows to convert.
    fields
        One field for each column of the result.
    required
        The fields to read, which the table must have. By default, all of them.

    Returns
    -------
    The values, (rows, fields), with NaN for a missing value and for every field that is not required.
    """
    columns = {field: table.find(field.name) for field in (fields if required is None else required)}
    if absent := [field.name for field, column in columns.items() if column is None]:
        raise StudioError(
            f"{table.name} has no column {quoted(absent)}, which the model needs. "
            f"Its columns are {quoted(table.frame.columns, 12)}."
        )
    values = np.full((len(table), len(fields)), np.nan, order="F")
    for i, field in enumerate(fields):
        if column := columns.get(field):
            values[:, i] = field.to_numbers(table.frame[column.name])
    return values


def check_no_infinity(values: Array, names: Sequence[str], rows: Array | None = None) -> None:
    """Raise an error that names the first cell that is infinite or beyond `MAX_MAGNITUDE`.

    Parameters
    ----------
    values
        The numbers to check, (rows, columns). NaN is allowed.
    names
        The name of each column.
    rows
        Each row's index in the user's table, if that differs from its index in `values`.
    """
    too_large = np.argwhere(abs(values) > MAX_MAGNITUDE)
    if len(too_large):
        row, column = too_large[0]
        table_row = row if rows is None else rows[row]
        raise StudioError(
            f"'{names[column]}' is {values[row, column]:g} in row {table_row + 1}. Correct or empty that cell."
        )
