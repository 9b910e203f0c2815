"""A model's predictions beside the true values, with their metrics and text. The formulas are in metrics.py."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, counted, unknown_name_error
from rbfstudio.evaluation import metrics
from rbfstudio.model.schema import LARGEST
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

_SUMMARY_METRICS: dict[Task, tuple[str, ...]] = {
    "classification": (
        "accuracy",
        "confusion",
        "precision",
        "recall",
        "auc",
        "spread",
        "accuracy_interval",
        "baseline",
    ),
    "regression": ("rmse", "mae", "r2", "error_bound", "spread", "baseline"),
}
"""The properties of a score that its `summary` holds."""

_MAX_QUICK_OUTPUTS = 50_000
"""With more rows × outputs than this, computing the curves causes a noticeable delay."""

COVERAGE = 0.9
"""The share of new rows that `error_bound` holds for: nine in ten."""

WIDE_RANGE = 0.04
"""A range of shares that is wider than this is written in whole percents."""

_MIN_DOMINANT_SHARE = 0.85
"""If one class has this share of the rows, the others are rare, and accuracy says little about them."""


class LinearComparison(NamedTuple):
    """A linear model's `value` of a `metric` on the same rows, and whether the network did better (1) or worse (−1).

    The `outcome` is 0 if the difference is small, or may be chance.
    """

    metric: Literal["R²", "accuracy", "AUC"]
    value: float
    outcome: int


@dataclass(frozen=True, eq=False, repr=False)
class Score:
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
    groups, where, how
        As in `Folds`: each row's group, a name for the held-out rows, and how they were chosen.
    inputs, rises
        The names of the inputs, and their permutation importance, (inputs, targets).
    training_time, prediction_time
        The seconds to train once, and to predict one row.
    pure_error
        The standard deviation among repeated runs, for each target.
    new_clumps
        A second score, with whole clumps of similar rows held out.
    linear
        How a linear model did on the same folds, for each target.
    rises_of
        The error that `rises` are of. "error" is the RMSE or, in files from 0.2.0, the share of wrong classes.
    n_seen
        The number of rows of a test file that have the same inputs as a training row.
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
    where: str = ""
    how: str = ""
    inputs: Sequence[str] = ()
    rises: Array | None = None
    training_time: float = 0.0
    prediction_time: float = 0.0
    pure_error: Array | None = None
    new_clumps: "Score | None" = None
    linear: tuple[LinearComparison, ...] = ()
    rises_of: Literal["error", "log loss"] = "error"
    n_seen: int = 0

    @property
    def is_large(self) -> bool:
        """Whether computing its curves causes a noticeable delay."""
        return len(self.rows) * len(self.target.outputs) > _MAX_QUICK_OUTPUTS

    @cached
    def accuracy(self) -> float:
        """The share of the rows whose class is predicted correctly."""
        self._require_task("classification")
        return metrics.accuracy(self.truth, self.predicted)

    @cached
    def rmse(self) -> Any:
        """The root mean square error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.rmse(self.truth, self.predicted))

    @cached
    def mae(self) -> Any:
        """The mean absolute error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.mae(self.truth, self.predicted))

    @cached
    def r2(self) -> Any:
        """The share of the target's variance that is explained, or 0 if the target is constant."""
        self._require_task("regression")
        return self._unwrap_single(metrics.r2(self.truth, self.predicted))

    @cached
    def error_bound(self) -> Any:
        """The absolute error that nine new rows in ten stay within. With under nine rows, it is the largest error."""
        self._require_task("regression")
        return self._unwrap_single(metrics.error_bound(self.truth, self.predicted, COVERAGE))

    @cached
    def accuracy_interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the accuracy."""
        self._require_task("classification")
        return metrics.accuracy_interval(self.truth, self.predicted, self.groups)

    @cached
    def second_class(self) -> int | None:
        """The index of the second commonest class among the scored rows, if there is one and it has probabilities."""
        if self.probabilities is None:
            return None
        sizes = self.confusion.sum(axis=1)
        index = int(np.argsort(-sizes, kind="stable")[1])
        return index if sizes[index] else None

    @cached
    def second_class_auc(self) -> float:
        """The AUC of `second_class`, which is quicker to compute than that of every class."""
        return np.nan if self.second_class is None else metrics.auc(self.roc(self.target.labels[self.second_class]))

    @cached
    def rare_class(self) -> int | None:
        """The index of the class to look out for, if nearly all the rows are of another."""
        if self.second_class is None or self.confusion.sum(axis=1).max() < _MIN_DOMINANT_SHARE * len(self.rows):
            return None
        return self.second_class

    @cached
    def baseline(self) -> Any:
        """The accuracy of always guessing the commonest training class, or the RMSE of guessing the training mean."""
        if self.target.labels:
            return metrics.accuracy(self.truth, self.guessed)
        return self._unwrap_single(metrics.rmse(self.truth, self.guessed))

    @cached
    def confusion(self) -> Array:
        """The confusion matrix: counts of rows by (true class, predicted class)."""
        self._require_task("classification")
        return metrics.confusion_matrix(self.truth, self.predicted, len(self.target.labels))

    @cached
    def spread(self) -> Any:
        """One standard error of the accuracy or the RMSE."""
        if self.target.labels:
            return metrics.accuracy_standard_error(self.truth, self.predicted, self.groups)
        return self._unwrap_single(metrics.rmse_standard_error(self.truth, self.predicted, self.groups))

    @cached
    def precision(self) -> Array:
        """For each class, the share of its predictions that are correct, or NaN if it is never predicted."""
        self._require_task("classification")
        return metrics.precision(self.truth, self.predicted, len(self.target.labels))

    @cached
    def recall(self) -> Array:
        """For each class, the share of its rows that are predicted correctly, or NaN if it has no rows."""
        self._require_task("classification")
        return metrics.recall(self.truth, self.predicted, len(self.target.labels))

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
        return metrics.roc_curve(self.truth == index, self.probabilities[:, index])

    @cached
    def calibration(self) -> Array:
        """The calibration curve: (mean probability, observed frequency) in up to ten bins."""
        self._require_task("classification")
        if self.probabilities is None:
            return np.empty((0, 2))
        return metrics.calibration_curve(self.truth, self.probabilities)

    @cached
    def importance(self) -> dict[str, Any]:
        """Permutation importance, largest first: the rise in log loss or in RMSE when an input is shuffled."""
        if self.rises is None:
            return {}
        order = np.argsort(-self.rises[:, 0], kind="stable")
        return {self.inputs[i]: self._unwrap_single(self.rises[i]) for i in order}

    @cached
    def importance_shares(self) -> dict[str, float]:
        """Each input's share of the total importance, largest first. Several targets are scaled by their baselines."""
        if self.rises is None:
            return {}
        scale = 1 if self.target.labels else np.where(np.ravel(self.baseline) > 0, self.baseline, np.inf)
        totals = np.maximum(np.nan_to_num(self.rises / scale, posinf=0), 0).sum(axis=1)
        return {self.inputs[i]: float(totals[i] / (totals.sum() or 1)) for i in np.argsort(-totals, kind="stable")}

    @property
    def importance_label(self) -> str:
        """What the importance measures, for an axis or a heading."""
        if not self.target.labels:
            return "RMSE added when shuffled"
        return "log loss added when shuffled" if self.rises_of == "log loss" else "accuracy lost when shuffled"

    @property
    def headline(self) -> str:
        """The accuracy with its 95% interval, or the RMSE with its standard error. A training score has neither."""
        show_error = self.on != "training"
        if self.target.labels:
            error_text = f" ({format_percent_range(*self.accuracy_interval)})" if show_error else ""
            return f"{self.accuracy:.1%}{error_text} correct"
        texts = [format_number(value) for value in np.atleast_1d(self.rmse)]
        if show_error:
            errors = [format_number(float(f"{error:.2g}")) for error in np.ravel(self.spread)]
            texts = [f"{text} ± {error}" for text, error in zip(texts, errors, strict=True)]
        return f"RMSE {self._join_by_target(texts)}"

    @property
    def verdict(self) -> str:
        """The headline and the rows that it was measured on, as in "95.0% (90–98%) correct on held-out rows"."""
        text = f"{self.headline} on {self._describe_rows()}"
        return f"{text}; {self.new_clumps.verdict}" if self.new_clumps else text

    def _describe_rows(self) -> str:
        """Say which rows were scored, such as "held-out rows"."""
        if self.where:
            return self.where
        if self.on == "held-out":
            return "held-out rows, with repeated rows held out together" if self.repetitive else "held-out rows"
        if self.on == "training":
            too_few = "too few distinct" if self.repetitive else "too few"
            return f"the training rows, {too_few} to hold any out"
        return counted(len(self.rows), "row")

    @property
    def baseline_text(self) -> str:
        """The baseline as text, with the pure error if there is one."""
        if self.target.labels:
            return f"always guessing the commonest class: {self.baseline:.1%}"
        baselines = [format_number(value) for value in np.ravel(self.baseline)]
        text = f"always guessing the mean: {self._join_by_target(baselines)}"
        if self.pure_error is not None:
            pure_errors = [format_number(value) for value in self.pure_error]
            text += f"; pure error of repeated runs: {self._join_by_target(pure_errors)}"
        return text

    @property
    def method(self) -> str:
        """How the score was measured."""
        if self.on == "training":
            return "This shows how well the network fits rows that it has seen, not how well it predicts new ones."
        text = self.how
        if self.on == "held-out" and self.how:
            text += "; the network that is kept then learned from all the rows."
        if self.new_clumps:
            text += f" {self.new_clumps.how}."
        if self.target.labels:
            return f"{text} The range in brackets is a 95% confidence interval.".strip()
        return f"{text} RMSE is the root mean square error, given ± one standard error.".strip()

    def __str__(self) -> str:
        return f"{self.verdict} ({self.baseline_text})"

    def __repr__(self) -> str:
        return f"<Score {self}>"

    def details(self) -> list[tuple[str, ...]]:
        """Return a table of metrics as text: a heading, then a line for each class or numeric target."""
        if self.target.labels:
            columns = [
                _format_cells(self.precision, ".1%"),
                _format_cells(self.recall, ".1%"),
                _format_cells(self.auc, ".3f"),
            ]
            lines = zip(self.target.outputs, _format_cells(self.confusion.sum(axis=1), ","), *columns, strict=True)
            return [("class", "rows", "precision", "recall", "AUC"), *lines]
        values = np.column_stack([self.rmse, self.mae, self.r2, self.baseline])
        body = ((name, *map(format_number, line)) for name, line in zip(self.target.names, values, strict=True))
        return [("target", "RMSE", "MAE", "R²", "RMSE of guessing"), *body]

    def summary(self) -> dict[str, Any]:
        """Return the metrics as plain values that can be written as JSON."""
        values = {name: _to_json(getattr(self, name)) for name in _SUMMARY_METRICS[self.target.task]}
        if self.importance:
            values["importance"] = {name: _to_json(rise) for name, rise in self.importance.items()}
        if self.linear:
            values["linear"] = [comparison._asdict() for comparison in self.linear]
        if self.pure_error is not None:
            values["pure_error"] = _to_json(self._unwrap_single(self.pure_error))
        if self.new_clumps:
            values["new_clumps"] = self.new_clumps.summary()
        classes = {"classes": list(self.target.labels)} if self.target.labels else {}
        return {"task": self.target.task, "on": self.on, "rows": len(self.rows), **classes, **values}

    def _require_task(self, task: Task) -> None:
        if self.target.task != task:
            raise StudioError(f"That metric is only for {task}, but this score is for {self.target.task}.")

    def _unwrap_single(self, values: Array) -> Any:
        """Return a float if there is one target, and the array if there are several."""
        return float(values[0]) if len(values) == 1 else values

    def _join_by_target(self, texts: list[str]) -> str:
        """Join one text for each target, and name the targets if there are several."""
        if len(texts) == 1:
            return texts[0]
        return ", ".join(f"{text} for {name}" for name, text in zip(self.target.names, texts, strict=True))


def format_percent_range(low: float, high: float) -> str:
    """Write a range of shares as `72–78%`, rounded outwards. A narrow one gets a decimal."""
    decimals = 0 if high - low > WIDE_RANGE else 1
    steps = 100 * 10**decimals
    low, high = math.floor(round(low * steps, 6)), math.ceil(round(high * steps, 6))
    return "–".join("100" if end == steps else f"{end / 10**decimals:.{decimals}f}" for end in (low, high)) + "%"


def _format_cells(values: Array, style: str) -> list[str]:
    """Format each value for a table, with an empty cell for NaN."""
    return ["" if np.isnan(value) else format(value, style) for value in values]


def _to_json(values: Any) -> Any:
    """Convert numbers to plain Python values, with None for NaN and overflow, which JSON lacks."""
    return np.where(np.abs(values) <= LARGEST, values, np.array(None)).tolist()
