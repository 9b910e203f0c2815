"""A chart whose points can be chosen with the mouse or the arrow keys."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.plugin.types import Array

_STEPS_BY_KEY: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class PointChart(PlotCard):
    """A click, or a drag along the chart, chooses the nearest of `points`, whose shape is (points, 2).

    Attributes
    ----------
    chosen
        The index of the chosen point, from which the arrow keys step.
    """

    point_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.points: Array = np.empty((0, 2))
        self.chosen = -1
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.viewport().installEventFilter(self)

    def eventFilter(self, _viewport: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent) and Qt.MouseButton.LeftButton in event.buttons() | event.button()):
            return False
        is_press = event.type() == QEvent.Type.MouseButtonPress
        if len(self.points) and (is_press or event.type() == QEvent.Type.MouseMove):
            self.setFocus()
            nearest = self._find_nearest(event.position())
            if is_press or nearest != self.chosen:
                self.point_chosen.emit(nearest)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if len(self.points) and event.key() in _STEPS_BY_KEY:
            order = np.argsort(self.points[:, 0], kind="stable").tolist()
            place = order.index(self.chosen) + _STEPS_BY_KEY[event.key()] if self.chosen in order else 0
            self.point_chosen.emit(order[min(max(place, 0), len(order) - 1)])
        else:
            super().keyPressEvent(event)

    def _find_nearest(self, pixel: QPointF) -> int:
        box = self.plot.getViewBox()
        pointer = box.mapSceneToView(self.plot.mapToScene(pixel.toPoint())).toTuple()
        return int(np.hypot(*((self.points - pointer) / box.viewPixelSize()).T).argmin())
