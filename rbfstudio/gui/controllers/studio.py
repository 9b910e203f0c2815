"""The state that all widgets share: the project, its scene, the selection and the running jobs."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from PySide6.QtCore import QObject, Signal

from rbfstudio.data.table import ReadSettings, Table
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.predictions import FilePredictor, Predictions
from rbfstudio.gui.controllers.progress import JobProgress, TrainingProgress
from rbfstudio.gui.controllers.view_state import ViewState
from rbfstudio.gui.theme import LIGHT
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.types import Array
from rbfstudio.project.project import Project
from rbfstudio.project.selection import Selection
from rbfstudio.project.state import Document, Run, State
from rbfstudio.views.scene import Scene, build_scene

_LARGE_TABLE_ROWS = 50_000
"""The scene of a larger table takes enough time to slow down editing, so it is debounced, and never shows a draft."""
_SCENE_DEBOUNCE_SECONDS = 0.3
"""The pause in editing after which the scene of a large table is built."""


@dataclass(frozen=True)
class ImportAttempt:
    """The latest attempt to read a table, as the import bar shows it.

    Attributes
    ----------
    options
        The reading options that the user chose.
    decided
        The settings that the reader used, whether chosen or detected.
    retry
        Reads the same table with other options.
    """

    name: str
    options: Mapping[str, object]
    decided: ReadSettings
    retry: Callable[[Mapping[str, object]], None]


class Studio(QObject):
    """The hub of the window. Widgets observe its signals and call its methods, and it knows of no widget.

    Attributes
    ----------
    reader, writer
        The workers that read and write files.
    trainer
        The worker that trains. `progress` is the progress of its latest job.
    study_worker
        The worker for sweeps and comparisons. `study_progress` is the progress of its latest job.
    search_worker
        The worker for the best settings and the next runs. `search_progress` is the progress of its latest job.
    refit_worker
        The worker that refits the network after an edit by hand.
    scene_worker
        The worker that builds the scene.
    predictor
        Predicts a file, and keeps its predictions up to date with the model.
    recording
        The latest training that finished, with its steps for playback.
    live_status
        The reason why live mode cannot train, for the status bar. It is usually empty.
    """

    opened = Signal()
    """Another document has been opened."""
    changed = Signal()
    """The project has changed: its table, its settings, its runs or whether it is saved."""
    scene_changed = Signal()
    """The scene has been replaced."""
    selection_changed = Signal()
    """The selection has changed."""
    predictions_changed = Signal()
    """The predictions for a file have arrived, have failed, or have been dropped."""
    import_changed = Signal()
    """The latest attempt to read a table has changed."""
    theme_changed = Signal()
    """The theme has changed."""
    plugins_reloaded = Signal()
    """The plugins have been reloaded."""
    failed = Signal(str)
    """An action has failed, with this message for the user."""
    succeeded = Signal()
    """An action has succeeded, so an earlier error message can be hidden."""
    notified = Signal(str)
    """There is a notice for the user. An empty one clears the banner."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        empty_state = State(Table(pl.DataFrame(), (), "classification", "Untitled"), Recipe())
        self.project = Project(Document(empty_state), self._on_change)
        self.progress: TrainingProgress | None = None
        self.study_progress: JobProgress | None = None
        self.search_progress: JobProgress | None = None
        self.recording: TrainingProgress | None = None
        self.import_attempt: ImportAttempt | None = None
        self.theme = LIGHT
        self.live_status = ""
        self._previous_state = empty_state
        self._unshown_training: TrainingProgress | None = None
        self._scene_model = empty_state.model

        self.reader = Worker(self, self.failed.emit)
        self.writer = Worker(self, self.failed.emit)
        self.trainer = Worker(self, self.failed.emit)
        self.scene_worker = Worker(self, self.failed.emit)
        self.study_worker = Worker(self, self.failed.emit)
        self.search_worker = Worker(self, self.failed.emit)
        self.refit_worker = Worker(self, self.failed.emit)
        self._costs_worker = Worker(self, self.failed.emit)
        self.predictor = FilePredictor(self)
        self.predictor.changed.connect(self.predictions_changed)
        self.trainer.ticked.connect(self._follow_training)

        # These connections come first, so the view state is up to date when any widget receives the same signal.
        self.view_state = ViewState(self)
        self.opened.connect(self.view_state.reset_choices)
        self.scene_changed.connect(self.view_state.show_new_scene)
        self.changed.connect(lambda: self.view_state.set_readout(self.state.readout))
        self.selection_changed.connect(lambda: self.view_state.set_pointer(None))
        self.plugins_reloaded.connect(self._on_change)

    @property
    def state(self) -> State:
        """The project's current state."""
        return self.project.state

    @property
    def scene(self) -> Scene | None:
        """The scene of the project's own table and model. It lags behind `state` while a new one is being built."""
        return self.view_state.project_scene

    @property
    def selection(self) -> Selection:
        """The unit, the rows or the cell of the confusion matrix that the user has selected."""
        return self.view_state.selection

    @property
    def predictions(self) -> Predictions | None:
        """The current model's predictions for a file, if there are any."""
        return self.predictor.predictions

    @property
    def is_scoring(self) -> bool:
        """Whether the current network has no score yet, and the running job will give it one."""
        run, progress = self.state.run, self.progress
        if not (self.trainer.busy and progress and run) or run.score:
            return False
        # A network is scored afterwards, as in Live mode, by training once more with the same table and settings.
        is_retrained = run.has_network_of(progress.state.run) and not progress.state.outdated_reason
        return is_retrained or run.has_network_of(progress.result)

    @property
    def draft(self) -> Model | None:
        """The unfinished network that the scene shows while the first one of this table is being trained."""
        progress, state = self._unshown_training, self.state
        is_awaited = progress and progress is self.progress and self.trainer.busy and not state.run
        return progress.draft if progress and is_awaited and progress.state.table is state.table else None

    @property
    def can_train(self) -> bool:
        """Whether a training may start. It may interrupt the scoring of a finished network, but no other training."""
        return not self.trainer.busy or self.is_scoring

    def attempt(self, change: Callable[[], object]) -> bool:
        """Call `change`, show the user its warnings or its `StudioError`, and return whether it succeeded."""
        try:
            with collecting_warnings() as warnings:
                change()
        except StudioError as error:
            self.failed.emit(str(error))
            return False
        self.succeeded.emit()
        if warnings:
            self.notified.emit(" ".join(warnings))
        return True

    def edit(self, description: str, change: Callable[[Table], Table]) -> bool:
        """Apply `change` to the table as an undo step named `description`, and return whether it succeeded."""
        return self.attempt(lambda: self.project.edit_table(description, change(self.state.table)))

    def set_document(self, document: Document, recording: TrainingProgress | None = None, train: bool = True) -> None:
        """Replace the open project, without asking about unsaved work.

        Parameters
        ----------
        document
            The document to open.
        recording
            The training that produced the document's network, for playback.
        train
            Whether to start training, if the document is a sample with no network.
        """
        self.writer.finish()
        self._unshown_training = None
        self.trainer.cancel()
        self.study_worker.cancel()
        self.search_worker.cancel()
        self.project = Project(document, self._on_change)
        self.progress = self.import_attempt = None
        self.predictor.clear()
        self.recording = recording
        self.view_state.project_scene = None
        self.view_state.selection = Selection()
        for signal in (self.opened, self.scene_changed, self.selection_changed, self.import_changed):
            signal.emit()
        self._on_change(is_new_document=True)
        if train and document.sample and not document.state.run:
            self.train()

    def train(self, on_done: Callable[[Run], None] | None = None, is_scored: bool = True) -> None:
        """Train and score in the background.

        The network joins the project as soon as it is finished, as one step of undo, and gets its score later. If
        `on_done` is given, the project is left alone, and the run is passed to that instead, scored if `is_scored`.
        """
        if not on_done:
            self.notified.emit("")
        self.progress = progress = TrainingProgress(self.state)
        self._unshown_training = None if on_done else progress

        def on_scored(run: Run) -> None:
            if on_done:
                self.recording = progress
                on_done(run)
            elif self._unshown_training is progress:
                self._add_trained_run(progress, run)
            elif progress.result:
                self.project.replace_run(progress.result, run)

        self.trainer.start(progress.run if is_scored else progress.record, on_scored)

    def score(self) -> None:
        """Score the current network, if it lacks only that. This is neither a new run nor a step of undo."""
        if (run := self.state.run) and self.state.can_be_scored:
            self.notified.emit("")
            self.train(partial(self.project.replace_run, run))

    def stop(self) -> None:
        """Stop any training, study, search or refit."""
        self.study_worker.cancel()
        self.search_worker.cancel()
        self.refit_worker.cancel()
        self.stop_training()

    def stop_training(self) -> None:
        """Stop training. A finished network stays unscored. Of an unfinished one, the best so far joins the runs."""
        progress = self.progress
        if not (self.trainer.busy and progress):
            return
        was_scoring = self.is_scoring
        self.trainer.cancel()  # Its last tick shows a network that has only just been finished.
        if was_scoring or self.recording is progress:
            self.notified.emit("Stopped scoring. The network is finished, but it has no score.")
        elif best_model := progress.best_model:
            seconds = time.perf_counter() - progress.started
            self.project.add_run(progress.make_unscored_run(best_model, seconds), use=False)
            self.notified.emit("Stopped. The best network so far is on the Results page, under Runs.")
        else:
            self.notified.emit("Stopped.")

    def select(self, selection: Selection) -> None:
        """Change the selection in every view."""
        if selection != self.selection:
            self.view_state.selection = selection
            self.selection_changed.emit()

    def selected_rows(self) -> Array:
        """Return the indices of the selected rows, or of those in the selected cell of the confusion matrix."""
        run, selection = self.state.run, self.selection
        if selection.cell and run and run.score and run.score.on != "test" and run.revision == self.state.revision:
            score = run.score
            true_class, predicted_class = selection.cell
            return np.sort(score.rows[(score.truth == true_class) & (score.predicted == predicted_class)])
        return np.array(selection.rows, int)

    def close(self) -> None:
        """Finish any file that is being written, and cancel all other jobs, including those that the pages own."""
        self.writer.finish()
        for worker in (self.parent() or self).findChildren(Worker):
            worker.close()

    def _follow_training(self) -> None:
        """Add the network of the latest training to the project once it is finished, and until then show a draft."""
        progress = self._unshown_training
        if progress and progress is self.progress and progress.result:
            self._add_trained_run(progress, progress.result)
        elif not self.trainer.busy:
            self._unshown_training = None  # A cancelled thread may still finish its network, which must not appear.
        elif progress and len(progress.state.table) <= _LARGE_TABLE_ROWS:
            progress.update_draft()
        self._update_scene()

    def _add_trained_run(self, progress: TrainingProgress, run: Run) -> None:
        """Add a run to the project, and use it unless that would discard what the user did during training."""
        self._unshown_training, self.recording = None, progress
        has_newer_work = self.project.has_newer_work(progress.state)
        self.project.add_run(run, use=not has_newer_work)
        if has_newer_work:
            self.notified.emit(
                "The project changed during training, so the new network is on the Results page, under Runs."
            )

    def _on_change(self, is_new_document: bool = False) -> None:
        """Drop what the change has made invalid, notify the widgets, and rebuild the scene if it needs that."""
        if self._apply_costs():
            return
        previous, state = self._previous_state, self.state
        self._previous_state = state
        run_changed = state.run is not previous.run
        rows_moved = state.table.lineage is not previous.table.lineage or len(state.table) < len(previous.table)
        if rows_moved:
            self.select(Selection())
        elif run_changed:
            unit = self.selection.unit if _have_same_units(state.run, previous.run) else None
            self.select(Selection(unit, self.selection.rows))
        self.predictor.set_model(state.model)
        self.changed.emit()

        has_new_rows = is_new_document or state.table is not previous.table or state.task != previous.task
        should_debounce = self.scene and not run_changed and len(state.table) > _LARGE_TABLE_ROWS
        self._update_scene(has_new_rows, _SCENE_DEBOUNCE_SECONDS if should_debounce else 0)

    def _update_scene(self, has_new_rows: bool = False, delay: float = 0) -> None:
        """Start to build a new scene, if the rows or the model to show have changed."""
        state = self.state
        model = state.model or self.draft
        if has_new_rows or model is not self._scene_model:
            self._scene_model = model
            self.scene_worker.start(
                lambda: build_scene(state.table, state.task, model), self._set_scene, self._on_scene_error, delay
            )

    def _apply_costs(self) -> bool:
        """Bring the run into line with the recipe's costs. Return whether that has changed the project already."""
        state, run = self.state, self.state.run
        if not (run and state.has_pending_costs):
            self._costs_worker.cancel()
            return False
        is_slow = bool(run.score and run.score.is_large)
        self._costs_worker.start_or_run(
            partial(run.with_costs, state.recipe.costs), self.project.use_costed_run, is_slow
        )
        return not is_slow

    def _set_scene(self, scene: Scene | None) -> None:
        self.view_state.project_scene = scene
        self.scene_changed.emit()

    def _on_scene_error(self, message: str) -> None:
        # An empty view is better than the scene of another table.
        self._set_scene(None)
        self.failed.emit(message)


def _have_same_units(one: Run | None, other: Run | None) -> bool:
    """Return whether the networks are the same, or one was made from the other by hand and kept its units."""
    if not (one and other):
        return False
    if one.has_network_of(other):
        return True
    return bool(one.by_hand or other.by_hand) and one.model.network.units == other.model.network.units
