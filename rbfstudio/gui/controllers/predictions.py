"""The predictions for a file, which always belong to the current model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.data.table import ReadSettings
from rbfstudio.errors import collecting_warnings
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.model.model import Model
from rbfstudio.project.files import open_rows


@dataclass(frozen=True)
class Predictions:
    """The predictions for the rows of a file.

    Attributes
    ----------
    source
        The file that the rows came from.
    frame
        The file's columns, followed by those that the model added.
    added_columns
        The number of columns that the model added.
    warnings
        What was repaired in reading the file, and the reasons to doubt some of the predictions.
    """

    source: Path
    frame: pl.DataFrame
    added_columns: int
    warnings: tuple[str, ...] = ()


class FilePredictor(QObject):
    """Predicts a file in the background, and again whenever the model changes.

    The file is read each time, because the model decides what kind of value each column holds.

    Attributes
    ----------
    source, options
        The file to predict, if one was chosen, and the user's options for reading it.
    predictions, error
        The current model's predictions, or else the reason that there are none. Both are empty while `worker` is busy.
    decided
        The settings that the file was read with, or None if it could not be read.
    changed
        Emitted when any of these changes.
    answered
        Emitted when a call of `predict` has led to predictions or to an error.
    """

    changed = Signal()
    answered = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: Path | None = None
        self.options: Mapping[str, object] = {}
        self.predictions: Predictions | None = None
        self.error = ""
        self.decided: ReadSettings | None = None
        self.worker = Worker(self, lambda message: self._finish(None, message))
        self._model: Model | None = None
        self._owes_answer = False

    def predict(self, path: Path, options: Mapping[str, object] | None = None) -> None:
        """Predict the rows of a file. `options` are those of `read_table`."""
        self.source, self.options, self._owes_answer = path, options or {}, True
        self._restart()

    def set_model(self, model: Model | None) -> None:
        """Drop the predictions of any other model, and predict the file with this one."""
        if model is not self._model:
            self._model = model
            if self.source:
                self._restart()

    def clear(self) -> None:
        """Forget the file and its predictions."""
        self.source = None
        self._restart()

    def _restart(self) -> None:
        """Drop the result, and start a job if there is both a file and a model."""
        model, path, options = self._model, self.source, self.options
        self.predictions, self.error = None, ""
        self.worker.cancel()
        if model and path:
            decided = None

            def work() -> Predictions:
                nonlocal decided
                with collecting_warnings() as warnings:
                    table = open_rows(path, model.encoder.kinds, **options)
                    decided = table.decided or ReadSettings()
                    frame = model.annotate(table)
                return Predictions(path, frame, frame.width - table.frame.width, tuple(warnings))

            self.worker.start(
                work, lambda result: self._finish(result, "", decided), lambda error: self._finish(None, error, decided)
            )
        self.changed.emit()

    def _finish(self, predictions: Predictions | None, error: str, decided: ReadSettings | None = None) -> None:
        self.predictions, self.error, self.decided = predictions, error, decided
        self.changed.emit()
        if self._owes_answer:
            self._owes_answer = False
            self.answered.emit()
