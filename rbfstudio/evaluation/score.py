"""How well predictions match the truth, beside a guess that ignores the inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rbfstudio.data.fields import figure
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, counted, unknown
from rbfstudio.evaluation import metrics
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

Answer = Callable[[Array], tuple[Array, Array | None]]
"""From rows' values to answers in the form of the truth, and the classes' probabilities if there are any."""


def losses(predicted: Array, truth: Array) -> Array:
    """1 for a wrong class, or the squared error: (rows, targets)."""
    return np.asarray((predicted != truth)[:, None] * 1.0 if truth.ndim == 1 else (predicted - truth) ** 2)


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """`truth`, `predicted` and the baseline's `guessed` hold places in the labels, or (rows, targets) of numbers.

    `rows` are their places in the table. `on` says which they are: held out from training, in so many `folds`; those
    of a test file; the training rows; or rows given to `evaluate`. A class that the model does not know is −1.
    A `repetitive` table has so many rows with the same inputs that holding those out together changes the question.
    `groups`, `where` and `how` are those of the folds, and `rises` is the importance of `inputs`, (inputs, targets).
    The times are in seconds: for one training, and to predict one row.
    `pure_error` is how much repeated runs differ, for each target. `new_clumps` has whole clumps held out.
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
    def large(self) -> bool:
        """Whether its curves take long enough to be noticed."""
        return len(self.rows) * len(self.target.outputs) > 50_000

    @cached
    def accuracy(self) -> float:
        self._only_for("classification")
        return float((self.predicted == self.truth).mean())

    @cached
    def rmse(self) -> Any:
        """The root mean square error: a float, or an array with one for each of several targets."""
        self._only_for("regression")
        return self._per_target(np.sqrt(((self.predicted - self.truth) ** 2).mean(axis=0)))

    @cached
    def mae(self) -> Any:
        self._only_for("regression")
        return self._per_target(abs(self.predicted - self.truth).mean(axis=0))

    @cached
    def r2(self) -> Any:
        """The share of the truth's variance that is explained; 0 where it has none."""
        self._only_for("regression")
        variance = self.truth.var(axis=0)
        unexplained = np.divide(np.square(self.rmse), variance, out=np.ones_like(variance), where=variance > 0)
        return self._per_target(1 - unexplained)

    @cached
    def baseline(self) -> Any:
        """The accuracy of always guessing the commonest training class, or the RMSE of guessing the training mean."""
        if self.target.labels:
            return float((self.guessed == self.truth).mean())
        return self._per_target(np.sqrt(((self.guessed - self.truth) ** 2).mean(axis=0)))

    @cached
    def confusion(self) -> Array:
        """Counts of rows, (true class, predicted class)."""
        self._only_for("classification")
        n, known = len(self.target.labels), self.truth >= 0
        return np.bincount(self.truth[known] * n + self.predicted[known], minlength=n * n).reshape(n, n)

    @cached
    def spread(self) -> Any:
        """One standard error of the accuracy or the RMSE."""
        error = metrics.standard_error(losses(self.predicted, self.truth), self.groups)
        if self.target.labels:  # No mistake in n rows still leaves this much doubt, by Wilson's interval.
            return max(float(error[0]), 1 / (len(self.rows) + 1))
        return self._per_target(error / np.maximum(2 * np.atleast_1d(self.rmse), 1e-300))

    @cached
    def precision(self) -> Array:
        """For each class, the share of the rows put in it that belong there; NaN if none were."""
        return _shares(self.confusion.diagonal(), np.bincount(self.predicted, minlength=len(self.confusion)))

    @cached
    def recall(self) -> Array:
        """For each class, the share of its rows that were found; NaN if it has none."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @cached
    def auc(self) -> Array:
        """For each class against the rest, the area under its ROC curve; NaN where that has no points."""
        self._only_for("classification")
        curves = map(self.roc, self.target.labels)
        return np.array([np.trapezoid(curve[:, 1], curve[:, 0]) if len(curve) else np.nan for curve in curves])

    def roc(self, label: str | float | bool) -> Array:
        """(false positive rate, true positive rate) for one class against the rest."""
        self._only_for("classification")
        if label not in self.target.labels:
            raise unknown("class", label, self.target.outputs)
        place = self.target.labels.index(label)
        if self.probabilities is None:
            return np.empty((0, 2))
        return metrics.roc(self.probabilities[:, place], self.truth == place)

    @cached
    def calibration(self) -> Array:
        """(probability given, share that came true) for each tenth of the probabilities."""
        self._only_for("classification")
        return np.empty((0, 2)) if self.probabilities is None else metrics.reliability(self.probabilities, self.truth)

    @cached
    def importance(self) -> dict[str, Any]:
        """The fall in accuracy, or the rise in RMSE, when each input is shuffled; the largest first."""
        if self.rises is None:
            return {}
        return {self.inputs[i]: self._per_target(self.rises[i]) for i in np.argsort(-self.rises[:, 0], kind="stable")}

    @property
    def headline(self) -> str:
        """The score with its spread, which on the training rows would mean nothing."""
        figures = np.atleast_1d(self.accuracy if self.target.labels else self.rmse)
        texts = [f"{value:.1%}" if self.target.labels else figure(value) for value in figures]
        if self.on != "training":
            spreads = [f"{s:.1%}" if self.target.labels else figure(float(f"{s:.2g}")) for s in np.ravel(self.spread)]
            texts = [f"{text} ± {spread}" for text, spread in zip(texts, spreads, strict=True)]
        return f"{texts[0]} correct" if self.target.labels else f"RMSE {self._named(texts)}"

    @property
    def verdict(self) -> str:
        where = {
            "held-out": "held-out rows" + ", with repeated rows held out together" * self.repetitive,
            "training": f"the training rows, too few{' distinct' * self.repetitive} to hold any out",
        }.get(self.on, counted(len(self.rows), "row"))
        verdict = f"{self.headline} on {self.where or where}"
        return f"{verdict}; {self.new_clumps.verdict}" if self.new_clumps else verdict

    @property
    def comparison(self) -> str:
        if self.target.labels:
            return f"always guessing the commonest: {self.baseline:.1%}"
        text = f"always guessing the mean: {self._named([figure(value) for value in np.ravel(self.baseline)])}"
        if self.pure_error is not None:
            text += f"; pure error of repeated runs: {self._named([figure(value) for value in self.pure_error])}"
        return text

    @property
    def method(self) -> str:
        """How the score was measured."""
        if self.on == "training":
            return "This shows how well the network fits, not how well it predicts."
        kept = (
            "; the network that is kept then learned from all the rows." if self.on == "held-out" and self.how else ""
        )
        clumps = f" {self.new_clumps.how}: {self.new_clumps.headline}." if self.new_clumps else ""
        return f"{self.how}{kept}{clumps} ± is one standard error.".strip()

    def __str__(self) -> str:
        return f"{self.verdict} ({self.comparison})"

    def __repr__(self) -> str:
        return f"<Score {self}>"

    def details(self) -> list[tuple[str, ...]]:
        """A heading, then a line of figures for each class or each numeric target."""
        if self.target.labels:
            shown = [_texts(self.precision, ".1%"), _texts(self.recall, ".1%"), _texts(self.auc, ".3f")]
            lines = zip(self.target.outputs, _texts(self.confusion.sum(axis=1), ","), *shown, strict=True)
            return [("class", "rows", "precision", "recall", "AUC"), *lines]
        figures = np.column_stack([self.rmse, self.mae, self.r2, self.baseline])
        body = ((name, *map(figure, line)) for name, line in zip(self.target.names, figures, strict=True))
        return [("target", "RMSE", "MAE", "R²", "baseline RMSE"), *body]

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, fit for JSON."""
        names = ("accuracy", "confusion", "precision", "recall", "auc") if self.target.labels else ("rmse", "mae", "r2")
        figures = {name: _plain(getattr(self, name)) for name in (*names, "spread", "baseline")}
        if self.importance:
            figures["importance"] = {name: _plain(rise) for name, rise in self.importance.items()}
        if self.pure_error is not None:
            figures["pure_error"] = _plain(self._per_target(self.pure_error))
        if self.new_clumps:
            figures["new_clumps"] = self.new_clumps.summary()
        classes = {"classes": list(self.target.labels)} if self.target.labels else {}
        return {"task": self.target.task, "on": self.on, "rows": len(self.rows), **classes, **figures}

    def _only_for(self, task: Task) -> None:
        if self.target.task != task:
            raise StudioError(f"That figure is for {task}, and this is a score of {self.target.task}.")

    def _per_target(self, values: Array) -> Any:
        return float(values[0]) if len(values) == 1 else values

    def _named(self, texts: list[str]) -> str:
        if len(texts) == 1:
            return texts[0]
        return ", ".join(f"{text} for {name}" for name, text in zip(self.target.names, texts, strict=True))


def _shares(parts: Array, wholes: Array) -> Array:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan))


def _texts(values: Array, style: str) -> list[str]:
    return ["" if np.isnan(value) else format(value, style) for value in values]


def _plain(values: Any) -> Any:
    """JSON has no NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()
