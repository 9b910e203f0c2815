"""The formulas of the metrics: accuracy, RMSE, MAE, R², ROC curves and the like.

Each is a function of arrays. For classification, `y_true` and `y_pred` are (rows,) class indices, and a true class
that the model does not know is −1. For regression they are (rows, targets), and the result has a value for each target.

To add a metric:

1. Write its formula here, as a function of `y_true` and `y_pred` (or the probabilities).
2. Give `Score`, in score.py, a cached property that calls it. A score keeps its predictions, so saved runs get the new
   metric too.
3. Add the property's name to `_SUMMARY_METRICS` there, for JSON, and a column to `Score.details`, for the tables.
4. Test it against scikit-learn in tests/evaluation/test_score.py, and describe it in docs/evaluation.md.
"""

import math

import numpy as np

from rbfstudio.plugin.types import Array

_CALIBRATION_BINS = 10
_MIN_BIN_SIZE = 5
"""A calibration bin with fewer probabilities is too noisy to plot."""

_Z_95 = 1.96
"""A 95% confidence interval reaches this many standard errors each way."""

_TINY = 1e-300
"""A floor for divisors that may be 0."""


def accuracy(y_true: Array, y_pred: Array) -> float:
    """Compute the share of the rows whose class is predicted correctly."""
    return float((y_pred == y_true).mean())


def rmse(y_true: Array, y_pred: Array) -> Array:
    """Compute the root mean square error."""
    return np.asarray(np.sqrt(((y_pred - y_true) ** 2).mean(axis=0)))


def mae(y_true: Array, y_pred: Array) -> Array:
    """Compute the mean absolute error."""
    return np.asarray(abs(y_pred - y_true).mean(axis=0))


def error_bound(y_true: Array, y_pred: Array, coverage: float) -> Array:
    """Compute the absolute error that this share of new rows stays within, as conformal prediction does.

    A new error is equally likely to fall into any of the n + 1 gaps among the n known ones. With too few rows to reach
    the `coverage`, this is the largest error.
    """
    index = min(math.ceil(round(coverage * (len(y_true) + 1), 6)), len(y_true)) - 1
    return np.asarray(np.partition(abs(y_pred - y_true), index, axis=0)[index])


def r2(y_true: Array, y_pred: Array) -> Array:
    """Compute R², the share of the variance that is explained. It is 0 for a constant target."""
    variance = y_true.var(axis=0)
    unexplained = np.divide(np.square(rmse(y_true, y_pred)), variance, out=np.ones_like(variance), where=variance > 0)
    return np.asarray(1 - unexplained)


def confusion_matrix(y_true: Array, y_pred: Array, n_classes: int) -> Array:
    """Count the rows by (true class, predicted class). Rows of an unknown class are left out."""
    known = y_true >= 0
    counts = np.bincount(y_true[known] * n_classes + y_pred[known], minlength=n_classes**2)
    return counts.reshape(n_classes, n_classes)


def precision(y_true: Array, y_pred: Array, n_classes: int) -> Array:
    """Compute, for each class, the share of its predictions that are correct. It is NaN if there are none."""
    true_positives = np.bincount(y_pred[y_pred == y_true], minlength=n_classes)
    return _divide_or_nan(true_positives, np.bincount(y_pred, minlength=n_classes))


def recall(y_true: Array, y_pred: Array, n_classes: int) -> Array:
    """Compute, for each class, the share of its rows that are predicted correctly. It is NaN if there are none."""
    true_positives = np.bincount(y_pred[y_pred == y_true], minlength=n_classes)
    return _divide_or_nan(true_positives, np.bincount(y_true[y_true >= 0], minlength=n_classes))


def roc_curve(is_positive: Array, probabilities: Array) -> Array:
    """Compute the ROC curve of one class, from (rows,) arrays.

    Returns
    -------
    The false and true positive rates as the threshold falls, (points, 2). It has no points unless both positive and
    negative rows occur.
    """
    if is_positive.all() or not is_positive.any():
        return np.empty((0, 2))
    order = np.argsort(-probabilities)
    is_last_of_tie = np.append(np.diff(probabilities[order]) != 0, True)
    counts = np.column_stack([~is_positive[order], is_positive[order]]).cumsum(axis=0)[is_last_of_tie]
    return np.vstack([[0, 0], counts / counts[-1]])


def auc(curve: Array) -> float:
    """Compute the area under a ROC curve, or NaN if it has no points."""
    return float(np.trapezoid(curve[:, 1], curve[:, 0])) if len(curve) else np.nan


def auc_placements(is_positive: Array, probabilities: Array) -> Array:
    """Compute, for each row, the share of the other class's rows that it is ranked correctly against.

    A tie counts as half. The mean over either class is the AUC.
    """
    placements = np.empty(len(probabilities))
    for rows, sign in ((is_positive, 1), (~is_positive, -1)):
        own, others = sign * probabilities[rows], np.sort(sign * probabilities[~rows])
        n_below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        placements[rows] = n_below / (2 * len(others))
    return placements


def calibration_curve(y_true: Array, probabilities: Array) -> Array:
    """Compute the reliability diagram of all classes together, from (rows, classes) probabilities.

    Returns
    -------
    The mean probability and the observed frequency in each bin that has enough values, (bins, 2).
    """
    predicted = probabilities.ravel()
    observed = (y_true[:, None] == np.arange(probabilities.shape[1])).ravel()
    bins = np.minimum((predicted * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    counts = np.bincount(bins)
    filled = counts >= _MIN_BIN_SIZE
    return np.column_stack([np.bincount(bins, values)[filled] / counts[filled] for values in (predicted, observed)])


def row_losses(y_true: Array, y_pred: Array) -> Array:
    """Compute each row's loss, (rows, targets): the zero-one loss for classes, and the squared error for numbers."""
    if y_true.ndim == 1:
        return np.asarray((y_pred != y_true)[:, None], dtype=float)
    return np.asarray((y_pred - y_true) ** 2)


def standard_error(values: Array, groups: Array | None) -> Array:
    """Compute the cluster-robust standard error of each column's mean.

    The rows of one of the `groups` count as one observation, because their errors are correlated.
    """
    deviations = (values - values.mean(axis=0)).T
    n_independent = len(values)
    if groups is not None and np.ptp(groups):
        deviations = np.array([np.bincount(groups, column) for column in deviations])
        n_independent = int(np.count_nonzero(np.bincount(groups)))
    # Dividing by the largest deviation keeps the squares from overflowing.
    scale = np.maximum(abs(deviations).max(axis=1, keepdims=True), _TINY)
    norms = scale[:, 0] * np.linalg.norm(deviations / scale, axis=1)
    bessel_correction = np.sqrt(n_independent / max(1, n_independent - 1))
    return np.asarray(norms * bessel_correction / len(values))


def accuracy_standard_error(y_true: Array, y_pred: Array, groups: Array | None) -> float:
    """Compute the standard error of the accuracy."""
    error = standard_error(row_losses(y_true, y_pred), groups)
    # By Wilson's interval, this much uncertainty remains even if no row is wrong.
    return max(float(error[0]), 1 / (len(y_true) + 1))


def accuracy_interval(y_true: Array, y_pred: Array, groups: Array | None) -> tuple[float, float]:
    """Compute Wilson's 95% interval for the accuracy, which stays within 0 and 1.

    Rows that come in `groups` count as the fewer independent rows that would give the same standard error.
    """
    share, n = accuracy(y_true, y_pred), float(len(y_true))
    if groups is not None and np.ptp(groups) and (n_groups := np.count_nonzero(np.bincount(groups))) < n:
        variance = float(standard_error(row_losses(y_true, y_pred), groups)[0]) ** 2
        n = float(np.clip(share * (1 - share) / max(variance, _TINY), n_groups, n))
    added = _Z_95**2
    centre = (n * share + added / 2) / (n + added)
    radius = _Z_95 * math.sqrt(n * share * (1 - share) + added / 4) / (n + added)
    return max(0.0, min(centre - radius, share)), min(1.0, max(centre + radius, share))


def rmse_standard_error(y_true: Array, y_pred: Array, groups: Array | None) -> Array:
    """Compute the standard error of the RMSE from that of the mean squared error, by the delta method."""
    error = standard_error(row_losses(y_true, y_pred), groups)
    return np.asarray(error / np.maximum(2 * rmse(y_true, y_pred), _TINY))


def _divide_or_nan(counts: Array, totals: Array) -> Array:
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))
