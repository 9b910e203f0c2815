"""The waterfall chart, which walks from the average prediction to a row's own, one column at a time."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import class_colour
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT, RIGHT
from rbfstudio.gui.widgets.pictures import register_view
from rbfstudio.views.predict.waterfall import Waterfall, WaterfallStep

_MIN_HEIGHT = 200
_MIN_LINE, _MAX_LINE = 1.45, 4
"""The least and the most height of a bar's line, in lines of text."""
_MAX_STEPS = 14
"""More bars than this are no longer taken in at a glance."""
_MAX_LABEL_SHARE = 0.5
"""The most of the width that the columns' names and values may take."""
_BAR_SHARE = 0.62
"""The part of its line's height that a bar takes."""
_GAP, _TIP = 8, 6
_BASE_NAME, _END_NAME = "Typical rows", "This row"
_BASE_TOOLTIP = "The average prediction for made-up rows that have each column's training mean, spread and range"


class WaterfallChart(QWidget):
    """A bar for each column's share, which starts where the one above it ends. As many are shown as fit.

    Attributes
    ----------
    column_clicked
        Emitted with a column's name when its line is clicked.
    """

    column_clicked = Signal(str)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Reasons")
        self.setMinimumSize(_MIN_HEIGHT, _MIN_HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._studio = studio
        self.waterfall: Waterfall | None = None
        self.picture_title = self.message = ""
        register_view(self, "Reasons")

    def display(self, waterfall: Waterfall | None, title: str, message: str) -> None:
        """Show a waterfall, whose picture gets `title`, or else `message`."""
        self.waterfall, self.picture_title, self.message = waterfall, title, message
        self.setAccessibleDescription("; ".join(map(self._describe, self.steps)) or message)
        self.update()

    def prepare_picture(self, is_picture: bool) -> None:
        """Do nothing, since the chart is laid out each time that it is painted."""

    @property
    def steps(self) -> list[WaterfallStep]:
        """The bars that fit the present height."""
        lines = int(self._plot_height / (_MIN_LINE * self.fontMetrics().height()))
        return self.waterfall.fold(int(np.clip(lines - 2, 2, _MAX_STEPS))) if self.waterfall else []

    @property
    def line_height(self) -> float:
        """The height of each line: the first is that of the base, and the last that of the prediction."""
        return min(_MAX_LINE * self.fontMetrics().height(), self._plot_height / (len(self.steps) + 2))

    @property
    def _plot_height(self) -> float:
        has_threshold = bool(self.waterfall and self.waterfall.threshold is not None)
        return self.height() - has_threshold * (self.fontMetrics().height() + 2)

    def event(self, event: QEvent) -> bool:
        """Give each line a tooltip with its whole text."""
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self.waterfall:
            step = self._find_step(event.y())
            text = self._describe(step) if step else _BASE_TOOLTIP * (event.y() < self.line_height)
            QToolTip.showText(event.globalPos(), escape_html(text), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        step = self._find_step(event.position().y())
        if event.button() == Qt.MouseButton.LeftButton and step and step.value:
            self.column_clicked.emit(step.name)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.waterfall:
                _Drawing(self, self.waterfall, self._studio, painter).draw()
            else:
                painter.setPen(QColor(self._studio.theme.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message)

    def _find_step(self, y: float) -> WaterfallStep | None:
        steps, index = self.steps, int(y // self.line_height) - 1
        return steps[index] if 0 <= index < len(steps) else None

    def _describe(self, step: WaterfallStep) -> str:
        assert self.waterfall
        share = self.waterfall.format_share(step.end - step.start) + " points" * bool(self.waterfall.n_classes)
        return f"{step.name} = {step.value}: {share}" if step.value else f"{step.name}: {share}"


class _Drawing:
    """One painting of a waterfall: the columns' names and values at the left, and the bars at the right."""

    def __init__(self, chart: WaterfallChart, waterfall: Waterfall, studio: Studio, painter: QPainter) -> None:
        self.waterfall, self.theme, self.painter = waterfall, studio.theme, painter
        self.steps, self.line, self.width = chart.steps, chart.line_height, chart.width()
        self.font, self.bold = chart.font(), QFont(chart.font())
        self.bold.setBold(True)
        measure, measure_bold = (QFontMetricsF(font).horizontalAdvance for font in (self.font, self.bold))

        names = max(measure_bold(_BASE_NAME), *(measure(step.name) for step in self.steps), 0) + 1
        values = max((measure_bold(step.value) for step in self.steps), default=0) + 1
        room = _MAX_LABEL_SHARE * self.width
        self.name_width = min(names, max(room - values, room / 2))
        self.value_width = min(values, room - self.name_width)
        self.left = _GAP + self.name_width + self.value_width + 2 * _GAP

        # Every number stands to the right of its bar or mark, so only that side needs a margin.
        numbers = [waterfall.format_share(step.end - step.start) for step in self.steps]
        numbers += map(waterfall.format_total, (waterfall.base, waterfall.prediction))
        self.right = self.width - max(map(measure_bold, numbers)) - 3 * _GAP
        ends = [waterfall.base, *(step.end for step in self.steps)]
        ends += [] if waterfall.threshold is None else [waterfall.threshold]
        self.low, self.span = min(ends), max(ends) - min(ends)

    def draw(self) -> None:
        """Draw everything."""
        waterfall, last = self.waterfall, len(self.steps) + 1
        self.painter.setPen(Qt.PenStyle.NoPen)
        for line in (0, *range(2, last, 2), last):
            self.painter.setBrush(QColor(self.theme.tint if line == last else self.theme.stripe))
            self.painter.drawRoundedRect(QRectF(0, line * self.line, self.width, self.line), 5, 5)
        if waterfall.threshold is not None:
            self._draw_threshold(waterfall.threshold, (last + 1) * self.line)
        self.painter.setPen(QPen(QColor(self.theme.faint), 1))
        for line, number in enumerate([waterfall.base, *(step.end for step in self.steps)]):
            x = self._to_x(number)
            self.painter.drawLine(QPointF(x, (line + 0.5) * self.line), QPointF(x, (line + 1.5) * self.line))
        self._draw_total(0, _BASE_NAME, waterfall.base, self.theme.muted)
        for line, step in enumerate(self.steps, start=1):
            self._draw_step(line, step)
        self._draw_total(last, _END_NAME, waterfall.prediction, self.theme.text)

    def _to_x(self, number: float) -> float:
        return self.left + (self.right - self.left) * ((number - self.low) / self.span if self.span else 0.5)

    def _write(self, line: int, x: float, width: float, text: str, colour: str, is_bold: bool = False) -> None:
        font = self.bold if is_bold else self.font
        self.painter.setFont(font)
        self.painter.setPen(QColor(colour))
        text = QFontMetricsF(font).elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)
        self.painter.drawText(QRectF(x, line * self.line, width, self.line), LEFT, text)

    def _write_number(self, line: int, x: float, text: str, colour: str, is_bold: bool = False) -> None:
        """Write a number to the right of `x`, and past the threshold's line if that would cross it."""
        width = QFontMetricsF(self.bold if is_bold else self.font).horizontalAdvance(text)
        threshold = self.waterfall.threshold
        if threshold is not None and x < self._to_x(threshold) < x + width + _GAP:
            x = self._to_x(threshold)
        self._write(line, x + _GAP - 2, width + 2, text, colour, is_bold)

    def _draw_total(self, line: int, name: str, number: float, colour: str) -> None:
        x = self._to_x(number)
        self._write(line, _GAP, self.left - 2 * _GAP, name, colour, is_bold=True)
        self._write_number(line, x + 4, self.waterfall.format_total(number), colour, is_bold=True)
        self.painter.setPen(QPen(QColor(self.theme.surface), 1.5))
        self.painter.setBrush(QColor(colour))
        self.painter.drawEllipse(QPointF(x, (line + 0.5) * self.line), 5.5, 5.5)

    def _draw_step(self, line: int, step: WaterfallStep) -> None:
        """Draw a column's name and value, and its share as a bar that points the way that it pushes."""
        theme, share = self.theme, step.end - step.start
        if step.value:
            self._write(line, _GAP, self.name_width, step.name, theme.text)
            self._write(line, 2 * _GAP + self.name_width, self.value_width, step.value, theme.text, is_bold=True)
        else:
            self._write(line, _GAP, self.left - 2 * _GAP, step.name, theme.muted)
        start, end = self._to_x(step.start), self._to_x(step.end)
        self._write_number(line, max(start, end), self.waterfall.format_share(share), theme.text)
        if abs(end - start) < 2:  # Even the smallest share is seen.
            start, end = end - 1, end + 1
        neck = end - np.sign(end - start) * min(_TIP, abs(end - start) / 2)
        middle, half = (line + 0.5) * self.line, _BAR_SHARE * self.line / 2
        corners = [(start, -half), (neck, -half), (end, 0), (neck, half), (start, half)]
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self._choose_colour(share) if step.value else QColor(theme.faint))
        self.painter.drawPolygon(QPolygonF([QPointF(x, middle + y) for x, y in corners]))

    def _choose_colour(self, share: float) -> QColor:
        """Return the colour of the class that a share speaks for or, for a number, one for up and one for down."""
        n_classes, output = self.waterfall.n_classes, self.waterfall.output
        if share > 0:
            return class_colour(output) if n_classes else QColor(self.theme.accent)
        return QColor(self.theme.muted) if n_classes > 2 else class_colour(1 - output if n_classes else 1)

    def _draw_threshold(self, threshold: float, bottom: float) -> None:
        x, text = self._to_x(threshold), f"threshold {self.waterfall.format_total(threshold)}"
        metrics = QFontMetricsF(self.font)
        width = metrics.horizontalAdvance(text) + 2
        self.painter.setPen(QPen(QColor(self.theme.muted), 1, Qt.PenStyle.DashLine))
        self.painter.drawLine(QPointF(x, 0), QPointF(x, bottom))
        self.painter.setFont(self.font)
        self.painter.drawText(
            QRectF(min(x - width / 2, self.width - width), bottom + 2, width, metrics.height()), RIGHT, text
        )
