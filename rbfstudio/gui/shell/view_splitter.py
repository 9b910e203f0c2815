"""The splitter that holds the network diagram above the other views."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

DEFAULT_DIAGRAM_FRACTION = 0.43
"""The diagram's part of the height, until the user moves the handle."""
_PREFERRED_VIEW_LINES = 21
"""The height, in lines of text, below which the views take space from the diagram."""
_MAX_VIEW_GROWTH = 1.25
"""The views then grow by at most this factor, so the diagram never disappears."""


class ViewSplitter(QSplitter):
    """Gives the diagram `diagram_fraction` of the height.

    When bars and docks leave little space, the diagram shrinks first, since it can group its units and a map cannot.
    """

    def __init__(self, diagram: QWidget, views: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        self.addWidget(diagram)
        self.addWidget(views)
        self.diagram_fraction = DEFAULT_DIAGRAM_FRACTION
        self.splitterMoved.connect(self._on_handle_moved)

    def divide(self, diagram_fraction: float) -> None:
        """Set the diagram's part of the height, from 0 to 1, and resize both halves."""
        self.diagram_fraction = diagram_fraction
        available = self.height() - self.handleWidth()
        views_height = round((1 - diagram_fraction) * available)
        preferred_height = _PREFERRED_VIEW_LINES * self.fontMetrics().height()
        max_height = round(_MAX_VIEW_GROWTH * (1 - diagram_fraction) * available)
        views_height = max(views_height, min(preferred_height, max_height))
        self.setSizes([max(1, available - views_height), views_height])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.divide(self.diagram_fraction)

    def _on_handle_moved(self, position: int) -> None:
        self.diagram_fraction = position / self.height()
