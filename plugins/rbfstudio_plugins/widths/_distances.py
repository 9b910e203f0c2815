"""What the width rules share."""

from collections.abc import Iterator

import numpy as np

from rbfstudio import Array


def between(centres: Array) -> Iterator[Array]:
    """The squared distances from a few centres at a time to all of them; exactly 0 where two coincide."""
    t = centres - np.median(centres, axis=0)
    norms = (t**2).sum(axis=1)
    for first in range(0, len(t), 256):
        rows = slice(first, first + 256)
        sizes = norms[rows, None] + norms
        distance2 = sizes - 2 * t[rows] @ t.T
        # Where the terms nearly cancel, subtract the centres themselves.
        i, j = np.nonzero(distance2 <= 1e-6 * sizes)
        distance2[i, j] = ((centres[rows][i] - centres[j]) ** 2).sum(axis=1)
        yield distance2


def radius(x: Array) -> float:
    """The width of a unit with nothing to measure itself against: the rows' own spread, or 1 if they have none."""
    return float(np.sqrt((x - x[0]).var(axis=0).sum())) or 1.0
