"""A matrix as a heat map, with its numbers and names where they fit."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from rbfstudio.gui.widgets.grid import RIGHT
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.gui.widgets.theme import Theme, image_of, palette, rgb
from rbfstudio.plugin.types import Array
from rbfstudio.views.matrices import Matrix

CENTRE = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A matrix that is not empty, filling `box`. Negative values are grey and striped, like the diagram's links."""

    matrix: Matrix
    box: QRectF

    def cell(self, down: int, across: int) -> QRectF:
        height, width = self.box.height() / len(self.matrix.down), self.box.width() / len(self.matrix.across)
        return QRectF(self.box.x() + across * width, self.box.y() + down * height, width, height)

    def row(self, down: int) -> QRectF:
        return self.cell(down, 0).united(self.cell(down, len(self.matrix.across) - 1))

    def column(self, across: int) -> QRectF:
        return self.cell(0, across).united(self.cell(len(self.matrix.down) - 1, across))

    def place(self, at: QPointF) -> tuple[int, int] | None:
        if not self.box.contains(at):
            return None
        shares = (at.y() - self.box.y()) / self.box.height(), (at.x() - self.box.x()) / self.box.width()
        down, across = (min(int(share * n), n - 1) for share, n in zip(shares, self.matrix.values.shape, strict=True))
        return down, across

    def paint(self, painter: QPainter, theme: Theme) -> None:
        """The few largest values are all given the full colour, or they would leave none for the rest."""
        values, metrics, cell = self.matrix.values, painter.fontMetrics(), self.cell(0, 0)
        digits = min(4, int((cell.width() - 4) / metrics.horizontalAdvance("0")) - 3 + bool(values.min() >= 0))
        numbered = digits >= 2 and cell.height() >= metrics.height() - 1
        full = np.quantile(abs(values), 0.99 if values.size > 1000 else 1 if numbered else 0.9)
        alpha, negative = np.minimum(abs(values) / (full or 1), 1), values < 0
        if not numbered and cell.height() >= 4 and negative.any():
            alpha, negative = (np.repeat(array, 2 * int(cell.height() // 4), axis=0) for array in (alpha, negative))
            alpha[1::2] *= np.where(negative[1::2], 0.25, 1)
        colours = np.where(negative[..., None], rgb(theme.muted), rgb(theme.heat))
        _draw_cells(painter, self.box, np.dstack([colours, alpha * (120 if numbered else 255)]))
        painter.setPen(QColor(theme.line))
        painter.drawRect(self.box)
        painter.setPen(QColor(theme.text))
        for place, value in np.ndenumerate(values) if numbered else ():
            painter.drawText(self.cell(*place), CENTRE, _short(value, digits))

    def name_rows(self, painter: QPainter) -> None:
        """Beside them where that fits, and otherwise by a strip of their classes' colours."""
        side, line, left = self.matrix.down, painter.fontMetrics().height(), self.box.left()
        if self.cell(0, 0).height() < line - 1:
            _draw_cells(painter, QRectF(left - 9, self.box.top(), 6, self.box.height()), _strip(side.places)[:, None])
            return
        for down, (name, place) in enumerate(zip(side.names, side.places.tolist(), strict=True)):
            cell = self.cell(down, 0)
            write(painter, QRectF(0, cell.top(), left - (0.3 if place < 0 else 1.2) * line, cell.height()), name, RIGHT)
            if place >= 0:
                draw_marker(painter, place, QPointF(left - 0.6 * line, cell.center().y()), 0.6 * line)

    def name_columns(self, painter: QPainter) -> None:
        """Likewise, above them."""
        side, metrics, top = self.matrix.across, painter.fontMetrics(), self.box.top()
        line, width = metrics.height(), self.cell(0, 0).width()
        if width < min(metrics.horizontalAdvance(max(side.names, key=len)), 2.2 * line):
            _draw_cells(painter, QRectF(self.box.left(), top - 9, self.box.width(), 6), _strip(side.places)[None])
            return
        for across, name in enumerate(side.names):
            write(painter, QRectF(self.cell(0, across).left(), top - 1.1 * line, width, line), name, CENTRE)


def write(painter: QPainter, box: QRectF, text: str, alignment: Qt.AlignmentFlag) -> None:
    text = painter.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    painter.drawText(box, alignment | Qt.TextFlag.TextDontClip, text)


def _strip(places: Array) -> Array:
    return np.column_stack([palette(places), 255 * (places >= 0)])


def _draw_cells(painter: QPainter, box: QRectF, pixels: Array) -> None:
    """Enlarged here, since whoever shows an SVG would blur them; where they are too many, neighbours are averaged."""
    image, size = image_of(pixels), box.size().toSize() * 2
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(box, image.scaled(size.expandedTo(image.size())))


def _short(value: float, digits: int) -> str:
    """In no more room than a number under 10 takes with so many `digits` after its point."""
    whole = len(f"{abs(value):.0f}")
    text = f"{value:.{max(0, digits + 1 - whole)}f}" if whole <= digits + 2 else f"{value:.0e}".replace("e+0", "e")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text.replace("-", "−")
