"""One change by hand to a project's network, from its frames to the run that it ends in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rbfstudio.core.network import Network
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model
from rbfstudio.model.refitting import Refitting
from rbfstudio.model.scene import Scene, survey
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.step import Steps
from rbfstudio.project.state import Run, State

Change = Callable[[Network], Network]


@dataclass(frozen=True, eq=False)
class Handwork:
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
        return self._refitting.scene.showing(replace(self.model, network=network), steady=True)

    def finish(self, change: Change, typed: bool | None = None) -> Steps[Run]:
        """`typed` is whether the weights are now the user's own; unless it is given, they stay whose they were."""
        run, refitting = self._run, self._refitting
        solving = typed is False or (typed is None and run.by_hand != "weights" and refitting.possible)
        model, score = yield from refitting.finish(change(self.model.network), solving)
        return replace(
            run,
            model=model,
            score=score,
            revision=self.state.revision if solving else run.revision,
            seconds=0,
            diagnoses=(),
            by_hand="units" if solving else "weights",
        )

    @property
    def _run(self) -> Run:
        assert self.state.run
        return self.state.run

    @cached
    def _refitting(self) -> Refitting:
        state, scene = self.state, self.known
        if not (scene and scene.table is state.table and scene.model is self.model):
            scene = survey(state.table, state.task, self.model)
        if not scene.model:
            raise StudioError("The network is for another target or other columns. Train again to edit it.")
        return Refitting(scene, self.model, self._run.recipe)
