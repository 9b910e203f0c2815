"""The criteria by which a run is chosen (acquisition functions). Each scores settings on a logarithmic scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from rbfstudio.explore.experiments.beliefs import Beliefs
from rbfstudio.explore.experiments.experiment import Experiment
from rbfstudio.plugin.types import Array

_N_REFERENCES = 200
_MAX_RIVALS, _N_STARTS = 2000, 5
_BEYOND_BEST = 0.1
"""The ideal of a goal lies beyond its best value so far, by this share of its range."""
NEAR, _POLISHING = 0.6, 0.05
"""Distances between coded settings, where a range is 3.5 long: that of one hill, and that of a mere adjustment."""
_BOLDNESS = 3
"""After an adjustment, the next run looks for another hill, with the surrogates' deviations this many times wider."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Criterion:
    """A way to score settings.

    Attributes
    ----------
    kind
        What it seeks: an empty part of the region, information, a run that meets the constraints, or a better run.
    starts
        Promising settings, near which the search looks closely.
    """

    kind: Literal["gap", "information", "feasibility", "improvement"]
    score: Callable[[Array], Array]
    starts: Array


def choose_criterion(beliefs: Beliefs, runs: Array, is_failed: Array, drawn: Array) -> Criterion:
    """Choose how to score the next run.

    Parameters
    ----------
    beliefs
        The beliefs, with a result assumed for each run that has none.
    runs, is_failed
        The settings of the runs that were made or are planned, and which of them failed.
    drawn
        Random settings from the whole region.
    """
    experiment = beliefs.experiment
    tree = KDTree(experiment.coding(runs if len(runs) else drawn[:1]))
    if find_unknown(beliefs):
        return Criterion("gap", lambda x: np.log(tree.query(experiment.coding(x))[0] + 1e-300), runs[:0])
    if not experiment.goals:

        def score_information(x: Array) -> Array:
            shares = compute_information(beliefs, x, drawn)
            return np.asarray(np.log(shares + 1e-300) + beliefs.compute_log_feasibility(x))

        return Criterion("information", score_information, runs[:0])

    rivals = _keep_promising(experiment, runs, is_failed)
    rivals = rivals[beliefs.is_likely_feasible(rivals)] if len(rivals) else rivals
    if not len(rivals):  # The runs so far lie outside the region, or break a constraint.
        rivals = drawn[beliefs.compute_log_feasibility(drawn) > np.log(0.9)]
    if not len(rivals):
        return Criterion("feasibility", beliefs.compute_log_feasibility, runs[:0])
    losses = np.column_stack([beliefs.predict(goal.expression, rivals).compute_loss(goal) for goal in experiment.goals])
    thresholds, order = _set_thresholds(experiment, losses, len(runs))
    best = experiment.coding(rivals[order[:1]])
    is_bold = _was_polishing(experiment.coding(runs), best)

    def score_improvement(x: Array) -> Array:
        total, is_better = beliefs.compute_log_feasibility(x), np.zeros(len(x), bool)
        for goal, threshold in zip(experiment.goals, thresholds, strict=True):
            forecast = beliefs.predict(goal.expression, x)
            if is_bold:
                forecast = replace(forecast, deviation=_BOLDNESS * forecast.deviation)
            total += forecast.compute_log_improvement(goal, threshold)
            is_better |= forecast.compute_loss(goal) < threshold
        inputs = experiment.coding(x)
        # A run beside another is wasted unless it should be the best.
        total[(tree.query(inputs, distance_upper_bound=_POLISHING)[0] < _POLISHING) & ~is_better] = -np.inf
        if is_bold:
            total[np.linalg.norm(inputs - best, axis=1) < NEAR] = -np.inf
        return total

    return Criterion("improvement", score_improvement, rivals[order[:_N_STARTS]])


def find_unknown(beliefs: Beliefs) -> list[str]:
    """Return the texts of the responses that must have a surrogate before they can guide a run, and that have none.

    A constraint needs none while every result meets it.
    """
    experiment = beliefs.experiment
    needed = [goal.expression for goal in experiment.goals if experiment.names_response(goal.expression)]
    for constraint in experiment.constraints:
        shortfalls = constraint.shortfall(experiment.columns)
        if not (shortfalls == 0).any() or (shortfalls > 0).any():
            needed.append(constraint.expression)
    unknown = list(dict.fromkeys(expression.text for expression in needed if not beliefs.find(expression)))
    return unknown or ([] if beliefs.surrogates else experiment.responses)


def compute_information(beliefs: Beliefs, settings: Array, drawn: Array) -> Array:
    """Compute the share of the variance over the region that each run would remove, as a mean over the responses."""
    shares = [each.compute_information(settings, drawn[:_N_REFERENCES]) for each in beliefs.surrogates.values()]
    return np.asarray(np.mean(shares, axis=0))


def _was_polishing(runs: Array, best: Array) -> bool:
    """Return whether the last of the coded `runs` only adjusted an earlier one, near the best.

    A surrogate that is too sure of itself would spend every further run on the last digits of a local optimum.
    """
    gap = np.linalg.norm(runs[:-1] - runs[-1], axis=1).min(initial=np.inf)
    return bool(0 < gap < _POLISHING and np.linalg.norm(runs[-1] - best) < NEAR)


def _keep_promising(experiment: Experiment, runs: Array, is_failed: Array) -> Array:
    """Return the runs that a new one has to beat: those in the region that did not fail, or the best of very many."""
    rows = np.flatnonzero(experiment.region.contains(runs) & ~is_failed)
    if len(rows) > _MAX_RIVALS:
        shortfalls = sum(constraint.shortfall(experiment.columns) > 0 for constraint in experiment.constraints)
        losses = np.where(shortfalls, np.inf, experiment.goals[0].loss(experiment.columns))
        losses = np.r_[np.where(experiment.is_pending, -np.inf, losses), np.full(len(runs) - len(losses), -np.inf)]
        rows = rows[np.argsort(losses[rows])[:_MAX_RIVALS]]
    return np.asarray(runs[rows])


def _set_thresholds(experiment: Experiment, losses: Array, n_runs: int) -> tuple[Array, Array]:
    """Return the loss to beat for each goal, and the order of the rivals, which have these `losses`, from the best.

    Several goals are combined by the largest of their weighted distances from the ideal (Chebyshev's scalarisation).
    The weights change from run to run, so that the runs spread along the trade-off. Matches share one weight.
    """
    goals = experiment.goals
    if len(goals) == 1:
        return losses.min(axis=0), losses[:, 0].argsort()
    is_match = np.array([goal.kind == "match" for goal in goals])
    ranges = np.array([np.ptp(values[~np.isnan(values)]) for values in (g.loss(experiment.columns) for g in goals)])
    ranges[ranges == 0] = 1
    ideals = np.where(is_match, 0, losses.min(axis=0) - _BEYOND_BEST * ranges)
    turns = np.where(is_match, is_match.argmax(), np.arange(len(goals))) / len(goals)
    weights = (0.1 + abs(1 - 2 * ((n_runs * _GOLDEN_RATIO + turns) % 1))) / ranges
    distances = ((losses - ideals) * weights).max(axis=1)
    return ideals + distances.min() / weights, distances.argsort()
