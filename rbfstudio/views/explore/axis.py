"""An input as an axis: where its values lie, what a drag or a key sets it to, and how it is written."""

import math
from dataclasses import dataclass

import numpy as np

from rbfstudio.explore.factors import Factor
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.contours import format_round_number

_DRAG_STEPS, _KEY_STEPS = 1000, 60
"""A drag, and the arrow keys, move by round steps that cut the range into at most this many."""
_SHOWN_DIGITS = 4
"""A value is written to this many significant digits of its input's range."""
_MIN_EXPONENTIAL = 1e12
"""A smaller number keeps every digit before its point. A larger one is written with an exponent."""
_MIN_GROUPED_NUMBER = 10_000
"""An axis that reaches this has separators between its thousands. A year then has none."""


@dataclass(frozen=True)
class Axis:
    """A factor's range, from 0 to 1. Each level of a category stands in the middle of an equal slice."""

    factor: Factor

    def to_fractions(self, values: Array) -> Array:
        """Return where values lie along the axis. A missing value, or a level that is not on the axis, gives NaN."""
        factor = self.factor
        if not factor.is_category:
            return np.asarray((values - factor.low) / (factor.high - factor.low))
        codes = np.array(factor.codes)
        places = np.searchsorted(codes, values).clip(max=len(codes) - 1)
        return np.where(codes[places] == values, (places + 0.5) / len(codes), np.nan)

    def locate(self, value: float) -> float:
        """Return where one value lies, or the nearer end if it is beyond the range."""
        return float(self.to_fractions(np.array(value)).clip(0, 1))

    def pick(self, fraction: float) -> float:
        """Return the level, or the round value, at a place along the axis."""
        factor = self.factor
        if factor.is_category:
            return float(factor.from_unit(np.array(fraction)))
        if not 0 < fraction < 1:
            return factor.low if fraction <= 0 else factor.high
        return self._round(factor.low + fraction * (factor.high - factor.low), self._choose_step(_DRAG_STEPS))

    def step(self, value: float, steps: int) -> float:
        """Return the value that lies `steps` presses of an arrow key to the right, or to the left if negative."""
        factor = self.factor
        if math.isnan(self.locate(value)):
            return factor.typical
        if factor.is_category:
            return self.pick(self.locate(value) + steps / len(factor.codes))
        step = self._choose_step(_KEY_STEPS)
        return self._round(value + steps * step, step)

    def format(self, value: float) -> str:
        """Write a value for display, with no more digits than the axis could show."""
        factor = self.factor
        if factor.field.kind != "number" or math.isnan(value):
            return " ".join(factor.field.format_value(value).split()) or "missing"
        decimals = _SHOWN_DIGITS - 1 - math.floor(math.log10(factor.high - factor.low))
        rounded = round(float(value), decimals if abs(value) >= _MIN_EXPONENTIAL else max(decimals, 0))
        return format_tick(rounded, max(-factor.low, factor.high))

    def format_for_typing(self, value: float) -> str:
        """Write a value so that `read` gives it back. A missing value is empty."""
        field = self.factor.field
        if math.isnan(value):
            return ""
        if field.kind != "number":
            return field.format_value(value)
        return f"{value:.12g}".replace(".", field.column_format.decimal or ".")

    def read(self, text: str) -> float:
        """Read a typed value, which may lie beyond the range. An empty text is a missing value."""
        field = self.factor.field
        if field.kind == "number":
            text = text.replace("−", "-").replace(field.column_format.decimal or ".", ".")
        return self.factor.read(text.strip() or None)

    def _choose_step(self, count: int) -> float:
        step = choose_round_step(self.factor.high - self.factor.low, count)
        return max(step, 1.0) if self.factor.is_whole else step

    def _round(self, value: float, step: float) -> float:
        # Passing through text removes the noise of binary fractions, such as that of 3 × 0.1.
        return float(self.factor.snap(np.array(float(f"{round(value / step) * step:.15g}"))))


def choose_round_step(length: float, count: int) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that cuts `length` into at most `count` parts."""
    least = length / max(count, 1)
    power = 10.0 ** math.floor(math.log10(least))
    return next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= least)


def choose_ticks(low: float, high: float, count: int, least_step: float = 0) -> list[float]:
    """Return the round numbers that cut a range into at most `count` parts."""
    step = max(choose_round_step(high - low, count), least_step)
    return [multiple * step for multiple in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def format_tick(number: float, reach: float) -> str:
    """Write a round number on an axis whose numbers are as large as `reach`."""
    text = format_round_number(number)
    return text if reach >= _MIN_GROUPED_NUMBER else text.replace(",", "")
