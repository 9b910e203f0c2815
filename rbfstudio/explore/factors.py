"""A factor: an input column that can be set, with the values that it may take.

Values are floats, as an encoder reads them: a number, a date as days since 1970, or the code of a category's level.
"""

import datetime as dt
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from reprlib import repr as short_repr
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import MAX_MAGNITUDE, MILLISECONDS_PER_DAY, Field
from rbfstudio.data.inference.labels import label_key
from rbfstudio.data.table import name_key, validate_column_name
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.model.recipe import format_label
from rbfstudio.plugin.types import Array

MAX_WHOLE = 2.0**53
"""Beyond this, a float cannot hold every whole number."""

_EPOCH = dt.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Factor:
    """An input, and the values that it may take.

    Attributes
    ----------
    field
        The column's name and kind, and a category's levels.
    low, high
        The range of a number or a date. Both are NaN for a category, and for a column of which nothing is known.
    typical
        The median, or the code of the commonest level.
    is_whole
        Whether it takes only whole numbers, or only dates with no time of day.
    codes
        The levels that a category may take.
    """

    field: Field
    low: float
    high: float
    typical: float
    is_whole: bool = False
    codes: tuple[int, ...] = ()

    @staticmethod
    def from_bounds(name: str, bounds: Any) -> "Factor":
        """Make a factor from a list of levels, or from a tuple of two numbers or dates. Two integers make it whole."""
        validate_column_name(name)
        if isinstance(bounds, list):
            levels = tuple(dict.fromkeys(map(format_label, bounds)))
            if not levels or None in bounds or not all(map(str.strip, levels)):
                raise StudioError(f"Give '{name}' at least one level, and no empty one.")
            return Factor(Field(name, "category", levels), math.nan, math.nan, 0, codes=tuple(range(len(levels))))
        ends = _as_pair(name, bounds)
        if all(isinstance(end, dt.date) for end in ends):
            field = Field(name, "date", has_time=any(isinstance(end, dt.datetime) for end in ends))
            is_whole = not field.has_time
        else:
            field, is_whole = Field(name), all(isinstance(end, Integral) for end in ends)
        factor = Factor(field, math.nan, math.nan, math.nan, is_whole).narrow(ends)
        return replace(factor, typical=float(factor.snap(np.array((factor.low + factor.high) / 2))))

    @property
    def name(self) -> str:
        """The column's name."""
        return self.field.name

    @property
    def is_category(self) -> bool:
        """Whether its values are the codes of levels."""
        return self.field.kind == "category"

    @property
    def varies(self) -> bool:
        """Whether it can take more than one value."""
        return len(self.codes) > 1 or self.low < self.high

    def narrow(self, bounds: Any) -> "Factor":
        """Return a copy with other bounds: a list of levels, or a low and a high end, where None keeps an end."""
        if self.is_category:
            levels = bounds if isinstance(bounds, list | tuple | set) else [bounds]
            if not levels or None in levels:
                raise StudioError(f"Give '{self.name}' at least one level, and no empty one.")
            codes = tuple(sorted({int(self.read(level)) for level in levels}))
            return replace(self, codes=codes, typical=self.typical if self.typical in codes else codes[0])
        ends = zip(_as_pair(self.name, bounds), (self.low, self.high), strict=True)
        low, high = (default if end is None else self.read(end) for end, default in ends)
        if math.isnan(low + high):
            raise StudioError(f"Give both a low and a high end for '{self.name}'.")
        described = f"The bounds of '{self.name}', {self.field.format_range(low, high)},"
        if low > high:
            raise StudioError(f"{described} have the low end above the high end.")
        is_whole = self.is_whole and max(-low, high) < MAX_WHOLE
        if is_whole:
            low, high = float(math.ceil(low)), float(math.floor(high))
            if low > high:
                raise StudioError(f"{described} hold no whole number, and it takes only those.")
        typical = low if math.isnan(self.typical) else min(max(self.typical, low), high)
        return replace(self, low=low, high=high, typical=typical, is_whole=is_whole)

    def read(self, value: Any) -> float:
        """Convert a number, a date, a level or the text of one to a value. None is missing, which is NaN."""
        if value is None:
            return math.nan
        if self.is_category:
            return float(self._read_level(format_label(value)))
        if self.field.kind == "date":
            return self._read_date(value)
        return read_number(value, f"'{self.name}'")

    def snap(self, values: Array) -> Array:
        """Move numbers or dates to the nearest that the factor may take. Levels stay as they are."""
        if self.is_category:
            return values
        return np.asarray(np.clip(np.round(values) if self.is_whole else values, self.low, self.high))

    def from_unit(self, fractions: Array) -> Array:
        """Convert fractions from 0 to 1 to values. Every level, or whole number, gets an equal slice."""
        if not self.varies:
            return np.full(np.shape(fractions), float(self.typical))
        if self.is_category:
            indices = np.clip(fractions * len(self.codes), 0, len(self.codes) - 1).astype(int)
            return np.asarray(np.array(self.codes, float)[indices])
        margin = 0.5 if self.is_whole else 0
        return self.snap(self.low - margin + fractions * (self.high - self.low + 2 * margin))

    def make_grid(self, points: int) -> Array:
        """Return at most `points` evenly spaced values, or all of a category's levels."""
        if not self.varies:
            return np.array([self.typical], float)
        if self.is_category:
            return np.array(self.codes, float)
        return np.unique(self.snap(np.linspace(self.low, self.high, points)))

    def to_series(self, values: Array) -> pl.Series:
        """Convert values to a column of the kind that a table has, with null for a missing value."""
        if self.is_category:
            levels = [None if math.isnan(code) else self.field.levels[int(code)] for code in values.tolist()]
            return pl.Series(self.name, levels, pl.String)
        numbers = pl.Series(self.name, values, pl.Float64).fill_nan(None)
        are_whole = self.is_whole and not (values % 1 > 0).any() and not (abs(values) >= MAX_WHOLE).any()
        if self.field.kind != "date":
            return numbers.cast(pl.Int64) if are_whole else numbers
        times = (numbers * MILLISECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return times.dt.date() if are_whole else times

    def _read_level(self, text: str) -> int:
        levels = self.field.levels
        code = levels.index(text) if text and text in levels else self.field.codes_by_key.get(label_key(text))
        if code is None:
            raise unknown_name_error(f"level of '{self.name}'", text, filter(None, levels))
        return code

    def _read_date(self, value: Any) -> float:
        try:
            moment = dt.datetime.fromisoformat(str(value).strip())
        except ValueError:
            raise StudioError(f"'{self.name}' takes a date such as 2024-03-01, not {short_repr(value)}.") from None
        return (moment.replace(tzinfo=None) - _EPOCH) / dt.timedelta(days=1)


def read_number(value: Any, what: str) -> float:
    """Convert a number, or the text of one, to a finite float. `what` names it in an error."""
    with suppress(TypeError, ValueError, OverflowError):
        if abs(number := float(value)) < MAX_MAGNITUDE:
            return number
    raise StudioError(f"{what} takes a finite number, not {short_repr(value)}.")


def find_factor(factors: Sequence[Factor], name: object) -> int:
    """Return the index of the factor of this name. Letter case and extra spaces do not matter."""
    names = [factor.name for factor in factors]
    if name in names:
        return names.index(str(name))
    keys = list(map(name_key, names))
    if name_key(str(name)) not in keys:
        raise unknown_name_error("input", name, names)
    return keys.index(name_key(str(name)))


def to_frame(factors: Sequence[Factor], values: Array) -> pl.DataFrame:
    """Convert values, (rows, factors), to a frame with a column for each factor."""
    return pl.DataFrame([factor.to_series(column) for factor, column in zip(factors, values.T, strict=True)])


def _as_pair(name: str, bounds: Any) -> tuple[Any, Any]:
    if not isinstance(bounds, tuple | list | np.ndarray) or np.shape(np.array(bounds, object)) != (2,):
        raise StudioError(f"The bounds of '{name}' must be a low and a high end, not {short_repr(bounds)}.")
    return bounds[0], bounds[1]
