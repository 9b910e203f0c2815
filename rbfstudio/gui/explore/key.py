"""The key under a view of the Explore page. A click on a layer's entry hides or shows that layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QHelpEvent, QLinearGradient, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.painting import SMALL_TEXT, draw_dot, elide, make_pen, scale_font
from rbfstudio.gui.theme import viridis_colour, with_alpha
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.markers import draw_marker

Symbol = Literal["", "line", "thin line", "dashes", "patch", "dot", "handle", "marker", "scale"]
_SYMBOL_WIDTHS: dict[Symbol, float] = {"": 0, "dot": 0.6, "handle": 0.8, "marker": 0.7, "scale": 7}
_SYMBOL_WIDTH, _MAX_TEXT_WIDTH = 1.2, 16
"""These lengths, and those above, are in line heights."""


@dataclass(frozen=True)
class Entry:
    """A symbol and its text.

    Attributes
    ----------
    colour
        The symbol's colour or, for a marker, the index of its class.
    layer, is_on
        The layer that a click hides or shows, if any, and whether it is shown.
    """

    symbol: Symbol
    text: str
    colour: QColor | int = 0
    tooltip: str = ""
    layer: str = ""
    is_on: bool = True


class Key(QWidget):
    """One line of entries. Those that do not fit are left out."""

    clicked = Signal(str)
    """The entry of this layer has been clicked."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Key", mouseTracking=True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self.entries: Sequence[Entry] = ()

    def set_entries(self, entries: Sequence[Entry]) -> None:
        """Replace the entries."""
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleDescription(", ".join(entry.text for entry in entries))
            self.update()

    def lay_out(self) -> list[tuple[Entry, str, QRectF]]:
        """Return each entry that fits, with its text as it is drawn and its rectangle."""
        font = scale_font(self.font(), SMALL_TEXT)
        metrics, x, placed = QFontMetricsF(font), 0.0, []
        em = metrics.height()
        for entry in self.entries:
            x -= 0.7 * em if entry.symbol == "scale" else 0  # The text before a scale names its low end.
            text = elide(entry.text, font, _MAX_TEXT_WIDTH * em)
            box = QRectF(x, 0, self._measure_symbol(entry, em) + metrics.horizontalAdvance(text) + 1, self.height())
            if box.right() <= self.width():
                placed.append((entry, text, box))
                x = box.right() + em
        return placed

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            entry = self._find_entry(QPointF(event.pos()))
            hint = f"\nClick to {'hide' if entry.is_on else 'show'}." if entry.layer else ""
            QToolTip.showText(event.globalPos(), escape_html(entry.tooltip + hint), self)
            return True
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.Polish):
            self.setFixedHeight(self.fontMetrics().height() + 2)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_layer = self._find_entry(event.position()).layer
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_layer else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (layer := self._find_entry(event.position()).layer):
            self.clicked.emit(layer)

    def paintEvent(self, _event: QPaintEvent) -> None:
        font = scale_font(self.font(), SMALL_TEXT)
        em = QFontMetricsF(font).height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, text, box in self.lay_out():
                painter.setOpacity(1 if entry.is_on else 0.45)
                width = _SYMBOL_WIDTHS.get(entry.symbol, _SYMBOL_WIDTH) * em
                self._draw_symbol(painter, entry, QRectF(box.left(), box.center().y() - 0.35 * em, width, 0.7 * em))
                font.setStrikeOut(not entry.is_on)
                painter.setFont(font)
                painter.setPen(QColor(self._studio.theme.muted))
                painter.drawText(box.adjusted(self._measure_symbol(entry, em), 0, em, 0), LEFT, text)

    def _draw_symbol(self, painter: QPainter, entry: Entry, box: QRectF) -> None:
        theme, middle = self._studio.theme, box.center()
        ends = QPointF(box.left(), middle.y()), QPointF(box.right(), middle.y())
        if entry.symbol == "scale":
            gradient = QLinearGradient(*ends)
            gradient.setStops([(i / 10, viridis_colour(i / 10)) for i in range(11)])
            painter.fillRect(box, gradient)
        elif isinstance(entry.colour, int):
            if entry.symbol == "marker":
                draw_marker(painter, entry.colour, middle, 0.9 * box.width())
        elif entry.symbol == "patch":
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(entry.colour)
            painter.drawRoundedRect(box, 2, 2)
        elif entry.symbol == "dot":
            draw_dot(painter, middle, box.width() / 3, entry.colour, with_alpha(entry.colour, 0))
        elif entry.symbol == "handle":
            draw_dot(painter, middle, box.width() / 2.4, "white", entry.colour)
        else:
            width = theme.zoom * {"line": 2.2, "dashes": 1.5}.get(entry.symbol, 1.0)
            if entry.symbol == "dashes":
                painter.fillRect(box, theme.frame)
            painter.setPen(make_pen(entry.colour, width, (2.5, 2) if entry.symbol == "dashes" else ()))
            painter.drawLine(*ends)

    def _measure_symbol(self, entry: Entry, em: float) -> float:
        """Return the room before an entry's text."""
        return (_SYMBOL_WIDTHS.get(entry.symbol, _SYMBOL_WIDTH) + 0.35) * em if entry.symbol else 0

    def _find_entry(self, position: QPointF) -> Entry:
        return next((entry for entry, _, box in self.lay_out() if box.contains(position)), Entry("", ""))
