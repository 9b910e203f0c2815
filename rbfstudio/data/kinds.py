"""What kind of thing a column's cells are, and the cells as that kind."""

import polars as pl

from rbfstudio.data.table import Kind


def is_gap(text: str) -> bool:
    """Whether `text` is empty, or one of the marks that stand for a missing number."""
    return text.strip().lower() in ("", "?", "na", "n/a", "nan", "null")


def convert(cells: pl.Series, kind: Kind) -> pl.Series:
    """The cells as `kind`. Those that cannot be read as it become null."""
    if kind == "number":
        return cells if cells.dtype.is_integer() else cells.cast(pl.Float64, strict=False).fill_nan(None)
    if kind == "date":
        return cells if cells.dtype.is_temporal() else cells.cast(pl.String).str.to_date("%F", strict=False)
    return cells.cast(pl.String) if kind == "text" else cells
