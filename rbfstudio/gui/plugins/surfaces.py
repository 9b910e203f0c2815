"""The bench's pictures in two dimensions: a column for each method."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.pictures import offer
from rbfstudio.gui.widgets.theme import faded, ramp, ramp_colour
from rbfstudio.plugin.types import Array
from rbfstudio.views.bench import Picture, Study

_GAP = 8


class Surfaces(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("The plugin in two dimensions")
        offer(self, "Bench")
        self._studio = studio
        self.study: Study | None = None

    def display(self, study: Study | None) -> None:
        self.study = study
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (study := self.study):
            return
        tiles = [(n, picture) for n, pictures in zip(study.names, study.pictures, strict=True) for picture in pictures]
        heading = 2 * self.fontMetrics().height() + 4

        def side_with(across: int) -> float:
            return min(self.width() / across - _GAP, self.height() / -(-len(tiles) // across) - heading - _GAP / 2)

        each = len(study.pictures[0])  # A method's pictures stay side by side.
        across = max(range(each, len(tiles) + 1, each), key=side_with)
        side = side_with(across)
        left = (self.width() - across * (side + _GAP) + _GAP) / 2
        top = (self.height() - -(-len(tiles) // across) * (side + heading + _GAP / 2)) / 2
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            for i, (name, picture) in enumerate(tiles):
                x, y = left + i % across * (side + _GAP), top + i // across * (side + heading + _GAP / 2)
                self._draw(painter, name, picture, QRectF(x, y + heading, side, side))

    def _draw(self, painter: QPainter, name: str, picture: Picture, box: QRectF) -> None:
        theme, metrics = self._studio.theme, self.fontMetrics()
        lines = (name, theme.text), (picture.caption * (picture.shade is not None), theme.muted)
        for i, (text, colour) in enumerate(lines):
            painter.setPen(QColor(colour))
            place = QPointF(box.left(), box.top() - 3 - metrics.descent() - (1 - i) * metrics.height())
            painter.drawText(place, metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(box.width())))
        if picture.shade is None:
            painter.fillRect(box, QColor(theme.frame))
            painter.drawText(box.adjusted(8, 8, -8, -8), Qt.TextFlag.TextWordWrap, picture.caption)
            return
        painter.save()
        painter.setClipRect(box)
        painter.drawImage(box, _image(picture.shade))
        half = box.width() / 2

        def at(x: float, y: float) -> QPointF:
            return box.center() + QPointF(x, -y) * half

        radius = (3.5 if picture.units is None else 2) * theme.zoom
        for x, y, shade in picture.rows if picture.rows is not None else ():
            painter.setPen(QPen(faded("white" if shade < 0.7 else "black", 0.7), 0.9))
            painter.setBrush(ramp_colour(shade))
            painter.drawEllipse(at(x, y), radius, radius)
        for x, y, *widths in picture.units if picture.units is not None else ():
            painter.setPen(QPen(faded("white", 0.55), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(at(x, y), *(min(width, 10) * half for width in widths))
            painter.setPen(QPen(QColor("black"), 1.2))
            painter.setBrush(QColor("white"))
            painter.drawEllipse(at(x, y), 4 * theme.zoom, 4 * theme.zoom)
        painter.restore()


def _image(shade: Array) -> QImage:
    pixels = np.ascontiguousarray(ramp(shade), np.uint8)
    return QImage(pixels.data, shade.shape[1], shade.shape[0], pixels.strides[0], QImage.Format.Format_RGB888).copy()
