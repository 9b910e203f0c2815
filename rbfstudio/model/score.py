"""How well predictions match the truth, beside a guess that ignores the inputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rbfstudio.data.examples import Target
from rbfstudio.data.fields import figure
from rbfstudio.errors import StudioError, counted
from rbfstudio.plugin.types import Array, Task


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """`truth`, `predicted` and the baseline's `guessed` hold places in the labels, or (rows, targets) of numbers.

    `rows` are their places in the table. `on` says which they are: held out from training, in so many `folds`; the
    training rows themselves; or rows given to `evaluate`. A class that the model does not know has the place −1.
    A `repetitive` table has so many rows with the same inputs that holding those out together changes the question.
    """

    target: Target
    on: Literal["held-out", "training", "given"]
    folds: int
    rows: Array
    truth: Array
    predicted: Array
    guessed: Array
    repetitive: bool = False

    @cached_property
    def accuracy(self) -> float:
        self._only_for("classification")
        return float((self.predicted == self.truth).mean())

    @cached_property
    def rmse(self) -> Any:
        """The root mean square error: a float, or an array with one for each of several targets."""
        self._only_for("regression")
        return self._per_target(np.sqrt(((self.predicted - self.truth) ** 2).mean(axis=0)))

    @cached_property
    def mae(self) -> Any:
        self._only_for("regression")
        return self._per_target(abs(self.predicted - self.truth).mean(axis=0))

    @cached_property
    def r2(self) -> Any:
        """The share of the truth's variance that is explained; 0 where it has none."""
        self._only_for("regression")
        variance = self.truth.var(axis=0)
        unexplained = np.divide(np.square(self.rmse), variance, out=np.ones_like(variance), where=variance > 0)
        return self._per_target(1 - unexplained)

    @cached_property
    def baseline(self) -> Any:
        """The accuracy of always guessing the commonest training class, or the RMSE of guessing the training mean."""
        if self.target.labels:
            return float((self.guessed == self.truth).mean())
        return self._per_target(np.sqrt(((self.guessed - self.truth) ** 2).mean(axis=0)))

    @cached_property
    def confusion(self) -> Array:
        """Counts of rows, (true class, predicted class)."""
        self._only_for("classification")
        n, known = len(self.target.labels), self.truth >= 0
        return np.bincount(self.truth[known] * n + self.predicted[known], minlength=n * n).reshape(n, n)

    @property
    def verdict(self) -> str:
        where = {
            "held-out": "held-out rows" + ", with repeated rows held out together" * self.repetitive,
            "training": f"the training rows, too few{' distinct' * self.repetitive} to hold any out",
            "given": counted(len(self.rows), "row"),
        }[self.on]
        return (
            f"{self.accuracy:.1%} correct on {where}"
            if self.target.labels
            else f"RMSE {self._figures(self.rmse)} on {where}"
        )

    @property
    def comparison(self) -> str:
        if self.target.labels:
            return f"always guessing the commonest: {self.baseline:.1%}"
        return f"always guessing the mean: {self._figures(self.baseline)}"

    def __str__(self) -> str:
        return f"{self.verdict} ({self.comparison})"

    def __repr__(self) -> str:
        return f"<Score {self}>"

    def details(self) -> list[tuple[str, ...]]:
        """A heading, then a line of figures for each class or each numeric target."""
        if self.target.labels:
            right, rows = self.confusion.diagonal(), self.confusion.sum(axis=1)
            lines = zip(self.target.outputs, rows, right, strict=True)
            return [("class", "rows", "correct"), *((c, f"{n:,}", f"{k / n:.1%}" if n else "") for c, n, k in lines)]
        figures = np.column_stack([self.rmse, self.mae, self.r2, self.baseline])
        body = ((name, *map(figure, line)) for name, line in zip(self.target.names, figures, strict=True))
        return [("target", "RMSE", "MAE", "R²", "baseline RMSE"), *body]

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, fit for JSON."""
        names = ("accuracy", "baseline", "confusion") if self.target.labels else ("rmse", "mae", "r2", "baseline")
        figures = {name: np.asarray(getattr(self, name)).tolist() for name in names}
        classes = {"classes": list(self.target.labels)} if self.target.labels else {}
        return {"task": self.target.task, "on": self.on, "rows": len(self.rows), **classes, **figures}

    def _only_for(self, task: Task) -> None:
        if self.target.task != task:
            raise StudioError(f"That figure is for {task}, and this is a score of {self.target.task}.")

    def _per_target(self, values: Array) -> Any:
        return float(values[0]) if len(values) == 1 else values

    def _figures(self, values: Any) -> str:
        if np.ndim(values) == 0:
            return figure(values)
        return ", ".join(f"{figure(value)} for {name}" for name, value in zip(self.target.names, values, strict=True))
