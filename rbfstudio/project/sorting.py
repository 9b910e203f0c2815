"""Sorting, filtering and finding. They change what is shown, never the table."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import spelling
from rbfstudio.data.inference.kinds import convert
from rbfstudio.data.table import name_key
from rbfstudio.plugin.types import Array

_TESTS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq}


@dataclass(frozen=True)
class Arrangement:
    """Rows in the order of the column `sort`, if any, and only those that match `filter`, if any."""

    sort: str | None = None
    descending: bool = False
    filter: str = ""

    def order(self, series: Sequence[pl.Series]) -> Array | None:
        """The rows to show, or None for all of them as they stand. Ties keep their order, and gaps come last."""
        order = None
        for cells in series:
            if cells.name == self.sort:
                by = pl.arg_sort_by("key", descending=self.descending, nulls_last=True, maintain_order=True)
                order = cells.to_frame("key").select(by).to_series().to_numpy().astype(np.intp)
        if self.filter.strip() and series:
            wanted = first_match(series, self.filter) >= 0
            order = np.flatnonzero(wanted) if order is None else order[wanted[order]]
        return order


def first_match(series: Sequence[pl.Series], query: str) -> Array:
    """For each row, the first column that matches, or −1.

    A query is text to look for in any cell, whatever its letter case, or a test such as `age > 30` or `sex = male`.
    With nothing after `=`, it finds the gaps.
    """
    query, found = query.strip(), np.full(len(series[0]), -1)
    for i, cells in enumerate(series):
        name = r"\s+".join(map(re.escape, cells.name.split()))
        if test := re.fullmatch(rf"{name}\s*(<=|>=|!=|<|>|=)=?\s*(.*)", query, re.IGNORECASE):
            return np.where(_compare(cells, test[1], test[2]).fill_null(False).to_numpy(), i, -1)
    numeral = re.fullmatch(r"[-+.:e\d ]+", query)
    for i, cells in reversed(list(enumerate(series))):
        if numeral or not (cells.dtype.is_numeric() or cells.dtype.is_temporal()):
            found[
                spelling(cells).str.to_lowercase().str.contains(query.lower(), literal=True).fill_null(False).to_numpy()
            ] = i
    return found


def _compare(cells: pl.Series, sign: str, text: str) -> pl.Series:
    if not text:
        return cells.is_null() if sign == "=" else cells.is_not_null()
    value: Any = name_key(text)
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        typed = convert(pl.Series([text]), "number" if cells.dtype.is_numeric() else "date")
        if cells.dtype.is_temporal():
            cells, typed = (dates.cast(pl.Datetime("ms")).to_physical() for dates in (cells, typed))
        if (value := typed.item()) is None:
            return pl.repeat(False, len(cells), eager=True)
    else:
        cells = spelling(cells).str.to_lowercase()
    return pl.Series(_TESTS[sign](cells, value))
