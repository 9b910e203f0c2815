"""What a report says of a score's intervals and decisions, beyond the plots that it shares with the window."""

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.evaluation.score import Score
from rbfstudio.views.charts import Chart, Series
from rbfstudio.views.charts.decision import Tradeoff, describe_decision, format_share

COST_TITLE = "Cost"

_PLOTTED_MULTIPLE = 8
"""The curve ends at this multiple of the threshold or the class's share, so that a rare class's dip can be seen."""


def tabulate_coverage(score: Score) -> list[tuple[str, ...]] | None:
    """Return a heading with the levels, and lines on how often each target's intervals held and on their width."""
    if not score.intervals:
        return None
    lines = [("promised", *(f"{each.level:.0%}" for each in score.intervals))]
    for i, name in enumerate(score.target.names):
        prefix = f"{name}: " if len(score.target.names) > 1 else ""
        held = (f"{each.held[i]:.1%} ± {100 * each.error[i]:.1f}" for each in score.intervals)
        widths = (format_number(float(f"{each.width[i]:.3g}")) for each in score.intervals)
        lines += [(f"{prefix}held", *held), (f"{prefix}typical width", *widths)]
    return lines


def describe_score_decisions(score: Score) -> tuple[str, ...]:
    """Say what the decisions catch and what they cost, if there are costs or only two classes."""
    if (tradeoff := Tradeoff.from_score(score)) and score.weights is None:
        return tradeoff.describe(np.array(score.costs or (1.0, 1.0)), score.confusion)
    return describe_decision(score) if tradeoff or score.costs else ()


def build_cost_charts(score: Score) -> list[Chart]:
    """Plot the mean cost of a row against the threshold between two classes, with the score's own marked."""
    if not (tradeoff := Tradeoff.from_score(score)):
        return []
    curve, threshold = tradeoff.curve, tradeoff.curve.threshold_of(score.costs)
    stops = np.union1d(tradeoff.stops, threshold)
    stops = stops[stops <= _PLOTTED_MULTIPLE * max(threshold, curve.positives)]
    points = np.column_stack([100 * stops, curve.cost(score.costs)[[curve.index(stop) for stop in stops]]])
    series = (
        Series("cost", "line", points),
        Series(f"in use: {format_share(threshold)}", "mark", points[stops == threshold]),
    )
    caption = (
        f"{tradeoff.which_rows.capitalize()}. A row is predicted to be '{tradeoff.name}' when its probability of that "
        "is above the threshold. Lower is better."
    )
    return [Chart(COST_TITLE, tradeoff.to_chart().x, "cost a row", series, (), "What each threshold costs", caption)]
