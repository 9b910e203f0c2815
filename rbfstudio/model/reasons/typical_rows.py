"""Made-up rows that stand for the training rows, built from the summaries that every model keeps.

They are a Latin hypercube: each column's distribution is cut into equally likely slices, with one in each row. A
category has only real levels, in their training proportions, and never the mix of levels that stands in for a missing
value. Where the network is told which cells are missing, as many are missing as in training.
"""

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.model.distribution.marginals import Marginals
from rbfstudio.plugin.types import Array

_POINTS_PER_SLICE = 64
"""A number is the mean of this many points of its slice, so that the rows have the column's mean."""

_SHUFFLES = 64
"""Each column takes the best of this many orders: the one that is least correlated with the columns before it."""


def make_typical_rows(encoder: Encoder, marginals: Marginals, count: int) -> Array:
    """Make `count` rows of values, (count, fields), that are the same every time. A field with no input is NaN."""
    values = np.full((count, len(encoder.fields)), np.nan)
    rng = np.random.default_rng(0)
    covariance = np.zeros((count, count))
    known_shares = marginals.find_known_shares(encoder)
    for source in np.unique(encoder.sources).tolist():
        column = np.full(count, np.nan)
        if n_known := round(count * known_shares[source]):
            column[:n_known] = _spread_values(encoder, marginals, source, n_known)
        values[:, source] = _shuffle_uncorrelated(column, covariance, rng)
    return values


def _spread_values(encoder: Encoder, marginals: Marginals, source: int, count: int) -> Array:
    """Return a value of the field `source` from each of `count` equally likely slices, none of them missing."""
    points = 1 if encoder.fields[source].levels else _POINTS_PER_SLICE
    fractions = (np.arange(count * points) + 0.5) / (count * points)
    means = marginals.compute_known_values(encoder, source, fractions).reshape(count, points).mean(axis=1)
    return np.asarray(means.round() if marginals.is_whole[source] else means)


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
