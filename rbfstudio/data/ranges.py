"""The range of values that a model saw in each column."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

MARGIN = 0.2
"""How far a value may lie outside a range, as a share of its width, before it is called well outside."""

_DIGITS = 3
"""Ranges keep this many digits of their width, so that their ends give away no one's exact number."""

_WIDE = 2048


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each column's `low` and `high` end, rounded outwards. Both are NaN where no range is known."""

    low: Array
    high: Array

    @staticmethod
    def of(values: Array) -> "Ranges":
        """From (rows, columns) of numbers, with NaN for missing values."""
        low, high = extremes(values)
        with np.errstate(all="ignore"):
            step = 10 ** (np.floor(np.log10(high - low)) + 1 - _DIGITS)
            slack = 1e-6  # Of a step: an end that is round already must not move for a rounding error.
            rounded = np.floor(low / step + slack) * step, np.ceil(high / step - slack) * step
        return Ranges(np.where(high > low, rounded[0], low), np.where(high > low, rounded[1], high))

    def stacked(self) -> Array:
        """(2, columns), as it is saved."""
        return np.stack([self.low, self.high])

    def only(self, columns: Array) -> "Ranges":
        """With no range for the columns that this mask leaves out."""
        return Ranges(np.where(columns, self.low, np.nan), np.where(columns, self.high, np.nan))

    def well_outside(self, values: Array, signed: bool = False) -> dict[int, Array]:
        """The indices of the rows that lie well outside the range, for each column that has any.

        Unless the values are `signed`, a negative one is well outside a range that holds none.
        """
        floor, ceiling = self._limits
        floor = floor if signed else self._unsigned_floor
        low, high = extremes(values) if len(values) > 1 else (values, values)
        columns = ((low < floor) | (high > ceiling)).nonzero()[-1]
        return {int(i): np.flatnonzero((values[:, i] < floor[i]) | (values[:, i] > ceiling[i])) for i in columns}

    @cached
    def _limits(self) -> tuple[Array, Array]:
        margin = MARGIN * np.where(self.high > self.low, self.high - self.low, np.nan)
        return self.low - margin, self.high + margin

    @cached
    def _unsigned_floor(self) -> Array:
        floor = self._limits[0]
        return np.where(self.low >= 0, np.maximum(floor, 0), floor)


def extremes(values: Array) -> tuple[Array, Array]:
    """Each column's minimum and maximum, ignoring NaN."""
    rows, columns = values.shape
    side_by_side = _WIDE // max(columns, 1)
    if values.flags.c_contiguous and rows >= 4 * side_by_side > 4:
        # NumPy is many times faster down a few long rows than down many short ones.
        whole = rows - rows % side_by_side
        wide = values[:whole].reshape(-1, side_by_side * columns)
        ends = (np.fmin.reduce(wide), np.fmax.reduce(wide), values[whole:])
        values = np.concatenate([part.reshape(-1, columns) for part in ends])
    return np.fmin.reduce(values), np.fmax.reduce(values)
