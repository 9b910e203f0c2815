"""A problem as a nonlinear program: a loss to minimise, and limits to keep, all on a scale of about 1."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rbfstudio.core.stream import allow_stop
from rbfstudio.explore.expressions import Constraint, Expression
from rbfstudio.explore.goals import Goal
from rbfstudio.explore.optimiser.box import REACH, Box
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_PENALTY = 20.0
"""In choosing where to search, a violation counts this many times as much as the loss."""

_INPUT_TOLERANCE = 1e-9
"""A constraint on inputs is met to within this share of its scale."""

_STRICT_MARGIN = 1e-6
"""A constraint with < or > keeps this share of its scale from its ends."""

_RESPONSE_MARGIN = 2e-4
"""A search aims this far inside a constraint on a prediction, so that the network's rounding cannot break it."""

MATCH_TOLERANCE = 2e-3
"""A goal to match a value is reached within this share of its scale."""

_LOCKED_REACH = 0.3
"""Where locks and bounds keep all settings far from the data, the others may still move by this share of the reach."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Some settings, (rows, fields), and the value at each of everything that the problem names."""

    values: Array
    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | list[int] | slice) -> "Trials":
        return Trials(self.values[rows], {name: column[rows] for name, column in self.columns.items()})

    def __add__(self, other: "Trials") -> "Trials":
        columns = {name: np.concatenate([column, other.columns[name]]) for name, column in self.columns.items()}
        return Trials(np.vstack([self.values, other.values]), columns)


Measure = Callable[[Trials], Array]


class Limit(NamedTuple):
    """A requirement that low ≤ measure ≤ high, give or take `tolerance`. A search aims `margin` inside the ends."""

    measure: Measure
    low: float
    high: float
    margin: float = 0.0
    tolerance: float = 0.0

    @property
    def aims(self) -> tuple[float, float]:
        """The ends, each moved inwards by the margin."""
        margin = min(self.margin, (self.high - self.low) / 2)
        return self.low + margin, self.high - margin

    def compute_violations(self, trials: Trials) -> Array:
        """Compute how far each trial lies beyond the ends and the tolerance, (rows,)."""
        measures = self.measure(trials).reshape(len(trials), -1)
        return np.asarray(
            np.maximum(abs(measures - measures.clip(self.low, self.high)) - self.tolerance, 0).sum(axis=1)
        )


@dataclass(frozen=True, eq=False)
class Program:
    """A loss to minimise over a box, and the limits to keep. A limit's measure may have several columns."""

    box: Box
    loss: Measure
    limits: tuple[Limit, ...]

    def with_limit(self, limit: Limit) -> "Program":
        """Return a copy that has one more limit."""
        return replace(self, limits=(*self.limits, limit))

    def evaluate(self, values: Array) -> Trials:
        """Predict at some settings."""
        allow_stop()
        return Trials(values, self.box.problem.compute_columns(values))

    def compute_violations(self, trials: Trials) -> Array:
        """Add up how far each trial lies outside the limits, (rows,). It is 0 for one that is feasible."""
        return sum((limit.compute_violations(trials) for limit in self.limits), np.zeros(len(trials)))

    def compute_merits(self, trials: Trials, strictness: float = 1.0) -> Array:
        """Compute the loss plus a penalty for violations, which is low where it is worth searching."""
        return np.asarray(self.loss(trials) + strictness * _PENALTY * self.compute_violations(trials))

    def choose_best(self, trials: Trials) -> Trials:
        """Return the feasible trial with the least loss or, if there is none, the one that is nearest to feasible."""
        return trials[np.lexsort([self.loss(trials), self.compute_violations(trials)])[:1]]

    def is_feasible(self, trial: Trials) -> bool:
        """Whether a single trial keeps every limit."""
        return not self.compute_violations(trial)[0]


@dataclass(frozen=True, eq=False)
class Scaler:
    """Makes the losses and limits of a program, each scaled by its spread over a `sample` of the box."""

    box: Box
    sample: Trials

    def measure_scale(self, expression: Expression) -> float:
        """Return an expression's standard deviation, or the size of its terms if the sample holds it constant."""
        columns = self.sample.columns
        spreads = sum(abs(weight) * columns[name].std() for name, weight in expression.terms.items())
        sizes = sum(abs(weight * columns[name]).max() for name, weight in expression.terms.items())
        values = expression.evaluate(columns)
        # Quantiles ignore the few wild predictions far from the data.
        spread = np.ptp(np.quantile(values, [0.05, 0.95])) / 3
        rounding = max(1e-6 * spreads, 1e-13 * sizes)
        return float(next(scale for scale in (spread, values.std(), spreads, sizes, 1) if scale > rounding))

    def make_loss(self, goals: tuple[Goal, ...]) -> Measure:
        """Make the loss of one objective: its only goal's, or the sum of the squared misses of its matches."""
        scales = [self.measure_scale(goal.expression) for goal in goals]
        if goals[0].kind == "match":
            return lambda trials: _add_squares(
                goal.loss(trials.columns) / scale for goal, scale in zip(goals, scales, strict=True)
            )
        typical = np.median(goals[0].loss(self.sample.columns))
        return lambda trials: (goals[0].loss(trials.columns) - typical) / scales[0]

    def make_limit(self, constraint: Constraint) -> Limit:
        """Make the limit for one of the user's constraints."""
        scale = self.measure_scale(constraint.expression)
        low, high = constraint.low / scale, constraint.high / scale
        if constraint.is_strict and low < high:
            low, high = low + _STRICT_MARGIN, high - _STRICT_MARGIN
        if self.box.problem.is_on_inputs(constraint):
            margin, tolerance = _INPUT_TOLERANCE / 10, _INPUT_TOLERANCE
        else:
            margin, tolerance = _RESPONSE_MARGIN, _RESPONSE_MARGIN if low == high else 0
        return Limit(
            lambda trials: constraint.expression.evaluate(trials.columns) / scale, low, high, margin, tolerance
        )

    def make_shortfall(self, constraints: tuple[Constraint, ...]) -> Measure:
        """Make a loss that is 0 where these constraints are met, and otherwise says how far they are from it."""
        limits = list(map(self.make_limit, constraints))

        def compute_shortfall(trials: Trials) -> Array:
            measures = [(limit.measure(trials), limit) for limit in limits]
            return np.zeros(len(trials)) + _add_squares(values - values.clip(*limit.aims) for values, limit in measures)

        return compute_shortfall

    @cached
    def region_limits(self) -> tuple[Limit, ...]:
        """The limits that keep settings where the data can vouch for them, or as near to that as the locks allow."""
        problem, region = self.box.problem, self.box.problem.space.region
        if problem.extrapolate or not region:
            return ()
        limits = []
        if self.box.clusters:
            nearest = region.measure_distances(self.sample.values).min()
            reach = max(REACH, float(np.hypot(nearest, _LOCKED_REACH)))
            limits.append(
                Limit(lambda trials: region.measure_distances(trials.values), -np.inf, reach, _RESPONSE_MARGIN)
            )
        if self.box.keeps_relations and region.relations.size:
            width = 1 / np.linalg.norm(region.relations, axis=0).mean()
            limits.append(
                Limit(lambda trials: width * region.measure_relations(trials.values), -width, width, width / 2)
            )
        return tuple(limits)


def _add_squares(terms: Iterable[Array]) -> Array:
    return np.asarray(sum(np.square(term) for term in terms))
