"""The refined candidates: networks whose every parameter, from the curves to the weights, Adam learns."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.network import Network
from rbfstudio.core.refine.gradient_descent import Schedule, SplitRows, refine
from rbfstudio.core.refine.parameter_vector import split_vector
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.core.refine.trainable import Parameters, TrainableEnsemble
from rbfstudio.core.stream import map_steps, scale_progress
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import input_maps, placement
from rbfstudio.training.auto.problem import Candidate, Problem, offer

_MIN_DIMENSIONS, MAX_DIMENSIONS = 16, 48
"""A free metric has as many dimensions as there are inputs, within these limits. More inputs start from their PCA."""
_CLUSTERED_ROWS_PER_UNIT = 10
_UNITS_PER_NEIGHBOUR = 12
"""The initial width is the distance to the k-th nearest centre, where k is the number of units divided by this."""
_MIN_STEPS = 30
_MIN_ADDITIVE_WEIGHT = 0.005
"""A ramp gets units if its additive weight is at least this share of the largest."""
_WATCHED_INPUTS = 1.5
"""An aligned unit starts out narrow in about this many inputs and wide in all others, as a simple rule is."""
_SPARSITY, _LASSO = 0.5, 1.0
"""The penalties on a free network's ramps, and on an aligned network's additive weights."""


@dataclass(frozen=True)
class Budget:
    """The size of each member, the length of its training, and the number of folds that get members."""

    ramps_per_input: int
    thresholds: int
    units: int
    steps: int
    batch_size: int
    rate: float
    n_folds: int
    weight_decay: float = 0.04


@dataclass(frozen=True, eq=False)
class Refinery:
    """What all the members of a problem share: the ramps, their heights at the rows, and the budget."""

    problem: Problem
    budget: Budget
    ramps: Ramps
    heights: Array
    mean_heights: Array

    @staticmethod
    def prepare(problem: Problem) -> "Refinery":
        budget = _choose_budget(problem)
        ramps = input_maps.place_ramps(problem, budget.ramps_per_input, n_thresholds=budget.thresholds)
        heights = ramps.compute_heights(problem.x)
        mean_heights = heights.mean(axis=0, dtype=float).astype(np.float32)
        heights -= mean_heights
        return Refinery(problem, budget, ramps, heights, mean_heights)

    def train(self, is_aligned: bool) -> Steps[Candidate]:
        """Train a network on all the rows but one fold, for each fold of the budget, and return their mean (bagging).

        An aligned network keeps one dimension for each input, which suits thresholds and rules. Any other learns a
        free linear map, which suits oblique directions. Only the former has additive weights. Of the latter, the first
        network's best checkpoints are the steps' values.
        """
        problem, folds = self.problem, range(self.budget.n_folds)
        rows = SplitRows(
            self.heights,
            problem.targets,
            problem.row_weights,
            [np.flatnonzero(problem.folds != fold) for fold in folds],
            [np.flatnonzero(problem.folds == fold) for fold in folds],
        )
        rng, starts = problem.make_rng(is_aligned), []
        for training in rows.training:
            starts.append((yield from scale_progress(0, 0, self._initialise(training, is_aligned, rng))))
        starts = [start.keep_units(min(len(each.centres) for each in starts)) for start in starts]
        basis = problem.plan.bases["smooth" if is_aligned else "heavy"]
        ensemble = TrainableEnsemble(self.ramps, self.mean_heights, basis, problem.is_classification, starts)

        def attach_network(step: Step) -> Step:
            if is_aligned:
                return Step(None, "Refining more networks", step.progress, stage=step.stage)
            return step if step.value is None else replace(step, value=self._freeze(ensemble, 0))

        descent = refine(ensemble, rows, self._make_schedule(starts[0], is_aligned), rng)
        curve = yield from map_steps(descent, attach_network)
        held_out = np.zeros(problem.targets.shape)
        outputs = ensemble.compute_outputs([self.heights[each] for each in rows.validation])
        held_out[np.concatenate(rows.validation)] = np.vstack(outputs)
        networks = [self._freeze(ensemble, fold) for fold in folds]
        additive = ensemble.parameters.additive.mean(axis=0, dtype=float)

        def predict(x: Array) -> Array:
            outputs = np.mean([network.outputs(x) for network in networks], axis=0)
            return np.asarray(outputs + (self.ramps.compute_heights(x) - self.mean_heights) @ additive)

        def offer_units() -> Steps[list[UnitGroup]]:
            cleared = [placement.clear_group(problem, each.hidden.groups[0], problem.make_rng()) for each in networks]
            return offer([*cleared, self._offer_knot_units(additive)])

        name = "aligned networks" if is_aligned else "refined networks"
        learned = networks[0].hidden.groups[0]
        return Candidate(name, held_out[problem.validation], predict, offer_units, curve=curve, learned=learned)

    def _freeze(self, ensemble: TrainableEnsemble, member: int) -> Network:
        """Return a member as a network, without its additive weights."""
        coefficients = np.vstack([ensemble.parameters.weights[member], ensemble.parameters.bias[member]], dtype=float)
        return self.problem.build_network([ensemble.to_group(member, self.problem.typical)], coefficients)

    def _offer_knot_units(self, additive: Array) -> UnitGroup:
        """Offer a one-input unit at each end of each ramp that has an `additive` weight.

        Distance is counted in ramps. With the basis r, such units give exactly the piecewise-linear curves.
        """
        problem, ramps = self.problem, self.ramps
        used = np.flatnonzero(abs(additive).max(axis=1) > _MIN_ADDITIVE_WEIGHT * abs(additive).max())
        ends = [np.c_[ramps.owners[used], knots[used]] for knots in (ramps.low, ramps.high)]
        # One unit is enough for an input with only one ramp.
        ends[0] = ends[0][np.bincount(ramps.owners)[ramps.owners[used]] > 1]
        owners, knots = np.unique(np.vstack(ends), axis=0).T
        units, owners = np.arange(len(knots)), owners.astype(int)
        centres = np.tile(problem.typical, (len(units), 1))
        centres[units, ramps.inputs[ramps.firsts][owners]] = knots
        widths = np.full((len(units), len(ramps.firsts)), np.inf)
        widths[units, owners] = 1
        projection = ramps.convert_projection((ramps.to_positions > 0).astype(float))
        group = UnitGroup(centres, widths, problem.plan.bases["kinked"], projection, ramps.curves)
        return group.select_units(np.flatnonzero(~placement.find_exposing(centres, problem.distinct)))

    def _initialise(self, training: Array, is_aligned: bool, rng: np.random.Generator) -> Steps[Parameters]:
        """Start from clustered centres, equal widths, no weights, and the bias that predicts the mean."""
        problem, ramps, n_units = self.problem, self.ramps, self.budget.units
        rows = rng.permutation(training[training < placement.MAX_CHECKED_ROWS])[
            : max(_CLUSTERED_ROWS_PER_UNIT * n_units, 600)
        ]
        positions = (self.heights[rows] + self.mean_heights) @ ramps.to_positions
        n_inputs = positions.shape[1]
        directions = np.eye(n_inputs)
        if not is_aligned and n_inputs > MAX_DIMENSIONS:
            directions = np.linalg.eigh(np.cov(positions.T))[1][:, -MAX_DIMENSIONS:]
        elif not is_aligned and n_inputs < _MIN_DIMENSIONS:
            directions = np.c_[directions, rng.normal(0, 0.3 / n_inputs**0.5, (n_inputs, _MIN_DIMENSIONS - n_inputs))]
        directions = directions / np.sqrt((positions @ directions).var(axis=0).sum() / min(directions.shape) + 1e-12)

        z = positions @ directions
        centres = yield from placement.cluster(problem, positions, z, problem.targets[rows], n_units, rng)
        c = centres @ directions
        widths = placement.compute_relative_widths(problem, c, z).reshape(len(c), -1)
        if is_aligned:
            widths = widths * np.where(rng.random(c.shape) < _WATCHED_INPUTS / n_inputs, 1.3, 2.2 * n_inputs**0.5)
        else:
            neighbour = min(len(c) - 1, 1 + len(c) // _UNITS_PER_NEIGHBOUR)
            widths = widths * np.sqrt(np.sort(squared_distances(z[:200], c))[:, neighbour].mean() + 1e-3)
        log_precisions = np.broadcast_to(-2 * np.log(widths), c.shape)
        bias = np.log(problem.mean_target + 1e-4) if problem.is_classification else problem.mean_target
        initial = Parameters(
            directions,
            np.zeros(len(ramps)),
            np.zeros((len(ramps), c.shape[1])),
            centres,
            log_precisions,
            np.zeros((len(c), len(bias))),
            np.zeros((len(ramps), len(bias))),
            bias,
        )
        return Parameters(*(array.astype(np.float32) for array in initial))

    def _make_schedule(self, initial: Parameters, is_aligned: bool) -> Schedule:
        """Give each kind of parameter its learning rate and its decay."""
        problem, budget = self.problem, self.budget
        rates, decays = np.zeros((2, sum(array.size for array in initial)), np.float32)
        rate, decay = Parameters(*split_vector(rates, initial)), Parameters(*split_vector(decays, initial))
        if is_aligned:
            rate.additive[:], decay.additive[:] = 0.6 if problem.is_classification else 0.2, 0.04
        else:
            # A step in every entry of the map moves z by the root of their number, so the rate is divided by that.
            root = min(initial.directions.shape) ** 0.5
            has_several_ramps = np.bincount(self.ramps.owners)[self.ramps.owners] > 1
            rate.directions[:] = 0.3 / root
            rate.detours[has_several_ramps] = (0.2 if problem.is_small else 0.4) / root
        rate.gains[:] = 1 if problem.is_small else 1.5
        rate.centres[:], rate.log_precisions[:], rate.bias[:] = 0.4, 1, 0.3
        rate.weights[:] = 3 if problem.is_classification else 0.5
        decay.detours[:], decay.weights[:] = 0.3, budget.weight_decay
        sparsity, lasso = (0.0, _LASSO) if is_aligned else (_SPARSITY, 0.0)
        return Schedule(budget.steps, budget.batch_size, budget.rate * rates, budget.rate * decays, sparsity, lasso)


def _choose_budget(problem: Problem) -> Budget:
    """Choose a member's budget. More effort buys more steps, more units and, on a large table, more members."""
    n_rows, effort = len(problem), problem.effort
    n_outputs = problem.y.shape[1]
    if problem.is_small:
        budget = Budget(5, 5, min(96, n_rows // 2), int(np.clip(n_rows / 2, 200, 500)), 128, 0.05, n_folds=5)
    elif problem.is_classification:
        # A class says less than a number does, so small networks on different rows beat one large one.
        steps = min(n_rows / 3, np.clip(n_rows / 30, 1400, 4000))
        budget = Budget(12, 24, int(np.clip(12 * n_outputs, 96, 400)), int(steps), 256, 0.07, n_folds=2)
        if problem.n_validation_folds > budget.n_folds:  # More members share the same work, and are held back more.
            n_folds = problem.n_validation_folds
            budget = replace(budget, steps=int(0.7 * steps), batch_size=128, n_folds=n_folds, weight_decay=0.12)
    else:
        budget = Budget(12, 24, 224, int(min(n_rows / 2.5, np.clip(n_rows / 20, 2400, 8000))), 256, 0.055, n_folds=1)
    if not problem.is_small:
        n_folds = np.clip(round(budget.n_folds * effort**0.5), problem.n_validation_folds, problem.folds.max() + 1)
        budget = replace(budget, n_folds=int(n_folds))
    units = max(2, round(budget.units * effort**0.2))
    steps = max(_MIN_STEPS, round(budget.steps * effort ** (0.4 if effort > 1 else 0.6)))
    return replace(budget, units=min(units, problem.recipe.units or units), steps=steps)
