"""Editing a project's network by hand: the previews during a drag, and the run that results."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.weights import read_row_weights
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import score_model
from rbfstudio.evaluation.score import Score
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import Run, State
from rbfstudio.training.refitting import Refitting
from rbfstudio.views.scene import Scene, build_scene

NetworkChange = Callable[[Network], Network]


@dataclass(frozen=True, eq=False)
class ManualEdit:
    """One edit by hand of the network in a state.

    Attributes
    ----------
    state
        The state before the edit. It must have a model.
    cached_scene
        A scene that has been built already. If it is of this state's table and model, it is not built again.
    """

    state: State
    cached_scene: Scene | None = None

    @property
    def model(self) -> Model:
        """The model before the edit."""
        assert self.state.model
        return self.state.model

    def make_drag_refitter(self, unit: int) -> NetworkChange:
        """Return a function that refits the output weights for each frame of a drag of `unit`.

        It leaves the weights as they are if the user typed them, or if they cannot be refitted.
        """
        if self._run.by_hand == "weights" or not self._refitting.is_possible:
            return lambda network: network
        return self._refitting.make_drag_refitter(unit)

    def preview(self, network: Network) -> Scene:
        """Return the scene that previews `network` in one frame of a drag."""
        return self._scene.with_model(replace(self.model, network=network, intervals=None), keep_order=True)

    def finish(self, change: NetworkChange, manual_weights: bool | None = None) -> Steps[Run]:
        """Apply a change to the network, refit its output weights unless they are the user's own, and score it.

        Parameters
        ----------
        change
            Takes the network before the edit, and returns the edited one.
        manual_weights
            True keeps the weights that `change` gives, and False solves for them again. None solves for them where
            that is possible, unless the user typed them earlier.

        Returns
        -------
        Steps[Run]
            A stream of steps, whose result is the edited run.
        """
        run, refitting = self._run, self._refitting
        if manual_weights is None:
            solves_weights = run.by_hand != "weights" and refitting.is_possible
        else:
            solves_weights = not manual_weights
        model = yield from refitting.build_edited_model(change(self.model.network), solves_weights)
        return replace(
            run,
            model=model,
            score=self._score_on_training_rows(model) if refitting.is_possible else None,
            revision=self.state.revision if solves_weights else run.revision,
            seconds=0,
            diagnoses=(),
            saved_summary=None,
            by_hand="units" if solves_weights else "weights",
        )

    @property
    def _run(self) -> Run:
        assert self.state.run
        return self.state.run

    def _score_on_training_rows(self, model: Model) -> Score:
        """Score an edited model on the training rows. No row counts as held out, because the user saw them all."""
        scene = self._scene
        weights, is_scored = self._refitting.row_weights, ~np.isnan(scene.y_true).any(axis=1)
        rows = np.flatnonzero(is_scored if weights is None else is_scored & (weights > 0))
        y_true = scene.y_true[rows]
        if model.target.labels:
            # A class that the model does not know becomes -1.
            y_true = np.where(y_true < len(model.target.labels), y_true, -1)[:, 0].astype(int)
        score = score_model(model, scene.values[rows], y_true, rows, None if weights is None else weights[rows])
        return replace(score, on="training", where="the training rows, after editing by hand")

    @cached
    def _refitting(self) -> Refitting:
        scene = self._scene
        return Refitting(self.model, self._run.recipe, scene.values, scene.y_true, read_row_weights(scene.table))

    @cached
    def _scene(self) -> Scene:
        """The scene of the state before the edit. Raises an error if the model no longer fits the table."""
        state, scene = self.state, self.cached_scene
        if not scene or scene.table is not state.table or scene.model is not self.model:
            scene = build_scene(state.table, state.task, self.model)
        if not scene.model:
            raise StudioError("The network was trained on another target or other columns. Train again to edit it.")
        return scene
