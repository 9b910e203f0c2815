"""The Predict page."""

from PySide6.QtWidgets import QFrame

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.predictions import PredictionsPanel
from rbfstudio.gui.predict.typed_row import TypedRowPanel
from rbfstudio.gui.widgets.basic import column
from rbfstudio.gui.widgets.file_dialogs import FileDialogs


class PredictPage(QFrame):
    """A typed row, and the predictions for a file."""

    def __init__(self, studio: Studio, navigator: Navigator, files: FileDialogs) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.typed_row = TypedRowPanel(studio)
        self.predictions = PredictionsPanel(studio, files.save_predictions)
        self.setLayout(column(self.typed_row, self.predictions))

    def focus_typed_row(self) -> None:
        """Put the cursor in the typed row."""
        self.typed_row.setFocus()
