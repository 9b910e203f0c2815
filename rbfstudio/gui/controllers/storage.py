"""Reading and writing files for the window, off the GUI thread."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.data.table import ReadSettings, Table
from rbfstudio.data.writers.overwriting import check_not_protected
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.errors import collecting_warnings
from rbfstudio.export import formats
from rbfstudio.export.formats import get_privacy_warning
from rbfstudio.export.report.summary import ReportSummary, save_with_summary, summarise
from rbfstudio.gui.controllers.studio import ImportAttempt, Studio
from rbfstudio.model import archive
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.versions import is_superseded
from rbfstudio.project import files
from rbfstudio.project.edits import make_blank_table
from rbfstudio.project.records import save_document
from rbfstudio.project.samples import Sample
from rbfstudio.project.state import Document, State, format_outdated_warning

ReadOptions = Mapping[str, object]
UNDECIDED = ReadSettings(header=-1, separator="", decimal="", encoding="")
"""The import settings that are shown for a file that could not be read."""


class Storage(QObject):
    """Opens, saves and exports, given a path. It shows no dialogs.

    Attributes
    ----------
    may_discard
        Returns whether the open project may be closed. It is called only after the next document has been read, so a
        file that cannot be read loses no work.
    file_used
        Emitted with the path of each file that is opened, or saved as a project.
    """

    file_used = Signal(object)

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.studio = studio
        self.may_discard: Callable[[], bool] = lambda: True
        studio.predictor.answered.connect(self._on_file_predicted)

    def new(self) -> None:
        """Open a blank table."""
        self._replace_document(Document(State(make_blank_table(), Recipe())))

    def open_sample(self, sample: Sample) -> None:
        """Open a built-in sample, which is then trained."""
        self.studio.reader.start(lambda: files.open_sample(sample), self._replace_document)

    def open(self, name: str | Path, fallback: str | None = None) -> None:
        """Open a table, a project or a sample. If that fails, open the sample named `fallback`, if one is given."""
        path = Path(name)
        is_table = path.is_file() and not archive.is_rbf_file(path)
        table_name = path.name if is_table else ""
        self._import(table_name, lambda options: files.open_document(name, **options), {}, fallback)

    def paste(self, text: str) -> None:
        """Open the text of the clipboard as a new table."""

        def read(options: ReadOptions) -> Document:
            document = files.open_document(io.StringIO(text), **options)
            state = replace(document.state, table=replace(document.state.table, name="Pasted"))
            return replace(document, state=state, is_unsaved=True)

        self._import("the pasted rows" if text.strip() else "", read, {})

    def predict(self, path: Path) -> None:
        """Predict the rows of a file, now and whenever the model changes."""
        self.studio.predictor.predict(path)

    def save(self, path: Path) -> None:
        """Save the whole project, with its table and its runs."""
        studio = self.studio
        project, state, document = studio.project, studio.state, studio.project.to_document()

        def work() -> str:
            check_not_protected(path)
            save_document(path, document)
            return files.compute_checksum(path)

        def on_done(checksum: str) -> None:
            project.record_save(path, document, checksum)
            self.file_used.emit(path)
            if state.model and any(map(is_superseded, state.model.network.hidden.bases)):
                studio.notified.emit(
                    "Saved, but the network's basis plugin has been edited since training, and the saved file works "
                    "only with the earlier version. Train again and save, or restore the earlier version."
                )

        studio.writer.finish()
        studio.writer.start(work, on_done)

    def save_model(self, path: Path) -> None:
        """Save the model without the table."""
        if model := self.studio.state.model:
            gather_evidence = self._prepare_evidence()
            inputs = [self.studio.project.path]
            caution = self._describe_risks(model, path)
            self._write(path, lambda path: save_with_summary(model, gather_evidence(), path), inputs, caution)

    def export(self, path: Path) -> None:
        """Export the model in the format that the suffix of `path` names."""
        if model := self.studio.state.model:
            gather_evidence = self._prepare_evidence()
            inputs = [self.studio.project.path, self.studio.project.source]
            caution = self._describe_risks(model, path)
            self._write(path, lambda path: formats.write_export(model, path, gather_evidence), inputs, caution)

    def save_table(self, path: Path) -> None:
        """Save the table, with the user's edits."""
        frame = self.studio.state.table.frame
        self._write(path, lambda path: write_frame(frame, path), [self.studio.project.source])

    def save_frame(self, build_frame: Callable[[], pl.DataFrame], path: Path) -> None:
        """Save the numbers behind a view. `build_frame` is called in the background."""
        self._write(path, lambda path: write_frame(build_frame(), path), [self.studio.project.source])

    def save_predictions(self, path: Path) -> None:
        """Save the latest predictions, if there are any."""
        if predictions := self.studio.predictions:
            inputs = [predictions.source, self.studio.project.source]
            self._write(path, lambda path: write_frame(predictions.frame, path), inputs)

    def _on_file_predicted(self) -> None:
        """Offer to read the predicted file with other settings."""
        predictor = self.studio.predictor
        if path := predictor.source:
            decided, retry = predictor.decided or UNDECIDED, partial(predictor.predict, path)
            self._show_import_settings(ImportAttempt(path.name, predictor.options, decided, retry))

    def _describe_risks(self, model: Model, path: Path) -> str:
        """Return a warning if the model is out of date, or if its file reveals training data."""
        return (
            f"{format_outdated_warning(self.studio.state.outdated_reason)} {get_privacy_warning(model, path)}".strip()
        )

    def _prepare_evidence(self) -> Callable[[], ReportSummary]:
        """Return a function that a background job can call to gather the evidence for the model as it is now."""
        state, run, source = self.studio.state, self.studio.state.run, self.studio.project.source
        assert run
        outdated = state.score_outdated_reason
        if run.saved_summary:
            return partial(replace, run.saved_summary, outdated=outdated)
        return lambda: summarise(run.model, run.score, state.table, bool(run.by_hand), outdated, source, run.verdict)

    def _replace_document(self, document: Document) -> bool:
        """Open `document` unless the user wants to keep the current one. Return whether it was opened."""
        if not self.may_discard():
            return False
        self.studio.set_document(document)
        if document.source:
            self.file_used.emit(document.source)
        return True

    def _import(
        self, name: str, read: Callable[[ReadOptions], Document], options: ReadOptions, fallback: str | None = None
    ) -> None:
        """Read a document and open it. If it has a `name`, it is a table that can be retried with other options."""

        def on_done(document: Document) -> None:
            decided = document.state.table.decided
            if self._replace_document(document) and decided:
                self._show_import_settings(ImportAttempt(name, options, decided, partial(self._reread, read)))

        def on_error(message: str) -> None:
            if fallback:
                self.studio.set_document(files.open_document(fallback))
            self.studio.failed.emit(message)
            if name:
                self._show_import_settings(ImportAttempt(name, options, UNDECIDED, partial(self._import, name, read)))

        self.studio.reader.start(lambda: read(options), on_done, on_error)

    def _reread(self, read: Callable[[ReadOptions], Document], options: ReadOptions) -> None:
        """Read the table's file again with other options, and replace the table as an edit that can be undone."""
        studio, previous = self.studio, self.studio.import_attempt
        assert previous

        def on_done(table: Table) -> None:
            # An edit by the user changes the table, but keeps the settings with which it was read.
            has_user_edits = any(
                edit.after.table is not edit.before.table and edit.after.table.decided is edit.before.table.decided
                for edit in studio.project.undo_stack
            )
            studio.project.edit_table("Read again", table)
            warning = "Reading the file again replaced your edits. Undo brings them back."
            studio.notified.emit(warning if has_user_edits else "")
            self._show_import_settings(replace(previous, options=options, decided=table.decided or previous.decided))

        def on_error(message: str) -> None:
            studio.failed.emit(message)
            self._show_import_settings(replace(previous, options=options))

        studio.reader.start(lambda: read(options).state.table, on_done, on_error)

    def _show_import_settings(self, attempt: ImportAttempt) -> None:
        """Pass `attempt` to the import bar, unless the file's format has no settings to change."""
        self.studio.import_attempt = None if attempt.decided == ReadSettings() else attempt
        self.studio.import_changed.emit()

    def _write(self, path: Path, write: Callable[[Path], None], inputs: list[Path | None], caution: str = "") -> None:
        """Call `write` in the background, unless `path` is one of the `inputs`. `caution` ends the message."""
        studio = self.studio

        def work() -> str:
            check_not_protected(path)
            with collecting_warnings() as warnings:
                write(path)
            return " ".join([f"Saved {path}.", *warnings, caution]).strip()

        if studio.attempt(lambda: files.refuse_overwriting(path, *inputs)):
            studio.writer.finish()
            studio.writer.start(work, studio.notified.emit)
