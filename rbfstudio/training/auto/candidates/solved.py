"""The solved candidate: a textbook network, by the recipe's clustering, widths and solver, in a learned metric."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.core.stream import hide_values, scale_progress
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve_weights
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import placement
from rbfstudio.training.auto.problem import Candidate, Problem, offer

_UNITS, _UNITS_PER_OUTPUT, _MAX_UNITS, _MIN_ROWS_PER_UNIT = 600, 60, 1600, 3
"""The number of units at an effort of 1, which grows with the outputs, and the fewest rows for each."""
_CLUSTERED_ROWS_PER_UNIT = 3
_MAX_ROWS, _SCALING_ROWS = 50_000, 1000
_WIDTH_IN_SPACINGS = 4
"""The units' width, as a multiple of the median distance from a centre to the next."""


def _fit_network(problem: Problem, metric: UnitGroup, rows: Array, n_units: int) -> Steps[Network]:
    """Fit a network in the `metric` of a group's curves and projection, on some `rows`."""
    rng, plan = problem.make_rng(), problem.plan
    sample = rows[: _CLUSTERED_ROWS_PER_UNIT * n_units]
    z = metric.project(problem.x[sample])
    clustering = placement.cluster(problem, problem.x[sample], z, problem.targets[sample], n_units, rng)
    centres = yield from scale_progress(0, 0.3, clustering)
    centres = placement.move_off_rows(centres, problem.distinct, rng)
    c = metric.project(centres)
    spacing = float(np.sqrt(np.median(np.sort(squared_distances(c[:200], c))[:, min(1, len(c) - 1)]))) or 1.0
    widths = _WIDTH_IN_SPACINGS * spacing * placement.compute_relative_widths(problem, c, z)
    hidden = HiddenLayer((replace(metric, centres=centres, widths=widths),))

    task: Task = "classification" if problem.is_classification else "regression"
    tail, x, targets = PolynomialTail("bias", problem.x.shape[1]), problem.x[rows], problem.targets[rows]
    solving = solve_weights(plan.solver, hidden, tail, x, targets, task, rng, problem.row_weights[rows])
    network, _ = yield from scale_progress(
        0.3, 1, hide_values(solving, "weights", f"Solving for {len(hidden):,} units")
    )
    return network


def fit_solved(problem: Problem, learned: UnitGroup, ramps: Ramps) -> Steps[Candidate]:
    """Fit many units on the training rows. The metric is half a `learned` group's, and half that of its `ramps`.

    The learned metric alone has dropped the detail that a small network could not use, and that many units can.
    """
    assert learned.projection is not None
    rows = problem.training[:_MAX_ROWS]
    features = ramps.curves(problem.x[rows[:_SCALING_ROWS]])
    halves = (
        learned.projection / np.exp(np.log(learned.widths).mean(axis=0)),
        ramps.convert_projection(ramps.to_positions),
    )
    projection = np.hstack([half / np.sqrt((features @ half).var(axis=0).sum() + 1e-300) for half in halves])
    metric = replace(learned, projection=projection, widths=np.ones(len(learned)), basis=problem.plan.bases["rough"])
    usual = min(_UNITS + _UNITS_PER_OUTPUT * problem.y.shape[1], _MAX_UNITS)
    n_units = max(min(round(usual * problem.effort**0.4), len(rows) // _MIN_ROWS_PER_UNIT), problem.recipe.units or 0)
    network = yield from _fit_network(problem, metric, rows, n_units)
    held_out = network.outputs(problem.x[problem.validation])
    return Candidate(
        f"{network.units:,} solved units", held_out, network.outputs, lambda: offer([*network.hidden.groups])
    )
