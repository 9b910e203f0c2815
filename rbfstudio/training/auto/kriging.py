"""The kriging candidates: Gaussian processes on the curved inputs, and the radial units that can stand in for them."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.refine.gaussian_process import GaussianProcess, Posterior, Settings, is_positive_definite
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import input_maps, placement, synthetic
from rbfstudio.training.auto.input_maps import InputMap
from rbfstudio.training.auto.problem import MAX_SMALL_ROWS, Candidate, Problem

MAX_SMOOTH_INPUTS = 24
"""With more inputs, each one's additive part is a straight line, and no smooth process is tried."""
_MIN_ROWS_TO_FIT = {False: 6, True: 12}
"""Fewer rows, of numbers or of classes, say nothing about the settings. They are simply interpolated."""

_SMOOTH_RELEVANCE_SD, _ROUGH_RELEVANCE_SD = 1.5, 0.4
"""An experiment's factors may differ widely in relevance. In a noisy table, such differences are mostly chance."""
_NOISY_START, _EXACT_START = np.log(1e-2), np.log(1e-6)
_COST_PER_BEND = 1.0
"""The loss, in nats, that each shape of bend must make up for."""
_TEMPERATURE, _MAX_RIVAL_LOSS = 5.0, 9.0
"""Smooth processes within so many nats of the likeliest are averaged. Each weighs as its likelihood to the power of
1 / temperature, since settings that were fitted to few rows make the likelihoods differ more than they should."""
_MIN_NOISE_FOR_INVERSE = 1e-10
"""With less noise for the amplitude, weights from an inverse bias every prediction, so the equations are solved."""

_MIN_UNEXPLAINED = 0.98
"""A process that leaves more than this share of the variance has found nothing."""

_PILOT_ROWS, _PILOT_EVALUATIONS = 250, 20
_OPTIMISM_FOLDS, _OPTIMISM_EVALUATIONS = 5, 20
_MAX_UNITS, _MAX_CLASS_UNITS, _UNITS_PER_ROW, _MIN_UNITS = 800, 450, 3, 60
"""The number of units that are offered for a joint part, at an effort of 1."""
_POINTS_PER_CENTRE = 3
_ONE_INPUT_UNITS = 12
_MIN_ADDITIVE_SHARE = 1e-3
"""An additive part gets units if its variance is at least this share of the leave-one-out error."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A Gaussian process on some `rows`, with its fitted settings and their `loss` on the first `n_fitted`.

    Its `rivals` are other processes on the same rows that are almost as likely.
    """

    problem: Problem
    input_map: InputMap
    rows: Array
    process: GaussianProcess
    settings: Settings
    loss: float
    n_fitted: int = 0
    rivals: tuple["Fit", ...] = ()

    def condition(self) -> Posterior:
        """Condition the process on all its rows."""
        from scipy.linalg import cho_solve

        process, settings = self.process, self.settings
        posterior = process.condition(settings, slice(None))
        if posterior.noise.min() > _MIN_NOISE_FOR_INVERSE * np.exp(settings.amplitudes).sum():
            return posterior
        u = posterior.u
        features = process.compute_additive_features(settings, u)[0]
        covariance = process.compute_joint_covariance(settings, u, u) + features @ features.T
        weights = cho_solve((np.linalg.cholesky(covariance + np.diag(posterior.noise)), True), process.targets)
        return replace(posterior, weights=weights, additive_weights=features.T @ weights)

    def predict(self, posterior: Posterior, x: Array) -> Array:
        return np.asarray(posterior.predict(self.input_map(x)) + self.problem.mean_target)


def fit_pilot(problem: Problem) -> Fit:
    """Fit a quick Gaussian process on the first rows, for the choices that come before the search."""
    input_map = input_maps.map_by_ramps(problem, input_maps.place_ramps(problem, 8, rank_share=0.2))
    rows = np.arange(min(len(problem), _PILOT_ROWS))
    fit = _set_up(problem, input_map, rows, _get_usable_bases(problem, "medium"), relevance_sd=1, has_curves=False)
    return _optimise_or_restart(fit, fit.settings, len(rows), 1, _PILOT_EVALUATIONS)


def fit_smooth(problem: Problem, is_thorough: bool) -> Steps[Fit]:
    """Fit a process for a smooth response, such as an experiment's. Try each basis and bend if `is_thorough`.

    The likelihood often has one peak that explains the detail as noise and one that does not, so it starts from both.
    """
    rows, block = _choose_rows(problem), round(320 * problem.effort**0.15)
    evaluations = _scale_evaluations(problem, 80 if is_thorough else 40)
    straight, smoothest = input_maps.map_smoothly(problem), _get_usable_bases(problem, "smooth")
    blank = _set_up(problem, straight, rows, smoothest, _SMOOTH_RELEVANCE_SD)
    prior = blank.settings
    starts = [prior._replace(noise=np.array([_EXACT_START]), scales=prior.scales - 0.5)]
    if is_thorough:
        starts.append(prior._replace(noise=np.array([_NOISY_START]), scales=prior.scales + 0.5))
    fits: list[Fit] = []
    for start in starts:
        yield Step(caption="Fitting a smooth surface by marginal likelihood", progress=0.2 * len(fits), stage="widths")
        fits.append(_optimise_or_restart(blank, start, block, 1, evaluations))
    best = min(fits, key=lambda fit: fit.loss)

    if is_thorough and (rougher := _get_usable_bases(problem, "firm")) != smoothest:
        yield Step(caption=f"Trying the basis {rougher[0].method}", progress=0.4, stage="widths")
        start = best.settings._replace(noise=np.maximum(best.settings.noise, _EXACT_START))
        fits.append(
            _optimise(replace(best, process=replace(best.process, bases=rougher)), start, block, 1, evaluations // 2)
        )
        best = min(fits, key=lambda fit: fit.loss)
    for i, poles in enumerate((input_maps.GENTLE_BENDS, input_maps.SHARP_BENDS)[not is_thorough :]):
        yield Step(caption="Trying to bend the inputs", progress=0.6 + 0.2 * i, stage="widths")
        bent = _set_up(problem, input_maps.map_smoothly(problem, poles), rows, best.process.bases, _SMOOTH_RELEVANCE_SD)
        fit = _optimise(bent, best.settings._replace(bends=bent.settings.bends), block, 1, evaluations)
        fits.append(replace(fit, loss=fit.loss + _COST_PER_BEND * len(poles)))
    best, *others = sorted(fits, key=lambda fit: fit.loss)
    return replace(best, rivals=tuple(fit for fit in others if fit.loss < best.loss + _MAX_RIVAL_LOSS))


def fit_rough(problem: Problem, input_map: InputMap) -> Steps[Fit]:
    """Fit a process for a table. For numbers, a second joint part takes up the fine detail."""
    yield Step(caption="Fitting a rough surface by marginal likelihood", stage="widths")
    bases = _get_usable_bases(problem, "medium")
    if not problem.is_classification:
        bases += _get_usable_bases(problem, "rough")
    fit = _set_up(problem, input_map, _choose_rows(problem), bases, _ROUGH_RELEVANCE_SD)
    block, n_blocks = (300, 3) if problem.is_classification else (640, 1)
    starts = [fit.settings]
    if len(problem.distinct) < len(problem) / 2:
        # Rows that repeat can confirm a pattern with no smoothness at all, which only narrow units would see.
        starts.append(fit.settings._replace(scales=fit.settings.scales + 2.5))
    block, evaluations = round(block * problem.effort**0.15), _scale_evaluations(problem, 35)
    fits = [_optimise_or_restart(fit, start, block, n_blocks, evaluations) for start in starts]
    return min(fits, key=lambda each: each.loss)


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


def measure_optimism(fit: Fit) -> Array:
    """Compute how each row's leave-one-out error changes once it has no say in the settings either, (rows, outputs).

    The settings are fitted again without each fold of the rows, starting from those for all the rows.
    """
    process, rows = fit.process, np.arange(len(fit.rows))
    changes = fit.condition().left_out
    for fold in range(_OPTIMISM_FOLDS):
        is_held = rows % _OPTIMISM_FOLDS == fold
        others = replace(
            process,
            shapes=process.shapes[~is_held],
            targets=process.targets[~is_held],
            row_weights=process.row_weights[~is_held],
        )
        _, settings = others.fit(fit.settings, [slice(None)], _OPTIMISM_EVALUATIONS)
        changes[is_held] -= process.condition(settings, slice(None)).left_out[is_held]
    return changes


def _get_usable_bases(problem: Problem, role: str) -> tuple[Basis, ...]:
    """Return the plan's basis for a role, or the default one if that cannot be a covariance."""
    basis = problem.plan.bases[role]
    if problem.recipe.basis and not is_positive_definite(basis, min(len(problem.inputs), MAX_SMOOTH_INPUTS)):
        basis = problem.plan.default_bases[role]
    return (basis,)


def _choose_rows(problem: Problem) -> Array:
    """Return the rows to condition on: all of a small table, or a sample without the validation rows."""
    return problem.training if problem.is_small else problem.training[: MAX_SMALL_ROWS // 2]


def _scale_evaluations(problem: Problem, evaluations: int) -> int:
    return max(10, round(evaluations * problem.effort**0.3))


def _set_up(
    problem: Problem,
    input_map: InputMap,
    rows: Array,
    bases: tuple[Basis, ...],
    relevance_sd: float,
    has_curves: bool = True,
) -> Fit:
    """Return a process whose settings are still the prior's."""
    shapes = input_map(problem.x[rows])
    is_curved = np.array([len(np.unique(u)) > 2 for u in shapes[:, :, 0].T])
    is_curved &= has_curves and input_map.inputs is not None and is_curved.sum() <= MAX_SMOOTH_INPUTS
    targets, weights = problem.targets[rows] - problem.mean_target, problem.row_weights[rows]
    process = GaussianProcess(shapes, targets, weights, problem.n_free_outputs, bases, is_curved, relevance_sd)
    return Fit(problem, input_map, rows, process, process.prior_mean, np.inf)


def _optimise(fit: Fit, start: Settings, block_rows: int, max_blocks: int, evaluations: int) -> Fit:
    """Fit the settings on up to `max_blocks` blocks of rows, since the cost grows with the cube of a block's size."""
    n_rows = len(fit.rows)
    if n_rows < _MIN_ROWS_TO_FIT[fit.problem.is_classification]:
        prior = fit.process.prior_mean
        return replace(fit, settings=prior._replace(noise=np.array([_EXACT_START]), scales=prior.scales + 1), loss=0)
    n_blocks = min(max_blocks, -(-n_rows // block_rows))
    size = min(block_rows, n_rows // n_blocks)
    loss, settings = fit.process.fit(start, [slice(i * size, (i + 1) * size) for i in range(n_blocks)], evaluations)
    return replace(fit, settings=settings, loss=loss, n_fitted=n_blocks * size)


def _optimise_or_restart(fit: Fit, start: Settings, block_rows: int, max_blocks: int, evaluations: int) -> Fit:
    """Fit the settings, and if the process then predicts no better than the mean, try again from much more noise.

    From too little noise, the search can overshoot a noisy pattern to where all is noise, and the loss has no slope.
    """
    first, targets = _optimise(fit, start, block_rows, max_blocks, evaluations), fit.process.targets[:_PILOT_ROWS]
    errors = fit.process.condition(first.settings, slice(_PILOT_ROWS)).left_out - targets
    if not first.n_fitted or (errors**2).sum() <= _MIN_UNEXPLAINED * (targets**2).sum():
        return first
    second = _optimise(fit, fit.process.prior_mean._replace(noise=np.zeros(1)), block_rows, max_blocks, evaluations)
    return min(first, second, key=lambda each: each.loss)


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
    for basis, log_scales in zip(fit.process.bases, settings.scales, strict=True):
        scales = np.exp(log_scales)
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


def _offer_one_input_units(fit: Fit, posterior: Posterior, projection: Array) -> UnitGroup:
    """Offer evenly spaced units along each input whose additive part matters."""
    problem, input_map, process = fit.problem, fit.input_map, fit.process
    assert input_map.inputs is not None
    error = np.mean((posterior.left_out - process.targets) ** 2)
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
