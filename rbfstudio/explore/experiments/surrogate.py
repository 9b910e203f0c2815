"""A surrogate: a Gaussian process that says what a response is likely to be at any setting, and how surely.

Its basis, its noise and a warp of the response are chosen by marginal likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rbfstudio.core.refine.gaussian_process import GaussianProcess, Posterior, Settings
from rbfstudio.explore.experiments.forecast import Forecast, Warp
from rbfstudio.explore.factors import Factor
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.kriging import MAX_SMOOTH_INPUTS
from rbfstudio.training.presets import AUTO_BASES

_NOISY_START, _EXACT_START = np.log(1e-2), np.log(1e-6)
_RELEVANCE_SD, _EVALUATIONS = 1.0, 40
_LOG_SCALES = (1.0, 0.1)
"""A logarithmic warp starts to bend at these shares of the way from the response's short end to its mean."""
_COST_OF_WARP = 1.0
"""The loss, in nats, that a warp must make up for."""
_NOISE_ALLOWANCE, _NOISE_STEPS = 1.0, (16, 8, 4, 2, 1, 0.5, 0.25)
"""The loss, in nats, that more noise may cost, and the steps of a bisection for the logarithm of its variance."""

_MAX_FITTED_ROWS, _MAX_KNOWN_ROWS, _MAX_ASSUMED_ROWS = 200, 1100, 400
"""The cost grows with the cube of the rows. So many choose the settings, are conditioned on, and are assumed."""
_MIN_VARIANCE, _ASSUMED_NOISE = 1e-16, 1e-8
"""As shares of the process's variance: what rounding leaves in doubt, and the noise of an assumed result."""
_UNIT_RANGE, _LEVEL_HEIGHT = 12**0.5, 1.5
"""An input of this range has a deviation of 1, and two levels of this height are about as far apart as two runs."""


@dataclass(frozen=True, eq=False)
class Coding:
    """The map from settings to a process's inputs: numbers are scaled, and categories are one-hot coded."""

    factors: tuple[Factor, ...]
    lows: Array
    spans: Array

    @staticmethod
    def covering(factors: Sequence[Factor], settings: Array) -> "Coding":
        """Make the map for both the factors' bounds and the settings so far."""
        ends = np.vstack([settings, [factor.low for factor in factors], [factor.high for factor in factors]])
        lows = np.fmin.reduce(ends)
        return Coding(tuple(factors), lows, np.fmax.reduce(ends) - lows)

    def __call__(self, settings: Array) -> Array:
        """Compute the inputs, (rows, inputs)."""
        columns = []
        for factor, values, low, span in zip(self.factors, settings.T, self.lows, self.spans, strict=True):
            if factor.is_category:
                n_levels = len(factor.field.levels)
                codes = np.arange(0 if n_levels > 2 else 1, n_levels)
                columns.append(_LEVEL_HEIGHT * ((values[:, None] == codes) - 1 / n_levels))
            elif span > 0:
                columns.append(_UNIT_RANGE * ((values[:, None] - low) / span - 0.5))
        return np.hstack(columns)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A fitted process.

    Attributes
    ----------
    coding, warp, mean
        The process models warp(response) − mean, as a function of coding(settings).
    deviation
        The square root of the overall variance, which `Posterior` leaves out.
    n_measured
        How many of the process's rows are results. The others are assumed.
    """

    coding: Coding
    warp: Warp
    mean: float
    deviation: float
    posterior: Posterior
    n_measured: int

    @property
    def noise(self) -> float:
        """The deviation of a measurement from the response, in warped units."""
        return float(self.deviation * np.exp(self.posterior.settings.noise[0] / 2))

    def predict(self, settings: Array) -> Forecast:
        """Forecast the response at some settings."""
        shapes = self.coding(settings)[:, :, None]
        deviations = self.deviation * np.sqrt(self.posterior.compute_covariance(shapes, 1)[1] + _MIN_VARIANCE)
        return Forecast(self.posterior.predict(shapes)[:, 0] + self.mean, deviations, self.noise, self.warp)

    def predict_interval(self, settings: Array, level: float, with_noise: bool) -> Array:
        """Compute where a measurement, or else the response itself, lies with this probability, (rows, 2).

        The settings of the process were fitted to the same runs, so it is too sure of itself when those are few.
        Student's t allows for that, with a degree of freedom less for each input.
        """
        forecast = self.predict(settings).with_noise() if with_noise else self.predict(settings)
        freedom = max(2, self.n_measured - 2 * self.posterior.u.shape[1] - 2)
        scale = stdtrit(freedom, (1 + level) / 2) * np.sqrt(self.n_measured / freedom)
        margins = scale * forecast.deviation
        return self.warp.invert(forecast.mean[:, None] + margins[:, None] * [-1, 1])

    def compute_information(self, settings: Array, references: Array) -> Array:
        """Compute the share of the variance at the `references` that a run at each setting would remove."""
        shapes, n = self.coding(np.vstack([references, settings]))[:, :, None], len(references)
        covariances, variances = self.posterior.compute_covariance(shapes, n)
        # The floor keeps rounding errors at a known setting from passing for information.
        noise = np.exp(self.posterior.settings.noise[0]) + 1e-3 * variances[:n].mean() + _MIN_VARIANCE
        removed = np.square(covariances[n:]).sum(axis=1) / (variances[n:] + noise)
        return np.asarray(np.minimum(removed / (variances[:n].sum() + _MIN_VARIANCE), 1))

    def assume(self, settings: Array) -> "Surrogate":
        """Return the surrogate as if runs at these settings had given just what it expects (kriging believer)."""
        if not len(settings):
            return self
        process, fitted = self.posterior.process, self.posterior.settings
        shapes = self.coding(settings[-_MAX_ASSUMED_ROWS:])[:, :, None]
        weight = max(1, np.exp(fitted.noise[0]) / _ASSUMED_NOISE)
        process = replace(
            process,
            shapes=np.vstack([process.shapes, shapes]),
            targets=np.vstack([process.targets, self.posterior.predict(shapes)]),
            row_weights=np.r_[process.row_weights, np.full(len(shapes), weight)],
        )
        return replace(self, posterior=process.condition(fitted, slice(None)))


class _Fit(NamedTuple):
    loss: float
    warp: Warp
    process: GaussianProcess
    settings: Settings


def fit_surrogate(coding: Coding, settings: Array, values: Array, better: int = 0, is_class: bool = False) -> Surrogate:
    """Fit a process to the `values` that were measured at some `settings`. They must not all be equal.

    Parameters
    ----------
    better
        1 if higher values are sought, and −1 if lower ones are. That end of the response is never drawn in.
    is_class
        Whether the values mark a class. They are then neither warped nor taken to be perfectly smooth.
    """
    rows = _choose_rows(values, better)
    inputs, values, fitted = coding(settings[rows]), values[rows], slice(_MAX_FITTED_ROWS)
    is_curved = np.array([len(np.unique(column)) > 2 for column in inputs.T])
    is_curved &= is_curved.sum() <= MAX_SMOOTH_INPUTS
    firm, smooth = (Basis(current_registry().method("basis", AUTO_BASES[role])) for role in ("firm", "smooth"))

    def fit(warp: Warp, basis: Basis, noise: float, start: Settings | None = None) -> _Fit:
        targets = warp(values)[:, None] - warp(values).mean()
        process = GaussianProcess(
            inputs[:, :, None], targets, np.ones(len(rows)), 1, (basis,), is_curved, _RELEVANCE_SD
        )
        start = (start or process.prior_mean)._replace(noise=np.array([noise]))
        loss, found = process.fit(start, [fitted], _EVALUATIONS)
        return _Fit(
            loss - warp.compute_log_slopes(values[fitted]).sum() + _COST_OF_WARP * warp.is_log, warp, process, found
        )

    def refit(earlier: _Fit, warp: Warp, basis: Basis) -> _Fit:
        return fit(warp, basis, np.clip(earlier.settings.noise[0], _EXACT_START, _NOISY_START), earlier.settings)

    # The likelihood often has one peak that explains the detail as noise and one that does not.
    plain = _choose_best(
        [fit(Warp(values.min(), np.ptp(values)), firm, noise) for noise in (_EXACT_START, _NOISY_START)]
    )
    fits = [plain]
    if not is_class:
        fits.append(refit(plain, plain.warp, smooth))
        if warps := _propose_warps(values, better):
            warped = _choose_best([refit(plain, warp, firm) for warp in warps])
            fits += [warped, refit(warped, warped.warp, smooth)]
    best = _choose_best(fits)
    posterior = best.process.condition(_raise_noise(best, fitted), slice(None))
    deviation = np.sqrt(abs(np.vdot(posterior.weights, best.process.targets)) / len(rows))
    return Surrogate(coding, best.warp, best.warp(values).mean(), deviation, posterior, len(rows))


def _choose_best(fits: list[_Fit]) -> _Fit:
    return min(fits, key=lambda fit: fit.loss)


def _raise_noise(fit: _Fit, rows: slice) -> Settings:
    """Return a fit's settings with the most noise that the runs leave plausible.

    A few runs can nearly always be explained as exact, and a process that does so promises more than it can keep.
    """
    settings, limit = fit.settings, fit.process.compute_loss(fit.settings, [rows])[0] + _NOISE_ALLOWANCE
    for step in _NOISE_STEPS:
        noisier = settings._replace(noise=settings.noise + step)
        if noisier.noise[0] < 0 and fit.process.compute_loss(noisier, [rows])[0] < limit:
            settings = noisier
    return settings


def _propose_warps(values: Array, better: int) -> list[Warp]:
    """Return the warps that draw in the response's longer tail, or none if that is where the goal lies."""
    tail = 1 if values.mean() > np.median(values) else -1
    origin = values.min() if tail > 0 else values.max()
    return [] if tail == better else [Warp(origin, share * (values.mean() - origin), True) for share in _LOG_SCALES]


def _choose_rows(values: Array, better: int) -> Array:
    """Return the rows to learn from, in random order if they are many. The best are always among them."""
    if len(values) <= _MAX_FITTED_ROWS:
        return np.arange(len(values))
    rng = np.random.default_rng(0)
    priorities = rng.random(len(values))
    if better:
        priorities[np.argsort(-better * values)[: _MAX_KNOWN_ROWS // 4]] = -1
    priorities[[values.argmin(), values.argmax()]] = -2
    rows = np.argsort(priorities)[:_MAX_KNOWN_ROWS]
    rng.shuffle(rows[2:])  # With both extremes first, the fitted rows are not all equal.
    return rows
