"""The section in which the user says what mistakes cost, and sees what the decisions then catch."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.confusion import ConfusionCard
from rbfstudio.gui.results.decision.costs_form import CostsForm
from rbfstudio.gui.results.decision.threshold_plot import ThresholdPlot
from rbfstudio.gui.results.text import Placeholder, TrainButton, scale_font, selectable_label
from rbfstudio.gui.widgets.basic import column, label, row, with_properties
from rbfstudio.model.decisions import describe_costs
from rbfstudio.plugin.types import Array
from rbfstudio.project.run_plots import DecisionRecord, build_decision_record
from rbfstudio.project.state import Run
from rbfstudio.views.charts.decision import move_threshold

_ABOUT = "Only the ratios matter. The predictions change at once, everywhere, with no training."
_EMPTY = "Train a network, and then say here which mistakes cost most, or move the threshold between two classes."
_LEAD_SCALE = 1.15


class DecisionPanel(QFrame):
    """The costs at the left, and at the right what they lead to: the threshold's plot, or the matrix of many classes.

    A drag is only previewed here. The project changes when it ends, so it is one step of undo.
    """

    def __init__(self, studio: Studio, navigator: Navigator, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Decision")
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._drawn: tuple[object, ...] = ()
        self._record = DecisionRecord()
        self._dragged_costs: Array | None = None
        self.form, self.confusion = CostsForm(), ConfusionCard(studio, navigator)
        self.plot: ThresholdPlot | None = None
        self.reset_button = QPushButton("Make them equal")
        self.reset_button.setProperty("role", "link")
        self.lead, self.body = selectable_label(role="title"), selectable_label()
        self.no_record = Placeholder("", "")

        heading = row(label("What does a mistake cost?", "title"), None, self.reset_button)
        self._left = column(heading, label(_ABOUT, "hint", wrap=True), self.form, self.form.error_label, None)
        self._left.setStretch(2, 1000)
        self._right = column(self.lead, self.body, self.no_record, self.confusion, spacing=4)
        self._right.setStretch(2, 1)
        self.body.setContentsMargins(0, 0, 0, 10)
        layout = row(self._left, self._right, margins=(18, 14, 18, 10), spacing=32)
        layout.setStretch(0, 3)
        layout.setStretch(1, 8)
        self._content = with_properties(QWidget(), layout=layout)
        self.placeholder = Placeholder("Which mistakes matter most?", _EMPTY, TrainButton(studio, train))
        self.setLayout(column(self._content, self.placeholder))

        self.form.edited.connect(self._set_costs)
        self.reset_button.clicked.connect(self.reset)
        for signal in (studio.changed, studio.theme_changed, studio.trainer.ticked):
            signal.connect(self._refresh)
        studio.opened.connect(self._forget)

    def reset(self) -> None:
        """Make every mistake cost the same."""
        self._set_costs(None, "Make costs equal")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _forget(self) -> None:
        self._worker.cancel()
        self._drawn, self._record, self._dragged_costs = (), DecisionRecord(), None

    def _set_costs(self, costs: Sequence[float] | Array | None, description: str = "Change costs") -> None:
        if self._studio.state.can_decide:
            self._studio.attempt(lambda: self._studio.project.edit_costs(costs, description))

    def _refresh(self) -> None:
        """Gather the run's record, in a worker if its score is large, and then show it."""
        studio, state = self._studio, self._studio.state
        run = state.run if state.can_decide else None
        key = run, state.recipe.costs, studio.theme, studio.is_scoring
        if not self.isVisible() or key == self._drawn:
            return
        self._drawn = key
        self._content.setVisible(run is not None)
        self.placeholder.setVisible(run is None)
        if not run:
            self._worker.cancel()
        elif not state.has_pending_costs:  # Otherwise the run is about to be replaced.
            is_slow = bool(run.score and run.score.is_large)
            self._worker.start_or_run(partial(build_decision_record, run), partial(self._show, run), is_slow)

    def _show(self, run: Run, record: DecisionRecord) -> None:
        """Lay the section out for what is known of the run, and fill it in."""
        self._record, tradeoff, theme = record, record.tradeoff, self._studio.theme
        scale_font(self.lead, _LEAD_SCALE, theme)
        if tradeoff and not self.plot:
            self.plot = ThresholdPlot()
            self._right.addWidget(self.plot, 1)
            self.plot.moved.connect(self._preview)
            self.plot.released.connect(self._end_drag)
        if self.plot:
            self.plot.setVisible(bool(tradeoff))
            if tradeoff:
                self.plot.display(tradeoff, theme)
        # The matrix of two classes goes under their costs, and any other has the place of the plot.
        self._left.removeWidget(self.confusion)
        self._right.removeWidget(self.confusion)
        self.confusion.setContentsMargins(0, 14 if tradeoff else 0, 0, 0)
        if tradeoff:
            self._left.insertWidget(self._left.count() - 1, self.confusion, 100)
        else:
            self._right.addWidget(self.confusion, 1)
        self.confusion.setVisible(record.confusion is not None)
        self.no_record.setVisible(record.confusion is None)
        heading, text = self._explain_absence(run)
        self.no_record.heading.setText(heading)
        self.no_record.text.setText(text)
        self._show_costs(self._dragged_costs)

    def _show_costs(self, dragged: Array | None) -> None:
        """Show the run's own costs and what they lead to, or else those of a threshold that is being dragged."""
        run, record, tradeoff = self._studio.state.run, self._record, self._record.tradeoff
        if not run or not record.names:
            return
        costs, confusion, sentences = record.costs, record.confusion, record.sentences
        if tradeoff and dragged is not None:
            costs, shares = dragged, tradeoff.estimate_confusion(dragged)
            if tradeoff.n_rows:
                shares = confusion = np.rint(shares * tradeoff.n_rows).astype(int)
            sentences = tradeoff.describe(costs, shares)
        self.form.display(record.names, costs, record.positive)
        self.reset_button.setVisible(bool((costs != 1).any()))
        lead, body = sentences or (describe_costs(costs, run.model.target) or "The likeliest class is predicted.", "")
        self.lead.setText(lead)
        self.body.setText(body)
        if confusion is not None:
            self.confusion.display(confusion, record.names, record.which_rows)
        if self.plot and tradeoff:
            self.plot.show_costs(costs)

    def _preview(self, threshold: float) -> None:
        self._dragged_costs = move_threshold(self._record.costs, threshold, self._record.positive)
        self._show_costs(self._dragged_costs)

    def _end_drag(self, is_kept: bool) -> None:
        costs, self._dragged_costs = self._dragged_costs, None
        if is_kept and costs is not None:
            self._set_costs(costs, "Move threshold")
        else:
            self._show_costs(None)

    def _explain_absence(self, run: Run) -> tuple[str, str]:
        """Return a heading and a text for the place of the plot, when nothing says what the costs lead to."""
        if self._studio.is_scoring:
            return "Scoring…", "You can set the costs already. What they catch on held-out rows will appear here."
        if run.saved_summary:
            return "The scored rows are not in this file", (
                "The costs still decide the predictions. Open the model's project to see what they catch."
            )
        return "This network has no score", "The costs still decide its predictions. A score will show what they catch."
