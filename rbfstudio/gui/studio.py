"""What the views observe and act on: the project, its scene, the selection and the running jobs. It has no widgets."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.core.stream import follow
from rbfstudio.core.tiles import watcher
from rbfstudio.data.table import Table
from rbfstudio.data.writers import write_frame
from rbfstudio.errors import StudioError, listening
from rbfstudio.gui.jobs import Worker
from rbfstudio.gui.theme import LIGHT
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.scene import Reading, Scene, survey
from rbfstudio.plugin.step import Step
from rbfstudio.plugin.types import Array
from rbfstudio.project import files
from rbfstudio.project.project import Project
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, Run, State


@dataclass
class Progress:
    """A training run as far as it has come. The worker writes it, and the GUI thread reads it."""

    state: State
    started: float = field(default_factory=time.perf_counter)
    share: float = 0.0
    caption: str = ""
    best: Model | None = None
    log: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=1000))

    def run(self) -> Run:
        heed, latest = watcher.get(), None

        def watch(step: Step, share: float) -> None:
            nonlocal latest
            if heed:
                heed(share)
            if step is not latest and step.caption and step.stage != "score":
                self.log.append((step.stage, step.caption))
            if isinstance(step.value, Model):
                self.best = step.value
            latest, self.share, self.caption = step, share, step.caption or self.caption

        return follow(self.state.train(), watch)


@dataclass(frozen=True)
class Predictions:
    source: Path
    frame: pl.DataFrame
    added: int


class Studio(QObject):
    opened = Signal()
    changed = Signal()
    surveyed = Signal()
    selected = Signal()
    predicted = Signal()
    restyled = Signal()
    failed = Signal(str)
    told = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        nothing = State(Table(pl.DataFrame(), (), "classification", "Untitled"), Recipe())
        self.project = Project(Document(nothing), self._on_change)
        self.scene: Scene | None = None
        self.selection = Selection()
        self.progress: Progress | None = None
        self.predictions: Predictions | None = None
        self.theme = LIGHT
        self.reader, self.writer, self.trainer, self.surveyor = (Worker(self, self.failed.emit) for _ in range(4))
        self._shown = nothing

    @property
    def state(self) -> State:
        return self.project.state

    @property
    def reading(self) -> Reading | None:
        """The selected row's way through the network."""
        return self.scene.read(self.selection.row) if self.scene and self.selection.row is not None else None

    def attempt(self, edit: Callable[[], object]) -> bool:
        """Make an edit; if it is refused, say why."""
        try:
            edit()
        except StudioError as error:
            self.failed.emit(str(error))
            return False
        return True

    def open(self, name: str | Path, otherwise: str | None = None) -> None:
        def fail(message: str) -> None:
            if otherwise and otherwise != name:
                self.show(files.open_document(otherwise))
            self.failed.emit(message)

        self.reader.start(lambda: files.open_document(name), self.show, fail)

    def show(self, document: Document) -> None:
        self.writer.finish()
        self.trainer.cancel()
        self.project = Project(document, self._on_change)
        self.scene = self.progress = self.predictions = None
        self.selection = Selection()
        self.opened.emit()
        for signal in (self.surveyed, self.selected, self.predicted):
            signal.emit()
        self._on_change()
        if document.sample:
            self.train()
        elif not document.state.run:
            self.told.emit(" ".join(document.state.table.notes))

    def save(self, path: Path) -> None:
        project, state, runs = self.project, self.state, tuple(self.project.runs)
        self.writer.finish()
        self.writer.start(
            lambda: files.save_project(path, state, runs), lambda _: project.mark_saved(path, state, len(runs))
        )

    def save_model(self, path: Path) -> None:
        if run := self.state.run:
            self._write(path, run.model.save, self.project.path)

    def train(self) -> None:
        self.told.emit("")
        self.progress = Progress(self.state)
        self.trainer.start(self.progress.run, self.project.add_run)

    def stop(self) -> None:
        """The last model stays in place, and the best so far goes to the list of runs."""
        if self.trainer.busy and (progress := self.progress):
            self.trainer.cancel()
            if best := progress.best:
                state, seconds = progress.state, time.perf_counter() - progress.started
                self.project.add_run(Run(best, None, state.recipe, state.revision, seconds), use=False)
            self.told.emit("Stopped. The best network so far is under Runs." if best else "Stopped.")

    def predict(self, path: Path) -> None:
        if not (run := self.state.run):
            return

        def work() -> tuple[Predictions, list[str]]:
            with listening() as heard:
                table = files.open_rows(path, run.model.encoder.kinds)
                frame = run.model.annotate(table)
            return Predictions(path, frame, frame.width - table.frame.width), heard

        def then(result: tuple[Predictions, list[str]]) -> None:
            self.predictions, heard = result
            self.predicted.emit()
            self.told.emit(" ".join(heard))

        self.reader.start(work, then)

    def save_predictions(self, path: Path) -> None:
        if found := self.predictions:
            self._write(path, lambda path: write_frame(found.frame, path), found.source, self.project.source)

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selected.emit()

    def selected_rows(self) -> Array:
        """The selected row, or the scored rows that fall in the selected cell of the confusion matrix."""
        run, selection = self.state.run, self.selection
        if selection.cell and run and run.score and run.revision == self.state.revision:
            score, (true, predicted) = run.score, selection.cell
            return np.sort(score.rows[(score.truth == true) & (score.predicted == predicted)])
        return np.array([] if selection.row is None else [selection.row], int)

    def close(self) -> None:
        self.writer.finish()
        for worker in self.findChildren(Worker):
            worker.close()

    def _write(self, path: Path, write: Callable[[Path], None], *inputs: Path | None) -> None:
        if self.attempt(lambda: files.refuse_overwriting(path, *inputs)):
            self.writer.finish()
            self.writer.start(lambda: write(path), lambda _: self.told.emit(f"Saved {path}."))

    def _on_change(self) -> None:
        before, state = self._shown, self.state
        self._shown = state
        if state.run is not before.run or len(state.table) != len(before.table):
            self.select(Selection())
        self.changed.emit()
        if state.table is not before.table or state.run is not before.run or state.task != before.task:
            self.surveyor.start(lambda: survey(state.table, state.task, state.model), self._on_survey)

    def _on_survey(self, scene: Scene) -> None:
        self.scene = scene
        self.surveyed.emit()
