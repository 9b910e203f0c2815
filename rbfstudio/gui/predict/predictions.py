"""The Predictions tab."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QPushButton

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, column, row
from rbfstudio.gui.widgets.grid import FrameModel, Grid


class PredictionsPanel(QFrame):
    """A read-only table of another file's rows, with the predictions first and the class probabilities last."""

    def __init__(self, studio: Studio, on_save: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.setAccessibleName("Predictions")
        self.caption, self.grid, self.save = ElidedLabel("hint"), Grid("Predictions"), QPushButton("Save Predictions…")
        self.rows = FrameModel(self.grid)
        self.grid.attach(self.rows)
        self.setLayout(column(row(self.save, self.caption, margins=(8, 6, 8, 0), spacing=12), self.grid, spacing=2))
        self.save.clicked.connect(on_save)
        studio.predictions_changed.connect(self._refresh)
        studio.theme_changed.connect(self.grid.fit_to_contents)

    def _refresh(self) -> None:
        """Show the predicted rows: the predictions first, then the inputs, then the probabilities."""
        result, series = self._studio.predictions, []
        if result:
            columns = result.frame.get_columns()
            added = columns[-result.added_columns :]
            probabilities = [cells.round(4) for cells in added if cells.name.startswith("probability_")]
            predictions = [cells for cells in added if not cells.name.startswith("probability_")]
            series = predictions + columns[: -result.added_columns] + probabilities
            self.caption.setText(f"{counted(len(result.frame), 'row')} of {result.source.name}")
        self.rows.show(series)
        self.grid.fit_to_contents()
