"""The sentences that say how an experiment stands, and why each run was chosen."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from rbfstudio.data.fields import format_number
from rbfstudio.data.notes import Note
from rbfstudio.errors import counted, listed, quoted
from rbfstudio.explore.experiments.beliefs import Beliefs, count_needed_results
from rbfstudio.explore.experiments.criteria import NEAR, Criterion, compute_information, find_unknown
from rbfstudio.explore.experiments.experiment import Experiment
from rbfstudio.explore.goals import Goal
from rbfstudio.plugin.types import Array

_MIN_RUNS_FOR_SHAPE, _MAX_RUNS_FOR_SHAPE = 200, 2000
"""So many runs show which combinations of the factors occur, and at most so many are used to measure their gaps."""


def find_best_run(beliefs: Beliefs) -> int | None:
    """Return the index of the finished run in the region that best meets the one goal, and meets the constraints."""
    experiment = beliefs.experiment
    if len(experiment.goals) != 1:
        return None
    losses = experiment.goals[0].loss(experiment.columns)
    rows = np.flatnonzero(find_feasible(beliefs) & experiment.region.contains(experiment.settings) & ~np.isnan(losses))
    return int(rows[losses[rows].argmin()]) if len(rows) else None


def summarise(experiment: Experiment, best: int | None) -> str:
    """Count the runs, and name the best."""
    results = experiment.results
    n_finished, n_failed, n_pending = results.is_finished.sum(), results.is_failed.sum(), experiment.is_pending.sum()
    counts = [f"{counted(n_finished, 'run is', 'runs are')} finished"]
    if n_failed:
        counts.append(f"{n_failed:,} failed")
    if n_pending:
        counts.append(counted(n_pending, "awaits its result", "await their results"))
    if best is None or not results.classes.isdisjoint(experiment.goals[0].expression.terms):
        return f"{listed(counts)}."
    expression = experiment.goals[0].expression
    values = {expression.text: expression.evaluate(experiment.columns)[best]}
    values |= {name: results.values[name][best] for name in experiment.responses if name not in results.classes}
    described = listed(f"{name} {format_number(value)}" for name, value in values.items() if not np.isnan(value))
    return f"{listed(counts)}. The best so far is row {experiment.rows[best] + 1:,}, with {described}."


def make_notes(beliefs: Beliefs, chosen: Array) -> Iterator[Note]:
    """Yield a note on each thing that keeps the results from guiding the `chosen` runs as they should."""
    experiment, n_needed = beliefs.experiment, count_needed_results(beliefs.experiment)
    yield from experiment.notes
    if unknown := find_unknown(beliefs):
        counts = [np.isfinite(experiment.results.values[name]).sum() for name in experiment.responses]
        if min(counts, default=0) < n_needed:
            reason = f"It takes {n_needed} results to learn {quoted(unknown)}"
            yield Note("few-runs", f"{reason}. Until there are as many, new runs fill the gaps between the others.")
        else:
            reason = f"Every run so far gave the same {quoted(unknown)}"
            yield Note("constant-response", f"{reason}. Until one differs, new runs fill the gaps between the others.")
    elif experiment.constraints and not find_feasible(beliefs).any():
        texts = listed(constraint.text for constraint in experiment.constraints)
        yield Note("infeasible", f"No run so far meets {texts}.")
    if len(experiment.settings) >= _MIN_RUNS_FOR_SHAPE:
        runs = np.unique(experiment.coding(experiment.settings), axis=0)
        tree, some = KDTree(runs), runs[:: len(runs) // _MAX_RUNS_FOR_SHAPE + 1]
        if np.max(tree.query(experiment.coding(chosen))[0]) > np.max(tree.query(some, [2])[0]):
            yield Note(
                "far-from-runs",
                "A suggested run is unlike any in the table, so what it will give is a guess. "
                "If only some combinations of the factors are possible, add bounds or constraints.",
            )


def explain(criterion: Criterion, beliefs: Beliefs, setting: Array, drawn: Array) -> str:
    """Say why a run was chosen. The `beliefs` are those from the finished runs alone."""
    experiment, settings = beliefs.experiment, setting[None]
    if (experiment.settings == setting).all(axis=1).any():
        return "Repeats a run, since every setting has been tried."
    if criterion.kind == "gap":
        return "Fills the widest gap between the runs."
    feasibility = _format_chance(beliefs.compute_log_feasibility(settings)[0])
    constraints = "the constraint" + "s" * (len(experiment.constraints) > 1)
    if criterion.kind == "feasibility":
        return f"Is the likeliest to meet {constraints}: {feasibility} chance."
    if criterion.kind == "information":
        share = _format_chance(np.log(compute_information(beliefs, settings, drawn)[0] + 1e-300))
        reason = f"Teaches the most: it should remove {share} of the uncertainty"
    elif len(experiment.goals) > 1:
        are_matches = all(goal.kind == "match" for goal in experiment.goals)
        reason = "Aims nearer to every match" if are_matches else "Aims at a better trade-off between the goals"
    elif (best := find_best_run(beliefs)) is None:
        reason = f"Is the most promising way to {experiment.goals[0]}"
    else:
        goal, rival = experiment.goals[0], experiment.settings[best][None]
        is_near = np.linalg.norm(experiment.coding(settings) - experiment.coding(rival)) < NEAR
        purpose = "Refines the best run" if is_near else "Tries somewhere new"
        reason = f"{purpose}: {_describe_gain(beliefs, goal, settings, best)}"
    return f"{reason}; {feasibility} chance to meet {constraints}." if experiment.constraints else f"{reason}."


def _describe_gain(beliefs: Beliefs, goal: Goal, settings: Array, best: int) -> str:
    """Say how a run is expected to compare with the best so far."""
    experiment, name = beliefs.experiment, goal.expression.text
    forecast = beliefs.predict(goal.expression, settings)
    if not experiment.results.classes.isdisjoint(goal.expression.terms):
        return f"{name} should be about {forecast.median[0].clip(0, 1):.0%}"
    loss, value = goal.loss(experiment.columns)[best], goal.expression.evaluate(experiment.columns)[best]
    if not experiment.names_response(goal.expression):
        verb = "improves on" if forecast.compute_loss(goal)[0] < loss else "is no better than"
        return f"its {name} {verb} {format_number(value)}"
    chance = _format_chance(forecast.with_noise().compute_log_chance_to_beat(goal, loss)[0])
    return f"{chance} chance to {'get nearer than' if goal.kind == 'match' else 'beat'} {format_number(value)}"


def find_feasible(beliefs: Beliefs) -> Array:
    """Mark the finished runs whose results meet the constraints."""
    experiment = beliefs.experiment
    is_feasible = experiment.results.is_finished.copy()
    for constraint in experiment.constraints:
        values = constraint.expression.evaluate(experiment.columns)
        is_feasible &= values == values.clip(*beliefs.get_ends(constraint))
    return is_feasible


def _format_chance(log_chance: float) -> str:
    chance = np.exp(log_chance)
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
