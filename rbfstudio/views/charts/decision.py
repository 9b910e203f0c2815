"""What a decision between classes catches, wrongly flags and costs: as curves, and in plain words."""

import math
from dataclasses import dataclass

import numpy as np

from rbfstudio.errors import counted
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.decisions import ThresholdCurve
from rbfstudio.evaluation.score.text import format_mean_cost
from rbfstudio.model.decisions import costs_from_threshold
from rbfstudio.model.recipe import COST_RANGE
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts.chart import Chart, Series, name_scored_rows

THRESHOLD_TITLE = "Threshold"

_MAX_RARE_SHARE = 0.1
"""The useful thresholds of a rarer class are so low that they need finer steps."""

_MIN_FLAGGED_SHARE = 0.1
"""Precision jumps about at random once the flagged rows are fewer than this share of the class's own rows."""

_PERCENTS = np.arange(1, 100) / 100
_RARE_STOPS = np.concatenate(
    [[1e-4, 2e-4, 4e-4, 6.3e-4, 1e-3, 1.6e-3, 2e-3, 2.5e-3, 4e-3, 5e-3, 6.3e-3, 8e-3], np.arange(5, 25) / 500]
)
"""Round thresholds below 5%, each on or very near a point of a `ThresholdCurve`."""

_MIN_HIGHEST_STOP = 0.6
"""For a rare class the thresholds end where no row is flagged any more, but they always pass the usual 50%."""

_STOPS_BELOW_SHARE = 20
"""The lowest threshold on offer is the class's own share divided by this, where nearly every row is flagged."""


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """What each threshold between two classes does to the scored rows.

    Attributes
    ----------
    names
        The two classes' names, in the order of the labels.
    n_rows
        The number of scored rows, or None if they have weights, so that shares cannot be turned into counts.
    """

    curve: ThresholdCurve
    names: tuple[str, ...]
    which_rows: str
    n_rows: int | None

    @staticmethod
    def from_score(score: Score) -> "Tradeoff | None":
        """Return a score's trade-off, if it has rows of both of two classes."""
        curve = score.threshold_curve if score.target.labels else None
        if not (curve and curve.positives and curve.negatives):
            return None
        n_rows = len(score.rows) if score.weights is None else None
        return Tradeoff(curve, score.target.outputs, name_scored_rows(score), n_rows)

    @staticmethod
    def from_chart(chart: Chart, names: tuple[str, ...], sizes: Array) -> "Tradeoff | None":
        """Rebuild a trade-off from its saved chart, and the number of scored rows in each class."""
        lines = {series.name: series.points / 100 for series in chart.series}
        positive = next((i for i, name in enumerate(names) if chart.x == _name_axis(name)), None)
        recall, false_alarms = lines.get("recall"), lines.get("false alarms")
        if positive is None or recall is None or false_alarms is None or len(names) != 2 or not sizes.all():
            return None
        thresholds, share = recall[:, 0], float(sizes[positive] / sizes.sum())
        wrong = (1 - share) * np.interp(thresholds, *false_alarms.T)
        curve = ThresholdCurve(positive, thresholds, share * recall[:, 1], wrong, share, 1 - share, 0 * wrong)
        return Tradeoff(curve, names, "scored rows", int(sizes.sum()))

    @property
    def name(self) -> str:
        """The name of the class that is flagged."""
        return self.names[self.curve.positive]

    @property
    def is_rare(self) -> bool:
        """Whether the flagged class is so rare that low thresholds need spreading out."""
        return bool(self.curve.positives < _MAX_RARE_SHARE)

    @cached
    def precision(self) -> Array:
        """The precision at each of the curve's thresholds, or NaN where too few rows are flagged to tell it."""
        curve = self.curve
        return np.where(curve.flagged >= _MIN_FLAGGED_SHARE * curve.positives, curve.precision, np.nan)

    @cached
    def stops(self) -> Array:
        """The round thresholds that the user can move between, rising."""
        if not self.is_rare:
            return _PERCENTS
        stops = np.concatenate([_RARE_STOPS, _PERCENTS[_RARE_STOPS[-1] < _PERCENTS]])
        curve = self.curve
        highest = curve.thresholds[curve.flagged > 0].max(initial=_MIN_HIGHEST_STOP)
        return np.asarray(stops[(stops >= curve.positives / _STOPS_BELOW_SHARE) & (stops <= highest)])

    def to_chart(self) -> Chart:
        """Plot recall, precision and false alarms at each of the `stops`."""
        curve = self.curve
        indices = [curve.index(stop) for stop in self.stops]
        shares = {"recall": curve.recall, "precision": self.precision}
        shares["false alarms"] = curve.false_alarms / curve.negatives
        series = []
        for name, values in shares.items():
            points = 100 * np.column_stack([self.stops, values[indices]])
            if len(points := points[np.isfinite(points[:, 1])]):
                series.append(Series(name, "line", points))
        caption = (
            f"{self.which_rows.capitalize()}. Recall is the share of '{self.name}' that is caught, and precision the "
            "share of the flags that is right. False alarms are the share of the other class that is flagged."
        )
        heading = "What each threshold catches"
        return Chart(THRESHOLD_TITLE, _name_axis(self.name), "share (%)", tuple(series), (), heading, caption)

    def estimate_confusion(self, costs: Array) -> Array:
        """Return the shares of the rows by (actual, predicted) class, at the nearest threshold to that of `costs`."""
        curve = self.curve
        index = curve.index(curve.threshold_of(costs.tolist()))
        hits, false_alarms = curve.hits[index], curve.false_alarms[index]
        shares = np.array([[hits, curve.positives - hits], [false_alarms, curve.negatives - false_alarms]])
        return shares[::-1, ::-1] if curve.positive else shares

    def describe(self, costs: Array, confusion: Array) -> tuple[str, str]:
        """Say what `costs` catch and wrongly flag, and then what they cost.

        `confusion` holds the counts or the shares of the rows by (actual, predicted) class, at those costs.
        """
        positive, negative = self.curve.positive, 1 - self.curve.positive
        sizes = confusion.sum(axis=1)

        def describe_flagged(index: int) -> str:
            flagged = confusion[index, positive]
            counts = f" ({flagged:,.0f} of {sizes[index]:,.0f})" if self.n_rows else ""
            return f"{_format_rate(flagged / sizes[index])} of the '{self.names[index]}' rows{counts}"

        mean_costs = sizes * costs / sizes.sum()  # What it costs to miss every row of each class.
        cost = costs @ (sizes - confusion.diagonal()) / sizes.sum()
        decimals = _count_decimals(cost or mean_costs.min())
        others = [f"{mean_costs.min():,.{decimals}f} for always predicting '{self.names[mean_costs.argmax()]}'"]
        if costs[0] != costs[1]:
            usual = self.curve.cost(costs.tolist())[self.curve.index(0.5)]
            others.insert(0, f"{usual:,.{decimals}f} at the usual threshold of 50%")
        return (
            f"Catches {describe_flagged(positive)}, and wrongly flags {describe_flagged(negative)}.",
            f"On {self.which_rows}, the mistakes cost {cost:,.{decimals}f} a row, against {' and '.join(others)}.",
        )


def describe_decision(score: Score) -> tuple[str, str]:
    """Say what is caught of the class that is dearest to miss, or else of that most missed, and what that costs."""
    names, confusion = score.target.outputs, score.confusion
    index = score.positive_class if score.costs else int(np.nan_to_num(score.recall, nan=2).argmin())
    caught, size = confusion[index, index], confusion[index].sum()
    if not size:
        lead = f"None of the {name_scored_rows(score)} is '{names[index]}', so nothing shows how many are caught."
    else:
        counts = f" ({caught:,} of {size:,})" if score.weights is None else ""
        lead = (
            f"Catches {_format_rate(score.recall[index])} of the '{names[index]}' rows{counts}, "
            f"and wrongly flags {counted(int(confusion[:, index].sum() - caught), 'other row')}."
        )
    reason = "No class costs more to miss." if score.costs else "No class is missed more often."
    cost, baseline = (format_mean_cost(score, each) for each in (score.cost, score.baseline_cost))
    return lead, (
        f"{reason} On {name_scored_rows(score)}, all the mistakes cost {cost} a row, against "
        f"{baseline} for always predicting '{names[score.cheapest_class]}'."
    )


def move_threshold(costs: Array, threshold: float, positive: int) -> Array:
    """Return the two costs that decide at `threshold`. The smaller of `costs` is kept, so they stay in its units."""
    return np.asarray((costs.min() * np.array(costs_from_threshold(threshold, positive))).clip(*COST_RANGE))


def format_share(share: float) -> str:
    """Write a threshold as a percentage, to three digits or to as many as keep it from reading 100%."""
    percent = 100 * share
    return f"{percent:.3g}%" if percent < 99.9 else f"{percent:.8g}%"


def _count_decimals(cost: float) -> int:
    """Count the decimals that show two digits of a mean cost."""
    return max(0, 1 - math.floor(math.log10(cost)))


def _format_rate(share: float) -> str:
    """Write a share in whole percents, or with a decimal near either end."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.02 else f"{share:.0%}"


def _name_axis(name: str) -> str:
    return f"threshold for '{name}' (%)"
