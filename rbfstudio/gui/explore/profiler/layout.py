"""Where the profiler's plots go. Lengths are in line heights (`em`), so that they follow the font."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF

from rbfstudio.views.explore.axis import Axis

_MIN_WIDTH, _MIN_HEIGHT, _MIN_STACKED_HEIGHT = 10.4, 9.0, 7.0
"""The least size of a plot. Those of several targets may be lower, so that they can be seen together."""
_GOOD_HEIGHT_PIXELS, _BEST_ASPECT = 200, 1.15
"""A grid whose plots are this high is preferred. After that, the one whose plots come nearest to this shape."""
_HEADER, _FOOTER, _GAP, _ROW_GAP, _BAND_GAP = 1.5, 1.75, 1.1, 0.9, 0.6
_MAX_INPUTS = 12
"""More curves than this could not be taken in at once, or redrawn at the speed of a drag."""


@dataclass(frozen=True)
class InputBox:
    """One input's part of the profiler: its name, a plot for each row of responses, and its axis.

    Attributes
    ----------
    starts_band
        Whether it is the leftmost, and so has the vertical axes beside it.
    """

    factor: int
    axis: Axis
    header: QRectF
    plots: list[QRectF]
    footer: QRectF
    starts_band: bool

    @property
    def whole(self) -> QRectF:
        """All of the box."""
        return self.header.united(self.footer)

    @property
    def lock(self) -> QRectF:
        """The square at the end of the header, which holds the padlock."""
        side = self.header.height()
        return QRectF(self.header.right() - side, self.header.top(), side, side)

    def to_x(self, fraction: float) -> float:
        """Convert a place along the input's axis to pixels."""
        return self.footer.left() + fraction * self.footer.width()

    def to_fraction(self, point: QPointF) -> float:
        """Convert a point to a place along the input's axis."""
        return (point.x() - self.footer.left()) / self.footer.width()


def count_rows(size: QSizeF, em: float) -> int:
    """Return how many targets fit above each other."""
    return max(1, int((size.height() / em - _HEADER - _FOOTER + _ROW_GAP) / (_MIN_STACKED_HEIGHT + _ROW_GAP)))


def count_inputs(size: QSizeF, em: float, rows: int) -> int:
    """Return how many inputs fit, each with this many rows of plots."""
    columns = int((size.width() / em + _GAP) / (_MIN_WIDTH + _GAP))
    good_bands, low_bands = (
        int((size.height() / em + _BAND_GAP) / (_measure_band(rows, height) + _BAND_GAP))
        for height in (_GOOD_HEIGHT_PIXELS / em, _MIN_HEIGHT)
    )
    # The second band is kept while it can be, so that no input disappears when settings are remembered.
    return min(max(columns, 1) * max(good_bands, min(low_bands, 2), 1), _MAX_INPUTS)


def lay_out(area: QRectF, em: float, axes: Sequence[tuple[int, Axis]], rows: int, places: int) -> list[InputBox]:
    """Fill `area` with a box for each (factor, axis), in the grid of at least `places` that has the best plots."""

    def measure_plot(columns: int) -> tuple[float, float]:
        bands = math.ceil(places / columns)
        band_height = (area.height() / em + _BAND_GAP) / bands - _BAND_GAP
        width = (area.width() / em + _GAP) / columns - _GAP
        return width, (band_height - _measure_band(rows, 0)) / rows

    def measure_quality(columns: int) -> tuple[bool, float]:
        width, height = measure_plot(columns)
        return width >= _MIN_WIDTH and height * em >= _GOOD_HEIGHT_PIXELS, min(
            width / _BEST_ASPECT, height
        ) + 0.05 * width

    columns = max(range(1, places + 1), key=measure_quality)
    width, height = (max(length, 1.0) for length in measure_plot(columns))
    boxes = []
    for i, (factor, axis) in enumerate(axes):
        band, column = divmod(i, columns)
        left, top = column * (width + _GAP), band * (_measure_band(rows, height) + _BAND_GAP)
        plot_tops = [top + _HEADER + row * (height + _ROW_GAP) for row in range(rows)]
        spans = [(top, _HEADER), *((y, height) for y in plot_tops), (plot_tops[-1] + height, _FOOTER)]
        header, *plots, footer = (
            QRectF(QRectF(left * em, y * em, width * em, length * em).translated(area.topLeft()).toRect())
            for y, length in spans
        )
        boxes.append(InputBox(factor, axis, header, plots, footer, column == 0))
    return boxes


def _measure_band(rows: int, height: float) -> float:
    """Return the height of a box whose plots each have this `height`."""
    return _HEADER + rows * (height + _ROW_GAP) - _ROW_GAP + _FOOTER
