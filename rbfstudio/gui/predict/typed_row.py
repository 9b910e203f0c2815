"""Predicting one row that is typed in by hand, in the Try a Row tab."""

import numpy as np
import polars as pl
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLineEdit, QScrollArea

from rbfstudio.data.fields import format_number
from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, label, row, with_properties
from rbfstudio.model.model import Model

_INPUTS_PER_LINE = 5
_MAX_LISTED_CLASSES = 3
"""Only the most probable classes are listed under the prediction."""


class TypedRowPanel(QFrame):
    """A form with a box for each of the model's inputs, and the prediction for what is typed there.

    An empty box counts as a missing value, and its placeholder shows the value that is imputed.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Try a Row")
        self._studio = studio
        self._model: Model | None = None
        self.boxes: dict[str, QLineEdit] = {}
        self.answer = ElidedLabel("title")
        self.detail = label(role="hint", wrap=True)
        self.warning = label(role="fault", wrap=True)
        self._scroll = QScrollArea(widgetResizable=True)
        layout = row(
            self._scroll, column(self.answer, self.detail, self.warning, None), margins=(8, 6, 10, 2), spacing=16
        )
        layout.setStretch(0, 7)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        studio.changed.connect(self._refresh)

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        """Rebuild the form if the model has changed, keeping what has been typed."""
        model = self._studio.state.model
        if self.isVisible() and (model is not self._model or not model):
            typed = {name: box.text() for name, box in self.boxes.items()}
            self._model = model
            self._build_form(model, typed)
            self._update_prediction()

    def _build_form(self, model: Model | None, typed: dict[str, str]) -> None:
        """Create a box for each input, with a drop-down list for a category, and fill them from `typed`."""
        grid = QGridLayout()
        self.boxes = {}
        grid.setContentsMargins(2, 2, 2, 2)
        fields = model.encoder.used_fields if model else []
        for i, field in enumerate(fields):
            assert model
            box = with_properties(QLineEdit(), accessibleName=field.name, acceptDrops=False)
            editor: QLineEdit | QComboBox = box
            if field.levels:
                editor = with_properties(
                    QComboBox(), accessibleName=field.name, lineEdit=box, insertPolicy=QComboBox.InsertPolicy.NoInsert
                )
                editor.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
                editor.addItems([level for level in field.levels if level])
                editor.setCurrentIndex(-1)
            inputs = np.flatnonzero(model.encoder.sources == model.encoder.fields.index(field))
            # A field with derived inputs is not simply filled in with one value.
            is_imputed = model.encoder.is_number[inputs].all()
            box.setPlaceholderText(field.format_value(model.encoder.fill[inputs[0]]) if is_imputed else "unknown")
            box.setText(typed.get(field.name, ""))
            box.textChanged.connect(self._update_prediction)
            self.boxes[field.name] = box
            name = ElidedLabel("hint")
            name.setText(field.name)
            grid.addLayout(column(name, editor, spacing=1), *divmod(i, _INPUTS_PER_LINE))
        for i in range(_INPUTS_PER_LINE):
            grid.setColumnStretch(i, 1)
        self._scroll.setWidget(card(column(grid, None)))

    def _update_prediction(self) -> None:
        """Predict the typed row, or say why it cannot be predicted."""
        answer, detail, warning = "Train a network first.", "", ""
        if model := self._model:
            typed = {name: box.text().strip() for name, box in self.boxes.items()}
            try:
                answer, detail, warning = _predict_row(model, typed)
            except StudioError as error:
                answer, warning = "No prediction", str(error)
        self.answer.setText(answer)
        self.detail.setText(detail)
        self.warning.setText(warning)


def _predict_row(model: Model, typed: dict[str, str]) -> tuple[str, str, str]:
    """Predict one row from the text typed for each input.

    Return three texts: the prediction, the class probabilities or the other targets, and any warning.
    """
    cells = pl.DataFrame([pl.Series(name, [text or None], pl.String) for name, text in typed.items()])
    for name, kind in model.encoder.kinds.items():
        if kind != "category" and not is_missing_marker(typed[name]) and not convert_cells(cells[name], kind).count():
            raise StudioError(f"'{name}' must be a {kind}, but '{typed[name]}' is not one.")
    with collecting_warnings():
        outputs = model.annotate(cells).row(0)[cells.width :]
    target = model.target
    if not target.labels:
        lines = [f"{name}: {format_number(value)}" for name, value in zip(target.names, outputs, strict=False)]
        return lines[0], "\n".join(lines[1:]), _format_warning(outputs[len(lines) :])
    probabilities = outputs[1 : 1 + len(target.labels)]
    top_classes = np.argsort(-np.array(probabilities), kind="stable")[:_MAX_LISTED_CLASSES]
    detail = "\n".join(f"{target.outputs[i]}: {probabilities[i]:.1%}" for i in top_classes)
    return f"{target.names[0]}: {outputs[0]}", detail, _format_warning(outputs[1 + len(probabilities) :])


def _format_warning(warning: tuple[str, ...]) -> str:
    """Format the cell of the `warning` column. The tuple is empty if the prediction has no such column."""
    return f"Doubtful: {warning[0]}." if warning else ""
