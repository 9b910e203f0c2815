"""From outputs to class probabilities that mean what they say."""

import numpy as np

from rbfstudio.plugin.types import Array


def softmax(outputs: Array) -> Array:
    """Along the second axis."""
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def cross_entropy(logits: Array, targets: Array) -> tuple[Array, Array, Array]:
    """Compute the softmax cross-entropy loss and its derivatives.

    Parameters
    ----------
    logits, targets
        Both are (classes, rows), since NumPy is far faster along many rows than across a few classes.

    Returns
    -------
    losses, gradients, curvatures
        Each is (classes, rows). A row's loss is the sum of its `losses`. The others are its first and second
        derivatives with respect to each logit.
    """
    logits = logits - logits.max(axis=0)
    odds = np.exp(logits)
    total = odds.sum(axis=0)
    probabilities = odds / total
    return targets * (np.log(total) - logits), probabilities - targets, probabilities * (1 - probabilities)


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


def discriminant(outputs: Array, targets: Array, row_weights: Array) -> tuple[Array, Array]:
    """A and b, for which outputs·A + b are the logits of linear discriminant analysis on those outputs.

    Least squares on 0s and 1s masks a class that lies between two others: its output is flat, and never the largest.
    The outputs together still tell where a row is, and this reads them so.
    """
    members = targets * row_weights[:, None]
    sizes = members.sum(axis=0) + 1e-9
    means = members.T @ outputs / sizes[:, None]
    within = outputs - targets @ means
    scatter = (within.T * row_weights) @ within / sizes.sum()
    mixing = np.linalg.solve(scatter + (1e-3 * np.trace(scatter) + 1e-12) * np.eye(len(scatter)), means.T)
    return mixing, np.log(sizes / sizes.sum()) - (means.T * mixing).sum(axis=0) / 2
