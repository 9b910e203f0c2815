"""Adjusting the numbers of one setting by sequential quadratic programming (SciPy's SLSQP)."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rbfstudio.explore.optimiser.program import Program, Trials
from rbfstudio.plugin.types import Array

_MAX_NUMBERS = 24
"""Gradients are taken in this many numbers, the most important."""

_DIFFERENCE_STEP = 5e-4
"""The step of a finite difference, as a share of a range. A smaller one would measure the network's rounding."""

_LOSS_TOLERANCE = 1e-7

_END_TOLERANCE = 1e-11
"""A number this near to an end of its range is put on it, so that an answer says 0 and not 1e-13."""

_MAX_POINTS, _MAX_MENDING_POINTS = 40, 8
"""A run visits this many points at most, since its line search stalls at a kink. Mending its end needs only a few."""


class _Linearisation(NamedTuple):
    """The loss, the inequalities (≥ 0) and the equalities (= 0) at a point: each as its values and its Jacobian."""

    loss: tuple[Array, Array]
    ineq: tuple[Array, Array]
    eq: tuple[Array, Array]


class _OutOfPoints(Exception):
    """Raised to end a run of SLSQP."""


def adjust_numbers(program: Program, start: Trials, is_free: Array) -> Trials:
    """Adjust those of the box's numbers that `is_free` marks, whole or not, and return the best trial that is met."""
    free = np.flatnonzero(is_free)[:_MAX_NUMBERS]
    if not len(free):
        return start
    cube = _UnitCube(program, start, free)
    cube.minimise(lambda point: cube.linearise(point).loss, start, _MAX_POINTS)
    # SLSQP approaches a curved limit from outside, so a run that is cut short may end just beyond it.
    end = cube.visited[[int(program.compute_merits(cube.visited).argmin())]]
    if not program.is_feasible(end):
        origin = cube.locate(end)
        cube.minimise(lambda point: (np.square(point - origin).sum() / 2, point - origin), end, _MAX_MENDING_POINTS)
    return program.choose_best(cube.visited)


class _UnitCube:
    """A program as a function of some numbers, each scaled from 0 to 1. It keeps the trials that it `visited`."""

    def __init__(self, program: Program, start: Trials, free: Array) -> None:
        self.visited = start
        self._program = program
        self._columns, self._low, self._high = program.box.numbers[free], program.box.low[free], program.box.high[free]
        self._linearisations: dict[bytes, _Linearisation] = {}
        self._max_points = 0

    def locate(self, trial: Trials) -> Array:
        """Return the point at which a trial lies."""
        return np.asarray((trial.values[0, self._columns] - self._low) / (self._high - self._low))

    def linearise(self, point: Array) -> _Linearisation:
        """Evaluate a point, and the differences around it, in one batch."""
        if (key := point.tobytes()) not in self._linearisations:
            if len(self._linearisations) >= self._max_points or not np.isfinite(point).all():
                raise _OutOfPoints
            offsets = _DIFFERENCE_STEP * np.eye(len(point))
            points = (point + np.vstack([np.zeros(len(point)), offsets, -offsets])).clip(0, 1)
            points = np.where(abs(points - points.round()) < _END_TOLERANCE, points.round(), points)
            values = np.tile(self.visited.values[0], (len(points), 1))
            values[:, self._columns] = np.clip((1 - points) * self._low + points * self._high, self._low, self._high)
            trials = self._program.evaluate(values)
            self.visited += trials[:1]
            self._linearisations[key] = _differentiate(self._program, trials, points)
        return self._linearisations[key]

    def minimise(self, loss: Callable[[Array], tuple[Array, Array]], start: Trials, max_points: int) -> None:
        """Minimise a function that returns a loss and its gradient, within the program's limits."""
        from scipy.optimize import minimize  # It is slow to import.

        self._max_points = len(self._linearisations) + max_points
        first, at = self.locate(start), self.linearise
        # An equality that these numbers cannot change, or that repeats another, would make SLSQP's matrix singular.
        rows = _find_independent_rows(at(first).eq[1])
        constraints: list[Any] = [
            {"type": "ineq", "fun": lambda u: at(u).ineq[0], "jac": lambda u: at(u).ineq[1]},
            {"type": "eq", "fun": lambda u: at(u).eq[0][rows], "jac": lambda u: at(u).eq[1][rows]},
        ]
        with suppress(_OutOfPoints):
            minimize(  # type: ignore[call-overload]
                lambda point: loss(point)[0].item(),
                first,
                jac=lambda point: loss(point)[1].flatten(),
                method="SLSQP",
                bounds=[(0, 1)] * len(first),
                constraints=constraints,
                options={"ftol": _LOSS_TOLERANCE},
            )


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
