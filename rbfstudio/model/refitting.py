"""How the weights follow when a trained network's units are changed by hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.one_unit import MOST_FREE, OneUnit
from rbfstudio.core.softmax_refit import refitted
from rbfstudio.core.stream import follow
from rbfstudio.core.territory import Territory
from rbfstudio.core.weights import solve
from rbfstudio.data.examples import row_weights_in
from rbfstudio.errors import StudioError
from rbfstudio.model.model import GIVES_AWAY, Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.scene import Scene
from rbfstudio.model.score import Score
from rbfstudio.model.training import disclosure, row_weights_of
from rbfstudio.model.validation import score_of
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.method import Method, name_of
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array

BY_HAND = "The network was edited by hand, so its recipe alone does not give it."

_LEAST_SQUARES = ("interpolation", "pinv", "ridge")
_SOFTMAX = ("logistic", "perceptron")
_PREVIEW_CELLS = 2_000_000
_PREVIEW_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Refitting:
    """`model` on the rows of `scene`. `asked` is the recipe that it was trained with."""

    scene: Scene
    model: Model
    asked: Recipe

    @property
    def possible(self) -> bool:
        """Whether there are rows to find weights from."""
        return len(self._rows) > 0

    def follower(self, unit: int) -> Callable[[Network], Network]:
        """Gives the weights for each frame of a drag of `unit`: on a sample, where the rows are too many."""
        network, solver = self.model.network, self._solver
        if not solver or solver.plugin.name in _SOFTMAX:
            return lambda network: network
        if solver.plugin.name not in _LEAST_SQUARES or network.hidden.normalised:
            few = self._sample(max(_PREVIEW_ROWS, 2 * network.units))
            return lambda network: follow(self._solved(network, *few))[0]
        columns = min(network.units, MOST_FREE) + len(network.coefficients) - network.units
        x, targets, row_weights = rows = self._sample(max(_PREVIEW_ROWS, _PREVIEW_CELLS // columns))
        penalty = solver.values.get("alpha", 0)
        if penalty is None:
            penalty = follow(self._solved(network, *rows))[1].values["alpha"]
        assert isinstance(penalty, float | int)
        return OneUnit(network, unit, x, targets, row_weights, penalty)

    def finish(self, network: Network, solving: bool) -> Steps[tuple[Model, Score | None]]:
        """The model of an edited network, with its weights found on all the rows if `solving`, and its score on those.

        No row was held out from the hand that edited it, so it has earned no other score.
        """
        model, solver, x = self.model, self.model.recipe.solver, self.scene.seen
        if solving or self.possible:
            x, targets, row_weights = self._sample(len(self._rows))
        if solving:
            network, method = yield from self._solved(network, x, targets, row_weights)
            solver = str(method) if self._solver else None
        notes = [note for note in model.notes if note != BY_HAND and not note.endswith(GIVES_AWAY)]
        told = disclosure(network.centres, x) if len(x) else [n for n in model.notes if n.endswith(GIVES_AWAY)]
        model = replace(
            model,
            network=network,
            recipe=replace(model.recipe, units=network.units, centres=None, solver=solver),
            territory=Territory.of(network.centres, x) if len(x) else Territory(network.centres, model.territory.reach),
            curve=model.curve[:0],
            notes=(*notes, *told, BY_HAND),
        )
        if not self.possible:
            return model, None
        rows = np.flatnonzero(~np.isnan(self.scene.truth).any(axis=1))
        truth = self.scene.truth[rows]
        if model.target.labels:
            truth = np.where(truth < len(model.target.labels), truth, -1)[:, 0].astype(int)
        score = score_of(model, self.scene.values[rows], truth, rows)
        return model, replace(score, on="training", where="the training rows, after editing by hand")

    @cached
    def _solver(self) -> Method | None:
        """None for a softmax network that gradient steps made. Only ridge keeps what it once chose for itself."""
        used = self.model.recipe.solver
        if not used:
            return None if self.model.target.labels else catalogue().method("solver", "ridge")
        asked = self.asked.solver
        if asked and name_of(asked) == name_of(used) != "ridge":
            return catalogue().method("solver", asked)
        return catalogue().method("solver", used)

    @cached
    def _rows(self) -> Array:
        """Those with a target and some weight, and of a class that the network has an output for."""
        truth, labels = self.scene.truth, len(self.model.target.labels)
        usable = (truth < (labels or np.inf)).all(axis=1)
        return np.flatnonzero(usable if self._weights is None else usable & (self._weights > 0))

    @cached
    def _weights(self) -> Array | None:
        return row_weights_in(self.scene.table)

    def _sample(self, most: int) -> tuple[Array, Array, Array]:
        """Inputs, targets and row weights. The weights add up as all the rows' do, so a penalty means the same."""
        rows, labels = self._rows, len(self.model.target.labels)
        if not len(rows):
            raise StudioError("The table has no rows with a target to find the weights from.")
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        truth = self.scene.truth[rows, 0].astype(int) if labels else self.scene.truth[rows]
        given = None if self._weights is None else self._weights[rows]
        row_weights = row_weights_of(truth, self.asked, given) * (len(self._rows) / len(rows))
        return self.scene.encoded(rows), np.eye(labels)[truth] if labels else truth, row_weights

    def _solved(self, network: Network, x: Array, targets: Array, row_weights: Array) -> Steps[tuple[Network, Method]]:
        if not (solver := self._solver):
            return refitted(network, x, targets, row_weights), catalogue().method("solver", "logistic")
        task, rng = self.model.target.task, np.random.default_rng(self.asked.seed)
        hidden, tail, start = network.hidden, network.tail, network.coefficients
        found, solution = yield from solve(solver, hidden, tail, x, targets, task, rng, row_weights, start)
        # With its penalty fixed, ridge leaves no row out to calibrate on.
        found = replace(found, sharpness=found.sharpness or network.sharpness)
        return found, solver.plugin.using({**solver.values, **solution.chosen})
