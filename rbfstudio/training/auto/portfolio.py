"""The portfolio: which candidates are trained on which kind of table."""

from rbfstudio.core.side_by_side import run_side_by_side
from rbfstudio.core.stream import scale_progress
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import input_maps, kriging, stacking
from rbfstudio.training.auto.candidates.kriged import make_candidate
from rbfstudio.training.auto.candidates.linear import fit_linear
from rbfstudio.training.auto.candidates.refined import Refinery
from rbfstudio.training.auto.candidates.solved import fit_solved
from rbfstudio.training.auto.input_selection import MAX_CURVED_INPUTS, narrow_wide_problem
from rbfstudio.training.auto.problem import Candidate, Problem

MAX_DESIGN_ROWS = 400
"""A numeric table of up to this many rows may be an experiment, so the smooth process is fitted thoroughly."""
_MIN_ROWS_TO_REFINE = 40
"""On fewer rows, gradient descent would only fit noise."""
_MAX_SMOOTH_LOSS_RATIO = 0.7
"""A smooth process whose loss is under this share of the rough one's has found the response, and is used alone."""
_MAX_PRECISE_LOSS = 0.02
"""A large table is tried as a smooth response if no more than this share of its variance is left unexplained."""
_MIN_BEST_CHECKPOINT = 6
"""Many units are solved for only if the first network was still improving at this checkpoint, counted from 0."""
_MIN_ALIGNED_EFFORT = 0.5
"""Below this effort, a small table gets no aligned networks."""
_MAX_ALIGNED_INPUTS = 128
"""An aligned network has a width for each unit and input, which is too slow beyond this many."""


def is_design(problem: Problem) -> bool:
    """Return whether the table is small and narrow enough to be a designed experiment."""
    is_small = len(problem) <= MAX_DESIGN_ROWS and len(problem.inputs) <= kriging.MAX_SMOOTH_INPUTS
    return is_small and not problem.is_classification


def train_candidates(problem: Problem, smooth: kriging.Fit | None) -> Steps[list[Candidate]]:
    """Train the candidates that suit a problem. `smooth` is its smooth process, if that has been fitted already."""
    candidates = []
    if not problem.recipe.units and problem.recipe.tail not in ("none", "bias") and len(problem) > 3:
        candidates.append((yield from fit_linear(problem)))
    if len(problem.inputs) > MAX_CURVED_INPUTS:
        if problem.is_small:
            fit = yield from kriging.fit_rough(problem, input_maps.map_to_components(problem))
            candidates.append(make_candidate(fit, "kriging on principal components"))
        problem = narrow_wide_problem(problem)
    if len(problem.inputs):
        candidates += yield from _train_on_small(problem, smooth) if problem.is_small else _train_on_large(problem)
    return candidates


def _train_on_small(problem: Problem, smooth: kriging.Fit | None) -> Steps[list[Candidate]]:
    """Fit Gaussian processes, which are exact at this size, and a network for each fold."""
    candidates, streams = [], [_fit_rough(problem)]
    if smooth:
        candidates = [
            make_candidate(smooth, "smooth kriging"),
            (yield from scale_progress(0, 0.1, streams.pop())),
        ]
        smooth_loss, rough_loss = (stacking.compute_loss(problem, each) for each in candidates)
        is_smooth = smooth_loss < _MAX_SMOOTH_LOSS_RATIO * rough_loss or len(problem) < _MIN_ROWS_TO_REFINE
        if is_smooth and not problem.recipe.widths:
            return candidates[:1]
    elif not problem.is_classification and len(problem.inputs) <= kriging.MAX_SMOOTH_INPUTS:
        streams.append(_fit_smooth(problem))
    if len(problem) < _MIN_ROWS_TO_REFINE:
        return candidates + (yield from run_side_by_side(streams))

    free, *aligned = _list_refinements(Refinery.prepare(problem), may_align=problem.effort >= _MIN_ALIGNED_EFFORT)
    # The free networks' checkpoints are shown while the slow kriging runs beside them.
    return candidates + (yield from scale_progress(0.1, 1, run_side_by_side([free, *streams, *aligned])))


def _train_on_large(problem: Problem) -> Steps[list[Candidate]]:
    """Refine free and aligned networks, and solve for many more units in the metric that a free one learned."""
    refinery = Refinery.prepare(problem)
    candidates = yield from scale_progress(0, 0.75, run_side_by_side(_list_refinements(refinery, may_align=True)))
    free = candidates[0]
    if free.learned is not None and _should_solve(problem, free.curve[:, 2]):
        candidates.append((yield from scale_progress(0.75, 0.9, fit_solved(problem, free.learned, refinery.ramps))))

    is_narrow = not problem.is_classification and len(problem.inputs) <= kriging.MAX_SMOOTH_INPUTS
    if is_narrow and min(stacking.compute_loss(problem, each) for each in candidates) < _MAX_PRECISE_LOSS:
        candidates.append((yield from scale_progress(0.9, 1, _fit_smooth(problem))))
    return candidates


def _should_solve(problem: Problem, validation_losses: Array) -> bool:
    """Decide whether many solved units are worth their time, given the first refined network's learning curve.

    Several outputs share the cost of solving. For one, longer refinement gains more, unless there is effort to spare.
    If the small network overfitted early, the table is too noisy for many more units to help.
    """
    if problem.recipe.solver or problem.recipe.units or not len(validation_losses):
        return True
    is_still_learning = validation_losses.argmin() >= _MIN_BEST_CHECKPOINT
    return bool(is_still_learning and (problem.n_free_outputs > 1 or problem.effort > 1))


def _list_refinements(refinery: Refinery, may_align: bool) -> list[Steps[Candidate]]:
    """Return the stream that trains the free networks, and then any that trains aligned ones."""
    streams = [refinery.train(is_aligned=False)]
    if may_align and len(refinery.problem.inputs) <= _MAX_ALIGNED_INPUTS:
        streams.append(refinery.train(is_aligned=True))
    return streams


def _fit_smooth(problem: Problem) -> Steps[Candidate]:
    fit = yield from kriging.fit_smooth(problem, is_thorough=False)
    return make_candidate(fit, "smooth kriging")


def _fit_rough(problem: Problem) -> Steps[Candidate]:
    ramps = input_maps.place_ramps(problem, per_input=8, n_thresholds=4, rank_share=0.3)
    fit = yield from kriging.fit_rough(problem, input_maps.map_by_ramps(problem, ramps))
    return make_candidate(fit, "rough kriging")
