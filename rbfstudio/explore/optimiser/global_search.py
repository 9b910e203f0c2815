"""Searching a whole box: evolution from the best of a sample, and then a local search from several survivors."""

import numpy as np

from rbfstudio.explore.optimiser.local_search import improve, revise_choices
from rbfstudio.explore.optimiser.program import Limit, Program, Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

MIN_DIFFERENCE = 0.15
"""Two settings are distinct if they differ by this share of a range, in the factors that matter."""

_PARENTS, _CHILDREN, _GENERATIONS = 16, 16, 12
"""So many distinct settings evolve side by side. In each generation, each is replaced by the best of its children."""

_STARTS = 6
"""The local search starts from this many of them."""

_MAX_IDLE_LOSS = 1e-4
"""The factors that do not matter return to their typical values, if that adds no more than this to the loss."""


def search_box(program: Program, sample: Trials, caption: str) -> Steps[Trials]:
    """Search from a sample of the box, and return the sample with the good trials that were found."""
    yield Step(caption=caption, progress=0)
    parents = _choose_starts(program, sample, _PARENTS)
    for _ in range(_GENERATIONS):
        family = parents + program.evaluate(program.box.mutate(np.tile(parents.values, (_CHILDREN, 1))))
        fittest = program.compute_merits(family).reshape(-1, len(parents)).argmin(axis=0)
        parents = family[fittest * len(parents) + np.arange(len(parents))]
    found, starts = sample + parents, _choose_starts(program, parents, _STARTS)
    for i in range(len(starts)):
        yield Step(caption=caption, progress=(i + 1) / (len(starts) + 1))
        found += improve(program, starts[[i]])
    return found + revise_choices(program, program.choose_best(found))


def search_again(program: Program, found: Trials) -> Trials:
    """Solve a program that is much like the one for which these trials were `found`, starting from the best."""
    start = found[[int(program.compute_merits(found).argmin())]]
    return program.choose_best(improve(program, start) + program.choose_best(found))


def choose_distinct(program: Program, found: Trials, count: int) -> Steps[Trials]:
    """Return the best trial, then the best that is distinct from it, and so on. There may be fewer than `count`."""
    answers = program.choose_best(found)
    while len(answers) < count:
        yield Step(caption="Looking for other answers", progress=len(answers) / count)
        elsewhere = program.with_limit(_keep_away(program, answers.values))
        answer = search_again(elsewhere, found)
        if not elsewhere.is_feasible(answer):
            break
        answers += answer
    answers = reset_idle_factors(program, answers)
    return answers[np.argsort(program.loss(answers), kind="stable")]


def reset_idle_factors(program: Program, answers: Trials) -> Trials:
    """Put the factors that do not matter at their typical values, in each answer that is none the worse for it."""
    box = program.box
    plain = program.evaluate(np.where(box.matters, answers.values, box.typical))
    is_as_good = (program.compute_violations(plain) == 0) & (
        program.loss(plain) <= program.loss(answers) + _MAX_IDLE_LOSS
    )
    return (answers + plain)[np.arange(len(answers)) + len(answers) * is_as_good]


def _keep_away(program: Program, settings: Array) -> Limit:
    """Make the limit that keeps trials distinct from these settings."""
    differences = program.box.measure_differences
    return Limit(lambda trials: differences(trials.values, settings) / MIN_DIFFERENCE, 1, np.inf, margin=0.01)


def _choose_starts(program: Program, trials: Trials, count: int) -> Trials:
    """Choose promising trials that are distinct. Up to half are each the best with its own levels."""
    box, merits = program.box, program.compute_merits(trials)
    is_open, has_new_levels = np.ones((2, len(trials)), bool)
    chosen: list[int] = []
    while len(chosen) < count and is_open.any():
        wants_new_levels = len(chosen) % 2 and (is_open & has_new_levels).any()
        rows = np.flatnonzero(is_open & has_new_levels if wants_new_levels else is_open)
        chosen.append(int(rows[merits[rows].argmin()]))
        setting = trials.values[chosen[-1:]]
        has_other_levels = (trials.values[:, box.choices] != setting[:, box.choices]).any(axis=1)
        is_open &= has_other_levels | (box.measure_differences(trials.values, setting)[:, 0] >= MIN_DIFFERENCE)
        has_new_levels &= has_other_levels
    return trials[chosen]
