"""The legend above a plot."""

from fractions import Fraction

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.data.fields import format_number
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import viridis_colour
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.markers import draw_marker
from rbfstudio.views.scene import Scene

_MAX_TEXT_WIDTH = 12
"""The width at which a text is elided, in line heights (`em`)."""
_MANY_CLASSES = 10
"""From this many classes, their entries are packed more tightly."""


class Legend(QWidget):
    """One line with the classes or the colour scale on the left, and the symbols of errors and centres on the right."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self.set_contents(None)

    def set_contents(
        self, scene: Scene | None, has_colour_scale: bool = False, error_count: int = 0, radius: float | None = None
    ) -> None:
        """Choose the legend's entries.

        Parameters
        ----------
        scene
            What the plot shows, or None for an empty legend.
        has_colour_scale
            Whether the plot shows a numeric target as colour.
        error_count
            The number of rows that are ringed as errors.
        radius
            The radius of the units' outlines as a fraction of their widths: 0 if the centres have no outlines, and
            None if there are no centres.
        """
        self._classes = scene.classes if scene else ()
        self._scale = scene.colour_range if scene and has_colour_scale else None
        self._target = scene.target if scene else ""
        self._errors_text = self._centres_text = tooltip = ""
        if error_count:
            out_of = f" of {len(scene.plotted_rows):,}" if scene and len(scene.plotted_rows) < len(scene.values) else ""
            self._errors_text = f"{error_count:,}{out_of} {'wrong' if self._classes else 'far off'}"
            tooltip = "The rings are the network's errors on the table's own rows, not on held-out ones."
        self.setToolTip(tooltip)
        if radius is not None:
            self._centres_text = "centres"
            if 0 < radius < 1:
                self._centres_text += f", at {Fraction(radius).limit_denominator(10**4)} width"
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 4)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            right = self._draw_symbols(painter)
            if self._scale:
                self._draw_colour_scale(painter, self._scale, right)
            self._draw_classes(painter, right)

    def _draw_symbols(self, painter: QPainter) -> float:
        """Draw the entries of the centres and the errors at the right end, and return the x at which they begin."""
        metrics, theme = self.fontMetrics(), self._studio.theme
        em, middle = metrics.height(), self.height() / 2
        x: float = self.width()
        if self._centres_text:
            x -= metrics.horizontalAdvance(self._centres_text) + 1.2 * em
            painter.setPen(QPen(QColor(theme.text), 1.5))
            centre = QPointF(x + 0.4 * em, middle)
            for arm in (QPointF(0.25 * em, 0), QPointF(0, 0.25 * em)):
                painter.drawLine(centre - arm, centre + arm)
            self._draw_text(painter, x + em, self._centres_text, theme.muted, max_width=20)
        if self._errors_text:
            x -= metrics.horizontalAdvance(self._errors_text) + 1.7 * em
            painter.setPen(QPen(QColor(theme.danger), 1.3))
            painter.drawEllipse(QPointF(x + 0.4 * em, middle), 0.3 * em, 0.3 * em)
            self._draw_text(painter, x + em, self._errors_text, theme.muted)
        return x

    def _draw_colour_scale(self, painter: QPainter, scale: tuple[float, float], right: float) -> None:
        """Draw the target's name and a colour bar between its two limits, ending before `right`."""
        metrics, theme = self.fontMetrics(), self._studio.theme
        em, middle = metrics.height(), self.height() / 2
        low, high = map(format_number, scale)
        x = self._draw_text(painter, 0, self._target, theme.text, max_width=8)
        x = self._draw_text(painter, x + 0.3 * em, low, theme.muted)
        length = min(8 * em, right - x - metrics.horizontalAdvance(high) - 1.5 * em)
        bar = QRectF(x, middle - 0.3 * em, max(em, length), 0.6 * em)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        gradient.setStops([(i / 5, viridis_colour(i / 5)) for i in range(6)])
        painter.fillRect(bar, gradient)
        self._draw_text(painter, bar.right() + 0.5 * em, high, theme.muted)

    def _draw_classes(self, painter: QPainter, right: float) -> None:
        """Draw the marker and the name of each class that fits before `right`, then the number of the others."""
        metrics, theme = self.fontMetrics(), self._studio.theme
        em, middle = metrics.height(), self.height() / 2
        x = 0.0
        for index, name in enumerate(self._classes):
            remaining = len(self._classes) - index
            name_width = min(metrics.horizontalAdvance(name), _MAX_TEXT_WIDTH * em)
            # Every entry but the last must leave room for "+n more".
            extra_width = (1.3 if remaining == 1 else 5.5) * em
            if x + name_width + extra_width > right:
                self._draw_text(painter, x, f"+{remaining} more", theme.muted)
                break
            draw_marker(painter, index, QPointF(x + 0.4 * em, middle), 0.6 * em)
            x = self._draw_text(painter, x + em, name, theme.text)
            if len(self._classes) < _MANY_CLASSES:
                x += 0.2 * em

    def _draw_text(
        self, painter: QPainter, x: float, text: str, colour: str, max_width: int = _MAX_TEXT_WIDTH
    ) -> float:
        """Draw text at `x`, elided to `max_width` line heights, and return the x at which the next entry can begin."""
        metrics = self.fontMetrics()
        em = metrics.height()
        text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, max_width * em)
        painter.setPen(QColor(colour))
        painter.drawText(QRectF(x, 0, (max_width + 1) * em, self.height()), LEFT, text)
        return x + metrics.horizontalAdvance(text) + 0.5 * em
