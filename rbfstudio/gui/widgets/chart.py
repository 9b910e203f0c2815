"""Draws a `Chart`: the numbers come from the model layer, and only the colours are chosen here."""

from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

# isort: split
# After PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Line, column, having, plain
from rbfstudio.gui.widgets.theme import Theme, class_colour, faded
from rbfstudio.views.charts import Chart, Series


class ChartView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.title = having(Line("title"), alignment=Qt.AlignmentFlag.AlignCenter)
        self.plot = pg.PlotWidget(enableMenu=False)
        self.plot.hideButtons()
        self.plot.setMouseEnabled(False, False)
        self.plot.setRenderHints(QPainter.RenderHint.Antialiasing)
        self.plot.getPlotItem().setContentsMargins(0, 6, 12, 0)
        having(self.plot, acceptDrops=False, minimumWidth=60, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.plot.viewport().setAcceptDrops(False)
        for side in ("bottom", "left"):  # Once only: on an axis with a label, turning it off applies a prefix.
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.setLayout(column(self.title, self.plot, spacing=0))
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        pictures.offer(self, "Plot")

    def draw(self, chart: Chart, theme: Theme) -> None:
        self.chart = chart
        self.title.setText(chart.title)
        self.plot.setAccessibleName(chart.title)
        self.setProperty("picture", chart.title)
        self.plot.clear()
        self.plot.setBackground(theme.surface)
        for side, name in (("bottom", chart.x), ("left", chart.y)):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=self.font(), maxTextLevel=0, maxTickLevel=0, tickLength=3, hideOverlappingLabels=20)
            axis.setTickDensity((1.5 if axis.orientation == "left" else 1) / theme.zoom**2)
            axis.setTicks(None)
            axis.setLabel(plain(name[:40]), **{"color": theme.muted, "font-size": f"{self.font().pointSizeF()}pt"})
        self.plot.getAxis("left").setWidth(None)
        named = [series for series in chart.series if series.style == "line" and series.place is None]
        key = []
        for series in chart.series:
            colour = theme.muted if series in named[:-1] else theme.accent
            if len(named) > 2 and series in named:
                colour = class_colour(named.index(series)).name()
            for item in _items(series, theme, colour):
                self.plot.addItem(item)
            key += [f'<span style="color: {colour}">{escape(series.name)}</span>'] * (series in named)
        # Above the plot, which is too small to hold a legend without hiding a line.
        self.plot.setTitle(" · ".join(key) or None, color=theme.faint, size=f"{self.font().pointSizeF()}pt")
        self.plot.getPlotItem().layout.setRowFixedHeight(0, self.fontMetrics().height() if key else 0)
        self.plot.enableAutoRange()
        self._name_ticks()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._name_ticks()

    def _name_ticks(self) -> None:
        """Names are cut to their room, and bars for which there is none are left below the edge."""
        chart, metrics = self.chart, self.fontMetrics()
        bars = bool(chart and chart.series[0].style == "bars")
        self.plot.invertY(bars)
        if not (chart and chart.ticks):
            return
        count = min(len(chart.ticks), max(1, self.height() // metrics.height() - 4)) if bars else len(chart.ticks)
        room = min(220, self.width() * 2 // 5) if bars else (self.width() - 80) // count
        names = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, room) for name in chart.ticks[:count]]
        axis = self.plot.getAxis("left" if bars else "bottom")
        axis.setTicks([list(enumerate(names))])
        (self.plot.setYRange if bars else self.plot.setXRange)(-0.5, count - 0.5, padding=0)
        if bars:
            axis.setWidth(max(map(metrics.horizontalAdvance, names)) + 12)
            self.title.setText(chart.title + f" (top {count} of {len(chart.ticks)})" * (count < len(chart.ticks)))


def _items(series: Series, theme: Theme, colour: str) -> list[Any]:
    x, y = series.points.T
    if series.style == "guide":
        return [pg.PlotCurveItem(x, y, pen=pg.mkPen(theme.faint, style=Qt.PenStyle.DashLine), antialias=True)]
    if series.style == "bars":
        return [pg.BarGraphItem(x0=0, x1=x, y=y, height=0.66, brush=colour, pen=pg.mkPen(None))]
    items = []
    if series.style != "dots":
        pen = pg.mkPen(colour if series.place is None else class_colour(series.place), width=2 * theme.zoom)
        items.append(pg.PlotCurveItem(x, y, pen=pen, antialias=True))
    if series.spread is not None:
        items.append(pg.ErrorBarItem(x=x, y=y, height=2 * series.spread, beam=0.06, pen=pg.mkPen(theme.muted)))
    if series.style != "line":
        size, alpha = (float(np.interp(len(x), [20, 200, 2000], ends)) for ends in ([7, 4.5, 3], [1, 0.6, 0.3]))
        brush = pg.mkBrush(faded(colour, alpha))
        items.append(pg.ScatterPlotItem(x, y, size=size * theme.zoom, pen=None, brush=brush, antialias=True))
    return items
