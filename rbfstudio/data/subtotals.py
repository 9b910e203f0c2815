"""Rows that sum up other rows of the same table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.kinds import convert, sample
from rbfstudio.data.notes import Note
from rbfstudio.data.numerals import is_number
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.types import Array

_TOTALS = "total", "totaal", "sum", "somm", "gesamt", "ergebnis", "итог", "Итог", "ИТОГ", "合计", "合計", "小计", "小計"
_AVERAGES = "average", "avg", "mean", "mittelwert", "moyenne", "promedio"
_WORDS = "|".join(_TOTALS + _AVERAGES)
_LABEL = rf"(?i)(?:^|[\W_])(?:sub|zwischen|teil|gesamt|grand)?(?:{_WORDS})(?:s|e|a|me|о)?(?:[\W_]|$)"

_ROUNDING = 0.002
"""How far, as a share of itself, a total may lie from the sum of numbers that were rounded for show."""

_MOST_COLUMNS = 30


def subtotal_rows(columns: Sequence[pl.Series]) -> list[int]:
    """Find the rows that are labelled as a total or an average, or not labelled at all, and whose numbers add up.

    The arithmetic tells `North Total` from a row about the company Total, or about total cholesterol.
    """
    texts = [cells for cells in columns if cells.dtype == pl.String]
    for find_candidates in (_labelled, _unlabelled):
        if texts and len(candidates := find_candidates(texts)) and (rows := _adding_up(columns, candidates)):
            return rows
    return []


def subtotals_note(noun: str, numbers: Sequence[int]) -> Note:
    """The note that the rows or lines with these numbers were left out."""
    where = f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers)}"
    return Note(
        f"Skipped {counted(len(numbers), 'subtotal')}, which only sum up other rows: {where}.", switch="subtotals"
    )


def _labelled(texts: Sequence[pl.Series]) -> Array:
    rows = []
    for cells in texts:
        # The search for plain words is many times faster than the pattern.
        likely = cells.str.contains_any([*_TOTALS, *_AVERAGES], ascii_case_insensitive=True).arg_true()
        rows.append(likely.filter(cells.gather(likely).str.contains(_LABEL)).to_numpy())
    return np.unique(np.concatenate(rows)).astype(int)


def _unlabelled(texts: Sequence[pl.Series]) -> Array:
    """The rows that leave every column of labels empty."""
    if not any(cells.has_nulls() for cells in texts):
        return np.empty(0, int)
    empty = [cells.is_null().to_numpy() for cells in texts if cells.count() and not _holds_numbers(cells)]
    return np.flatnonzero(np.all(empty, axis=0)) if empty else np.empty(0, int)


def _holds_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    texts = sample(cells)[:10]
    return 2 * sum(map(is_number, texts)) > len(texts)


def _adding_up(columns: Sequence[pl.Series], candidates: Array) -> list[int]:
    """The candidates that sum up rows beside them, provided that most of them do."""
    if len(candidates) > 0.6 * len(columns[0]):
        return []
    adds_up, convinces = np.zeros((2, len(candidates)), bool)
    for cells in list(filter(_holds_numbers, columns))[-_MOST_COLUMNS:]:
        values = convert(cells, "number").cast(pl.Float64).to_numpy()
        any_run, long_run = _matches(values, candidates)
        # A match in a column where the other candidates have none is chance.
        if any_run.mean() >= 0.5:
            adds_up, convinces = adds_up | any_run, convinces | long_run
    return candidates[adds_up].tolist() if convinces.mean() >= 1 / 3 else []


def _matches(values: Array, candidates: Array) -> tuple[Array, Array]:
    """Whether each candidate holds the sum or the mean of a run of rows; and whether that run has several rows.

    A run lies just above the candidate or just below it, and reaches to another candidate or to the table's end.
    """
    claimed, data = values[candidates], values.copy()
    data[candidates] = np.nan
    bounds = np.r_[0, candidates, len(values)]
    sums = np.r_[0, np.nancumsum(data)][bounds]
    sizes = np.r_[0, np.cumsum(~np.isnan(data))][bounds]
    own = np.arange(1, len(candidates) + 1)
    any_run, long_run = np.zeros((2, len(candidates)), bool)
    # Nested totals reach past the subtotals within them, and a grand total to the very end.
    steps = [*range(1, min(len(bounds), 30)), len(bounds)]
    for step in [*steps, *(-step for step in steps)]:
        other = (own - step).clip(0, len(bounds) - 1)
        total, size = np.sign(step) * (sums[own] - sums[other]), abs(sizes[own] - sizes[other])
        with np.errstate(all="ignore"):
            match = np.isclose(claimed, total, rtol=_ROUNDING if abs(step) == 1 else 1e-6, atol=0)
            if abs(step) == 1 or abs(step) == len(bounds):
                match |= np.isclose(claimed, total / size, rtol=_ROUNDING, atol=0) & _varies(data)
        match &= (size > 0) & (claimed != 0)
        any_run, long_run = any_run | match, long_run | (match & (size > 1))
    return any_run, long_run


def _varies(values: Array) -> bool:
    """Whether a mean of these values says anything: in a column of years, every row is close to it."""
    known = values[~np.isnan(values)]
    return bool(len(known) and known.std() > 20 * _ROUNDING * abs(known.mean()))
