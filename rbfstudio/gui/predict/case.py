"""The row that the Predict page is about, and all that is computed for it in the background."""

from PySide6.QtCore import QObject, Signal

from rbfstudio.data.fields import Field, cells_to_text
from rbfstudio.errors import collecting_warnings
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.predictions import Predictions
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.grid import format_cell
from rbfstudio.model.model import Model
from rbfstudio.views.current_row import Cell, CurrentRow
from rbfstudio.views.predict.answer import Answer, predict_row
from rbfstudio.views.predict.similar_rows import SimilarRows, find_similar_rows
from rbfstudio.views.predict.waterfall import Waterfall, build_waterfall


class Case(QObject):
    """A text for each input, which follows the current row, and the answer for those texts.

    Typing, or choosing a row of the predicted file, makes this row the current row of every view. The answer comes
    first, and the slower reasons after it. Nothing is computed while the page is hidden.

    Attributes
    ----------
    texts
        What stands in each input's box, by column name. An empty text is a missing value.
    file_row
        The index of the predicted file's row that the texts came from, until they are edited.
    output
        The class or target that the user has asked to have explained, or None for the predicted class or first target.
    answer, error
        The prediction, or else why there is none.
    waterfall, similar, reasons_error
        The reasons and the most similar rows, or else why there are no reasons.
    filled
        Emitted when the texts have been replaced, and not typed.
    answered, explained
        Emitted when the answer has changed, and when the reasons have.
    """

    filled = Signal()
    answered = Signal()
    explained = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.model: Model | None = None
        self.texts: dict[str, str] = {}
        self.file_row: int | None = None
        self.output: int | None = None
        self.answer: Answer | None = None
        self.waterfall: Waterfall | None = None
        self.similar: SimilarRows | None = None
        self.error = self.reasons_error = ""
        self.worker = Worker(self, self._fail)
        self._file: Predictions | None = None
        self._level = studio.predictor.level
        self._is_active = self._is_sharing = self._has_edits = self._owes_sharing = False
        self._needs_filling = self._is_stale = True
        studio.changed.connect(self._catch_up)
        studio.scene_changed.connect(self._invalidate)
        studio.predictions_changed.connect(self._on_predictions_changed)
        studio.view_state.current_row_changed.connect(self._on_row_changed)

    @property
    def is_own(self) -> bool:
        """Whether the values are typed or from a file, and so not the selected row or a typical one."""
        current = self._studio.view_state.current_row
        return self._has_edits or self.file_row is not None or bool(current and current.source == "user")

    @property
    def origin(self) -> str:
        """Where the values come from, such as `row 12 of new.csv`."""
        if self.file_row is not None and self._file:
            return f"row {self.file_row + 1:,} of {self._file.source.name}"
        if self.is_own:
            return "your own values"
        return "a typical row" if self._table_row is None else f"row {self._table_row + 1:,} of the table"

    @property
    def _table_row(self) -> int | None:
        current = self._studio.view_state.current_row
        return current.row if current and not self.is_own else None

    def set_active(self, is_active: bool) -> None:
        """Say whether the page is on screen."""
        self._is_active = is_active
        self._catch_up()

    def edit(self, name: str, text: str) -> None:
        """Change the text of one input."""
        self.texts[name], self.file_row = text, None
        self._has_edits = self._owes_sharing = True
        self._invalidate()

    def choose_file_row(self, row: int) -> None:
        """Take the values of a row of the predicted file."""
        self.file_row, self._file = row, self._studio.predictions
        self._needs_filling = self._owes_sharing = True
        self._catch_up()

    def choose_output(self, output: int | None) -> None:
        """Choose the class or target to explain."""
        self.output = output
        self._invalidate()

    def reset(self) -> None:
        """Go back to the selected row, or to a typical one."""
        self._studio.view_state.set_current_row(None)
        self._let_go()  # Text that could not be read never reached the current row.

    def _let_go(self) -> None:
        self.file_row, self._needs_filling, self._owes_sharing = None, True, False
        self.worker.cancel()
        self._catch_up()

    def _on_row_changed(self) -> None:
        current = self._studio.view_state.current_row
        # Another model reads the same values anew, which leaves a file's row what it was.
        is_same_file_row = self.file_row is not None and current and current.source == "user"
        if not (self._is_sharing or is_same_file_row):
            self._let_go()

    def _on_predictions_changed(self) -> None:
        predictor, shown = self._studio.predictor, self._file
        is_other_file = shown and (predictor.source != shown.source or predictor.error)
        if self.file_row is not None and (is_other_file or not self._is_same_row(predictor.predictions)):
            self._let_go()
        if predictor.level != self._level:
            self._level = predictor.level
            self._invalidate()

    def _is_same_row(self, result: Predictions | None) -> bool:
        """Return whether the chosen row is unchanged in these predictions. The file may have been saved anew."""
        if not (result and self._file) or self.file_row is None:
            return True
        return result.table.frame.slice(self.file_row, 1).equals(self._file.table.frame.slice(self.file_row, 1))

    def _invalidate(self) -> None:
        self._is_stale = True
        self._catch_up()

    def _catch_up(self) -> None:
        """Follow the model, the current row and the edits, if the page is on screen."""
        model = self._studio.state.model
        if model is not self.model:
            if not (model and self.model and model.target == self.model.target):
                self.output = None
            if not (model and self.model and model.encoder is self.model.encoder):
                self.file_row, self._needs_filling = None, True
            self.worker.cancel()
            self.model, self._is_stale = model, True
            self._fail("")
        if not (model and self._is_active):
            return
        if self._needs_filling:
            self.texts = self._read_texts(model)
            self._needs_filling, self._has_edits, self._is_stale = False, False, True
            self.filled.emit()
        if self._is_stale:
            self._is_stale, texts, level = False, dict(self.texts), self._level
            self.worker.start(lambda: predict_row(model, texts, level), self._show_answer)

    def _read_texts(self, model: Model) -> dict[str, str]:
        """Return the text of each input in the chosen row of the file, or else in the current row."""
        fields = model.encoder.used_fields
        if self.file_row is not None and self._file:
            return {field.name: _read_file_cell(self._file, self.file_row, field) for field in fields}
        current = self._studio.view_state.current_row
        cells, is_exact = (current.cells, current.source != "typical") if current else ({}, False)
        return {field.name: format_input(field, cells.get(field.name), is_exact) for field in fields}

    def _show_answer(self, answer: Answer) -> None:
        if self._owes_sharing:
            self._is_sharing, self._owes_sharing = True, False
            try:
                self._studio.view_state.set_current_row(answer.cells)
            finally:
                self._is_sharing = False
        self.answer, self.error = answer, ""
        self.answered.emit()
        scene, output, own_row = self._studio.scene, self.output, self._table_row
        if not (scene and scene.model and scene.model.encoder is answer.model.encoder):
            scene = None

        def explain() -> tuple[Waterfall, SimilarRows | None]:
            similar = find_similar_rows(scene, answer.values, own_row, output or 0) if scene else None
            return build_waterfall(answer, output), similar

        self.worker.start(
            explain, lambda found: self._show_reasons(*found), lambda error: self._show_reasons(None, None, error)
        )

    def _show_reasons(self, waterfall: Waterfall | None, similar: SimilarRows | None, error: str = "") -> None:
        self.waterfall, self.similar, self.reasons_error = waterfall, similar, error
        self.explained.emit()

    def _fail(self, error: str) -> None:
        self.answer, self.error = None, error
        self.answered.emit()
        self._show_reasons(None, None)


def format_input(field: Field, cell: Cell, exact: bool) -> str:
    """Write an input so that typing it gives the same value. With `exact`, a number keeps every digit."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if field.kind == "date":
        return field.format_value(cell)
    return format_cell(cell, exact).replace(".", field.column_format.decimal or ".")


def _read_file_cell(result: Predictions, row: int, field: Field) -> str:
    """Return a cell's text. A level keeps its own spelling, so that one that the model never saw gets its warning."""
    column = result.table.find(field.name)
    if not column:
        return ""
    cells = result.table.frame[column.name].slice(row, 1)
    if field.levels:
        return cells_to_text(cells)[0] or ""
    with collecting_warnings():
        current = CurrentRow((field,), field.to_numbers(cells), "user")
    return format_input(field, current.cells[field.name], exact=True)
