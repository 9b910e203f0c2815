"""Refitting the weights of a trained network after the user has edited its units."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.editing.rank_one_update import MAX_FREE_UNITS, RankOneUpdate
from rbfstudio.core.network import Network
from rbfstudio.core.refine.softmax_refit import refit_softmax
from rbfstudio.core.stream import run_steps
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.core.weights import solve_weights
from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Method, parse_method_name
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.pipeline import compute_row_weights, note_exposed_rows
from rbfstudio.training.weight_changes import correct_residuals, make_drag_restorer, restore_sums

_EDITED_NOTE = Note("edited-by-hand", "The network was edited by hand, so its recipe alone does not give it.")

_PREVIEW_CELLS = 2_000_000
"""During a drag, the rows are sampled so that the design matrix has about this many cells, to keep each frame fast."""
_MIN_PREVIEW_ROWS = 2000
"""The minimum size of the sample that is used during a drag."""


@dataclass(frozen=True, eq=False)
class Refitting:
    """A model, and the rows on which to refit its weights after an edit.

    Attributes
    ----------
    requested_recipe
        The recipe as the user gave it, before training filled it in.
    values
        The inputs before encoding, (rows, fields).
    y_true
        Numbers or class indices, (rows, targets), with NaN for a missing value.
    """

    model: Model
    requested_recipe: Recipe
    values: Array
    y_true: Array
    row_weights: Array | None

    @property
    def is_possible(self) -> bool:
        """Whether there are any rows to fit the weights on."""
        return len(self._usable_rows) > 0

    def make_drag_refitter(self, unit: int) -> Callable[[Network], Network]:
        """Return a function that refits the weights quickly, for each frame while `unit` is being dragged.

        It works on a sample if the rows are many. Least squares gets a rank-one update, and other solvers run in full.
        A softmax network keeps its weights during the drag.
        """
        network, solver = self.model.network, self._solver
        if not (solver or self.model.target.labels or network.hidden.normalised):
            return make_drag_restorer(network, unit, self._sample_rows(_MIN_PREVIEW_ROWS)[0])
        if not solver or solver.plugin.softmax:
            return lambda network: network
        if not solver.plugin.least_squares or network.hidden.normalised:
            sample = self._sample_rows(max(_MIN_PREVIEW_ROWS, 2 * network.units))
            return lambda network: run_steps(self._refit(network, *sample))[0]
        n_tail_columns = len(network.coefficients) - network.units
        n_columns = min(network.units, MAX_FREE_UNITS) + n_tail_columns
        x, targets, row_weights = self._sample_rows(max(_MIN_PREVIEW_ROWS, _PREVIEW_CELLS // n_columns))
        if solver.penalty is None:  # The penalty is chosen once, and then held for the whole drag.
            _, tuned_solver = run_steps(self._refit(network, x, targets, row_weights))
            solver = tuned_solver or solver
        sums = network.link.invert(targets) if network.link else targets
        return RankOneUpdate(network, unit, x, sums, row_weights, solver.penalty or 0)

    def build_edited_model(self, network: Network, refit_weights: bool) -> Steps[Model]:
        """Build the model for an edited network.

        Parameters
        ----------
        network
            The network after the edit.
        refit_weights
            Whether to refit the weights on all the rows. If not, the network keeps the weights that it has.

        Returns
        -------
        Steps[Model]
            A generator of steps that returns the model, with its recipe, training domain and notes brought up to date.
        """
        model = self.model
        solver = model.recipe.solver
        notes = [note for note in model.notes if note.code not in (_EDITED_NOTE.code, "centres-are-rows")]
        if refit_weights or self.is_possible:
            x, targets, row_weights = self._sample_rows(len(self._usable_rows))
            if refit_weights:
                network, method = yield from self._refit(network, x, targets, row_weights)
                solver = str(method) if method else None
            privacy_notes = note_exposed_rows(network.centres, x)
            domain = TrainingDomain.from_rows(network.centres, x)
        else:  # With no rows to measure against, what was found in training is kept.
            privacy_notes = [note for note in model.notes if note.code == "centres-are-rows"]
            domain = TrainingDomain(network.centres, model.domain.reach)
        return replace(
            model,
            network=network,
            recipe=replace(model.recipe, units=network.units, centres=None, solver=solver),
            domain=domain,
            curve=model.curve[:0],
            notes=(*notes, *privacy_notes, _EDITED_NOTE),
            intervals=None,
        )

    @cached
    def _solver(self) -> Method | None:
        """The solver to refit with, or None if no single solver found the weights, so that they are only adjusted.

        A penalty that the solver chose in training is kept. Any other setting left on auto is chosen again.
        """
        registry, used = current_registry(), self.model.recipe.solver
        if not used or len(self.model.network.hidden.groups) > 1:
            return None
        solver, requested = registry.method("solver", used), self.requested_recipe.solver
        if requested and parse_method_name(requested) == parse_method_name(used) and not solver.plugin.penalty:
            return registry.method("solver", requested)
        return solver

    @cached
    def _usable_rows(self) -> Array:
        """The indices of the rows with a target, a weight above 0, and a class that the network has an output for."""
        limit = len(self.model.target.labels) or np.inf
        is_usable = (self.y_true < limit).all(axis=1)  # A missing target is NaN, which fails the comparison.
        if self.row_weights is not None:
            is_usable &= self.row_weights > 0
        return np.flatnonzero(is_usable)

    def _sample_rows(self, max_rows: int) -> tuple[Array, Array, Array]:
        """Return the encoded inputs, the targets and the row weights of at most `max_rows` usable rows.

        The weights add up to the same total as those of all the rows, so a penalty has the same effect on the sample.
        """
        rows, n_classes = self._usable_rows, len(self.model.target.labels)
        if not len(rows):
            raise StudioError("The table has no rows with a target to find the weights from.")
        if len(rows) > max_rows:
            rows = np.sort(np.random.default_rng(0).choice(rows, max_rows, replace=False))
        if n_classes:
            y_true = self.y_true[rows, 0].astype(int)
            targets = np.eye(n_classes)[y_true]
        else:
            y_true = targets = self.y_true[rows]
        table_weights = None if self.row_weights is None else self.row_weights[rows]
        row_weights = compute_row_weights(y_true, self.requested_recipe, table_weights)
        return self.model.encoder.encode(self.values[rows]), targets, row_weights * (len(self._usable_rows) / len(rows))

    def _refit(
        self, network: Network, x: Array, targets: Array, row_weights: Array
    ) -> Steps[tuple[Network, Method | None]]:
        """Refit the weights. Also return the solver, if one was used, with the values that it chose."""
        solver = self._solver
        if not solver:
            network = yield from restore_sums(network, self.model.network, x)
            if self.model.target.labels:
                return refit_softmax(network, x, targets, row_weights), None
            return (yield from correct_residuals(network, x, targets, row_weights)), None
        if network.link:
            targets = network.link.invert(targets)
        task, rng = self.model.target.task, np.random.default_rng(self.requested_recipe.seed)
        hidden, tail, start = network.hidden, network.tail, network.coefficients
        result, solution = yield from solve_weights(solver, hidden, tail, x, targets, task, rng, row_weights, start)
        # With its penalty fixed, a solver gives no leave-one-out outputs to calibrate on.
        result = replace(result, sharpness=result.sharpness or network.sharpness, link=network.link)
        return result, solver.plugin.with_settings({**solver.values, **solution.chosen})
