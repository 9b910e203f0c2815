"""A matrix as a heat map, with its numbers where they fit."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from rbfstudio.gui.theme import Theme, image_of, rgb
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Heat:
    """`values` fill `box`. Negative ones are grey and striped, like the diagram's links."""

    values: Array
    box: QRectF

    def cell(self, down: int, across: int) -> QRectF:
        height, width = self.box.height() / self.values.shape[0], self.box.width() / self.values.shape[1]
        return QRectF(self.box.x() + across * width, self.box.y() + down * height, width, height)

    def strip(self, down: int | None = None, across: int = 0) -> QRectF:
        """A whole row, or else a whole column."""
        if not self.values.size:
            return QRectF()
        last = np.array(self.values.shape) - 1
        ends = ((0, across), (last[0], across)) if down is None else ((down, 0), (down, last[1]))
        return self.cell(*ends[0]).united(self.cell(*ends[1]))

    def place(self, at: QPointF) -> tuple[int, int] | None:
        if not (self.values.size and self.box.contains(at)):
            return None
        shares = (at.y() - self.box.y()) / self.box.height(), (at.x() - self.box.x()) / self.box.width()
        down, across = (min(int(share * n), n - 1) for share, n in zip(shares, self.values.shape, strict=True))
        return down, across

    def paint(self, painter: QPainter, theme: Theme) -> None:
        """The few largest values are all given the full colour, or they would leave none for the rest."""
        if not self.values.size:
            return
        metrics, cell, sizes = painter.fontMetrics(), self.cell(0, 0), abs(self.values)
        digits = min(4, int((cell.width() - 4) / metrics.horizontalAdvance("0")) - 3 + bool(self.values.min() >= 0))
        numbered = digits >= 2 and cell.height() >= metrics.height() - 1
        alpha = np.minimum(
            sizes / (float(np.quantile(sizes, 0.99 if sizes.size > 1000 else 1 if numbered else 0.9)) or 1), 1
        )
        negative = self.values < 0
        if not numbered and cell.height() >= 4 and negative.any():
            stripes = 2 * int(cell.height() // 4)
            alpha, negative = (np.repeat(array, stripes, axis=0) for array in (alpha, negative))
            alpha[1::2] *= np.where(negative[1::2], 0.25, 1)
        colours = np.where(negative[..., None], rgb(theme.muted), rgb(theme.heat))
        draw_cells(painter, self.box, np.dstack([colours, alpha * (120 if numbered else 255)]))
        painter.setPen(QColor(theme.line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self.box)
        painter.setPen(QColor(theme.text))
        for place, value in np.ndenumerate(self.values) if numbered else ():
            painter.drawText(self.cell(*place), Qt.AlignmentFlag.AlignCenter, _short(value, digits))


def draw_cells(painter: QPainter, box: QRectF, pixels: Array) -> None:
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
