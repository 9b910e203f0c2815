"""The small picture of an input's learned curve: how the mean prediction changes along that column."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from rbfstudio.gui.theme import Theme, class_colour, with_alpha
from rbfstudio.views.summary.inputs import InputEffect, find_notable_class
from rbfstudio.views.units import Units

_MAX_LINES = 3
"""Of more outputs than this, only those that the input moves most have a line."""


def draw_curve(painter: QPainter, theme: Theme, box: QRectF, units: Units, effect: InputEffect, value: float) -> None:
    """Draw a number's curve as a line, and a category's as a bar for each level, above or below their mean.

    The height follows the root of the input's importance, so a weak input is flatter but its shape still shows.
    A band marks the current `value`, unless that is NaN.
    """
    painter.setPen(QPen(QColor(theme.border), 1))
    painter.setBrush(QColor(theme.surface))
    painter.drawRoundedRect(box, 3, 3)
    if len(effect.grid) < 2:
        return
    labels, area = units.model.target.labels, box.adjusted(4, 3, -4, -3)
    if effect.field.levels:
        positions = (np.arange(len(effect.grid)) + 0.5) / len(effect.grid)
    else:
        positions = (effect.grid - effect.grid[0]) / np.ptp(effect.grid)
    x = area.left() + area.width() * positions
    if value in effect.grid or not (effect.field.levels or np.isnan(value)):
        band = QRectF(np.interp(value, effect.grid, x) - 1, box.top() + 1, 2, box.height() - 2)
        painter.fillRect(band, with_alpha(theme.text, 0.45))
    swings = np.ptp(effect.curve, axis=0)
    outputs = np.argsort(-swings)[: 1 if effect.field.levels else _MAX_LINES].tolist()
    if len(labels) == 2:
        outputs = [find_notable_class(units.model)]
    height = area.height() * (effect.swing / (max(other.swing for other in units.inputs) or 1)) ** 0.5
    for output in reversed(outputs):
        curve, colour = effect.curve[:, output], class_colour(output) if labels else QColor(theme.accent)
        swing = swings.max() if labels else swings[output]
        y = area.center().y() - height * (curve - (curve.max() + curve.min()) / 2) / (swing or 1)
        if effect.field.levels:
            step, base = area.width() / len(y), y.mean()
            for middle, top in zip(x, y, strict=True):
                bar = QRectF(middle - 0.35 * step, min(top, base), 0.7 * step, max(1, abs(top - base)))
                painter.fillRect(bar, colour)
        else:
            painter.setPen(QPen(colour, 1.5 * theme.zoom, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(list(map(QPointF, x, y)))
