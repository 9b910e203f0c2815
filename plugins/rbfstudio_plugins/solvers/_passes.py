"""What the row-by-row solvers share."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range

Passes = Annotated[int | None, Range(1), "The most passes over the rows; auto gives small tables more."]


def enough_passes(design: Design) -> int:
    return int(np.clip(40_000 // len(design.targets), 3, 1000))


def shuffled(design: Design, rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    """One pass in random order, as small batches of the matrix's rows, their targets and their row weights."""
    order = rng.permutation(len(design.targets))
    for rows in np.array_split(order, -(-len(order) // 1024)):
        a, targets, row_weights = design.matrix(rows), design.targets[rows], design.row_weights[rows]
        for first in range(0, len(rows), 32):
            batch = slice(first, first + 32)
            yield a[batch], targets[batch], row_weights[batch]
