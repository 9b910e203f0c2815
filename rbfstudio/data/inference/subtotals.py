"""Detecting subtotals: rows that hold the sum or the mean of other rows of the same table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.inference.kinds import convert_cells, sample_texts
from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.notes import Note
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.types import Array

_TOTAL_WORDS = ("total", "totaal", "sum", "summ", "somm", "gesamt", "ergebnis", "razem", "celkem", "toplam")
_TOTAL_WORDS_IN_OTHER_SCRIPTS = ("итог", "Итог", "ИТОГ", "合计", "合計", "小计", "小計")
_AMBIGUOUS_WORDS = ("all", "overall", "average", "avg", "mean", "mittelwert", "moyenne", "promedio")
"""These are ordinary labels too, as in a rating of `Average`, so they need more evidence."""

_LABEL_TEMPLATE = r"(?i)(?:^|[\W_])(?:sub|zwischen|teil|gesamt|grand)?(?:{})(?:s|e|a|о)?(?:[\W_]|$)"

_ROUNDING_TOLERANCE = 0.002
"""The relative tolerance between a total and the sum of numbers that were rounded for display."""

_STRICT_TOLERANCE = 1e-6
"""The relative tolerance for a total of several groups of rows, where there are many more sums to match by chance."""

_MIN_RELATIVE_STD = 20 * _ROUNDING_TOLERANCE
"""A column must vary by this fraction of its mean, or ordinary rows would match the mean within the tolerance."""

_MAX_COLUMNS = 30
"""Only this many numeric columns, the last ones, are checked."""

_MAX_NESTED_GROUPS = 30
"""A total must cover fewer groups of rows than this, unless it reaches to the table's end."""

_MAX_SUBTOTAL_FRACTION = 0.6
"""The largest fraction of the rows that can be subtotals. Groups of one row, and a grand total, make just over half."""

_MIN_MATCHING_FRACTION = 0.5
"""A column counts only if this fraction of the candidates add up in it. Fewer matches are taken for chance."""

_MIN_STRONG_FRACTION = 1 / 3
"""Of the rows labelled as totals, this fraction must add up several rows, and not just repeat one."""

_MIN_STRONG_MATCHES = 3
"""Without a clear label, this many cells must add up: one or two small numbers may do so by chance."""

_SAMPLED_TEXTS = 10
"""A column of strings counts as numeric if most of this many cells are numbers."""


def find_subtotal_rows(columns: Sequence[pl.Series]) -> list[int]:
    """Find the indices of the rows that are labelled as a total or an average, or not labelled at all, and add up.

    Checking the arithmetic tells `North Total` from a row about the company Total, or about total cholesterol.
    """
    text_columns = [cells for cells in columns if cells.dtype == pl.String]
    if not text_columns:
        return []
    total_words = _TOTAL_WORDS + _TOTAL_WORDS_IN_OTHER_SCRIPTS
    return (
        _confirm_subtotals(columns, _find_labelled_rows(text_columns, total_words), has_clear_label=True)
        or _confirm_subtotals(columns, _find_labelled_rows(text_columns, _AMBIGUOUS_WORDS), has_clear_label=False)
        or _confirm_subtotals(columns, _find_unlabelled_rows(text_columns), has_clear_label=False)
    )


def make_subtotals_note(noun: str, numbers: Sequence[int]) -> Note:
    """Make the note that subtotals were skipped. `noun` is "row" or "line", and the `numbers` count from 1."""
    if len(numbers) > 1:
        noun += "s"
    skipped = counted(len(numbers), "subtotal")
    return Note("subtotals", f"Skipped {skipped}, which only sum up other rows: {noun} {listed(numbers)}.")


def _find_labelled_rows(text_columns: Sequence[pl.Series], words: Sequence[str]) -> Array:
    """Find the indices of the rows in which some cell contains one of these words."""
    pattern = _LABEL_TEMPLATE.format("|".join(words))
    rows = []
    for cells in text_columns:
        # A search for plain substrings is many times faster than the pattern, so it goes first.
        candidates = cells.str.contains_any(list(words), ascii_case_insensitive=True).arg_true()
        rows.append(candidates.filter(cells.gather(candidates).str.contains(pattern)).to_numpy())
    return np.unique(np.concatenate(rows)).astype(int)


def _find_unlabelled_rows(text_columns: Sequence[pl.Series]) -> Array:
    """Find the indices of the rows that are empty in every column of labels."""
    if not any(cells.has_nulls() for cells in text_columns):
        return np.empty(0, int)
    is_empty = [cells.is_null().to_numpy() for cells in text_columns if cells.count() and not _holds_numbers(cells)]
    return np.flatnonzero(np.all(is_empty, axis=0)) if is_empty else np.empty(0, int)


def _holds_numbers(cells: pl.Series) -> bool:
    """Return whether a column is numeric, or is text that mostly spells numbers."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    texts = sample_texts(cells)[:_SAMPLED_TEXTS]
    return 2 * sum(map(is_number, texts)) > len(texts)


def _confirm_subtotals(columns: Sequence[pl.Series], candidates: Array, has_clear_label: bool) -> list[int]:
    """Return the candidate rows that sum up the rows next to them.

    Without a clear label, every candidate must do so in all its numbers, or none is returned.
    """
    if not 0 < len(candidates) <= _MAX_SUBTOTAL_FRACTION * len(columns[0]):
        return []
    # These count columns, for each candidate. A strong match is one that covers several rows.
    nonzero_counts, match_counts, strong_counts = np.zeros((3, len(candidates)), int)
    numeric_columns = [cells for cells in columns if _holds_numbers(cells)]
    for cells in numeric_columns[-_MAX_COLUMNS:]:
        values = convert_cells(cells, "number").cast(pl.Float64).to_numpy()
        is_match, is_strong_match = _match_runs(values, candidates, allow_nested=has_clear_label)
        nonzero_counts += np.nan_to_num(values[candidates]) != 0
        if is_match.mean() >= _MIN_MATCHING_FRACTION:
            match_counts += is_match
            strong_counts += is_strong_match
    if has_clear_label:
        return candidates[match_counts > 0].tolist() if np.mean(strong_counts > 0) >= _MIN_STRONG_FRACTION else []
    all_add_up = (strong_counts == nonzero_counts).all()
    return candidates.tolist() if all_add_up and strong_counts.sum() >= _MIN_STRONG_MATCHES else []


def _match_runs(values: Array, candidates: Array, allow_nested: bool) -> tuple[Array, Array]:
    """Check whether each candidate row holds the sum or the mean of a run of consecutive rows, in one column.

    A run starts just above the candidate or just below it, and reaches to the next candidate or to the table's end.
    With `allow_nested`, it may reach past other candidates.

    Returns
    -------
    Two masks of the candidates: those that match any run, and those that match a run of several rows.
    """
    claimed = values[candidates]
    data = values.copy()
    data[candidates] = np.nan
    # The candidates split the rows into groups. Prefix sums at the boundaries give any run's sum by one subtraction.
    boundaries = np.r_[0, candidates, len(values)]
    prefix_sums = np.r_[0, np.nancumsum(data)][boundaries]
    prefix_counts = np.r_[0, np.cumsum(~np.isnan(data))][boundaries]
    start = np.arange(1, len(candidates) + 1)
    check_means = _is_mean_informative(data)
    is_match, is_strong_match = np.zeros((2, len(candidates)), bool)

    # A step is the number of groups in a run: upwards if it is positive, and downwards if it is negative.
    to_end = len(boundaries)
    steps = [*range(1, min(to_end, _MAX_NESTED_GROUPS)), to_end] if allow_nested else [1, to_end]
    for step in [*steps, *(-step for step in steps)]:
        stop = (start - step).clip(0, len(boundaries) - 1)
        total = np.sign(step) * (prefix_sums[start] - prefix_sums[stop])
        count = abs(prefix_counts[start] - prefix_counts[stop])
        tolerance = _ROUNDING_TOLERANCE if abs(step) == 1 else _STRICT_TOLERANCE
        is_close = np.isclose(claimed, total, rtol=tolerance, atol=0)
        if check_means and abs(step) in (1, to_end):
            is_close |= np.isclose(claimed, total / np.maximum(count, 1), rtol=_ROUNDING_TOLERANCE, atol=0)
        is_close &= (count > 0) & (claimed != 0)
        is_match |= is_close
        is_strong_match |= is_close & (count > 1)
    return is_match, is_strong_match


def _is_mean_informative(values: Array) -> bool:
    """Return whether being close to the mean is evidence of anything. In a column of years, every row is."""
    observed = values[~np.isnan(values)]
    return bool(len(observed) and observed.std() > _MIN_RELATIVE_STD * abs(observed.mean()))
