"""The splitter that holds the network diagram above the other views."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

DEFAULT_DIAGRAM_FRACTION = 0.43
"""The diagram's part of the height, until the user moves the handle."""
_PREFERRED_VIEW_LINES = 21
"""The height, in lines of text, below which the views take space from the diagram."""
_MAX_VIEW_GROWTH = 1.25
"""The views then grow by at most this factor, so the diagram never disappears."""
_MIN_ASPECT_SIDE_BY_SIDE = 1.8
"""In a space this many times wider than high, as in a presentation, each half would be a thin strip if stacked."""
_DIAGRAM_SHARE_SIDE_BY_SIDE = 0.54
"""The diagram then gets this part of the width, since its cards hold text and a map can be any size."""
_MIN_LINES_SIDE_BY_SIDE = 55
"""The width, in heights of a line of text, that the diagram and the map need to stand side by side."""


class ViewSplitter(QSplitter):
    """Gives the diagram `diagram_fraction` of the height.

    When bars and docks leave little space, the diagram shrinks first, since it can group its units and a map cannot.
    In a wide space they stand side by side.
    """

    def __init__(self, diagram: QWidget, views: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        self._halves = diagram, views
        self.addWidget(diagram)
        self.addWidget(views)
        self.diagram_fraction = DEFAULT_DIAGRAM_FRACTION
        self.splitterMoved.connect(self._on_handle_moved)

    def divide(self, diagram_fraction: float) -> None:
        """Set the diagram's part of the height, from 0 to 1, and resize both halves."""
        self.diagram_fraction = diagram_fraction
        if self.orientation() == Qt.Orientation.Horizontal:
            share = _DIAGRAM_SHARE_SIDE_BY_SIDE
            self.setSizes([round(share * self.width()), round((1 - share) * self.width())])
            return
        available = self.height() - self.handleWidth()
        views_height = round((1 - diagram_fraction) * available)
        preferred_height = _PREFERRED_VIEW_LINES * self.fontMetrics().height()
        max_height = round(_MAX_VIEW_GROWTH * (1 - diagram_fraction) * available)
        views_height = max(views_height, min(preferred_height, max_height))
        self.setSizes([max(1, available - views_height), views_height])

    def minimumSizeHint(self) -> QSize:
        """Ask only for the width of the stacked halves, since they are stacked again when the space narrows."""
        hint = super().minimumSizeHint()
        return QSize(max(half.minimumSizeHint().width() for half in self._halves), hint.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        min_width = max(_MIN_ASPECT_SIDE_BY_SIDE * self.height(), _MIN_LINES_SIDE_BY_SIDE * self.fontMetrics().height())
        self.setOrientation(Qt.Orientation.Horizontal if self.width() > min_width else Qt.Orientation.Vertical)
        self.divide(self.diagram_fraction)

    def _on_handle_moved(self, position: int) -> None:
        if self.orientation() == Qt.Orientation.Vertical:
            self.diagram_fraction = position / self.height()
