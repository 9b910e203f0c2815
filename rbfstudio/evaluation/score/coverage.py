"""The record of the prediction intervals: how often they held on the scored rows, and how wide they were."""

from typing import NamedTuple

import numpy as np

from rbfstudio.evaluation import metrics
from rbfstudio.model.schema import LARGEST
from rbfstudio.plugin.types import Array

LEVELS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
"""The levels that are recorded."""

_CHANCE_STANDARD_ERRORS, _MIN_SHORTFALL = 2.5, 0.03
"""Intervals fall short if they miss their level both by more than chance and by enough to matter."""

_ROUNDING = 1e-9
"""A value that is outside its interval by this share of its own size is inside, but for rounding."""


class Coverage(NamedTuple):
    """How the intervals of one `level` did, for each target.

    `held` is the share of the rows inside their intervals, `error` its standard error, and `width` the median width.
    """

    level: float
    held: tuple[float, ...]
    error: tuple[float, ...]
    width: tuple[float, ...]

    @property
    def falls_short(self) -> Array:
        """Whether each target's intervals held clearly less often than their level promises."""
        margin = np.maximum(_CHANCE_STANDARD_ERRORS * np.array(self.error), _MIN_SHORTFALL)
        return np.asarray(self.level - np.array(self.held) > margin)


def measure_coverage(
    level: float, bounds: Array, y_true: Array, groups: Array | None, weights: Array | None
) -> Coverage:
    """Measure intervals, (rows, targets, 2), against the true values."""
    low, high = np.moveaxis(bounds, 2, 0)
    slack = _ROUNDING * abs(y_true)
    is_inside = (low - slack <= y_true) & (y_true <= high + slack)
    # Few rows may all fall inside or outside, but sound intervals would still vary by this much.
    least_error = np.sqrt(level * (1 - level) / metrics.count_effective_rows(len(y_true), weights))
    held = np.average(is_inside, axis=0, weights=weights)
    error = np.maximum(metrics.standard_error(is_inside, groups, weights), least_error)
    width = metrics.quantile(np.nan_to_num(high - low, nan=LARGEST).clip(0, LARGEST), 0.5, weights)
    return Coverage(level, tuple(held.tolist()), tuple(error.tolist()), tuple(width.tolist()))
