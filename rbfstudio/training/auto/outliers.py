"""Find rows with a mistyped input or target, without mistaking a real peak or a long tail for one.

A typing error is far from the other values, with a wide gap between. A long tail has no such gap.
"""

from dataclasses import replace

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import kriging, target_scale
from rbfstudio.training.auto.input_selection import narrow_for_pilot
from rbfstudio.training.auto.problem import Problem

_MIN_ROWS = 12
_MAX_SHARE = 0.05
"""At most this share of the rows can be outliers. More would be a part of the table's nature."""
_MIN_INPUT_GAP = 10.0
"""A mistyped input is this many times as far from the column's median as any other value."""
_MAX_SHARED_ROWS = 3
"""A far value that this many rows share is a real level, such as the highest dose."""

_MIN_RESIDUAL = 2.0
"""A mistyped target misses its prediction by this many deviations of the target."""
_MIN_RESIDUAL_RATIO, _MIN_RESIDUAL_GAP = 6.0, 2.0
"""It also misses by so many times what all but `_MAX_SHARE` of the rows do, and by so many times the next row."""
_PEAK_SHARE, _MAX_PEAK_GAP = 0.15, 25.0
"""A row that the others predict to be among this share of the most extreme is a real peak, unless it stands alone and
misses by so many times the next row."""


def find_mistyped_inputs(dataset: Dataset) -> dict[str, Array]:
    """Return the indices of the rows whose value lies beyond a wide gap, for each numeric column that has some."""
    values, n_rows = dataset.values, len(dataset)
    if n_rows < _MIN_ROWS:
        return {}
    # A cheap test on a sample rules out nearly every column.
    sample = np.sort(values[:: 1 + n_rows // 2000], axis=0)
    counts, columns = (~np.isnan(sample)).sum(axis=0), np.arange(values.shape[1])
    low, high = (sample[(share * (counts - 1)).astype(int), columns] for share in (0.15, 0.9))
    reach = np.fmax.reduce(values) - np.fmin.reduce(values)
    found = {}
    for j in np.flatnonzero((reach > _MIN_INPUT_GAP / 2 * (high - low)) & (high > low)):
        if dataset.fields[j].kind == "category":
            continue
        present = np.flatnonzero(~np.isnan(values[:, j]))
        column = values[present, j]
        rows, _ = _find_beyond_gap(abs(column - np.median(column)), 0, _MIN_INPUT_GAP)
        if (
            len(rows)
            and len(present) >= _MIN_ROWS
            and np.unique(column[rows], return_counts=True)[1].max() < _MAX_SHARED_ROWS
        ):
            found[dataset.fields[j].name] = np.sort(present[rows])
    return found


def find_mistyped_targets(problem: Problem) -> Array:
    """Return the indices of the rows whose numeric target is far from what the other rows predict.

    The prediction is a pilot's, which learns from winsorised targets, on the scale on which it fits most rows better.
    """
    y, none = problem.y, np.empty(0, int)
    if problem.is_classification or y.shape[1] > 1 or len(y) < _MIN_ROWS:
        return none
    clipped = winsorise(y)
    if np.mean(y == np.median(y)) >= 0.5:  # Most targets are equal, such as claims of 0, so the others are the signal.
        return none
    scales = target_scale.list_scales(narrow_for_pilot(replace(problem, y=clipped)), is_design=False)
    if not any(_has_far_targets(scale, y) for scale in scales):
        return none

    def predict(scale: Problem) -> tuple[float, Problem, Array]:
        outputs = target_scale.predict_held_out(kriging.fit_pilot(scale), len(y))
        return float(np.median(abs(scale.convert_to_table_units(outputs) - y))), scale, outputs[:, 0]

    _, scale, predicted = min(map(predict, scales), key=lambda trial: trial[0])
    residuals = scale.standardise(y)[:, 0] - predicted
    usual = np.sort(abs(residuals))[-1 - _count_allowed(len(y))]
    rows, gap = _find_beyond_gap(abs(residuals), max(_MIN_RESIDUAL, _MIN_RESIDUAL_RATIO * usual), _MIN_RESIDUAL_GAP)
    low, high = np.quantile(predicted, [_PEAK_SHARE, 1 - _PEAK_SHARE])
    is_expected = np.where(residuals[rows] > 0, predicted[rows] >= high, predicted[rows] <= low)
    if len(rows) > 1:  # Several errors would not mostly fall where a peak is expected.
        return none if is_expected.mean() > 0.7 else np.sort(rows)
    return none if is_expected.all() and gap < _MAX_PEAK_GAP else rows


def winsorise(y: Array, share: float = _MAX_SHARE) -> Array:
    """Clip each column to its range without this `share` of the values at either end."""
    n_clipped = max(1, int(share * len(y))) if len(y) >= _MIN_ROWS else 0
    low, high = np.partition(y, [n_clipped, -1 - n_clipped], axis=0)[[n_clipped, -1 - n_clipped]]
    return np.where(low < high, y.clip(low, high), y)


def _has_far_targets(scale: Problem, y: Array) -> bool:
    """Return whether a pilot is worth its time. On a small table it always is, since each row counts for much."""
    return scale.is_small or len(_find_beyond_gap(abs(scale.standardise(y)[:, 0]), _MIN_RESIDUAL, 1.5)[0]) > 0


def _count_allowed(n_rows: int) -> int:
    return max(1, int(_MAX_SHARE * n_rows))


def _find_beyond_gap(sizes: Array, min_size: float, min_gap: float) -> tuple[Array, float]:
    """Return the most rows that are above `min_size` and `min_gap` times as large as all others, and that gap."""
    order = np.argsort(-sizes)[: _count_allowed(len(sizes)) + 1]
    larger, smaller = sizes[order[:-1]], sizes[order[1:]]
    ends = np.flatnonzero((larger > min_size) & (larger >= min_gap * smaller) & (smaller > 0))
    if not len(ends):
        return order[:0], 1.0
    return order[: ends[-1] + 1], float(larger[ends[-1]] / smaller[ends[-1]])
