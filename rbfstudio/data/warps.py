"""Taming skewed and outlying inputs with v → asinh((v − pivot) / softness).

The curve is straight within a softness of the pivot and logarithmic beyond it, and can be undone.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

from rbfstudio.plugin.types import Array

_POINTS = 200
_MIN_GAIN = 0.02


def choose_warp(column: Array) -> tuple[float, float]:
    """The pivot and softness that make a column's quantiles most like a normal distribution's; (0, 0) to leave it."""
    ranks = np.linspace(0, len(column) - 1, min(len(column), _POINTS)).round().astype(int)
    v = np.sort(column)[ranks]
    if len(np.unique(v)) < 4:
        return 0, 0
    middle, size = v[len(v) // 2], np.ptp(v)
    v = (v - middle) / size
    spread, quartiles = v.std(), v[3 * len(v) // 4] - v[len(v) // 4]
    # One wild value inflates the deviation, but not the distance between the quartiles.
    softnesses = np.array([s for s in (spread, 0.3 * spread, 0.1 * spread, 0.03 * spread, quartiles) if s > 0])
    pivots, softnesses = (grid.ravel() for grid in np.meshgrid([v[0], 0, v[-1]], softnesses))
    likeness = _likeness(np.arcsinh((v - pivots[:, None]) / softnesses[:, None]))
    best = int((likeness - 0.004 * abs(np.log(spread / softnesses))).argmax())
    if likeness[best] < _likeness(v[None])[0] + _MIN_GAIN:
        return 0, 0
    return float(middle + size * pivots[best]), float(size * softnesses[best])


def warp(x: Array, pivot: Array, softness: Array) -> Array:
    """A copy of `x` in which the columns that have a softness are warped."""
    x, which = np.array(x, order="C"), softness > 0
    x[:, which] = np.arcsinh((x[:, which] - pivot[which]) / softness[which])
    return x


def unwarp(x: Array, pivot: Array, softness: Array) -> Array:
    return np.where(softness > 0, pivot + softness * np.sinh(x.clip(-300, 300)), x)


def _likeness(quantiles: Array) -> Array:
    """Each row's correlation with the normal quantiles."""
    centred, normal = quantiles - quantiles.mean(axis=1, keepdims=True), _normal(quantiles.shape[1])
    return np.asarray(centred @ normal / (np.linalg.norm(centred, axis=1) * np.linalg.norm(normal) + 1e-300))


@cache
def _normal(points: int) -> Array:
    return np.array([NormalDist().inv_cdf((i + 0.5) / points) for i in range(points)])
