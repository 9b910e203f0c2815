"""Helpers for the clustering methods whose centres are means of rows."""

import numpy as np

from rbfstudio import Array, distinct_rows


def sample_rows(x: Array, size: int, k: int, rng: np.random.Generator) -> Array:
    """Draw at most `size` random rows, plus `k` distinct ones so that repeated rows cannot crowd the others out."""
    if len(x) <= size:
        return x
    return x[np.union1d(rng.choice(len(x), size, replace=False), distinct_rows(x, k, rng))]


def rescale(x: Array) -> tuple[Array, Array, float]:
    """Return (x − mean) / scale, the mean and the scale. Squares of the rescaled rows keep their precision."""
    mean = x.mean(axis=0)
    scale = np.ptp(x, axis=0).max() or 1.0
    return (x - mean) / scale, mean, scale


def cluster_means(columns: Array, assignments: Array, k: int) -> Array:
    """Compute the mean row of each of `k` clusters, none of which may be empty. `columns` is (inputs, rows)."""
    sums = np.array([np.bincount(assignments, column, k) for column in columns])
    return np.asarray((sums / np.bincount(assignments, minlength=k)).T)
