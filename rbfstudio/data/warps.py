"""The asinh transform, v → asinh((v − pivot) / softness), which reduces an input's skew and pulls in its outliers.

It is nearly linear within `softness` of the pivot and logarithmic beyond that, and it is invertible.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

from rbfstudio.plugin.types import Array

_MAX_QUANTILES = 200
"""A column is judged by at most this many quantiles, so the search costs the same for any number of rows."""

_MIN_DISTINCT_VALUES = 4
"""A column whose quantiles have fewer distinct values is not warped."""

_SOFTNESS_FACTORS = (1, 0.3, 0.1, 0.03)
"""The softnesses to try, as multiples of the standard deviation."""

_SOFTNESS_PENALTY = 0.004
"""The correlation lost per unit of |log(std / softness)|, so that the milder of two equally good warps wins."""

_MIN_GAIN = 0.02
"""A warp is used only if it raises the correlation with the normal quantiles by this much."""

_MAX_SINH_ARGUMENT = 300
"""Larger warped values are clipped, so that sinh does not overflow."""


def choose_warp(column: Array) -> tuple[float, float]:
    """Choose the pivot and softness that make a column most nearly normal, or return (0, 0) for no warp.

    This is a grid search that maximises the probability plot correlation coefficient (PPCC).
    """
    ranks = np.linspace(0, len(column) - 1, min(len(column), _MAX_QUANTILES)).round().astype(int)
    quantiles = np.sort(column)[ranks]
    if len(np.unique(quantiles)) < _MIN_DISTINCT_VALUES:
        return 0, 0
    median, width = quantiles[len(quantiles) // 2], np.ptp(quantiles)
    quantiles = (quantiles - median) / width
    std = quantiles.std()
    # One outlier inflates the standard deviation but not the interquartile range, so that is tried too.
    interquartile_range = quantiles[3 * len(quantiles) // 4] - quantiles[len(quantiles) // 4]
    candidates = np.array([*(factor * std for factor in _SOFTNESS_FACTORS), interquartile_range])
    pivot_grid, softness_grid = np.meshgrid([quantiles[0], 0, quantiles[-1]], candidates[candidates > 0])
    pivots, softnesses = pivot_grid.ravel(), softness_grid.ravel()

    correlations = _correlate_with_normal(np.arcsinh((quantiles - pivots[:, None]) / softnesses[:, None]))
    penalties = _SOFTNESS_PENALTY * abs(np.log(std / softnesses))
    best = int((correlations - penalties).argmax())
    unwarped_correlation = _correlate_with_normal(quantiles[None])[0]
    if correlations[best] < unwarped_correlation + _MIN_GAIN:
        return 0, 0
    return float(median + width * pivots[best]), float(width * softnesses[best])


def warp(x: Array, pivot: Array, softness: Array) -> Array:
    """Return a copy of `x` in which each column whose softness is above 0 is warped."""
    x = np.array(x, order="C")
    is_warped = softness > 0
    x[:, is_warped] = np.arcsinh((x[:, is_warped] - pivot[is_warped]) / softness[is_warped])
    return x


def unwarp(x: Array, pivot: Array, softness: Array) -> Array:
    """Invert `warp`."""
    return np.where(softness > 0, pivot + softness * np.sinh(x.clip(-_MAX_SINH_ARGUMENT, _MAX_SINH_ARGUMENT)), x)


def _correlate_with_normal(quantiles: Array) -> Array:
    """Compute each row's Pearson correlation with the quantiles of a normal distribution."""
    centred = quantiles - quantiles.mean(axis=1, keepdims=True)
    normal = _compute_normal_quantiles(quantiles.shape[1])
    return np.asarray(centred @ normal / (np.linalg.norm(centred, axis=1) * np.linalg.norm(normal) + 1e-300))


@cache
def _compute_normal_quantiles(count: int) -> Array:
    return np.array([NormalDist().inv_cdf((i + 0.5) / count) for i in range(count)])
