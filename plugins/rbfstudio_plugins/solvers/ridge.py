from dataclasses import replace
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range, Solution, Task, solver
from rbfstudio_plugins.solvers._least_squares import solve_by_qr

N_ALPHAS = 25
"""The number of penalties that auto tries, evenly spaced in their logarithm."""

MIN_VALIDATION_ROWS, MAX_VALIDATION_ROWS = 12, 4000
"""Leave-one-out needs this many rows to mean anything, and uses a sample of at most this many."""

MAX_VALIDATION_OUTPUTS = 40
"""The penalty is chosen on at most this many outputs, which stand for the rest."""

MAX_LEVERAGE = 1 - 1e-8
"""Above this, a row is almost interpolated, and e / (1 − h) is one rounding error divided by another."""

SMALL_TABLE_ALPHA = 1e-6
"""The penalty for too few rows to validate on, as a fraction of the largest eigenvalue. It all but fits them."""

MAX_REFINEMENTS, REFINEMENT_TOLERANCE = 3, 1e-3
"""Iterative refinement has this many rounds to move the predictions by less than this fraction of the targets."""


@solver(least_squares=True, penalty="alpha")
def ridge(
    design: Design,
    task: Task,
    rng: np.random.Generator,
    alpha: Annotated[float | None, Range(0), "The penalty: larger is smoother. Auto finds the best."] = None,
) -> Solution:
    """Least squares with a penalty on large weights, which keeps the fit from following noise.

    w = (ΦᵀΦ + αI)⁻¹Φᵀy

    The bias is not penalised, and `alpha` means what it does in scikit-learn.
    """
    # An unpenalised bias absorbs the targets' mean exactly, and leaving the mean out of the sums saves their digits.
    mean = 0
    if design.has_bias and task == "regression":
        mean = design.targets.mean(axis=0)
        design = replace(design, targets=design.targets - mean)
    solution = _solve_by_leave_one_out(design, task, rng) if alpha is None else Solution(_solve(design, alpha))
    solution.weights[-1] += mean
    if solution.left_out:
        _, left_out_outputs = solution.left_out
        left_out_outputs += mean
    return solution


def _solve(design: Design, alpha: float) -> Array:
    """Solve for a given penalty, by the fastest way that is accurate: float32, the normal equations, or QR."""
    penalties = np.full(design.columns, alpha)
    if design.has_bias:
        penalties[-1] = 0
    design32 = design.rough(alpha)
    if design32 is not design:
        weights = _solve_in_mixed_precision(design, design32, penalties)
        if weights is not None:
            return weights
    gram = design.gram()
    if alpha < _rounding_level(gram):
        return solve_by_qr(design, np.diag(np.sqrt(penalties)))
    return np.linalg.solve(gram + np.diag(penalties), design.cross())


def _solve_in_mixed_precision(design: Design, design32: Design, penalties: Array) -> Array | None:
    """Solve in float32, then apply iterative refinement with float64 residuals. Return None if it does not converge."""
    n = design.columns
    gram = design32.gram() + np.diag(penalties)
    weights = np.linalg.solve(gram, design32.cross())
    target_norms2 = np.einsum("ij,ij->j", design.targets, design.targets)

    def correlate_with_residuals(tile: Array) -> Array:
        # A tile is [A Y], so its product with (−w, I) is the residuals.
        return np.asarray(tile[:, :n].T @ (tile @ to_residuals))

    for _ in range(MAX_REFINEMENTS):
        to_residuals = np.vstack([-weights, np.eye(weights.shape[1])])
        descent = sum(design.map(correlate_with_residuals)) - penalties[:, None] * weights
        change = np.linalg.solve(gram, descent)
        weights += change
        # This sums the squared shifts of the predictions. The error that is left is a few percent of them.
        shifts2 = abs((change * descent).sum(axis=0))
        if (shifts2 <= REFINEMENT_TOLERANCE**2 * target_norms2).all():
            return weights
    return None


def _rounding_level(gram: Array) -> float:
    """Return the penalty below which it would be lost in the rounding of the Gram matrix."""
    return 1e-14 * float(np.trace(gram)) + 1e-100


def _solve_by_leave_one_out(design: Design, task: Task, rng: np.random.Generator) -> Solution:
    """Solve with the penalty that has the lowest leave-one-out error.

    One eigendecomposition of the centred columns, ΦᵀΦ = VΛVᵀ, serves for every penalty. Leaving a row out would have
    turned its residual e into e / (1 − h), where h is the row's leverage.
    """
    gram, cross = design.gram(), design.cross()
    total_weight = design.row_weights.sum()
    if design.has_bias:
        # The bias's column is all ones, so its products with the others are their sums.
        n = design.columns - 1
        column_means, target_means = gram[-1, :n] / total_weight, cross[-1] / total_weight
        bias_leverage = 1 / total_weight
    else:
        n = design.columns
        column_means, target_means = np.zeros(n), np.zeros_like(cross[-1])
        bias_leverage = 0
    eigenvalues, eigenvectors = np.linalg.eigh(gram[:n, :n] - total_weight * np.outer(column_means, column_means))
    eigenvalues = np.maximum(eigenvalues, 0)
    projected = eigenvectors.T @ (cross[:n] - total_weight * np.outer(column_means, target_means))

    min_alpha = 10 * _rounding_level(gram)
    if len(design.targets) < MIN_VALIDATION_ROWS:
        alpha = float(f"{max(min_alpha, SMALL_TABLE_ALPHA * eigenvalues[-1]):.1g}")
        return Solution(_solve(design, alpha), chosen={"alpha": alpha})

    rows = np.arange(len(design.targets))
    if len(rows) > MAX_VALIDATION_ROWS:
        rows = np.sort(rng.choice(rows, MAX_VALIDATION_ROWS, replace=False))
    targets = design.targets[rows] - target_means
    row_weights = design.row_weights[rows, None]
    z = (design.matrix(rows)[:, :n] - column_means) @ eigenvectors
    # The penalties are rounded to two digits, because the chosen one is written into the recipe.
    alphas = np.array([float(f"{a:.2g}") for a in np.geomspace(min_alpha, max(eigenvalues[-1], min_alpha), N_ALPHAS)])
    shrinkage = 1 / (eigenvalues[:, None] + alphas)
    leverage = row_weights * (z**2 @ shrinkage + bias_leverage)

    def compute_left_out_residuals(alpha_indices: Array, outputs: slice = slice(None)) -> Array:
        """Compute the leave-one-out residuals, (rows, penalties, outputs)."""
        coefficients = shrinkage[:, alpha_indices, None] * projected[:, None, outputs]
        residuals = targets[:, None, outputs] - np.tensordot(z, coefficients, 1)
        return np.asarray(residuals / (1 - leverage[:, alpha_indices, None]))

    outputs = slice(None, None, 1 + targets.shape[1] // MAX_VALIDATION_OUTPUTS)
    # Dividing by the variance makes numeric targets count equally, whatever their units.
    variance = 1 if task == "classification" else design.targets[:, outputs].var(axis=0) + 1e-300
    # The largest penalty is always a candidate, so that there is at least one.
    candidates = np.r_[np.flatnonzero(leverage[:, :-1].max(axis=0) < MAX_LEVERAGE), len(alphas) - 1]
    squared_errors = np.tensordot(row_weights[:, 0], compute_left_out_residuals(candidates, outputs) ** 2, 1)
    errors = (squared_errors / variance).mean(axis=1) / len(rows)
    best = candidates[errors.argmin()]

    weights = eigenvectors @ (shrinkage[:, best, None] * projected)
    if design.has_bias:
        weights = np.vstack([weights, target_means - column_means @ weights])
    left_out_outputs = design.targets[rows] - compute_left_out_residuals(np.array([best]))[:, 0]
    chosen = {"alpha": float(alphas[best])}
    return Solution(weights, chosen=chosen, error=errors.min(), left_out=(rows, left_out_outputs))
