"""Refit the weights of a softmax network that was trained by gradient descent.

It shares its loss with the solver `logistic`, but not its optimiser. That one inverts a Hessian for each class, which
is as quick for 2 classes but takes 4 to 10 times as long for 4 to 26, and a user waits for this refit after every edit.
"""

from dataclasses import replace

import numpy as np

from rbfstudio.core.calibration import cross_entropy
from rbfstudio.core.network import Network
from rbfstudio.core.tiles import map_blocks
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.types import Array

MAX_CELLS = 2**26
"""The most cells of the design matrix to hold, which take 256 MB. A larger table is subsampled."""

PENALTY = 10.0
"""λ, the strength of the pull towards the present weights."""

MAX_ITERATIONS = 40
"""The limit on L-BFGS, which bounds the wait after an edit."""

_BLOCK_ROWS = 2048


def refit_softmax(network: Network, x: Array, targets: Array, row_weights: Array) -> Network:
    """Return the network whose weights minimise the cross-entropy + λ‖W − W₀‖²/2, by L-BFGS from the present W₀.

    Early stopping is what kept W₀ from overfitting, so the penalty pulls towards W₀ and not towards 0.
    """
    from scipy.optimize import minimize

    stride = 1 + len(x) * len(network.coefficients) // MAX_CELLS
    x, targets, row_weights = x[::stride], targets[::stride], row_weights[::stride]
    origin = network.tail.choose_origin(x)
    design = build_design(network.hidden, network.tail, x, targets, origin)
    initial_logits = network.outputs(x)
    a = np.empty((len(x), design.columns), np.float32)
    for rows, tile in design.tiles():
        a[rows] = tile
    # This is a diagonal preconditioner: once scaled, every column moves the outputs equally.
    scales = np.sqrt(np.einsum("ij,ij->j", a, a, dtype=float) / 4 + PENALTY)[:, None]

    def objective(scaled_change: Array) -> tuple[float, Array]:
        change = scaled_change.reshape(network.coefficients.shape) / scales

        def evaluate_block(rows: slice) -> tuple[float, Array]:
            logits = initial_logits[rows] + a[rows] @ change.astype(np.float32)
            losses, gradients, _ = cross_entropy(logits.T.copy(), targets[rows].T)
            errors = (gradients * row_weights[rows]).astype(np.float32)
            return float((losses @ row_weights[rows]).sum()), (errors @ a[rows]).T

        block_losses, block_gradients = zip(*map_blocks(evaluate_block, len(x), _BLOCK_ROWS), strict=True)
        loss = sum(block_losses) + PENALTY * (change**2).sum() / 2
        gradient = (sum(block_gradients) + PENALTY * change) / scales
        return loss, gradient.ravel()

    no_change = np.zeros(network.coefficients.size)
    result = minimize(objective, no_change, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITERATIONS})
    change = result.x.reshape(network.coefficients.shape) / scales
    return replace(network, coefficients=network.coefficients + network.tail.uncentre(change, origin))
