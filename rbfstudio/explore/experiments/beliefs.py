"""What the runs so far say about each response, goal and constraint, and about where runs fail."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.explore.experiments.experiment import Experiment
from rbfstudio.explore.experiments.forecast import Forecast, Warp
from rbfstudio.explore.experiments.surrogate import Surrogate, fit_surrogate
from rbfstudio.explore.expressions import Constraint, Expression
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

Key = tuple[tuple[tuple[str, float], ...], float]
"""An expression's terms and constant, which identify it however it was spelled."""

_MIN_RESULTS, _ENOUGH_RESULTS = 4, 10
_EQUALITY_TOLERANCE = 0.01
"""A response meets an equality within this share of its range so far."""
_FACTOR_DOUBT = 1e-4
"""A goal on factors alone gets this share of its range as a deviation, which gives the search a slope to follow."""


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The surrogates of an experiment.

    Attributes
    ----------
    surrogates
        One for each response, and each expression of responses, that has enough results that differ.
    success
        A surrogate that is 1 where runs succeed and −1 where they fail, if some have done each.
    """

    experiment: Experiment
    surrogates: dict[Key, Surrogate]
    success: Surrogate | None

    def find(self, expression: Expression | str) -> Surrogate | None:
        """Return the surrogate of an expression or a response, if it has one."""
        return self.surrogates.get(_make_key(expression))

    def predict(self, expression: Expression, settings: Array) -> Forecast:
        """Forecast an expression that has a surrogate, or that names only factors."""
        if surrogate := self.find(expression):
            return surrogate.predict(settings)
        region = self.experiment.region
        span = sum(abs(expression.terms.get(f.name, 0)) * s for f, s in zip(region.factors, region.spans, strict=True))
        values, warp = expression.evaluate(region.by_name(settings)), Warp(0, span or 1)
        return Forecast(warp(values), np.full(len(settings), _FACTOR_DOUBT), 0, warp)

    def compute_log_feasibility(self, settings: Array) -> Array:
        """Compute the log probability that the responses meet every constraint that has a surrogate."""
        total = np.zeros(len(settings))
        for constraint in self.experiment.constraints:
            if surrogate := self.find(constraint.expression):
                total += surrogate.predict(settings).compute_log_chance(*self.get_ends(constraint))
        return total

    def is_likely_feasible(self, settings: Array) -> Array:
        """Mark the settings whose likeliest responses meet every constraint that has a surrogate."""
        is_feasible = np.ones(len(settings), bool)
        for constraint in self.experiment.constraints:
            if surrogate := self.find(constraint.expression):
                values = surrogate.predict(settings).median
                is_feasible &= values == values.clip(*self.get_ends(constraint))
        return is_feasible

    def get_ends(self, constraint: Constraint) -> tuple[float, float]:
        """Return a constraint's ends. Those of an equality are moved apart, since no measurement meets it exactly."""
        values = constraint.expression.evaluate(self.experiment.columns)
        if constraint.low < constraint.high or np.isnan(values).all():
            return constraint.low, constraint.high
        tolerance = _EQUALITY_TOLERANCE * (np.nanmax(values) - np.nanmin(values))
        return constraint.low - tolerance, constraint.high + tolerance

    def assume(self, settings: Array) -> "Beliefs":
        """Return the beliefs as they would be if runs at these settings gave just what is expected."""
        return replace(self, surrogates={key: each.assume(settings) for key, each in self.surrogates.items()})

    def assume_unmeasured(self) -> "Beliefs":
        """Assume the expected result for each run that lacks one, so that there is no more to learn at its setting."""
        surrogates = {}
        for (terms, constant), surrogate in self.surrogates.items():
            is_unmeasured = np.isnan(Expression("", dict(terms)).evaluate(self.experiment.columns))
            surrogates[terms, constant] = surrogate.assume(self.experiment.settings[is_unmeasured])
        return replace(self, surrogates=surrogates)


def count_needed_results(experiment: Experiment) -> int:
    """Return how many results a surrogate needs: a few more than there are factors."""
    return int(np.clip(sum(factor.varies for factor in experiment.region.factors) + 2, _MIN_RESULTS, _ENOUGH_RESULTS))


def fit_beliefs(experiment: Experiment) -> Steps[Beliefs]:
    """Fit a surrogate to each response, to each goal and constraint that combines them, and to the failures."""
    results, coding, settings = experiment.results, experiment.coding, experiment.settings
    expressions = experiment.expressions + [Expression(name, {name: 1.0}) for name in experiment.responses]
    by_key = {_make_key(each): each for each in expressions if experiment.names_response(each)}
    surrogates = {}
    for i, (key, expression) in enumerate(by_key.items()):
        yield Step(caption=f"Learning {expression.text} from the runs", progress=i / len(by_key))
        values = expression.evaluate(experiment.columns)
        rows = np.flatnonzero(~np.isnan(values))
        if len(rows) >= count_needed_results(experiment) and _vary(values[rows]):
            better, is_class = experiment.find_better_end(expression), len(np.unique(values[rows])) == 2
            surrogates[key] = fit_surrogate(coding, settings[rows], values[rows], better, is_class)
    success = None
    if results.is_failed.any() and results.is_finished.any():
        rows = np.flatnonzero(~experiment.is_pending)
        success = fit_surrogate(coding, settings[rows], np.where(results.is_failed[rows], -1.0, 1.0), is_class=True)
    return Beliefs(experiment, surrogates, success)


def _make_key(expression: Expression | str) -> Key:
    if isinstance(expression, str):
        return ((expression, 1.0),), 0.0
    return tuple(sorted(expression.terms.items())), expression.constant


def _vary(values: Array) -> bool:
    """Return whether values differ by more than their rounding errors."""
    return bool(np.ptp(values) > 1e-13 * abs(values).max())
