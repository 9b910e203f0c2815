"""What the plots of a score show, as numbers and words. Whoever draws them chooses only the colours."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.model import Model
from rbfstudio.plugin.parameters import write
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
_MAX_CURVES = 10


@dataclass(frozen=True, eq=False)
class Series:
    """`points` is (points, 2). A `guide` marks the ideal. `place` is the class that it stands for, if any.

    `spread` is how far each point may be off: along x for bars, which lie on their side, and otherwise along y.
    """

    name: str
    style: Literal["line", "dots", "joined", "bars", "guide"]
    points: Array
    place: int | None = None
    spread: Array | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """`x` and `y` name the axes. Where there are `ticks`, they name the positions 0, 1, … of the bars or along x."""

    title: str
    x: str
    y: str
    series: tuple[Series, ...]
    ticks: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        return {series.name: series.points.tolist() for series in self.series if series.style != "guide"}


def charts(model: Model, score: Score | None, output: int = 0) -> list[Chart]:
    """Each plot for which there is something to show. `output` picks one of several numeric targets."""
    found = []
    if score:
        found += _of_classes(score) if score.target.labels else _of_numbers(score, output)
        if score.rises is not None:
            order = np.argsort(-score.rises[:, output], kind="stable")
            rises = score.rises[order, output] * (100 if score.target.labels else 1)
            bars = Series("importance", "bars", np.column_stack([rises, np.arange(len(order))]))
            measure = "accuracy lost (%)" if score.target.labels else "RMSE added"
            found.append(Chart("Importance", measure, "", (bars,), tuple(score.inputs[i] for i in order)))
    curves = {name: model.curve[:, [0, i]] for i, name in ((1, "training"), (2, "validation"))}
    lines = [Series(name, "line", _thinned(curve[np.isfinite(curve[:, 1])])) for name, curve in curves.items()]
    if lines := [line for line in lines if len(line.points) > 1]:
        found.append(Chart("Training curve", "passes over the rows", "loss", tuple(lines)))
    return found


def _of_classes(score: Score) -> list[Chart]:
    target, diagonal = score.target, _guide((0, 0), (1, 1))
    commonest = np.sort(np.argsort(-score.confusion.sum(axis=1), kind="stable")[:_MAX_CURVES]).tolist()
    curves = [Series(target.outputs[i], "line", _thinned(score.roc(target.labels[i])), i) for i in commonest]
    found = []
    if curves := [curve for curve in curves if len(curve.points)]:
        found.append(Chart("ROC", "false positive rate", "recall", (diagonal, *curves)))
    if len(score.calibration):
        points = Series("calibration", "joined", score.calibration)
        found.append(Chart("Calibration", "probability given", "came true", (diagonal, points)))
    return found


def _of_numbers(score: Score, output: int) -> list[Chart]:
    name = score.target.names[output]
    actual, predicted = _thinned(np.column_stack([score.truth[:, output], score.predicted[:, output]])).T
    fit = _guide((actual.min(),) * 2, (actual.max(),) * 2), Series("rows", "dots", np.column_stack([actual, predicted]))
    errors = Series("rows", "dots", np.column_stack([predicted, actual - predicted]))
    level = _guide((predicted.min(), 0), (predicted.max(), 0))
    return [
        Chart("Predicted against actual", f"actual {name}", "predicted", fit),
        Chart("Residuals", f"predicted {name}", "residual", (level, errors)),
    ]


def _guide(start: tuple[float, ...], end: tuple[float, ...]) -> Series:
    return Series("ideal", "guide", np.array([start, end], float))


def _thinned(points: Array) -> Array:
    return points.take(np.linspace(0, len(points) - 1, min(len(points), _MAX_POINTS)).round().astype(int), axis=0)


def trials_chart(trials: Trials) -> Chart:
    """The score, of the first target if there are several, against the values in the order that suits them."""
    numeric = all(isinstance(value, Real) for value in trials.scores)
    values = sorted(trials.scores) if numeric else list(trials.scores)
    scores = [trials.scores[value] for value in values]
    classes = bool(scores[0].target.labels)
    figures = np.array([np.ravel([s.accuracy if classes else s.rmse, s.spread], "F")[:2] for s in scores])
    level, spread = figures.T * (100 if classes else 1)
    points = np.column_stack([np.arange(len(values)), level])
    series = Series("score", "joined" if numeric else "dots", points, spread=spread)
    return Chart("Score", trials.varied, "correct (%)" if classes else "RMSE", (series,), tuple(map(write, values)))
