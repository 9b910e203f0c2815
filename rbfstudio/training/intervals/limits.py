"""The range of values that a target can take, judged by its training values and its name."""

import re

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.data.targets import Target
from rbfstudio.plugin.types import Array

_WHOLES = 1.0, 100.0
"""The values that a share and a percentage cannot exceed."""
_SHARE_NAME = re.compile(r"%|(?<![a-z])(percent(age)?|pct|share|fraction|proportion|probability)(?![a-z])")
_NEAR_WHOLE, _MIN_ROWS_NEAR_WHOLE, _MIN_ROWS_AT_WHOLE = 0.95, 5, 2
"""If so many values come this near to the whole, or are equal to it, it is hardly by chance that none exceeds it."""
_MAX_RATING_STEPS, _MIN_ROWS_AT_END, _MIN_SHARE_AT_END = 10, 10, 0.02
"""Whole numbers that span at most so many steps are a rating, which ends where this many rows and this share lie."""


def find_limits(target: Target, y: Array) -> Array:
    """Find the lowest and the highest value that each target can take, (targets, 2), from its values `y`."""
    return np.array([_find_range(field, column) for field, column in zip(target.fields, y.T, strict=True)], float)


def _find_range(field: Field, column: Array) -> Array:
    ends = low, high = column.min(), column.max()
    limits = -np.inf, 0 if high <= 0 else np.inf
    if low >= 0:
        is_named = bool(_SHARE_NAME.search(f"{field.name} {field.column_format.unit}".lower()))
        limits = 0, _find_whole(column, high, is_named)
    if not (0 < high - low <= _MAX_RATING_STEPS and (column % 1 == 0).all()):
        return np.array(limits)
    counts = np.array([np.count_nonzero(column == end) for end in ends])
    return np.where(counts >= max(_MIN_ROWS_AT_END, _MIN_SHARE_AT_END * len(column)), ends, limits)


def _find_whole(column: Array, high: float, is_named_as_share: bool) -> float:
    """Return 1 for a share and 100 for a percentage, or else infinity."""
    whole = next((whole for whole in _WHOLES if high <= whole), np.inf)
    top = column[column >= _NEAR_WHOLE * whole]
    is_crowded = len(top) >= _MIN_ROWS_NEAR_WHOLE or (top == whole).sum() >= _MIN_ROWS_AT_WHOLE
    return whole if is_named_as_share or is_crowded else np.inf
