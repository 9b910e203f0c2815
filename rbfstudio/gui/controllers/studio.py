"""What the views observe and act on: the project, its scene, the selection and the running jobs. It has no widgets."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.data.table import Decided, Table
from rbfstudio.errors import StudioError, listening
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.progress import Progress, Watch
from rbfstudio.gui.controllers.view_state import ViewState
from rbfstudio.gui.widgets.theme import LIGHT
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.types import Array
from rbfstudio.project.project import Project
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, Run, State
from rbfstudio.views.scene import Scene, survey


@dataclass(frozen=True)
class Predictions:
    """`frame` has the rows of the file `source`, and then so many `added` columns."""

    source: Path
    frame: pl.DataFrame
    added: int


@dataclass(frozen=True)
class Importing:
    """The latest attempt to read a table: the user's `options`, what was `decided`, and how to try `again`."""

    name: str
    options: Mapping[str, object]
    decided: Decided
    again: Callable[[Mapping[str, object]], None]


class Studio(QObject):
    opened = Signal()
    changed = Signal()
    surveyed = Signal()
    selected = Signal()
    predicted = Signal()
    imported = Signal()
    restyled = Signal()
    reloaded = Signal()
    failed = Signal(str)
    succeeded = Signal()
    told = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Each time that the GUI thread needs the interpreter back from a worker, it may have to wait this long.
        sys.setswitchinterval(0.0005)
        nothing = State(Table(pl.DataFrame(), (), "classification", "Untitled"), Recipe())
        self.project = Project(Document(nothing), self._on_change)
        self.scene: Scene | None = None
        self.selection = Selection()
        self.progress: Progress | None = None
        self.predictions: Predictions | None = None
        self.importing: Importing | None = None
        self.theme, self.waiting = LIGHT, ""
        self.reader, self.writer, self.trainer, self.surveyor = (Worker(self, self.failed.emit) for _ in range(4))
        self.studier = Worker(self, self.failed.emit)
        self.fitter = Worker(self, self.failed.emit)
        self.study: Watch | None = None
        self.recorded: Progress | None = None
        self.view_state = ViewState(self)
        self._shown, self._surveying = nothing, nothing.model
        self.reloaded.connect(self._on_change)

    @property
    def state(self) -> State:
        return self.project.state

    def attempt(self, change: Callable[[], object]) -> bool:
        """Make a change; if it is refused, say why."""
        try:
            with listening() as heard:
                change()
        except StudioError as error:
            self.failed.emit(str(error))
            return False
        self.succeeded.emit()
        if heard:
            self.told.emit(" ".join(heard))
        return True

    def edit(self, description: str, change: Callable[[Table], Table]) -> bool:
        return self.attempt(lambda: self.project.edit_table(description, change(self.state.table)))

    def show(self, document: Document, recorded: Progress | None = None) -> None:
        """`recorded` is the training that gave its run."""
        self.writer.finish()
        self.trainer.cancel()
        self.studier.cancel()
        self.project = Project(document, self._on_change)
        self.scene = self.progress = self.predictions = self.importing = None
        self.selection, self.recorded = Selection(), recorded
        self.opened.emit()
        for signal in (self.surveyed, self.selected, self.predicted, self.imported):
            signal.emit()
        self._on_change(anew=True)
        if document.sample and not document.state.run:
            self.train()
        elif not document.state.run:
            self.told.emit(" ".join(document.state.table.notes))

    def train(self, then: Callable[[Run], None] | None = None) -> None:
        """Unless `then` takes the run, it becomes the project's."""

        def done(run: Run) -> None:
            self.recorded = progress
            if then:
                then(run)
            elif self.project.overtaken(progress.state):
                self.project.add_run(run, use=False)
                self.told.emit("The project changed while it was training, so the new network is under Runs.")
            else:
                self.project.add_run(run)

        if not then:
            self.told.emit("")
        self.progress = progress = Progress(self.state)
        self.trainer.start(progress.run, done)

    def stop(self) -> None:
        """The last model stays in place, and the best so far goes to the list of runs."""
        self.studier.cancel()
        self.fitter.cancel()
        if self.trainer.busy and (progress := self.progress):
            self.trainer.cancel()
            if best := progress.best:
                state, seconds = progress.state, time.perf_counter() - progress.started
                self.project.add_run(Run(best, None, state.recipe, state.revision, seconds, state.split), use=False)
            self.told.emit("Stopped. The best network so far is under Runs." if best else "Stopped.")

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selected.emit()

    def selected_rows(self) -> Array:
        """The selected rows, or the scored rows that fall in the selected cell of the confusion matrix."""
        run, selection = self.state.run, self.selection
        if selection.cell and run and run.score and run.score.on != "test" and run.revision == self.state.revision:
            score, (true, predicted) = run.score, selection.cell
            return np.sort(score.rows[(score.truth == true) & (score.predicted == predicted)])
        return np.array(selection.rows, int)

    def close(self) -> None:
        self.writer.finish()
        for worker in self.findChildren(Worker):
            worker.close()

    def _on_change(self, anew: bool = False) -> None:
        before, state = self._shown, self.state
        self._shown = state
        moved = state.table.lineage is not before.table.lineage or len(state.table) < len(before.table)
        if moved:
            self.select(Selection())
        elif state.run is not before.run:
            self.select(
                Selection(self.selection.unit if _same_units(state.run, before.run) else None, self.selection.rows)
            )
        if state.run is not before.run and self.predictions:  # They were another model's.
            self.predictions = None
            self.predicted.emit()
        self.changed.emit()
        if anew or state.table is not before.table or state.model is not self._surveying or state.task != before.task:
            self._surveying = model = state.model
            # Surveying a large table takes both cores, so it waits for a pause in the editing.
            delay = 0.3 if self.scene and state.run is before.run and len(state.table) > 50_000 else 0
            self.surveyor.start(lambda: survey(state.table, state.task, model), self._on_survey, self._on_blind, delay)

    def _on_blind(self, message: str) -> None:
        """Better no scene than that of another table."""
        self._on_survey(None)
        self.failed.emit(message)

    def _on_survey(self, scene: Scene | None) -> None:
        self.scene = scene
        self.surveyed.emit()


def _same_units(one: Run | None, other: Run | None) -> bool:
    """Whether one was made from the other by hand, with each unit keeping its number."""
    return bool(
        one and other and (one.by_hand or other.by_hand) and one.model.network.units == other.model.network.units
    )
