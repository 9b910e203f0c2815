"""The trade-off between two objectives: the settings at which neither can improve unless the other gets worse.

It starts from the best setting for each. Then it fills the widest gap in the curve, again and again, by holding one
objective to the middle of the gap and minimising the other (the ε-constraint method, which also finds concave parts).
"""

from dataclasses import replace

import numpy as np

from rbfstudio.core.stream import scale_progress
from rbfstudio.explore.optimiser.global_search import reset_idle_factors, search_again, search_box
from rbfstudio.explore.optimiser.program import Limit, Measure, Program, Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_POINTS, _WIDE_POINTS = 15, 7
"""The curve has this many points, or fewer for a wide table."""

_SPARE_CUTS = 3
"""So many more cuts are allowed than there are points, because some find no new point."""

_TIE_BREAK = 1e-3
"""While one objective is minimised, the other has this weight, so that it gives up nothing for no gain."""

_MIN_GAIN = 1e-3
"""A point is on the curve only if its second loss is better by this than that of the point before."""


def trace_trade_off(program: Program, losses: list[Measure], found: Trials) -> Steps[Trials]:
    """Find points along the curve, from the best for the first loss to the best for the second.

    `program` gives the limits, and `found` must hold a feasible trial.
    """

    def favour(index: int) -> Program:
        return replace(program, loss=lambda trials: losses[index](trials) + _TIE_BREAK * losses[1 - index](trials))

    for i in range(2):
        found = yield from scale_progress(i / 4, (i + 1) / 4, search_box(favour(i), found, "Finding the curve's ends"))
    curve = _keep_front(favour(0).choose_best(found) + favour(1).choose_best(found), losses)
    tried: list[tuple[int, float]] = []
    count = _WIDE_POINTS if program.box.is_wide else _POINTS
    for done in range(count + _SPARE_CUTS):
        yield Step(caption="Tracing the trade-off", progress=(1 + done / (count + _SPARE_CUTS)) / 2)
        points = np.column_stack([loss(curve) for loss in losses])
        spans = np.ptp(points, axis=0)
        gaps = abs(np.diff(points, axis=0)) / spans
        middles = (points[1:] + points[:-1]) / 2
        cuts = [(gaps[i, axis], axis, middles[i, axis]) for i, axis in np.ndindex(gaps.shape)]
        # A gap that was cut near its middle, and is still there, is a jump in the curve.
        cuts = [
            (gap, axis, middle)
            for gap, axis, middle in cuts
            if not any(held == axis and abs(cut - middle) <= gap * spans[axis] / 4 for held, cut in tried)
        ]
        if len(curve) == count or not cuts:
            break
        _, held, middle = max(cuts)
        tried.append((held, middle))
        between = favour(1 - held).with_limit(Limit(losses[held], -np.inf, middle, margin=_MIN_GAIN / 10))
        point = search_again(between, found)
        if program.is_feasible(point):
            found, curve = found + point, _keep_front(curve + point, losses)
    return _keep_front(reset_idle_factors(replace(program, loss=_add_losses(losses)), curve), losses)


def _add_losses(losses: list[Measure]) -> Measure:
    return lambda trials: losses[0](trials) + losses[1](trials)


def _keep_front(trials: Trials, losses: list[Measure]) -> Trials:
    """Sort the trials by the first loss, and drop each that an earlier one is as good as in the second."""
    first, second = (loss(trials) for loss in losses)
    order: Array = np.lexsort([second, first])
    best_before = np.minimum.accumulate(np.append(np.inf, second[order]))[:-1]
    return trials[order[second[order] < best_before - _MIN_GAIN]]
