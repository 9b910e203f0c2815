"""One change by hand to a project's network, from its frames to the run that it ends in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.data.dataset import row_weights_in
from rbfstudio.errors import StudioError
from rbfstudio.evaluation.cross_validation import score_of
from rbfstudio.evaluation.score import Score
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import Run, State
from rbfstudio.training.refitting import Refitting
from rbfstudio.views.scene import Scene, survey

Change = Callable[[Network], Network]


@dataclass(frozen=True, eq=False)
class ManualEdit:
    """`known` is a scene that may be of this state already, and then saves surveying it."""

    state: State
    known: Scene | None = None

    @property
    def model(self) -> Model:
        assert self.state.model
        return self.state.model

    def follower(self, unit: int) -> Change:
        """Gives the weights for each frame of a drag of `unit`."""
        held = self._run.by_hand == "weights" or not self._refitting.possible
        return (lambda network: network) if held else self._refitting.follower(unit)

    def frame(self, network: Network) -> Scene:
        return self._scene.showing(replace(self.model, network=network), steady=True)

    def finish(self, change: Change, typed: bool | None = None) -> Steps[Run]:
        """`typed` is whether the weights are now the user's own; unless it is given, they stay whose they were."""
        run, refitting = self._run, self._refitting
        solving = typed is False or (typed is None and run.by_hand != "weights" and refitting.possible)
        model = yield from refitting.finish(change(self.model.network), solving)
        return replace(
            run,
            model=model,
            score=self._training_score(model) if refitting.possible else None,
            revision=self.state.revision if solving else run.revision,
            seconds=0,
            diagnoses=(),
            by_hand="units" if solving else "weights",
        )

    @property
    def _run(self) -> Run:
        assert self.state.run
        return self.state.run

    def _training_score(self, model: Model) -> Score:
        """Score an edited model on the training rows. No row was hidden from whoever edited it."""
        scene = self._scene
        rows = np.flatnonzero(~np.isnan(scene.truth).any(axis=1))
        y_true = scene.truth[rows]
        if model.target.labels:
            y_true = np.where(y_true < len(model.target.labels), y_true, -1)[:, 0].astype(int)
        score = score_of(model, scene.values[rows], y_true, rows)
        return replace(score, on="training", where="the training rows, after editing by hand")

    @cached
    def _refitting(self) -> Refitting:
        scene = self._scene
        return Refitting(self.model, self._run.recipe, scene.values, scene.truth, row_weights_in(scene.table))

    @cached
    def _scene(self) -> Scene:
        state, scene = self.state, self.known
        if not (scene and scene.table is state.table and scene.model is self.model):
            scene = survey(state.table, state.task, self.model)
        if not scene.model:
            raise StudioError("The network is for another target or other columns. Train again to edit it.")
        return scene
