"""The form that shows the current row, lets the user change it, and predicts it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.answer_view import AnswerView
from rbfstudio.gui.predict.case import Case, format_input
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, label, row, with_properties
from rbfstudio.model.model import Model

_BOXES_AT_A_TIME = 100
"""Making boxes for thousands of inputs at once would stall the window. The rest wait behind a button."""
_MAX_NAME_CHARACTERS = 25


class _LevelBox(QComboBox):
    """An editable list of a category's levels, which the mouse wheel scrolls past."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class TypedRowPanel(QFrame):
    """The prediction for the current row, above a box for each input. Typing in a box changes the current row.

    An empty box counts as a missing value.
    """

    def __init__(self, studio: Studio, case: Case) -> None:
        super().__init__()
        self.setAccessibleName("One row")
        self.setProperty("role", "card")
        self._case = case
        self._encoder: Encoder | None = None
        self._box_limit = _BOXES_AT_A_TIME
        self._is_filling = False
        self.boxes: dict[str, QLineEdit] = {}
        self.origin = ElidedLabel("hint")
        self.reset_button = with_properties(
            QPushButton("Reset"), toolTip="Go back to the selected row, or to a typical one"
        )
        self.answer, self.warning = AnswerView(studio, case), label(role="chip", wrap=True)
        with_properties(self.warning, minimumWidth=1, textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse)
        self._scroll = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        heading = row(label("One row", "title"), self.origin, self.reset_button, spacing=10)
        top = column(heading, self.answer, margins=(0, 0, 10, 0), spacing=4)
        # The warning is below the form, so that the box being typed in does not move when it appears.
        layout = column(
            top, self._scroll, row(self.warning, margins=(0, 0, 10, 0)), None, margins=(14, 8, 4, 10), spacing=12
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.reset_button.clicked.connect(case.reset)
        case.filled.connect(self._fill)
        case.answered.connect(self._show_answer)
        studio.theme_changed.connect(lambda: QTimer.singleShot(0, self, self._fit_form))

    def take_focus(self) -> None:
        """Put the cursor in the first box."""
        self.focus_input(next(iter(self.boxes), ""))

    def focus_input(self, name: str) -> None:
        """Scroll to an input's box, and put the cursor in it."""
        if box := self.boxes.get(name):
            self._scroll.ensureWidgetVisible(box)
            box.setFocus()
            box.selectAll()

    def _fill(self) -> None:
        """Show the case's texts, in a new form if the model has other inputs."""
        model = self._case.model
        assert model
        if model.encoder is not self._encoder:
            self._encoder = model.encoder
            self._build_form(model)
        self._is_filling = True
        for name, box in self.boxes.items():
            box.setText(self._case.texts[name])
            box.setCursorPosition(0)
        self._is_filling = False

    def _show_answer(self) -> None:
        case = self._case
        warning = case.answer.warning if case.answer else case.error
        with_properties(self.warning, text=warning, visible=bool(warning))
        self.origin.setText(case.origin)
        self.reset_button.setEnabled(case.is_own)

    def _build_form(self, model: Model) -> None:
        """Create a line for each input: its name, its box, and a number's range in training."""
        grid = QGridLayout()
        grid.setContentsMargins(0, 2, 10, 2)
        grid.setHorizontalSpacing(10)
        grid.setColumnStretch(1, 1)
        self.boxes = {}
        fields = model.encoder.used_fields
        grid.addWidget(label("Change any value", "hint"), 0, 0, 1, 2)
        if any(not field.levels and _describe_range(model, field) for field in fields):
            grid.addWidget(label("in training", "hint"), 0, 2)
        for line, field in enumerate(fields[: self._box_limit], start=1):
            name = with_properties(ElidedLabel(), text=field.name)
            name.setMaximumWidth(_MAX_NAME_CHARACTERS * self.fontMetrics().averageCharWidth())
            name.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            grid.addWidget(name, line, 0)
            grid.addWidget(self._build_box(field), line, 1, 1, 2 if field.levels else 1)
            if not field.levels:
                grid.addWidget(label(_describe_range(model, field), "hint"), line, 2)
        if len(fields) > self._box_limit:
            more = QPushButton(f"Show More ({counted(len(fields) - self._box_limit, 'other input')})")
            more.clicked.connect(partial(self._show_more, model), Qt.ConnectionType.QueuedConnection)
            grid.addWidget(more, grid.rowCount(), 0, 1, 3)
        self._scroll.setWidget(card(column(grid, None)))
        self._fit_form()

    def _fit_form(self) -> None:
        """Make a short form no higher than it needs, so that the warning stands right under it."""
        if form := self._scroll.widget():
            self._scroll.setMaximumHeight(form.sizeHint().height())

    def _build_box(self, field: Field) -> QWidget:
        """Create the editor of one input, which for a category has a drop-down list of its levels."""
        box = with_properties(QLineEdit(), accessibleName=field.name, placeholderText="missing", minimumWidth=70)
        editor: QWidget = box
        if field.levels:
            editor = levels = with_properties(
                _LevelBox(), accessibleName=field.name, lineEdit=box, insertPolicy=QComboBox.InsertPolicy.NoInsert
            )
            levels.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            levels.addItems([level for level in field.levels if level])
            levels.setCurrentIndex(-1)
        box.setText(self._case.texts[field.name])
        box.setCursorPosition(0)
        box.textChanged.connect(partial(self._on_text_changed, field.name))
        self.boxes[field.name] = box
        return editor

    def _show_more(self, model: Model) -> None:
        position = self._scroll.verticalScrollBar().value()
        self._box_limit += _BOXES_AT_A_TIME
        self._build_form(model)
        self._scroll.verticalScrollBar().setValue(position)

    def _on_text_changed(self, name: str, text: str) -> None:
        if not self._is_filling:
            self._case.edit(name, text)


def _describe_range(model: Model, field: Field) -> str:
    """Return the training range of a number or a date."""
    index = model.encoder.fields.index(field)
    low, high = model.input_ranges.low[index], model.input_ranges.high[index]
    return f"{format_input(field, low, False)} to {format_input(field, high, False)}" if low <= high else ""
