"""What the methods that take means of rows share."""

import numpy as np

from rbfstudio import Array, distinct_rows


def sample(x: Array, size: int, k: int, rng: np.random.Generator) -> Array:
    """At most `size` random rows, and `k` distinct ones so that repeats cannot crowd the others out."""
    if len(x) <= size:
        return x
    return x[np.union1d(rng.choice(len(x), size, replace=False), distinct_rows(x, k, rng))]


def unit_sized(x: Array) -> tuple[Array, Array, float]:
    """(x − middle) / size, whose squares keep their digits whatever the units, then the middle and the size."""
    middle, size = x.mean(axis=0), np.ptp(x, axis=0).max() or 1.0
    return (x - middle) / size, middle, size


def means(columns: Array, groups: Array, k: int) -> Array:
    """The mean row of each of `k` groups, none of them empty. `columns` is (inputs, rows)."""
    sums = np.array([np.bincount(groups, column, k) for column in columns])
    return np.asarray((sums / np.bincount(groups, minlength=k)).T)
