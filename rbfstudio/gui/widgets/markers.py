"""A class's marker and a unit's colour, the same in every view."""

from functools import cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QTransform

from rbfstudio.gui.widgets.theme import Theme, class_colour, class_marker, palette, ramp, rgb, share
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Units


def draw_marker(painter: QPainter, place: int, at: QPointF, size: float) -> None:
    size *= marker_scale(place)
    painter.fillPath(
        QTransform(size, 0, 0, size, at.x(), at.y()).map(Symbols[class_marker(place)]), class_colour(place)
    )


def marker_scale(place: int) -> float:
    """What makes the shapes look equally heavy."""
    return {"o": 1.0, "s": 0.88, "p": 1.12, "star": 1.4}.get(class_marker(place), 1.15)


@cache
def marker_icon(place: int) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, place, QPointF(24, 24), 26)
    return QIcon(pixmap)


def unit_colours(units: Units, scene: Scene, theme: Theme) -> Array:
    """Red, green and blue for each unit: its class's, or the map's for the output at its centre."""
    if units.classed:
        return palette(units.leaning)
    if units.learned == "weights" and scene.model and scene.scale:
        # Drawn towards the text's colour, since each end of the ramp is lost on one background or the other.
        return 0.8 * ramp(0.1 + 0.85 * share(units.leaning, scene.scale)) + 0.2 * rgb(theme.text)
    return np.tile(rgb(theme.accent), (units.count, 1))
