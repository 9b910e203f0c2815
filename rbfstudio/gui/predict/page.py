"""The Predict page, which answers for one typed row or for a whole file."""

from collections.abc import Callable

from PySide6.QtWidgets import QSplitter, QStackedWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.empty_state import EmptyState
from rbfstudio.gui.predict.predictions import PredictionsPanel
from rbfstudio.gui.predict.typed_row import TypedRowPanel
from rbfstudio.gui.widgets.file_dialogs import FileDialogs

_EMPTY_TEXT = "Once a network is trained, this page predicts a row that you type in, or every row of another file."
_SHARES = [3600, 6400]
"""The parts of the width, out of 10,000, for the typed row and for the file."""


class PredictPage(QStackedWidget):
    """The typed row beside a file's predictions or, while there is no model, the button that trains one."""

    def __init__(self, studio: Studio, files: FileDialogs, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Predict")
        self._studio = studio
        self.empty = EmptyState("Predict new rows", _EMPTY_TEXT, "Train")
        self.typed_row = TypedRowPanel(studio)
        self.predictions = PredictionsPanel(studio, files.predict, files.save_predictions)
        self._content = QSplitter(handleWidth=6, childrenCollapsible=False)
        self._content.addWidget(self.typed_row)
        self._content.addWidget(self.predictions)
        self._content.setSizes(_SHARES)
        self.addWidget(self.empty)
        self.addWidget(self._content)
        self.empty.button.clicked.connect(train)
        studio.changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._refresh)

    def _refresh(self) -> None:
        state, is_training = self._studio.state, self._studio.trainer.busy
        self.setCurrentWidget(self._content if state.model else self.empty)
        self.empty.text.setText(state.run.model.unusable_reason if state.run else _EMPTY_TEXT)
        self.empty.button.setText("Training…" if is_training else "Train")
        self.empty.button.setEnabled(not is_training)
