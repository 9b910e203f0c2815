"""Turn a network's outputs into calibrated class probabilities."""

import numpy as np

from rbfstudio.plugin.types import Array

_SHARPNESS_RANGE = 0.01, 100.0
"""The interval in which `fit_sharpness` searches."""

_FEW_CLASSES = 7
"""Across so few classes NumPy sums several times faster if the rows, not the classes, are adjacent in memory."""

_BISECTIONS = 10
"""This many halvings narrow that interval to about 1%."""


def softmax(outputs: Array) -> Array:
    """Compute the softmax along the second axis."""
    if outputs.shape[1] <= _FEW_CLASSES:
        outputs = np.asfortranarray(outputs)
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


def fit_sharpness(outputs: Array, targets: Array, row_weights: Array) -> float:
    """Fit the sharpness s that minimises the cross-entropy of softmax(s · outputs). This is temperature scaling.

    `outputs` and the one-hot `targets` are (rows, classes). The labels are smoothed a little, as in Platt scaling.
    """
    smoothing = 1 / (len(targets) + 2)
    targets = (1 - smoothing) * targets + smoothing / targets.shape[1]
    low, high = _SHARPNESS_RANGE
    # The loss is convex in s, so bisection on the sign of its derivative finds the minimum.
    for _ in range(_BISECTIONS):
        middle = (low * high) ** 0.5
        derivative = row_weights @ ((softmax(middle * outputs) - targets) * outputs).sum(axis=1)
        if derivative > 0:
            high = middle
        else:
            low = middle
    return float((low * high) ** 0.5)


def mean_loss(outputs: Array, targets: Array, row_weights: Array, classes: bool) -> float:
    """Compute the mean squared error or, for `classes`, the Brier score of the softmax. NaN counts as infinity."""
    predictions = softmax(outputs) if classes else outputs
    loss = float(np.average(((predictions - targets) ** 2).sum(axis=1), weights=row_weights))
    return loss if np.isfinite(loss) else np.inf
