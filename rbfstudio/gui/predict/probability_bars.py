"""The probabilities of a few classes, as bars."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import class_colour
from rbfstudio.gui.widgets.grid import LEFT, RIGHT

_MAX_NAME_FRACTION = 0.4
"""The most of the width that the classes' names may take."""
_GAP = 10


class ProbabilityBars(QWidget):
    """A line for each class: its name, a bar in its colour, and its probability."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Probabilities")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self.bars: Sequence[tuple[int, str, float | None]] = ()
        self.thresholds: Mapping[int, float] = {}

    def display(self, bars: Sequence[tuple[int, str, float | None]], thresholds: Mapping[int, float]) -> None:
        """Show the classes, each given as its index, its name and its probability, or None if that is unknown.

        `thresholds` are the probabilities that a class must pass to be predicted, by its index. Each gets a mark.
        """
        self.bars, self.thresholds = bars, thresholds
        self.setAccessibleDescription(", ".join(f"{name}: {share:.1%}" for _, name, share in bars if share is not None))
        self.setVisible(bool(bars))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, len(self.bars) * (self.fontMetrics().height() + 6))

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw each bar on a track that stands for 100%."""
        if not self.bars:
            return
        metrics, theme, height = self.fontMetrics(), self._studio.theme, self.height() / len(self.bars)
        longest_name = max(metrics.horizontalAdvance(name) for _, name, _ in self.bars) + 1
        name_width = min(longest_name, round(_MAX_NAME_FRACTION * self.width()))
        track_width = self.width() - name_width - metrics.horizontalAdvance("100.0%") - 2 * _GAP
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for i, (class_index, name, share) in enumerate(self.bars):
                line = QRectF(0, i * height, self.width(), height)
                painter.setPen(QColor(theme.text))
                painter.drawText(line, LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_width))
                painter.drawText(line, RIGHT, "" if share is None else f"{share:.1%}")
                painter.setPen(Qt.PenStyle.NoPen)
                for colour, width in (
                    (QColor(theme.line), track_width),
                    (class_colour(class_index), (share or 0) * track_width),
                ):
                    painter.setBrush(colour)
                    painter.drawRoundedRect(QRectF(name_width + _GAP, line.center().y() - 4, width, 8), 4, 4)
                if class_index in self.thresholds:
                    x = name_width + _GAP + self.thresholds[class_index] * track_width
                    painter.fillRect(QRectF(x - 1, line.center().y() - 7, 2, 14), QColor(theme.text))
