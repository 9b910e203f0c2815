"""How large a committee the rows and the effort allow, and where it starts."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.refine.gradient_descent import Folded, Schedule
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem

LARGE = 2500


@dataclass(frozen=True)
class Budget:
    """`members` networks of `units` each, out of as many `folds`, follow `schedule`. Then comes a solved layer."""

    members: int
    units: int
    folds: int
    schedule: Schedule
    solved_units: int


def budget(rows: int, inputs: int, outputs: int, effort: float, units: int | None) -> Budget:
    """Work grows in proportion to `effort`, most of it as more steps. `units`, if set, is the network's exact size."""
    if rows < LARGE:
        members, each, folds, solved = 5, min(48, rows // 4), 5, 500
        schedule = Schedule(min(1200, 200 + 6 * rows), batch=128, map_rate=0.05, decay=0.1)
    else:
        members, each, folds, solved = 2, max(152, min(10 * outputs, 400)), 12, 440
        schedule = Schedule(max(1100, min(rows // 10, 8000)), batch=256, map_rate=0.1, decay=0.04)
    # A whole matrix can be learned only from many rows for each input.
    map_rate = schedule.map_rate * (rows >= 25 * inputs)
    schedule = replace(schedule, steps=max(20, round(schedule.steps * effort**0.7)), map_rate=map_rate)
    each = max(2, round(each * effort**0.3))
    if units:
        members = max(m for m in range(1, members + 1) if m == 1 or (units % m == 0 and units // m >= each / 2))
        each = units // members
    return Budget(members, each, folds, schedule, units or max(2, round(min(solved * effort**0.3, 0.6 * rows))))


def assemble(
    problem: Problem, projection: Array, size: Budget, rng: np.random.Generator
) -> Steps[tuple[Ensemble, Folded]]:
    """Each member starts from centres among its own rows, all as wide as the distance to their nearer neighbours."""
    x, targets, (n, outputs) = problem.x, problem.targets, problem.targets.shape
    folds = np.empty(n, int)
    folds[np.argsort(targets.argmax(axis=1), kind="stable")] = np.arange(n) % size.folds
    parts = []
    for member in range(size.members):
        own = np.flatnonzero(folds != member)
        found = yield from problem.centres(size.units, projection, rng, own)
        parts += [found, x[rng.choice(own, size.units - len(found))]]
    centres = np.vstack(parts)

    distance2 = np.sort(squared_distances(x[:200] @ projection, centres[: size.units] @ projection))
    width2 = 0.5 * distance2[:, min(size.units - 1, max(1, size.units // 12))].mean() + 1e-3
    tails = np.zeros((size.members, projection.shape[1] + 1, outputs))
    if problem.classes and problem.tail.has_bias:
        tails[:, -1] = np.log(np.average(targets, axis=0, weights=problem.row_weights) + 1e-4)
    log_precisions = np.full((len(centres), projection.shape[1]), -np.log(width2))
    arrays = projection, centres, log_precisions, np.zeros((size.members, size.units, outputs)), tails
    ensemble = Ensemble(problem.plan.basis, problem.classes, *(array.astype(np.float32) for array in arrays))
    return ensemble, Folded(x.astype(np.float32), targets, problem.row_weights, folds)
