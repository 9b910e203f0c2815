"""What the pages under the diagram share."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from rbfstudio.gui.controllers.studio import Studio


class View(QFrame):
    """It follows the studio's sight, but only while it can be seen. Its `controls` stand beside the tabs."""

    def __init__(self, studio: Studio, name: str) -> None:
        super().__init__()
        self._studio, self._view_state = studio, studio.view_state
        self.setAccessibleName(name)
        self.controls = QWidget()
        for signal in (studio.view_state.changed, studio.restyled):
            signal.connect(lambda: self.draw() if self.isVisible() else None)
        studio.selected.connect(lambda: self.draw_selected() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def draw_selected(self) -> None:
        self.draw()
