"""The caption under a plot."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy


class Caption(QLabel):
    """A label that is never cut off. Of several wordings it shows the fullest that is no taller than the shortest."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "hint")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_wordings([""])

    def set_wordings(self, wordings: Sequence[str]) -> None:
        """Set the texts to choose from, from the fullest to the shortest."""
        self._wordings = wordings
        self._choose_wording()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._choose_wording()

    def _choose_wording(self) -> None:
        area, metrics = QRect(0, 0, self.contentsRect().width(), 0), self.fontMetrics()
        heights = [metrics.boundingRect(area, Qt.TextFlag.TextWordWrap, text).height() for text in self._wordings]
        self.setText(self._wordings[heights.index(min(heights))])
        self.setFixedHeight(min(heights) if self.text() else 0)
