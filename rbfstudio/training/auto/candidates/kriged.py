"""The kriged candidates: fitted Gaussian processes, and the radial units that can stand in for them."""

from collections.abc import Iterator

import numpy as np

from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.refine.gaussian_process import Posterior
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import placement, synthetic
from rbfstudio.training.auto.kriging import Fit
from rbfstudio.training.auto.problem import Candidate

_TEMPERATURE = 5.0
"""Rival processes weigh as their likelihoods to the power of 1 / this. Settings that were fitted to few rows make the
likelihoods differ more than they should."""
_MAX_UNITS, _MAX_CLASS_UNITS, _UNITS_PER_ROW, _MIN_UNITS = 800, 450, 3, 60
"""The number of units that are offered for a joint part, at an effort of 1."""
_MAX_EXACT_ERROR = 1e-6
_RAISED_SCALE, _MIN_RAISE = 0.1, 3
"""A tiny scale is raised to at most the first number. That is worth more units if it multiplies one by the second."""
_POINTS_PER_CENTRE = 3
_ONE_INPUT_UNITS = 12
_MIN_ADDITIVE_SHARE = 1e-3
"""An additive part gets units if its variance is at least this share of the leave-one-out error."""


def make_candidate(fit: Fit, name: str) -> Candidate:
    """Condition a process and its rivals on their rows, and wrap their weighted mean as a candidate."""
    problem, fits = fit.problem, (fit, *fit.rivals)
    posteriors = [each.condition() for each in fits]
    weights = [np.exp((fit.loss - each.loss) / _TEMPERATURE) for each in fits]

    def predict(x: Array) -> Array:
        predictions = [each.predict(posterior, x) for each, posterior in zip(fits, posteriors, strict=True)]
        return np.asarray(np.average(predictions, axis=0, weights=weights))

    if not fit.n_fitted:
        held_out = problem.targets  # So few rows, as of a logic gate, are to be reproduced and not predicted.
    elif problem.is_small:
        held_out = np.average([each.left_out for each in posteriors], axis=0, weights=weights) + problem.mean_target
    else:
        held_out = predict(problem.x[problem.validation])
    return Candidate(name, held_out, predict, lambda: _offer_units(fit, posteriors[0]))


def _offer_units(fit: Fit, posterior: Posterior) -> Steps[list[UnitGroup]]:
    """Offer units for each joint part, centred on clusters of synthetic points, and for the additive parts."""
    problem, input_map, settings = fit.problem, fit.input_map, fit.settings
    rng, projection = problem.make_rng(), input_map.compute_projection(settings.bends)
    limit = (_MAX_CLASS_UNITS if problem.is_classification else _MAX_UNITS) * problem.effort**0.3
    n_units = max(_MIN_UNITS, round(min(_UNITS_PER_ROW * len(fit.rows), limit)))
    n_units = max(min(n_units, problem.max_points // _POINTS_PER_CENTRE), problem.recipe.units or 0)
    n_made_up = max(_POINTS_PER_CENTRE * n_units - len(fit.rows), n_units)
    made_up = synthetic.make_points(problem, n_made_up, synthetic.choose_mixing_rate(problem), rng)
    if len(distinct_rows(made_up, n_units, rng)) < n_units:  # The columns have few levels, so go between those.
        made_up += rng.uniform(0, 0.5, (n_made_up, 1)) * (np.roll(made_up, 1, axis=0) - made_up)
    points = np.vstack([problem.x[fit.rows], made_up])
    u = settings.bend(input_map(points))
    targets = fit.predict(posterior, points)

    groups = []
    for basis, scales in _list_metrics(fit, posterior):
        centres = yield from placement.cluster(problem, points, u * scales, targets, n_units, rng)
        # Very wide units differ so little that only huge weights could tell them apart, and very narrow ones do not
        # reach the rows. So every other unit gets a moderate width.
        radius = np.sqrt((u * scales).var(axis=0).sum())
        widths = np.where(np.arange(len(centres)) % 2, 1, np.clip(1, 0.5 * radius, 1.5 * radius))
        basis = problem.plan.basis if problem.recipe.basis else basis
        groups.append(UnitGroup(centres, widths, basis, projection * scales, input_map.curves))
    groups = [placement.clear_group(problem, group, rng) for group in groups]
    if input_map.inputs is not None:
        groups.append(_offer_one_input_units(fit, posterior, projection))
    return groups


def _list_metrics(fit: Fit, posterior: Posterior) -> Iterator[tuple[Basis, Array]]:
    """Yield each joint part's basis and scales, and raised scales too if it is nearly flat along an input that matters.

    Such a part makes up for a tiny scale with a huge amplitude. Its own units would need weights that cancel in more
    digits than least squares can find, which shows if the process is nearly exact.
    """
    is_exact = _compute_error(fit, posterior) < _MAX_EXACT_ERROR
    parts = zip(fit.process.bases, np.exp(fit.settings.scales), np.exp(fit.settings.amplitudes), strict=True)
    for basis, scales, amplitude in parts:
        yield basis, scales
        raised = np.maximum(scales, np.minimum(scales * amplitude**0.5, _RAISED_SCALE))
        if is_exact and (raised > _MIN_RAISE * scales)[raised >= _RAISED_SCALE].any():
            yield basis, raised


def _compute_error(fit: Fit, posterior: Posterior) -> float:
    """Return the mean squared leave-one-out error, as a share of the targets' variance."""
    return float(np.mean((posterior.left_out - fit.process.targets) ** 2))


def _offer_one_input_units(fit: Fit, posterior: Posterior, projection: Array) -> UnitGroup:
    """Offer evenly spaced units along each input whose additive part matters."""
    problem, input_map, process = fit.problem, fit.input_map, fit.process
    assert input_map.inputs is not None
    error = _compute_error(fit, posterior)
    grid_widths = np.full(len(input_map.inputs), np.inf)
    grid_widths[process.is_curved] = fit.settings.grid_widths
    centres, widths = [np.empty((0, problem.x.shape[1]))], [np.empty((0, len(grid_widths)))]
    for i in np.flatnonzero(posterior.measure_additive_effects() > _MIN_ADDITIVE_SHARE * error):
        j, span = input_map.inputs[i], np.ptp(posterior.u[:, i])
        values = np.unique(problem.x[fit.rows, j])
        count = 1 if len(values) == 2 else 2
        if process.is_curved[i]:
            count = min(2 * len(values), _ONE_INPUT_UNITS + round(span / grid_widths[i]))
        # A lone input's units must lie between the rows, and more are offered because some will not.
        count *= 3 if problem.x.shape[1] == 1 else 1
        centres.append(np.tile(problem.typical, (count, 1)))
        centres[-1][:, j] = np.quantile(values, np.linspace(0, 1, count))
        widths.append(np.full((count, len(grid_widths)), np.inf))
        widths[-1][:, i] = np.minimum(2**0.5 * grid_widths[i], np.where(np.arange(count) % 2, span, span / 2.5))
    group = UnitGroup(np.vstack(centres), np.vstack(widths), problem.plan.bases["smooth"], projection, input_map.curves)
    return group.select_units(np.flatnonzero(~placement.find_exposing(group.centres, problem.distinct)))
