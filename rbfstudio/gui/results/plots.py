"""The plots of the current run, side by side or one at a time."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Choice, Listing, column, having, label, row
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.state import Run
from rbfstudio.views.charts import Chart, charts


class Plots(QFrame):
    """Nothing is computed or built until the tab is shown."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._drawn: Run | None = None
        self.setAccessibleName("Plots")
        self.views: list[ChartView] = []
        self.which, self.target, self.classes = Choice("Plot"), Choice("Target to plot"), Listing("Classes")
        self.classes.hug()
        self.classes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.classes.header().setStretchLastSection(True)
        self._about = having(label("", "hint", wrap=True), alignment=Qt.AlignmentFlag.AlignTop)
        self.outdated = OutdatedMark(self)
        self._side = having(QWidget(), layout=column(self.outdated, self.which, self.target, self.classes, self._about))
        self._row = row(self._side, margins=(12, 6, 4, 2), spacing=8)
        self.setLayout(column(self._row))
        for signal in (self.which.activated, self.target.activated, studio.restyled):
            signal.connect(self._draw)
        studio.changed.connect(lambda: self.outdated.display(studio.state.outdated))
        studio.changed.connect(lambda: None if studio.state.run is self._drawn else self._draw())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        run = self._drawn = self._studio.state.run
        names = run.model.target.names if run else ()
        self.target.offer(
            zip(names, range(len(names)), strict=True), min(max(0, self.target.currentIndex()), len(names) - 1)
        )
        self.target.setVisible(len(names) > 1)
        output, slow = self.target.currentIndex(), bool(run and run.score and run.score.large)
        for view in self.views if slow else ():
            view.hide()
        self._worker.get(lambda: charts(run.model, run.score, output) if run else [], partial(self._show, run), slow)

    def _show(self, run: Run | None, found: list[Chart]) -> None:
        chosen = [chart for chart in found if chart.title == self.which.value]
        self.which.offer(
            [("All plots", None), *((c.title, c.title) for c in found)], chosen[0].title if chosen else None
        )
        self.which.setVisible(bool(found))
        shown = chosen or found
        while len(self.views) < len(shown):
            self.views.append(ChartView())
            self._row.addWidget(self.views[-1], 1)
        for i, view in enumerate(self.views):
            view.setVisible(i < len(shown))
        for view, chart in zip(self.views, shown, strict=False):
            view.draw(chart, self._studio.theme)
        self._explain(run, shown)

    def _explain(self, run: Run | None, shown: list[Chart]) -> None:
        score = run.score if run else None
        places = [series.place for chart in shown for series in chart.series if series.place is not None]
        self.classes.setVisible(bool(places))
        self._about.setVisible(not places)
        self._about.setText(score.verdict if score else "Train a network, and its plots will be here.")
        self._side.setFixedWidth(13 * self.fontMetrics().height() - 40)
        if score and places:
            self.classes.fill(("AUC", "class"), [(f"{score.auc[i]:.3f}", score.target.outputs[i]) for i in places])
            for line, place in enumerate(places):
                if item := self.classes.topLevelItem(line):
                    item.setIcon(1, marker_icon(place))
