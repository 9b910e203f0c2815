"""A model of heteroscedastic noise: its logarithm is a sum of curves of the few columns that it depends on."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.model.intervals import RampSum
from rbfstudio.plugin.types import Array

_ROWS_PER_BIN, _MAX_BINS = 20, 10
"""A column is judged by the mean size of the errors in bins of its values. Its curve has a ramp for each bin."""
_MAX_COLUMNS = 6
_FALSE_ALARM_CHANCE = 0.05
"""At most this often is any column chosen although the noise is even."""
_SIZE_FLOOR = 0.03
"""This share of the mean error is added to each before its logarithm is taken, since an error may be 0."""
_RISE_SD = 0.5
"""The prior's deviation of the rise in the logarithm along one ramp."""
_ITERATIONS, _MAX_PULL = 5, 4
"""So many steps of Fisher scoring are made. An error counts as at most so many times its scale above that scale."""


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The logarithm of the noise, `constant` + `curves`, and its leave-one-out values at the rows, (rows,)."""

    constant: float
    curves: RampSum
    left_out: Array


def fit_noise(columns: Array, sizes: Array, weights: Array, noise: float, other_variance: Array) -> NoiseModel | None:
    """Fit the noise by penalised maximum likelihood of Laplace errors. Return None if it seems to be even.

    Parameters
    ----------
    columns
        What the noise may depend on, (rows, columns), with the rows in random order.
    sizes, weights
        The absolute errors, and the rows' weights with a mean of 1.
    noise, other_variance
        The best even noise, and what else is in each row's scale, which is √(noise² + other_variance).
    """
    n_bins = min(len(sizes) // _ROWS_PER_BIN, _MAX_BINS)
    if n_bins < 2:
        return None
    log_sizes = np.log(sizes / np.sqrt(noise**2 + other_variance) + _SIZE_FLOOR)
    chosen = _choose_columns(columns, log_sizes, n_bins)
    if not chosen:
        return None
    ramps = _place_ramps(columns, chosen, n_bins)
    lengths = ramps.high - ramps.low
    design = np.c_[ramps.compute_ramps(columns) / lengths, np.ones(len(sizes))]
    penalties = np.r_[np.full(len(lengths), _RISE_SD**-2), 0]

    # The information is held at its bound, where the noise is all of the scale, so one inverse serves every step.
    inverse = np.linalg.inv((design.T * weights) @ design + np.diag(penalties))
    rises = inverse @ (design.T @ (weights * (log_sizes - log_sizes.mean())))
    for _ in range(_ITERATIONS):
        log_noise = np.log(noise) + design @ rises
        noise_variance = np.exp(2 * log_noise)
        variance = noise_variance + other_variance
        pulls = weights * np.minimum(sizes / np.sqrt(variance) - 1, _MAX_PULL) * noise_variance / variance
        rises += inverse @ (design.T @ pulls - penalties * rises)
    influence = np.einsum("ij,ij->i", design @ inverse, design)
    left_out = np.log(noise) + design @ rises - influence * pulls / (1 - influence * weights)
    curves = replace(ramps, weights=(rises[:-1] / lengths)[:, None])
    return NoiseModel(float(np.log(noise) + rises[-1]), curves, left_out)


def _choose_columns(columns: Array, log_sizes: Array, n_bins: int) -> list[int]:
    """Choose columns one at a time, while an analysis of variance finds that the errors differ between their bins."""
    n_rows = len(log_sizes) // n_bins * n_bins
    values = np.ascontiguousarray(columns[:n_rows].T)
    varying = np.flatnonzero(values.max(axis=1) > values.min(axis=1))
    if not len(varying):
        return []
    bins = np.argsort(values[varying]).reshape(len(varying), n_bins, -1)
    # This is the χ² quantile by Wilson and Hilferty, with Bonferroni's correction and a bound on the normal quantile.
    freedom = n_bins - 1
    normal = np.sqrt(2 * np.log(len(varying) / _FALSE_ALARM_CHANCE / 5))
    threshold = freedom * (1 - 2 / (9 * freedom) + normal * np.sqrt(2 / (9 * freedom))) ** 3
    residuals = log_sizes[:n_rows] - log_sizes[:n_rows].mean()
    chosen: list[int] = []
    while len(chosen) < _MAX_COLUMNS:
        means = residuals[bins].mean(axis=2)
        gains = np.square(means).sum(axis=1) * bins.shape[2]
        gains[chosen] = 0
        best = int(gains.argmax())
        if not gains[best] > threshold * (residuals @ residuals - gains[best]) / (n_rows - n_bins) + 1e-9:
            break
        residuals[bins[best]] -= means[best, :, None]
        chosen.append(best)
    return [int(column) for column in varying[chosen]]


def _place_ramps(columns: Array, chosen: list[int], n_bins: int) -> RampSum:
    """Place ramps between the means of each chosen column's bins, so that no knot is the value of one row alone."""
    parts = []
    for column in chosen:
        values = np.sort(columns[:, column])
        starts = np.arange(n_bins + 1) * len(values) // (n_bins + 1)
        knots = np.add.reduceat(values - values[0], starts) / np.diff(starts, append=len(values)) + values[0]
        knots = knots[np.diff(knots, prepend=-np.inf) > 1e-6 * (knots[-1] - knots[0])]
        parts.append((np.full(len(knots) - 1, column), knots[:-1], knots[1:]))
    indices, low, high = map(np.concatenate, zip(*parts, strict=True))
    return RampSum(indices, low, high, np.zeros((len(low), 1)))
