"""The many forms in which a caller may hand over rows, brought down to two: a Table or an array of numbers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.readers import read_table
from rbfstudio.data.roles import all_inputs, describe
from rbfstudio.data.settle import Hints, settle
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import StudioError, warn
from rbfstudio.plugin.types import Array

Source = Any
"""A path, a Table, a polars or pandas frame, a mapping of columns, a list of mappings, or a 2-D array or list."""


def has_names(source: Source) -> bool:
    if isinstance(source, np.ndarray):
        return False
    records = isinstance(source, list | tuple) and bool(source) and isinstance(source[0], Mapping)
    return records or isinstance(source, str | os.PathLike | Table | Mapping) or hasattr(source, "columns")


def as_table(source: Source, kinds: Mapping[str, Kind] | None = None, hints: Hints | None = None) -> Table:
    """A source that `has_names`, as a Table. `kinds` are those of a model's columns, which are not guessed afresh."""
    if isinstance(source, Table):
        return source
    hints = hints or Hints()
    if isinstance(source, str | os.PathLike):
        return read_table(source, kinds=kinds, literal=hints.rules.switches, as_given=kinds is not None)
    frame = as_frame(source)
    columns = (
        source.get_columns() if isinstance(source, pl.DataFrame) else dict(getattr(source, "items", dict)()).values()
    )
    declared: dict[str, Kind] = {
        n: "category" for n, cells in zip(frame.columns, columns, strict=False) if is_categorical(cells)
    }
    hints = replace(hints, declared=declared, as_given=kinds is not None)
    if kinds is None:
        return describe(frame, kinds=declared, hints=hints)
    return all_inputs(settle(frame, "table", declared | dict(kinds), hints), "table")


def is_categorical(cells: Any) -> bool:
    """Whether pandas or polars has been told that these are categories."""
    return str(getattr(cells, "dtype", "")).lower().startswith(("categor", "enum"))


def new_rows(source: Source, kinds: Mapping[str, Kind]) -> Table:
    """As `as_table`, for rows that a trained model is given: what reading them mended becomes a warning."""
    return source if isinstance(source, Table) else warned_of(as_table(source, kinds))


def warned_of(table: Table) -> Table:
    """The table, with each of its notes given as a warning."""
    for note in table.notes:
        warn(note)
    return table


def as_frame(source: Source) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, list | tuple):
        source = {name: [row.get(name) for row in source] for name in {name: None for row in source for name in row}}
    if not hasattr(source, "items"):
        raise StudioError(f"Cannot take rows from a {type(source).__name__}. Give a path, a frame or an array.")
    columns = [as_series(str(name), cells) for name, cells in source.items()]
    if len({len(column) for column in columns}) > 1:
        raise StudioError("The columns have different lengths.")
    if len({column.name for column in columns}) < len(columns):
        raise StudioError("Two columns have the same name.")
    return pl.DataFrame(columns)


def as_series(name: str, cells: Any) -> pl.Series:
    """One column, from polars, pandas, NumPy, a list or a single value, with null for every kind of gap."""
    if isinstance(cells, pl.Series):
        return cells.alias(name)
    if hasattr(cells, "isna") and not (isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub"):
        cells = np.where(cells.isna(), np.array(None), np.asarray(cells.astype(object)))
    elif isinstance(cells, np.ma.MaskedArray):
        cells = cells.tolist()
    array = np.atleast_1d(np.asarray(cells, dtype=None if hasattr(cells, "dtype") else object))
    if array.ndim != 1:
        raise StudioError(f"'{name}' must be one column, but it has the shape {array.shape}.")
    if array.dtype.kind == "c":
        raise StudioError(f"'{name}' holds complex numbers. Give their real and imaginary parts as two columns.")
    if array.dtype.kind in "fiub":
        return pl.Series(name, array.astype(float) if array.itemsize > 8 else array, nan_to_null=True)
    values = (array.astype("datetime64[us]") if array.dtype.kind == "M" else array).tolist()
    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in values]
    return pl.Series(name, [cell if cell == cell else None for cell in values], strict=False)


def columns_of(y: Source) -> list[pl.Series]:
    """Targets given apart from the inputs: one column, or several side by side."""
    if hasattr(y, "columns") or isinstance(y, Mapping):
        return as_frame(y).get_columns()
    if len(getattr(y, "shape", ())) == 2 or (isinstance(y, list | tuple) and y and np.ndim(y[0])):
        if not (width := as_matrix(y).shape[1]):
            raise StudioError("y has no columns.")
        columns = as_matrix(y).T if width > 1 else np.asarray(y).T
        return [as_series(f"y{i + 1}" if len(columns) > 1 else "y", cells) for i, cells in enumerate(columns)]
    return [as_series(str(getattr(y, "name", None) or "y"), y)]


def as_matrix(source: Source) -> Array:
    """A source with no names as a 2-D array: of float64 if it holds only numbers, and otherwise of its own cells."""
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(float), np.nan)
    try:
        array = np.asarray(source)
    except ValueError:
        raise StudioError("The rows have different lengths.") from None
    if array.ndim != 2:
        raise StudioError(
            f"Rows must form a 2-D array, (rows, inputs), but these have the shape {array.shape}. "
            "Use [row] for one row, or x[:, None] for one input."
        )
    if array.dtype.kind == "c":
        raise StudioError("Complex numbers cannot be inputs. Give their real and imaginary parts as two columns.")
    return array.astype(float, copy=False) if array.dtype.kind in "fiub" else np.asarray(source, dtype=object)


def named(matrix: Array, names: Sequence[str]) -> pl.DataFrame:
    return as_frame(dict(zip(names, matrix.T, strict=True)))
