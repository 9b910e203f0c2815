"""The predictions for the rows of a file, with their warnings."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QProgressBar, QPushButton, QSizePolicy

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.predictions import Predictions
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.widgets.basic import ElidedLabel, column, label, row, set_style_property, with_properties
from rbfstudio.gui.widgets.grid import FrameModel, Grid, Index, Role, format_cell
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.note_list import NoteList
from rbfstudio.views.predict.answer import count_decimals, format_decimals

_EMPTY_TEXT = "Drop a table with the same input columns here, to predict every row of it."
_WIDE_CHARACTERS = 40
"""The width of a column of warnings or reasons. A sample of the rows would miss the longest."""
_MAX_LEADING_PROBABILITIES = 3
"""More columns of probabilities than this would push the file's own columns out of view."""
_SAMPLED_ROWS = 1000
"""The decimals of the predictions are chosen from this many rows."""


class _PredictionModel(FrameModel):
    """Marks each predicted class, and shows the model's numbers with even decimals. They are saved with every digit."""

    def __init__(self, parent: Grid) -> None:
        super().__init__(parent)
        self.formats: dict[str, Callable[[float], str]] = {}
        self.classes: tuple[str, ...] = ()

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role == Role.DecorationRole and index.column() == 0:
            predicted = format_cell(self.value(index.row(), 0), exact=True)
            return marker_icon(self.classes.index(predicted)) if predicted in self.classes else None
        if role == Role.DisplayRole and (write := self.formats.get(self.series[index.column()].name)):
            return write(self.value(index.row(), index.column()))
        return super().data(index, role)


class PredictionsPanel(QFrame):
    """A read-only table of a file's rows and their predictions. Until there is a file, it is one line with a button.

    Attributes
    ----------
    expanded
        Emitted with True when the table appears and needs room, and with False when it goes.
    """

    expanded = Signal(bool)

    def __init__(self, studio: Studio, case: Case, choose_file: Callable[[], None], save: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Predictions")
        self.setProperty("role", "card")
        self._studio, self._case = studio, case
        self.caption, self.warnings = ElidedLabel("hint"), NoteList("Warnings", "caution")
        self.error = with_properties(label(role="fault", wrap=True), minimumWidth=1)
        self.progress = with_properties(
            QProgressBar(), accessibleName="Finding the reasons", textVisible=False, fixedWidth=110
        )
        self.reasons = with_properties(
            QCheckBox("Top three reasons"), toolTip="Add the inputs that move each prediction most, as three columns"
        )
        self.choose, self.save = QPushButton(), QPushButton("Save Predictions…")
        self.save.setProperty("role", "lead")
        self.grid = with_properties(
            Grid("Predictions"), objectName="predictions", selectionBehavior=Grid.SelectionBehavior.SelectRows
        )
        self.rows = _PredictionModel(self.grid)
        self.grid.attach(self.rows)
        # The ends of an interval differ only in the ends of their names.
        self.grid.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        title = label("A file", "title")
        heading = row(title, self.caption, self.progress, self.reasons, self.choose, self.save, spacing=10)
        self.setLayout(column(heading, self.error, self.warnings, self.grid, margins=(14, 8, 10, 8), spacing=6))

        self.choose.clicked.connect(choose_file)
        self.save.clicked.connect(save)
        self.reasons.clicked.connect(studio.predictor.set_reasons)
        self.grid.selectionModel().currentRowChanged.connect(self._choose_row)
        self.grid.clicked.connect(self._choose_row)
        case.answered.connect(self._follow_case)
        studio.predictor.worker.ticked.connect(self._show_progress)
        studio.predictions_changed.connect(self._refresh)
        studio.theme_changed.connect(self._fit_columns)
        self._refresh()

    def _choose_row(self, index: QModelIndex) -> None:
        # Gaining the focus makes the first cell current without selecting it, which must not replace typed values.
        is_chosen = self.grid.selectionModel().hasSelection() or self.grid.underMouse()
        if is_chosen and index.isValid() and index.row() != self._case.file_row:
            self._case.choose_file_row(index.row())

    def _follow_case(self) -> None:
        if self._case.file_row is None:
            self.grid.clearSelection()

    def _fit_columns(self) -> None:
        self.grid.fit_to_contents()
        result = self._studio.predictions
        added = [cells.name for cells in result.added_columns] if result else []
        for i, cells in enumerate(self.rows.series):
            if cells.name in added and cells.name.startswith(("warning", "reason_")):
                longest = max(cells.head(_SAMPLED_ROWS).drop_nulls(), key=len, default="")
                limit = _WIDE_CHARACTERS * self.fontMetrics().averageCharWidth()
                width = self.fontMetrics().horizontalAdvance(longest) + 24 if longest else limit
                self.grid.setColumnWidth(i, min(width, limit) if cells.name.startswith("warning") else width)

    def _show_progress(self) -> None:
        predictor = self._studio.predictor
        with_properties(self.progress, visible=predictor.is_explaining, value=round(100 * predictor.progress))
        self.save.setEnabled(bool(predictor.predictions) and not predictor.worker.busy)

    def _refresh(self) -> None:
        """Show the predictions and their warnings together, or else why there are none."""
        predictor, result = self._studio.predictor, self._studio.predictions
        self.rows.formats = _choose_formats(result) if result else {}
        self.rows.classes = result.model.target.outputs if result and result.model.target.labels else ()
        self.rows.show(_arrange_columns(result) if result else [])
        self.warnings.display(result.warnings if result else ())
        caption = _EMPTY_TEXT
        if result:
            level = f", with {result.level:.0%} intervals" if result.model.intervals else ""
            caption = f"{counted(len(result.frame), 'row')} of {result.source.name}{level}. Choose one to see why."
            self._fit_columns()
            if self._case.file_row is not None and not self.grid.currentIndex().isValid():
                self.grid.setCurrentIndex(self.rows.index(self._case.file_row, 0))
        elif predictor.source:
            name = predictor.source.name
            caption = f"Could not predict {name}" if predictor.error else f"Predicting {name}…"
        self.caption.setText(caption)
        error = predictor.error or predictor.reasons_error
        with_properties(self.error, text=error, visible=bool(error))
        self.reasons.setChecked(predictor.wants_reasons)
        self._show_progress()
        self._set_expanded(bool(predictor.source and not predictor.error))

    def _set_expanded(self, is_expanded: bool) -> None:
        was_expanded = not self.grid.isHidden()
        for part in (self.grid, self.reasons, self.save):
            part.setVisible(is_expanded)
        self.choose.setText("Another File…" if is_expanded else "Choose a File…")
        set_style_property(self.choose, "role", "" if is_expanded else "lead")
        policy = QSizePolicy.Policy
        self.setSizePolicy(policy.Preferred, policy.Preferred if is_expanded else policy.Fixed)
        if is_expanded != was_expanded:
            self.expanded.emit(is_expanded)


def _choose_formats(result: Predictions) -> dict[str, Callable[[float], str]]:
    """Return how to write each column of probabilities or numeric predictions. Bounds follow their prediction."""
    formats: dict[str, Callable[[float], str]] = {}
    for cells in result.added_columns:
        if cells.name.startswith("probability_"):
            formats[cells.name] = "{:.1%}".format
        elif cells.dtype.is_float() and not result.model.target.labels:
            sample = cells.head(_SAMPLED_ROWS).to_numpy()
            decimals = count_decimals(np.ptp(sample) or abs(sample[0]), 3) if len(sample) else 0
            own = partial(format_decimals, decimals=decimals)
            formats[cells.name] = formats.get(cells.name.removesuffix("_low").removesuffix("_high"), own)
    return formats


def _arrange_columns(result: Predictions) -> list[pl.Series]:
    """Put what the model added before the file's own columns, except for the probabilities of many classes."""
    added, own = result.added_columns, result.table.frame.get_columns()
    probabilities = [cells for cells in added if cells.name.startswith("probability_")]
    if len(probabilities) <= _MAX_LEADING_PROBABILITIES:
        return added + own
    return [cells for cells in added if not cells.name.startswith("probability_")] + own + probabilities
