"""A plot's key: the classes or the colour scale, then the marks of the errors and the centres."""

from fractions import Fraction

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.data.fields import figure
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.gui.widgets.theme import ramp_colour
from rbfstudio.views.scene import Scene


class Legend(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self._key: tuple[object, ...] = ()
        self.show_key(None)

    def show_key(self, scene: Scene | None, shaded: bool = False, wrong: int = 0, reach: float | None = None) -> None:
        """`reach` is the share of their widths at which the centres are outlined; None where there are no centres."""
        self._classes, self._scale = (scene.classes, scene.scale if shaded else None) if scene else ((), None)
        self._target = scene.target if scene else ""
        among = f" of {len(scene.drawn):,}" if scene and len(scene.drawn) < len(scene.values) else ""
        self.wrong = f"{wrong:,}{among} {'wrong' if self._classes else 'far off'}" * bool(wrong)
        self.setToolTip(
            "The rings are the network's errors on the table's own rows, not on held-out ones." * bool(wrong)
        )
        outlined = f", at {Fraction(reach).limit_denominator(10**4)} width" if reach and reach < 1 else ""
        self.centres = "" if reach is None else f"centres{outlined}"
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 4)

    def paintEvent(self, _event: QPaintEvent) -> None:
        metrics, theme = self.fontMetrics(), self._studio.theme
        line, middle = metrics.height(), self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def write(x: float, text: str, colour: str = theme.text, most: int = 12) -> float:
                text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, most * line)
                painter.setPen(QColor(colour))
                painter.drawText(QRectF(x, 0, (most + 1) * line, self.height()), LEFT, text)
                return x + metrics.horizontalAdvance(text) + 0.5 * line

            end: float = self.width()
            if self.centres:
                end -= metrics.horizontalAdvance(self.centres) + 1.2 * line
                painter.setPen(QPen(QColor(theme.text), 1.5))
                at = QPointF(end + 0.4 * line, middle)
                for reach in (QPointF(0.25 * line, 0), QPointF(0, 0.25 * line)):
                    painter.drawLine(at - reach, at + reach)
                write(end + line, self.centres, theme.muted, 20)
            if self.wrong:
                end -= metrics.horizontalAdvance(self.wrong) + 1.7 * line
                painter.setPen(QPen(QColor(theme.danger), 1.3))
                painter.drawEllipse(QPointF(end + 0.4 * line, middle), 0.3 * line, 0.3 * line)
                write(end + line, self.wrong, theme.muted)

            x = 0.0
            if self._scale:
                low, high = map(figure, self._scale)
                x = write(write(x, self._target, most=8) + 0.3 * line, low, theme.muted)
                length = min(8 * line, end - x - metrics.horizontalAdvance(high) - 1.5 * line)
                bar = QRectF(x, middle - 0.3 * line, max(line, length), 0.6 * line)
                colours = QLinearGradient(bar.topLeft(), bar.topRight())
                colours.setStops([(i / 5, ramp_colour(i / 5)) for i in range(6)])
                painter.fillRect(bar, colours)
                write(bar.right() + 0.5 * line, high, theme.muted)
            for place, name in enumerate(self._classes):
                left = len(self._classes) - place
                if x + min(metrics.horizontalAdvance(name), 12 * line) + (1.3 if left == 1 else 5.5) * line > end:
                    write(x, f"+{left} more", theme.muted)
                    break
                draw_marker(painter, place, QPointF(x + 0.4 * line, middle), 0.6 * line)
                x = write(x + line, name) + (0.2 * line if len(self._classes) < 10 else 0)
