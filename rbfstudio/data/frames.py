"""Converting data from pandas, polars, NumPy and lists to polars columns of plain types. pandas is never imported."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.table import Kind
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# This maps each of pandas' frequencies, old spellings included, to a NumPy unit and the number of those in a period.
_PERIODS = {"Y": ("M", 12), "A": ("M", 12), "Q": ("M", 3), "M": ("M", 1), "W": ("D", 7), "D": ("D", 1)}
_PERIODS |= {"h": ("h", 1), "H": ("h", 1), "min": ("m", 1), "T": ("m", 1), "s": ("s", 1), "S": ("s", 1)}
_PERIODS |= {"ms": ("ms", 1), "L": ("ms", 1), "us": ("us", 1), "U": ("us", 1), "ns": ("ns", 1), "N": ("ns", 1)}
# pandas' week 0, for weeks that end on a Sunday, starts on 1969-12-22.
_FIRST_WEEK_START = -10
_BRACKETS = {"right": ("(", "]"), "left": ("[", ")"), "both": ("[", "]"), "neither": ("(", ")")}


def is_categorical(cells: Any) -> bool:
    """Return whether a column's dtype declares that it holds categories. Intervals are categories too."""
    dtype = str(getattr(cells, "dtype", "")).lower()
    return dtype.startswith(("categor", "enum", "dictionary", "interval", "extension('pandas.interval'"))


def as_frame(source: Any, kinds: Mapping[str, Kind] | None = None) -> pl.DataFrame:
    """Convert a frame, a mapping of columns or a list of mappings to a polars frame.

    `kinds` are the kinds that a trained model expects, by column name, as in `as_series`.
    """
    if isinstance(source, pl.DataFrame):
        if not any(isinstance(dtype, pl.BaseExtension) for dtype in source.dtypes):
            return source
        source = {cells.name: cells for cells in source.get_columns()}
    if isinstance(source, list | tuple):
        names = dict.fromkeys(name for row in source for name in row)
        source = {name: [row.get(name) for row in source] for name in names}
    if not hasattr(source, "items"):
        raise StudioError(f"Cannot take rows from a {type(source).__name__}. Give a path, a frame or an array.")
    columns = [as_series(str(name), cells, kinds) for name, cells in source.items()]
    if len({len(column) for column in columns}) > 1:
        raise StudioError("The columns have different lengths.")
    if len({column.name for column in columns}) < len(columns):
        raise StudioError("Two columns have the same name.")
    return pl.DataFrame(columns)


def as_series(name: str, cells: Any, kinds: Mapping[str, Kind] | None = None) -> pl.Series:
    """Convert one column from polars, pandas, NumPy, a list or a single value, with null for every missing value.

    A duration becomes seconds, and an interval a label such as `(0, 18]`. A period becomes the date on which it starts,
    unless `kinds` asks for another kind, as a model saved by 0.2.0 may.
    """
    if isinstance(cells, pl.Series):
        return _from_polars(cells.alias(name), kinds)
    was_categorical = is_categorical(cells)
    if hasattr(cells, "isna") and not (isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiubmM"):
        cells = np.where(cells.isna(), np.array(None), np.asarray(cells.astype(object)))
    elif isinstance(cells, np.ma.MaskedArray):
        cells = np.ma.MaskedArray(_simplify_times(cells.data), cells.mask).tolist()
    array = np.asarray(cells, dtype=None if hasattr(cells, "dtype") else object)
    array = np.atleast_1d(_simplify_times(array))
    if array.ndim != 1:
        raise StudioError(f"'{name}' must be one column, but it has the shape {array.shape}.")
    if array.dtype.kind == "c":
        raise StudioError(f"'{name}' holds complex numbers. Give their real and imaginary parts as two columns.")
    if array.dtype.kind in "fiub":
        return pl.Series(name, array.astype(float) if array.itemsize > 8 else array, nan_to_null=True)
    values = [_to_python_scalar(cell) for cell in array.tolist()]
    if "Period" in {cell_type.__name__ for cell_type in set(map(type, values))}:
        return _from_periods(name, values, not was_categorical and _wants_dates(kinds, name))
    return _from_polars(pl.Series(name, values, strict=False), kinds)


def as_target_columns(y: Any) -> list[pl.Series]:
    """Convert a `y` that was given separately from the inputs to a list of columns, one for each target."""
    if hasattr(y, "columns") or isinstance(y, Mapping):
        return [as_series(cells.name, cells) for cells in as_frame(y).get_columns()]
    if len(getattr(y, "shape", ())) == 2 or (isinstance(y, list | tuple) and y and np.ndim(y[0])):
        width = as_matrix(y).shape[1]
        if not width:
            raise StudioError("y has no columns.")
        columns = as_matrix(y).T if width > 1 else np.asarray(y).T
        return [as_series(f"y{i + 1}" if len(columns) > 1 else "y", cells) for i, cells in enumerate(columns)]
    return [as_series(str(getattr(y, "name", None) or "y"), y)]


def as_matrix(source: Any) -> Array:
    """Convert rows with no names to a 2-D array: of float64 if they hold only numbers, and otherwise of their cells."""
    if isinstance(source, np.ma.MaskedArray):
        source = np.where(np.ma.getmaskarray(source), np.nan, _simplify_times(source.data).astype(float))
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
    # In a list of rows, NumPy would take the integers beside a duration for durations too.
    if array.dtype.kind in "mM" and hasattr(source, "dtype"):
        source = array = _simplify_times(array)
    return array.astype(float, copy=False) if array.dtype.kind in "fiub" else np.asarray(source, dtype=object)


def matrix_to_frame(matrix: Array, names: Sequence[str], kinds: Mapping[str, Kind] | None = None) -> pl.DataFrame:
    """Convert a 2-D array to a frame with these column names."""
    return as_frame(dict(zip(names, matrix.T, strict=True)), kinds)


def _simplify_times(array: Array) -> Array:
    """Convert durations to seconds, and dates to microseconds: NumPy would turn finer units into Python integers."""
    if array.dtype.kind == "M":
        return array.astype("datetime64[us]")
    if array.dtype.kind != "m":
        return array
    unit, _ = np.datetime_data(array.dtype)
    if unit in ("Y", "M"):  # These have no fixed length, so NumPy converts them only when told to, by their average.
        array = array.astype("timedelta64[s]")
    if unit in ("fs", "as"):  # NumPy cannot compare these with a second.
        return np.asarray(array / np.timedelta64(1, "ns") / 1e9)
    return np.asarray(array / np.timedelta64(1, "s"))


def _to_python_scalar(cell: Any) -> Any:
    """Convert a NumPy or pandas scalar to a Python one, and a missing value to None. A period is left as it is."""
    if isinstance(cell, np.generic):
        cell = _simplify_times(np.asarray(cell)).item()
    type_name = type(cell).__name__
    if type_name == "Interval":
        return str(cell)
    is_missing = type_name == "NAType" or cell != cell  # Only NaN and NaT differ from themselves.
    return None if is_missing else cell


def _wants_dates(kinds: Mapping[str, Kind] | None, name: str) -> bool:
    """Return whether a column of periods should become dates, as it does unless `kinds` asks for another kind."""
    return look_up_kind(kinds or {}, name) in (None, "date")


def _from_periods(name: str, periods: list[Any], as_dates: bool) -> pl.Series:
    """Convert pandas' periods to the dates on which they start, or else to labels such as `2024Q1`."""
    frequencies = {getattr(period, "freqstr", "") for period in periods if period is not None}
    if as_dates and len(frequencies) == 1:
        ordinals = pl.Series(name, [None if period is None else period.ordinal for period in periods], pl.Int64)
        if (starts := _find_period_starts(ordinals, frequencies.pop())) is not None:
            return starts
    return pl.Series(name, [None if period is None else str(period) for period in periods], pl.String)


def _from_polars(cells: pl.Series, kinds: Mapping[str, Kind] | None) -> pl.Series:
    """Convert durations, and the periods and intervals that pandas saves as Arrow extension types."""
    dtype = cells.dtype
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if not isinstance(dtype, pl.BaseExtension):
        return cells
    stored = cells.ext.storage()
    try:
        details = json.loads(dtype.ext_metadata() or "{}")
        if dtype.ext_name() == "pandas.period" and _wants_dates(kinds, cells.name):
            starts = _find_period_starts(stored, details["freq"])
            return stored if starts is None else starts
        if dtype.ext_name() == "pandas.interval":
            opening, closing = _BRACKETS[details["closed"]]
            labels = [
                f"{opening}{ends['left']}, {ends['right']}{closing}" if ends else None for ends in stored.to_list()
            ]
            return pl.Series(cells.name, labels, pl.String)
    except (KeyError, ValueError, TypeError):
        raise StudioError(f"The type of column '{cells.name}', {dtype.ext_name()}, is damaged.") from None
    return stored


def _find_period_starts(ordinals: pl.Series, frequency: str) -> pl.Series | None:
    """Find when each period starts, from pandas' count of periods since 1970. Return None for an unknown frequency.

    The frequency may say when a year or a week ends, as `Q-MAR` and `W-SUN` do.
    """
    code, _, end = re.sub(r"^\d+", "", frequency).partition("-")
    if code not in _PERIODS:
        return None
    unit, length = _PERIODS[code]
    shift = 0
    if code == "W":
        shift = _FIRST_WEEK_START + _WEEKDAYS.index(end or "SUN")
    elif end:
        shift = _MONTHS.index(end) + 1 - len(_MONTHS)
    starts = (ordinals.fill_null(0).to_numpy() * length + shift).astype(f"datetime64[{unit}]")
    starts[ordinals.is_null().to_numpy()] = "NaT"
    return pl.Series(ordinals.name, starts.astype("datetime64[D]" if unit in ("M", "D") else "datetime64[us]"))
