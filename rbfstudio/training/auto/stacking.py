"""Stacking: weigh the candidates by their predictions for rows that they did not learn from."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import cross_entropy, softmax
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Candidate, Problem

_EVENNESS = 4.0
"""The penalty, in nats, on the squared deviations of the shares from their mean. Few rows then move them little."""
_MIN_SHARE = 0.04
"""A candidate with a smaller share is left out, since it would cost units for almost no gain."""
_MAX_LOSS_RATIO, _MAX_LINEAR_LOSS_RATIO = 3.0, 1.15
"""A candidate takes part only if its loss is within this ratio of the lowest. The linear model must be closer, since
it alone grows without bound beyond the rows."""
_LINEAR_PREFERENCE = 1.0
"""The linear model is used alone if its loss is within this many nats of the blend's."""
_MAX_SHARPNESS = 60.0


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of candidates, plus a constant.

    Attributes
    ----------
    shares
        Each candidate's part in the blend. They add up to 1.
    factors, offset
        What each candidate's outputs are multiplied by, and what is added. For classes they include the calibration.
    loss
        The mean squared error, or the cross-entropy, on the validation rows.
    """

    candidates: list[Candidate]
    shares: Array
    factors: Array
    offset: Array
    loss: float

    def predict(self, x: Array) -> Array:
        parts = (factor * each.predict(x) for factor, each in zip(self.factors, self.candidates, strict=True))
        return np.asarray(sum(parts, self.offset))

    @property
    def links(self) -> Array | None:
        """The slopes of the linear part, if there is one."""
        pairs = zip(self.factors, self.candidates, strict=True)
        return next((factor * each.links for factor, each in pairs if each.links is not None), None)


def stack(problem: Problem, candidates: list[Candidate]) -> Blend:
    """Find the blend with the lowest validation loss, leaving out the candidates that add too little."""
    candidates = [each for each in candidates if np.isfinite(each.held_out).all()]
    losses = [compute_loss(problem, each) for each in candidates]
    max_ratios = [_MAX_LOSS_RATIO if each.links is None else _MAX_LINEAR_LOSS_RATIO for each in candidates]
    candidates = [
        each for each, loss, ratio in zip(candidates, losses, max_ratios, strict=True) if loss <= ratio * min(losses)
    ]
    blend = _blend_useful(problem, candidates)
    linear = [each for each in candidates if each.links is not None]
    radial = [each for each in candidates if each.links is None]
    if not (linear and radial):
        return blend
    alone = _fit_blend(problem, linear)
    if _count_nats(problem, alone.loss) <= _count_nats(problem, blend.loss) + _LINEAR_PREFERENCE:
        return alone
    # On a logarithmic scale a straight line grows exponentially, so even a small share of it can ruin an unusual row.
    return _blend_useful(problem, radial) if _is_logarithmic(problem) else blend


def compute_loss(problem: Problem, candidate: Candidate) -> float:
    """Compute one candidate's validation loss, after calibration if it predicts classes."""
    return _fit_blend(problem, [candidate]).loss


def _blend_useful(problem: Problem, candidates: list[Candidate]) -> Blend:
    """Blend the candidates, and drop the one with the smallest share for as long as that is too small."""
    blend = _fit_blend(problem, candidates)
    while blend.shares.min() < _MIN_SHARE:
        blend = _fit_blend(problem, [c for i, c in enumerate(blend.candidates) if i != blend.shares.argmin()])
    return blend


def _is_logarithmic(problem: Problem) -> bool:
    return problem.link is not None and bool(problem.link.is_exponential.all())


def _count_nats(problem: Problem, loss: float) -> float:
    """Convert a mean loss to the negative log likelihood of the validation rows, up to a constant."""
    n_rows = len(problem.validation)
    return n_rows * loss if problem.is_classification else n_rows / 2 * float(np.log(loss + 1e-12))


def _fit_blend(problem: Problem, candidates: list[Candidate]) -> Blend:
    outputs = np.array([each.held_out for each in candidates])
    targets, weights = problem.targets[problem.validation], problem.row_weights[problem.validation]
    weights = weights / weights.mean()
    if not problem.is_classification:
        shares, loss = _fit_shares(outputs - targets, weights)
        offset = _correct_logarithm_bias(problem, np.tensordot(shares, outputs, 1))
        return Blend(candidates, shares, shares, offset, loss)

    # Each candidate is calibrated alone first, so that equal factors mean equal shares.
    log_prior = np.log(problem.mean_target + 0.1 / len(problem))
    sharpness = np.array([_fit_logits(each[None], log_prior, targets, weights)[0][0] for each in outputs])
    factors, prior_factor, loss = _fit_logits(outputs * sharpness[:, None, None], log_prior, targets, weights)
    parts = factors * (sharpness > 0) + 1e-12
    return Blend(candidates, parts / parts.sum(), factors * sharpness, prior_factor * log_prior, loss)


def _fit_shares(errors: Array, weights: Array) -> tuple[Array, float]:
    """Find the shares, at least 0 and adding up to 1, that minimise the squared error. Return that error too."""
    from scipy.optimize import minimize

    _, n_rows, n_outputs = errors.shape
    products = np.einsum("aij,bij,i->ab", errors, errors, weights) / (n_rows * n_outputs) + 1e-16

    def objective(logits: Array) -> tuple[float, Array]:
        shares = softmax(logits[None])[0]
        error = shares @ products @ shares
        gradient = n_rows * products @ shares / error + 2 * _EVENNESS * shares
        return n_rows / 2 * np.log(error) + _EVENNESS * shares @ shares, shares * (gradient - gradient @ shares)

    shares = softmax(minimize(objective, -np.log(products.diagonal()), jac=True, method="L-BFGS-B").x[None])[0]
    return shares, float(shares @ products @ shares)


def _fit_logits(outputs: Array, log_prior: Array, targets: Array, weights: Array) -> tuple[Array, float, float]:
    """Find the factors of the outputs, at least 0, and that of the log prior, for the lowest cross-entropy.

    The labels are smoothed a little, as in Platt scaling. Return the mean cross-entropy too.
    """
    from scipy.optimize import minimize

    n_candidates, n_rows, n_classes = outputs.shape
    smoothing = 1 / (n_rows + 2)
    # Each array is (classes, rows), since NumPy is far faster along many rows than across a few classes.
    smoothed = ((1 - smoothing) * targets + smoothing / n_classes).T.copy()
    terms = np.concatenate([outputs.mT, np.broadcast_to(log_prior[:, None], (1, n_classes, n_rows))])

    def objective(factors: Array) -> tuple[float, Array]:
        losses, gradients, _ = cross_entropy(np.tensordot(factors, terms, 1), smoothed)
        deviations = np.r_[factors[:-1] - factors[:-1].mean(), 0.1 * factors[-1]]
        loss = (losses @ weights).sum() + _EVENNESS * deviations @ deviations
        deviations[-1] *= 0.1
        return loss, np.tensordot(terms, gradients * weights, 2) + 2 * _EVENNESS * deviations

    bounds = [*[(0, _MAX_SHARPNESS)] * n_candidates, (-10, 10)]
    result = minimize(objective, np.r_[np.full(n_candidates, 1 / n_candidates), 0], jac=True, bounds=bounds)
    return result.x[:-1], float(result.x[-1]), float(result.fun) / n_rows


def _correct_logarithm_bias(problem: Problem, outputs: Array) -> Array:
    """Find the offset that makes a model of log y predict the mean of y, and not its median.

    It is the logarithm of Σy / Σŷ on the validation rows, shrunk towards 0 by its standard error.
    """
    if problem.link is None or not _is_logarithmic(problem):
        return np.zeros(outputs.shape[1])
    weights, shift = problem.row_weights[problem.validation], problem.link.shift
    actual, predicted = problem.y[problem.validation] + shift, problem.convert_to_table_units(outputs) + shift
    total = weights @ predicted
    ratio = weights @ actual / total
    variance = ((weights[:, None] * (actual / ratio - predicted) / total) ** 2).sum(axis=0)
    offset = np.log(ratio)
    return np.asarray(offset * np.maximum(0, 1 - 2 * variance / (offset**2 + 1e-300)) / problem.target_scaling[1])
