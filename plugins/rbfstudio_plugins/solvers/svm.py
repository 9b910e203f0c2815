from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbfstudio import Array, Design, Solution, Step, solver
from rbfstudio_plugins.solvers._newton import C, inverse_hessian, minimise


@solver(task="classification")
def svm(design: Design, rng: np.random.Generator, c: C = 1.0) -> Iterator[Step]:
    """A linear support vector machine: the widest margin between each class and the rest.

    w = argmin ‖w‖²/2 + c·Σ max(0, 1 − y·φᵀw)², where y is 1 for the class and −1 for the rest

    The bias is not penalised, and `c` means what it does in scikit-learn's LinearSVC.
    """
    for step in minimise(design, _squared_hinge, 1 / c, rng):
        yield replace(step, value=Solution(step.value, sharpness=2.0))
    yield Step(Solution(step.value, left_out=_left_out(design, step.value, 1 / c, rng)), "Found the margins", 1)


def _squared_hinge(outputs: Array, targets: Array) -> tuple[Array, Array, Array]:
    signs = 2 * targets - 1
    shortfall = np.maximum(1 - signs * outputs, 0)
    return shortfall**2, -2 * signs * shortfall, 2.0 * (shortfall > 0)


def _left_out(design: Design, weights: Array, alpha: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Leave-one-out outputs to calibrate by, since the training rows' own are too sure.

    On the rows inside its margin the machine is a ridge regression, so leaving one out would have turned its residual
    e into about e / (1 − h), where h is its leverage.
    """
    outputs = np.vstack([a @ weights for _, a in design.tiles()])
    _, slopes, curvatures = (each * design.row_weights[:, None] for each in _squared_hinge(outputs, design.targets))
    rows = np.sort(rng.permutation(len(outputs))[:4000])
    left_out = outputs[rows]
    for output in range(outputs.shape[1]):
        inside = curvatures[rows, output] > 0
        a, slope, curvature = design.matrix(rows[inside]), slopes[rows[inside], output], curvatures[:, output]
        reach = ((a @ inverse_hessian(design, curvature, alpha, rng)) * a).sum(axis=1)
        left_out[inside, output] += slope * reach / np.maximum(1 - curvature[rows[inside]] * reach, 1e-3)
    return rows, left_out
