"""Plots of a model's score, as numbers and labels. The code that draws them chooses only the colours."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.model import Model
from rbfstudio.plugin.parameters import format_value
from rbfstudio.plugin.types import Array

# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind eyes.
CLASS_COLOURS = (
    "#2a8fd4",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#7f6fd0",
    "#999933",
    "#56c4e0",
    "#b0456f",
    "#8c96a5",
)

_MAX_POINTS = 2000
"""A longer series is downsampled to this many points."""

_MAX_ROC_CURVES = 10
"""Only the largest classes get a ROC curve, as there are only this many class colours."""


@dataclass(frozen=True, eq=False)
class Series:
    """One line, set of dots or set of bars in a chart.

    Attributes
    ----------
    style
        How it is drawn. "joined" is dots joined by lines, and "guide" is a reference line that marks the ideal.
    points
        The x and y of each point, (points, 2).
    place
        The index of the class that it stands for, if any. This chooses its colour.
    spread
        The size of each point's error bar: along x for bars, which are horizontal, and otherwise along y.
    """

    name: str
    style: Literal["line", "dots", "joined", "bars", "guide"]
    points: Array
    place: int | None = None
    spread: Array | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """A plot of one or more series.

    Attributes
    ----------
    x, y
        The labels of the axes.
    ticks
        Labels for the positions 0, 1, … of the bars, or along x. Empty if the axis is numeric.
    """

    title: str
    x: str
    y: str
    series: tuple[Series, ...]
    ticks: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        """Return the points of each series by name, as lists for JSON. Reference lines are left out."""
        return {series.name: series.points.tolist() for series in self.series if series.style != "guide"}


def build_charts(model: Model, score: Score | None, output: int = 0) -> list[Chart]:
    """Build every chart for which the model and its score have data.

    Parameters
    ----------
    model
        The model, which supplies the training curve.
    score
        Its score, which supplies all the other charts.
    output
        Which target to plot, if there are several numeric ones.

    Returns
    -------
    list[Chart]
        ROC and calibration, or predicted against actual and residuals; then importance and the training curve.
    """
    result = []
    if score:
        if score.target.labels:
            result += _build_classification_charts(score)
        else:
            result += _build_regression_charts(score, output)
        if score.rises is not None:
            order = np.argsort(-score.rises[:, output], kind="stable")
            importances = score.rises[order, output] * (100 if score.target.labels else 1)
            bars = Series("importance", "bars", np.column_stack([importances, np.arange(len(order))]))
            label = "accuracy lost (%)" if score.target.labels else "RMSE added"
            result.append(Chart("Importance", label, "", (bars,), tuple(score.inputs[i] for i in order)))
    lines = []
    for column, name in ((1, "training"), (2, "validation")):
        curve = model.curve[:, [0, column]]
        points = _downsample(curve[np.isfinite(curve[:, 1])])
        if len(points) > 1:
            lines.append(Series(name, "line", points))
    if lines:
        result.append(Chart("Training curve", "passes over the rows", "loss", tuple(lines)))
    return result


def _build_classification_charts(score: Score) -> list[Chart]:
    """Build the ROC curves and the calibration curve."""
    target, diagonal = score.target, _make_guide((0, 0), (1, 1))
    class_sizes = score.confusion.sum(axis=1)
    largest_classes = np.sort(np.argsort(-class_sizes, kind="stable")[:_MAX_ROC_CURVES]).tolist()
    curves = [Series(target.outputs[i], "line", _downsample(score.roc(target.labels[i])), i) for i in largest_classes]
    curves = [curve for curve in curves if len(curve.points)]
    result = []
    if curves:
        result.append(Chart("ROC", "false positive rate", "recall", (diagonal, *curves)))
    if len(score.calibration):
        points = Series("calibration", "joined", score.calibration)
        result.append(Chart("Calibration", "predicted probability", "observed frequency", (diagonal, points)))
    return result


def _build_regression_charts(score: Score, output: int) -> list[Chart]:
    """Build the plot of predicted against actual values, and the plot of residuals."""
    name = score.target.names[output]
    y_true, y_pred = _downsample(np.column_stack([score.truth[:, output], score.predicted[:, output]])).T
    diagonal = _make_guide((y_true.min(), y_true.min()), (y_true.max(), y_true.max()))
    predictions = Series("rows", "dots", np.column_stack([y_true, y_pred]))
    zero_line = _make_guide((y_pred.min(), 0), (y_pred.max(), 0))
    residuals = Series("rows", "dots", np.column_stack([y_pred, y_true - y_pred]))
    return [
        Chart("Predicted against actual", f"actual {name}", "predicted", (diagonal, predictions)),
        Chart("Residuals", f"predicted {name}", "residual", (zero_line, residuals)),
    ]


def _make_guide(start: tuple[float, ...], end: tuple[float, ...]) -> Series:
    """Make a straight reference line between two points."""
    return Series("ideal", "guide", np.array([start, end], float))


def _downsample(points: Array) -> Array:
    """Keep at most `_MAX_POINTS` evenly spaced points, including the first and the last."""
    return points.take(np.linspace(0, len(points) - 1, min(len(points), _MAX_POINTS)).round().astype(int), axis=0)


def build_trials_chart(trials: Trials) -> Chart:
    """Plot the score, with error bars, against the setting that was varied.

    Numeric settings are sorted and joined by a line. If there are several targets, the first is plotted.
    """
    is_numeric = all(isinstance(value, Real) for value in trials.scores)
    values = sorted(trials.scores) if is_numeric else list(trials.scores)
    scores = [trials.scores[value] for value in values]
    if scores[0].target.labels:
        label, metrics, factor = "correct (%)", [score.accuracy for score in scores], 100
    else:
        label, metrics, factor = "RMSE", [score.rmse for score in scores], 1
    means = factor * np.array([np.ravel(metric)[0] for metric in metrics])
    errors = factor * np.array([np.ravel(score.spread)[0] for score in scores])
    points = np.column_stack([np.arange(len(values)), means])
    series = Series("score", "joined" if is_numeric else "dots", points, spread=errors)
    return Chart("Score", trials.varied, label, (series,), tuple(map(format_value, values)))
