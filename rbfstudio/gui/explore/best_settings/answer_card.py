"""One answer: what it achieves, each prediction with its interval, and the settings that give it."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.painting import choose_response_colour, draw_dot, draw_pill, elide, make_pen, scale_font
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import escape_html, with_properties
from rbfstudio.gui.widgets.grid import LEFT, RIGHT
from rbfstudio.views.explore.answers import Answer, Answers, Prediction

# Sizes are in lines of text.
_PADDING, _HEADLINE, _LINE, _GAP = 0.45, 1.4, 1.2, 0.5
_HEADLINE_SCALE = 1.15
_MIN_HALF = 0.35
"""Where two texts share a width, each gets at least this part of it."""
_MIN_BAR = 2.5
"""A prediction's name is elided, so as to leave its bar at least this long."""


class AnswerCard(QAbstractButton):
    """A button that shows an answer. While it is checked, it lists the inputs in two columns instead of one line.

    Parameters
    ----------
    rank
        The text before the headline, such as "1".
    """

    def __init__(self, studio: Studio, answers: Answers, index: int, rank: str) -> None:
        super().__init__()
        self._studio, self._answers = studio, answers
        with_properties(self, checkable=True, autoExclusive=True, cursor=Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.display(index, rank)
        self.toggled.connect(self.updateGeometry)

    @property
    def answer(self) -> Answer:
        """The answer on show."""
        return self._answers.answers[self.index]

    def display(self, index: int, rank: str) -> None:
        """Show another of the answers."""
        self.index, self._rank = index, rank
        answer, level = self.answer, self._answers.level
        lines = [
            f"{each.name} {each.value}" + (f" ({level:.0%} interval: {each.interval})" if each.interval else "")
            for each in answer.predictions
        ]
        text = "\n".join([*lines, *map(" = ".join, answer.inputs)])
        self.setAccessibleName(f"Answer {index + 1}: {answer.headline}")
        with_properties(self, accessibleDescription=text, toolTip=escape_html(text))
        self.update()

    def sizeHint(self) -> QSize:
        input_lines = (len(self.answer.inputs) + 1) // 2 if self.isChecked() else 1
        lines = 2 * _PADDING + _HEADLINE + _LINE * (len(self.answer.predictions) + input_lines)
        return QSize(0, round((lines + _GAP * self.isChecked()) * self.fontMetrics().height()))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        self.updateGeometry()

    def paintEvent(self, _event: QPaintEvent) -> None:
        theme, em = self._studio.theme, self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_outlined = self.isChecked() or self.hasFocus()
            painter.setPen(QPen(QColor(theme.accent if is_outlined else theme.line), 1 + self.hasFocus() / 2))
            painter.setBrush(QColor(theme.tint if self.isChecked() or self.underMouse() else theme.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.75, 0.75, -0.75, -0.75), 7, 7)
            line = QRectF(_GAP * em + 2, _PADDING * em, self.width() - 2 * _GAP * em - 4, _HEADLINE * em)
            self._paint_headline(painter, QRectF(line))
            line = QRectF(line.left(), line.bottom(), line.width(), _LINE * em)
            for prediction in self.answer.predictions:
                self._paint_prediction(painter, line, prediction)
                line.translate(0, line.height())
            self._paint_inputs(painter, line)

    def _write(self, painter: QPainter, box: QRectF, text: str, colour: str, side: Qt.AlignmentFlag = LEFT) -> None:
        painter.setPen(QColor(colour))
        painter.drawText(box, side, elide(text, painter.font(), box.width() + 1))

    def _measure(self, text: str, font: QFont | None = None) -> float:
        return QFontMetricsF(font or self.font()).horizontalAdvance(text)

    def _paint_headline(self, painter: QPainter, line: QRectF) -> None:
        theme, em = self._studio.theme, self.fontMetrics().height()
        pill = QRectF(line.left(), line.center().y() - 0.55 * em, 0, 1.1 * em)
        if self._rank:
            pill.setWidth(self._measure(self._rank) + 0.7 * em)
            fill, ink = (theme.accent, "white") if self.isChecked() else (theme.line, theme.muted)
            draw_pill(painter, pill, self._rank, fill, ink)
            line.setLeft(pill.right() + _GAP * em)
        if self.answer.is_outside:
            pill.setWidth(self._measure("outside the data") + 0.7 * em)
            pill.moveRight(line.right())
            draw_pill(painter, pill, "outside the data", theme.caution, theme.text)
            line.setRight(pill.left() - _GAP * em)
        font = scale_font(self.font(), _HEADLINE_SCALE, is_bold=True)
        if self._measure(self.answer.headline, font) > line.width():
            font = scale_font(self.font(), is_bold=True)
        painter.setFont(font)
        self._write(painter, line, self.answer.headline, theme.text)
        painter.setFont(self.font())

    def _paint_prediction(self, painter: QPainter, line: QRectF, prediction: Prediction) -> None:
        """Paint a response's name and value, a bar for its interval with a tick at each limit, and the interval."""
        theme, em = self._studio.theme, self.fontMetrics().height()
        # The columns are as wide as in any answer, so that the bars of all the cards can be compared.
        every = [each for answer in self._answers.answers for each in answer.predictions]
        name_width, value_width, interval_width = (
            max(self._measure(getattr(each, part)) for each in every) for part in ("name", "value", "interval")
        )
        gap = _GAP * em
        name_width = max(em, min(name_width, line.width() - value_width - interval_width - 3 * gap - _MIN_BAR * em))
        value_box = QRectF(line.left() + name_width + gap, line.top(), value_width, line.height())
        if len(self.answer.predictions) == 1 and self.answer.headline == f"{prediction.name} {prediction.value}":
            value_box.moveRight(line.left() - gap)  # The headline has said it, so the bar gets the room.
        else:
            name_box = QRectF(line.left(), line.top(), name_width, line.height())
            self._write(painter, name_box, prediction.name, theme.muted)
            self._write(painter, value_box, prediction.value, theme.text, RIGHT)
        self._write(painter, line, prediction.interval, theme.muted, RIGHT)

        left, right, y = value_box.right() + 1.5 * gap, line.right() - interval_width - 1.5 * gap, line.center().y()
        colour = choose_response_colour(theme, prediction.response, self._answers.has_classes)
        low, middle, high = (QPointF(left + place * (right - left), y) for place in prediction.places)
        painter.setPen(make_pen(theme.border))
        painter.drawLine(QPointF(left, y), QPointF(right, y))
        painter.setPen(QPen(with_alpha(colour, 0.45), 0.45 * em, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(low, high)
        painter.setPen(make_pen(theme.text, 1.2))
        for x in left + prediction.limits * (right - left):
            painter.drawLine(QPointF(x, y - 0.45 * em), QPointF(x, y + 0.45 * em))
        draw_dot(painter, middle, 0.24 * em, colour, theme.surface)

    def _paint_inputs(self, painter: QPainter, line: QRectF) -> None:
        theme, inputs, gap = self._studio.theme, self.answer.inputs, _GAP * self.fontMetrics().height()
        if not self.isChecked():
            self._write(painter, line, self._summarise(line.width()), theme.muted)
            return
        painter.setPen(make_pen(with_alpha(theme.accent, 0.25)))
        painter.drawLine(line.topLeft() + QPointF(0, gap / 2), line.topRight() + QPointF(0, gap / 2))
        n_lines = (len(inputs) + 1) // 2
        halves = inputs[:n_lines], inputs[n_lines:]
        # Each half gets a share of the width that suits its longest line.
        needs = [
            max((self._measure(f"{name}  {value}") for name, value in half), default=line.width()) for half in halves
        ]
        share = min(max(needs[0] / sum(needs), _MIN_HALF), 1 - _MIN_HALF)
        left, widths = line.left(), [(line.width() - 2 * gap) * part for part in (share, 1 - share)]
        for half, width in zip(halves, widths, strict=True):
            for place, (name, value) in enumerate(half):
                box = QRectF(left, line.top() + gap + place * line.height(), width, line.height())
                value_width = min(self._measure(value), (1 - _MIN_HALF) * width)
                self._write(painter, box.adjusted(width - value_width, 0, 0, 0), value, theme.text, RIGHT)
                self._write(painter, box.adjusted(0, 0, -value_width - gap / 2, 0), name, theme.muted)
            left += width + 2 * gap

    def _summarise(self, width: float) -> str:
        """List as many whole inputs as fit, of those in which the answers differ."""
        shared = set.intersection(*(set(answer.inputs) for answer in self._answers.answers))
        parts = [" ".join(each) for each in self.answer.inputs if each not in shared]
        parts = [part for part in parts if part != self.answer.headline] or parts
        text = " · ".join(parts)
        while len(parts) > 1 and self._measure(text) > width:
            parts.pop()
            text = " · ".join([*parts, "…"])
        return text
