"""Automatic relevance determination (ARD): fit a length scale for each input by maximising the marginal likelihood.

The model is a small network. With Gaussian weights of precision α integrated out, the negative log marginal likelihood
of n rows is, for each output,

    n/2 · ln(‖y − Φw‖² + α‖w‖²) + ½ ln det(I + ΦᵀΦ/α).

The second term penalises flexibility, so an input that does not help is shrunk, with no need for validation rows.
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import squared_distances
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

PRIOR_PRECISION = 4.0
"""The precision of a normal prior on each input's log relevance, which keeps small tables from fitting noise."""

INITIAL_ALPHA = 0.05
"""The weights' precision at the start of the search."""

INITIAL_STEP, INITIAL_ALPHA_STEP, MAX_STEP = 0.25, 1, 1.5
"""Rprop's step sizes, in logarithms: the first for the scale and the relevances, the first for α, and the largest."""

STEP_GROWTH, STEP_SHRINKAGE = 1.3, 0.5
"""Rprop's factors on a step size, for when its gradient keeps its sign and for when the sign flips."""

LOG_BOUNDS = -25, 8
"""The parameters are clipped to this range, which keeps their exponentials finite."""


@dataclass(frozen=True, eq=False)
class MarginalLikelihood:
    """The marginal likelihood of a network with fixed centres, as a function of the inputs' relevances.

    Its parameters are one vector of logarithms: a scale that all inputs share, α, and each input's relevance.

    Attributes
    ----------
    x, targets
        The rows, (rows, inputs), and their centred targets, (rows, outputs).
    n_independent_outputs
        How many of the targets are independent of each other.
    centres, basis
        The hidden layer, whose widths are given by the parameters.
    """

    x: Array
    targets: Array
    n_independent_outputs: int
    centres: Array
    basis: Basis

    def initial_parameters(self, relevance: Array) -> Array:
        """Return the initial parameters for these relevances, with a scale that suits the rows' variance."""
        radius2 = self.x.var(axis=0) @ relevance**2 / 2 + 1e-12
        return np.log([radius2**-0.5, INITIAL_ALPHA, *relevance])

    def loss(self, parameters: Array) -> tuple[float, Array]:
        """Compute the negative log marginal likelihood plus the prior's penalty, and its gradient."""
        log_scale, log_alpha, log_relevance = parameters[0], parameters[1], parameters[2:]
        scales = np.exp(log_scale + log_relevance)
        alpha = np.exp(log_alpha)
        x, t, y = self.x * scales, self.centres * scales, self.targets
        phi, dphi_dr2 = self.basis.with_slope(squared_distances(x, t))
        phi = phi - phi.mean(axis=0)
        n, m = phi.shape

        gram = phi.T @ phi
        jitter = 1e-13 * np.trace(gram)
        gram[np.diag_indices(m)] += alpha + jitter
        inverse = np.linalg.inv(gram)
        w = inverse @ (phi.T @ y)
        residuals = y - phi @ w
        penalty = alpha * (w * w).sum()
        misfit = (residuals**2).sum() + penalty + 1e-300
        log_determinant = np.linalg.slogdet(gram).logabsdet - m * log_alpha
        loss = n / 2 * np.log(misfit) + log_determinant / 2

        grad_r2 = (phi @ inverse - n / misfit * residuals @ w.T) * dphi_dr2
        cross_terms = ((grad_r2 @ t) * x).sum(axis=0)
        grad_log_scales = 2 * (grad_r2.sum(axis=1) @ x**2 - 2 * cross_terms + grad_r2.sum(axis=0) @ t**2)
        grad_log_alpha = (n * penalty / misfit + alpha * np.trace(inverse) - m) / 2
        gradient = self.n_independent_outputs * np.r_[grad_log_scales.sum(), grad_log_alpha, grad_log_scales]

        gradient[2:] += PRIOR_PRECISION * log_relevance
        prior_penalty = PRIOR_PRECISION / 2 * (log_relevance**2).sum()
        return float(self.n_independent_outputs * loss + prior_penalty), gradient

    def minimise(self, parameters: Array, rounds: int, fix_relevance: bool = False) -> Steps[tuple[float, Array]]:
        """Minimise the loss by Rprop, in which each step size grows for as long as its gradient keeps its sign.

        Parameters
        ----------
        parameters
            The starting point.
        rounds
            The number of updates.
        fix_relevance
            Whether to keep the relevances as they are, and fit only the shared scale and α.

        Returns
        -------
        loss, parameters
            The lowest loss that was reached, and its parameters.
        """
        best_loss, best_parameters = np.inf, parameters
        step_sizes = np.full(len(parameters), INITIAL_STEP)
        step_sizes[1] = INITIAL_ALPHA_STEP
        if fix_relevance:
            step_sizes[2:] = 0
        signs = np.zeros(len(parameters))
        for iteration in range(1, rounds + 1):
            loss, gradient = self.loss(parameters)
            if not np.isfinite(loss + gradient.sum()):
                break
            if loss < best_loss:
                best_loss, best_parameters = loss, parameters
            agreement = np.sign(gradient) * signs
            factors = np.select([agreement > 0, agreement < 0], [STEP_GROWTH, STEP_SHRINKAGE], 1)
            step_sizes = np.minimum(step_sizes * factors, MAX_STEP)
            # A parameter whose gradient has just flipped skips one update.
            signs = np.where(agreement >= 0, np.sign(gradient), 0)
            parameters = (parameters - step_sizes * signs).clip(*LOG_BOUNDS)
            yield Step(progress=iteration / rounds, stage="inputs")
        return best_loss, best_parameters
