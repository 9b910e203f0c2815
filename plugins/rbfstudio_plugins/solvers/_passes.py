"""Helpers for the online solvers, which update the weights row by row."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range

Passes = Annotated[int | None, Range(1), "The most passes over the rows; auto gives small tables more."]

UPDATE_BUDGET = 40_000
"""On auto, the passes add up to about this many rows."""

MIN_PASSES, MAX_PASSES = 3, 1000
"""The limits on the number of passes on auto."""

CHUNK_ROWS, BATCH_ROWS = 1024, 32
"""Activations are computed for a chunk at a time, which is efficient, and are given out in smaller batches."""


def choose_passes(design: Design) -> int:
    """Return the default number of passes over the rows."""
    return int(np.clip(UPDATE_BUDGET // len(design.targets), MIN_PASSES, MAX_PASSES))


def shuffled_batches(design: Design, rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    """Yield one pass in random order, as small batches of the matrix's rows, their targets and their row weights."""
    order = rng.permutation(len(design.targets))
    for rows in np.array_split(order, math.ceil(len(order) / CHUNK_ROWS)):
        a, targets, row_weights = design.matrix(rows), design.targets[rows], design.row_weights[rows]
        for first in range(0, len(rows), BATCH_ROWS):
            batch = slice(first, first + BATCH_ROWS)
            yield a[batch], targets[batch], row_weights[batch]
