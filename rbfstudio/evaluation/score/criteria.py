"""The four criteria that a score can go by, each as a mean of row losses, so that one test compares models by any."""

from typing import NamedTuple

import numpy as np

from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.score.predictions import Criterion, Predictions
from rbfstudio.plugin.types import Array

_FLAGGED_SHARES = {"tenth": 0.1, "fifth": 0.2, "third": 1 / 3, "half": 0.5}
"""What is caught is counted in the first of these parts of the rows that could hold the whole class."""


class Estimate(NamedTuple):
    """A criterion's value, with its 95% confidence interval. For the RMSE, the range is ± one standard error."""

    value: float
    low: float
    high: float


def compute_losses(score: Predictions, criterion: Criterion) -> Array:
    """Compute each row's loss, (rows, targets). Their mean is the squared RMSE, the cost, or 1 − accuracy or AUC.

    For the AUC these are its influence values, so the standard error of their mean is DeLong's.
    """
    if criterion != "AUC":
        return metrics.row_losses(score.truth, score.predicted, score.costs if criterion == "cost" else ())
    assert score.probabilities is not None
    assert score.second_class is not None
    is_positive, share = score.truth == score.second_class, score.class_shares[score.second_class]
    placements = metrics.auc_placements(is_positive, score.probabilities[:, score.second_class], score.weights)
    auc = np.average(placements, weights=score.weights)
    return np.asarray(1 - auc - (placements - auc) / np.where(is_positive, share, 1 - share))[:, None]


def compute_guess_losses(score: Predictions, criterion: Criterion) -> Array:
    """Compute the same losses for the baseline: a constant prediction, which ranks no row above another."""
    if criterion == "AUC":
        return np.full((len(score.rows), 1), 0.5)
    if criterion == "cost":
        return metrics.row_losses(score.truth, np.array(score.cheapest_class), score.costs)
    return metrics.row_losses(score.truth, score.guessed)


def estimate(score: Predictions, criterion: Criterion) -> Estimate:
    """Estimate a criterion, with its range. Of several targets, this is the first."""
    if criterion == "accuracy":
        return Estimate(score.accuracy, *score.accuracy_interval)
    if criterion == "RMSE":
        rmse, error = (float(np.ravel(values)[0]) for values in (score.rmse, score.spread))
        return Estimate(rmse, rmse - error, rmse + error)
    error = float(metrics.standard_error(compute_losses(score, criterion), score.groups, score.weights)[0])
    if criterion == "cost":
        # As for the accuracy, some uncertainty remains even if no row is wrong.
        radius = metrics.Z_95 * max(error, max(score.costs, default=1) / (len(score.rows) + 1))
        return Estimate(score.cost, max(0, score.cost - radius), score.cost + radius)
    auc = score.second_class_auc
    is_exact = np.isclose(error, 0) or np.isclose(auc * (1 - auc), 0)
    n_effective = int((score.truth == score.second_class).sum()) if is_exact else auc * (1 - auc) / error**2
    return Estimate(auc, *metrics.wilson_interval(auc, n_effective))


def measure_catch(score: Predictions, index: int) -> tuple[str, float]:
    """Name a part of the rows, such as "tenth", and give the share of a class that the likeliest such part holds."""
    share = float(score.class_shares[index])
    part, flagged = next((item for item in _FLAGGED_SHARES.items() if item[1] >= share), ("half", 0.5))
    curve = score.roc(score.target.labels[index])
    return part, float(np.interp(flagged, curve @ [1 - share, share], curve[:, 1]))
