"""The markers of classes and the colours of units, which are the same in every view."""

from functools import cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QTransform

from rbfstudio.gui.theme import Theme, class_colour, class_marker, class_rgb, rgb, scale_to_unit, viridis_rgb
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Units

# These factors make the shapes look equally large. The keys are pyqtgraph's symbols.
_MARKER_SCALES = {"o": 1.0, "s": 0.88, "p": 1.12, "star": 1.4}
_DEFAULT_MARKER_SCALE = 1.15

# Each end of the colour map is hard to see on either the light or the dark background. So units use only a part of
# it, mixed with some of the text's colour.
_COLOUR_MAP_START = 0.1
_COLOUR_MAP_SPAN = 0.85
_TEXT_COLOUR_FRACTION = 0.2


def draw_marker(painter: QPainter, class_index: int, centre: QPointF, size: float) -> None:
    """Draw a class's marker, about `size` pixels wide."""
    size *= marker_scale(class_index)
    transform = QTransform(size, 0, 0, size, centre.x(), centre.y())
    painter.fillPath(transform.map(Symbols[class_marker(class_index)]), class_colour(class_index))


def marker_scale(class_index: int) -> float:
    """Return the factor that makes a class's marker look as large as the others."""
    return _MARKER_SCALES.get(class_marker(class_index), _DEFAULT_MARKER_SCALE)


@cache
def marker_icon(class_index: int) -> QIcon:
    """Return a class's marker as an icon."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, class_index, QPointF(24, 24), 26)
    return QIcon(pixmap)


def unit_colours(units: Units, scene: Scene, theme: Theme) -> Array:
    """Return the RGB colour of each unit, shape (units, 3): that of its class, or of the output at its centre."""
    if units.has_classes:
        return class_rgb(units.centre_predictions)
    if units.learned == "weights" and scene.model and scene.colour_range:
        colours = viridis_rgb(
            _COLOUR_MAP_START + _COLOUR_MAP_SPAN * scale_to_unit(units.centre_predictions, scene.colour_range)
        )
        return (1 - _TEXT_COLOUR_FRACTION) * colours + _TEXT_COLOUR_FRACTION * rgb(theme.text)
    return np.tile(rgb(theme.accent), (units.count, 1))
