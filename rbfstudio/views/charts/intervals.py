"""The record of a model's prediction intervals: how often they held, and how wide they were."""

import numpy as np

from rbfstudio.evaluation.score import Score
from rbfstudio.views.charts.chart import Chart, Series, make_guide, name_scored_rows

HELD_TITLE, WIDTH_TITLE = "Intervals held", "Interval width"

_STANDARD_ERRORS = 1.96
"""An error bar of this many standard errors is a 95% confidence interval."""


def build_interval_charts(score: Score, output: int = 0) -> list[Chart]:
    """Plot how often one target's intervals held, and their width, against their level. There may be no record."""
    if not score.intervals:
        return []
    name, rows = score.target.names[output], name_scored_rows(score).capitalize()
    levels, held, errors, widths = np.array(
        [(each.level, each.held[output], each.error[output], each.width[output]) for each in score.intervals]
    ).T
    reach = _STANDARD_ERRORS * errors
    spread = 100 * np.column_stack([np.minimum(reach, held), np.minimum(reach, 1 - held)])
    diagonal = make_guide((100 * levels[0], 100 * levels[0]), (100, 100))
    of_target = f" of {name}" if len(score.target.names) > 1 else ""
    return [
        Chart(
            HELD_TITLE,
            "promised (%)",
            "held (%)",
            (diagonal, Series("held", "joined", 100 * np.column_stack([levels, held]), spread=spread)),
            heading=f"How often the intervals{of_target} held",
            caption=f"{rows}. On the dashed line they hold as often as promised. Below it they are too narrow.",
        ),
        Chart(
            WIDTH_TITLE,
            "promised (%)",
            f"width, in {name}",
            (Series("width", "joined", np.column_stack([100 * levels, widths])),),
            heading=f"How wide the intervals{of_target} are",
            caption=f"{rows}. The median distance from the low end to the high end. To be surer takes more width.",
        ),
    ]
