"""Live mode: training follows every edit."""

import time
from dataclasses import replace

from PySide6.QtCore import QObject

from rbfstudio.gui.controllers.progress import Progress
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.project.state import Run, State

PATIENCE = 1.0
"""Seconds. Under a stream of edits, a younger training is let finish, or none would ever be seen."""


class LiveMode(QObject):
    """First comes the network alone, and its score once the edits pause. Each joins the edit that caused it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.on = False
        self._tried: State | None = None
        self._hurried: Progress | None = None
        self._unscored: Run | None = None
        studio.changed.connect(self._follow)
        studio.reloaded.connect(self._try_again)
        studio.opened.connect(self._forget)

    def turn(self, on: bool) -> None:
        self.on = on
        self._try_again()

    def _forget(self) -> None:
        self._tried = self._hurried = self._unscored = None

    def _try_again(self) -> None:
        self._tried = None
        self._follow()

    def _follow(self) -> None:
        studio, state, progress = self._studio, self._studio.state, self._studio.progress
        if state is not self._tried:
            studio.waiting = ""
        if not self.on or state is self._tried or state.missing or len(state.table) < 2:
            return
        if state.outdated or not state.run:
            hurried = studio.trainer.busy and progress and progress is self._hurried
            if not (hurried and progress and time.perf_counter() - progress.started < PATIENCE):
                self._tried = state
                studio.progress = self._hurried = progress = Progress(state)
                studio.trainer.start(progress.run_unscored, self._on_network, self._on_failure)
        elif state.run is self._unscored:
            self._tried = state
            studio.train(self._on_score)

    def _on_network(self, run: Run) -> None:
        self._unscored, state = run, self._studio.state
        self._studio.succeeded.emit()
        # After an undo, the state has a network of its own again.
        if state.outdated or not state.run:
            self._studio.project.amend(replace(state, run=run))

    def _on_score(self, run: Run) -> None:
        if self._studio.state.run is self._unscored:
            self._studio.project.amend(replace(self._studio.state, run=run))

    def _on_failure(self, message: str) -> None:
        """Half-painted tables cannot be trained on, and a bar that said so would move the map under the brush."""
        self._studio.waiting = f"Live is waiting. {message}"
        self._follow()
