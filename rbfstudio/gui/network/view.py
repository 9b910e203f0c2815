"""The base class of the views under the diagram. To add one, subclass it and list it in `tabs.py`."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import icon, with_properties


class NetworkView(QFrame):
    """A view that redraws itself when the view state, the theme or the selection changes, but only while visible.

    Attributes
    ----------
    controls
        A widget for the view's own controls, which is shown beside the tabs.
    """

    def __init__(self, studio: Studio, name: str) -> None:
        super().__init__()
        self._studio, self._view_state = studio, studio.view_state
        self.setAccessibleName(name)
        self.controls = QWidget()
        for signal in (studio.view_state.changed, studio.theme_changed):
            signal.connect(lambda: self.draw() if self.isVisible() else None)
        studio.selection_changed.connect(lambda: self.draw_selected() if self.isVisible() else None)

    def _make_fit_button(self, fit: Callable[[], None]) -> QToolButton:
        """Make the button that undoes a pan or a zoom."""
        tip = "Zoom to fit all the rows. Drag the plot to move it; scroll to zoom."
        button = with_properties(QToolButton(self.controls), accessibleName="Zoom to fit", toolTip=tip)

        def restyle() -> None:
            button.setIcon(icon("corners-out", self._studio.theme))
            button.setIconSize(QSize(16, 16) * self._studio.theme.zoom)

        restyle()
        self._studio.theme_changed.connect(restyle)
        button.clicked.connect(fit)
        return button

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.draw()

    def draw(self) -> None:
        """Redraw everything from the current view state."""
        raise NotImplementedError

    def draw_selected(self) -> None:
        """Redraw after a change of selection. Override this if it can be cheaper than a full redraw."""
        self.draw()
