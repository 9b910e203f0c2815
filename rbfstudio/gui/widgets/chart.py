"""Drawing a `Chart`. Its numbers are computed in `views`, and only the styling is chosen here."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

# isort: split
# pyqtgraph is imported after PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.theme import Theme, class_colour, with_alpha
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ElidedLabel, column, escape_html, with_properties
from rbfstudio.views.charts import Chart, Series

_TICK_DENSITY = {"bottom": 1, "left": 1.5, "right": 1}
"""The density of ticks, relative to pyqtgraph's default. Numbers need less space when they are stacked vertically."""
_AXIS_NAME_MARGIN = 2
"""The name of an axis is elided to the plot's size, less this many lines of text."""
_MAX_PLAIN_TICK = 1e9
"""From this size, a tick is written with an exponent."""
_BAR_LINES = 1.25
"""The least height for each bar, in lines of text."""
_MAX_BAR_HEIGHT, _FULL_BAR_COUNT = 0.66, 8
"""Bars fill this share of their space. Fewer bars than this count are thinner, or they would look like slabs."""

# The more dots a series has, the smaller and fainter they are, so that dense regions stay readable.
_DOT_COUNTS = (20, 200, 2000)
_DOT_SIZES = (8, 5.5, 4)
_DOT_ALPHAS = (1, 0.65, 0.35)


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """An axis that writes large numbers as 20,000, not as 2e+04, and negative ones with a true minus sign."""

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if spacing * scale >= 1 and all(abs(value * scale) < _MAX_PLAIN_TICK for value in values):
            texts = [f"{round(value * scale, 1) + 0:,.10g}" for value in values]
        else:
            texts = super().tickStrings(values, scale, spacing)
        return [text.replace("-", "−") for text in texts]


class ChartView(QWidget):
    """A titled plot of one chart, which cannot be panned or zoomed."""

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._axis_names: dict[str, str] = {}
        self.title = with_properties(ElidedLabel("title"), alignment=Qt.AlignmentFlag.AlignCenter)
        self.plot = pg.PlotWidget(enableMenu=False, axisItems={side: _Axis(side) for side in _TICK_DENSITY})
        self.plot.hideAxis("right")
        self.plot.hideButtons()
        self.plot.setMouseEnabled(False, False)
        self.plot.setRenderHints(QPainter.RenderHint.Antialiasing)
        self.plot.getPlotItem().setContentsMargins(0, 6, 12, 0)
        with_properties(self.plot, acceptDrops=False, minimumWidth=60, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.plot.viewport().setAcceptDrops(False)
        # This is done only once, because turning SI prefixes off on an axis that has a label applies a prefix.
        for side in _TICK_DENSITY:
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.column = column(self.title, self.plot, spacing=0)
        self.setLayout(self.column)
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        pictures.register_view(self, "Plot")

    def draw(self, chart: Chart, theme: Theme) -> None:
        """Replace the plot's contents by `chart`."""
        self.chart = chart
        self.title.setText(chart.heading or chart.title)
        self.plot.setAccessibleName(chart.heading or chart.title)
        self.plot.setAccessibleDescription(chart.caption)
        self.setProperty("picture", chart.title)
        self.plot.clear()
        self.plot.setBackground(theme.surface)
        self._style_axis("bottom", chart.x, theme)
        self._style_axis("left", chart.y, theme)
        self.plot.getAxis("left").setWidth(None)

        named_lines = [series for series in chart.series if series.style == "line" and series.place is None]
        legend = []
        for series in chart.series:
            colour = _choose_colour(series, named_lines, theme)
            for item in _build_plot_items(series, theme, colour):
                self.plot.addItem(item)
            if series.style == "mark":
                self.plot.addItem(self._build_mark_label(series, chart, theme), ignoreBounds=True)
            if series in named_lines:
                legend.append(f'<span style="color: {colour}">{escape(series.name)}</span>')
        # The legend goes above the plot, which is too small to hold it without hiding a line.
        self.plot.setTitle(" · ".join(legend) or None, color=theme.faint, size=f"{self.font().pointSizeF()}pt")
        self.plot.getPlotItem().layout.setRowFixedHeight(0, self.fontMetrics().height() if legend else 0)
        self.plot.enableAutoRange()
        self._label_ticks()
        self._fit_axis_names()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._label_ticks()
        self._fit_axis_names()

    def _build_mark_label(self, mark: Series, chart: Chart, theme: Theme) -> Any:
        """Label a mark by a vertical line, with the text at its top on the side that has more room."""
        x = mark.points[0, 0]
        all_x = np.concatenate([series.points[:, 0] for series in chart.series])
        anchor = (float(x > (all_x.min() + all_x.max()) / 2), 0)
        options = {"position": 1.0, "color": theme.text, "anchors": [anchor, anchor]}
        pen = pg.mkPen(theme.faint, style=Qt.PenStyle.DashLine)
        line = pg.InfiniteLine(x, pen=pen, label=mark.name.replace("{", "{{").replace("}", "}}"), labelOpts=options)
        line.label.setFont(self.font())
        return line

    def _style_axis(self, side: str, name: str, theme: Theme) -> None:
        axis = self.plot.getAxis(side)
        axis.setPen(theme.border)
        axis.setTextPen(theme.muted)
        axis.setStyle(tickFont=self.font(), maxTextLevel=0, maxTickLevel=0, tickLength=3, hideOverlappingLabels=20)
        axis.setTickDensity(_TICK_DENSITY[side] / theme.zoom**2)
        axis.setTicks(None)
        style = {"color": theme.muted, "font-size": f"{self.font().pointSizeF()}pt"}
        axis.setLabel(escape_html(name), **style)
        self._axis_names[side] = name

    def _fit_axis_names(self) -> None:
        """Elide each axis's name, if it is longer than the plot."""
        metrics = self.fontMetrics()
        for side, name in self._axis_names.items():
            axis, size = self.plot.getAxis(side), self.plot.width() if side == "bottom" else self.plot.height()
            room = size - round(_AXIS_NAME_MARGIN * metrics.height())
            if (text := escape_html(metrics.elidedText(name, Qt.TextElideMode.ElideRight, room))) != axis.labelText:
                axis.setLabel(text, **axis.labelStyle)

    def _label_ticks(self) -> None:
        """Label the ticks of a categorical axis with elided names. Bars that do not fit stay below the bottom edge."""
        chart, metrics = self.chart, self.fontMetrics()
        is_horizontal = bool(chart and any(series.style in ("bars", "ranges") for series in chart.series))
        self.plot.invertY(is_horizontal)
        if not (chart and chart.ticks):
            return

        def elide(names: Sequence[str], width: int) -> list[str]:
            return [metrics.elidedText(name, Qt.TextElideMode.ElideRight, width) for name in names]

        total = len(chart.ticks)
        if is_horizontal:
            # The plot itself may not have been laid out yet, and then its height is that of an earlier size.
            self.column.activate()
            shown = min(total, max(1, int(self.plot.height() / (_BAR_LINES * metrics.height())) - 2))
            labels = elide(chart.ticks[:shown], min(220, self.width() * 2 // 5))
            axis = self.plot.getAxis("left")
            axis.setTicks([list(enumerate(labels))])
            self.plot.setYRange(-0.5, shown - 0.5, padding=0)
            axis.setWidth(max(map(metrics.horizontalAdvance, labels)) + 12)
            title = chart.heading or chart.title
            self.title.setText(f"{title} (top {shown} of {total})" if shown < total else title)
        else:
            labels = elide(chart.ticks, (self.width() - 80) // total)
            self.plot.getAxis("bottom").setTicks([list(enumerate(labels))])
            self.plot.setXRange(-0.5, total - 0.5, padding=0)


def _choose_colour(series: Series, named_lines: list[Series], theme: Theme) -> str:
    """Return the colour of a series. Of two named lines the first is grey, and three or more each get their own."""
    if len(named_lines) > 2 and series in named_lines:
        return class_colour(named_lines.index(series)).name()
    return theme.muted if series in named_lines[:-1] else theme.accent


def _build_plot_items(series: Series, theme: Theme, colour: str) -> list[Any]:
    """Return the pyqtgraph items that draw a series: its guide line, its bars, or its curve, error bars and dots."""
    x, y = series.points.T
    if series.style == "guide":
        return [pg.PlotCurveItem(x, y, pen=pg.mkPen(theme.faint, style=Qt.PenStyle.DashLine), antialias=True)]
    if series.style == "bars":
        height = _MAX_BAR_HEIGHT * min(1, len(x) / _FULL_BAR_COUNT)
        brushes = [colour if length > 0 else theme.border for length in x]
        return [pg.BarGraphItem(x0=0, x1=x, y=y, height=height, brushes=brushes, pen=pg.mkPen(None))]
    if series.style == "ranges":
        colour = {"better": theme.accent, "worse": theme.danger}.get(series.name, theme.muted)
        left, right = np.broadcast_to(0 if series.spread is None else series.spread.T, (2, len(x)))
        return [
            pg.ErrorBarItem(x=x, y=y, left=left, right=right, pen=pg.mkPen(colour, width=3 * theme.zoom)),
            pg.ScatterPlotItem(x, y, size=11 * theme.zoom, pen=None, brush=colour, antialias=True),
        ]
    if series.style == "mark":
        pen = pg.mkPen(theme.text, width=2)
        return [pg.ScatterPlotItem(x, y, size=10 * theme.zoom, pen=pen, brush=theme.surface, antialias=True)]
    items = []
    if series.style != "dots":
        pen = pg.mkPen(colour if series.place is None else class_colour(series.place), width=2 * theme.zoom)
        items.append(pg.PlotCurveItem(x, y, pen=pen, antialias=True))
    if series.spread is not None:
        below, above = np.broadcast_to(series.spread.T, (2, len(x)))
        items.append(pg.ErrorBarItem(x=x, y=y, bottom=below, top=above, beam=0.06, pen=pg.mkPen(theme.muted)))
    if series.style != "line":
        size = float(np.interp(len(x), _DOT_COUNTS, _DOT_SIZES))
        alpha = float(np.interp(len(x), _DOT_COUNTS, _DOT_ALPHAS))
        brush = pg.mkBrush(with_alpha(colour if series.place is None else class_colour(series.place), alpha))
        items.append(pg.ScatterPlotItem(x, y, size=size * theme.zoom, pen=None, brush=brush, antialias=True))
    return items
