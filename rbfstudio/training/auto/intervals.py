"""The intervals of an `auto` network, from the predictions that its candidates made for rows that they did not see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.model.intervals import Intervals, measure_distances
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import assembly, placement, synthetic
from rbfstudio.training.auto.distillation import Distilled
from rbfstudio.training.auto.draws import Draws, fit_draws
from rbfstudio.training.auto.kriging import Fit, measure_optimism
from rbfstudio.training.auto.problem import Problem
from rbfstudio.training.auto.stacking import Blend
from rbfstudio.training.intervals.fitting import MAX_ROWS, Coverage, HeldOut, fit_intervals

_ANCHOR_ROWS, _LLOYD_ROUNDS, _MIN_ROWS_PER_ANCHOR = 2500, 5, 3
"""The anchors are the means of √n clusters of at most so many rows. A network's own centres may be too few to show
where the rows lay, or lie between them."""
_GAP_POINTS = 500
_MAX_SHORT_ROWS = 150
"""Up to so many rows, kriging's settings can overfit badly, and the gaps between the rows matter in any table."""
_ROWS_PER_SETTING, _MIN_COUNTED_ROWS = 0.5, 10
"""An experiment of n rows has its errors multiplied by 1 + (this for each kriging setting) / n. Leaving a row out does
not undo its part in the choice of the inputs, the scale, the basis and the bends."""


@dataclass(frozen=True, eq=False)
class Validation:
    """A problem's errors at the first of its validation rows, (rows, outputs), as standardised `targets`."""

    problem: Problem
    errors: Array
    draws: Draws | None


def validate(problem: Problem, blend: Blend, distilled: Distilled, smooth: Fit | None, was_refined: bool) -> Validation:
    """Collect the blend's held-out errors, and add those of distillation.

    Parameters
    ----------
    smooth
        The smooth process, if the table may be an experiment.
    was_refined
        Whether networks were trained too, since that process alone did not find the response.
    """
    targets = problem.targets[problem.validation]
    errors = targets - blend.offset
    for factor, candidate in zip(blend.factors, blend.candidates, strict=True):
        held_out = candidate.held_out
        if held_out is problem.targets:  # It reproduces its few rows, so the mean of the others stands in for it.
            held_out = (targets.sum(axis=0) - targets) / max(1, len(targets) - 1)
        errors -= factor * held_out
    draws = None
    if smooth:
        # The smooth process stands for every curved candidate. The linear model has only its penalty to overfit.
        is_curved, is_short = [each.links is None for each in blend.candidates], len(problem) <= _MAX_SHORT_ROWS
        if is_short and smooth.n_fitted and any(is_curved):
            errors += blend.shares[is_curved].sum() * measure_optimism(smooth)
        errors *= 1 + _ROWS_PER_SETTING * len(smooth.settings.flatten()) / max(len(problem), _MIN_COUNTED_ROWS)
        if (is_short or not was_refined) and all(is_curved) and problem.y.shape[1] == 1 and len(problem.inputs):
            draws = fit_draws(smooth, distilled.offered, distilled.network.units)
    errors = errors[:MAX_ROWS]
    return Validation(problem, errors + np.resize(distilled.misfit, errors.shape), draws)


def fit_auto_intervals(network: Network, validations: Sequence[Validation], limits: Array) -> Intervals | None:
    """Fit the intervals of the assembled network. Return None if there is only one row."""
    if min(len(each.errors) for each in validations) < 2:
        return None
    coverage, held_out = _find_coverage(network, validations), []
    for each in validations:
        problem, draws = each.problem, each.draws
        rows = problem.validation[: len(each.errors)]
        x, std = problem.x[rows], problem.target_scaling[1]
        actual = problem.link.invert(problem.y[rows]) if problem.link else problem.y[rows]
        distances = measure_distances(x, coverage.anchors, coverage.widths)
        uncertainty = (draws.left_out_variance[rows], draws.uncertain_share) if draws else (None, 0)
        for errors, values in zip((each.errors * std).T, actual.T, strict=True):
            held_out.append(HeldOut(x, values - errors, values, problem.row_weights[rows], distances, *uncertainty))
    return fit_intervals(network, held_out, coverage, limits)


def _find_coverage(network: Network, validations: Sequence[Validation]) -> Coverage:
    """Measure distances in the inputs that are used, place the anchors, and join the draws."""
    problem = validations[0].problem
    widths = _choose_widths(problem, assembly.find_used_inputs(network))
    anchors = _place_anchors(problem, widths)
    drawn = {i: each.draws.network for i, each in enumerate(validations) if each.draws}
    if not drawn:
        return Coverage(anchors, widths)

    # The draws already tell how uncertain the gaps between the runs are, so no point in those counts as far.
    gaps = synthetic.make_points(problem, _GAP_POINTS, synthetic.choose_mixing_rate(problem), problem.make_rng())
    targets = [i for i, part in drawn.items() for _ in part.bias]
    return Coverage(anchors, widths, measure_distances(gaps, anchors, widths).max(), _join([*drawn.values()]), targets)


def _place_anchors(problem: Problem, widths: Array) -> Array:
    """Find the anchors by k-means from the first rows, which are in random order. None is on or near a row."""
    x = problem.distinct[:_ANCHOR_ROWS]
    anchors = x[: math.isqrt(len(x))]
    for _ in range(_LLOYD_ROUNDS):
        is_member = nearest_centres(x / widths, anchors / widths)[0] == np.arange(len(anchors))[:, None]
        sizes = is_member.sum(axis=1)
        is_kept = sizes >= min(_MIN_ROWS_PER_ANCHOR, sizes.max())
        anchors = is_member[is_kept] @ x / sizes[is_kept, None]
    return placement.move_off_rows(anchors, problem.distinct, problem.make_rng())


def _choose_widths(problem: Problem, is_used: Array) -> Array:
    """Return widths that standardise the used numbers, ignore the unused inputs, and make the data's radius 1."""
    offsets = problem.x[:MAX_ROWS] - problem.typical
    sizes = abs(offsets).max(axis=0)
    is_used = is_used & (sizes > 0)
    stds = sizes * np.sqrt(np.square(offsets / np.where(is_used, sizes, np.inf)).mean(axis=0))
    scales = np.where(is_used, np.where(problem.encoder.is_number, stds, 1), np.inf)
    return np.asarray(scales * (np.linalg.norm(stds / scales) or 1))


def _join(networks: list[Network]) -> Network:
    """Put networks whose tail is a bias side by side, each with its own units and outputs."""
    from scipy.linalg import block_diag

    hidden = HiddenLayer(tuple(group for each in networks for group in each.hidden.groups))
    bias = np.concatenate([each.bias for each in networks])
    coefficients = np.vstack([block_diag(*(each.weights for each in networks)), bias])
    return Network(hidden, networks[0].tail, coefficients, np.ones(len(bias)))
