"""Distillation: fit one network, with as few of the candidates' units as it needs, to the blend's predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.refine.pruning import select_columns
from rbfstudio.core.side_by_side import run_side_by_side
from rbfstudio.core.stream import hide_values, scale_progress
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import build_design, solve_weights
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import portfolio, synthetic
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.auto.stacking import Blend

_TOLERANCE = 0.003
"""At an effort of 1, leaving units out may add this share to the validation loss."""
_MIN_REGRESSION_TOLERANCE = 1e-9
"""Where the loss is almost 0, a standardised prediction may still change in its fifth digit."""
_POINTS_PER_UNIT, _MIN_POINTS, _TEST_POINTS = 4, 2000, 1000
"""The network is fitted on so many points for each unit on offer, and compared with the blend on others."""
_POINTS_PER_EDGE_POINT = 5
"""In an experiment whose columns are independent, one made-up point in so many is spread to the edges of the ranges."""
_RIDGE_PER_LOSS, _MIN_RIDGE, _MAX_RIDGE = 1e-6, 2e-15, 1e-7
"""The ridge penalty, relative to a column's squared norm. It keeps the weights no larger than the precision needs."""
_MIN_SAFE_RIDGE = 1e-13
"""With a smaller penalty, rounding in the Gram matrix can spoil the weights of many units."""
_MIN_SOLVER_RIDGE = 1e-10
"""With a chosen solver, the units must not need weights that cancel, since a solver may not reach those."""
_MIN_POINT_WEIGHT = 0.03
"""For classes, a point counts by how uncertain its class is, plus this."""
_CENTRE_WEIGHT = 0.003
"""A centre counts far less. It may lie where no row can, and where the class is therefore uncertain."""
_SIZE_STEP = 1.15
"""Each network that is compared has this many times the units of the one before."""


@dataclass(frozen=True, eq=False)
class Distilled:
    """The network, the units that it was chosen from, and the blend's outputs less its own at some test points."""

    network: Network
    offered: HiddenLayer
    misfit: Array


@dataclass(frozen=True, eq=False)
class _Student:
    """The least-squares problem of fitting the units on offer to the blend, and a test of any solution.

    Attributes
    ----------
    gram, cross
        AᵀWA with the ridge penalty, and AᵀWY, where A holds the units' activations and the tail's columns.
    test_columns, test_outputs, test_fixed
        A at the test points, the blend's outputs there, and the part of those that is not fitted.
    """

    problem: Problem
    gram: Array
    cross: Array
    tail_columns: Array
    test_columns: Array
    test_outputs: Array
    test_fixed: Array | float

    def solve(self, units: Array) -> tuple[Array, float]:
        """Return the coefficients of these units and the tail, and how much they add to the blend's loss."""
        columns = np.r_[units, self.tail_columns].astype(int)
        coefficients = np.linalg.solve(self.gram[np.ix_(columns, columns)], self.cross[columns])
        outputs = self.test_columns[:, columns] @ coefficients + self.test_fixed
        if not self.problem.is_classification:
            return coefficients, float(np.mean((outputs - self.test_outputs) ** 2))
        wanted, got = softmax(self.test_outputs) + 1e-12, softmax(outputs) + 1e-12
        divergences = (wanted * np.log(wanted / got)).sum(axis=1)  # Kullback-Leibler
        return coefficients, float(divergences.mean())

    def select_enough(self, tolerance: float, max_units: int, is_rounding: bool) -> Array:
        """Select units until the loss is within `tolerance` of what all of them give.

        If `is_rounding`, more units may give a higher loss, so the reference is the best of all the sizes.
        """
        all_units = np.arange(len(self.gram) - len(self.tail_columns))
        all_loss = self.solve(all_units)[1]
        tried = []
        for units in self._grow_selection(max_units):
            loss = all_loss if len(units) == len(all_units) else self.solve(units)[1]
            if loss <= tolerance + (0 if is_rounding else all_loss):
                return units
            tried.append((loss, units))
        goal = min(loss for loss, _ in tried) + tolerance
        return next(units for loss, units in tried if loss <= goal)

    def _grow_selection(self, max_units: int) -> Iterator[Array]:
        """Yield ever larger selections of units. The last has all of them, or else `max_units`."""
        n_units = len(self.gram) - len(self.tail_columns)
        last_size = 0.8 * n_units if n_units <= max_units else max_units
        chosen: list[int] = []
        selection, size = self._select_units(), 0 if len(self.tail_columns) else 1
        while size < last_size:
            chosen += islice(selection, size - len(chosen))
            yield np.sort(chosen).astype(int)
            size = int(_SIZE_STEP * size) + 2
        if n_units <= max_units:
            yield np.arange(n_units)
        else:
            yield np.sort([*chosen, *islice(selection, max_units - len(chosen))])

    def select_exactly(self, count: int, hidden: HiddenLayer) -> Array:
        """Select `count` units. A group of just that size was trained as a whole, so it competes with the selection."""
        options = [np.sort([*islice(self._select_units(), count)])]
        options += [np.arange(len(hidden))[units] for units in hidden.slices if units.stop - units.start == count]
        return min(options, key=lambda units: self.solve(units)[1])

    def _select_units(self) -> Iterator[int]:
        """Yield the units in the order of forward selection, which takes the tail's columns first."""
        return islice(select_columns(self.gram, self.cross, self.tail_columns), len(self.tail_columns), None)


def distil(problem: Problem, blend: Blend, max_units: int) -> Steps[Distilled]:
    """Find one network that predicts the problem's `targets` almost as the blend does.

    The blend's linear part becomes the tail's links as it is, since fitted links could run wild beyond the rows.
    """
    recipe = problem.recipe
    offers = yield from scale_progress(0, 0.4, run_side_by_side([each.offer_units() for each in blend.candidates]))
    groups = [group for offered in offers for group in offered if len(group)]
    hidden = HiddenLayer(tuple(groups) or (problem.make_empty_group(),))
    yield Step(caption=f"Choosing among {len(hidden):,} units", progress=0.4, stage="choice", span=0.3)

    points, test_points = _choose_points(problem, hidden)
    outputs, test_outputs = np.split(blend.predict(np.vstack([points, test_points])), [len(points)])

    weights = np.ones(len(points))
    if problem.is_classification:
        outputs = outputs - outputs.mean(axis=1, keepdims=True)
        weights = 1 - (softmax(outputs) ** 2).sum(axis=1) + _MIN_POINT_WEIGHT
        weights[len(points) - len(hidden) :] = _CENTRE_WEIGHT
    tail = build_tail(problem.plan.tail, problem.encoder)
    links = blend.links if not tail.has_links else None
    mean, std = problem.target_scaling
    # With no bias, the units must also make up the targets' mean.
    shift = 0 if tail.has_bias else mean / std
    fixed, test_fixed = (-shift if links is None else (x - problem.typical) @ links for x in (points, test_points))

    design = build_design(hidden, tail, points, outputs - fixed, problem.typical, weights)
    gram = design.gram()
    ridge = np.clip(_RIDGE_PER_LOSS * blend.loss, _MIN_SOLVER_RIDGE if recipe.solver else _MIN_RIDGE, _MAX_RIDGE)
    gram[np.diag_indices(len(gram))] += ridge * gram.diagonal() + 1e-12
    test_columns = np.hstack([hidden.activations(test_points), tail.compute_columns(test_points, problem.typical)])
    tail_columns = np.arange(len(hidden), len(gram))
    student = _Student(problem, gram, design.cross(), tail_columns, test_columns, test_outputs, test_fixed)
    yield Step(progress=0.7, stage="choice")

    tolerance = max(_TOLERANCE * blend.loss / problem.effort**0.5, _MIN_REGRESSION_TOLERANCE)
    if recipe.units:
        units = student.select_exactly(recipe.units, hidden)
    else:
        units = student.select_enough(tolerance, max_units, is_rounding=ridge < _MIN_SAFE_RIDGE)
    coefficients, change = student.solve(units)
    kept = hidden.select_units(units)
    network = Network(kept, tail, tail.uncentre(coefficients, problem.typical), np.ones(outputs.shape[1]))
    if recipe.solver and len(kept):
        steps = _solve_with_plugin(problem, network, points, outputs - fixed, weights)
        network = yield from scale_progress(0.8, 1, hide_values(steps, "weights"))
        links = None if problem.plan.solver.plugin.task == "classification" else links
    if links is not None:
        network = _add_links(network, links, problem.typical)
    caption = f"Kept {len(kept):,} of the {len(hidden):,} units"
    formula = f"forward selection; they add {change:.2g} to a validation loss of {blend.loss:.4g}"
    yield Step(network, caption, 1, formula=formula, stage="choice")
    return Distilled(network, hidden, test_outputs + shift - network.sums(test_points))


def _choose_points(problem: Problem, hidden: HiddenLayer) -> tuple[Array, Array]:
    """Return the points to fit at, and those to test at, which are rows if there are some to spare."""
    rng = problem.make_rng()
    rate = synthetic.choose_mixing_rate(problem)
    n_points = min(max(_MIN_POINTS, _POINTS_PER_UNIT * len(hidden)), max(problem.max_points, 2 * len(hidden)))
    rows = problem.x[: 3 * n_points // 4]
    # The centres are among the points, or a unit that is almost 0 at every other point could take any weight.
    made_up = synthetic.make_points(problem, max(n_points - len(rows), n_points // 2), rate, rng)
    n_test = min(_TEST_POINTS, problem.max_points)
    test_points = synthetic.make_points(problem, n_test, rate, rng)
    if rate == 1 and portfolio.is_design(problem):
        for each in (made_up[::_POINTS_PER_EDGE_POINT], test_points[::_POINTS_PER_EDGE_POINT]):
            each[:] = synthetic.spread_to_edges(problem, each, rng)
    points = np.vstack([rows, made_up, hidden.centres])
    if len(problem) >= len(rows) + n_test:
        test_points = problem.x[-n_test:]
    return points, test_points


def _solve_with_plugin(
    problem: Problem, network: Network, points: Array, outputs: Array, weights: Array
) -> Steps[Network]:
    """Let the recipe's solver find the weights: for the blend's outputs or, if it takes only classes, for the rows'."""
    solver, hidden, tail, rng = problem.plan.solver, network.hidden, network.tail, problem.make_rng()
    if solver.plugin.task != "classification":
        solved, _ = yield from solve_weights(solver, hidden, tail, points, outputs, "regression", rng, weights)
        return replace(network, coefficients=solved.coefficients)
    x, targets, weights = problem.x, problem.targets, problem.row_weights
    solved, _ = yield from solve_weights(solver, hidden, tail, x, targets, "classification", rng, weights)
    return replace(network, coefficients=solved.coefficients * (solved.sharpness or 1))


def _add_links(network: Network, links: Array, origin: Array) -> Network:
    """Add (x − origin) · links to a network whose tail is a bias."""
    tail: PolynomialTail = network.tail.with_degree(1)
    return replace(network, tail=tail, coefficients=np.vstack([network.weights, links, network.bias - origin @ links]))
