from dataclasses import replace
from typing import Annotated

import numpy as np

from rbfstudio import Array, Design, Range, Solution, Task, solver
from rbfstudio_plugins.solvers._least_squares import by_qr


@solver(least_squares=True, penalty="alpha")
def ridge(
    design: Design,
    task: Task,
    rng: np.random.Generator,
    alpha: Annotated[float | None, Range(0), "The penalty; auto picks it by leave-one-out error."] = None,
) -> Solution:
    """Least squares with a penalty on large weights, which steadies the fit.

    w = (ΦᵀΦ + αI)⁻¹Φᵀy

    The bias is not penalised, and `alpha` means what it does in scikit-learn.
    """
    # A free bias takes up the targets' mean exactly; leaving it out of the sums saves their digits.
    mean = 0
    if design.has_bias and task == "regression":
        design = replace(design, targets=design.targets - (mean := design.targets.mean(axis=0)))
    solution = _validated(design, task, rng) if alpha is None else Solution(_penalised(design, alpha))
    solution.weights[-1] += mean
    if solution.left_out:
        solution.left_out[1][:] += mean
    return solution


def _penalised(design: Design, alpha: float) -> Array:
    penalty = np.full(design.columns, alpha)
    if design.has_bias:
        penalty[-1] = 0
    if (rough := design.rough(alpha)) is not design and (weights := _corrected(design, rough, penalty)) is not None:
        return weights
    gram = design.gram()
    if alpha < _rounding(gram):
        return by_qr(design, np.diag(np.sqrt(penalty)))
    return np.linalg.solve(gram + np.diag(penalty), design.cross())


def _corrected(design: Design, rough: Design, penalty: Array) -> Array | None:
    """Solve the rough problem, then correct by the exact residuals. None if the corrections do not die out."""
    n, gram = design.columns, rough.gram() + np.diag(penalty)
    weights = np.linalg.solve(gram, rough.cross())
    scatter = np.einsum("ij,ij->j", design.targets, design.targets)
    for _ in range(3):
        signed = np.vstack([-weights, np.eye(weights.shape[1])])
        slope = sum(design.map(lambda tile: tile[:, :n].T @ (tile @ signed))) - penalty[:, None] * weights  # noqa: B023
        change = np.linalg.solve(gram, slope)
        weights += change
        # change · slope sums the squared shifts of the predictions. The error that is left is a few percent of them.
        if (abs((change * slope).sum(axis=0)) <= 1e-3**2 * scatter).all():
            return weights
    return None


def _rounding(gram: Array) -> float:
    """A penalty below this drowns in the rounding of the Gram matrix."""
    return 1e-14 * float(np.trace(gram)) + 1e-100


def _validated(design: Design, task: Task, rng: np.random.Generator) -> Solution:
    """Try many penalties with one eigendecomposition, ΦᵀΦ = VΛVᵀ, about the columns' means.

    Leaving a row out would have turned its residual e into e / (1 − h), where h is the row's leverage.
    """
    gram, cross, total = design.gram(), design.cross(), design.row_weights.sum()
    biased = design.has_bias
    n = design.columns - biased
    means, target_means = (gram[-1, :n] / total, cross[-1] / total) if biased else (np.zeros(n), 0 * cross[-1])
    values, vectors = np.linalg.eigh(gram[:n, :n] - total * np.outer(means, means))
    values, projected = np.maximum(values, 0), vectors.T @ (cross[:n] - total * np.outer(means, target_means))

    least = 10 * _rounding(gram)
    if len(design.targets) < 12:  # Too few rows to validate on: fit them.
        alpha = float(f"{max(least, 1e-6 * values[-1]):.1g}")
        return Solution(_penalised(design, alpha), chosen={"alpha": alpha})

    rows = np.arange(len(design.targets))
    if len(rows) > 4000:
        rows = np.sort(rng.choice(rows, 4000, replace=False))
    targets, row_weights = design.targets[rows] - target_means, design.row_weights[rows, None]
    z = (design.matrix(rows)[:, :n] - means) @ vectors
    alphas = np.array([float(f"{a:.2g}") for a in np.geomspace(least, max(values[-1], least), 25)])
    shrink = 1 / (values[:, None] + alphas)
    leverage = row_weights * (z**2 @ shrink + biased / total)

    def left_out(which: Array, outputs: slice = slice(None)) -> Array:
        """The residuals, (rows, penalties, outputs)."""
        coefficients = shrink[:, which, None] * projected[:, None, outputs]
        residuals = targets[:, None, outputs] - np.tensordot(z, coefficients, 1)
        return np.asarray(residuals / (1 - leverage[:, which, None]))

    # A few dozen outputs speak for the rest. Numeric targets count alike, whatever their units.
    some = slice(None, None, 1 + targets.shape[1] // 40)
    variance = 1 if task == "classification" else design.targets[:, some].var(axis=0) + 1e-300
    # Where a row is all but interpolated, e / (1 − h) is rounding over rounding.
    sound = np.r_[np.flatnonzero(leverage[:, :-1].max(axis=0) < 1 - 1e-8), len(alphas) - 1]
    errors = (np.tensordot(row_weights[:, 0], left_out(sound, some) ** 2, 1) / variance).mean(axis=1) / len(rows)
    best = sound[errors.argmin()]
    weights = vectors @ (shrink[:, best, None] * projected)
    if biased:
        weights = np.vstack([weights, target_means - means @ weights])
    return Solution(
        weights,
        None,
        {"alpha": float(alphas[best])},
        errors.min(),
        (rows, design.targets[rows] - left_out(np.array([best]))[:, 0]),
    )
