"""The map's key: the classes or the colour scale, then the centres' mark."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.data.fields import figure
from rbfstudio.gui.grid import LEFT
from rbfstudio.gui.marks import draw_marker
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.theme import ramp_colour
from rbfstudio.model.plane import Span


class Legend(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self.scale: Span | None = None

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 4)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not (scene := self._studio.scene):
            return
        metrics, theme, line, middle = (
            self.fontMetrics(),
            self._studio.theme,
            self.fontMetrics().height(),
            self.height() / 2,
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def write(x: float, text: str, colour: str = theme.text) -> float:
                text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, 12 * line)
                painter.setPen(QColor(colour))
                painter.drawText(QRectF(x, 0, 13 * line, self.height()), LEFT, text)
                return x + metrics.horizontalAdvance(text) + 0.5 * line

            end: float = self.width()
            if scene.model and scene.model.network.units:
                end -= metrics.horizontalAdvance("centres") + 1.4 * line
                painter.setPen(QPen(QColor(theme.text), 1.5))
                for reach in (QPointF(0.25 * line, 0), QPointF(0, 0.25 * line)):
                    painter.drawLine(
                        QPointF(end + 0.4 * line, middle) - reach, QPointF(end + 0.4 * line, middle) + reach
                    )
                write(end + line, "centres")

            x = 0.0
            if self.scale:
                x = write(
                    write(x, "".join(scene.table.names("target")[:1])) + 0.3 * line, figure(self.scale[0]), theme.muted
                )
                bar = QRectF(x, middle - 0.3 * line, 8 * line, 0.6 * line)
                colours = QLinearGradient(bar.topLeft(), bar.topRight())
                colours.setStops([(i / 5, ramp_colour(i / 5)) for i in range(6)])
                painter.fillRect(bar, colours)
                write(bar.right() + 0.5 * line, figure(self.scale[1]), theme.muted)
            for place, name in enumerate(scene.classes):
                left = len(scene.classes) - place
                if x + min(metrics.horizontalAdvance(name), 12 * line) + (2 if left == 1 else 6.5) * line > end:
                    write(x, f"+{left} more", theme.muted)
                    break
                draw_marker(painter, place, QPointF(x + 0.4 * line, middle), 0.6 * line)
                x = write(x + line, name) + (0.4 * line if len(scene.classes) < 10 else 0)
