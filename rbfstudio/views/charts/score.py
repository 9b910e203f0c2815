"""The plots of a model and its score."""

import numpy as np

from rbfstudio.evaluation.score import Score
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts.chart import Chart, Series, make_guide, name_scored_rows
from rbfstudio.views.charts.decision import Tradeoff
from rbfstudio.views.charts.intervals import build_interval_charts

_MAX_POINTS = 2000
"""A longer series is downsampled to this many points."""

_MAX_ROC_CURVES = 10
"""Only the largest classes get a ROC curve, as there are only this many class colours."""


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
        ROC and calibration, with the threshold for two classes; or predicted against actual, residuals and the record
        of the intervals. Then importance and the training curve.
    """
    result = []
    if score:
        if score.target.labels:
            result += _build_classification_charts(score)
            if tradeoff := Tradeoff.from_score(score):
                result.append(tradeoff.to_chart())
        else:
            result += _build_regression_charts(score, output) + build_interval_charts(score, output)
        if score.rises is not None:
            result.append(_build_importance_chart(score, score.rises[:, output]))
    return result + _build_learning_curve(model.curve)


def _build_importance_chart(score: Score, rises: Array) -> Chart:
    """Build the bars of permutation importance, the longest first."""
    order = np.argsort(-rises, kind="stable")
    bars = Series("importance", "bars", np.column_stack([rises[order], np.arange(len(order))]))
    caption = f"How much worse the {name_scored_rows(score)} are predicted when one input's values are shuffled."
    if (rises < 0).any():
        caption += " Below 0 is chance."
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
    target, diagonal = score.target, make_guide((0, 0), (1, 1))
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
    diagonal = make_guide((y_true.min(), y_true.min()), (y_true.max(), y_true.max()))
    predictions = Series("rows", "dots", np.column_stack([y_true, y_pred]))
    zero_line = make_guide((y_pred.min(), 0), (y_pred.max(), 0))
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


def _downsample(points: Array) -> Array:
    """Keep at most `_MAX_POINTS` evenly spaced points, including the first and the last."""
    return points.take(np.linspace(0, len(points) - 1, min(len(points), _MAX_POINTS)).round().astype(int), axis=0)
