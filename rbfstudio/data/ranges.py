"""The range of values that a model saw in each column, for warnings about extrapolation."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

MARGIN = 0.2
"""How far a value may lie outside a range, as a fraction of its width, before it counts as well outside."""

_SIGNIFICANT_DIGITS = 3
"""Ranges keep this many digits of their width, so that their ends do not reveal anyone's exact value."""

_ROUNDING_TOLERANCE = 1e-6
"""A fraction of one rounding step. It keeps a floating-point error from moving an end that is already round."""

_FOLDED_WIDTH = 2048
"""`compute_min_max` reshapes a narrow array to about this many columns, where NumPy reduces it many times faster."""

_MIN_FOLDED_ROWS = 4
"""An array is reshaped only if that leaves at least this many rows."""


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each column's `low` and `high` end, rounded outwards. Both are NaN where no range is known."""

    low: Array
    high: Array

    @staticmethod
    def from_values(values: Array) -> "Ranges":
        """Compute the ranges of an array, (rows, columns), that has NaN for missing values."""
        low, high = compute_min_max(values)
        with np.errstate(all="ignore"):
            step = _choose_step(low, high)
            rounded_low = np.floor(low / step + _ROUNDING_TOLERANCE) * step
            rounded_high = np.ceil(high / step - _ROUNDING_TOLERANCE) * step
        return Ranges(np.where(high > low, rounded_low, low), np.where(high > low, rounded_high, high))

    def to_array(self) -> Array:
        """Return the low and the high ends as one array, (2, columns), which is how they are saved."""
        return np.stack([self.low, self.high])

    def keep_columns(self, mask: Array) -> "Ranges":
        """Return a copy that has a range only for the columns where `mask` is True."""
        return Ranges(np.where(mask, self.low, np.nan), np.where(mask, self.high, np.nan))

    def find_well_outside(self, values: Array, signed: bool = False) -> dict[int, Array]:
        """Find the values that lie outside their column's range by more than `MARGIN`.

        Parameters
        ----------
        values
            The numbers to check, (rows, columns).
        signed
            If False, any negative value also counts as outside a range that has no negative values.

        Returns
        -------
        The indices of such rows, by the index of each column that has any.
        """
        floor, ceiling = self.get_limits(signed)
        low, high = compute_min_max(values) if len(values) > 1 else (values, values)
        columns = ((low < floor) | (high > ceiling)).nonzero()[-1].tolist()
        return {i: np.flatnonzero((values[:, i] < floor[i]) | (values[:, i] > ceiling[i])) for i in columns}

    def get_limits(self, signed: bool = False) -> tuple[Array, Array]:
        """Return the floors and ceilings beyond which `find_well_outside` finds a value, with NaN for none."""
        return self._limits if signed else (self._unsigned_floor, self._limits[1])

    @cached
    def _limits(self) -> tuple[Array, Array]:
        """The ranges widened by the margin. A constant column has no limits."""
        margin = MARGIN * np.where(self.high > self.low, self.high - self.low, np.nan)
        return self.low - margin, self.high + margin

    @cached
    def _unsigned_floor(self) -> Array:
        """The lower limits, raised to 0 for the columns that had no negative values."""
        floor = self._limits[0]
        return np.where(self.low >= 0, np.maximum(floor, 0), floor)


def round_inwards(low: Array, high: Array) -> Ranges:
    """Round the ends of ranges inwards, so that every value between them lies within the exact range."""
    with np.errstate(all="ignore"):
        step = _choose_step(low, high)
        counts = np.ceil(low / step - _ROUNDING_TOLERANCE), np.floor(high / step + _ROUNDING_TOLERANCE)
        ends = np.where(step < 1, counts / np.round(1 / step), counts * step)  # 3 / 10 is 0.3, but 3 * 0.1 is not.
    return Ranges(*np.where(high > low, np.clip(ends, low, high), [low, high]))


def _choose_step(low: Array, high: Array) -> Array:
    """Return the power of ten to which the ends of each range are rounded."""
    return np.asarray(10 ** (np.floor(np.log10(high - low)) + 1 - _SIGNIFICANT_DIGITS))


def compute_min_max(values: Array) -> tuple[Array, Array]:
    """Return each column's minimum and maximum, ignoring NaN."""
    rows, columns = values.shape
    rows_per_fold = _FOLDED_WIDTH // max(columns, 1)
    if values.flags.c_contiguous and rows_per_fold > 1 and rows >= _MIN_FOLDED_ROWS * rows_per_fold:
        # NumPy reduces a few long rows many times faster than many short ones.
        folded_rows = rows - rows % rows_per_fold
        folded = values[:folded_rows].reshape(-1, rows_per_fold * columns)
        candidates = (np.fmin.reduce(folded), np.fmax.reduce(folded), values[folded_rows:])
        values = np.concatenate([part.reshape(-1, columns) for part in candidates])
    if columns < len(values) and values.size <= _MIN_FOLDED_ROWS * _FOLDED_WIDTH:
        values = np.asfortranarray(values)  # For the same reason, a small narrow array is worth a copy by columns.
    return np.fmin.reduce(values), np.fmax.reduce(values)
