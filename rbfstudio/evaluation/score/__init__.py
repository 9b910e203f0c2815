"""A model's score: its predictions with their metrics, how they were made, and all that as text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.errors import StudioError, counted
from rbfstudio.evaluation.score import text
from rbfstudio.evaluation.score.coverage import Coverage
from rbfstudio.evaluation.score.criteria import Estimate, estimate
from rbfstudio.evaluation.score.predictions import COVERAGE, Predictions
from rbfstudio.evaluation.score.significance import LinearComparison, compare_with_linear
from rbfstudio.model.decisions import Costs, choose_classes, order_costs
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

_COST_METRICS = ("costs", "cost", "baseline_cost")
"""The properties that it also holds if there are costs."""


@dataclass(frozen=True, eq=False, repr=False)
class Score(Predictions):
    """How well a model predicts some rows. The rows and the metrics are those of `Predictions`.

    Attributes
    ----------
    where, how
        As in `Folds`: a name for the held-out rows, and how they were chosen.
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
    intervals
        How the prediction intervals did at each of several levels, if the model has any.
    linear_probabilities
        The linear model's probabilities for the same rows, so that it can be compared at other costs.
    """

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
    intervals: tuple[Coverage, ...] = ()
    linear_probabilities: Array | None = None

    def with_costs(self, costs: Costs) -> "Score":
        """Score the decisions that other costs would give, from the same probabilities.

        Parameters
        ----------
        costs
            The cost of missing each class, as for `Model.with_costs`. None makes all mistakes cost the same.

        Returns
        -------
        Score
            What cross-validation with those costs would give. Nothing is trained again.
        """
        self._require_task("classification")
        if self.probabilities is None:
            raise StudioError("This score has no probabilities, so it cannot be decided again.")
        ordered = order_costs(costs, self.target)
        score = replace(
            self,
            costs=() if ordered is None else tuple(ordered.tolist()),
            predicted=choose_classes(self.probabilities, ordered),
            new_clumps=self.new_clumps and self.new_clumps.with_costs(ordered),
        )
        if self.linear_probabilities is not None:
            return replace(score, linear=compare_with_linear(score, self.linear_probabilities))
        return score if score.costs == self.costs else replace(score, linear=())

    @cached
    def estimate(self) -> Estimate:
        """The value of the `criterion`, with its range."""
        return estimate(self, self.criterion)

    @property
    def coverage(self) -> Coverage | None:
        """How the 90% intervals did, if the model has any."""
        return next((coverage for coverage in self.intervals if coverage.level == COVERAGE), None)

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

    @cached
    def headline(self) -> str:
        """The `criterion` with its range. A training score has no range."""
        return text.format_headline(self, self.criterion)

    @property
    def verdict(self) -> str:
        """The headline and the rows that it was measured on, as in "95.0% (90–98%) correct on held-out rows"."""
        own = f"{self.headline} on {self._describe_rows()}"
        return f"{own}; {self.new_clumps.verdict}" if self.new_clumps else own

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
        baseline = text.format_baseline(self, self.criterion)
        if self.pure_error is None:
            return baseline
        return f"{baseline}; pure error of repeated runs: {text.join_by_target(self, self.pure_error)}"

    @property
    def coverage_text(self) -> str:
        """The record of the 90% intervals as a sentence, or nothing if the model has none."""
        return text.describe_coverage(self, self.coverage) if self.coverage else ""

    @property
    def method(self) -> str:
        """How the score was measured."""
        if self.on == "training":
            return "This shows how well the network fits rows that it has seen, not how well it predicts new ones."
        how = self.how
        if self.on == "held-out" and how:
            how += "; the network that is kept then learned from all the rows."
        clumps = f"{self.new_clumps.how}." if self.new_clumps else ""
        weights = "" if self.weights is None else "Each row counts by its weight, except in counts of rows."
        return " ".join(filter(None, (how, clumps, weights, text.EXPLANATIONS[self.criterion])))

    def __str__(self) -> str:
        return f"{self.verdict} ({self.baseline_text})"

    def __repr__(self) -> str:
        return f"<Score {self}>"

    def details(self) -> list[tuple[str, ...]]:
        """Return a table of metrics as text: a heading, then a line for each class or numeric target."""
        if self.target.labels:
            columns = {
                "class": list(self.target.outputs),
                "rows": _format_cells(self.confusion.sum(axis=1), ","),
                "precision": _format_cells(self.precision, ".1%"),
                "recall": _format_cells(self.recall, ".1%"),
                "AUC": _format_cells(self.auc, ".3f"),
            }
            if self.costs:
                columns["cost of a miss"] = list(map(text.format_cost, self.costs))
        else:
            numbers = {"RMSE": self.rmse, "MAE": self.mae, "R²": self.r2, "RMSE of guessing": self.baseline}
            columns = {"target": list(self.target.names)}
            columns |= {name: list(map(format_number, np.ravel(values))) for name, values in numbers.items()}
            if coverage := self.coverage:
                columns[f"{coverage.level:.0%} intervals held"] = _format_cells(np.array(coverage.held), ".1%")
                columns["median width"] = list(map(format_number, coverage.width))
        return [tuple(columns), *zip(*columns.values(), strict=True)]

    def summary(self) -> dict[str, Any]:
        """Return the metrics as plain values that can be written as JSON."""
        names = _SUMMARY_METRICS[self.target.task] + (_COST_METRICS if self.costs else ())
        values = {name: _to_json(getattr(self, name)) for name in names}
        if self.weights is not None:
            values["weighted"] = True
        if self.intervals:
            values["intervals"] = [
                {"level": level, "held": _to_json(self._unwrap_single(np.array(held)))}
                | {"width": _to_json(self._unwrap_single(np.array(width)))}
                for level, held, _, width in self.intervals
            ]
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


def _format_cells(values: Array, style: str) -> list[str]:
    """Format each value for a table, with an empty cell for NaN."""
    return ["" if np.isnan(value) else format(value, style) for value in values]


def _to_json(values: Any) -> Any:
    """Convert numbers to plain Python values, with None for NaN and overflow, which JSON lacks."""
    return np.where(np.abs(values) <= LARGEST, values, np.array(None)).tolist()
