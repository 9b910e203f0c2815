"""Rows that sum up other rows of the same table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.inference.kinds import convert, sample
from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.notes import Note
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.types import Array

_TOTALS = ("total", "totaal", "sum", "summ", "somm", "gesamt", "ergebnis", "razem", "celkem", "toplam")
_TOTALS_IN_OTHER_SCRIPTS = ("итог", "Итог", "ИТОГ", "合计", "合計", "小计", "小計")
_MAYBE_SUMMARIES = ("all", "overall", "average", "avg", "mean", "mittelwert", "moyenne", "promedio")
"""These are ordinary labels too, as in a rating of `Average`, so they need more evidence."""

_LABEL = r"(?i)(?:^|[\W_])(?:sub|zwischen|teil|gesamt|grand)?(?:{})(?:s|e|a|о)?(?:[\W_]|$)"

_ROUNDING = 0.002
"""How far, as a share of itself, a total may lie from the sum of numbers that were rounded for show."""

_MAX_COLUMNS, _MAX_NESTED = 30, 30
_MAX_SUBTOTALS = 0.6
"""As a share of the rows. Groups of one row each, and a grand total, make just over a half."""


def subtotal_rows(columns: Sequence[pl.Series]) -> list[int]:
    """Find the rows that are labelled as a total or an average, or not labelled at all, and whose numbers add up.

    The arithmetic tells `North Total` from a row about the company Total, or about total cholesterol.
    """
    if not (texts := [cells for cells in columns if cells.dtype == pl.String]):
        return []
    return (
        _adding_up(columns, _labelled(texts, _TOTALS + _TOTALS_IN_OTHER_SCRIPTS), sure_label=True)
        or _adding_up(columns, _labelled(texts, _MAYBE_SUMMARIES), sure_label=False)
        or _adding_up(columns, _unlabelled(texts), sure_label=False)
    )


def subtotals_note(noun: str, numbers: Sequence[int]) -> Note:
    """The note that the rows or lines with these numbers were left out."""
    where = f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers)}"
    return Note("subtotals", f"Skipped {counted(len(numbers), 'subtotal')}, which only sum up other rows: {where}.")


def _labelled(texts: Sequence[pl.Series], words: Sequence[str]) -> Array:
    rows = []
    for cells in texts:
        # The search for plain words is many times faster than the pattern.
        likely = cells.str.contains_any(list(words), ascii_case_insensitive=True).arg_true()
        rows.append(likely.filter(cells.gather(likely).str.contains(_LABEL.format("|".join(words)))).to_numpy())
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


def _adding_up(columns: Sequence[pl.Series], candidates: Array, sure_label: bool) -> list[int]:
    """The candidates that sum up rows beside them. Without a `sure_label`, all must do so, in all their numbers."""
    if not 0 < len(candidates) <= _MAX_SUBTOTALS * len(columns[0]):
        return []
    filled, matched, convincing = np.zeros((3, len(candidates)), int)
    for cells in list(filter(_holds_numbers, columns))[-_MAX_COLUMNS:]:
        values = convert(cells, "number").cast(pl.Float64).to_numpy()
        any_run, long_run = _matches(values, candidates, nested=sure_label)
        filled += np.nan_to_num(values[candidates]) != 0
        if any_run.mean() >= 0.5:  # A match in a column where the other candidates have none is chance.
            matched, convincing = matched + any_run, convincing + long_run
    if sure_label:
        return candidates[matched > 0].tolist() if np.mean(convincing > 0) >= 1 / 3 else []
    # One or two small numbers may add up by chance, but hardly three.
    return candidates.tolist() if (convincing == filled).all() and convincing.sum() >= 3 else []


def _matches(values: Array, candidates: Array, nested: bool) -> tuple[Array, Array]:
    """Whether each candidate holds the sum or the mean of a run of rows; and whether that run has several rows.

    A run lies just above the candidate or just below it, and reaches to the next candidate or to the table's end. If
    totals may be `nested`, it may reach past other candidates.
    """
    claimed, data = values[candidates], values.copy()
    data[candidates] = np.nan
    bounds = np.r_[0, candidates, len(values)]
    sums = np.r_[0, np.nancumsum(data)][bounds]
    sizes = np.r_[0, np.cumsum(~np.isnan(data))][bounds]
    own, means_count = np.arange(1, len(candidates) + 1), _varies(data)
    any_run, long_run = np.zeros((2, len(candidates)), bool)
    steps = [*range(1, min(len(bounds), _MAX_NESTED) if nested else 2), len(bounds)]
    for step in [*steps, *(-step for step in steps)]:
        other = (own - step).clip(0, len(bounds) - 1)
        total, size = np.sign(step) * (sums[own] - sums[other]), abs(sizes[own] - sizes[other])
        match = np.isclose(claimed, total, rtol=_ROUNDING if abs(step) == 1 else 1e-6, atol=0)
        if means_count and abs(step) in (1, len(bounds)):
            match |= np.isclose(claimed, total / np.maximum(size, 1), rtol=_ROUNDING, atol=0)
        match &= (size > 0) & (claimed != 0)
        any_run, long_run = any_run | match, long_run | (match & (size > 1))
    return any_run, long_run


def _varies(values: Array) -> bool:
    """Whether a mean of these values says anything: in a column of years, every row is close to it."""
    known = values[~np.isnan(values)]
    return bool(len(known) and known.std() > 20 * _ROUNDING * abs(known.mean()))
