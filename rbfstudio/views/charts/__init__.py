"""Plots as plain data, which the window and the report both draw. To add one, start at `build_charts`."""

from rbfstudio.views.charts.chart import CLASS_COLOURS, Chart, Series, name_scored_rows
from rbfstudio.views.charts.score import build_charts
from rbfstudio.views.charts.trials import build_trials_chart

__all__ = ["CLASS_COLOURS", "Chart", "Series", "build_charts", "build_trials_chart", "name_scored_rows"]
