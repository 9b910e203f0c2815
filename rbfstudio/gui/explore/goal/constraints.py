"""The goal form's constraints, each of which is typed, or built from a menu of the columns."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from rbfstudio.gui.explore.goal.parts import Message, discard, make_box, make_remove_button
from rbfstudio.gui.widgets.basic import column, row, with_properties
from rbfstudio.views.explore.goal_columns import GoalColumns

_MAX_MENU_COLUMNS = 100
"""A longer menu would be of no use. Any column can still be typed."""


class ConstraintLine(QWidget):
    """A box for one constraint. The menu beside it starts the constraint, or adds a column to its sum."""

    edited = Signal()

    def __init__(self, columns: GoalColumns) -> None:
        super().__init__()
        self.columns = columns
        self.box, self.error = make_box("Constraint"), Message()
        self.menu = QMenu(self)
        self.menu_button = with_properties(
            QToolButton(), menu=self.menu, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup
        )
        self.menu_button.setProperty("role", "link")
        self.remove_button = make_remove_button("Remove the constraint")
        self.remove_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(row(self.box, self.menu_button, self.remove_button, spacing=2), self.error, spacing=2))
        self._name_buttons()

        self.menu.aboutToShow.connect(self._fill_menu)
        self.box.textChanged.connect(self._name_buttons)
        self.box.textEdited.connect(lambda: self.error.display("", [self.box]))
        self.box.editingFinished.connect(self.edited)

    @property
    def text(self) -> str:
        """The constraint as it is typed."""
        return self.box.text().strip()

    def _name_buttons(self) -> None:
        name = "Add a column to the sum" if self.text else "Choose a column to constrain"
        with_properties(self.menu_button, text="+" if self.text else "Choose ▾", accessibleName=name, toolTip=name)
        # Tab goes from a typed constraint straight to the next box.
        self.menu_button.setFocusPolicy(Qt.FocusPolicy.NoFocus if self.text else Qt.FocusPolicy.TabFocus)
        self.remove_button.setVisible(bool(self.text))

    def _fill_menu(self) -> None:
        for submenu in self.menu.findChildren(QMenu):
            submenu.deleteLater()
        self.menu.clear()
        columns = self.columns
        for index, name in enumerate(islice(columns.usual_values, _MAX_MENU_COLUMNS)):
            if index == len(columns.responses):
                self.menu.addSeparator()
            title = " ".join(name.split()).replace("&", "&&")
            if self.text:
                self.menu.addAction(f"+ {title}", partial(self._write, columns.add_term(self.text, name)))
                continue
            submenu = self.menu.addMenu(title)
            for words, constraint in columns.list_constraints(name).items():
                submenu.addAction(words, partial(self._write, constraint))

    def _write(self, text: str) -> None:
        """Put a constraint in the box, with its number selected to be typed over."""
        self.box.setText(text)
        self.edited.emit()
        self.box.setFocus()
        self.box.setSelection(text.rfind(" ") + 1, len(text))


class ConstraintList(QWidget):
    """A line for each constraint, and always an empty one after them."""

    edited = Signal()
    entered = Signal()
    """Enter has been pressed in a box."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[ConstraintLine] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)

    @property
    def texts(self) -> tuple[str, ...]:
        """The constraints as they are typed."""
        return tuple(line.text for line in self.lines if line.text)

    def display(self, columns: GoalColumns, texts: Sequence[str]) -> None:
        """Show these constraints, with what is wrong with each."""
        if tuple(texts) != self.texts or not self.lines:
            while self.lines:
                discard(self.lines.pop())
            for text in (*texts, ""):
                self._add_line(columns, text)
        for line in self.lines:
            line.columns = columns
            line.box.setPlaceholderText(f"such as {columns.write_constraint(columns.default, '>=')}")
            line.error.display(columns.check_constraint(line.text) if line.text else "", [line.box])

    def remove_emptied_lines(self) -> None:
        """Remove the lines whose text has been deleted."""
        for line in self.lines[:-1]:
            if not line.text:
                self._remove(line)

    def _add_line(self, columns: GoalColumns, text: str = "") -> None:
        line = ConstraintLine(columns)
        with_properties(line.box, text=text, cursorPosition=0)
        self._column.addWidget(line)
        line.show()
        if self.lines:
            line.box.setPlaceholderText(self.lines[-1].box.placeholderText())
        self.lines.append(line)
        line.edited.connect(self.edited)
        line.box.returnPressed.connect(self.entered)
        line.box.textChanged.connect(self._keep_empty_line)
        line.remove_button.clicked.connect(partial(self._remove, line))

    def _keep_empty_line(self) -> None:
        """Add the line as typing begins. Were it added when typing ends, a button would move from under the click."""
        if self.lines[-1].text:
            self._add_line(self.lines[-1].columns)

    def _remove(self, line: ConstraintLine) -> None:
        self.lines.remove(line)
        discard(line)
        self.edited.emit()
