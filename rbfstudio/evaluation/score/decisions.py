"""What a decision between two classes would catch and cost at each threshold, from the scored rows' probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.evaluation.metrics import divide_or_nan
from rbfstudio.model.decisions import costs_from_threshold, threshold_from_costs
from rbfstudio.plugin.types import Array

_LOW_THRESHOLDS = np.r_[np.arange(1, 10) / 1e4, np.arange(10, 100, 2) / 1e4, np.arange(10, 100) / 1e3]
_THRESHOLDS = np.r_[_LOW_THRESHOLDS, np.arange(10, 91) / 100, 1 - _LOW_THRESHOLDS[::-1]].round(4)
"""Round numbers: steps of 0.01, and finer ones near either end, where the threshold for a rare class lies."""


@dataclass(frozen=True, eq=False)
class ThresholdCurve:
    """The result of flagging each row whose probability of the `positive` class is above a threshold.

    Attributes
    ----------
    positive
        The index of the class that is looked for.
    thresholds
        Rising probabilities, (points,).
    hits, false_alarms
        The shares of all the rows that are flagged at each threshold, rightly and wrongly.
    positives, negatives
        The shares of all the rows that are of each class. Any others are of a class that the model does not know.
    unknown_flagged
        The share of all the rows that are of such a class, and are flagged at each threshold.
    """

    positive: int
    thresholds: Array
    hits: Array
    false_alarms: Array
    positives: float
    negatives: float
    unknown_flagged: Array

    @property
    def flagged(self) -> Array:
        """The share of the rows that is flagged at each threshold."""
        return np.asarray(self.hits + self.false_alarms + self.unknown_flagged)

    @property
    def precision(self) -> Array:
        """The share of the flagged rows that is positive, or NaN where none is flagged."""
        return divide_or_nan(self.hits, self.flagged)

    @property
    def recall(self) -> Array:
        """The share of the positive rows that is flagged."""
        return np.asarray(self.hits / self.positives)

    @property
    def accuracy(self) -> Array:
        """The share of the rows that is predicted correctly."""
        return np.asarray(self.hits + self.negatives - self.false_alarms)

    def cost(self, costs: Sequence[float] = ()) -> Array:
        """Compute the mean cost of a row at each threshold, given the cost of missing each class."""
        miss, false_alarm = (costs[self.positive], costs[1 - self.positive]) if len(costs) else (1, 1)
        unknown = 1 - self.positives - self.negatives
        return np.asarray(miss * (self.positives - self.hits) + false_alarm * self.false_alarms + unknown)

    def index(self, threshold: float) -> int:
        """Find the point that is nearest to a threshold."""
        return int(abs(self.thresholds - threshold).argmin())

    def threshold_of(self, costs: Sequence[float]) -> float:
        """Compute the threshold at which a model with these costs decides."""
        return threshold_from_costs(costs, self.positive)

    def costs_of(self, threshold: float) -> tuple[float, float]:
        """Compute the costs, in the order of the labels, that decide at this threshold. The smaller is 1."""
        return costs_from_threshold(threshold, self.positive)


def trace_thresholds(y_true: Array, probabilities: Array, positive: int, weights: Array | None) -> ThresholdCurve:
    """Compute the curve from two classes' probabilities, (rows, 2), in one pass over the rows."""
    n_exceeded = np.searchsorted(_THRESHOLDS, probabilities[:, positive])
    # The columns are the unknown classes, the first class and the second.
    counts = np.bincount(3 * n_exceeded + y_true + 1, weights, 3 * (len(_THRESHOLDS) + 1)).reshape(-1, 3)
    shares = counts[::-1].cumsum(axis=0)[::-1] / counts.sum()
    unknown, positives, negatives = shares[:, [0, 1 + positive, 2 - positive]].T
    return ThresholdCurve(positive, _THRESHOLDS, positives[1:], negatives[1:], positives[0], negatives[0], unknown[1:])
