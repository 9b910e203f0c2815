"""Predicting one row that is typed in by hand."""

import numpy as np
import polars as pl
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLineEdit, QScrollArea

from rbfstudio.data.fields import figure
from rbfstudio.data.inference.kinds import convert, is_gap
from rbfstudio.errors import StudioError, listening
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, card, column, having, label, row
from rbfstudio.model.model import Model

ACROSS = 5


class TypedRow(QFrame):
    """An input that is left empty counts as a gap, and its box shows what stands in for it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Try a Row")
        self._studio = studio
        self._model: Model | None = None
        self.boxes: dict[str, QLineEdit] = {}
        self.answer, self.detail, self.doubt = (
            Line("title"),
            label(role="hint", wrap=True),
            label(role="fault", wrap=True),
        )
        self._scroll = QScrollArea(widgetResizable=True)
        layout = row(
            self._scroll, column(self.answer, self.detail, self.doubt, None), margins=(8, 6, 10, 2), spacing=16
        )
        layout.setStretch(0, 7)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        studio.changed.connect(self._refresh)

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        model = self._studio.state.model
        if self.isVisible() and (model is not self._model or not model):
            typed, self._model = {name: box.text() for name, box in self.boxes.items()}, model
            self._build(model, typed)
            self._predict()

    def _build(self, model: Model | None, typed: dict[str, str]) -> None:
        grid, self.boxes = QGridLayout(), {}
        grid.setContentsMargins(2, 2, 2, 2)
        fields = model.encoder.used if model else []
        for i, field in enumerate(fields):
            assert model
            box = having(QLineEdit(), accessibleName=field.name, acceptDrops=False)
            editor: QLineEdit | QComboBox = box
            if field.levels:
                editor = having(
                    QComboBox(), accessibleName=field.name, lineEdit=box, insertPolicy=QComboBox.InsertPolicy.NoInsert
                )
                editor.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
                editor.addItems([level for level in field.levels if level])
                editor.setCurrentIndex(-1)
            average = model.encoder.fill[np.searchsorted(model.encoder.sources, model.encoder.fields.index(field))]
            box.setPlaceholderText("unknown" if field.levels else field.text(average))
            box.setText(typed.get(field.name, ""))
            box.textChanged.connect(self._predict)
            self.boxes[field.name] = box
            name = Line("hint")
            name.setText(field.name)
            grid.addLayout(column(name, editor, spacing=1), *divmod(i, ACROSS))
        for i in range(ACROSS):
            grid.setColumnStretch(i, 1)
        self._scroll.setWidget(card(column(grid, None)))

    def _predict(self) -> None:
        answer, detail, doubt = "Train a network first.", "", ""
        if model := self._model:
            try:
                answer, detail, doubt = _judge(model, {name: box.text().strip() for name, box in self.boxes.items()})
            except StudioError as error:
                answer, doubt = "No prediction", str(error)
        self.answer.setText(answer)
        self.detail.setText(detail)
        self.doubt.setText(doubt)


def _judge(model: Model, typed: dict[str, str]) -> tuple[str, str, str]:
    """The answer, the figures behind it, and any doubt about it."""
    cells = pl.DataFrame([pl.Series(name, [text or None], pl.String) for name, text in typed.items()])
    for name, kind in model.encoder.kinds.items():
        if kind != "category" and not is_gap(typed[name]) and not convert(cells[name], kind).count():
            raise StudioError(f"'{typed[name]}' is not a {kind}, as '{name}' must be.")
    with listening():
        found = model.annotate(cells).row(0)[cells.width :]
    target = model.target
    if not target.labels:
        lines = [f"{name}: {figure(value)}" for name, value in zip(target.names, found, strict=False)]
        return lines[0], "\n".join(lines[1:]), _doubt(found[len(lines) :])
    chances = found[1 : 1 + len(target.labels)]
    likeliest = np.argsort(-np.array(chances), kind="stable")[:3]
    detail = "\n".join(f"{target.outputs[i]}: {chances[i]:.1%}" for i in likeliest)
    return f"{target.names[0]}: {found[0]}", detail, _doubt(found[1 + len(chances) :])


def _doubt(warning: tuple[str, ...]) -> str:
    return f"Doubtful: {warning[0]}." if warning else ""
