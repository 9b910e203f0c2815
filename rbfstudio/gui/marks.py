"""A class's marker, drawn the same in the table, the diagram and the legend as on the map."""

from functools import cache

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QTransform

from rbfstudio.gui.theme import class_colour, class_marker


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
