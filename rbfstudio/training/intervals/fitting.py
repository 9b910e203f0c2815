"""Turn held-out errors into intervals: model the errors' scale, then calibrate it as in split conformal prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.model.intervals import ErrorScale, Intervals, RampSum, find_sum_limits
from rbfstudio.plugin.types import Array
from rbfstudio.training.intervals.noise import fit_noise
from rbfstudio.training.intervals.quantiles import LEVELS, compute_factors

MAX_ROWS = 4000
"""At most this many errors are used. They put the coverage of a 90% interval within half a point."""

_UNCERTAIN_SHARES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.997])
"""The shares of the errors' variance that may be put down to the network's uncertainty. The rest is noise."""
_SHARE_PENALTY = 3.0
"""The cost, in nats, of a share that differs by 1 from the expected one."""
_MAX_NOISE_TARGETS = 20
"""With more targets each has even noise, since the table of their curves grows with the square of their number."""
_REACH_SHARE = 0.995
"""A row is far if it lies further from the anchors than this share of the held-out rows."""
_EXCESSES = np.array([0, 0.125, 0.25, 0.5, 1, 3, 100])
"""The knots of the growth beyond that reach, in radii of the data."""
_MAX_EXPONENTIAL_EXCESS = 3
"""Under an exponential link the growth ends here, where an interval already spans orders of magnitude."""
_MIN_UNIT = 1e-12
"""An error is taken to be at least this share of the target's size, which is about its rounding."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One target's predictions for rows that the network did not learn from. The rows are in random order.

    Attributes
    ----------
    x
        The encoded rows, (rows, inputs).
    predicted, actual, row_weights
        The predictions and the true values on the scale of the sums, and weights above 0, each (rows,).
    distances
        Each row's distance to the nearest anchor, other than one that is there only for that row.
    draw_variance
        The sum of the squares of the target's draws, as it would be without the row. None if it has no draws.
    expected_share
        The share of the errors' variance that is expected to come from uncertainty, and not from noise.
    """

    x: Array
    predicted: Array
    actual: Array
    row_weights: Array
    distances: Array
    draw_variance: Array | None = None
    expected_share: float = 0


@dataclass(frozen=True, eq=False)
class Coverage:
    """Where the training rows lay: `anchors`, `widths` and `draws` as in `ErrorScale`.

    The widths make the radius of the data about 1. `draw_targets` is the target of each of the draws' outputs, and no
    row within `min_reach` of an anchor is far.
    """

    anchors: Array
    widths: Array
    min_reach: float = 0
    draws: Network | None = None
    draw_targets: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class _TargetFit:
    """One target's part of the intervals. The columns of `curves` are the inputs, and then the centre."""

    unit: float
    log_noise: float
    curves: RampSum | None
    distance_slope: float
    draw_weight: float
    factors: Array


def fit_intervals(network: Network, held_out: Sequence[HeldOut], coverage: Coverage, limits: Array) -> Intervals | None:
    """Fit a network's intervals to each target's held-out errors. Return None if those overflow."""
    sum_limits, may_vary = find_sum_limits(limits, network.link), len(held_out) <= _MAX_NOISE_TARGETS
    if not all(np.isfinite(each.predicted - each.actual + each.distances).all() for each in held_out):
        return None
    fits = [_fit_target(each, ends, may_vary) for each, ends in zip(held_out, sum_limits, strict=True)]
    distances = np.sort(held_out[0].distances)
    reach = max(coverage.min_reach, distances[int(_REACH_SHARE * len(distances))])
    scale = ErrorScale(
        np.array([fit.unit for fit in fits]),
        np.array([fit.log_noise for fit in fits]),
        *_join_curves(fits, len(coverage.widths)),
        coverage.anchors,
        coverage.widths,
        _build_distance_curve(network, fits, reach),
        coverage.draws,
        np.diag([fit.draw_weight for fit in fits])[list(coverage.draw_targets)],
    )
    factors = np.stack([fit.factors for fit in fits], axis=1)
    if not np.isfinite(factors).all():
        return None
    return Intervals(scale, LEVELS, factors, limits, min(len(each.x) for each in held_out))


def _fit_target(held_out: HeldOut, sum_limits: Array, may_vary: bool) -> _TargetFit:
    """Split the errors' variance into uncertainty and noise, let the noise vary, and find the quantiles."""
    centres, weights = np.clip(held_out.predicted, *sum_limits), held_out.row_weights / held_out.row_weights.mean()
    errors = held_out.actual - centres
    unit = max(weights @ abs(errors) / len(errors), _MIN_UNIT * abs(held_out.actual).max()) or _MIN_UNIT
    errors /= unit
    sizes = np.maximum(abs(errors), _MIN_UNIT)

    has_draws = held_out.draw_variance is not None
    uncertainty = held_out.distances**2 if held_out.draw_variance is None else held_out.draw_variance
    noise, factor = _split_variance(sizes, weights, uncertainty, held_out.expected_share)
    columns = np.c_[held_out.x, centres]
    model = fit_noise(columns, sizes, weights, noise, factor * uncertainty) if may_vary else None
    if model and factor:
        # Uneven noise may have passed for uncertainty, which would keep the intervals wide where there is little.
        shape = np.exp(model.left_out) / np.exp(model.left_out).mean()
        noise, factor = _split_variance(sizes, weights, uncertainty, held_out.expected_share, shape)
        model = fit_noise(columns, sizes, weights, noise, factor * uncertainty)
    noise_variance = np.exp(2 * model.left_out) if model else noise**2
    return _TargetFit(
        unit,
        model.constant if model else np.log(noise),
        model.curves if model else None,
        0 if has_draws else factor**0.5,
        factor if has_draws else 0,
        compute_factors(errors / np.sqrt(noise_variance + factor * uncertainty), weights),
    )


def _split_variance(
    sizes: Array, weights: Array, uncertainty: Array, expected_share: float, shape: Array | float = 1
) -> tuple[float, float]:
    """Find the noise and factor for which √((noise · shape)² + factor · uncertainty) is the likeliest Laplace scale."""
    typical = np.sqrt(uncertainty).mean() ** 2
    if not typical > 0:
        return float(weights @ sizes / len(sizes)), 0
    shares = _UNCERTAIN_SHARES
    scales = np.sqrt(shape**2 + np.outer(shares, uncertainty / typical - shape**2))
    multiples = (sizes / scales) @ weights / len(sizes)
    losses = len(sizes) * np.log(multiples) + np.log(scales) @ weights + _SHARE_PENALTY * abs(shares - expected_share)
    best = losses.argmin()
    return multiples[best] * (1 - shares[best]) ** 0.5, multiples[best] ** 2 * shares[best] / typical


def _join_curves(fits: list[_TargetFit], n_inputs: int) -> tuple[RampSum, RampSum]:
    """Gather the targets' curves into those of the inputs, and those of the centres."""
    by_input, by_centre = [], []
    for target, fit in enumerate(fits):
        if curves := fit.curves:
            weights = np.zeros((len(curves.low), len(fits)))
            weights[:, [target]] = curves.weights
            is_input = curves.columns < n_inputs
            arrays = np.where(is_input, curves.columns, target), curves.low, curves.high, weights
            by_input.append([array[is_input] for array in arrays])
            by_centre.append([array[~is_input] for array in arrays])

    def join(parts: list[list[Array]]) -> RampSum:
        if not any(len(columns) for columns, *_ in parts):
            return RampSum(np.zeros(1, int), np.zeros(1), np.zeros(1), np.zeros((1, len(fits))))
        return RampSum(*map(np.concatenate, zip(*parts, strict=True)))

    return join(by_input), join(by_centre)


def _build_distance_curve(network: Network, fits: list[_TargetFit], reach: float) -> RampSum:
    """Build the uncertainty by distance: the fitted slope, and beyond the `reach` a growth that no row can confirm.

    That growth starts as a parabola, and is the target's standard deviation at one radius beyond.
    """
    knots = np.r_[0, reach + _EXCESSES]
    excesses = np.tile(np.r_[0, _EXCESSES][:, None], len(fits))
    if network.link:
        excesses = np.minimum(excesses, np.where(network.link.is_exponential, _MAX_EXPONENTIAL_EXCESS, np.inf))
    units, slopes = np.array([(fit.unit, fit.distance_slope) for fit in fits]).T
    growth = np.maximum(network.target_std / units, 1) * excesses * np.minimum(excesses, 1)
    heights = slopes * (np.minimum(knots, reach)[:, None] + excesses) + growth
    lengths = np.diff(knots)[:, None]
    weights = np.diff(heights, axis=0) / np.where(lengths > 0, lengths, np.inf)
    return RampSum(np.zeros(len(lengths), int), knots[:-1], knots[1:], weights)
