"""A model's predictions beside the true values, with their metrics and text. The formulas are in metrics.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, counted, unknown_name_error
from rbfstudio.evaluation import metrics
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

_SUMMARY_METRICS: dict[Task, tuple[str, ...]] = {
    "classification": ("accuracy", "confusion", "precision", "recall", "auc", "spread", "baseline"),
    "regression": ("rmse", "mae", "r2", "spread", "baseline"),
}
"""The properties of a score that its `summary` holds."""

_MAX_QUICK_OUTPUTS = 50_000
"""With more rows × outputs than this, computing the curves causes a noticeable delay."""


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
        """Permutation importance, largest first: the fall in accuracy or rise in RMSE when an input is shuffled."""
        if self.rises is None:
            return {}
        order = np.argsort(-self.rises[:, 0], kind="stable")
        return {self.inputs[i]: self._unwrap_single(self.rises[i]) for i in order}

    @property
    def headline(self) -> str:
        """The accuracy or RMSE as text, with its standard error unless the score is on the training rows."""
        show_error = self.on != "training"
        if self.target.labels:
            error_text = f" ± {self.spread:.1%}" if show_error else ""
            return f"{self.accuracy:.1%}{error_text} correct"
        texts = [format_number(value) for value in np.atleast_1d(self.rmse)]
        if show_error:
            errors = [format_number(float(f"{error:.2g}")) for error in np.ravel(self.spread)]
            texts = [f"{text} ± {error}" for text, error in zip(texts, errors, strict=True)]
        return f"RMSE {self._join_by_target(texts)}"

    @property
    def verdict(self) -> str:
        """The headline and the rows that it was measured on, as in "95.0% ± 1.8% correct on held-out rows"."""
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
            return f"always guessing the commonest: {self.baseline:.1%}"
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
            return "This shows how well the network fits, not how well it predicts."
        text = self.how
        if self.on == "held-out" and self.how:
            text += "; the network that is kept then learned from all the rows."
        if self.new_clumps:
            text += f" {self.new_clumps.how}: {self.new_clumps.headline}."
        return f"{text} ± is one standard error.".strip()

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
        return [("target", "RMSE", "MAE", "R²", "baseline RMSE"), *body]

    def summary(self) -> dict[str, Any]:
        """Return the metrics as plain values that can be written as JSON."""
        values = {name: _to_json(getattr(self, name)) for name in _SUMMARY_METRICS[self.target.task]}
        if self.importance:
            values["importance"] = {name: _to_json(rise) for name, rise in self.importance.items()}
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


def _format_cells(values: Array, style: str) -> list[str]:
    """Format each value for a table, with an empty cell for NaN."""
    return ["" if np.isnan(value) else format(value, style) for value in values]


def _to_json(values: Any) -> Any:
    """Convert numbers to plain Python values, with None for NaN, which JSON lacks."""
    return np.where(np.isnan(values), np.array(None), values).tolist()
