"""Reading and writing files for the window, off the GUI thread."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rbfstudio.data.table import Decided, Table
from rbfstudio.data.writers.overwriting import refuse_protected
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.errors import listening
from rbfstudio.export import formats
from rbfstudio.export.formats import given_away
from rbfstudio.export.report.summary import Evidence, gather, save_with
from rbfstudio.gui.controllers.studio import Importing, Predictions, Studio
from rbfstudio.model import archive
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.versions import superseded
from rbfstudio.project import files
from rbfstudio.project.edits import blank_table
from rbfstudio.project.samples import Sample
from rbfstudio.project.state import Document, State, out_of_date

Options = Mapping[str, object]
_UNDECIDED = Decided(header=-1, separator="", decimal="", encoding="")


class Storage(QObject):
    """`may_discard` is asked only once the next document has been read, so a file that fails costs nothing."""

    used = Signal(object)

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.studio = studio
        self.may_discard: Callable[[], bool] = lambda: True

    def new(self) -> None:
        self._show(Document(State(blank_table(), Recipe())))

    def open_sample(self, sample: Sample) -> None:
        self.studio.reader.start(lambda: files.open_sample(sample), self._show)

    def open(self, name: str | Path, instead: str | None = None) -> None:
        """`instead` is the sample to show if `name` cannot be opened."""
        table = Path(name).is_file() and not archive.holds(Path(name))
        self._import(
            Path(name).name if table else "", lambda options: files.open_document(name, **options), {}, instead
        )

    def paste(self, text: str) -> None:
        def read(options: Options) -> Document:
            document = files.open_document(io.StringIO(text), **options)
            state = replace(document.state, table=replace(document.state.table, name="Pasted"))
            return replace(document, state=state, unsaved=True)

        self._import("the pasted rows" if text.strip() else "", read, {})

    def predict(self, path: Path, options: Options | None = None) -> None:
        studio, given = self.studio, options or {}
        if not (model := studio.state.model):
            return
        decided = _UNDECIDED

        def work() -> tuple[Predictions, list[str]]:
            nonlocal decided
            with listening() as heard:
                table = files.open_rows(path, model.encoder.kinds, **given)
                decided = table.decided or Decided()
                frame = model.annotate(table)
            return Predictions(path, frame, frame.width - table.frame.width), heard

        def offer() -> None:
            self._offer(Importing(path.name, given, decided, lambda options: self.predict(path, options)))

        def then(result: tuple[Predictions, list[str]]) -> None:
            if studio.state.model is not model:
                self.predict(path, given)
                return
            studio.predictions, heard = result
            studio.predicted.emit()
            studio.told.emit(" ".join(heard))
            offer()

        def otherwise(message: str) -> None:
            studio.predictions = None
            studio.predicted.emit()
            studio.failed.emit(message)
            offer()

        studio.reader.start(work, then, otherwise)

    def save(self, path: Path) -> None:
        studio = self.studio
        project, state, runs = studio.project, studio.state, tuple(studio.project.runs)

        def work() -> str:
            refuse_protected(path)
            files.save_project(path, state, runs)
            return files.checksum_of(path)

        def then(checksum: str) -> None:
            project.mark_saved(path, state, len(runs), checksum)
            self.used.emit(path)
            if state.model and superseded(state.model.network.hidden.basis):
                studio.told.emit(
                    "Saved, but the network's basis has been edited since it was trained, and the file can use only "
                    "the former version. Train again and save, or put that version back."
                )

        studio.writer.finish()
        studio.writer.start(work, then)

    def save_model(self, path: Path) -> None:
        if model := self.studio.state.model:
            evidence, inputs = self._evidence(), [self.studio.project.path]
            self._write(path, lambda path: save_with(model, evidence(), path), inputs, self._caution(model, path))

    def export(self, path: Path) -> None:
        if model := self.studio.state.model:
            evidence, inputs = self._evidence(), [self.studio.project.path, self.studio.project.source]
            self._write(path, lambda path: formats.write(model, path, evidence), inputs, self._caution(model, path))

    def save_table(self, path: Path) -> None:
        frame = self.studio.state.table.frame
        self._write(path, lambda path: write_frame(frame, path), [self.studio.project.source])

    def save_predictions(self, path: Path) -> None:
        if found := self.studio.predictions:
            self._write(path, lambda path: write_frame(found.frame, path), [found.source, self.studio.project.source])

    def _caution(self, model: Model, path: Path) -> str:
        """What to know about a file that holds the model."""
        return f"{out_of_date(self.studio.state.outdated)} {given_away(model, path)}".strip()

    def _evidence(self) -> Callable[[], Evidence]:
        """Of the model as it is now, for a worker to gather."""
        state, run, source = self.studio.state, self.studio.state.run, self.studio.project.source
        assert run
        return partial(gather, run.model, run.score, state.table, bool(run.by_hand), state.outdated, source)

    def _show(self, document: Document) -> bool:
        if not self.may_discard():
            return False
        self.studio.show(document)
        if document.source:
            self.used.emit(document.source)
        return True

    def _import(
        self, name: str, read: Callable[[Options], Document], options: Options, instead: str | None = None
    ) -> None:
        """Open a document. If it has a `name`, it is a table that the import bar can read in other ways."""

        def then(document: Document) -> None:
            if self._show(document) and (decided := document.state.table.decided):
                self._offer(Importing(name, options, decided, lambda options: self._reread(read, options)))

        def otherwise(message: str) -> None:
            if instead:
                self.studio.show(files.open_document(instead))
            self.studio.failed.emit(message)
            if name:
                self._offer(Importing(name, options, _UNDECIDED, lambda options: self._import(name, read, options)))

        self.studio.reader.start(lambda: read(options), then, otherwise)

    def _reread(self, read: Callable[[Options], Document], options: Options) -> None:
        """Replace the table by another reading of its file, as an edit that can be undone."""
        studio, before = self.studio, self.studio.importing
        assert before

        def then(table: Table) -> None:
            edited = any(
                edit.after.table is not edit.before.table and edit.after.table.decided is edit.before.table.decided
                for edit in studio.project.done
            )
            studio.project.edit_table("Read again", table)
            studio.told.emit(
                " ".join(["This reading replaces your edits; Undo brings them back."] * edited + [*table.notes])
            )
            self._offer(replace(before, options=options, decided=table.decided or before.decided))

        def otherwise(message: str) -> None:
            studio.failed.emit(message)
            self._offer(replace(before, options=options))

        studio.reader.start(lambda: read(options).state.table, then, otherwise)

    def _offer(self, importing: Importing) -> None:
        self.studio.importing = None if importing.decided == Decided() else importing
        self.studio.imported.emit()

    def _write(self, path: Path, write: Callable[[Path], None], inputs: list[Path | None], caution: str = "") -> None:
        studio = self.studio

        def work() -> str:
            refuse_protected(path)
            with listening() as heard:
                write(path)
            return " ".join([f"Saved {path}.", *heard, caution]).strip()

        if studio.attempt(lambda: files.refuse_overwriting(path, *inputs)):
            studio.writer.finish()
            studio.writer.start(work, studio.told.emit)
