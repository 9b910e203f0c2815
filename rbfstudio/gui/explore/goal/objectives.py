"""The line of the goal form that says what to maximise, minimise or match."""

from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QWidget

from rbfstudio.gui.explore.goal.parts import Message, make_box, make_remove_button
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row, with_properties
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import Objective, ObjectiveKind

LEARN = "learn"
_KINDS = [("Maximise", "maximise"), ("Minimise", "minimise"), ("Match", "match")]


class _ColumnBox(ComboBox):
    """A list of columns, in which a sum of them can also be typed."""

    def paintEvent(self, event: QPaintEvent) -> None:
        QComboBox.paintEvent(self, event)  # Its own box draws the text.


class ObjectiveLine(QWidget):
    """A choice of direction, a column or a sum of columns, and for a match the value.

    Parameters
    ----------
    name
        What the line is called, for a screen reader.
    can_learn
        Whether it offers to learn the most, in place of an objective.
    """

    edited = Signal()
    entered = Signal()
    """Enter has been pressed in a box."""

    def __init__(self, name: str, can_learn: bool = False) -> None:
        super().__init__()
        self._columns: GoalColumns | None = None
        self._kinds = [*_KINDS, ("Learn the most", LEARN)] if can_learn else _KINDS
        self.kind, self.expression = ComboBox(f"{name}: direction"), _ColumnBox(f"{name}: column")
        self.kind.setMinimumContentsLength(7)
        self.box = make_box(f"{name}: column or sum")
        with_properties(self.expression, lineEdit=self.box, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.expression.setToolTip("Choose a column, or type a sum such as 2 * a + b")
        self._to, self.value = label("to", "hint"), with_properties(make_box(f"{name}: value"), maximumWidth=64)
        self.remove_button = with_properties(make_remove_button(f"Remove the {name.lower()}"), visible=False)
        self.error = Message()
        line = row(self.kind, self.expression, self._to, self.value, self.remove_button)
        line.setStretch(1, 1)
        self.setLayout(column(line, self.error, spacing=2))

        self.kind.activated.connect(self._on_chosen)
        self.expression.activated.connect(self._on_chosen)
        for box in (self.box, self.value):
            box.editingFinished.connect(self.edited)
            box.returnPressed.connect(self.entered)
            box.textEdited.connect(lambda: self.error.display(""))

    @property
    def learns(self) -> bool:
        """Whether the choice is to learn the most."""
        return self.kind.value == LEARN

    @property
    def objective(self) -> Objective:
        """The objective as it is typed. It has no meaning while the line `learns`."""
        value = self.value.text().strip() if self.kind.value == "match" else ""
        return Objective(cast(ObjectiveKind, self.kind.value), self.box.text().strip(), value)

    def display(self, columns: GoalColumns, objective: Objective, learns: bool = False) -> None:
        """Show an objective, with what is wrong with it."""
        self._columns = columns
        self.kind.set_options(self._kinds, LEARN if learns else objective.kind)
        self.expression.set_options([(name, name) for name in columns.usual_values], objective.expression)
        with_properties(self.box, text=objective.expression, cursorPosition=0)
        self.value.setText(objective.value)
        self.expression.setVisible(not learns)
        for part in (self._to, self.value):
            part.setVisible(objective.kind == "match" and not learns)
        self.error.display("" if learns else columns.check_objective(objective))

    def _on_chosen(self) -> None:
        needs_value = self.kind.value == "match" and not self.value.text()
        if self._columns and needs_value:
            self.value.setText(self._columns.write_value(self.box.text()))
        self.edited.emit()
        if needs_value:
            self.value.setFocus()
            self.value.selectAll()
