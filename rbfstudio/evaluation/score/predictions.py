"""Predictions beside the true values, and the metrics that follow from them. The formulas are in metrics.py."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.score.decisions import ThresholdCurve, trace_thresholds
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

Criterion = Literal["RMSE", "accuracy", "AUC", "cost"]

_MAX_QUICK_OUTPUTS = 50_000
"""With more rows × outputs than this, computing the curves causes a noticeable delay."""

COVERAGE = 0.9
"""The share of new rows that `error_bound` holds for: nine in ten."""

_MIN_DOMINANT_SHARE = 0.85
"""If one class has this share of the rows, the others are rare, and accuracy says little about them."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """The predictions for some rows, their true values, and the metrics that follow from them.

    A regression metric is a float, or an array with one value for each of several targets.

    Attributes
    ----------
    on
        Which rows were scored: held-out rows, a test file, the training rows, or rows given to `evaluate`.
    folds
        The number of folds that were held out.
    rows
        The indices of the scored rows in the table.
    truth, predicted, guessed
        The true values, the model's predictions and the baseline's: (rows,) indices into the labels, or
        (rows, targets) numbers. A class that the model does not know is −1.
    repetitive
        Whether so many rows have the same inputs that holding them out together changes what the score means.
    probabilities
        The predicted probabilities, (rows, classes), if the model gives any.
    groups
        Each row's group. The rows of one group are not independent.
    weights
        Each row's weight, or None if all count equally.
    costs
        The cost of missing each class, or nothing if all mistakes cost the same.
    """

    target: Target
    on: Literal["held-out", "test", "training", "given"]
    folds: int
    rows: Array
    truth: Array
    predicted: Array
    guessed: Array
    repetitive: bool = False
    probabilities: Array | None = None
    groups: Array | None = None
    weights: Array | None = field(default=None, kw_only=True)
    costs: tuple[float, ...] = field(default=(), kw_only=True)

    @property
    def criterion(self) -> Criterion:
        """The metric that leads. It depends on the rows and the costs, and not on how well they are predicted."""
        if not self.target.labels:
            return "RMSE"
        if self.costs:
            return "cost"
        return "accuracy" if self.rare_class is None else "AUC"

    @property
    def is_large(self) -> bool:
        """Whether computing its curves causes a noticeable delay."""
        return len(self.rows) * len(self.target.outputs) > _MAX_QUICK_OUTPUTS

    @cached
    def accuracy(self) -> float:
        """The share of the rows whose class is predicted correctly."""
        self._require_task("classification")
        return metrics.accuracy(self.truth, self.predicted, self.weights)

    @cached
    def rmse(self) -> Any:
        """The root mean square error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.rmse(self.truth, self.predicted, self.weights))

    @cached
    def mae(self) -> Any:
        """The mean absolute error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.mae(self.truth, self.predicted, self.weights))

    @cached
    def r2(self) -> Any:
        """The share of the target's variance that is explained, or 0 if the target is constant."""
        self._require_task("regression")
        return self._unwrap_single(metrics.r2(self.truth, self.predicted, self.weights))

    @cached
    def error_bound(self) -> Any:
        """The absolute error that nine new rows in ten stay within. With under nine rows, it is the largest error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.error_bound(self.truth, self.predicted, COVERAGE, self.weights))

    @cached
    def accuracy_interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the accuracy."""
        self._require_task("classification")
        return metrics.accuracy_interval(self.truth, self.predicted, self.groups, self.weights)

    @cached
    def class_shares(self) -> Array:
        """The share of the scored rows that is of each class."""
        total = len(self.rows) if self.weights is None else self.weights.sum()
        return metrics.sum_by_class(self.truth, len(self.target.labels), self.weights) / total

    @cached
    def second_class(self) -> int | None:
        """The index of the second commonest class among the scored rows, if there is one and it has probabilities."""
        if self.probabilities is None:
            return None
        sizes = self.class_shares
        index = int(np.argsort(-sizes, kind="stable")[1])
        return index if sizes[index] else None

    @cached
    def second_class_auc(self) -> float:
        """The AUC of `second_class`, which is quicker to compute than that of every class."""
        return np.nan if self.second_class is None else metrics.auc(self.roc(self.target.labels[self.second_class]))

    @cached
    def rare_class(self) -> int | None:
        """The index of the class to look out for, if nearly all the rows are of another."""
        if self.second_class is None or self.class_shares.max() < _MIN_DOMINANT_SHARE:
            return None
        return self.second_class

    @cached
    def baseline(self) -> Any:
        """The accuracy of always guessing the commonest training class, or the RMSE of guessing the training mean."""
        if self.target.labels:
            return metrics.accuracy(self.truth, self.guessed, self.weights)
        return self._unwrap_single(metrics.rmse(self.truth, self.guessed, self.weights))

    @cached
    def confusion(self) -> Array:
        """The confusion matrix: counts of rows by (true class, predicted class), whatever their weights."""
        self._require_task("classification")
        return metrics.confusion_matrix(self.truth, self.predicted, len(self.target.labels))

    @cached
    def spread(self) -> Any:
        """One standard error of the accuracy or the RMSE."""
        if self.target.labels:
            return metrics.accuracy_standard_error(self.truth, self.predicted, self.groups, self.weights)
        return self._unwrap_single(metrics.rmse_standard_error(self.truth, self.predicted, self.groups, self.weights))

    @cached
    def precision(self) -> Array:
        """For each class, the share of its predictions that are correct, or NaN if it is never predicted."""
        self._require_task("classification")
        return metrics.precision(self.truth, self.predicted, len(self.target.labels), self.weights)

    @cached
    def recall(self) -> Array:
        """For each class, the share of its rows that are predicted correctly, or NaN if it has no rows."""
        self._require_task("classification")
        return metrics.recall(self.truth, self.predicted, len(self.target.labels), self.weights)

    @cached
    def auc(self) -> Array:
        """For each class against the rest, the area under its ROC curve; NaN where that has no points."""
        self._require_task("classification")
        return np.array([metrics.auc(self.roc(label)) for label in self.target.labels])

    def roc(self, label: str | float | bool) -> Array:
        """Compute the ROC curve of one class against the rest, as (false, true) positive rates."""
        self._require_task("classification")
        if label not in self.target.labels:
            raise unknown_name_error("class", label, self.target.outputs)
        index = self.target.labels.index(label)
        if self.probabilities is None:
            return np.empty((0, 2))
        return metrics.roc_curve(self.truth == index, self.probabilities[:, index], self.weights)

    @cached
    def calibration(self) -> Array:
        """The calibration curve: (mean probability, observed frequency) in up to ten bins."""
        self._require_task("classification")
        if self.probabilities is None:
            return np.empty((0, 2))
        return metrics.calibration_curve(self.truth, self.probabilities, self.weights)

    @cached
    def cost(self) -> float:
        """The mean cost of a row. Without costs, it is the share of the rows that are wrong."""
        self._require_task("classification")
        return float(np.average(metrics.row_losses(self.truth, self.predicted, self.costs)[:, 0], weights=self.weights))

    @cached
    def cheapest_class(self) -> int:
        """The index of the class that costs least to predict for every scored row."""
        self._require_task("classification")
        return int(np.argmax(self.class_shares * (self.costs or 1)))

    @cached
    def baseline_cost(self) -> float:
        """The mean cost of a row if `cheapest_class` is always predicted."""
        losses = metrics.row_losses(self.truth, np.array(self.cheapest_class), self.costs)
        return float(np.average(losses[:, 0], weights=self.weights))

    @cached
    def positive_class(self) -> int:
        """The index of the class to catch: a rare one, or else the dearest to miss, and the rarest among equals."""
        self._require_task("classification")
        shares = self.class_shares
        if self.rare_class is not None and len(shares) == 2:
            return self.rare_class
        return int(np.lexsort([shares, -np.array(self.costs or np.ones(len(shares))), shares == 0])[0])

    @cached
    def threshold_curve(self) -> ThresholdCurve | None:
        """What each threshold on the rarer class would catch and cost. It needs two classes, both among the rows."""
        if self.probabilities is None or len(self.target.labels) != 2 or self.second_class is None:
            return None
        return trace_thresholds(self.truth, self.probabilities, self.second_class, self.weights)

    def _require_task(self, task: Task) -> None:
        if self.target.task != task:
            raise StudioError(f"That metric is only for {task}, but this score is for {self.target.task}.")

    def _unwrap_single(self, values: Array) -> Any:
        """Return a float if there is one target, and the array if there are several."""
        return float(values[0]) if len(values) == 1 else values
