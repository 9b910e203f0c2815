"""Solving a problem: finding its best settings or, if nothing meets its constraints, the nearest."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import scale_progress
from rbfstudio.errors import StudioError
from rbfstudio.explore.expressions import Constraint
from rbfstudio.explore.optimiser.best_settings import BestSettings, report_answers, report_nearest
from rbfstudio.explore.optimiser.box import Box
from rbfstudio.explore.optimiser.global_search import choose_distinct, search_box
from rbfstudio.explore.optimiser.local_search import improve
from rbfstudio.explore.optimiser.problem import Problem
from rbfstudio.explore.optimiser.program import MATCH_TOLERANCE, Program, Scaler, Trials
from rbfstudio.explore.optimiser.trade_off import trace_trade_off
from rbfstudio.plugin.step import Step, Steps

DEFAULT_ANSWERS = 5

_MAX_ANSWERS = 100

_SAMPLE_ROWS = 2048


def find_best_settings(problem: Problem, answers: int = DEFAULT_ANSWERS, seed: int = 0) -> Steps[BestSettings]:
    """Find up to `answers` distinct settings, with the best first, or the curve of a trade-off."""
    if not (isinstance(answers, int | np.integer) and 1 <= answers <= _MAX_ANSWERS):
        raise StudioError(f"The number of answers must be a whole number from 1 to {_MAX_ANSWERS}, not {answers!r}.")
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise StudioError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    yield Step(caption="Sampling the settings", progress=0)
    scaler = _draw_sample(problem, np.random.default_rng(seed))
    losses = list(map(scaler.make_loss, problem.objectives))
    program = Program(scaler.box, losses[0], (*scaler.region_limits, *map(scaler.make_limit, problem.constraints)))

    found = scaler.sample
    if not program.is_feasible(program.choose_best(found)):
        found = yield from scale_progress(0.05, 0.3, _approach_constraints(scaler))
        if not program.is_feasible(nearest := found[-1:]):
            could_leave = yield from scale_progress(0.3, 1, _is_feasible_outside(problem, seed))
            return report_nearest(problem, nearest.values, _list_unmet(scaler, nearest), could_leave)

    if problem.is_trade_off:
        best = yield from scale_progress(0.3, 1, trace_trade_off(program, losses, found))
        return report_answers(problem, best.values, ())
    found = yield from scale_progress(0.3, 0.75, search_box(program, found, "Searching for the best settings"))
    best = yield from scale_progress(0.75, 1, choose_distinct(program, found, answers))
    missed = [
        goal
        for goal in problem.goals
        if goal.kind == "match" and goal.loss(best.columns)[0] > MATCH_TOLERANCE * scaler.measure_scale(goal.expression)
    ]
    return report_answers(problem, best.values, missed)


def _draw_sample(problem: Problem, rng: np.random.Generator) -> Scaler:
    """Sample the problem's box. The data's linear relations are kept, unless locks or constraints break them."""
    region = problem.space.region
    box = Box(problem, rng, keeps_relations=not problem.extrapolate)
    values = box.draw(_SAMPLE_ROWS)
    if box.keeps_relations and region and not (abs(region.measure_relations(values)) <= 1).all(axis=1).any():
        box = Box(problem, rng, keeps_relations=False)
        values = box.draw(_SAMPLE_ROWS)
    return Scaler(box, Trials(values, problem.compute_columns(values)))


def _approach_constraints(scaler: Scaler) -> Steps[Trials]:
    """Search for a setting that meets the constraints, and return the trials with the nearest to that last.

    Those on the inputs are met first, so that the nearest setting is still one that could be made.
    """
    problem, found, limits = scaler.box.problem, scaler.sample, scaler.region_limits
    on_inputs = tuple(filter(problem.is_on_inputs, problem.constraints))
    others = tuple(each for each in problem.constraints if not problem.is_on_inputs(each))
    for i, constraints in enumerate([on_inputs, others]):
        relaxed = Program(scaler.box, scaler.make_shortfall(constraints), limits)
        limits += tuple(map(scaler.make_limit, constraints))
        strict = replace(relaxed, limits=limits)
        if not strict.is_feasible(strict.choose_best(found)):
            found = yield from scale_progress(i / 2, (i + 1) / 2, search_box(relaxed, found, "Meeting the constraints"))
            found += improve(strict, relaxed.choose_best(found))
        if not strict.is_feasible(strict.choose_best(found)):
            return found + relaxed.choose_best(found)
    return found + strict.choose_best(found)


def _is_feasible_outside(problem: Problem, seed: int) -> Steps[bool]:
    """Find out whether the constraints could be met if the answer were free to leave the data."""
    if problem.extrapolate:
        return False
    scaler = _draw_sample(replace(problem, extrapolate=True), np.random.default_rng(seed))
    found = yield from _approach_constraints(scaler)
    return not _list_unmet(scaler, found[-1:])


def _list_unmet(scaler: Scaler, trial: Trials) -> list[Constraint]:
    """List the constraints that one trial does not meet."""
    return [each for each in scaler.box.problem.constraints if scaler.make_limit(each).compute_violations(trial)[0]]
