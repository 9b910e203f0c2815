"""The Predict page, which answers for one row, typed or chosen, and for a whole file."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.predict.empty_state import EmptyState
from rbfstudio.gui.predict.predictions import PredictionsPanel
from rbfstudio.gui.predict.reasons import ReasonsPanel
from rbfstudio.gui.predict.similar_rows import SimilarRowsPanel
from rbfstudio.gui.predict.typed_row import TypedRowPanel
from rbfstudio.gui.widgets.file_dialogs import FileDialogs

_EMPTY_TEXT = (
    "Once a network is trained, this page predicts a row that you type in, or every row of another file, and gives "
    "the reasons for each."
)
_SHARES = [5600, 4400]
"""The parts of the room, out of 10,000, for one row's reasons and for a table that is below or beside them."""


class PredictPage(QStackedWidget):
    """One row beside its reasons and a file's predictions or, while there is no model, the button that trains one."""

    def __init__(self, studio: Studio, files: FileDialogs, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Predict")
        self._studio = studio
        self.case = case = Case(self, studio)
        self.empty = EmptyState("Predict new rows", _EMPTY_TEXT, "Train")
        self.typed_row = TypedRowPanel(studio, case)
        self.reasons, self.similar = ReasonsPanel(studio, case), SimilarRowsPanel(studio, case)
        self.predictions = PredictionsPanel(studio, case, files.predict, files.save_predictions)
        self._why = _split(Qt.Orientation.Vertical, self.reasons, self.similar, _SHARES)
        self._answers = _split(Qt.Orientation.Vertical, self._why, self.predictions, _SHARES)
        self._content = _split(Qt.Orientation.Horizontal, self.typed_row, self._answers, [2800, 7200])
        self.addWidget(self.empty)
        self.addWidget(self._content)
        self.empty.button.clicked.connect(train)
        self.reasons.chart.column_clicked.connect(self.typed_row.focus_input)
        self.predictions.expanded.connect(self._make_room_for_file)
        studio.changed.connect(self._refresh)
        studio.scene_changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._refresh)

    def showEvent(self, _event: QShowEvent) -> None:
        self.case.set_active(True)

    def hideEvent(self, _event: QHideEvent) -> None:
        self.case.set_active(False)

    def _make_room_for_file(self, has_file: bool) -> None:
        """Give the foot of the page to a file's rows, and move the similar rows from there to beside the reasons."""
        self._why.setOrientation(Qt.Orientation.Horizontal if has_file else Qt.Orientation.Vertical)
        for splitter in (self._why, self._answers):
            splitter.setSizes(_SHARES)

    def _refresh(self) -> None:
        state, scene, is_training = self._studio.state, self._studio.scene, self._studio.trainer.busy
        self.setCurrentWidget(self._content if state.model else self.empty)
        self.similar.setVisible(bool(scene and scene.model and len(scene.values)))
        self.empty.text.setText(state.run.model.unusable_reason if state.run else _EMPTY_TEXT)
        self.empty.button.setText("Training…" if is_training else "Train")
        self.empty.button.setEnabled(not is_training)


def _split(orientation: Qt.Orientation, first: QWidget, second: QWidget, shares: list[int]) -> QSplitter:
    """Make a splitter of two panels, each with its share of 10,000."""
    splitter = QSplitter(orientation, handleWidth=6, childrenCollapsible=False)
    splitter.addWidget(first)
    splitter.addWidget(second)
    splitter.setSizes(shares)
    return splitter
