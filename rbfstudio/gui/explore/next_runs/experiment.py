"""The loop of an experiment: enter results, say what is sought, and add the runs that are suggested."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from rbfstudio.data.table import Table
from rbfstudio.explore.experiments.runs import add_runs
from rbfstudio.explore.experiments.suggestions import Suggestions, run_suggestion
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.goal.form import GoalForm
from rbfstudio.gui.explore.goal.parts import Message, make_box, make_button, make_scrolling
from rbfstudio.gui.explore.goal.search_button import SearchButton
from rbfstudio.gui.explore.next_runs.history_chart import HistoryChart
from rbfstudio.gui.explore.next_runs.runs_table import RunsTable
from rbfstudio.gui.explore.next_runs.suggestion_list import SuggestionList
from rbfstudio.gui.widgets.basic import card, column, label, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.project.experiment.planning import read_runs
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.explore.run_history import RunHistory, read_history

_MARGINS = (12, 10, 12, 10)
_TABLE_SHARES, _TABLE_PADDING = (0.42, 0.64), 44
"""The least and the most of the width that the table takes from the chart, and its margins with a scroll bar."""
_DEFAULT_BATCH = "3"
_MAX_OPEN_RANGES = 6
"""The ranges of this many factors fit the panel, so they are shown without a click."""
_HOW_TO_ENTER = "Type or paste each result. For a run that gave none, type “failed”."


class ExperimentView(QSplitter):
    """The goal, beside the table of runs and their chart, which are above any suggestions.

    Attributes
    ----------
    history
        How the experiment stands. It lags behind the project while it is computed, and while the view is hidden.
    panes
        The parts that a lesson can hide, by name.
    """

    plan_requested = Signal()
    model_requested = Signal()
    """The user wants to explore a model of the runs so far."""

    def __init__(self, studio: Studio, files: FileDialogs) -> None:
        super().__init__(handleWidth=6, childrenCollapsible=False)
        self._studio, self._files = studio, files
        self.history: RunHistory | None = None
        self._shown: tuple[Table, GoalSpec] | None = None
        self._is_requested = False
        self.form, self.search = GoalForm(studio, for_runs=True), SearchButton(studio, "Suggest the Next Runs")
        self.batch = with_properties(make_box("Runs to suggest", "1"), text=_DEFAULT_BATCH, maximumWidth=56)
        self.model_button = make_button("Model These Runs", tooltip="Train, and see the curves and the best settings")
        self.plan_button = make_button("New Plan", "link", "Plan another experiment, as a new project")
        self.runs, self.progress, self.suggested = RunsTable(studio), HistoryChart(studio), SuggestionList()
        self.summary, self._hint, self.notes = label(wrap=True), Message("hint"), Message("chip")
        self.summary.setMinimumWidth(1)
        self.save_button = make_button("Save…", "link", "Save the runs as a table, to print or to fill in elsewhere")
        self._reader = Worker(self, self._show_problem)
        self._lay_out()

        for signal in (self.search.requested, self.form.entered, self.batch.returnPressed):
            signal.connect(self.suggest)
        self.suggested.add_button.clicked.connect(self.add)
        self.suggested.save_button.clicked.connect(self.save_suggestions)
        self.save_button.clicked.connect(self.save_runs)
        self.plan_button.clicked.connect(self.plan_requested)
        self.model_button.clicked.connect(self.model_requested)
        self.progress.point_chosen.connect(self._go_to_point)
        self.runs.fitted.connect(self._share_width, Qt.ConnectionType.QueuedConnection)
        studio.changed.connect(self._follow_project)

    def suggest(self) -> None:
        """Start looking for the next runs, as soon as the table has been read, unless the goal has an error."""
        self.form.commit_typing()
        self._is_requested = self._reader.busy
        if self._is_requested or self.form.error or not self.history:
            return
        table, goal, batch = self.history.table, self._studio.state.goal, self.batch.text().strip() or "1"
        arguments = self.history.columns.to_arguments(goal, goal.learn)
        self.search.start(lambda: run_suggestion(table, runs=read_runs(batch), **arguments), self._show_suggestions)

    def add(self) -> None:
        """Add the suggested runs to the table as one step of undo, and go to the first of their results."""
        if suggestions := self.suggested.suggestions:
            first = len(self._studio.state.table)
            if self._studio.edit("Add runs", partial(add_runs, settings=suggestions.settings)):
                self.runs.scroll_to_end()
                self.runs.go_to(first)
                self.runs.setFocus()

    def save_suggestions(self) -> None:
        """Ask for a file, and save the suggested runs to it."""
        if suggestions := self.suggested.suggestions:
            self._files.save_frame("Next runs", suggestions.to_frame)

    def save_runs(self) -> None:
        """Ask for a file, and save the table of runs to it."""
        frame = self._studio.state.table.frame
        self._files.save_frame("Runs", lambda: frame)

    def showEvent(self, _event: QShowEvent) -> None:
        self._follow_project()

    def _lay_out(self) -> None:
        goal = column(
            label("Goal", "title"),
            self.form,
            row(label("Runs to suggest"), None, self.batch),
            self.search,
            None,
            row(self.plan_button, None, self.model_button),
            margins=_MARGINS,
        )
        heading = row(label("Runs", "title"), None, self.save_button)
        runs = column(heading, self.summary, self.notes, self.runs, self._hint, margins=_MARGINS)
        runs.setStretchFactor(self.runs, 1)
        self.panes: dict[str, QWidget] = {
            "goal": with_properties(make_scrolling(goal), minimumWidth=300),
            "runs": card(runs),
            "history": card(column(self.progress, margins=_MARGINS)),
        }
        self._upper = upper = QSplitter(handleWidth=6, childrenCollapsible=False)
        for name in ("runs", "history"):
            upper.addWidget(self.panes[name])
        right = QSplitter(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        right.addWidget(upper)
        right.addWidget(self.suggested)
        right.setStretchFactor(0, 1)
        self.addWidget(self.panes["goal"])
        self.addWidget(right)
        self.setSizes([2450, 7550])

    def _share_width(self, needed: int) -> None:
        """Give the table the width that its columns need, within reason, and the chart the rest."""
        total = self._upper.width()
        least, most = (round(share * total) for share in _TABLE_SHARES)
        width = min(max(needed + _TABLE_PADDING, least), most)
        self._upper.setSizes([width, total - width])

    def _follow_project(self) -> None:
        """Drop suggestions that the table or the goal has outdated, and read the runs again."""
        state, shown = self._studio.state, self._shown
        if shown == (state.table, state.goal):
            return
        self.search.cancel()
        self.suggested.display(None)
        if not self.isVisible():
            self._shown, self._is_requested = None, False
            self._reader.cancel()
            self.runs.show_table(None)
            self._show_history(None)
            return
        self._shown = state.table, state.goal
        if not shown or shown[0].lineage is not state.table.lineage:
            self.runs.show_history(None)
        self.runs.show_table(state.table)
        self._reader.start(partial(read_history, state.table, state.goal), self._show_history)

    def _show_history(self, history: RunHistory | None) -> None:
        previous, self.history = self.history, history
        if history and not (previous and previous.table is history.table):
            self.form.set_columns(history.columns)
            if not previous and len(history.columns.factors) <= _MAX_OPEN_RANGES:
                self.form.ranges.button.setChecked(True)
        for part in (self.form, self.search):
            part.setEnabled(bool(history))
        self.form.setVisible(bool(history))
        self.model_button.setEnabled(bool(history and history.n_finished))
        self.summary.setText(history.summary if history else "")
        self.notes.display(" ".join(history.notes) if history else "")
        self._hint.display(_HOW_TO_ENTER if history and history.pending else "")
        self.runs.show_history(history)
        self.progress.display(history)
        if history and not self.runs.currentIndex().isValid():
            self.runs.go_to(min(history.pending, default=history.best_row or 0))
        if self._is_requested:
            self.suggest()

    def _show_problem(self, message: str) -> None:
        """Say why the table cannot be read as an experiment."""
        self._show_history(None)
        self.notes.display(message)

    def _show_suggestions(self, suggestions: Suggestions) -> None:
        said = self.history.notes if self.history else ()
        suggestions = replace(suggestions, notes=tuple(note for note in suggestions.notes if note not in said))
        self.suggested.display(suggestions, len(self._studio.state.table) + 1)
        self.suggested.add_button.setFocus()

    def _go_to_point(self, index: int) -> None:
        self.progress.chosen = index
        self.runs.go_to(round(self.progress.points[index, 0]) - 1)
