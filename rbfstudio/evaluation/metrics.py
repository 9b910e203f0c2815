"""The formulas of the metrics: accuracy, RMSE, MAE, R², ROC curves and the like.

Each is a function of arrays. For classification, `y_true` and `y_pred` are (rows,) class indices, and a true class
that the model does not know is −1. For regression they are (rows, targets), and the result has a value for each target.
`weights` are the rows' weights, (rows,), or None if all count equally.

To add a metric:

1. Write its formula here, as a function of `y_true` and `y_pred` (or the probabilities).
2. Give `Predictions`, in score/predictions.py, a cached property that calls it. A score keeps its predictions, so saved
   runs get the new metric too.
3. In score/__init__.py, add its name to `_SUMMARY_METRICS`, for JSON, and a column to `Score.details`, for the tables.
4. Test it against scikit-learn in tests/evaluation/test_score.py, and describe it in docs/evaluation.md.
"""

import math
from collections.abc import Sequence

import numpy as np

from rbfstudio.plugin.types import Array

_CALIBRATION_BINS = 10
_MIN_BIN_SIZE = 5
"""A calibration bin with fewer probabilities is too noisy to plot."""

Z_95 = 1.96
"""A 95% confidence interval reaches this many standard errors each way."""

_TINY = 1e-300
"""A floor for divisors that may be 0."""


def accuracy(y_true: Array, y_pred: Array, weights: Array | None = None) -> float:
    """Compute the share of the rows whose class is predicted correctly."""
    return float(np.average(y_pred == y_true, weights=weights))


def rmse(y_true: Array, y_pred: Array, weights: Array | None = None) -> Array:
    """Compute the root mean square error."""
    return np.asarray(np.sqrt(np.average((y_pred - y_true) ** 2, axis=0, weights=weights)))


def mae(y_true: Array, y_pred: Array, weights: Array | None = None) -> Array:
    """Compute the mean absolute error."""
    return np.asarray(np.average(abs(y_pred - y_true), axis=0, weights=weights))


def error_bound(y_true: Array, y_pred: Array, coverage: float, weights: Array | None = None) -> Array:
    """Compute the absolute error that this share of new rows stays within, as conformal prediction does.

    A new error is equally likely to fall into any of the n + 1 gaps among the n known ones. With too few rows to reach
    the `coverage`, this is the largest error.
    """
    rank = min(math.ceil(round(coverage * (len(y_true) + 1), 6)), len(y_true))
    return quantile(abs(y_pred - y_true), (rank - 0.5) / len(y_true), weights)


def quantile(values: Array, share: float, weights: Array | None = None) -> Array:
    """Find each column's smallest value that this share of the rows does not exceed."""
    return np.asarray(np.quantile(values, share, axis=0, weights=weights, method="inverted_cdf"))


def r2(y_true: Array, y_pred: Array, weights: Array | None = None) -> Array:
    """Compute R², the share of the variance that is explained. It is 0 for a constant target."""
    variance = np.square(rmse(y_true, np.average(y_true, axis=0, weights=weights), weights))
    varies = (variance > 0) & (np.ptp(y_true, axis=0) > 0)
    return np.asarray(1 - np.divide(rmse(y_true, y_pred, weights) ** 2, variance, np.ones_like(variance), where=varies))


def sum_by_class(classes: Array, n_classes: int, weights: Array | None = None) -> Array:
    """Count the rows of each class, or add up their weights. Rows of an unknown class are left out."""
    return np.bincount(classes + 1, weights, n_classes + 1)[1:]


def confusion_matrix(y_true: Array, y_pred: Array, n_classes: int) -> Array:
    """Count the rows by (true class, predicted class). Rows of an unknown class are left out."""
    known = y_true >= 0
    counts = np.bincount(y_true[known] * n_classes + y_pred[known], minlength=n_classes**2)
    return counts.reshape(n_classes, n_classes)


def precision(y_true: Array, y_pred: Array, n_classes: int, weights: Array | None = None) -> Array:
    """Compute, for each class, the share of its predictions that are correct. It is NaN if there are none."""
    return recall(y_pred, y_true, n_classes, weights)


def recall(y_true: Array, y_pred: Array, n_classes: int, weights: Array | None = None) -> Array:
    """Compute, for each class, the share of its rows that are predicted correctly. It is NaN if there are none."""
    true_positives = sum_by_class(np.where(y_pred == y_true, y_true, -1), n_classes, weights)
    return divide_or_nan(true_positives, sum_by_class(y_true, n_classes, weights))


def roc_curve(is_positive: Array, probabilities: Array, weights: Array | None = None) -> Array:
    """Compute the ROC curve of one class, from (rows,) arrays.

    Returns
    -------
    The false and true positive rates as the threshold falls, (points, 2). It has no points unless both positive and
    negative rows occur.
    """
    if is_positive.all() or not is_positive.any():
        return np.empty((0, 2))
    counts = _sum_by_probability(is_positive, probabilities, weights)[1][::-1].cumsum(axis=0)
    return np.vstack([[0, 0], counts / counts[-1]])


def auc(curve: Array) -> float:
    """Compute the area under a ROC curve, or NaN if it has no points."""
    return float(np.trapezoid(curve[:, 1], curve[:, 0])) if len(curve) else np.nan


def auc_placements(is_positive: Array, probabilities: Array, weights: Array | None = None) -> Array:
    """Compute, for each row, the share of the other class's rows that it is ranked correctly against.

    A tie counts as half. The mean over either class is the AUC.
    """
    ranks, counts = _sum_by_probability(is_positive, probabilities, weights)
    negatives_below, positives_below = ((counts.cumsum(axis=0) - counts / 2) / counts.sum(axis=0)).T
    return np.asarray(np.where(is_positive, negatives_below[ranks], 1 - positives_below[ranks]))


def calibration_curve(y_true: Array, probabilities: Array, weights: Array | None = None) -> Array:
    """Compute the reliability diagram of all classes together, from (rows, classes) probabilities.

    Returns
    -------
    The mean probability and the observed frequency in each bin that has enough values, (bins, 2).
    """
    predicted = probabilities.ravel()
    observed = (y_true[:, None] == np.arange(probabilities.shape[1])).ravel()
    bins = np.minimum((predicted * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    filled = np.bincount(bins) >= _MIN_BIN_SIZE
    cell_weights = np.repeat(np.ones(len(y_true)) if weights is None else weights, probabilities.shape[1])
    totals = [np.bincount(bins, cell_weights * values)[filled] for values in (predicted, observed, 1)]
    return np.asarray(np.column_stack(totals[:2]) / totals[2][:, None])


def row_losses(y_true: Array, y_pred: Array, costs: Sequence[float] = ()) -> Array:
    """Compute each row's loss, (rows, targets).

    For numbers it is the squared error. A wrong class loses the cost of missing the true one, or 1 if there is none.
    """
    if y_true.ndim > 1:
        return np.asarray((y_pred - y_true) ** 2)
    miss_costs = np.append(costs, 1.0)[y_true] if costs else 1.0
    return np.asarray((y_pred != y_true) * miss_costs)[:, None]


def sum_deviations(values: Array, groups: Array | None, weights: Array | None = None) -> Array:
    """Compute what each independent observation adds to the error of each column's mean, (observations, columns).

    The rows of one of the `groups` count as one observation, because their errors are correlated.
    """
    shares = 1 / len(values) if weights is None else (weights / weights.sum())[:, None]
    return sum_by_group((values - np.average(values, axis=0, weights=weights)) * shares, groups)


def sum_by_group(values: Array, groups: Array | None) -> Array:
    """Add up the rows of each group, (groups, columns). If all the rows are of one group, they stay apart."""
    if groups is None or not np.ptp(groups):
        return values
    return np.asarray(np.column_stack([np.bincount(groups, column) for column in values.T])[np.bincount(groups) > 0])


def standard_error(values: Array, groups: Array | None, weights: Array | None = None) -> Array:
    """Compute the cluster-robust standard error of each column's mean."""
    deviations = sum_deviations(values, groups, weights)
    # Dividing by the largest deviation keeps the squares from overflowing.
    scale = np.maximum(abs(deviations).max(axis=0), _TINY)
    bessel_correction = np.sqrt(len(deviations) / max(1, len(deviations) - 1))
    return np.asarray(scale * np.linalg.norm(deviations / scale, axis=0) * bessel_correction)


def count_effective_rows(n_rows: int, weights: Array | None) -> float:
    """Count the rows of equal weight that would give as precise a mean (Kish's effective sample size)."""
    return n_rows if weights is None else float(1 / np.square(weights / weights.sum()).sum())


def accuracy_standard_error(y_true: Array, y_pred: Array, groups: Array | None, weights: Array | None = None) -> float:
    """Compute the standard error of the accuracy."""
    error = standard_error(row_losses(y_true, y_pred), groups, weights)
    # By Wilson's interval, this much uncertainty remains even if no row is wrong.
    return max(float(error[0]), 1 / (len(y_true) + 1))


def accuracy_interval(
    y_true: Array, y_pred: Array, groups: Array | None, weights: Array | None = None
) -> tuple[float, float]:
    """Compute Wilson's 95% interval for the accuracy.

    Rows that come in `groups` count as the fewer independent rows that would give the same standard error.
    """
    share, n = accuracy(y_true, y_pred, weights), count_effective_rows(len(y_true), weights)
    if groups is not None and np.ptp(groups) and (n_groups := np.count_nonzero(np.bincount(groups))) < n:
        variance = float(standard_error(row_losses(y_true, y_pred), groups, weights)[0]) ** 2
        n = float(np.clip(share * (1 - share) / max(variance, _TINY), n_groups, n))
    return wilson_interval(share, n)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Compute Wilson's 95% interval for a share of `n` independent rows. It stays within 0 and 1."""
    added = Z_95**2
    centre = (n * share + added / 2) / (n + added)
    radius = Z_95 * math.sqrt(max(0, n * share * (1 - share)) + added / 4) / (n + added)
    return max(0.0, min(centre - radius, share)), min(1.0, max(centre + radius, share))


def rmse_standard_error(y_true: Array, y_pred: Array, groups: Array | None, weights: Array | None = None) -> Array:
    """Compute the standard error of the RMSE from that of the mean squared error, by the delta method."""
    error = standard_error(row_losses(y_true, y_pred), groups, weights)
    return np.asarray(error / np.maximum(2 * rmse(y_true, y_pred, weights), _TINY))


def divide_or_nan(counts: Array, totals: Array) -> Array:
    """Divide counts by their totals, with NaN where a total is 0."""
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))


def _sum_by_probability(is_positive: Array, probabilities: Array, weights: Array | None) -> tuple[Array, Array]:
    """Return each row's rank among the distinct probabilities, and the negative and positive rows at each of those."""
    distinct, ranks = np.unique(probabilities, return_inverse=True)
    return ranks, np.bincount(2 * ranks + is_positive, weights, 2 * len(distinct)).reshape(-1, 2)
