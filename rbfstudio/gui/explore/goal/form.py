"""The form for the project's goal: what to aim for, under which constraints, and within which ranges."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.goal.constraints import ConstraintList
from rbfstudio.gui.explore.goal.objectives import ObjectiveLine
from rbfstudio.gui.explore.goal.parts import Message, make_button
from rbfstudio.gui.explore.goal.ranges import RangeList
from rbfstudio.gui.widgets.basic import column, label, row
from rbfstudio.gui.widgets.file_dialogs import commit_typing
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import GoalSpec, Objective


class GoalForm(QWidget):
    """Shows `State.goal`, and changes it as a step of undo.

    Parameters
    ----------
    for_runs
        Whether the goal is for the next runs, which may aim to learn the most.

    Attributes
    ----------
    columns
        What the goal may name, or None until the panel knows.
    remark
        A line under the constraints, for the panel to use.
    """

    entered = Signal()
    """Enter has been pressed in a box, and its text is in the project."""

    def __init__(self, studio: Studio, for_runs: bool = False) -> None:
        super().__init__()
        self._studio, self._for_runs = studio, for_runs
        self.columns: GoalColumns | None = None
        self._shown: GoalSpec | None = None
        self.first, self.second = ObjectiveLine("Objective", for_runs), ObjectiveLine("Second objective")
        self.second.remove_button.show()
        self.add_button = make_button("+ Second objective", "link", "Trade one objective off against another")
        self.constraints, self.ranges, self.remark = ConstraintList(), RangeList(), Message("hint")
        heading = row(label("Subject to", "hint"), None, self.add_button, margins=(0, 2, 0, 0))
        self.setLayout(column(self.first, self.second, heading, self.constraints, self.remark, self.ranges))

        for line in (self.first, self.second):
            line.edited.connect(self._commit_objectives)
        for part in (self.first, self.second, self.constraints):
            # The signal waits its turn, since a box says that Enter was pressed before it commits its text.
            part.entered.connect(self.entered, Qt.ConnectionType.QueuedConnection)
        self.constraints.edited.connect(lambda: self._commit(replace(self._goal, constraints=self.constraints.texts)))
        self.ranges.edited.connect(lambda chosen: self._commit(self._goal.with_range(chosen)))
        self.add_button.clicked.connect(self._add_objective)
        self.second.remove_button.clicked.connect(self._remove_objective)
        studio.changed.connect(self._follow_goal)

    @property
    def error(self) -> str:
        """The first of the errors on show, or an empty text."""
        messages = [self.first.error, self.second.error, *(line.error for line in self.constraints.lines)]
        return next((message.text() for message in (*messages, self.ranges.error) if message.text()), "")

    @property
    def _goal(self) -> GoalSpec:
        return self._studio.state.goal

    def set_columns(self, columns: GoalColumns | None) -> None:
        """Say what the goal may name, and check it again."""
        self.columns = columns
        self._refresh()

    def commit_typing(self) -> None:
        """Commit the text that is still being typed, and tidy the form."""
        commit_typing()
        self.constraints.remove_emptied_lines()

    def _follow_goal(self) -> None:
        if self._goal != self._shown:
            self._refresh()

    def _refresh(self) -> None:
        goal, columns = self._goal, self.columns
        if not columns:
            return
        self._shown = goal
        first, *others = columns.get_objectives(goal)
        learns = self._for_runs and goal.learn
        self.first.display(columns, first, learns)
        self.second.setVisible(bool(others) and not learns)
        if others and not learns:
            self.second.display(columns, others[0])
        else:
            self.second.error.display("")
        self.add_button.setVisible(not (others or learns))
        self.constraints.display(columns, goal.constraints)
        self.ranges.display(columns, goal)

    def _commit(self, goal: GoalSpec) -> None:
        if goal == self._goal:
            self._refresh()  # Typing hid any error, which still stands.
        else:
            self._studio.project.apply("Change goal", replace(self._studio.state, goal=goal))

    def _commit_objectives(self) -> None:
        if not self.columns:
            return
        goal = replace(self._goal, learn=self.first.learns) if self._for_runs else self._goal
        if not self.first.learns:
            objectives = (self.first.objective, self.second.objective)[: 1 if self.second.isHidden() else 2]
            if goal.learn != self._goal.learn:  # The second line was hidden, not removed.
                objectives += goal.objectives[1:]
            if objectives != self.columns.get_objectives(goal):
                goal = replace(goal, objectives=objectives)
        self._commit(goal)

    def _add_objective(self) -> None:
        """Add a second objective, which starts as minimising the first other column."""
        if self.columns:
            first = self.columns.get_objectives(self._goal)[0]
            other = next((name for name in self.columns.usual_values if name != first.expression), "")
            is_reversed = first.kind == "minimise" and first.expression not in self.columns.responses
            second = Objective("maximise" if is_reversed else "minimise", other)
            self._commit(replace(self._goal, objectives=(first, second)))
            self.second.expression.setFocus()

    def _remove_objective(self) -> None:
        self._commit(replace(self._goal, objectives=self._goal.objectives[:1]))
