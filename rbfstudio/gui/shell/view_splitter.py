"""The diagram above the other views."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget


class ViewSplitter(QSplitter):
    """The diagram has its `share` of the height. When bars and docks leave little, it gives way first, since it can
    group its units and a map cannot shrink.
    """

    def __init__(self, diagram: QWidget, views: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        self.addWidget(diagram)
        self.addWidget(views)
        self.share = 0.43
        self.splitterMoved.connect(self._on_move)

    def divide(self, share: float) -> None:
        self.share, room = share, self.height() - self.handleWidth()
        below = max(round((1 - share) * room), min(21 * self.fontMetrics().height(), round(1.25 * (1 - share) * room)))
        self.setSizes([max(1, room - below), below])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.divide(self.share)

    def _on_move(self, position: int) -> None:
        self.share = position / self.height()
