"""The form that shows the current row, lets the user change it, and predicts it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFrame,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from rbfstudio.data.fields import Field
from rbfstudio.errors import StudioError, counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.probability_bars import ProbabilityBars
from rbfstudio.gui.predict.row_prediction import RowPrediction, format_input, predict_row
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, label, row, with_properties
from rbfstudio.model.model import Model

_BOXES_AT_A_TIME = 100
"""Making boxes for thousands of inputs at once would stall the window. The rest wait behind a button."""
_MAX_NAME_CHARACTERS = 26
_ANSWER_ZOOM = 1.7
"""How much larger than other text the prediction is."""


class _LevelBox(QComboBox):
    """An editable list of a category's levels, which the mouse wheel scrolls past."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class TypedRowPanel(QFrame):
    """The prediction for the current row, above a box for each input. Typing in a box changes the current row.

    An empty box counts as a missing value.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("One row")
        self.setProperty("role", "card")
        self._studio = studio
        self._model: Model | None = None
        self._texts: dict[str, str] = {}
        self._box_limit = _BOXES_AT_A_TIME
        self._is_sharing_edit = self._has_edits = False
        self._needs_filling = True
        self.boxes: dict[str, QLineEdit] = {}
        self.origin = ElidedLabel("hint")
        self.reset_button = with_properties(
            QPushButton("Reset"), toolTip="Go back to the selected row, or to a typical one"
        )
        self.answer, self.warning = label(role="title", wrap=True), label(role="chip", wrap=True)
        for text in (self.answer, self.warning):
            with_properties(text, minimumWidth=1, textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse)
        self.probabilities = ProbabilityBars(studio)
        self._scroll = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        heading = row(label("One row", "title"), self.origin, self.reset_button, spacing=10)
        top = column(heading, self.answer, self.probabilities, margins=(0, 0, 10, 0), spacing=8)
        # The warning is below the form, so that the box being typed in does not move when it appears.
        layout = column(
            top, self._scroll, row(self.warning, margins=(0, 0, 10, 0)), None, margins=(14, 8, 4, 10), spacing=12
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.reset_button.clicked.connect(self._reset)
        studio.changed.connect(self._refresh)
        studio.view_state.current_row_changed.connect(self._on_row_changed)
        studio.theme_changed.connect(self._enlarge_answer)
        studio.theme_changed.connect(lambda: QTimer.singleShot(0, self, self._fit_form))

    def take_focus(self) -> None:
        """Put the cursor in the first box."""
        if box := next(iter(self.boxes.values()), None):
            box.setFocus()
            box.selectAll()

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    def _enlarge_answer(self) -> None:
        self.answer.setStyleSheet(
            f"font-size: {_ANSWER_ZOOM * self._studio.theme.zoom * QApplication.font().pointSizeF():.1f}pt"
        )

    def _reset(self) -> None:
        self._studio.view_state.set_current_row(None)
        self._on_row_changed()  # Text that could not be read never reached the current row.

    def _on_row_changed(self) -> None:
        if not self._is_sharing_edit:
            self._needs_filling = True
            self._refresh()

    def _refresh(self) -> None:
        """Catch up with the model and the current row, if this panel is visible."""
        model = self._studio.state.model
        if model is not self._model:
            self._model, self._texts, self._needs_filling = model, {}, True
        if not (model and self._needs_filling and self.isVisible()):
            return
        is_new_form = not self._texts
        current = self._studio.view_state.current_row
        cells, is_exact = (current.cells, current.source != "typical") if current else ({}, False)
        self._texts = {
            field.name: format_input(field, cells.get(field.name), is_exact) for field in model.encoder.used_fields
        }
        if is_new_form:
            self._build_form(model)
        for name, box in self.boxes.items():
            box.setText(self._texts[name])
        self._needs_filling = self._has_edits = False
        self._show_prediction(model)

    def _build_form(self, model: Model) -> None:
        """Create a line for each input: its name, its box, and the values that training saw."""
        grid = QGridLayout()
        grid.setContentsMargins(0, 2, 10, 2)
        grid.setHorizontalSpacing(10)
        grid.setColumnStretch(1, 1)
        self.boxes = {}
        fields = model.encoder.used_fields
        grid.addWidget(label("in training", "hint"), 0, 2)
        for line, field in enumerate(fields[: self._box_limit], start=1):
            name = with_properties(ElidedLabel(), text=field.name)
            name.setMaximumWidth(_MAX_NAME_CHARACTERS * self.fontMetrics().averageCharWidth())
            name.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            for i, widget in enumerate((name, self._build_box(field), label(_describe_values(model, field), "hint"))):
                grid.addWidget(widget, line, i)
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
        box.setText(self._texts[field.name])
        box.textChanged.connect(partial(self._on_text_changed, field.name))
        self.boxes[field.name] = box
        return editor

    def _show_more(self, model: Model) -> None:
        position = self._scroll.verticalScrollBar().value()
        self._box_limit += _BOXES_AT_A_TIME
        self._build_form(model)
        self._scroll.verticalScrollBar().setValue(position)

    def _on_text_changed(self, name: str, text: str) -> None:
        """Predict the row that the user has changed, and make it the current row of every view."""
        if self._needs_filling or not self._model:
            return
        self._texts[name], self._has_edits = text, True
        if prediction := self._show_prediction(self._model):
            self._is_sharing_edit = True
            try:
                self._studio.view_state.set_current_row(prediction.cells)
            finally:
                self._is_sharing_edit = False

    def _show_prediction(self, model: Model) -> RowPrediction | None:
        """Predict the row and return the result, or say why it cannot be predicted."""
        current = self._studio.view_state.current_row
        is_typed = self._has_edits or bool(current and current.source == "user")
        if is_typed:
            self.origin.setText("your own values")
        elif current and current.row is not None:
            self.origin.setText(f"row {current.row + 1:,} of the table: change any value")
        else:
            self.origin.setText("a typical row: change any value")
        self.reset_button.setEnabled(is_typed)
        prediction = None
        try:
            prediction = predict_row(model, self._texts)
            answer, warning = "\n".join(prediction.lines), prediction.warning
        except StudioError as error:
            answer, warning = "No prediction", str(error)
        self.answer.setText(answer)
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        if prediction:
            self.probabilities.display(prediction.probabilities)
        else:  # Empty bars keep the form in its place.
            self.probabilities.display([(index, name, None) for index, name, _ in self.probabilities.bars])
        return prediction


def _describe_values(model: Model, field: Field) -> str:
    """Return an input's training range, or its number of levels."""
    if field.levels:
        return counted(int(field.is_known_level.sum()), "label")
    index = model.encoder.fields.index(field)
    low, high = model.input_ranges.low[index], model.input_ranges.high[index]
    return f"{format_input(field, low, False)} to {format_input(field, high, False)}" if low <= high else ""
