"""A list of shares as horizontal bars, each of which can be clicked."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.painting import elide, make_pen, scale_font
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.views.explore.shares import Bar, format_share

PALE_OPACITY = 0.35
_MIN_SCALE = 0.05
"""The width stands for at least this share."""
_MAX_NAME_SHARE, _MAX_PAIR_SHARE = 0.45, 0.68
"""The names of inputs, and those of pairs, take at most these fractions of the width."""


class ShareBars(QWidget):
    """A name, a bar and a percentage on each line.

    Attributes
    ----------
    selected
        The columns of the bar that is highlighted.
    """

    activated = Signal(tuple)
    """The bar of these columns has been clicked, or chosen with the keyboard."""

    def __init__(self, studio: Studio, name: str, hint: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self._studio, self._hint = studio, hint
        self.bars: Sequence[Bar] = ()
        self.selected: frozenset[str] = frozenset()
        self._others: Sequence[Bar] = ()
        self._colour, self._line_height = QColor(), 0.0
        self._current: int | None = None

    def display(self, bars: Sequence[Bar], others: Sequence[Bar], colour: QColor, line_height: float) -> None:
        """Show these bars, on a scale that fits the `others` too, so that the two lists can be compared."""
        self.bars, self._others, self._colour, self._current = bars, others, colour, None
        self._line_height = line_height
        self.updateGeometry()
        self.setAccessibleDescription(", ".join(f"{bar.text} {format_share(bar.total)}" for bar in bars))
        self.update()

    def select(self, columns: Sequence[str]) -> None:
        """Highlight the bar of these columns, if there is one."""
        self.selected = frozenset(columns)
        self.update()

    def locate(self, index: int) -> QRectF:
        """Return the rectangle of a bar's line."""
        height = self.height() / len(self.bars)
        return QRectF(0, index * height, self.width(), height)

    def sizeHint(self) -> QSize:
        return QSize(0, int(self._line_height * len(self.bars)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = self._find_bar(QPointF(event.pos()))
            text = "" if index is None else f"{_explain(self.bars[index])}\n{self._hint}"
            QToolTip.showText(event.globalPos(), escape_html(text), self)
            return True
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._set_current(None)
        elif event.type() == QEvent.Type.FocusIn and self.bars:
            self._set_current(0)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_current(self._find_bar(event.position()))
        self.setCursor(Qt.CursorShape.ArrowCursor if self._current is None else Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._find_bar(event.position())) is not None:
            self.activated.emit(self.bars[index].columns)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        count, current = sum(bool(bar.columns) for bar in self.bars), self._current or 0
        if count and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._set_current((current + (1 if event.key() == Qt.Key.Key_Down else -1)) % count)
        elif count and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.activated.emit(self.bars[current].columns)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, font = self._studio.theme, self.font()
        bold = scale_font(font, is_bold=True)
        em, (start, scale) = QFontMetricsF(bold).height(), self._measure_scale(QFontMetricsF(bold))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for i, bar in enumerate(self.bars):
                line, is_selected = self.locate(i), bool(bar.columns) and self.selected == set(bar.columns)
                if is_selected or i == self._current:
                    is_focused = i == self._current and self.hasFocus()
                    painter.setPen(make_pen(theme.accent) if is_focused else Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(theme.tint if is_selected else theme.frame))
                    painter.drawRoundedRect(line.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
                painter.setPen(Qt.PenStyle.NoPen)
                thickness = min(0.58 * line.height(), em)
                colour = self._colour if bar.columns else QColor(theme.faint)
                for share, opacity in ((bar.total, PALE_OPACITY), (bar.first, 1)):
                    painter.setBrush(with_alpha(colour, opacity))
                    box = QRectF(start, line.center().y() - thickness / 2, scale * share, thickness)
                    painter.drawRoundedRect(box, 2.5, 2.5)
                painter.setFont(bold if is_selected else font)
                painter.setPen(QColor(theme.text if bar.columns else theme.muted))
                painter.drawText(
                    line.adjusted(0.35 * em, 0, 0, 0), LEFT, _fit_names(bar, painter.font(), start - 0.7 * em)
                )
                painter.setFont(font)
                painter.setPen(QColor(theme.muted))
                end = start + scale * bar.total + 0.35 * em
                painter.drawText(line.adjusted(end, 0, 0, 0), LEFT, format_share(bar.total))

    def _measure_scale(self, metrics: QFontMetricsF) -> tuple[float, float]:
        """Return where the bars start, and the length of a share of 1, at which this list and the other both fit."""
        em = metrics.height()

        def measure_names(bars: Sequence[Bar]) -> float:
            widest = max((metrics.horizontalAdvance(bar.text) for bar in bars), default=0)
            return min(
                widest + em, (_MAX_PAIR_SHARE if bars and bars[0].columns[1:] else _MAX_NAME_SHARE) * self.width()
            )

        scale = min(
            (self.width() - 3.2 * em - measure_names(bars)) / max([bar.total for bar in bars] + [_MIN_SCALE])
            for bars in (self.bars, self._others)
        )
        return measure_names(self.bars), scale

    def _find_bar(self, point: QPointF) -> int | None:
        return next((i for i, bar in enumerate(self.bars) if bar.columns and self.locate(i).contains(point)), None)

    def _set_current(self, index: int | None) -> None:
        self._current = index
        self.update()


def _fit_names(bar: Bar, font: QFont, width: float) -> str:
    """Return a bar's text. If a pair's is too wide, each of its names is shortened."""
    if len(bar.columns) < 2 or QFontMetricsF(font).horizontalAdvance(bar.text) <= width:
        return elide(bar.text, font, width)
    room = (width - QFontMetricsF(font).horizontalAdvance(" × ")) / 2
    return " × ".join(elide(name, font, room) for name in bar.columns)


def _explain(bar: Bar) -> str:
    if len(bar.columns) > 1:
        return f"{bar.text}: {bar.total:.1%} of the variance, beyond what each causes on its own"
    return f"{bar.text}: {bar.first:.1%} of the variance on its own, and {bar.total:.1%} with its interactions"
