"""The plots of a sweep and of a comparison. Both show the metric that the trials are judged by."""

from numbers import Real

import numpy as np

from rbfstudio.evaluation.score.criteria import estimate
from rbfstudio.evaluation.trials import COMPARED, Trials
from rbfstudio.plugin.parameters import format_value
from rbfstudio.views.charts.chart import Chart, Series, make_guide, name_scored_rows

_GAINS = {
    "accuracy": (100, "accuracy gained (percentage points)"),
    "AUC": (1, "AUC gained"),
    "cost": (-1, "cost saved on each row"),
    "RMSE": (-1, "error saved (RMSE)"),
}
"""For each criterion, the factor that turns a difference into a gain, and the name of that gain."""


def build_trials_chart(trials: Trials) -> Chart:
    """Plot each model's difference from the network, or else the score against the setting that was varied.

    If there are several targets, the first is plotted.
    """
    return _plot_differences(trials) if trials.varied == COMPARED and trials.differences else _plot_scores(trials)


def _plot_scores(trials: Trials) -> Chart:
    """Plot the scores with error bars. Numeric settings are sorted and joined by a line."""
    is_numeric = all(isinstance(value, Real) for value in trials.scores)
    values = sorted(trials.scores) if is_numeric else list(trials.scores)
    criterion, first = trials.criterion, trials.scores[values[0]]
    factor, _ = _GAINS[criterion]
    estimates = abs(factor) * np.array([estimate(trials.scores[value], criterion) for value in values])
    points = np.column_stack([np.arange(len(values)), estimates[:, 0]])
    series = Series("score", "joined" if is_numeric else "dots", points, spread=abs(estimates[:, 1:] - points[:, 1:]))
    labels = {"accuracy": "correct (%)", "cost": "cost a row", "RMSE": f"error in {first.target.names[0]} (RMSE)"}
    bar = "± one standard error" if criterion == "RMSE" else "a 95% confidence interval"
    caption = f"{'Higher' if factor > 0 else 'Lower'} is better. Each bar is {bar}."
    ticks, heading = tuple(map(format_value, values)), f"The score on {name_scored_rows(first)}"
    return Chart("Score", trials.varied, labels.get(criterion, criterion), (series,), ticks, heading, caption)


def _plot_differences(trials: Trials) -> Chart:
    """Plot each other model's gain over the network, the best first, as one series for each outcome."""
    factor, label = _GAINS[trials.criterion]
    names = list(trials.outcomes)
    gains = factor * np.array([trials.differences[name] for name in names])
    points = np.column_stack([gains[:, 0], np.arange(len(names))])
    spread = abs(np.sort(gains[:, 1:], axis=1) - gains[:, :1])
    outcomes = np.array(list(trials.outcomes.values()))
    series = [make_guide((0, -0.5), (0, len(names) - 0.5))]
    for outcome in dict.fromkeys(outcomes.tolist()):
        series.append(Series(outcome, "ranges", points[outcomes == outcome], spread=spread[outcomes == outcome]))
    score = trials.scores[trials.reference]
    of_target = f", for {score.target.names[0]}" if len(score.target.names) > 1 else ""
    caption = (
        f"The dashed line is the network, on the same {name_scored_rows(score)}. A bar is a difference's likely range. "
        "Blue is clearly better, red is clearly worse, and grey is neither."
    )
    ticks = tuple(str(name).partition(" (")[0] for name in names)
    heading = f"Each model against the network{of_target}: right is better"
    return Chart("Differences", label, "", tuple(series), ticks, heading, caption)
