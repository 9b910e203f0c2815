"""The stretch of values that a slider offers for a number. Any other valid value can still be typed."""

import math
from dataclasses import dataclass, replace

from rbfstudio.plugin.parameters import Parameter


@dataclass(frozen=True)
class SliderRange:
    low: float
    high: float
    whole: bool = False

    @property
    def log(self) -> bool:
        return self.low > 0 and self.high >= 30 * self.low

    def value(self, share: float) -> float:
        """The number at a `share` of the way, with few enough digits to read."""
        low, high = self.low, self.high
        if self.log:
            number = float(f"{low * (high / low) ** share:.2g}")
        else:
            number = round(low + (high - low) * share, 2 - math.ceil(math.log10((high - low) / 2)))
        return round(min(max(number, low), high)) if self.whole else min(max(number, low), high) + 0.0

    def share(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def reaching(self, parameter: Parameter, value: float) -> "SliderRange":
        """The same, stretched to take in a typed value where that keeps its character."""
        if not (value in parameter.range and abs(value) < 1e100) or (self.log and value < 1e-100):
            return self
        return replace(self, low=min(self.low, value), high=max(self.high, value))


def slider_range(parameter: Parameter) -> SliderRange | None:
    """Its bounds where they are near enough to be useful, or else a factor of ten to either side of its default."""
    if parameter.choices or parameter.type not in (int, float):
        return None
    bounds, whole, default = parameter.range, parameter.type is int, float(parameter.default or 0)
    if not math.isfinite(default):
        return None
    low, high, size = bounds.low, bounds.high, abs(default) or 1
    near: float
    far: float
    if not (high - low <= 100 * size or 0 < high <= 1e8 * low):
        if low >= 0 and parameter.default is None:  # Nothing tells its size.
            near, far = (1, 1000) if whole else (1e-6, 100)
        elif default > 0:
            near, far = default / 10, default * 10
        else:
            near, far = (-10 * size, 10 * size) if whole else (-2 * size, 2 * size)
        low, high = (max(low, near), min(high, far)) if far > low else (low, min(high, 100 * low))
    if whole:
        low = math.ceil(low) + (math.ceil(low) not in bounds)
        high = math.floor(high) - (math.floor(high) not in bounds)
    else:
        margin = (high - low) / 100
        low += 0 if low in bounds else min(margin, low / 10 if low > 0 else margin)
        high -= 0 if high in bounds else margin
    return SliderRange(low, high, whole) if low < high else None
