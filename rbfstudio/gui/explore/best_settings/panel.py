"""The panel that finds the best settings for the project's goal, and moves the profiler to them."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QFrame

from rbfstudio.explore.space import Space
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.explore.best_settings.answer_list import AnswerList
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.explore.goal.form import GoalForm
from rbfstudio.gui.explore.goal.parts import Message, make_scrolling
from rbfstudio.gui.explore.goal.search_button import SearchButton
from rbfstudio.gui.widgets.basic import column, label, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.outdated import mark_pictures
from rbfstudio.model.model import Model
from rbfstudio.views.current_row import Cell
from rbfstudio.views.explore.answers import Answers, find_answers, list_model_columns
from rbfstudio.views.explore.axis import Axis
from rbfstudio.views.explore.goal_spec import GoalSpec

_MIN_WIDTH = 300
_HINT = "The answers appear here, and the profiler moves to the best. To hold an input, lock it in the profiler."
_LAYOUT_DELAY_MS = 20
"""Time for the layouts to make room for the answers, before they are scrolled into view."""


class BestSettingsPanel(QFrame):
    """The goal form and the button that searches, above the answers."""

    def __init__(self, exploration: Exploration, files: FileDialogs) -> None:
        super().__init__()
        with_properties(self, accessibleName="Best settings", minimumWidth=_MIN_WIDTH)
        self.setProperty("role", "card")
        self._exploration, self._files, self._studio = exploration, files, exploration.studio
        studio = self._studio
        self._model: Model | None = None
        self._space: Space | None = None
        self._asked: tuple[GoalSpec, str, dict[str, Cell]] | None = None
        self._is_requested = False
        self.form, self.search = GoalForm(studio), SearchButton(studio, "Find the Best Settings")
        self.inside = QCheckBox("Stay within the data")
        self.inside.setToolTip("Keep to settings that the training rows vouch for. Elsewhere the model guesses.")
        self.outdated, self.list = Message("chip"), AnswerList(studio)
        self._hint = Message("hint")
        self._preparer = Worker(self, self.search.error.display)
        parts = self.form, self.inside, self.search, self._hint, self.outdated, self.list
        self._scroll = make_scrolling(column(label("Best settings", "title"), *parts, None, margins=(12, 10, 12, 10)))
        self.setLayout(column(self._scroll))

        self.search.requested.connect(self.run)
        self.form.entered.connect(self.run)
        self.inside.clicked.connect(self._set_inside)
        self.list.picked.connect(self._move_profiler)
        self.list.remember_button.clicked.connect(self.remember)
        self.list.save_button.clicked.connect(self.save)
        exploration.model_changed.connect(self._follow_model)
        exploration.output_changed.connect(self._show_columns)
        for signal in (studio.changed, exploration.locks_changed, exploration.settings_changed):
            signal.connect(self._refresh)
        self._follow_model()

    def run(self) -> None:
        """Start the search, as soon as the model is ready, unless the goal has an error."""
        self.form.commit_typing()
        space, columns, studio = self._space, self.form.columns, self._studio
        self._is_requested = self._preparer.busy
        if self._is_requested or self.form.error or not (space and columns):
            return
        question = self._describe_question()
        search = partial(
            find_answers, space, columns, studio.state.goal, self._exploration.fixed, studio.predictor.level
        )
        self.search.start(search, partial(self._show_answers, question))

    def remember(self) -> None:
        """Add the chosen answer to the remembered settings."""
        if answer := self.list.answer:
            self._exploration.remember(answer.headline, answer.cells)

    def save(self) -> None:
        """Ask for a file, and save the answers to it."""
        if self.list.answers:
            self._files.save_frame("Best settings", self.list.answers.found.to_frame)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.list.fit_chart(self.width())

    def _follow_model(self) -> None:
        """Drop the answers of another model, and prepare the new one in the background."""
        model = self._exploration.model
        if model is self._model:
            return
        is_same_network = model and self._model and model.network is self._model.network
        self._model = model
        if not is_same_network:
            self._space = self._asked = None
            self.search.cancel()
            self.list.display(None)
            self._preparer.cancel()
        if model:
            self._preparer.start(partial(_prepare_space, model), self._set_space)
        self._show_columns()

    def _set_space(self, space: Space) -> None:
        self._space = space
        self._show_columns()
        if self._is_requested:
            self.run()

    def _show_columns(self) -> None:
        space = self._space
        self.form.set_columns(list_model_columns(space, self._exploration.output) if space else None)
        self.form.setEnabled(bool(space))
        self._refresh()

    def _describe_question(self) -> tuple[GoalSpec, str, dict[str, Cell]]:
        """Return all that the answers depend on, besides the model."""
        goal, columns = replace(self._studio.state.goal, learn=False), self.form.columns
        return goal, columns.default if columns and not goal.objectives else "", self._exploration.fixed

    def _refresh(self) -> None:
        """Show the locks, and whether the answers still answer the question."""
        question, factors = self._describe_question(), self._space.factors if self._space else ()
        self.inside.setChecked(not question[0].extrapolate)
        row, locked = self._exploration.row, self._exploration.locked
        values = zip(factors, row.values if row and locked else (), strict=False)
        locks = [f"{factor.name} = {Axis(factor).format(value)}" for factor, value in values if factor.name in locked]
        self.form.remark.display(f"Locked in the profiler: {', '.join(locks)}" if locks else "")
        self._hint.display("" if self.list.answers else _HINT)
        changed = ""
        if self._asked and self._asked != question:
            changed = "locks" if self._asked[:2] == question[:2] else "goal"
        self.outdated.display(f"The {changed} changed since this search." if changed else "")
        mark_pictures(self.list, changed)

    def _set_inside(self, is_inside: bool) -> None:
        state = self._studio.state
        self._studio.project.apply("Change goal", replace(state, goal=replace(state.goal, extrapolate=not is_inside)))

    def _show_answers(self, question: tuple[GoalSpec, str, dict[str, Cell]], answers: Answers) -> None:
        self._asked = question
        self.list.display(answers)
        self._move_profiler()
        self._refresh()
        QTimer.singleShot(_LAYOUT_DELAY_MS, self, self._reveal_answer)

    def _reveal_answer(self) -> None:
        if self.list.cards:
            self._scroll.ensureWidgetVisible(self.list.cards[0], 0, 8)

    def _move_profiler(self) -> None:
        if answer := self.list.answer:
            self._exploration.set_settings(answer.cells)


def _prepare_space(model: Model) -> Space:
    """Make a model's space, and compute what the form will ask of it."""
    space = Space(model)
    list_model_columns(space, 0)
    return space
