"""The curves that the inputs start from: ramps between quantiles, smooth bends, or principal components."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.curves import Curves
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

_KNOT_ROWS = 20_000
"""Knots are placed on at most this many rows."""
_ROUNDING = 1e-9
"""Values that differ by less than this share of their range, as two cosines of one weekday may, are the same."""
_MAX_QUANTILE_RAMPS, _MIN_RAMPS_PER_INPUT = 400, 3
"""A wide table gets fewer ramps for each input, so that there are about this many in all."""
_MIN_THRESHOLDS = 4
"""Thresholds get what the quantiles leave of that number, and at least this many for each input."""
_TYPICAL_RAMPS_PER_INPUT = 30
"""An input of a table with many rows and few columns gets about this many ramps. It serves only to estimate memory."""
_MIN_SPLIT_ROWS, _MIN_SPLIT_GAIN = 8, 12
"""A threshold needs so many rows on each side, and must explain so many times a row's variance."""
_MAX_RISE, _MIN_RISE = 1.5, 0.03
"""A ramp's length counts for at most so many deviations, which pulls outliers in, and no ramp starts out flat."""

_BEND_SOFTNESS, _BEND_MARGIN = 0.02, 0.05
"""A bend is a logarithm, but for this softness. It stops this far beyond the rows. Both are shares of the range."""
GENTLE_BENDS, SHARP_BENDS = (-3.0,), (-0.15, 1.15)
"""The poles of those logarithms, where the rows span 0 to 1. A far pole gives almost a parabola."""

_COMPONENTS = 48


@dataclass(frozen=True, eq=False)
class InputMap:
    """A map from the encoded rows to u₀, the curved inputs, and to the shapes u_k in which those may bend further.

    Attributes
    ----------
    curves, mixing
        The map is curves(x) @ mixing − means, with `mixing` of shape (features, dimensions, 1 + shapes).
    inputs
        The input behind each dimension, or None if each mixes many.
    """

    curves: Curves | None
    mixing: Array
    means: Array
    inputs: Array | None

    def __call__(self, x: Array) -> Array:
        """Compute u₀ and the u_k, (rows, dimensions, 1 + shapes)."""
        return np.asarray(np.tensordot(x if self.curves is None else self.curves(x), self.mixing, 1) - self.means)

    @staticmethod
    def centred(curves: Curves | None, mixing: Array, inputs: Array | None, typical_rows: Array) -> "InputMap":
        """Make the map whose mean over these rows is 0."""
        features = typical_rows if curves is None else curves(typical_rows)
        return InputMap(curves, mixing, np.tensordot(features.mean(axis=0), mixing, 1), inputs)

    def compute_projection(self, bends: Array) -> Array:
        """Compute the linear map of the features, (features, dimensions), that these bends amount to."""
        return np.asarray(self.mixing[:, :, 0] + np.einsum("ijk,jk->ij", self.mixing[:, :, 1:], bends))


def place_ramps(problem: Problem, per_input: int, n_thresholds: int = 0, rank_share: float = 0.5) -> Ramps:
    """Place ramps between the quantiles of each input, and across the thresholds at which the targets jump most.

    The inputs' positions start with a deviation of 1, as a mix of their values and, by `rank_share`, of their ranks.
    A 0/1 input is not scaled, so that a rare level does not lie far from all other rows.
    """
    x, targets = problem.x[:_KNOT_ROWS], problem.targets[:_KNOT_ROWS]
    is_number = problem.encoder.is_number
    n_numbers = max(1, is_number[problem.inputs].sum())
    per_input = int(np.clip(_MAX_QUANTILE_RAMPS // n_numbers, _MIN_RAMPS_PER_INPUT, per_input))
    n_thresholds = min(n_thresholds, max(_MIN_THRESHOLDS, _MAX_QUANTILE_RAMPS // n_numbers - per_input))
    parts = []
    for j in problem.inputs:
        column = x[:, j] if np.ptp(x[:, j]) else problem.x[:, j]
        values, groups, counts = _find_distinct_values(column)
        knots = _choose_quantiles(counts, per_input)
        if len(knots) < len(values) and n_thresholds and len(column) == len(targets):
            sums = np.column_stack([np.bincount(groups, target) for target in targets.T])
            jumps = _find_thresholds(counts, sums / np.sqrt(targets.var(axis=0).max() + 1e-300), n_thresholds)
            knots = np.unique(np.r_[knots, jumps - 1, jumps])
        scaled = (values - values[0]) / (values[-1] - values[0])
        rises = np.ones(1)
        if len(values) > 2 or is_number[j]:
            ranks = (np.cumsum(counts) - counts / 2) / len(column) * 12**0.5
            lengths = np.minimum(np.diff(scaled[knots]) / scaled[groups].std(), _MAX_RISE)
            rises = rank_share * np.diff(ranks[knots]) + (1 - rank_share) * lengths
            rises /= np.interp(scaled, scaled[knots], np.r_[0, np.cumsum(rises)])[groups].std()
        parts.append((np.full(len(rises), j), values[knots[:-1]], values[knots[1:]], np.maximum(rises, _MIN_RISE)))
    inputs, low, high, rises = map(np.concatenate, zip(*parts, strict=True))
    return Ramps(inputs, low, high, rises, _may_extrapolate(problem)[inputs])


def estimate_ramps(n_numbers: int) -> int:
    """Estimate how many ramps `place_ramps` gives to a large table with this many numeric inputs."""
    n_threshold_ramps = 2 * _MIN_THRESHOLDS * n_numbers  # A threshold adds a knot on each side of it.
    return min(_TYPICAL_RAMPS_PER_INPUT * n_numbers, _MAX_QUANTILE_RAMPS) + n_threshold_ramps


def map_by_ramps(problem: Problem, ramps: Ramps) -> InputMap:
    """Map each input to its position."""
    mixing = ramps.convert_projection(ramps.to_positions)[:, :, None]
    return InputMap.centred(ramps.curves, mixing, problem.inputs, problem.x[:_KNOT_ROWS])


def map_smoothly(problem: Problem, poles: tuple[float, ...] = ()) -> InputMap:
    """Standardise each input, and let one with over three values bend by a logarithm around each of the `poles`."""
    x, inputs, n_shapes = problem.x[:_KNOT_ROWS], problem.inputs, 1 + len(poles)
    low, high = problem.x.min(axis=0)[inputs, None], problem.x.max(axis=0)[inputs, None]
    span, is_bend = high - low, np.arange(n_shapes) > 0
    margins = np.where(_may_extrapolate(problem)[inputs, None], np.where(is_bend, _BEND_MARGIN, np.inf), 0) * span
    pivots, softness = low + span * np.r_[0, poles], span * is_bend * _BEND_SOFTNESS
    curves = Curves(
        np.repeat(inputs, n_shapes), *(a.ravel() for a in (low - margins, high + margins, pivots, softness))
    )

    features = curves(x).reshape(len(x), len(inputs), n_shapes)
    features -= features.mean(axis=0)
    mixing = np.zeros((len(inputs), n_shapes, len(inputs), n_shapes))
    for i, j in enumerate(inputs):
        if len(_find_distinct_values(x[:, j])[0]) > 3:
            # Gram-Schmidt makes the shapes uncorrelated, each with a deviation of 1.
            triangle = np.asarray(np.linalg.qr(features[:, i] / len(x) ** 0.5, mode="r"))
            mixing[i, :, i] = np.linalg.inv(triangle * np.sign(triangle.diagonal())[:, None] + np.diag(1e-3 * is_bend))
        else:
            mixing[i, 0, i, 0] = 1.5 / span[i, 0]
    return InputMap.centred(curves, mixing.reshape(len(curves), len(inputs), n_shapes), inputs, x)


def map_to_components(problem: Problem) -> InputMap:
    """Map the inputs to their leading principal components, which keep their relative sizes."""
    standardised, scales = standardise_inputs(problem, problem.x)
    variances, scores = np.linalg.eigh(standardised @ standardised.T)
    variances, scores = variances[-_COMPONENTS:], scores[:, -_COMPONENTS:]
    is_real = variances > 1e-9 * variances[-1]
    directions = standardised.T @ scores[:, is_real] / np.sqrt(variances[is_real])
    mixing = np.zeros((problem.x.shape[1], is_real.sum(), 1))
    mixing[problem.inputs, :, 0] = directions / scales[:, None] / np.sqrt(variances[is_real].mean() / len(problem))
    return InputMap.centred(None, mixing, None, problem.x)


def standardise_inputs(problem: Problem, x: Array) -> tuple[Array, Array]:
    """Return the problem's inputs of the rows `x` as z-scores, and their scales. A 0/1 input is only centred."""
    centred = x[:, problem.inputs] - problem.typical[problem.inputs]
    sizes = abs(centred).max(axis=0) + 1e-300
    scales = np.where(problem.encoder.is_number[problem.inputs], sizes * (centred / sizes).std(axis=0), 1)
    scales[scales < 1e-9 * sizes] = 1
    return centred / scales, scales


def _may_extrapolate(problem: Problem) -> Array:
    """Mark the inputs that are plain numbers. A date's curve ends at the last date, since what follows is unknown."""
    encoder = problem.encoder
    return np.asarray(encoder.is_number & np.array([f.kind == "number" for f in encoder.fields])[encoder.sources])


def _find_distinct_values(column: Array) -> tuple[Array, Array, Array]:
    """Return the sorted values, each row's index among them, and their counts. Rounding makes no two values differ."""
    values, groups = np.unique(column, return_inverse=True)
    is_new = np.r_[True, np.diff(values) > _ROUNDING * (values[-1] - values[0])]
    groups = (np.cumsum(is_new) - 1)[groups]
    return values[is_new], groups, np.bincount(groups)


def _choose_quantiles(counts: Array, n_ramps: int) -> Array:
    """Return the indices of the distinct values, which have these `counts`, at evenly spaced quantiles."""
    if len(counts) <= n_ramps + 1:
        return np.arange(len(counts))
    knots = np.unique(np.searchsorted(np.cumsum(counts), np.linspace(1, counts.sum(), n_ramps + 1)))
    if len(knots) <= n_ramps // 2:  # One value holds most of the rows, so the others get knots of their own.
        knots = np.union1d(knots, np.linspace(0, len(counts) - 1, n_ramps // 2 + 1).astype(int))
    return knots


def _find_thresholds(counts: Array, sums: Array, n_thresholds: int) -> Array:
    """Find where the mean target jumps, by binary segmentation. Return the index of the value after each jump.

    `counts` and `sums` hold each distinct value's number of rows, and its sum of the standardised targets.
    """
    counts, sums = np.r_[0, np.cumsum(counts)], np.vstack([np.zeros(sums.shape[1]), np.cumsum(sums, axis=0)])

    def find_best_split(start: int, stop: int) -> tuple[float, int, int, int]:
        left, total = counts[start + 1 : stop] - counts[start], counts[stop] - counts[start]
        excess = sums[start + 1 : stop] - sums[start] - np.outer(left / total, sums[stop] - sums[start])
        gains = np.einsum("ij,ij->i", excess, excess) * total / (left * (total - left))
        gains = np.r_[0, gains * (np.minimum(left, total - left) >= _MIN_SPLIT_ROWS)]
        return gains.max(), start, start + int(gains.argmax()), stop

    segments, thresholds = [find_best_split(0, len(counts) - 1)], list[int]()
    while len(thresholds) < n_thresholds and (best := max(segments))[0] > _MIN_SPLIT_GAIN:
        _, start, split, stop = best
        segments.remove(best)
        segments += [find_best_split(start, split), find_best_split(split, stop)]
        thresholds.append(split)
    return np.array(thresholds, int)
