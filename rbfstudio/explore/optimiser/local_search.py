"""Improving one setting: its numbers by sequential quadratic programming, and its levels and whole numbers by steps."""

from typing import NamedTuple

import numpy as np

from rbfstudio.explore.optimiser.program import Program, Trials
from rbfstudio.plugin.types import Array

_MAX_NUMBERS = 40
"""Gradients are taken in this many numbers, the most important."""

_DIFFERENCE_STEP = 5e-4
"""The step of a finite difference, as a share of a range. A smaller one would measure the network's rounding."""

_MAX_ITERATIONS, _LOSS_TOLERANCE = 40, 1e-8

_MAX_STEPS = 12
"""The most moves to a neighbour."""

_COMBINED_STEPS = (2, 4, 8, 16)
"""The best so many steps are also tried together, which is what a table of many categories needs."""

_REVISED_NEIGHBOURS = 3
"""So many neighbours that are better but break a limit get their other numbers adjusted, in case that mends it."""


def improve(program: Program, start: Trials) -> Trials:
    """Search from one trial, and return the best that is found."""
    box = program.box
    relaxed = _adjust_numbers(program, start, np.ones(len(box.numbers), bool))
    if not (box.is_whole.any() or len(box.categories)):
        return program.choose_best(relaxed + start)
    rounded = program.evaluate(box.repair(relaxed.values))
    if (rounded.values != relaxed.values)[:, box.numbers].any():
        rounded = _adjust_numbers(program, rounded, ~box.is_whole)
    best = program.choose_best(rounded + start)
    stepped = _step_to_neighbours(program, best)
    return best if stepped is best else _adjust_numbers(program, stepped, ~box.is_whole)


def revise_choices(program: Program, best: Trials) -> Trials:
    """Try other levels and whole numbers that pay only once the remaining numbers are adjusted to them."""
    box = program.box
    values = box.list_neighbours(best.values[0])
    values = values[(values != best.values)[:, box.choices].any(axis=1)]
    if box.is_whole.all() or not len(values):
        return best
    neighbours = program.evaluate(values)
    for i in np.argsort(program.compute_merits(neighbours))[:_REVISED_NEIGHBOURS]:
        best = program.choose_best(best + _adjust_numbers(program, neighbours[[i]], ~box.is_whole))
    return best


def _step_to_neighbours(program: Program, best: Trials) -> Trials:
    """Move to the best neighbour for as long as that is better. Return `best` itself if none is."""
    box = program.box
    for _ in range(_MAX_STEPS):
        neighbours = program.evaluate(box.list_neighbours(best.values[0]))
        ranked = neighbours.values[np.argsort(program.compute_merits(neighbours))[: max(_COMBINED_STEPS)]]
        combined = np.tile(best.values, (len(_COMBINED_STEPS), 1))
        for setting, count in zip(combined, _COMBINED_STEPS, strict=True):
            for neighbour in ranked[:count][::-1]:
                np.copyto(setting, neighbour, where=neighbour != best.values[0])
        chosen = program.choose_best(best + neighbours + program.evaluate(box.repair(combined)))
        if np.array_equal(chosen.values, best.values, equal_nan=True):
            break
        best = chosen
    return best


class _Linearisation(NamedTuple):
    """The loss, the inequalities (≥ 0) and the equalities (= 0) at a point: each as its values and its Jacobian."""

    loss: tuple[Array, Array]
    ineq: tuple[Array, Array]
    eq: tuple[Array, Array]


def _adjust_numbers(program: Program, start: Trials, is_free: Array) -> Trials:
    """Run SLSQP on the numbers that `is_free` marks, whole or not, and return the best trial that it meets."""
    from scipy.optimize import minimize  # It is slow to import.

    box, free = program.box, np.flatnonzero(is_free)[:_MAX_NUMBERS]
    if not len(free):
        return start
    columns, low, high = box.numbers[free], box.low[free], box.high[free]
    visited: dict[bytes, tuple[Trials, _Linearisation]] = {}

    def linearise(point: Array) -> _Linearisation:
        """Evaluate a point of the unit cube, and the differences around it, in one batch."""
        if (key := point.tobytes()) not in visited:
            offsets = _DIFFERENCE_STEP * np.eye(len(point))
            points = (np.nan_to_num(point) + np.vstack([0 * offsets[:1], offsets, -offsets])).clip(0, 1)
            values = np.tile(start.values, (len(points), 1))
            values[:, columns] = np.clip((1 - points) * low + points * high, low, high)
            trials = program.evaluate(values)
            visited[key] = trials[:1], _differentiate(program, trials, points)
        return visited[key][1]

    first = (start.values[0, columns] - low) / (high - low)
    # An equality that these numbers cannot change, or that repeats another, would make SLSQP's matrix singular.
    equalities = _find_independent_rows(linearise(first).eq[1])
    constraints = [
        {"type": "ineq", "fun": lambda u: linearise(u).ineq[0], "jac": lambda u: linearise(u).ineq[1]},
        {
            "type": "eq",
            "fun": lambda u: linearise(u).eq[0][equalities],
            "jac": lambda u: linearise(u).eq[1][equalities],
        },
    ]
    minimize(
        lambda u: linearise(u).loss[0][0],
        first,
        jac=lambda u: linearise(u).loss[1][0].copy(),
        method="SLSQP",
        bounds=[(0, 1)] * len(first),
        constraints=constraints,
        options={"maxiter": _MAX_ITERATIONS, "ftol": _LOSS_TOLERANCE},
    )
    return program.choose_best(sum((trial for trial, _ in visited.values()), start))


def _differentiate(program: Program, trials: Trials, points: Array) -> _Linearisation:
    """Linearise a program from trials at a point, then a step up each axis, and then a step down each."""
    inequalities, equalities = [np.empty((len(trials), 0))], [np.empty((len(trials), 0))]
    for limit in program.limits:
        measures, (low, high) = limit.measure(trials).reshape(len(trials), -1), limit.aims
        if low >= high:
            equalities.append(measures - low)
            continue
        if low > -np.inf:
            inequalities.append(measures - low)
        if high < np.inf:
            inequalities.append(high - measures)
    ups, downs = np.split(np.arange(1, len(points)), 2)
    steps = np.diagonal(points[ups] - points[downs])[:, None]
    parts = program.loss(trials)[:, None], np.hstack(inequalities), np.hstack(equalities)
    return _Linearisation(*((part[0], ((part[ups] - part[downs]) / steps).T) for part in parts))


def _find_independent_rows(matrix: Array) -> list[int]:
    rows: list[int] = []
    for i in range(len(matrix)):
        if np.linalg.matrix_rank(matrix[[*rows, i]], tol=1e-6) > len(rows):
            rows.append(i)
    return rows
