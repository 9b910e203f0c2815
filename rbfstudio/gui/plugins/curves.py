"""The bench's plots of φ and its derivative."""

from dataclasses import replace
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import column, row
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.theme import class_colour
from rbfstudio.views.bench import REACH, Study


class Curves(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.study: Study | None = None
        self.views = ChartView(), ChartView()
        for view in self.views:  # A plot asks for 480 pixels, which would push the findings out of sight.
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            view.setProperty("picture", None)  # The two are one picture, with their key.
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        pictures.offer(self, "Bench")
        self.key = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter)
        layout = column(row(*self.views), self.key, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        studio.restyled.connect(lambda: self.display(self.study))

    def display(self, study: Study | None) -> None:
        self.study, charts = study, study.charts if study else []
        for view in self.views:
            view.setVisible(bool(charts))
        for view, chart in zip(self.views, charts, strict=False):
            # The basis that is studied is drawn last, on top. Others that dwarf it run off the edge.
            view.draw(replace(chart, series=chart.series[::-1]), self._studio.theme)
            own, every = (np.r_[0, *(each.points[:, 1] for each in part)] for part in (chart.series[:1], chart.series))
            low, high = np.clip([every.min(), every.max()], *(np.array([-3, 3]) * (abs(own).max() or 1)))
            view.plot.setRange(xRange=(0, REACH), yRange=(low, high), padding=0.04)
            for other in view.plot.getPlotItem().items[:-1]:
                pen = other.opts["pen"]
                pen.setStyle(Qt.PenStyle.DashLine)
                pen.setWidthF(0.7 * pen.widthF())
                other.setPen(pen)
        marks = (
            f'<span style="color: {class_colour(i).name()}"><b>{"╍╍" if i else "━━"}</b></span>&nbsp;{escape(name)}'
            for i, name in enumerate(study.names if study and charts else ())
        )
        self.key.setText(" &nbsp; ".join(marks))
