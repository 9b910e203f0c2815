"""The chart of an experiment's results by run, with the best so far."""

import numpy as np

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.explore.goal.point_chart import PointChart
from rbfstudio.gui.theme import with_alpha
from rbfstudio.views.explore.run_history import RunHistory

# isort: split
# pyqtgraph is imported after PySide6, or it would prefer PyQt.
import pyqtgraph as pg

_MAX_SHADED_RUNS = 200
_HOLLOW_COUNTS, _HOLLOW_SIZES = (30, 500), (7, 3.5)
"""The more hollow dots there are, the smaller they are."""


class HistoryChart(PointChart):
    """The chart, in which awaited runs are shaded yellow and failed ones red. At first it shows the plan."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._history: RunHistory | None = None
        studio.theme_changed.connect(lambda: self.display(self._history))

    def display(self, history: RunHistory | None) -> None:
        """Draw an experiment's history, or nothing."""
        self._history, theme, plot = history, self._studio.theme, self.plot
        self.points = np.empty((0, 2))
        self.setVisible(bool(history))
        if history:
            self.draw(history.chart, theme)
        if not (history and history.shows_results):
            return
        self.points = np.vstack([history.chart.series[-1].points, history.missed])
        size = theme.zoom * float(np.interp(len(history.missed), _HOLLOW_COUNTS, _HOLLOW_SIZES))
        pen = pg.mkPen(theme.faint, width=1.3)
        plot.addItem(pg.ScatterPlotItem(*history.missed.T, size=size, pen=pen, brush=None, antialias=True))
        for rows, colour in ((history.pending, theme.caution), (history.failed, theme.alarm)):
            for row in sorted(rows)[:_MAX_SHADED_RUNS]:
                band = pg.LinearRegionItem((row + 0.5, row + 1.5), brush=with_alpha(colour, 0.7), pen=pg.mkPen(None))
                band.setMovable(False)
                band.setZValue(-1)
                plot.addItem(band, ignoreBounds=True)
        if history.best_row is not None:
            best = self.points[self.points[:, 0] == history.best_row + 1]
            pen, size = pg.mkPen(theme.surface), 20 * theme.zoom
            plot.addItem(
                pg.ScatterPlotItem(*best.T, symbol="star", size=size, pen=pen, brush=theme.accent, antialias=True)
            )
        plot.setXRange(0.5, len(history.table) + 0.5, padding=0.02)
