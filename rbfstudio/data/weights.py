"""Row weights, from a table's column or from an array: reading and checking them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.fields import MAX_MAGNITUDE, cells_to_text
from rbfstudio.data.frames import as_series
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, counted
from rbfstudio.plugin.types import Array

Weight = str | Sequence[float] | Array | None
"""The name of a column of row weights, or one weight for each row."""


def read_row_weights(table: Table, is_used: Array | None = None) -> Array | None:
    """Return a table's row weights, (rows,), or None if no column has the role `weight`.

    Only the rows that `is_used` marks need a weight, and the others get 0. By default they are those with a target.
    """
    names = table.names("weight")
    if not names:
        return None
    if is_used is None:
        is_used = mark_complete_rows([table.frame[name] for name in table.names("target")], len(table))
    try:
        return _check_weights(table.frame[names[0]], is_used, f"The weights in '{names[0]}'")
    except StudioError as error:
        # A weight is missing if it was text among numbers, or a code such as 999. Only the notes know which.
        raise StudioError(" ".join([str(error), *(note for note in table.notes if note.column == names[0])])) from None


def read_weight_array(weights: object, is_used: Array) -> Array:
    """Check weights that were given apart from the rows. Rows that `is_used` does not mark get 0."""
    array = np.asarray(weights, object if isinstance(weights, list | tuple) else None)
    if array.shape != is_used.shape:
        given = f"the shape {array.shape}" if array.ndim > 1 else counted(array.size, "weight")
        raise StudioError(f"Give a column's name, or a weight for each of {counted(len(is_used), 'row')}, not {given}.")
    return _check_weights(as_series("weight", array), is_used, "The weights")


def mark_complete_rows(columns: Sequence[pl.Series], n_rows: int) -> Array:
    """Return whether each row has a value in all of these columns."""
    is_complete = np.ones(n_rows, bool)
    for cells in columns:
        is_complete &= (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_not_null().to_numpy()
    return is_complete


def _check_weights(cells: pl.Series, is_used: Array, subject: str) -> Array:
    """Convert cells to weights, or raise an error that names the first row at fault."""
    is_numeric = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
    numbers = (cells if is_numeric else cells_to_text(cells)).cast(pl.Float64, strict=False)
    weights = np.where(is_used, numbers.to_numpy(), 0)
    faults = np.flatnonzero(~((weights >= 0) & (weights < MAX_MAGNITUDE)))
    if len(faults):
        row = int(faults[0])
        cell = cells[row]
        if cell is None or cell != cell:
            fault = "has none. Give it 1 to count as usual, or 0 to be left out"
        else:
            fault = f"has {cell:g}" if is_numeric else f"has '{cell}'"
            fault += ", which is too large" if weights[row] > 0 else ""
        others = f" There {'is' if len(faults) == 2 else 'are'} {counted(len(faults) - 1, 'more such row')}."
        raise StudioError(
            f"{subject} must be numbers of at least 0, but row {row + 1:,} {fault}.{others if len(faults) > 1 else ''}"
        )
    if is_used.any() and not weights.any():
        raise StudioError(f"{subject} are all zero, so no row is left.")
    return weights
