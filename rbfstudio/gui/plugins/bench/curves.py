"""The bench's Shape tab: plots of a basis φ and its derivative."""

from dataclasses import replace
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import class_colour
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import column, row
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.views.bench.study import MAX_PLOT_RADIUS, Study
from rbfstudio.views.charts import Chart

_MAX_RANGE_RATIO = 3
"""The y axis reaches at most this many times the size of the main basis, so that larger ones do not flatten it."""


class CurvesView(QWidget):
    """Two plots over one legend. The main basis is a solid line, and those it is compared with are dashed."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._result: Study | None = None
        self.views = ChartView(), ChartView()
        for view in self.views:
            # A plot asks for 480 pixels, which would push the findings out of sight.
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            # The two plots and their legend are copied or saved as one picture, and not each by itself.
            view.setProperty("picture", None)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        pictures.register_view(self, "Bench")
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter)
        layout = column(row(*self.views), self.legend, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        studio.theme_changed.connect(lambda: self.display(self._result))

    def display(self, result: Study | None) -> None:
        """Plot the charts of a result, or hide the plots if it has none."""
        self._result = result
        plots = result.charts if result else []
        for view in self.views:
            view.setVisible(bool(plots))
        for view, chart in zip(self.views, plots, strict=False):
            self._draw_chart(view, chart)
        self.legend.setText(_format_legend(result.names) if result and plots else "")

    def _draw_chart(self, view: ChartView, chart: Chart) -> None:
        """Draw the basis as a solid curve, over the dashed curves of those that it is compared with."""
        # The main basis is the first series. It is drawn last, so that it lies on top.
        view.draw(replace(chart, series=chart.series[::-1]), self._studio.theme)
        view.plot.setRange(xRange=(0, MAX_PLOT_RADIUS), yRange=_choose_y_range(chart), padding=0.04)
        for compared_curve in view.plot.getPlotItem().items[:-1]:
            pen = compared_curve.opts["pen"]
            pen.setStyle(Qt.PenStyle.DashLine)
            pen.setWidthF(0.7 * pen.widthF())
            compared_curve.setPen(pen)


def _choose_y_range(chart: Chart) -> tuple[float, float]:
    """Choose a range that includes 0 and every curve, except the parts that are far larger than the first curve."""
    main_size = abs(chart.series[0].points[:, 1]).max(initial=0) or 1
    limit = _MAX_RANGE_RATIO * main_size
    values = np.concatenate([series.points[:, 1] for series in chart.series])
    low, high = np.clip([values.min(initial=0), values.max(initial=0)], -limit, limit)
    return low, high


def _format_legend(names: list[str]) -> str:
    """Format the legend as rich text, with a solid line for the first name and dashed lines for the rest."""
    items = []
    for i, name in enumerate(names):
        line = "━━" if i == 0 else "╍╍"
        items.append(f'<span style="color: {class_colour(i).name()}"><b>{line}</b></span>&nbsp;{escape(name)}')
    return " &nbsp; ".join(items)
