"""Drawing a matrix as a heat map, with its values and labels where they fit."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from rbfstudio.gui.theme import Theme, class_rgb, rgb, to_qimage
from rbfstudio.gui.widgets.grid import RIGHT
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.plugin.types import Array
from rbfstudio.views.matrices import Matrix

CENTRE = Qt.AlignmentFlag.AlignCenter

_MIN_DECIMALS, _MAX_DECIMALS = 2, 4
"""Values are written in the cells only if there is room for the minimum number of decimals."""
_LARGE_MATRIX_SIZE = 1000
"""A matrix with more cells than this uses the higher of the two quantiles below."""
_LARGE_MATRIX_QUANTILE, _SMALL_MATRIX_QUANTILE = 0.99, 0.9
"""Magnitudes above this quantile get the full colour, so that a few large values do not leave the rest too pale."""
_STRIPE_PERIOD = 4
"""The height in pixels of one dark and one light stripe in a negative cell."""


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A non-empty matrix that fills the rectangle `box`. Negative values are grey and striped, as in the diagram."""

    matrix: Matrix
    box: QRectF

    def cell_rect(self, row: int, column: int) -> QRectF:
        """Return the rectangle of one cell."""
        height, width = self.box.height() / len(self.matrix.rows), self.box.width() / len(self.matrix.columns)
        return QRectF(self.box.x() + column * width, self.box.y() + row * height, width, height)

    def row_rect(self, row: int) -> QRectF:
        """Return the rectangle of a whole row."""
        return self.cell_rect(row, 0).united(self.cell_rect(row, len(self.matrix.columns) - 1))

    def column_rect(self, column: int) -> QRectF:
        """Return the rectangle of a whole column."""
        return self.cell_rect(0, column).united(self.cell_rect(len(self.matrix.rows) - 1, column))

    def hit_test(self, position: QPointF) -> tuple[int, int] | None:
        """Return the row and the column of the cell at a position, or None if it is outside the heat map."""
        if not self.box.contains(position):
            return None
        rows, columns = self.matrix.values.shape
        row = int((position.y() - self.box.y()) / self.box.height() * rows)
        column = int((position.x() - self.box.x()) / self.box.width() * columns)
        return min(row, rows - 1), min(column, columns - 1)

    def paint(self, painter: QPainter, theme: Theme) -> None:
        """Draw the cells, with their values if there is room."""
        values, metrics, cell = self.matrix.values, painter.fontMetrics(), self.cell_rect(0, 0)
        characters = int((cell.width() - 4) / metrics.horizontalAdvance("0"))
        prefix = "0." if values.min() >= 0 else "−0."
        decimals = min(_MAX_DECIMALS, characters - len(prefix))
        shows_values = decimals >= _MIN_DECIMALS and cell.height() >= metrics.height() - 1
        quantile = 1 if shows_values else _SMALL_MATRIX_QUANTILE
        if values.size > _LARGE_MATRIX_SIZE:
            quantile = _LARGE_MATRIX_QUANTILE
        full_scale = np.quantile(abs(values), quantile) or 1
        alpha, is_negative = np.minimum(abs(values) / full_scale, 1), values < 0
        if not shows_values and cell.height() >= _STRIPE_PERIOD and is_negative.any():
            stripes = 2 * int(cell.height() // _STRIPE_PERIOD)
            alpha, is_negative = np.repeat(alpha, stripes, axis=0), np.repeat(is_negative, stripes, axis=0)
            alpha[1::2] *= np.where(is_negative[1::2], 0.25, 1)
        colours = np.where(is_negative[..., None], rgb(theme.muted), rgb(theme.heat))
        _draw_pixels(painter, self.box, np.dstack([colours, alpha * (120 if shows_values else 255)]))
        painter.setPen(QColor(theme.line))
        painter.drawRect(self.box)
        painter.setPen(QColor(theme.text))
        if shows_values:
            for (row, column), value in np.ndenumerate(values):
                painter.drawText(self.cell_rect(row, column), CENTRE, _format_compactly(value, decimals))

    def draw_row_labels(self, painter: QPainter) -> None:
        """Draw the rows' names on the left or, if they do not fit, a strip of their classes' colours."""
        rows, em, left = self.matrix.rows, painter.fontMetrics().height(), self.box.left()
        if self.cell_rect(0, 0).height() < em - 1:
            strip = QRectF(left - 9, self.box.top(), 6, self.box.height())
            _draw_pixels(painter, strip, _make_class_pixels(rows.class_indices)[:, None])
            return
        for row, (name, class_index) in enumerate(zip(rows.names, rows.class_indices.tolist(), strict=True)):
            cell = self.cell_rect(row, 0)
            margin = (0.3 if class_index < 0 else 1.2) * em
            draw_elided_text(painter, QRectF(0, cell.top(), left - margin, cell.height()), name, RIGHT)
            if class_index >= 0:
                draw_marker(painter, class_index, QPointF(left - 0.6 * em, cell.center().y()), 0.6 * em)

    def draw_column_labels(self, painter: QPainter) -> None:
        """Draw the columns' names above them or, if they do not fit, a strip of their classes' colours."""
        columns, metrics, top = self.matrix.columns, painter.fontMetrics(), self.box.top()
        em, width = metrics.height(), self.cell_rect(0, 0).width()
        if width < min(metrics.horizontalAdvance(max(columns.names, key=len)), 2.2 * em):
            strip = QRectF(self.box.left(), top - 9, self.box.width(), 6)
            _draw_pixels(painter, strip, _make_class_pixels(columns.class_indices)[None])
            return
        for column, name in enumerate(columns.names):
            draw_elided_text(painter, QRectF(self.cell_rect(0, column).left(), top - 1.1 * em, width, em), name, CENTRE)


def draw_elided_text(painter: QPainter, box: QRectF, text: str, alignment: Qt.AlignmentFlag) -> None:
    """Draw text on one line, shortened with an ellipsis if it is wider than `box`."""
    text = painter.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    painter.drawText(box, alignment | Qt.TextFlag.TextDontClip, text)


def _make_class_pixels(class_indices: Array) -> Array:
    """Return an RGBA pixel in each class's colour. An index of −1, for no class, gives a transparent one."""
    return np.column_stack([class_rgb(class_indices), 255 * (class_indices >= 0)])


def _draw_pixels(painter: QPainter, box: QRectF, pixels: Array) -> None:
    """Stretch an RGBA array over `box`, averaging neighbours if it has more pixels than fit.

    A small array is enlarged here first, because an SVG viewer would blur it.
    """
    image, size = to_qimage(pixels), box.size().toSize() * 2
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(box, image.scaled(size.expandedTo(image.size())))


def _format_compactly(value: float, decimals: int) -> str:
    """Format a value in no more characters than a number under 10 takes with this many decimals."""
    integer_digits = len(f"{abs(value):.0f}")
    if integer_digits <= decimals + 2:
        text = f"{value:.{max(0, decimals + 1 - integer_digits)}f}"
    else:
        text = f"{value:.0e}".replace("e+0", "e")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text.replace("-", "−")
