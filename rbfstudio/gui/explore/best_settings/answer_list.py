"""The answers of a search: a card for each or, for a trade-off, a curve above the card of the chosen point."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.best_settings.answer_card import AnswerCard
from rbfstudio.gui.explore.goal.parts import Message, discard, make_button
from rbfstudio.gui.explore.goal.point_chart import PointChart
from rbfstudio.gui.widgets.basic import ElidedLabel, column, row, with_properties
from rbfstudio.views.charts import Series
from rbfstudio.views.explore.answers import Answer, Answers

_MIN_CHART_HEIGHT, _MAX_CHART_HEIGHT, _CHART_SHAPE = 250, 400, 0.74
"""The height of a trade-off's chart is this part of its width, within these pixels."""


class AnswerList(QWidget):
    """Shows `answers`, of which the one with the index `chosen` is picked out."""

    picked = Signal()
    """The user has picked an answer, even the one that was chosen already."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.answers: Answers | None = None
        self.chosen = 0
        self.cards: list[AnswerCard] = []
        self.title, self.warning, self.key = ElidedLabel("title"), Message("chip"), Message("hint")
        self.remember_button = make_button("Remember", "link", "Keep this answer, to compare it with other settings")
        self.save_button = make_button("Save…", "link", "Save all the answers as a table")
        self.chart = with_properties(PointChart(), visible=False)
        self.chart.title.hide()
        self._cards = column(spacing=6)
        heading = row(self.title, self.remember_button, self.save_button, spacing=12)
        self.setLayout(column(heading, self.warning, self.chart, self._cards, self.key))
        self.hide()
        self.chart.point_chosen.connect(self._pick)
        studio.theme_changed.connect(self._draw_chart)

    @property
    def answer(self) -> Answer | None:
        """The chosen answer."""
        return self.answers.answers[self.chosen] if self.answers else None

    def display(self, answers: Answers | None) -> None:
        """Show new answers, and choose the best or, of a trade-off, the middle one."""
        self.answers = answers
        while self.cards:
            discard(self.cards.pop())
        self.setVisible(bool(answers))
        self.chart.setVisible(bool(answers and answers.trade_off))
        if not answers:
            return
        count = len(answers.answers)
        self.chosen = count // 2 if answers.trade_off else 0
        self.warning.display(" ".join(answers.found.notes))
        has_intervals = answers.found.bounds is not None
        self.key.display(f"Bars are {answers.level:.0%} intervals for a new measurement." * has_intervals)
        if not answers.found.is_feasible:
            self.title.setText("The nearest settings")
        else:
            self.title.setText("Trade-off" if answers.trade_off else counted(count, "answer"))
        for index in [self.chosen] if answers.trade_off else range(count):
            card = AnswerCard(self._studio, answers, index, "" if answers.trade_off or count == 1 else str(index + 1))
            card.clicked.connect(partial(self._pick_card, card))
            self._cards.addWidget(card)
            self.cards.append(card)
            card.show()
        self.cards[0].setChecked(True)
        self._draw_chart()

    def fit_chart(self, width: int) -> None:
        """Make the chart of a trade-off as high as suits a panel of this width."""
        least = _MIN_CHART_HEIGHT * self._studio.theme.zoom
        self.chart.setFixedHeight(round(max(least, min(_CHART_SHAPE * width, _MAX_CHART_HEIGHT))))

    def _pick_card(self, card: AnswerCard, _is_checked: bool = True) -> None:
        card.setChecked(True)
        self._pick(card.index)

    def _pick(self, index: int) -> None:
        self.chosen = index
        if self.answers and self.answers.trade_off:
            self.cards[0].display(index, "")
            self._draw_chart()
        self.picked.emit()

    def _draw_chart(self) -> None:
        if self.answers and (chart := self.answers.trade_off):
            theme, points = self._studio.theme, chart.series[0].points
            self.chart.points, self.chart.chosen = points, self.chosen
            self.chart.draw(replace(chart, series=(*chart.series, Series("", "mark", points[[self.chosen]]))), theme)
