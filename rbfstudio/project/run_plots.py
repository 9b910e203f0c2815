"""The plots of a run, whether they come from its score or were saved with a model that has no table."""

from dataclasses import dataclass, field, replace

import numpy as np

from rbfstudio.export.report.intervals_and_costs import COST_TITLE
from rbfstudio.plugin.types import Array
from rbfstudio.project.state import Run
from rbfstudio.views.charts import Chart, build_charts, name_scored_rows
from rbfstudio.views.charts.decision import THRESHOLD_TITLE, Tradeoff, describe_decision
from rbfstudio.views.charts.intervals import HELD_TITLE, WIDTH_TITLE, build_interval_charts

_OF_OTHER_SECTIONS = THRESHOLD_TITLE, COST_TITLE, HELD_TITLE, WIDTH_TITLE
"""The titles of the charts that the window shows under Decision and Intervals, and not among the other plots."""


@dataclass(frozen=True, eq=False)
class RunPlots:
    """The charts of a run, the most telling first, and its confusion matrix with a name for the rows that it counts."""

    charts: tuple[Chart, ...] = ()
    confusion: Array | None = None
    which_rows: str = "scored rows"


@dataclass(frozen=True, eq=False)
class DecisionRecord:
    """A model's costs, and as much as is known of what they lead to.

    Attributes
    ----------
    names, costs
        Each class's name, and the cost of missing it.
    positive
        The index of the class that a threshold between two classes is of.
    sentences
        What is caught and wrongly flagged, and what that costs.
    """

    names: tuple[str, ...] = ()
    costs: Array = field(default_factory=lambda: np.ones(0))
    positive: int = 0
    tradeoff: Tradeoff | None = None
    confusion: Array | None = None
    which_rows: str = "scored rows"
    sentences: tuple[str, str] | None = None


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
    # A lone bar has nothing to be compared with.
    charts = [chart for chart in charts if chart.title not in _OF_OTHER_SECTIONS and len(chart.ticks) != 1]
    if plots.confusion is not None:
        # What matters most comes straight after the mistakes, so that it is on screen in a small window.
        charts.sort(key=lambda chart: chart.series[0].style != "bars")
        if len(plots.confusion) == 2:
            # The ROC curves of two classes are mirror images, so only the rarer class keeps its curve.
            commoner = int(plots.confusion.sum(axis=1).argmax())
            charts = [_drop_class(chart, commoner) for chart in charts]
    return replace(plots, charts=tuple(charts))


def find_interval_charts(run: Run) -> list[list[Chart]]:
    """Return the two charts of the intervals' record for each target, or none if the run has no record."""
    if score := run.score:
        return [build_interval_charts(score, i) for i in range(len(score.target.names))] if score.intervals else []
    saved = run.saved_summary.charts if run.saved_summary else ()
    held, widths = ([chart for chart in saved if chart.title == title] for title in (HELD_TITLE, WIDTH_TITLE))
    return [list(pair) for pair in zip(held, widths, strict=False)]


def build_decision_record(run: Run) -> DecisionRecord:
    """Gather what a run's costs lead to. A model that was saved alone knows that only for two classes."""
    model, score, summary = run.model, run.score, run.saved_summary
    names = model.target.outputs
    costs = np.ones(len(names)) if model.class_costs is None else model.class_costs
    # With no score to go by, the class to look out for is the one that is not the commonest in training.
    record = DecisionRecord(names, costs, positive=int(np.ravel(model.baseline)[0] == 0))
    tradeoff = confusion = None
    if score:
        tradeoff, confusion = Tradeoff.from_score(score), score.confusion
        record = replace(record, confusion=confusion, which_rows=name_scored_rows(score))
        if not tradeoff:
            return replace(record, sentences=describe_decision(score))
    elif summary and summary.confusion:
        confusion = np.array(summary.confusion)
        charts = [chart for chart in summary.charts if chart.title == THRESHOLD_TITLE]
        if charts and not (summary.metrics or {}).get("weighted"):
            tradeoff = Tradeoff.from_chart(charts[0], names, confusion.sum(axis=1))
        if run.has_saved_costs:
            record = replace(record, confusion=confusion)
        elif tradeoff:
            confusion = np.rint(tradeoff.estimate_confusion(costs) * confusion.sum()).astype(int)
    if not tradeoff or confusion is None:
        return record
    sentences = tradeoff.describe(costs, confusion if tradeoff.n_rows else tradeoff.estimate_confusion(costs))
    return replace(
        record, positive=tradeoff.curve.positive, tradeoff=tradeoff, confusion=confusion, sentences=sentences
    )


def _drop_class(chart: Chart, index: int) -> Chart:
    """Remove one of two classes' curves from a chart. The other needs no key, since its axis then names it."""
    kept = tuple(series for series in chart.series if series.place != index)
    name = next((series.name for series in kept if series.place is not None), None)
    return replace(chart, series=kept, y=f"share of '{name}' caught") if name else chart
