from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbfstudio import Array, Design, Solution, Step, solver
from rbfstudio_plugins.solvers._newton import C, inverse_hessian, minimise

MAX_CALIBRATION_ROWS = 4000
"""The most rows whose leave-one-out outputs are estimated."""

MIN_DIVISOR = 1e-3
"""The floor on 1 − h. The Hessian comes from a sample, so an estimated leverage h can reach 1."""


@solver(task="classification")
def svm(design: Design, rng: np.random.Generator, c: C = 1.0) -> Iterator[Step]:
    """A support vector machine: leaves the widest gap between each class and the rest. For classes only.

    w = argmin ‖w‖²/2 + c·Σ max(0, 1 − y·φᵀw)², where y is 1 for the class and −1 for the rest

    The bias is not penalised, and `c` means what it does in scikit-learn's LinearSVC.
    """
    for step in minimise(design, _squared_hinge, 1 / c, rng):
        yield replace(step, value=Solution(step.value, sharpness=2.0))
    left_out = _estimate_leave_one_out(design, step.value, 1 / c, rng)
    yield Step(Solution(step.value, left_out=left_out), "The gaps between the classes can get no wider", 1)


def _squared_hinge(outputs: Array, targets: Array) -> tuple[Array, Array, Array]:
    """Compute the squared hinge loss, and its first and second derivatives."""
    signs = 2 * targets - 1
    shortfall = np.maximum(1 - signs * outputs, 0)
    return shortfall**2, -2 * signs * shortfall, 2.0 * (shortfall > 0)


def _estimate_leave_one_out(
    design: Design, weights: Array, alpha: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return some rows and their leave-one-out outputs, for calibration. The training outputs are overconfident.

    On the rows inside its margin the machine is a ridge regression, so leaving one out would have turned its residual
    e into about e / (1 − h), where h is its leverage.
    """
    outputs = np.vstack([a @ weights for _, a in design.tiles()])
    _, gradients, curvatures = _squared_hinge(outputs, design.targets)
    gradients = gradients * design.row_weights[:, None]
    curvatures = curvatures * design.row_weights[:, None]
    rows = np.sort(rng.permutation(len(outputs))[:MAX_CALIBRATION_ROWS])
    left_out = outputs[rows]
    for output in range(outputs.shape[1]):
        in_margin = curvatures[rows, output] > 0
        support = rows[in_margin]
        a = design.matrix(support)
        # aᵀH⁻¹a is how far a row's own gradient moves its output.
        self_influence = ((a @ inverse_hessian(design, curvatures[:, output], alpha, rng)) * a).sum(axis=1)
        leverage = curvatures[support, output] * self_influence
        left_out[in_margin, output] += (
            gradients[support, output] * self_influence / np.maximum(1 - leverage, MIN_DIVISOR)
        )
    return rows, left_out
