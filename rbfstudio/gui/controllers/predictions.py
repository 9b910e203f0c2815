"""The predictions for a file, which always belong to the current model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.core.tiles import progress_callback
from rbfstudio.data.table import ReadSettings, Table
from rbfstudio.errors import collecting_warnings
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.project.files import open_rows

LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
"""The levels of an interval that the window offers."""


@dataclass(frozen=True)
class Predictions:
    """The predictions for the rows of a file.

    Attributes
    ----------
    source, table
        The file that the rows came from, and the rows as they were read.
    model, frame
        The model that predicted them, and the file's columns followed by those that it added.
    warnings
        What was repaired in reading the file, and the reasons to doubt some of the predictions.
    level, has_reasons
        The level of any intervals, and whether each row's reasons are among the columns.
    """

    source: Path
    table: Table
    model: Model
    frame: pl.DataFrame
    warnings: tuple[str, ...]
    level: float
    has_reasons: bool = False

    @property
    def added_columns(self) -> list[pl.Series]:
        """The columns that the model added."""
        return self.frame.get_columns()[self.table.frame.width :]


class FilePredictor(QObject):
    """Predicts a file in the background, and again whenever the model changes.

    The file is read each time, because the model decides what kind of value each column holds.

    Attributes
    ----------
    source, options
        The file to predict, if one was chosen, and the user's options for reading it.
    predictions, error
        The current model's predictions, or else the reason that there are none. Both are empty until the file is read.
    level, wants_reasons
        The level of the intervals, and whether to add each row's reasons. The predictions stay until these are ready.
    progress, reasons_error
        The fraction of the rows whose reasons are found, or why they could not be.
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
        self.error = self.reasons_error = ""
        self.level, self.wants_reasons, self.progress = DEFAULT_LEVEL, False, 0.0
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

    def set_level(self, level: float) -> None:
        """Choose the level of the intervals."""
        self.level = level
        self._catch_up()

    def set_reasons(self, is_wanted: bool) -> None:
        """Add each row's three largest reasons, or stop finding them and take them away."""
        self.wants_reasons, self.reasons_error = is_wanted, ""
        self._catch_up()

    @property
    def is_explaining(self) -> bool:
        """Whether there are predictions whose reasons are still being found."""
        return bool(self.predictions and self.wants_reasons and self.worker.busy)

    def clear(self) -> None:
        """Forget the file and its predictions."""
        self.source = None
        self._restart()

    def _restart(self) -> None:
        """Drop the result, and start a job if there is both a file and a model."""
        model, path, options = self._model, self.source, self.options
        self.predictions, self.error, self.reasons_error, level = None, "", "", self.level
        self.worker.cancel()
        if model and path:
            decided = None

            def work() -> Predictions:
                nonlocal decided
                with collecting_warnings() as warnings:
                    table = open_rows(path, model.encoder.kinds, **options)
                    decided = table.decided or ReadSettings()
                    frame = model.annotate(table, level)
                return Predictions(path, table, model, frame, tuple(warnings), level)

            self.worker.start(
                work, lambda result: self._finish(result, "", decided), lambda error: self._finish(None, error, decided)
            )
        self.changed.emit()

    def _finish(self, predictions: Predictions | None, error: str, decided: ReadSettings | None = None) -> None:
        self.predictions, self.error, self.decided = predictions, error, decided
        self._catch_up()
        if self._owes_answer:
            self._owes_answer = False
            self.answered.emit()

    def _catch_up(self) -> None:
        """Start a job if the predictions differ from what is wanted, in their level or in having reasons."""
        model, before, level, has_reasons = self._model, self.predictions, self.level, self.wants_reasons
        if model and before:
            self.worker.cancel()
            self.progress = 0

            def work() -> Predictions:
                check_cancelled = progress_callback.get()
                assert check_cancelled

                def report(fraction: float) -> None:
                    check_cancelled(fraction)
                    self.progress = fraction

                progress_callback.set(report)
                with collecting_warnings():
                    frame = model.annotate(before.table, level, has_reasons)
                return replace(before, frame=frame, level=level, has_reasons=has_reasons)

            if (before.level, before.has_reasons) != (level, has_reasons):
                self.worker.start(work, lambda result: self._finish(result, "", self.decided), self._give_up_reasons)
        self.changed.emit()

    def _give_up_reasons(self, error: str) -> None:
        if self.wants_reasons:
            self.wants_reasons, self.reasons_error = False, error
            self._catch_up()
        else:
            self._finish(None, error, self.decided)
