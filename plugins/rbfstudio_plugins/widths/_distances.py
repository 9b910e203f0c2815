"""Distance helpers for the width rules."""

from collections.abc import Iterator

import numpy as np

from rbfstudio import Array

BATCH_CENTRES = 256
"""The number of centres whose distances are held at a time."""

CANCELLATION = 1e-6
"""A squared distance below this fraction of the squared norms has lost too many digits to cancellation."""


def pairwise_squared_distances(centres: Array) -> Iterator[Array]:
    """Yield the matrix of squared distances between centres, some rows at a time. Equal centres give exactly 0."""
    t = centres - np.median(centres, axis=0)
    norms2 = (t**2).sum(axis=1)
    for first in range(0, len(t), BATCH_CENTRES):
        rows = slice(first, first + BATCH_CENTRES)
        norm_sums = norms2[rows, None] + norms2
        distance2 = norm_sums - 2 * t[rows] @ t.T
        # Where the terms nearly cancel, only subtracting the centres themselves is accurate.
        i, j = np.nonzero(distance2 <= CANCELLATION * norm_sums)
        distance2[i, j] = ((centres[rows][i] - centres[j]) ** 2).sum(axis=1)
        yield distance2


def fallback_width(x: Array) -> float:
    """Return the width of a unit with no neighbours: the rows' RMS distance from their mean, or 1 if that is 0."""
    # Subtracting a row makes the variance of identical rows exactly 0.
    return float(np.sqrt((x - x[0]).var(axis=0).sum())) or 1.0
