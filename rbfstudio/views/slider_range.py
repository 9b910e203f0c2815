"""The range of values that a slider offers for a parameter. Any other valid value can still be typed."""

import math
from dataclasses import dataclass, replace

from rbfstudio.plugin.parameters import Parameter

_MIN_LOG_RATIO = 30
"""A slider is logarithmic if its high end is at least this many times its low end."""

_MAX_LINEAR_SPAN = 100
"""A parameter's own bounds suit a slider if they are at most this many times its default apart."""

_MAX_LOG_RATIO = 1e8
"""Positive bounds also suit a slider if their ratio is at most this."""


@dataclass(frozen=True)
class SliderRange:
    """The two ends of a slider, and whether it offers only integers."""

    low: float
    high: float
    is_integer: bool = False

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 and self.high >= _MIN_LOG_RATIO * self.low

    def to_value(self, fraction: float) -> float:
        """Return the value at a `fraction` of the slider's length, rounded to a few digits."""
        low, high = self.low, self.high
        if self.is_logarithmic:
            number = float(f"{low * (high / low) ** fraction:.2g}")
        else:
            number = round(low + (high - low) * fraction, 2 - math.ceil(math.log10((high - low) / 2)))
        number = min(max(number, low), high)
        return round(number) if self.is_integer else number + 0.0  # Adding 0.0 turns -0.0 into 0.0.

    def to_fraction(self, value: float) -> float:
        """Return the position of `value`, as a fraction of the slider's length."""
        value = min(max(value, self.low), self.high)
        if self.is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def extend_to(self, parameter: Parameter, value: float) -> "SliderRange":
        """Return the range extended to include a typed value, unless that is invalid or does not fit the scale."""
        if not (value in parameter.range and abs(value) < 1e100) or (self.is_logarithmic and value < 1e-100):
            return self
        return replace(self, low=min(self.low, value), high=max(self.high, value))


def choose_slider_range(parameter: Parameter) -> SliderRange | None:
    """Choose a slider's range for a parameter, or return None if a slider does not suit it.

    The range is the parameter's bounds if they are close enough together, or else a range around its default.
    """
    if parameter.choices or parameter.type not in (int, float):
        return None
    bounds, is_integer, default = parameter.range, parameter.type is int, float(parameter.default or 0)
    if not math.isfinite(default):
        return None
    low, high, magnitude = bounds.low, bounds.high, abs(default) or 1
    typical_low: float
    typical_high: float
    if not (high - low <= _MAX_LINEAR_SPAN * magnitude or 0 < high <= _MAX_LOG_RATIO * low):
        if low >= 0 and parameter.default is None:  # There is no default to tell its magnitude.
            typical_low, typical_high = (1, 1000) if is_integer else (1e-6, 100)
        elif default > 0:
            typical_low, typical_high = default / 10, default * 10
        else:
            typical_low, typical_high = (
                (-10 * magnitude, 10 * magnitude) if is_integer else (-2 * magnitude, 2 * magnitude)
            )
        if typical_high > low:
            low, high = max(low, typical_low), min(high, typical_high)
        else:
            high = min(high, 100 * low)
    # An open bound is not a valid value, so the slider stops just inside it.
    if is_integer:
        low, high = math.ceil(low), math.floor(high)
        if low not in bounds:
            low += 1
        if high not in bounds:
            high -= 1
    else:
        margin = (high - low) / 100
        if low not in bounds:
            low += min(margin, low / 10) if low > 0 else margin
        if high not in bounds:
            high -= margin
    return SliderRange(low, high, is_integer) if low < high else None
