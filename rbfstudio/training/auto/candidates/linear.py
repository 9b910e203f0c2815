"""The linear candidate: ridge regression on the inputs themselves, which needs no units and follows a trend."""

import numpy as np

from rbfstudio.model.records import build_tail
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.input_maps import standardise_inputs
from rbfstudio.training.auto.problem import Candidate, Problem, offer

_MAX_CELLS = 2_000_000
"""A large table's linear model learns from about this many numbers."""
_PENALTIES = np.geomspace(1e-12, 10, 27)
"""The penalties to try, as shares of the largest eigenvalue."""


def fit_linear(problem: Problem) -> Steps[Candidate]:
    """Fit ridge regression, with the penalty that has the lowest leave-one-out error.

    If the recipe has a quadratic tail, its squares and products take part.
    """
    yield Step(caption="Fitting a linear model", stage="weights")
    tail = build_tail(problem.plan.tail, problem.encoder)

    def expand(points: Array) -> Array:
        products = tail.compute_columns(points, problem.typical)[:, tail.n_links : tail.n_links + tail.n_products]
        return np.hstack([points[:, problem.inputs] - problem.typical[problem.inputs], products])

    rows = problem.training[: max(len(problem.validation), _MAX_CELLS // (len(problem.inputs) + tail.n_products))]
    x, n_inputs = expand(problem.x[rows]), len(problem.inputs)
    scales = np.r_[standardise_inputs(problem, problem.x[rows])[1], x[:, n_inputs:].std(axis=0)]
    scales[scales == 0] = 1
    x /= scales
    targets, weights = problem.targets[rows], problem.row_weights[rows, None]
    mean_x, mean_target = (np.average(a, axis=0, weights=weights[:, 0]) for a in (x, targets))
    x, y = (x - mean_x) * weights**0.5, (targets - mean_target) * weights**0.5

    # The eigenvectors come from the smaller of XᵀX and XXᵀ.
    is_wide = x.shape[1] > len(x)
    eigenvalues, vectors = np.linalg.eigh(x @ x.T if is_wide else x.T @ x)
    is_real = eigenvalues > 1e-13 * eigenvalues[-1]
    eigenvalues, vectors = eigenvalues[is_real], vectors[:, is_real]
    scores = vectors if is_wide else x @ vectors / eigenvalues**0.5
    projected = scores.T @ y
    shrinkages = eigenvalues / (eigenvalues + _PENALTIES[:, None] * eigenvalues.max(initial=0))
    freedoms = np.maximum(1 - scores**2 @ shrinkages.T - weights / weights.sum(), 1e-9)
    residuals = [
        (y - scores @ (s[:, None] * projected)) / f[:, None] for s, f in zip(shrinkages, freedoms.T, strict=True)
    ]
    # Where a row is all but interpolated, its leave-one-out residual is one rounding error divided by another.
    errors = np.where(freedoms.min(axis=0) > 1e-7, [(each**2).sum() for each in residuals], np.inf)
    best = len(errors) - 1 - int(errors[::-1].argmin())

    # The scores of a tall table are not quite orthogonal, so going back through them would magnify their rounding.
    directions = x.T @ vectors / eigenvalues**0.5 if is_wide else vectors
    slopes = directions @ ((shrinkages[best] / eigenvalues**0.5)[:, None] * projected) / scales[:, None]
    links = np.zeros((problem.x.shape[1], targets.shape[1]))
    links[problem.inputs] = slopes[:n_inputs]

    def predict(points: Array) -> Array:
        return np.asarray((expand(points) - mean_x * scales) @ slopes + mean_target)

    held_out = targets - residuals[best] / weights**0.5 if problem.is_small else predict(problem.x[problem.validation])
    return Candidate("a linear model", held_out, predict, lambda: offer([]), links)
