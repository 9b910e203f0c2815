"""Live mode, which trains the network again after every edit."""

from dataclasses import replace

from PySide6.QtCore import QObject

from rbfstudio.gui.controllers.progress import TrainingProgress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.project.state import Run, State

_MAX_WAIT_SECONDS = 1.0
"""An edit does not cancel a training that is younger than this, or a stream of edits would never show a result."""


class LiveMode(QObject):
    """Trains after each edit, in two passes: first the network alone, and then its score once the edits pause.

    Both results join the undo step of the edit that caused them.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.enabled = False
        self._attempted_state: State | None = None
        self._unscored_progress: TrainingProgress | None = None
        self._unscored_run: Run | None = None
        studio.changed.connect(self._train_if_needed)
        studio.plugins_reloaded.connect(self._retry)
        studio.opened.connect(self._reset)

    def toggle(self) -> None:
        """Turn live mode on or off."""
        self.enabled = not self.enabled
        self._retry()

    def _reset(self) -> None:
        self._attempted_state = self._unscored_progress = self._unscored_run = None

    def _retry(self) -> None:
        """Train if needed, even if the current state has been attempted already."""
        self._attempted_state = None
        self._train_if_needed()

    def _train_if_needed(self) -> None:
        """Start the pass that the current state lacks: the network, or else its score."""
        studio, state = self._studio, self._studio.state
        if state is self._attempted_state:
            return
        studio.live_status = ""
        if not self.enabled or state.missing_plugin_messages or len(state.table) < 2:
            return
        if state.outdated_reason or not state.run:
            if not self._should_let_training_finish():
                self._attempted_state = state
                progress = TrainingProgress(state)
                studio.progress = self._unscored_progress = progress
                studio.trainer.start(progress.run_unscored, self._on_network, self._on_error)
        elif state.run.has_network_of(self._unscored_run):
            self._attempted_state = state
            studio.train(self._on_score)

    def _should_let_training_finish(self) -> bool:
        """Return whether a first pass is running, and started too recently to be cancelled."""
        trainer, progress = self._studio.trainer, self._studio.progress
        is_first_pass = progress is not None and progress is self._unscored_progress
        return trainer.busy and is_first_pass and trainer.elapsed < _MAX_WAIT_SECONDS

    def _on_network(self, run: Run) -> None:
        """Show a retrained network at once, before it has been scored."""
        self._unscored_run = run
        state = self._studio.state
        self._studio.succeeded.emit()
        # After an undo, the state has an up-to-date network of its own, which must stay.
        if state.outdated_reason or not state.run:
            self._studio.project.amend(replace(state, run=run))

    def _on_score(self, run: Run) -> None:
        state = self._studio.state
        if state.run and state.run.has_network_of(self._unscored_run):
            self._studio.project.amend(replace(state, run=run))

    def _on_error(self, message: str) -> None:
        """Report the error in the status bar.

        A half-painted table often cannot be trained on, and a banner that said so would move the map under the brush.
        """
        self._studio.live_status = f"Live is waiting. {message}"
        self._train_if_needed()
