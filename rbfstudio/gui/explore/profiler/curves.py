"""Painting the inside of one of the profiler's plots: the band, the near rows and the curves."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

# isort: split
# pyqtgraph is imported after PySide6, because it would otherwise prefer PyQt.
from pyqtgraph import arrayToQPath

from rbfstudio.explore.profiles import Curve
from rbfstudio.gui.explore.painting import choose_response_colour, draw_dot, make_pen, to_polygon
from rbfstudio.gui.theme import Theme, with_alpha
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.axis import Axis

BAND_OPACITY, INTERACTION_OPACITY, ROW_OPACITY = 0.14, 0.35, 0.6
_OPACITY_STEPS = 12
_ROW_SIZE = 5.0
"""The width of a row's marker, in pixels."""
_MAX_MARKED_POINTS = 12
"""An input that takes no more whole values than this has a dot at each."""
_MIN_INTERACTION_PIXELS = 4
_MAX_BARS = 80
"""A category with more levels than this is drawn in hairlines, which take far less time."""
_OVERSHOOT = 3.0
"""Points are held within this many heights of a plot, because Qt is slow to draw very long lines."""


@dataclass(frozen=True)
class PlotPainter:
    """Paints in the units of an input and a response, within `box`.

    Attributes
    ----------
    span
        The values of the response at the bottom and the top of the box.
    is_picture
        Whether it paints for a picture, in which markers must be shapes and not bitmaps.
    """

    painter: QPainter
    theme: Theme
    box: QRectF
    axis: Axis
    span: tuple[float, float]
    has_classes: bool
    is_picture: bool

    def to_x(self, values: Array) -> Array:
        """Convert values of the input to pixels."""
        return self.box.left() + self.box.width() * self.axis.to_fractions(values)

    def to_y(self, values: Array) -> Array:
        """Convert values of the response to pixels."""
        fractions = (values - self.span[0]) / (self.span[1] - self.span[0])
        return np.asarray(self.box.bottom() - self.box.height() * np.fmin(np.fmax(fractions, -_OVERSHOOT), _OVERSHOOT))

    def locate(self, value: float) -> float:
        """Return the height of one value of the response, or that of the plot's nearer edge."""
        return float(self.to_y(np.array(value)).clip(self.box.top(), self.box.bottom()))

    def shade_outside(self, curve: Curve) -> None:
        """Grey the stretches in which the curve lies outside the data."""
        x = self.to_x(curve.grid)
        edges = np.r_[self.box.left(), (x[1:] + x[:-1]) / 2, self.box.right()].round().tolist()
        for start, stop in _split_runs(curve.is_outside):
            if curve.is_outside[start]:
                stretch = QRectF(edges[start], self.box.top(), edges[stop] - edges[start], self.box.height())
                self.painter.fillRect(stretch, with_alpha(self.theme.frame, 0.6))

    def draw_band(self, grid: Array, lows: Array, highs: Array, response: int) -> None:
        """Tint an interval, or the area under a probability: as a band or, for a category, as a bar at each level."""
        painter, x, low, high = self.painter, self.to_x(grid), self.to_y(lows), self.to_y(highs)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_alpha(self._get_colour(response), BAND_OPACITY))
        if not self.axis.factor.is_category:
            painter.drawPolygon(to_polygon(np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
            return
        if len(x) > _MAX_BARS:
            painter.setPen(make_pen(painter.brush().color(), 0))
            self._draw_segments(x, low, x, high)
            return
        width = self._measure_level()
        for middle, bottom, top in zip(x.tolist(), low.tolist(), high.tolist(), strict=True):
            painter.drawRoundedRect(QRectF(middle - width / 2, top, width, bottom - top), 3, 3)

    def draw_rows(self, values: Array, targets: Array, classes: Array, opacities: Array, jitter: Array) -> None:
        """Draw rows as dots, or as the markers of their `classes` where those are not negative.

        Each row's `jitter`, from −1 to 1, moves it sideways within a category's level.
        """
        x, y = self.to_x(values), self.to_y(targets)
        if self.axis.factor.is_category:
            x = x + 0.4 * self._measure_level() * jitter
        steps = (opacities * _OPACITY_STEPS).round().astype(int)
        shown = np.isfinite(x + targets) & (steps > 0)
        painter, size, ratio = self.painter, _ROW_SIZE * self.theme.zoom, self.painter.device().devicePixelRatioF()
        for left, top, index, step in zip(*(array[shown].tolist() for array in (x, y, classes, steps)), strict=True):
            if self.is_picture:
                _draw_row(painter, QPointF(left, top), index, step, size, self.theme.muted)
            else:
                painter.drawImage(QPointF(left - size, top - size), _stamp(index, step, size, self.theme.muted, ratio))

    def draw_interactions(self, curve: Curve, curves: Array, response: int) -> None:
        """Draw those of the faint `curves`, (curves, points), that visibly part from the response's own."""
        x, own, painter = self.to_x(curve.grid), curve.predictions[:, response], self.painter
        painter.setPen(make_pen(with_alpha(self._get_colour(response), INTERACTION_OPACITY)))
        for y in self.to_y(curves):
            if abs(y - self.to_y(own)).max() < _MIN_INTERACTION_PIXELS:
                continue
            if self.axis.factor.is_category:
                self._draw_levels(x, y)
            else:
                painter.drawPolyline(to_polygon(x, y))

    def draw_curve(self, curve: Curve, response: int, is_bold: bool) -> None:
        """Draw a response's curve, which is thin and dashed where it leaves the data."""
        painter, colour, zoom = self.painter, self._get_colour(response), self.theme.zoom
        x, y = self.to_x(curve.grid), self.to_y(curve.predictions[:, response])
        pens = (
            make_pen(colour, zoom * (2.4 if is_bold else 1.7)),
            make_pen(with_alpha(colour, 0.8), zoom * 1.5, (3, 2.2)),
        )
        if self.axis.factor.is_category:
            for pen, chosen in zip(pens, (~curve.is_outside, curve.is_outside), strict=True):
                painter.setPen(pen)
                self._draw_levels(x[chosen], y[chosen])
            return
        # The style changes halfway between two points, as the shading does.
        halves = np.arange(2 * len(x) - 1) / 2
        half_x, half_y = (np.interp(halves, np.arange(len(x)), pixels) for pixels in (x, y))
        for start, stop in _split_runs(curve.is_outside):
            points = np.r_[max(2 * start - 1, 0), 2 * start : 2 * stop : 2, min(2 * stop - 1, len(halves) - 1)]
            painter.setPen(pens[int(curve.is_outside[start])])
            painter.drawPolyline(to_polygon(half_x[points], half_y[points]))
        if len(x) <= _MAX_MARKED_POINTS:
            for point in zip(x.tolist(), y.tolist(), strict=True):
                draw_dot(painter, QPointF(*point), 2.2 * zoom, colour, colour)

    def _draw_levels(self, x: Array, y: Array) -> None:
        """Draw a short level line at each point."""
        half = self._measure_level() / 2
        if len(self.axis.factor.codes) > _MAX_BARS:
            self.painter.setPen(make_pen(self.painter.pen().color(), 0))
        self._draw_segments(x - half, y, x + half, y)

    def _draw_segments(self, start_x: Array, start_y: Array, end_x: Array, end_y: Array) -> None:
        x, y = np.column_stack([start_x, end_x]).ravel(), np.column_stack([start_y, end_y]).ravel()
        self.painter.strokePath(arrayToQPath(x, y, connect="pairs"), self.painter.pen())

    def _measure_level(self) -> float:
        """Return the width of a level's bar."""
        return max(min(0.66 * self.box.width() / len(self.axis.factor.codes), 46 * self.theme.zoom), 1.5)

    def _get_colour(self, response: int) -> QColor:
        return choose_response_colour(self.theme, response, self.has_classes)


def _split_runs(flags: Array) -> list[tuple[int, int]]:
    """Return the start and the stop of each run of equal flags."""
    return list(pairwise([0, *(np.flatnonzero(flags[1:] != flags[:-1]) + 1).tolist(), len(flags)]))


def _draw_row(painter: QPainter, centre: QPointF, class_index: int, step: int, size: float, colour: str) -> None:
    painter.setOpacity(step / _OPACITY_STEPS * (ROW_OPACITY if class_index < 0 else 0.85))
    if class_index < 0:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(centre, size / 2, size / 2)
    else:
        draw_marker(painter, class_index, centre, 1.1 * size)
    painter.setOpacity(1)


@lru_cache(maxsize=1024)
def _stamp(class_index: int, step: int, size: float, colour: str, ratio: float) -> QImage:
    """Return a row's marker as a bitmap of twice its size, which is several times faster to draw than its shape."""
    side = round(2 * size * ratio)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw_row(painter, QPointF(size, size), class_index, step, size, colour)
    return image
