"""The predictions for the rows of a file, with their warnings."""

from collections.abc import Callable

import polars as pl
from PySide6.QtWidgets import QPushButton, QStackedWidget

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.predictions import Predictions
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.empty_state import EmptyState
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, label, row, set_style_property, with_properties
from rbfstudio.gui.widgets.grid import FrameModel, Grid
from rbfstudio.gui.widgets.note_list import NoteList

_EMPTY_TEXT = (
    "Choose a table with the same input columns, in any order. Each row gets its prediction, and a warning if it is "
    "unlike the training rows."
)
_PROBABILITY_DECIMALS = 4
_WARNING_CHARACTERS = 38
_MAX_LEADING_PROBABILITIES = 3
"""More columns of probabilities than this would push the file's own columns out of view."""


class PredictionsPanel(QStackedWidget):
    """A read-only table of a file's rows and their predictions or, until there are any, the button to choose a file."""

    def __init__(self, studio: Studio, choose_file: Callable[[], None], save: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Predictions")
        self._studio = studio
        self.empty = EmptyState("", "", "Choose a File…")
        self.caption, self.warnings = ElidedLabel("hint"), NoteList("Warnings", "caution")
        self.choose, self.save = QPushButton("Another File…"), QPushButton("Save Predictions…")
        self.save.setProperty("role", "lead")
        self.grid = with_properties(Grid("Predictions"), objectName="predictions")
        self.rows = FrameModel(self.grid)
        self.grid.attach(self.rows)
        heading = row(label("A file", "title"), self.caption, self.choose, self.save, spacing=10)
        self._table = card(column(heading, self.warnings, self.grid, margins=(14, 8, 10, 4), spacing=8))
        self.addWidget(self.empty)
        self.addWidget(self._table)
        self.empty.button.clicked.connect(choose_file)
        self.choose.clicked.connect(choose_file)
        self.save.clicked.connect(save)
        studio.predictions_changed.connect(self._refresh)
        studio.theme_changed.connect(self._fit_columns)
        self._refresh()

    def _fit_columns(self) -> None:
        """Size the columns. The warnings get a fixed width, since a sample of the rows would miss most of them."""
        self.grid.fit_to_contents()
        for i, cells in enumerate(self.rows.series):
            if cells.name == "warning":
                self.grid.setColumnWidth(i, _WARNING_CHARACTERS * self.fontMetrics().averageCharWidth())

    def _refresh(self) -> None:
        """Show the predictions and their warnings together, or else why there are none."""
        predictor, result = self._studio.predictor, self._studio.predictions
        self.rows.show(_arrange_columns(result) if result else [])
        self.warnings.display(result.warnings if result else ())
        self.setCurrentWidget(self._table if result else self.empty)
        if result:
            self.caption.setText(f"{counted(len(result.frame), 'row')} of {result.source.name}")
            self._fit_columns()
        title, text = "Predict every row of a file", _EMPTY_TEXT
        if predictor.source and predictor.error:
            title, text = f"Could not predict {predictor.source.name}", predictor.error
        elif predictor.source:
            title, text = f"Predicting {predictor.source.name}…", ""
        self.empty.title.setText(title)
        self.empty.text.setText(text)
        set_style_property(self.empty.text, "role", "fault" if predictor.error else "hint")


def _arrange_columns(result: Predictions) -> list[pl.Series]:
    """Put what the model added before the file's own columns, except for the probabilities of many classes."""
    columns = result.frame.get_columns()
    added = columns[-result.added_columns :]
    probabilities = [cells.round(_PROBABILITY_DECIMALS) for cells in added if cells.name.startswith("probability_")]
    predictions = [cells for cells in added if not cells.name.startswith("probability_")]
    if len(probabilities) <= _MAX_LEADING_PROBABILITIES:
        return predictions + probabilities + columns[: -result.added_columns]
    return predictions + columns[: -result.added_columns] + probabilities
