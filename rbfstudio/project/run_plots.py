"""The plots of a run, whether they come from its score or were saved with a model that has no table."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.plugin.types import Array
from rbfstudio.project.state import Run
from rbfstudio.views.charts import Chart, build_charts, name_scored_rows


@dataclass(frozen=True, eq=False)
class RunPlots:
    """The charts of a run, the most telling first, and its confusion matrix with a name for the rows that it counts."""

    charts: tuple[Chart, ...] = ()
    confusion: Array | None = None
    which_rows: str = "scored rows"


def build_run_plots(run: Run | None, output: int = 0) -> RunPlots:
    """Gather the plots of a run. `output` chooses among several numeric targets."""
    if not run:
        return RunPlots()
    charts, score = build_charts(run.model, run.score, output), run.score
    if score:
        plots = RunPlots((), score.confusion if score.target.labels else None, name_scored_rows(score))
    elif summary := run.saved_summary:
        plots = RunPlots((), np.array(summary.confusion) if summary.confusion else None)
        charts = [*summary.charts, *charts]
    else:
        plots = RunPlots()
    if plots.confusion is not None:
        # What matters most comes straight after the mistakes, so that it is on screen in a small window.
        charts.sort(key=lambda chart: chart.series[0].style != "bars")
        if len(plots.confusion) == 2:
            # The ROC curves of two classes are mirror images, so only the rarer class keeps its curve.
            commoner = int(plots.confusion.sum(axis=1).argmax())
            charts = [replace(c, series=tuple(s for s in c.series if s.place != commoner)) for c in charts]
    return replace(plots, charts=tuple(charts))
