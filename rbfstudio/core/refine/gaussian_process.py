"""A Gaussian process (kriging) whose settings are found by maximising the marginal likelihood.

Its covariance between two rows is a sum of parts:

    1 + Σ_g A_g φ_g(‖(u − u′) ∘ s_g‖) + Σ_j B_j k_j(u_j, u′_j) + noise / weight.

The *joint* parts g have a scale s for each input, which is automatic relevance determination (ARD). The *additive*
parts j see one input each. The inputs may bend: u = u₀ + Σ_k a_k u_k, where the u_k are given shapes. An overall
variance is profiled out, so the negative log likelihood of n rows is n/2 · ln(yᵀK⁻¹y / n) + ½ ln det K.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.core.refine.parameter_vector import split_vector
from rbfstudio.core.stream import allow_stop
from rbfstudio.core.tiles import TILE_CELLS, map_blocks
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_GRID = 0.9 * (np.arange(20) - 9.5)
"""The centres of an additive part's Gaussians, in widths. With independent weights on them, k_j is a Gaussian too."""
_GRID_AMPLITUDE = (0.9 / np.pi**0.5) ** 0.5
"""This height gives that k_j a variance of 1."""
_MIN_GRID_WIDTH = 0.2
"""At this width the grid just spans a uniform input of deviation 1."""

_JITTER = 1e-13
"""The least noise, which lets the Cholesky factorisation succeed on exact data."""
_FAILED = 1e9
"""The loss of settings whose covariance cannot be factorised."""

_PRIOR_SD = {"amplitude": 3.0, "mean scale": 2.0, "mean additive": 4.0, "additive": 2.0, "width": 1.0, "bend": 0.15}
"""The standard deviations of the normal priors. All but that of the bends are on a logarithmic scale."""
_LOG_BOUNDS = -32, 12
_DIRECT_INVERSE_ROWS = 48


class Settings(NamedTuple):
    """The hyperparameters. All but the bends are logarithms."""

    noise: Array  # (1,)
    amplitudes: Array  # A, (joint parts,)
    scales: Array  # s, (joint parts, inputs)
    additive: Array  # B, (inputs,)
    widths: Array  # Of the additive parts' Gaussians, (curved inputs,)
    bends: Array  # a, (inputs, shapes)

    def flatten(self) -> Array:
        return np.concatenate([part.ravel() for part in self])

    def unflatten(self, vector: Array) -> "Settings":
        """Return settings of the same shapes as these, as views of `vector`."""
        return Settings(*split_vector(vector, self))

    def bend(self, shapes: Array) -> Array:
        """Compute u, (rows, inputs), from u₀ and the u_k, (rows, inputs, 1 + shapes)."""
        return np.asarray(shapes[:, :, 0] + np.einsum("ijk,jk->ij", shapes[:, :, 1:], self.bends))

    @property
    def grid_widths(self) -> Array:
        return np.asarray(_MIN_GRID_WIDTH + np.exp(self.widths))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """The training rows of a Gaussian process, and the form of its covariance.

    Attributes
    ----------
    shapes
        u₀ and then the u_k, (rows, inputs, 1 + shapes), each with a mean of 0 and a deviation of about 1.
    targets, row_weights
        (rows, outputs), centred, and (rows,). All the outputs share the settings.
    n_free_outputs
        How many of the outputs vary independently. One-hot targets have one fewer than there are classes.
    bases
        A positive definite basis for each joint part.
    is_curved
        For each input, whether its additive part is a smooth curve. Otherwise it is a straight line.
    relevance_sd
        The prior's deviation of an input's log scale from the mean of all.
    """

    shapes: Array
    targets: Array
    row_weights: Array
    n_free_outputs: int
    bases: tuple[Basis, ...]
    is_curved: Array
    relevance_sd: float

    @cached
    def prior_mean(self) -> Settings:
        """The settings at which the prior peaks. Each further joint part is weaker and finer than the one before."""
        _, n_inputs, n_shapes = self.shapes.shape
        order = np.arange(len(self.bases), dtype=float)
        scales = np.tile(order[:, None] - 0.5 - np.log(n_inputs) / 2, n_inputs)
        additive = np.full(n_inputs, -1 - np.log(n_inputs))
        widths = np.full(self.is_curved.sum(), -0.3)
        return Settings(np.log([0.05]), -2 * order, scales, additive, widths, np.zeros((n_inputs, n_shapes - 1)))

    def fit(self, start: Settings, blocks: list[slice], evaluations: int) -> tuple[float, Settings]:
        """Minimise `compute_loss` by L-BFGS, with about so many `evaluations`. Return the loss and its settings."""
        from scipy.optimize import minimize

        # The optimiser works on parameters of similar sensitivity.
        units = start.unflatten(np.ones(len(start.flatten())))
        units.bends[:] = _PRIOR_SD["bend"]
        units.scales[:] = min(1, self.relevance_sd)
        sizes = units.flatten()

        def objective(vector: Array) -> tuple[float, Array]:
            allow_stop()
            loss, gradient = self.compute_loss(start.unflatten(vector * sizes), blocks)
            return loss, gradient * sizes

        bounds = np.outer(1 / sizes, _LOG_BOUNDS).tolist()
        options = {"maxfun": evaluations, "ftol": 1e-5, "maxcor": 20}
        result = minimize(
            objective, start.flatten() / sizes, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )  # type: ignore[call-overload]
        return float(result.fun), start.unflatten(result.x * sizes)

    def compute_loss(self, settings: Settings, blocks: list[slice]) -> tuple[float, Array]:
        """Compute the negative log posterior and its gradient, treating the `blocks` of rows as independent."""
        loss, gradient = self._compute_prior_loss(settings)
        try:
            for rows in blocks:
                loss += self._add_likelihood_gradient(settings, rows, settings.unflatten(gradient))
        except np.linalg.LinAlgError:
            loss = np.nan
        return (loss, gradient) if np.isfinite(loss + gradient.sum()) else (_FAILED, np.zeros_like(gradient))

    def condition(self, settings: Settings, rows: slice) -> "Posterior":
        """Compute the posterior mean given these rows. The noise is raised if the factorisation needs it."""
        u, targets = settings.bend(self.shapes[rows]), self.targets[rows]
        features = self.compute_additive_features(settings, u)[0]
        covariance = self.compute_joint_covariance(settings, u, u) + features @ features.T
        noise = (np.exp(settings.noise) + _JITTER) / self.row_weights[rows]
        while True:
            try:
                factor = _invert_lower(np.linalg.cholesky(covariance + np.diag(noise)))
                break
            except np.linalg.LinAlgError:
                noise = 10 * noise
        weights = factor.T @ (factor @ targets)
        left_out = targets - weights / np.einsum("ij,ij->j", factor, factor)[:, None]
        return Posterior(self, settings, u, weights, features.T @ weights, left_out, noise, factor)

    def compute_joint_covariance(self, settings: Settings, u: Array, others: Array) -> Array:
        """Compute the constant and the joint parts of the covariance, (rows of `u`, rows of `others`)."""
        covariance = np.ones((len(u), len(others)))
        for basis, amplitude, scales in zip(self.bases, settings.amplitudes, np.exp(settings.scales), strict=True):
            covariance += np.exp(amplitude) * basis(squared_distances(u * scales, others * scales))
        return covariance

    def compute_additive_features(self, settings: Settings, u: Array) -> tuple[Array, Array]:
        """Compute F, whose FFᵀ is the sum of the additive parts, and the offsets from the grid in widths."""
        heights = np.exp(settings.additive / 2)
        offsets = (u[:, self.is_curved] / settings.grid_widths)[:, :, None] - _GRID
        bumps = np.exp(-0.5 * offsets**2) * (_GRID_AMPLITUDE * heights[self.is_curved, None])
        return np.hstack([(u * heights)[:, ~self.is_curved], bumps.reshape(len(u), -1)]), offsets

    @cached
    def feature_inputs(self) -> Array:
        """The input that each column of F belongs to."""
        return np.concatenate([np.flatnonzero(~self.is_curved), np.flatnonzero(self.is_curved).repeat(len(_GRID))])

    def _add_likelihood_gradient(self, settings: Settings, rows: slice, gradient: Settings) -> float:
        """Return the negative log likelihood of some rows, and add its gradient to `gradient`."""
        shapes, targets = self.shapes[rows], self.targets[rows]
        u, n = settings.bend(shapes), len(shapes)
        features, offsets = self.compute_additive_features(settings, u)
        amplitudes, scales = np.exp(settings.amplitudes), np.exp(settings.scales)
        parts = [
            basis.with_slope(squared_distances(z, z)) for basis, z in zip(self.bases, u * scales[:, None], strict=True)
        ]
        noise = np.exp(settings.noise) / self.row_weights[rows]
        covariance = features @ features.T + 1
        for amplitude, (phi, _) in zip(amplitudes, parts, strict=True):
            covariance += amplitude * phi
        covariance[np.diag_indices(n)] += noise + _JITTER

        factor = _invert_lower(np.linalg.cholesky(covariance))
        inverse = factor.T @ factor
        weights = inverse @ targets
        misfit = (weights * targets).sum() + 1e-300
        loss = n / 2 * np.log(misfit / n) - np.log(factor.diagonal()).sum()

        # The gradient is found backwards, from that with respect to the covariance.
        grad_covariance = inverse - (n / misfit * weights) @ weights.T
        grad_covariance *= self.n_free_outputs / 2
        gradient.noise[:] += grad_covariance.diagonal() @ noise
        grad_u = np.zeros(u.shape)
        for g, (phi, slope) in enumerate(parts):
            gradient.amplitudes[g] += amplitudes[g] * np.vdot(grad_covariance, phi)
            grad_r2 = grad_covariance * slope
            np.fill_diagonal(grad_r2, 0)
            grad_part = (grad_r2.sum(axis=1)[:, None] * u - grad_r2 @ u) * (4 * amplitudes[g] * scales[g] ** 2)
            gradient.scales[g] += (grad_part * u).sum(axis=0)
            grad_u += grad_part

        grad_features, n_straight = 2 * grad_covariance @ features, (~self.is_curved).sum()
        grad_log_features = grad_features * features
        gradient.additive[:] += np.bincount(self.feature_inputs, grad_log_features.sum(axis=0)) / 2
        grad_u[:, ~self.is_curved] += grad_features[:, :n_straight] * np.exp(settings.additive[~self.is_curved] / 2)
        grad_curved = -(grad_log_features[:, n_straight:].reshape(offsets.shape) * offsets).sum(axis=2)
        grad_curved /= settings.grid_widths
        grad_u[:, self.is_curved] += grad_curved
        grad_widths = -(grad_curved * u[:, self.is_curved]).sum(axis=0) / settings.grid_widths
        gradient.widths[:] += grad_widths * np.exp(settings.widths)
        gradient.bends[:] += np.einsum("ij,ijk->jk", grad_u, shapes[:, :, 1:])
        return float(self.n_free_outputs * loss)

    def _compute_prior_loss(self, settings: Settings) -> tuple[float, Array]:
        """Compute the negative log prior and its gradient. The noise has a flat prior."""
        deviations = settings.flatten() - self.prior_mean.flatten()
        gradient = np.zeros(len(deviations))
        deviation, grad = settings.unflatten(deviations), settings.unflatten(gradient)

        def pull_in_two_levels(values: Array, sd: float, sd_of_mean: float) -> Array:
            mean = values.mean(axis=-1, keepdims=True)
            return np.asarray((values - mean) / sd**2 + mean / sd_of_mean**2 / values.shape[-1])

        grad.amplitudes[:] = deviation.amplitudes / _PRIOR_SD["amplitude"] ** 2
        grad.scales[:] = pull_in_two_levels(deviation.scales, self.relevance_sd, _PRIOR_SD["mean scale"])
        grad.additive[:] = pull_in_two_levels(deviation.additive, _PRIOR_SD["additive"], _PRIOR_SD["mean additive"])
        grad.widths[:] = deviation.widths / _PRIOR_SD["width"] ** 2
        grad.bends[:] = deviation.bends / _PRIOR_SD["bend"] ** 2
        return float(deviations @ gradient / 2), gradient


@dataclass(frozen=True, eq=False)
class Posterior:
    """The mean of a Gaussian process, given some rows.

    Attributes
    ----------
    u, weights
        Those rows, and K⁻¹y.
    additive_weights
        The weights of the additive features.
    left_out
        Each of those rows' prediction from all the others (leave-one-out).
    noise, factor
        Each of those rows' noise variance, and L⁻¹, where LLᵀ = K. No variance here includes the overall factor.
    """

    process: GaussianProcess
    settings: Settings
    u: Array
    weights: Array
    additive_weights: Array
    left_out: Array
    noise: Array
    factor: Array

    def predict(self, shapes: Array) -> Array:
        """Compute the mean, (rows, outputs), at rows that are given as in `GaussianProcess.shapes`."""

        def predict_block(rows: slice) -> Array:
            u = self.settings.bend(shapes[rows])
            joint = self.process.compute_joint_covariance(self.settings, u, self.u) @ self.weights
            return np.asarray(
                joint + self.process.compute_additive_features(self.settings, u)[0] @ self.additive_weights
            )

        return np.vstack([*map_blocks(predict_block, len(shapes), 2 * TILE_CELLS // len(self.u))])

    def compute_left_out_variance(self) -> Array:
        """Compute the variance of the response at each row, without its noise, given all the other rows."""
        return np.asarray(np.maximum(1 / np.einsum("ij,ij->j", self.factor, self.factor) - self.noise, 0))

    def compute_covariance(self, shapes: Array, n_first: int) -> tuple[Array, Array]:
        """Compute the covariance of the response at some rows with that at the first of them, and its variance."""
        process, settings, u = self.process, self.settings, self.settings.bend(shapes)
        features, known = (process.compute_additive_features(settings, rows)[0] for rows in (u, self.u))
        explained = (process.compute_joint_covariance(settings, u, self.u) + features @ known.T) @ self.factor.T
        covariance = process.compute_joint_covariance(settings, u, u[:n_first]) + features @ features[:n_first].T
        prior = process.compute_joint_covariance(settings, u[:1], u[:1])[0] + np.square(features).sum(axis=1)
        variance = np.maximum(prior - np.square(explained).sum(axis=1), 0)
        return covariance - explained @ explained[:n_first].T, variance

    def measure_additive_effects(self) -> Array:
        """Compute the variance of each input's additive part over the rows, (inputs,)."""
        features, inputs = self.process.compute_additive_features(self.settings, self.u)[0], self.process.feature_inputs
        effects = (features[:, inputs == j] @ self.additive_weights[inputs == j] for j in range(self.u.shape[1]))
        return np.array([effect.var(axis=0).sum() for effect in effects])


def is_positive_definite(basis: Basis, n_inputs: int) -> bool:
    """Test whether a basis can be a covariance, on random points at several distances."""
    points = np.random.default_rng(0).normal(size=(150, n_inputs)) / n_inputs**0.5
    for scale in (0.3, 1, 3):
        phi, _ = basis.with_slope(squared_distances(scale * points, scale * points))  # This also reports a NaN.
        eigenvalues = np.linalg.eigvalsh(phi)
        if not eigenvalues[0] > -1e-6 * eigenvalues[-1]:
            return False
    return True


def _invert_lower(lower: Array) -> Array:
    """Invert a lower triangular matrix by halves. NumPy has no such routine, and SciPy's would block other threads."""
    if len(lower) <= _DIRECT_INVERSE_ROWS:
        return np.tril(np.linalg.inv(lower))
    half = len(lower) // 2
    inverse = np.zeros(lower.shape)
    inverse[:half, :half] = _invert_lower(lower[:half, :half])
    inverse[half:, half:] = _invert_lower(lower[half:, half:])
    inverse[half:, :half] = -inverse[half:, half:] @ (lower[half:, :half] @ inverse[:half, :half])
    return inverse
