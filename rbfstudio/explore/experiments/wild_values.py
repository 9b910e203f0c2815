"""Finding wild values: results so far from the others that they must be a failure's placeholder, or a slip."""

import numpy as np

from rbfstudio.plugin.types import Array

_MIN_VALUES, _MAX_SPREAD_RUNS = 5, 20
_MIN_DISTANCE = 0.3
"""Runs count as spread out at this distance between their inputs, which have a deviation of about 1."""
_MIN_JUMP, _MIN_JUMP_IF_GOOD = 10, 1000
"""A wild value is this many times further out than any other. A result that is sought gets the benefit of the doubt."""


def find_wild_values(inputs: Array, values: Array, better: int) -> Array:
    """Mark the wild values of a response.

    The values are ordered by their distance from the median, and those beyond a large jump are wild. The jump must be
    larger if the other values have a long tail of their own.

    Parameters
    ----------
    inputs, values
        The coded settings of the runs, and their results, where NaN is no result.
    better
        1 if higher values are sought, −1 if lower ones are, and otherwise 0.
    """
    is_wild = np.zeros(len(values), bool)
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < _MIN_VALUES:
        return is_wild
    # A search crowds its runs round the best, where they hardly differ. Those would make all the rest look wild.
    typical = values[rows[_choose_spread_out(inputs[rows])]]
    centre = np.median(typical)
    if not (usual := np.median(abs(typical - centre))):
        return is_wild
    distances = np.sort(np.maximum(abs(values[rows] - centre), usual))
    inner, outer = distances[len(rows) // 2 : -1], distances[len(rows) // 2 + 1 :]
    is_good = better * (values - centre) > 0
    for min_jump, is_on_side in ((_MIN_JUMP, ~is_good), (_MIN_JUMP_IF_GOOD, is_good)):
        is_jump = outer / inner > min_jump * np.sqrt(inner / usual)
        if is_jump.any():
            is_wild |= is_on_side & (abs(values - centre) >= outer[is_jump.argmax()])
    return is_wild


def _choose_spread_out(inputs: Array) -> list[int]:
    """Choose rows by farthest-point sampling, until only rows beside the chosen ones are left."""
    rows, distances = [0], np.full(len(inputs), np.inf)
    while len(rows) < _MAX_SPREAD_RUNS:
        distances = np.minimum(distances, np.linalg.norm(inputs - inputs[rows[-1]], axis=1))
        distances[rows] = -1
        if distances.max() < _MIN_DISTANCE and len(rows) >= _MIN_VALUES:
            break
        rows.append(int(distances.argmax()))
    return rows
