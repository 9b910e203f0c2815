"""The surface of a pair of inputs as a solid that turns under the mouse. It needs no graphics card."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.painting import CENTRE, SMALL_TEXT, draw_dot, elide, label_axis, make_pen, scale_font
from rbfstudio.gui.explore.what_matters.contour_view import VEIL_OPACITY
from rbfstudio.gui.theme import LIGHT, Theme, rgb, scale_to_unit, to_qimage, viridis_rgb
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.pair_surface import PairSurface
from rbfstudio.views.explore.relief import Camera, render_relief

_DEGREES_PER_PIXEL, _DEGREES_PER_KEY = 0.4, 5
_ROUGH_SCALE, _MAX_FINE_SCALE = 400, 1400
"""The pixels along a side of the block while it turns, and at most when it rests."""
_FLOOR = 0.04
"""The lowest point of the surface stands this far above the floor, as a fraction of the block's height."""
_MAX_OVERSHOOT = 0.5
"""Outside the data, the surface is cut off at this fraction of the colour scale beyond its ends."""
_COLOURS = 255
_KEY_TURNS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class ReliefView(QWidget):
    """Draws a rough image at once for each turn, and a fine one from the background when the turning stops."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="3-D surface", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("Drag the surface, or press the arrow keys, to turn it.")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._studio = studio
        self.surface: PairSurface | None = None
        self.camera = Camera()
        self._image = QImage()
        self._grip: QPointF | None = None
        self._refiner = LatestRequest[Array](studio, self._show_fine_pixels, studio.failed.emit, max_wait=0)

    def display(self, surface: PairSurface | None) -> None:
        """Draw a surface, or nothing. One of another pair is turned so that its lowest corner is in front."""
        if surface and not (self.surface and self.surface.axes == surface.axes):
            heights = surface.grid.value
            corners = [heights[0, 0], heights[0, -1], heights[-1, -1], heights[-1, 0]]
            self.camera = Camera().turn(-90 * int(np.argmin(corners)), 0)
        self.surface = surface
        self.redraw()

    def redraw(self, is_picture: bool = False) -> None:
        """Render the surface again. A picture waits for the fine image."""
        self._refiner.cancel()
        if not (self.surface and self.isVisible()):
            self._image = QImage()
            self.update()
            return
        render = partial(_render_pixels, self.surface, self.camera, self._studio.theme)
        self._show_pixels(render(_MAX_FINE_SCALE if is_picture else _ROUGH_SCALE))
        if not (self._grip or is_picture):
            self._refiner.request(partial(render, min(2 * self._fit()[1] * self.devicePixelRatioF(), _MAX_FINE_SCALE)))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize):
            self._grip = None
            self.redraw()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._grip = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip:
            moved, self._grip = (event.position() - self._grip) * _DEGREES_PER_PIXEL, event.position()
            self.camera = self.camera.turn(moved.x(), moved.y())
            self.redraw()

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._grip = None
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.redraw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if turn := next((turn for key, turn in _KEY_TURNS.items() if key == event.key()), None):
            self.camera = self.camera.turn(_DEGREES_PER_KEY * turn[0], _DEGREES_PER_KEY * turn[1])
            self.redraw()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (surface := self.surface):
            return
        theme, (origin, scale), (half_width, bottom, top) = (
            self._studio.theme,
            self._fit(),
            self.camera.measure_bounds(),
        )
        floor = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
        corners = np.roll(floor, -int(self.camera.project(floor)[:, 2].argmin()), axis=0)  # Front, right, back, left.
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self._paint_heights(painter, surface, corners)
            box = QRectF(-half_width * scale, -top * scale, 2 * half_width * scale, (top - bottom) * scale)
            painter.drawImage(box.translated(origin), self._image)
            for end in (corners[1], corners[3]):
                self._paint_axis(painter, surface, corners[0], end)
            spans = np.array(surface.grid.spans)
            place = (surface.position - spans[:, 0]) / np.ptp(spans, axis=1)
            if ((place >= 0) & (place <= 1)).all():
                foot = self._to_pixel(np.r_[place, _to_heights(surface, np.array(surface.prediction))])
                head = foot - QPointF(0, 1.3 * self.fontMetrics().height())
                for colour, width in ((LIGHT.text, 3.2), ("white", 1.2)):
                    painter.setPen(make_pen(colour, width * theme.zoom))
                    painter.drawLine(foot, head)
                draw_dot(painter, head, 6 * theme.zoom, "white", LIGHT.text)

    def _fit(self) -> tuple[QPointF, float]:
        """Return the pixel of the floor's middle, and the pixels to a side, at which the block and its labels fit."""
        em, (half_width, bottom, top) = self.fontMetrics().height(), self.camera.measure_bounds()
        area = QRectF(self.rect()).adjusted(5 * em, 1.2 * em, -3 * em, -1.8 * em)
        scale = max(min(area.width() / (2 * half_width), area.height() / (top - bottom)), 1)
        return area.center() + QPointF(0, scale * (top + bottom) / 2), scale

    def _to_pixel(self, point: Array) -> QPointF:
        (origin, scale), (right, up, _) = self._fit(), self.camera.project(point)
        return origin + QPointF(right * scale, -up * scale)

    def _paint_heights(self, painter: QPainter, surface: PairSurface, corners: Array) -> None:
        """Paint a line along the two back walls at the height of each contour, and label it on the left."""
        theme, small = self._studio.theme, scale_font(self.font(), SMALL_TEXT)
        em, lowest_free = QFontMetricsF(small).height(), math.inf
        painter.setFont(small)
        for contour in surface.contours:
            lift = np.array([0, 0, _to_heights(surface, np.array(contour.level))])
            points = [self._to_pixel(corner + lift) for corner in corners[1:]]
            painter.setPen(make_pen(theme.line))
            painter.drawPolyline(points)
            if points[-1].y() < lowest_free:
                painter.setPen(QColor(theme.muted))
                _draw_beside(painter, points[-1] - QPointF(0.3 * em, 0), contour.text, QPointF(-1, 0))
                lowest_free = points[-1].y() - em
        painter.setFont(self.font())
        painter.setPen(QColor(theme.text))
        corner = self._to_pixel(corners[3] + (0, 0, 1)) - QPointF(0, 0.6 * em)
        name = elide(surface.name, self.font(), 2 * corner.x())
        _draw_beside(painter, corner, name, QPointF(0, -1))

    def _paint_axis(self, painter: QPainter, surface: PairSurface, start: Array, end: Array) -> None:
        """Paint an input's ticks and name along one of the floor's front edges."""
        theme, small, em = self._studio.theme, scale_font(self.font(), SMALL_TEXT), self.fontMetrics().height()
        index = int(start[0] == end[0])
        start, end = (start, end) if start[index] < end[index] else (end, start)
        first, last = self._to_pixel(start), self._to_pixel(end)
        along = last - first
        length = math.hypot(along.x(), along.y())
        painter.setPen(make_pen(theme.border))
        painter.drawLine(first, last)
        if length < 3 * em:
            return
        outwards = QPointF(-along.y(), along.x()) / length
        if QPointF.dotProduct(outwards, (first + last) / 2 - self._fit()[0]) < 0:
            outwards = -outwards
        painter.setFont(small)
        reach = 0.0
        for fraction, text in label_axis(surface.axes[index], small, length):
            point = first + along * fraction
            painter.setPen(make_pen(theme.border))
            painter.drawLine(point, point + outwards * 0.3 * em)
            if 0.03 < fraction < 0.97:  # At a corner it would run into a label of the next axis.
                painter.setPen(QColor(theme.muted))
                box = _draw_beside(painter, point + outwards * 0.45 * em, text, outwards)
                reach = max(reach, abs(outwards.x()) * box.width() + abs(outwards.y()) * box.height())
        painter.setFont(self.font())
        painter.setPen(QColor(theme.text))
        name = elide(surface.fields[index].name, self.font(), 11 * em)
        _draw_beside(painter, (first + last) / 2 + outwards * (reach + 0.7 * em), name, outwards)

    def _show_pixels(self, pixels: Array) -> None:
        self._image = to_qimage(pixels).convertedTo(QImage.Format.Format_ARGB32_Premultiplied)
        self.update()

    def _show_fine_pixels(self, pixels: Array) -> None:
        """Shrink an image to the screen's own pixels. That smooths its edges, which painting it smaller would not."""
        self._show_pixels(pixels)
        width = 2 * self.camera.measure_bounds()[0] * self._fit()[1] * self.devicePixelRatioF()
        self._image = self._image.scaledToWidth(round(width), Qt.TransformationMode.SmoothTransformation)


def _draw_beside(painter: QPainter, point: QPointF, text: str, direction: QPointF) -> QRectF:
    """Draw a text that lies in `direction` from a point, and within the widget. Return its rectangle."""
    metrics, window = QFontMetricsF(painter.font()), painter.window()
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 2, metrics.height())
    sideways, down = (min(max(1.6 * part, -1), 1) for part in (direction.x(), direction.y()))
    box.moveCenter(point + QPointF(sideways * box.width() / 2, down * box.height() / 2))
    box.moveLeft(min(max(box.left(), 0), window.width() - box.width()))
    box.moveTop(min(max(box.top(), 0), window.height() - box.height()))
    painter.drawText(box, CENTRE, text)
    return box


def _measure_height_range(surface: PairSurface) -> tuple[float, float]:
    """Return the values at the floor and at the top of the block."""
    (low, high), values = surface.colour_range, surface.grid.value
    overshoot = _MAX_OVERSHOOT * (high - low)
    low, high = np.clip(values.min(), low - overshoot, low), np.clip(values.max(), high, high + overshoot)
    return low - _FLOOR * (high - low), high


def _to_heights(surface: PairSurface, values: Array) -> Array:
    return scale_to_unit(values, _measure_height_range(surface))


def _render_pixels(surface: PairSurface, camera: Camera, theme: Theme, scale: float) -> Array:
    """Render the block as RGBA bytes. This touches no widget, so it can run in any thread."""
    relief = render_relief(_to_heights(surface, surface.grid.value), surface.outside, camera, scale)
    values = np.linspace(*_measure_height_range(surface), _COLOURS)
    colours = viridis_rgb(scale_to_unit(values, surface.colour_range)).astype(np.float32)
    seen = np.nonzero(relief.is_top | relief.is_wall)
    steps, is_wall = (relief.heights[seen] * (_COLOURS - 1)).astype(np.intp), relief.is_wall[seen]
    shades = np.vstack([colours, rgb(theme.line)])[np.where(is_wall, _COLOURS, steps)] * relief.light[seen][:, None]

    # A pixel is on a contour if a neighbour lies in another band. That also outlines a ridge against what is behind it.
    levels = _to_heights(surface, np.array([contour.level for contour in surface.contours]))
    bands = np.searchsorted(levels.astype(np.float32), relief.heights)
    is_line = (bands != np.roll(bands, 1, axis=0)) | (bands != np.roll(bands, 1, axis=1))
    lines = (is_line[seen] & ~is_wall) * np.float32(0.3 if scale <= _ROUGH_SCALE else 0.7)
    shades += (255 - shades) * lines[:, None]
    shades += (rgb(theme.surface) - shades) * (VEIL_OPACITY * relief.outside[seen] * ~is_wall)[:, None]
    pixels = np.zeros((*relief.heights.shape, 4), np.uint8)
    pixels[seen] = np.column_stack([shades.clip(0, 255), np.full(len(shades), 255, np.float32)])
    return pixels
