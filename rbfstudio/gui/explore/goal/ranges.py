"""The goal form's ranges: the ends of each number, and the levels of each category."""

import math
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QSizePolicy, QWidget

from rbfstudio.errors import counted
from rbfstudio.explore.factors import Factor
from rbfstudio.gui.explore.goal.parts import Message, discard, make_box
from rbfstudio.gui.training.collapsible import Collapsible
from rbfstudio.gui.widgets.basic import ElidedLabel, column, label, row, with_properties
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import GoalSpec, Range

_MAX_INPUTS = 200
"""Making boxes for more inputs would stall the window. A constraint can bound any of the rest."""
_MAX_LEVELS_TEXT = 22
"""Levels whose names are longer than this together are counted instead."""


class EndsEditor(QWidget):
    """Boxes for the low and the high end of a number or a date. An empty one shows the end that the data have."""

    edited = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self.low, self.high = make_box(f"Low end of {name}"), make_box(f"High end of {name}")
        self.setLayout(row(self.low, label("to", "hint"), self.high))
        for box in (self.low, self.high):
            box.editingFinished.connect(self._commit)

    def display(self, factor: Factor, chosen: Range) -> None:
        """Show the `chosen` range of a factor."""
        for box, text, end in ((self.low, chosen.low, factor.low), (self.high, chosen.high, factor.high)):
            box.setPlaceholderText("" if math.isnan(end) else factor.field.format_value(end))
            if text != box.text():
                box.setText(text)

    def _commit(self) -> None:
        self.edited.emit(Range(self._name, self.low.text().strip(), self.high.text().strip()))


class LevelsEditor(QPushButton):
    """A button whose menu ticks the levels that a category may take."""

    edited = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._levels: list[str] = []
        self._allowed: list[str] = []
        with_properties(self, accessibleName=f"Levels of {name}", menu=QMenu(self))
        self.setProperty("role", "small")
        self.menu().aboutToShow.connect(self._fill_menu)

    def display(self, factor: Factor, chosen: Range) -> None:
        """Show the `chosen` levels of a factor."""
        self._levels = [factor.field.levels[code] for code in factor.codes]
        self._allowed = [level for level in self._levels if level in chosen.levels] or self._levels
        text = " ".join(", ".join(self._allowed).split())
        if len(text) > _MAX_LEVELS_TEXT:
            text = f"{len(self._allowed):,} of {counted(len(self._levels), 'level')}"
        self.setText(f"{text.replace('&', '&&')} ▾")

    def _fill_menu(self) -> None:
        menu = self.menu()
        menu.clear()
        menu.addAction("Allow All", partial(self.edited.emit, Range(self._name)))
        menu.addSeparator()
        for level in self._levels:
            action = menu.addAction(level.replace("&", "&&"), partial(self._toggle, level))
            action.setCheckable(True)
            action.setChecked(level in self._allowed)
            action.setEnabled(self._allowed != [level])

    def _toggle(self, toggled: str) -> None:
        levels = tuple(level for level in self._levels if (level in self._allowed) != (level == toggled))
        self.edited.emit(Range(self._name, levels=levels))


class RangeList(Collapsible):
    """A section with a line for each input. The lines are made when it is first opened."""

    edited = Signal(object)
    """The user has set this `Range`."""

    def __init__(self) -> None:
        super().__init__("Ranges")
        self.editors: dict[str, EndsEditor | LevelsEditor] = {}
        self.error = Message()
        self._lines = QWidget()
        self._kinds: list[tuple[str, bool]] = []
        self._shown: tuple[GoalColumns, GoalSpec] | None = None
        self._holder = column(self._lines, self.error)
        self.form.addRow(self._holder)
        self.button.toggled.connect(self._refresh)

    def display(self, columns: GoalColumns, goal: GoalSpec) -> None:
        """Show the goal's ranges, and what is wrong with the first that is faulty."""
        self._shown = columns, goal
        named = {each.name: each for each in goal.ranges}
        factors = [factor for factor in columns.factors if factor.name in named]
        self.summary.setText(", ".join(factor.name for factor in factors) or "as in the data")
        errors = (columns.check_range(factor, named[factor.name]) for factor in factors)
        self.error.display(next(filter(None, errors), ""))
        if self.error.text():
            self.button.setChecked(True)
        self._refresh()

    def _refresh(self) -> None:
        if not (self._shown and self.button.isChecked()):
            return
        columns, goal = self._shown
        factors = columns.factors[:_MAX_INPUTS]
        if (kinds := [(factor.name, factor.is_category) for factor in factors]) != self._kinds:
            self._kinds = kinds
            self._build_lines()
        for factor in factors:
            self.editors[factor.name].display(factor, goal.get_range(factor.name))

    def _build_lines(self) -> None:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(0, 4)
        grid.setColumnStretch(1, 5)
        self.editors = {name: (LevelsEditor if is_category else EndsEditor)(name) for name, is_category in self._kinds}
        for line, (name, editor) in enumerate(self.editors.items()):
            title = with_properties(ElidedLabel(), text=name)
            for position, part in enumerate((title, editor)):
                part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                grid.addWidget(part, line, position)
            editor.edited.connect(self.edited)
        discard(self._lines)
        self._lines = with_properties(QWidget(), layout=grid)
        self._holder.insertWidget(0, self._lines)
