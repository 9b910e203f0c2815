"""The statistics behind a score."""

import numpy as np

from rbfstudio.plugin.types import Array

_BINS = 10
_MIN_IN_A_BIN = 5


def standard_error(values: Array, groups: Array | None) -> Array:
    """Of each column's mean. Rows of one group count as one draw, since they err together."""
    sums, draws = (values - values.mean(axis=0)).T, len(values)
    if groups is not None and np.ptp(groups):
        sums, draws = (
            np.array([np.bincount(groups, column) for column in sums]),
            int(np.count_nonzero(np.bincount(groups))),
        )
    size = np.maximum(abs(sums).max(axis=1, keepdims=True), 1e-300)  # So that no square overflows.
    return np.asarray(
        size[:, 0] * np.linalg.norm(sums / size, axis=1) * np.sqrt(draws / max(1, draws - 1)) / len(values)
    )


def roc(chances: Array, members: Array) -> Array:
    """The false and the true positive rate as the threshold falls, (points, 2); empty unless both kinds occur."""
    if members.all() or not members.any():
        return np.empty((0, 2))
    order = np.argsort(-chances)
    ends = np.append(np.diff(chances[order]) != 0, True)
    counts = np.column_stack([~members[order], members[order]]).cumsum(axis=0)[ends]
    return np.vstack([[0, 0], counts / counts[-1]])


def reliability(probabilities: Array, truth: Array) -> Array:
    """For each tenth of the probabilities, of all classes together: their mean, and how often they came true."""
    chances, came_true = probabilities.ravel(), (truth[:, None] == np.arange(probabilities.shape[1])).ravel()
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins)
    filled = counts >= _MIN_IN_A_BIN
    return np.column_stack([np.bincount(bins, values)[filled] / counts[filled] for values in (chances, came_true)])
