"""Searching a whole box: evolution from the best of a sample, and then a local search from several survivors."""

from typing import NamedTuple

import numpy as np

from rbfstudio.explore.optimiser.local_search import improve, revise_choices
from rbfstudio.explore.optimiser.program import Limit, Program, Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

MIN_DIFFERENCE = 0.15
"""Two settings are distinct if they differ by this share of a range, in the factors that matter."""

_CHILDREN = 16
"""Distinct settings evolve side by side. In each generation, each is replaced by the best of this many children."""

_FIRST_STRICTNESS = 0.1
"""The share of the full penalty for a violation that the first generation pays."""

_MAX_IDLE_LOSS = 1e-4
"""The factors that do not matter return to their typical values, if that adds no more than this to the loss."""


class _Effort(NamedTuple):
    """How many settings evolve, for how many generations, and from how many survivors a local search starts."""

    parents: int
    generations: int
    starts: int


_FIRST_EFFORT, _WIDE_FIRST_EFFORT = _Effort(96, 24, 8), _Effort(16, 16, 2)
_REPEATED_EFFORT, _WIDE_REPEATED_EFFORT = _Effort(32, 9, 1), _Effort(4, 4, 1)


def search_box(program: Program, sample: Trials, caption: str) -> Steps[Trials]:
    """Search from a sample of the box, and return the sample with the good trials that were found."""
    yield Step(caption=caption, progress=0)
    effort = _WIDE_FIRST_EFFORT if program.box.is_wide else _FIRST_EFFORT
    parents = _evolve(program, sample, effort)
    found, starts = sample + parents, _choose_starts(program, parents, effort.starts)
    for i in range(len(starts)):
        yield Step(caption=caption, progress=(i + 1) / (len(starts) + 1))
        found += improve(program, starts[[i]])
    found += revise_choices(program, program.choose_best(found))
    # A local search is short, so the leaders go on from where theirs ended.
    leaders = _choose_starts(program, found, (effort.starts + 1) // 2)
    return sum((improve(program, leaders[[i]]) for i in range(len(leaders))), found)


def search_again(program: Program, found: Trials) -> Trials:
    """Solve a program that is much like the one for which these trials were `found`, and return its best trial."""
    effort = _WIDE_REPEATED_EFFORT if program.box.is_wide else _REPEATED_EFFORT
    parents = _evolve(program, found, effort)
    starts = _choose_starts(program, parents, effort.starts)
    return program.choose_best(sum((improve(program, starts[[i]]) for i in range(len(starts))), found + parents))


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


def _evolve(program: Program, trials: Trials, effort: _Effort) -> Trials:
    """Let the most promising distinct trials evolve, dropping the worse half twice, and return the survivors."""
    parents = _choose_starts(program, trials, effort.parents)
    # A mild penalty lets the early generations cut across a limit, instead of creeping along it.
    for generation, strictness in enumerate(np.geomspace(_FIRST_STRICTNESS, 1, effort.generations)):
        if generation in (effort.generations // 3, 2 * effort.generations // 3):
            parents = _choose_starts(program, parents, max(len(parents) // 2, 2 * effort.starts))
        family = parents + program.evaluate(program.box.mutate(np.tile(parents.values, (_CHILDREN, 1))))
        fittest = program.compute_merits(family, strictness).reshape(-1, len(parents)).argmin(axis=0)
        parents = family[fittest * len(parents) + np.arange(len(parents))]
    return parents


def _keep_away(program: Program, settings: Array) -> Limit:
    """Make the limit that keeps trials distinct from these settings."""
    differences = program.box.measure_differences
    return Limit(lambda trials: differences(trials.values, settings) / MIN_DIFFERENCE, 1, np.inf, margin=0.01)


def _choose_starts(program: Program, trials: Trials, count: int) -> Trials:
    """Choose promising trials that are distinct. Most are each the best of their own part of the box."""
    box, merits = program.box, program.compute_merits(trials)
    parts = box.find_parts(trials.values)
    is_open, is_in_new_part = np.ones((2, len(trials)), bool)
    chosen: list[int] = []
    while len(chosen) < count and is_open.any():
        wants_new_part = len(chosen) % 3 and (is_open & is_in_new_part).any()
        rows = np.flatnonzero(is_open & is_in_new_part if wants_new_part else is_open)
        chosen.append(int(rows[merits[rows].argmin()]))
        is_in_other_part = (parts != parts[chosen[-1]]).any(axis=1)
        differences = box.measure_differences(trials.values, trials.values[chosen[-1:]])[:, 0]
        is_open &= is_in_other_part | (differences >= MIN_DIFFERENCE)
        is_in_new_part &= is_in_other_part
    return trials[chosen]
