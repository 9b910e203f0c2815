"""Refitting the weights of a softmax network that gradient steps made.

It shares its loss with the solver `logistic`, but not its optimiser. That one inverts a Hessian for each class, which
is as quick for 2 classes but takes 4 to 10 times as long for 4 to 26, and a user waits for this refit after every edit.
"""

from dataclasses import replace

import numpy as np

from rbfstudio.core.calibration import cross_entropy
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import sweep
from rbfstudio.core.weights import design_of
from rbfstudio.plugin.types import Array

MAX_CELLS = 2**26
PULL = 10.0


def refitted(network: Network, x: Array, targets: Array, row_weights: Array) -> Network:
    """The least of the cross-entropy + PULL·‖W − W₀‖²/2, by L-BFGS from the present weights W₀.

    Stopping early is what kept those from overfitting, so the pull is towards them and not towards 0. The rows are
    thinned to MAX_CELLS of the design.
    """
    from scipy.optimize import minimize

    some = slice(None, None, 1 + len(x) * len(network.coefficients) // MAX_CELLS)
    x, targets, row_weights = x[some], targets[some], row_weights[some]
    origin = network.tail.choose_origin(x)
    design = design_of(network.hidden, network.tail, x, targets, origin)
    a, start = np.empty((len(x), design.columns), np.float32), network.outputs(x)
    for rows, tile in design.tiles():
        a[rows] = tile
    # In these units every column moves the outputs alike.
    sizes = np.sqrt(np.einsum("ij,ij->j", a, a, dtype=float) / 4 + PULL)[:, None]

    def loss(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(network.coefficients.shape) / sizes

        def part(rows: slice) -> tuple[float, Array]:
            logits = start[rows] + a[rows] @ change.astype(np.float32)
            losses, gradients, _ = cross_entropy(logits.T.copy(), targets[rows].T)
            errors = (gradients * row_weights[rows]).astype(np.float32)
            return float((losses @ row_weights[rows]).sum()), (errors @ a[rows]).T

        values, slopes = zip(*sweep(part, len(x), 2048), strict=True)
        return sum(values) + PULL * (change**2).sum() / 2, ((sum(slopes) + PULL * change) / sizes).ravel()

    found = minimize(loss, np.zeros(network.coefficients.size), jac=True, method="L-BFGS-B", options={"maxiter": 40})
    change = found.x.reshape(network.coefficients.shape) / sizes
    return replace(network, coefficients=network.coefficients + network.tail.uncentre(change, origin))
