"""The prediction for one row: a number with its interval, or a class with its probabilities and its decision."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from rbfstudio.gui.controllers.predictions import LEVELS
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.predict.probability_bars import ProbabilityBars
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row, with_properties
from rbfstudio.gui.widgets.grid import LEFT, RIGHT
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.views.predict.answer import Answer, count_decimals, format_decimals

_ANSWER_ZOOM = 1.7
"""How much larger than other text the prediction is."""

_MAX_OTHER_TARGETS = 4
"""Of several targets, this many are listed beside the one that is explained."""

_MARKER_RADIUS = 5.5


class AnswerView(QWidget):
    """The headline prediction, and under it how sure it is."""

    def __init__(self, studio: Studio, case: Case) -> None:
        super().__init__()
        self._studio, self._case = studio, case
        self.headline, self.interval = label(role="title", wrap=True), label(wrap=True)
        self.remark = label(role="hint", wrap=True)
        for text in (self.headline, self.interval, self.remark):
            with_properties(text, minimumWidth=1, textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse)
        self.level = ComboBox("Level of the interval")
        self.level.setMinimumContentsLength(3)
        self.level.setToolTip("The share of new measurements that should fall inside the interval")
        self.strip, self.probabilities = _IntervalStrip(studio), ProbabilityBars(studio)
        interval_row = row(self.level, self.interval, spacing=8)
        interval_row.setStretch(1, 1)
        self.setLayout(column(self.headline, interval_row, self.strip, self.probabilities, self.remark, spacing=8))

        self.level.activated.connect(lambda index: studio.predictor.set_level(LEVELS[index]))
        case.answered.connect(self._refresh)
        studio.changed.connect(self._refresh)  # The diagnoses arrive after the model.
        studio.theme_changed.connect(self._enlarge_headline)

    def _enlarge_headline(self) -> None:
        points = _ANSWER_ZOOM * self._studio.theme.zoom * QApplication.font().pointSizeF()
        self.headline.setStyleSheet(f"font-size: {points:.1f}pt")

    def _refresh(self) -> None:
        """Show the answer. With none, the parts stay in their places, so that a box being typed in does not move."""
        model, answer = self._case.model, self._case.answer
        if not model:
            return
        target = 0 if model.target.labels else self._case.output or 0
        self.headline.setText(answer.format_prediction(target) if answer else "No prediction" * bool(self._case.error))
        for part in (self.level, self.interval, self.strip):
            part.setVisible(bool(model.intervals))
        self.level.set_options([(f"{level:.0%}", level) for level in LEVELS], self._studio.predictor.level)
        self.interval.setText(_describe_interval(answer, target) if answer else "")
        self.strip.display(answer, target)
        if not answer:
            bars = self.probabilities.bars if model.target.labels else ()
            self.probabilities.display([(index, name, None) for index, name, _ in bars], {})
            if self.remark.isVisible() and self.remark.text():  # Otherwise its height is not that of any text.
                self.remark.setMinimumHeight(self.remark.height())
            self.remark.clear()
            return
        costs = model.class_costs
        has_threshold = costs is not None and len(costs) == 2
        thresholds = {i: threshold_from_costs(costs, i) for i in range(2)} if has_threshold else {}
        self.probabilities.display(answer.list_classes(), thresholds)
        remark = answer.describe_decision() if model.target.labels else _describe_other_targets(answer, target)
        remark = "\n".join(filter(None, [self._doubt_interval(), remark]))
        with_properties(self.remark, text=remark, visible=bool(remark), minimumHeight=0)

    def _doubt_interval(self) -> str:
        """Return the run's finding that its intervals hold less often than they promise, if it has one."""
        run = self._studio.state.run
        return next((each.finding for each in run.diagnoses if each.name == "intervals"), "") if run else ""


def _describe_interval(answer: Answer, target: int) -> str:
    _, *ends = answer.format_numbers(target)
    return f"interval: {ends[0]} to {ends[1]}" if ends else ""


def _describe_other_targets(answer: Answer, shown: int) -> str:
    """List the other targets' predictions, and say why there are no intervals if there are none."""
    others = [i for i in range(len(answer.outputs)) if i != shown]
    lines = []
    for i in others[:_MAX_OTHER_TARGETS]:
        _, *ends = answer.format_numbers(i)
        lines.append(answer.format_prediction(i) + (f" ({ends[0]} to {ends[1]})" if ends else ""))
    if len(others) > _MAX_OTHER_TARGETS:
        lines.append("Choose any other target above the reasons.")
    return "\n".join(filter(None, [*lines, answer.model.no_intervals_reason]))


class _IntervalStrip(QWidget):
    """The prediction as a dot and its interval as a band, on a track that is the target's training range."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("The interval within the training range")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._studio = studio
        self._numbers: list[float] = []

    def display(self, answer: Answer | None, target: int) -> None:
        """Show one target of an answer, or nothing."""
        self._numbers = []
        if answer and answer.bounds is not None:
            ranges = answer.model.target_ranges
            self._numbers = [ranges.low[target], ranges.high[target], *answer.bounds[target], answer.outputs[target]]
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height() + 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        numbers, theme, line = np.array(self._numbers), self._studio.theme, self.fontMetrics().height()
        if not (len(numbers) and 0 < np.ptp(numbers) < np.inf):
            return
        width = self.width() - 2 * (_MARKER_RADIUS + 1)
        start, end, low, high, value = _MARKER_RADIUS + 1 + width * (numbers - numbers.min()) / np.ptp(numbers)
        middle, decimals = line / 2, count_decimals(numbers[1] - numbers[0], 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.muted))
            texts = [format_decimals(number, decimals) for number in numbers[:2]]
            below = QRectF(start, line + 2, end - start, line)
            if below.width() > self.fontMetrics().horizontalAdvance("  range in training  ".join(texts)):
                painter.drawText(below, LEFT, texts[0])
                painter.drawText(below, Qt.AlignmentFlag.AlignCenter, "range in training")
                painter.drawText(below, RIGHT, texts[1])
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.line))
            painter.drawRoundedRect(QRectF(start, middle - 2, end - start, 4), 2, 2)
            painter.setBrush(with_alpha(theme.accent, 0.35))
            painter.drawRoundedRect(QRectF(low, middle - 6, high - low, 12), 6, 6)
            painter.setPen(QPen(QColor(theme.surface), 1.5))
            painter.setBrush(QColor(theme.accent))
            painter.drawEllipse(QPointF(value, middle), _MARKER_RADIUS, _MARKER_RADIUS)
