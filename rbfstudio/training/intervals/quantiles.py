"""Conformal quantiles: the multiples of the error scale between which a given share of the held-out errors lies."""

import numpy as np

from rbfstudio.plugin.types import Array

LEVELS = np.r_[
    np.arange(6) / 10, np.arange(12, 19) / 20, 0.925, 0.95, 0.965, 0.975, 0.98, 0.99, 0.995, 0.999, 0.9999, 0.999999
]
"""The levels that are tabulated. They are densest where the quantiles bend most."""

_ROWS_AT_HALF_ASYMMETRY = 60
"""With this many errors, each end lies midway between its own quantile and the one that both ends share."""


def compute_factors(scores: Array, weights: Array) -> Array:
    """Compute where an interval starts and ends at each of `LEVELS`, (levels, 2), from errors divided by their scale.

    Each end has a quantile of its own, which follows skewed errors. Few errors say little about one tail, so they are
    drawn towards the quantile of the absolute errors.
    """
    n_rows = weights.sum() ** 2 / (weights @ weights)  # Kish's effective number.
    misses = 1 - LEVELS
    shared = _find_exceeded(abs(scores), weights, n_rows, misses, 1)
    own = np.column_stack([_find_exceeded(side * scores, weights, n_rows, misses / 2, 0.5) for side in (-1, 1)])
    asymmetry = (n_rows - 1) / (n_rows - 1 + _ROWS_AT_HALF_ASYMMETRY)
    return np.asarray((asymmetry * np.maximum(own, 0) + (1 - asymmetry) * shared[:, None]) * [-1, 1])


def _find_exceeded(scores: Array, weights: Array, n_rows: float, chances: Array, chance_at_zero: float) -> Array:
    """Find the values that a new score exceeds with these chances.

    A new score exceeds the k-th largest of n with the chance k / (n + 1). Beyond the largest, the chance falls on
    exponentially, at the rate at which it fell from `chance_at_zero`.
    """
    order = np.argsort(-scores)
    scores, shares = scores[order], weights[order] / weights.sum()
    ranks = (n_rows * (np.cumsum(shares) - shares / 2) + 0.5) / (n_rows + 1)
    values = np.interp(chances, np.r_[ranks, 1], np.r_[scores, min(0, scores[-1])])
    last_fall = np.log(min(ranks[0] / chance_at_zero, 0.9))
    return np.asarray(values * np.maximum(1, np.log(chances / chance_at_zero) / last_fall))
