"""An axis whose ticks show a column's own values: category levels, dates or numbers."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
import pyqtgraph as pg

from rbfstudio.data.fields import Field

_SECONDS_PER_DAY = 86_400
_DAYS_PER_UNIT = {"s": 1 / _SECONDS_PER_DAY, "m": 1 / 1440, "h": 1 / 24, "D": 1, "M": 30.4, "Y": 365.25}
_DATE_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000),
}
"""The round steps between the ticks of a date, in each of NumPy's units of time."""
_MAX_DAYS = 3e6
"""Further than this from 1970, which is about the year 10,000, ticks are placed as for a number."""
_MIN_GROUPED_NUMBER = 10_000
"""An axis that reaches this has separators between its thousands. A year then has none."""
_LEVEL_ROOM = 4
"""The room, in line heights, that a long level is given under a horizontal axis. Levels are skipped to leave it."""
_MAX_LEVEL_SHARE = 0.3
"""The levels beside a vertical axis take at most this fraction of the plot's width."""


class FieldAxis(pg.AxisItem):  # type: ignore[misc]
    """The axis of `field`. Dates and numbers are never shortened, and a level only if it has no room."""

    field = Field("")

    def tickValues(self, low: float, high: float, size: float) -> Any:
        """Place the ticks at round numbers, at round dates or times, or at each level that fits."""
        metrics, field = self._metrics, self.field
        if field.kind == "number" or max(abs(low), abs(high)) > _MAX_DAYS:
            return super().tickValues(low, high, size)
        room = 1.3 * metrics.height()
        if self.orientation == "bottom" and field.levels:
            longest = metrics.horizontalAdvance(max(field.levels, key=len))
            room = min(longest, _LEVEL_ROOM * metrics.height()) + metrics.height() / 2
        elif self.orientation == "bottom":
            room += metrics.horizontalAdvance("0000-00-00")
        least_step = (high - low) * room / (size or 1)
        if field.kind == "category":
            stride = max(1, math.ceil(least_step))
            return [(stride, list(range(max(0, math.ceil(low)), min(len(field.levels), int(high) + 1), stride)))]
        if not field.has_time:
            least_step = max(1, least_step)
        elif least_step < 1 and self.orientation == "bottom":
            least_step *= 1 + metrics.horizontalAdvance(" 00:00:00") / room
        return [place_dates(low, high, least_step)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        """Label the ticks with numbers, dates or the names of levels."""
        if self.field.kind == "number":
            separator = "," if max(map(abs, values), default=0) >= _MIN_GROUPED_NUMBER else ""
            # Adding 0 turns a negative zero into 0.
            return [f"{round(value / spacing) * spacing + 0:{separator}.12g}" for value in values]
        texts = [" ".join(self.field.format_value(value).split()) for value in values]
        if self.field.kind == "date":
            return texts
        if self.orientation == "bottom":
            room = spacing * self.width() / np.ptp(self.range) - self._metrics.height() / 3
        else:
            room = _MAX_LEVEL_SHARE * self.parentItem().width()
        return [self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(min(room, 1e4))) for text in texts]

    @property
    def _metrics(self) -> QFontMetrics:
        return QFontMetrics(self.style["tickFont"] or self.font())


def place_dates(low: float, high: float, least_step: float) -> tuple[float, list[float]]:
    """Return the first round step of at least `least_step`, and its multiples in a range. All are in days."""
    steps = [(unit, count) for unit, counts in _DATE_STEPS.items() for count in counts]
    unit, count = next((step for step in steps if step[1] * _DAYS_PER_UNIT[step[0]] >= least_step), steps[-1])
    first, last = (np.array([low, high]) * _SECONDS_PER_DAY).astype("M8[s]").astype(f"M8[{unit}]").astype(int)
    origin = -1970 if unit == "Y" else 0  # NumPy counts years from 1970, which is not a multiple of every step.
    multiples = np.arange(first - (first - origin) % count, last + 1, count)
    days = multiples.astype(f"M8[{unit}]").astype("M8[s]").astype(int) / _SECONDS_PER_DAY
    return count * _DAYS_PER_UNIT[unit], days[days >= low].tolist()
