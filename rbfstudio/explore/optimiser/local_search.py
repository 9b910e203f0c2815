"""Improving one setting: its numbers by their gradients, and its levels and whole numbers by steps."""

import numpy as np

from rbfstudio.explore.optimiser.program import Program, Trials
from rbfstudio.explore.optimiser.slsqp import adjust_numbers

_MAX_STEPS, _MIN_GAIN = 12, 2e-3
"""The moves to a neighbour end after this many, or after one that lowers the merit by less than this."""

_COMBINED_STEPS = (2, 4, 8, 16)
"""The best so many steps are also tried together, which is what a table of many categories needs."""

_REVISED_NEIGHBOURS = 3
"""So many neighbours that are better but break a limit get their other numbers adjusted, in case that mends it."""


def improve(program: Program, start: Trials) -> Trials:
    """Search from one trial, and return the best that is found."""
    box = program.box
    relaxed = adjust_numbers(program, start, np.ones(len(box.numbers), bool))
    if not (box.is_whole.any() or len(box.categories)):
        return program.choose_best(relaxed + start)
    rounded = program.evaluate(box.repair(relaxed.values))
    if (rounded.values != relaxed.values)[:, box.numbers].any():
        rounded = adjust_numbers(program, rounded, ~box.is_whole)
    best = program.choose_best(rounded + start)
    stepped = _step_to_neighbours(program, best)
    return best if stepped is best else adjust_numbers(program, stepped, ~box.is_whole)


def revise_choices(program: Program, best: Trials) -> Trials:
    """Try other levels and whole numbers that pay only once the remaining numbers are adjusted to them."""
    box = program.box
    values = box.list_neighbours(best.values[0])
    values = values[(values != best.values)[:, box.choices].any(axis=1)]
    if box.is_whole.all() or not len(values):
        return best
    neighbours = program.evaluate(values)
    for i in np.argsort(program.compute_merits(neighbours))[:_REVISED_NEIGHBOURS]:
        best = program.choose_best(best + adjust_numbers(program, neighbours[[i]], ~box.is_whole))
    return best


def _step_to_neighbours(program: Program, best: Trials) -> Trials:
    """Move to the best neighbour for as long as that is better. Return `best` itself if none is."""
    box = program.box
    for _ in range(_MAX_STEPS):
        neighbours = program.evaluate(np.vstack([best.values, box.list_neighbours(best.values[0])]))
        ranked = neighbours.values[np.argsort(program.compute_merits(neighbours))[: max(_COMBINED_STEPS)]]
        combined = np.tile(best.values, (len(_COMBINED_STEPS), 1))
        for setting, count in zip(combined, _COMBINED_STEPS, strict=True):
            for neighbour in ranked[:count][::-1]:
                np.copyto(setting, neighbour, where=neighbour != best.values[0])
        chosen = program.choose_best(best + neighbours + program.evaluate(box.repair(combined)))
        if np.array_equal(chosen.values, best.values, equal_nan=True):
            break
        gain, best = program.compute_merits(best) - program.compute_merits(chosen), chosen
        if 0 <= gain[0] < _MIN_GAIN and program.is_feasible(best):
            break
    return best
