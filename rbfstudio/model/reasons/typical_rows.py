"""Made-up rows that stand for the training rows, built from the summaries that every model keeps.

They are a Latin hypercube: each column's distribution is cut into equally likely slices, with one in each row. A number
follows the beta distribution that has its training range, mean and standard deviation. A category has only real
levels, in their training proportions, and never the mix of levels that stands in for a missing value. Where the
network is told which cells are missing, as many are missing as among its centres.
"""

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.input_codes import GAP, LEVEL_SCORE, NUMBER
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.warps import unwarp, warp
from rbfstudio.plugin.types import Array

_MIN_CONCENTRATION, _MAX_CONCENTRATION = 1e-3, 1e6
"""The bounds of a beta distribution's α + β. The lower one suits a column that has only two values."""

_UNIFORM_CONCENTRATION = 2.0
"""α + β of the uniform distribution. It is used where the encoder did not keep the standard deviation."""

_RANGE_IN_STDS = 3.0
"""A model with no saved range is taken to reach this many standard deviations from the mean."""

_SHUFFLES = 64
"""Each column takes the best of this many orders: the one that is least correlated with the columns before it."""


def make_typical_rows(encoder: Encoder, ranges: Ranges, centres: Array, count: int) -> Array:
    """Make `count` rows of values, (count, fields), that are the same every time. A field with no input is NaN."""
    values = np.full((count, len(encoder.fields)), np.nan)
    rng = np.random.default_rng(0)
    covariance = np.zeros((count, count))
    for source in np.unique(encoder.sources).tolist():
        inputs = np.flatnonzero(encoder.sources == source)
        gaps = centres[:, inputs[encoder.codes[inputs] == GAP]].clip(0, 1)
        n_known = count - round(count * gaps.mean()) if gaps.size else count
        column = np.full(count, np.nan)
        if n_known:
            column[:n_known] = _spread_values(encoder, ranges, source, inputs, n_known)
        values[:, source] = _shuffle_uncorrelated(column, covariance, rng)
    return values


def _spread_values(encoder: Encoder, ranges: Ranges, source: int, inputs: Array, count: int) -> Array:
    """Return `count` values of the field `source`, none of them missing. `inputs` are the indices of its inputs."""
    field = encoder.fields[source]
    if inputs[0] in encoder.lone_gaps:
        return np.full(count, encoder.fill[inputs[0]])
    if field.levels:
        return _spread_levels(encoder, source, inputs, count)
    (index,) = inputs[encoder.codes[inputs] == NUMBER]
    numbers = _spread_numbers(encoder, index, ranges.low[source], ranges.high[source], count)
    return numbers.round() if field.kind == "date" and not field.has_time else numbers


def _spread_numbers(encoder: Encoder, index: int, low: float, high: float, count: int) -> Array:
    """Return the mean of each of `count` equally likely slices of a numeric input, in the table's units."""
    from scipy.special import betainc, betaincinv  # It is slow to import, and predicting does not need it.

    pivot, softness = encoder.pivot[[index]], encoder.softness[[index]]
    low, mean, high = warp(np.array([[low], [encoder.fill[index]], [high]]), pivot, softness)[:, 0]
    offset, scale = encoder.offset[index], encoder.scale[index]
    is_standardised = (offset, scale) != (0, 1) and abs(mean - offset) < 1e-6 * scale
    if not low < mean < high:
        low, high = mean - _RANGE_IN_STDS * scale, mean + _RANGE_IN_STDS * scale
    share = (mean - low) / (high - low)
    concentration = share * (1 - share) * ((high - low) / scale) ** 2 - 1 if is_standardised else _UNIFORM_CONCENTRATION
    a, b = np.array([share, 1 - share]) * np.clip(concentration, _MIN_CONCENTRATION, _MAX_CONCENTRATION)
    edges = betaincinv(a, b, np.linspace(0, 1, count + 1))
    means = np.clip(count * share * np.diff(betainc(a + 1, b, edges)), edges[:-1], edges[1:])
    return unwarp((low + (high - low) * means)[:, None], pivot, softness)[:, 0]


def _spread_levels(encoder: Encoder, source: int, inputs: Array, count: int) -> Array:
    """Return `count` level codes in their training proportions. Levels with no input of their own share the rest."""
    one_hots = inputs[encoder.codes[inputs] >= 0]
    levels = np.flatnonzero(encoder.fields[source].is_known_level)
    shares = np.zeros(len(encoder.fields[source].levels))
    shares[encoder.codes[one_hots]] = encoder.fill[one_hots]
    if len(others := np.setdiff1d(levels, encoder.codes[one_hots])):
        shares[others] = max(0, 1 - shares.sum()) / len(others)
    if len(scores := inputs[encoder.codes[inputs] == LEVEL_SCORE]):
        # In the order of their scores, a few levels stand for all of them.
        rows = np.broadcast_to(levels[:, None], (len(levels), len(encoder.fields)))
        levels = levels[np.argsort(encoder.look_up_scores(rows, int(scores[0])), kind="stable")]
    totals = np.cumsum(shares[levels])
    return np.asarray(levels[np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])], float)


def _shuffle_uncorrelated(column: Array, covariance: Array, rng: np.random.Generator) -> Array:
    """Shuffle a column so that it is nearly uncorrelated with the earlier ones, and add it to their `covariance`."""
    _, ranks = np.unique(column, return_inverse=True)
    if not ranks.any():
        return column
    orders = rng.random((_SHUFFLES, len(column))).argsort(axis=1)
    centred = ranks - ranks.mean()
    candidates = centred[orders] / np.linalg.norm(centred)
    best = ((candidates @ covariance) * candidates).sum(axis=1).argmin()
    covariance += np.outer(candidates[best], candidates[best])
    return np.asarray(column[orders[best]])
