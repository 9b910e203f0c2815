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
        "mark" is one point that is picked out, with the series's name as its label.
    points
        The x and y of each point, (points, 2).
    place
        The index of the class that it stands for, if any. This chooses its colour.
    spread
        How far each point's error bar reaches along y: (points,), or (points, 2) for below and above.
    """

    name: str
    style: Literal["line", "dots", "joined", "bars", "guide", "mark"]
    points: Array
    place: int | None = None
    spread: Array | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """A plot of one or more series.

    Attributes
    ----------
    title
        The plot's usual name in the field, such as "ROC". It is also its key in JSON.
    x, y
        The labels of the axes.
    ticks
        Labels for the positions 0, 1, … of the bars, or along x. Empty if the axis is numeric.
    heading, caption
        What it shows in plain words, and how to read it. The caption says which rows were plotted.
    """

    title: str
    x: str
    y: str
    series: tuple[Series, ...]
    ticks: tuple[str, ...] = ()
    heading: str = ""
    caption: str = ""

    def summary(self) -> dict[str, Any]:
        """Return the points of each series by name, as lists for JSON. Reference lines and marks are left out."""
        return {each.name: each.points.tolist() for each in self.series if each.style not in ("guide", "mark")}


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
            result.append(_build_importance_chart(score, score.rises[:, output]))
    return result + _build_learning_curve(model.curve)


def name_scored_rows(score: Score) -> str:
    """Say in a few words which rows a score is of, such as "held-out rows"."""
    return "given rows" if score.on == "given" else f"{score.on} rows"


def _build_importance_chart(score: Score, rises: Array) -> Chart:
    """Build the bars of permutation importance, the longest first."""
    order = np.argsort(-rises, kind="stable")
    bars = Series("importance", "bars", np.column_stack([rises[order], np.arange(len(order))]))
    caption = f"How much worse the {name_scored_rows(score)} are predicted when one input's values are shuffled."
    names = tuple(score.inputs[i] for i in order)
    return Chart("Importance", score.importance_label, "", (bars,), names, "Which inputs matter", caption)


def _build_learning_curve(curve: Array) -> list[Chart]:
    """Build the learning curve, if there is one. Training keeps the pass with the least validation loss."""
    series = []
    for column, name in ((1, "training"), (2, "validation")):
        points = curve[np.isfinite(curve[:, column])][:, [0, column]]
        if len(points) > 1:
            series.append(Series(name, "line", _downsample(points)))
            if name == "validation":
                kept = points[points[:, 1].argmin()]
                series.append(Series(f"kept: pass {kept[0]:,.0f}", "mark", kept[None]))
    caption = "The error on training rows, and on validation rows that were set aside to choose when to stop."
    chart = Chart("Training curve", "passes over the rows", "loss", tuple(series), (), "How it learned", caption)
    return [chart] if series else []


def _build_classification_charts(score: Score) -> list[Chart]:
    """Build the ROC curves and the calibration curve."""
    target, diagonal = score.target, _make_guide((0, 0), (1, 1))
    class_sizes = score.confusion.sum(axis=1)
    largest_classes = np.sort(np.argsort(-class_sizes, kind="stable")[:_MAX_ROC_CURVES]).tolist()
    curves = [Series(target.outputs[i], "line", _downsample(score.roc(target.labels[i])), i) for i in largest_classes]
    curves = [curve for curve in curves if len(curve.points)]
    result, rows = [], name_scored_rows(score).capitalize()
    if curves:
        areas = score.auc[np.array([curve.place for curve in curves])]
        caption = f"{rows}. AUC is {' to '.join(dict.fromkeys(f'{area:.3f}' for area in (areas.min(), areas.max())))}"
        if len(curves) < np.count_nonzero(class_sizes):
            caption += f" for the {len(curves)} largest classes"
        caption += ": 1 is the top left corner, and 0.5 is guessing."
        x, y = "false alarms (false positive rate)", "share found (recall)"
        result.append(Chart("ROC", x, y, (diagonal, *curves), (), "Rows found against false alarms (ROC)", caption))
    if len(score.calibration):
        series = diagonal, Series("calibration", "joined", score.calibration)
        heading = "Can the probabilities be believed?"
        caption = f"{rows}. On the dashed line, what is given 70% comes true 70% of the time."
        result.append(
            Chart("Calibration", "predicted probability", "share that came true", series, (), heading, caption)
        )
    return result


def _build_regression_charts(score: Score, output: int) -> list[Chart]:
    """Build the plot of predicted against actual values, and the plot of residuals."""
    name = score.target.names[output]
    y_true, y_pred = _downsample(np.column_stack([score.truth[:, output], score.predicted[:, output]])).T
    diagonal = _make_guide((y_true.min(), y_true.min()), (y_true.max(), y_true.max()))
    predictions = Series("rows", "dots", np.column_stack([y_true, y_pred]))
    zero_line = _make_guide((y_pred.min(), 0), (y_pred.max(), 0))
    residuals = Series("rows", "dots", np.column_stack([y_pred, y_true - y_pred]))
    rows = name_scored_rows(score)
    rows = (
        f"{len(y_true):,} {rows}"
        if len(y_true) == len(score.rows)
        else f"{len(y_true):,} of {len(score.rows):,} {rows}"
    )
    return [
        Chart(
            "Predicted against actual",
            f"actual {name}",
            f"predicted {name}",
            (diagonal, predictions),
            heading="Predicted against actual",
            caption=f"{rows}. The nearer a dot is to the dashed line, the better its prediction.",
        ),
        Chart(
            "Residuals",
            f"predicted {name}",
            "actual − predicted",
            (zero_line, residuals),
            heading="Where it errs (residuals)",
            caption=f"{rows}. Above the dashed line, the prediction is too low. An even band is best.",
        ),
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
        label, caption = "correct (%)", "Higher is better. Each bar is a 95% confidence interval."
        means = 100 * np.array([score.accuracy for score in scores])
        errors = abs(100 * np.array([score.accuracy_interval for score in scores]) - means[:, None])
    else:
        label = f"error in {scores[0].target.names[0]} (RMSE)"
        caption = "Lower is better. Each bar is ± one standard error."
        means = np.array([np.ravel(score.rmse)[0] for score in scores])
        errors = np.array([np.ravel(score.spread)[0] for score in scores])
    points = np.column_stack([np.arange(len(values)), means])
    series = Series("score", "joined" if is_numeric else "dots", points, spread=errors)
    heading = f"The score on {name_scored_rows(scores[0])}"
    return Chart("Score", trials.varied, label, (series,), tuple(map(format_value, values)), heading, caption)
