"""Sorting, filtering and finding. They change what is shown, never the table."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import cells_to_text
from rbfstudio.data.inference.kinds import convert_cells
from rbfstudio.data.table import name_key
from rbfstudio.plugin.types import Array

_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}


@dataclass(frozen=True)
class SortFilter:
    """How the rows are shown: `sort` names a column to sort by, and `filter` is a query for `find_first_match`."""

    sort: str | None = None
    descending: bool = False
    filter: str = ""

    def compute_order(self, series: Sequence[pl.Series]) -> Array | None:
        """Return the indices of the rows to show, given the table's columns, or None for all rows in their own order.

        The sort is stable, and missing values come last.
        """
        order = None
        for cells in series:
            if cells.name == self.sort:
                indices = pl.arg_sort_by("key", descending=self.descending, nulls_last=True, maintain_order=True)
                order = cells.to_frame("key").select(indices).to_series().to_numpy().astype(np.intp)
        if self.filter.strip() and series:
            is_match = find_first_match(series, self.filter) >= 0
            order = np.flatnonzero(is_match) if order is None else order[is_match[order]]
        return order


def find_first_match(series: Sequence[pl.Series], query: str) -> Array:
    """Find the first column that matches a query, in each row.

    Parameters
    ----------
    series
        The columns to search.
    query
        Text to look for in any cell, whatever its letter case, or a comparison such as `age > 30` or `sex = male`.
        With nothing after `=`, it finds the missing values.

    Returns
    -------
    Array
        A column index for each row, or −1 if the row has no match.
    """
    query = query.strip()
    for i, cells in enumerate(series):
        name_pattern = r"\s+".join(map(re.escape, cells.name.split()))
        if comparison := re.fullmatch(rf"{name_pattern}\s*(<=|>=|!=|<|>|=)=?\s*(.*)", query, re.IGNORECASE):
            is_match = _compare(cells, comparison[1], comparison[2])
            return np.where(is_match.fill_null(False).to_numpy(), i, -1)
    first_columns = np.full(len(series[0]), -1)
    may_be_numeric = re.fullmatch(r"[-+.:e\d ]+", query)
    # The columns are searched from the last, so that an earlier match overwrites a later one.
    for i, cells in reversed(list(enumerate(series))):
        if may_be_numeric or not (cells.dtype.is_numeric() or cells.dtype.is_temporal()):
            is_match = cells_to_text(cells).str.to_lowercase().str.contains(query.lower(), literal=True)
            first_columns[is_match.fill_null(False).to_numpy()] = i
    return first_columns


def _compare(cells: pl.Series, symbol: str, text: str) -> pl.Series:
    """Compare each cell with `text`, by an operator such as `<=`. An empty text stands for a missing value."""
    if not text:
        return cells.is_null() if symbol == "=" else cells.is_not_null()
    value: Any = name_key(text)
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        typed = convert_cells(pl.Series([text]), "number" if cells.dtype.is_numeric() else "date")
        if cells.dtype.is_temporal():
            cells, typed = (dates.cast(pl.Datetime("ms")).to_physical() for dates in (cells, typed))
        value = typed.item()
        if value is None:
            return pl.repeat(False, len(cells), eager=True)
    else:
        cells = cells_to_text(cells).str.to_lowercase()
    return pl.Series(_OPERATORS[symbol](cells, value))
