"""Kriging: Gaussian processes on the curved inputs, with their settings fitted by marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.refine.gaussian_process import GaussianProcess, Posterior, Settings, is_positive_definite
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto import input_maps
from rbfstudio.training.auto.input_maps import InputMap
from rbfstudio.training.auto.problem import MAX_SMALL_ROWS, Problem

MAX_SMOOTH_INPUTS = 24
"""With more inputs, each one's additive part is a straight line, and no smooth process is tried."""
_MIN_ROWS_TO_FIT = {False: 6, True: 12}
"""Fewer rows, of numbers or of classes, say nothing about the settings. They are simply interpolated."""

_SMOOTH_RELEVANCE_SD, _ROUGH_RELEVANCE_SD = 1.5, 0.4
"""An experiment's factors may differ widely in relevance. In a noisy table, such differences are mostly chance."""
_NOISY_START, _EXACT_START = np.log(1e-2), np.log(1e-6)
_COST_PER_BEND = 1.0
"""The loss, in nats, that each shape of bend must make up for."""
_MAX_RIVAL_LOSS = 9.0
"""A smooth process within this many nats of the likeliest is kept as its rival."""
_MIN_NOISE_FOR_INVERSE = 1e-10
"""With less noise for the amplitude, weights from an inverse bias every prediction, so the equations are solved."""

_MIN_UNEXPLAINED = 0.98
"""A process that leaves more than this share of the variance has found nothing."""

_PILOT_ROWS, _PILOT_EVALUATIONS = 250, 20
_OPTIMISM_FOLDS, _OPTIMISM_EVALUATIONS = 5, 20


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
