"""The size and the initial parameters of the ensemble that gradient descent refines."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.refine.gradient_descent import FoldedRows, Schedule
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

_MIN_ROWS_OF_LARGE_TABLE = 2500
"""From this many rows on, the ensemble has a few large members instead of several small ones."""
_MIN_ROWS_PER_INPUT = 25
"""With fewer rows than this for each input, the projection is held fixed: a full matrix needs many rows to learn."""
_STEPS_EXPONENT = 0.7
"""The number of steps grows as the effort to this power."""
_UNITS_EXPONENT = 0.3
"""The number of units grows as the effort to this power. The exponents add up to 1, so work grows as effort does."""
_MIN_STEPS = 20
"""The minimum number of gradient steps, however low the effort is."""
_MAX_RIDGE_UNITS_PER_ROW = 0.6
"""Limits the size of the ridge network on a small table."""

_WIDTH_SAMPLE_ROWS = 200
"""The initial width is estimated from this many rows."""
_UNITS_PER_NEIGHBOUR = 12
"""The initial width follows the distance to the k-th nearest centre, where k is a member's units divided by this."""
_MIN_SQUARED_WIDTH = 1e-3
"""Added to the initial squared width, so that it is above 0 even if the rows lie on the centres."""
_MIN_CLASS_SHARE = 1e-4
"""Added to each class's share of the rows, so that its logarithm, the initial bias, is finite."""


@dataclass(frozen=True)
class Budget:
    """The sizes of the networks that the search trains, and the length of their training.

    Attributes
    ----------
    n_members, units_per_member
        The size of the ensemble.
    n_folds
        The number of folds that the rows are split into. Member i is validated on fold i, and learns from the rest.
    schedule
        The settings of gradient descent.
    ridge_units
        The size of the second network, which is fitted by ridge regression after the ensemble.
    """

    n_members: int
    units_per_member: int
    n_folds: int
    schedule: Schedule
    ridge_units: int


def choose_budget(n_rows: int, n_inputs: int, n_outputs: int, effort: float, units: int | None) -> Budget:
    """Choose the budget for a table. Work grows in proportion to `effort`, mostly as more gradient steps.

    `units`, if it is set, is the exact size of the final network.
    """
    base = _choose_base_budget(n_rows, n_outputs)
    schedule = replace(base.schedule, steps=max(_MIN_STEPS, round(base.schedule.steps * effort**_STEPS_EXPONENT)))
    if n_rows < _MIN_ROWS_PER_INPUT * n_inputs:
        schedule = replace(schedule, projection_rate=0.0)
    size_factor = effort**_UNITS_EXPONENT
    units_per_member = max(2, round(base.units_per_member * size_factor))
    if units:
        n_members = _choose_member_count(units, base.n_members, min_units_per_member=units_per_member / 2)
        return Budget(n_members, units // n_members, base.n_folds, schedule, ridge_units=units)
    ridge_units = max(2, round(min(base.ridge_units * size_factor, _MAX_RIDGE_UNITS_PER_ROW * n_rows)))
    return Budget(base.n_members, units_per_member, base.n_folds, schedule, ridge_units)


def initialise_ensemble(
    problem: Problem, projection: Array, budget: Budget, rng: np.random.Generator
) -> Steps[tuple[Ensemble, FoldedRows]]:
    """Split the rows into folds, and build the ensemble that gradient descent starts from.

    Each member's centres come from clustering its own training rows. All the units have the same width, the weights
    are 0, and a classifier's bias is the logarithm of each class's share of the rows.
    """
    x, targets = problem.x, problem.targets
    n_rows, n_outputs = targets.shape
    n_units, n_dimensions = budget.units_per_member, projection.shape[1]

    # Dealing the rows out in order of class makes the folds stratified.
    folds = np.empty(n_rows, int)
    folds[np.argsort(targets.argmax(axis=1), kind="stable")] = np.arange(n_rows) % budget.n_folds

    blocks = []
    for member in range(budget.n_members):
        training_rows = np.flatnonzero(folds != member)
        clustered = yield from problem.find_centres(n_units, projection, rng, training_rows)
        # Clustering may find too few centres, so random rows make up the number.
        blocks += [clustered, x[rng.choice(training_rows, n_units - len(clustered))]]
    centres = np.vstack(blocks)

    squared_width = _estimate_squared_width(x[:_WIDTH_SAMPLE_ROWS] @ projection, centres[:n_units] @ projection)
    log_precisions = np.full((len(centres), n_dimensions), -np.log(squared_width))
    weights = np.zeros((budget.n_members, n_units, n_outputs))
    tails = np.zeros((budget.n_members, n_dimensions + 1, n_outputs))
    if problem.is_classification and problem.tail.has_bias:
        tails[:, -1] = np.log(np.average(targets, axis=0, weights=problem.row_weights) + _MIN_CLASS_SHARE)

    parameters = [array.astype(np.float32) for array in (projection, centres, log_precisions, weights, tails)]
    ensemble = Ensemble(problem.plan.basis, problem.is_classification, *parameters)
    return ensemble, FoldedRows(x.astype(np.float32), targets, problem.row_weights, folds)


def _choose_base_budget(n_rows: int, n_outputs: int) -> Budget:
    """Return the tuned budget for an effort of 1.

    A small table gets one member for each fold, so that every row serves for validation. A large table has rows to
    spare, so it gets two larger members that each hold out only a twelfth of them.
    """
    if n_rows < _MIN_ROWS_OF_LARGE_TABLE:
        return Budget(
            n_members=5,
            units_per_member=min(48, n_rows // 4),
            n_folds=5,
            schedule=Schedule(steps=min(1200, 200 + 6 * n_rows), batch_size=128, projection_rate=0.05, decay=0.1),
            ridge_units=500,
        )
    return Budget(
        n_members=2,
        units_per_member=max(152, min(10 * n_outputs, 400)),
        n_folds=12,
        schedule=Schedule(steps=max(1100, min(n_rows // 10, 8000)), batch_size=256, projection_rate=0.1, decay=0.04),
        ridge_units=440,
    )


def _choose_member_count(units: int, max_members: int, min_units_per_member: float) -> int:
    """Return the most members that can share `units` equally without being too small, or else 1."""
    for n_members in range(max_members, 1, -1):
        if units % n_members == 0 and units // n_members >= min_units_per_member:
            return n_members
    return 1


def _estimate_squared_width(x: Array, centres: Array) -> float:
    """Estimate σ² as half the mean squared distance from a row to its k-th nearest centre."""
    k = min(len(centres) - 1, max(1, len(centres) // _UNITS_PER_NEIGHBOUR))
    return float(0.5 * np.sort(squared_distances(x, centres))[:, k].mean() + _MIN_SQUARED_WIDTH)
