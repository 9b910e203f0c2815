"""The bench's Surface tab: a grid of heat maps for the plugin and those it is compared with."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import viridis_colour, viridis_rgb, with_alpha
from rbfstudio.gui.widgets.pictures import register_view
from rbfstudio.plugin.types import Array
from rbfstudio.views.bench.study import Picture, Study

_SPACING = 8
_MIN_SIDE = 200
_LIGHT_SHADE = 0.7
"""From this point on the colour map is light, so a dot gets a black outline in place of a white one."""
_MAX_DRAWN_WIDTH = 10
"""A unit's ellipse is drawn no wider than this. That is far outside the heat map, which spans −1 to 1."""


class SurfacesView(QWidget):
    """Paints each of a result's pictures as a square heat map, under its method's name and its caption."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("The plugin in two dimensions")
        register_view(self, "Bench")
        self._studio = studio
        self._result: Study | None = None

    def display(self, result: Study | None) -> None:
        """Show the pictures of a result, or nothing for None."""
        self._result = result
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        result = self._result
        if not result:
            return
        tiles = []
        for name, pictures in zip(result.names, result.pictures, strict=True):
            tiles += [(name, picture) for picture in pictures]
        boxes = self._arrange_grid(len(tiles), per_method=len(result.pictures[0]))
        if boxes[0].height() < _MIN_SIDE:  # Each method then shows only its last picture, which says the most.
            tiles = [(name, pictures[-1]) for name, pictures in zip(result.names, result.pictures, strict=True)]
            boxes = self._arrange_grid(len(tiles), per_method=1)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            for (name, picture), box in zip(tiles, boxes, strict=True):
                self._draw_tile(painter, name, picture, box)

    def _arrange_grid(self, count: int, per_method: int) -> list[QRectF]:
        """Return `count` squares in a centred grid, as large as possible, with room for a heading above each."""
        heading_height = 2 * self.fontMetrics().height() + 4

        def compute_side(columns: int) -> float:
            rows = math.ceil(count / columns)
            return min(self.width() / columns - _SPACING, self.height() / rows - heading_height - _SPACING / 2)

        # The number of columns is a multiple of `per_method`, so that one method's pictures stay side by side.
        columns = max(range(per_method, count + 1, per_method), key=compute_side)
        side = compute_side(columns)
        x_step = side + _SPACING
        y_step = side + heading_height + _SPACING / 2
        left = (self.width() - columns * x_step + _SPACING) / 2
        top = (self.height() - math.ceil(count / columns) * y_step) / 2 + heading_height
        cells = (divmod(i, columns) for i in range(count))
        return [QRectF(left + grid_x * x_step, top + grid_y * y_step, side, side) for grid_y, grid_x in cells]

    def _draw_tile(self, painter: QPainter, name: str, picture: Picture, box: QRectF) -> None:
        """Draw one picture in `box`, and its two lines of heading above that."""
        theme, metrics = self._studio.theme, self.fontMetrics()
        caption = "" if picture.shade is None else picture.caption
        for lines_above, text, colour in ((1, name, theme.text), (0, caption, theme.muted)):
            painter.setPen(QColor(colour))
            position = QPointF(box.left(), box.top() - 3 - metrics.descent() - lines_above * metrics.height())
            painter.drawText(position, metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(box.width())))
        if picture.shade is None:  # The caption then says why there is no heat map, so it goes inside the box.
            painter.fillRect(box, QColor(theme.frame))
            painter.drawText(box.adjusted(8, 8, -8, -8), Qt.TextFlag.TextWordWrap, picture.caption)
            return
        painter.save()
        painter.setClipRect(box)
        painter.drawImage(box, _to_image(picture.shade))
        self._draw_markers(painter, picture, box)
        painter.restore()

    def _draw_markers(self, painter: QPainter, picture: Picture, box: QRectF) -> None:
        """Draw a dot for each data row, and for each unit its centre and an ellipse of its widths."""
        zoom = self._studio.theme.zoom
        scale = box.width() / 2

        def to_pixels(x: float, y: float) -> QPointF:
            return box.center() + QPointF(x, -y) * scale

        if picture.rows is not None:
            radius = (3.5 if picture.units is None else 2) * zoom
            for x, y, value in picture.rows:
                painter.setPen(QPen(with_alpha("white" if value < _LIGHT_SHADE else "black", 0.7), 0.9))
                painter.setBrush(viridis_colour(value))
                painter.drawEllipse(to_pixels(x, y), radius, radius)
        if picture.units is not None:
            for x, y, *widths in picture.units:
                painter.setPen(QPen(with_alpha("white", 0.55), 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(to_pixels(x, y), *(min(width, _MAX_DRAWN_WIDTH) * scale for width in widths))
                painter.setPen(QPen(QColor("black"), 1.2))
                painter.setBrush(QColor("white"))
                painter.drawEllipse(to_pixels(x, y), 4 * zoom, 4 * zoom)


def _to_image(values: Array) -> QImage:
    """Convert a grid of values from 0 to 1 into an image, with the colour map."""
    pixels = np.ascontiguousarray(viridis_rgb(values), np.uint8)
    height, width = values.shape
    return QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888).copy()
