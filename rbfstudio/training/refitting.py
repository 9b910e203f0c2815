"""How the weights follow when a trained network's units are changed by hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.editing.rank_one_update import MAX_FREE, RankOneUpdate
from rbfstudio.core.network import Network
from rbfstudio.core.refine.softmax_refit import refitted
from rbfstudio.core.stream import follow
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.core.weights import solve
from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method, name_of
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import disclosure, row_weights_of
from rbfstudio.training.presets import PRESETS

BY_HAND = Note("edited-by-hand", "The network was edited by hand, so its recipe alone does not give it.")

_PREVIEW_CELLS = 2_000_000
_PREVIEW_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Refitting:
    """A `model`, the recipe that it was `asked` to follow, and the rows to solve its weights on.

    `values` is (rows, fields). `y_true` is (rows, targets) of numbers or class indices, with NaN where it is missing.
    """

    model: Model
    asked: Recipe
    values: Array
    y_true: Array
    row_weights: Array | None

    @property
    def possible(self) -> bool:
        """Whether there are rows to find weights from."""
        return len(self._rows) > 0

    def follower(self, unit: int) -> Callable[[Network], Network]:
        """Gives the weights for each frame of a drag of `unit`: on a sample, where the rows are too many."""
        network, solver = self.model.network, self._solver
        if not solver or solver.plugin.softmax:
            return lambda network: network
        if not solver.plugin.least_squares or network.hidden.normalised:
            few = self._sample(max(_PREVIEW_ROWS, 2 * network.units))
            return lambda network: follow(self._solved(network, *few))[0]
        columns = min(network.units, MAX_FREE) + len(network.coefficients) - network.units
        x, targets, row_weights = rows = self._sample(max(_PREVIEW_ROWS, _PREVIEW_CELLS // columns))
        if solver.penalty is None:  # The penalty is chosen once, and then held for the whole drag.
            solver = follow(self._solved(network, *rows))[1] or solver
        return RankOneUpdate(network, unit, x, targets, row_weights, solver.penalty or 0)

    def finish(self, network: Network, solving: bool) -> Steps[Model]:
        """The model of an edited network, with its weights found on all the rows if `solving`."""
        model, solver, x = self.model, self.model.recipe.solver, np.empty((0, 0))
        if solving or self.possible:
            x, targets, row_weights = self._sample(len(self._rows))
        if solving:
            network, method = yield from self._solved(network, x, targets, row_weights)
            solver = str(method) if method else None
        notes = [note for note in model.notes if note.code not in (BY_HAND.code, "centres-are-rows")]
        told = disclosure(network.centres, x) if len(x) else [n for n in model.notes if n.code == "centres-are-rows"]
        return replace(
            model,
            network=network,
            recipe=replace(model.recipe, units=network.units, centres=None, solver=solver),
            domain=TrainingDomain.of(network.centres, x)
            if len(x)
            else TrainingDomain(network.centres, model.domain.reach),
            curve=model.curve[:0],
            notes=(*notes, *told, BY_HAND),
        )

    @cached
    def _solver(self) -> Method | None:
        """The solver to refit with, or None for a classifier that was trained by gradient descent.

        A penalty that the solver chose in training is kept. Any other setting left on auto is chosen again.
        """
        registry, used = current_registry(), self.model.recipe.solver
        if not used:
            return None if self.model.target.labels else registry.method("solver", PRESETS["auto"].solver)
        solver, asked = registry.method("solver", used), self.asked.solver
        if asked and name_of(asked) == name_of(used) and not solver.plugin.penalty:
            return registry.method("solver", asked)
        return solver

    @cached
    def _rows(self) -> Array:
        """Those with a target and some weight, and of a class that the network has an output for."""
        truth, labels = self.y_true, len(self.model.target.labels)
        usable = (truth < (labels or np.inf)).all(axis=1)
        return np.flatnonzero(usable if self.row_weights is None else usable & (self.row_weights > 0))

    def _sample(self, most: int) -> tuple[Array, Array, Array]:
        """Inputs, targets and row weights. The weights add up as all the rows' do, so a penalty means the same."""
        rows, labels = self._rows, len(self.model.target.labels)
        if not len(rows):
            raise StudioError("The table has no rows with a target to find the weights from.")
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        truth = self.y_true[rows, 0].astype(int) if labels else self.y_true[rows]
        given = None if self.row_weights is None else self.row_weights[rows]
        row_weights = row_weights_of(truth, self.asked, given) * (len(self._rows) / len(rows))
        return self.model.encoder.encode(self.values[rows]), np.eye(labels)[truth] if labels else truth, row_weights

    def _solved(
        self, network: Network, x: Array, targets: Array, row_weights: Array
    ) -> Steps[tuple[Network, Method | None]]:
        """Refit the weights. Also return the solver, if one was used, with the values that it chose."""
        if not (solver := self._solver):
            return refitted(network, x, targets, row_weights), None
        task, rng = self.model.target.task, np.random.default_rng(self.asked.seed)
        hidden, tail, start = network.hidden, network.tail, network.coefficients
        found, solution = yield from solve(solver, hidden, tail, x, targets, task, rng, row_weights, start)
        # With its penalty fixed, a solver gives no leave-one-out outputs to calibrate on.
        found = replace(found, sharpness=found.sharpness or network.sharpness)
        return found, solver.plugin.using({**solver.values, **solution.chosen})
