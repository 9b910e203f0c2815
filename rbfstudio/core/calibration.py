"""From outputs to class probabilities that mean what they say."""

import numpy as np

from rbfstudio.plugin.types import Array


def softmax(outputs: Array) -> Array:
    """Along the second axis."""
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def calibrate(outputs: Array, targets: Array, row_weights: Array) -> float:
    """The s for which softmax(s · outputs) best foretells `targets`, with a little doubt cast on each label."""
    doubt = 1 / (len(targets) + 2)
    targets = (1 - doubt) * targets + doubt / targets.shape[1]
    low, high = 0.01, 100.0
    for _ in range(10):  # The loss is convex in s, so halve on the sign of its slope.
        middle = (low * high) ** 0.5
        slope = row_weights @ ((softmax(middle * outputs) - targets) * outputs).sum(axis=1)
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float((low * high) ** 0.5)


def mean_loss(outputs: Array, targets: Array, row_weights: Array, classes: bool) -> float:
    """The mean squared error of the outputs or, for classes, of their softmax: the Brier score."""
    errors = (softmax(outputs) if classes else outputs) - targets
    loss = float(np.average((errors**2).sum(axis=1), weights=row_weights))
    return loss if np.isfinite(loss) else np.inf
