"""The Plots tab."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, TextTable, column, label, row, with_properties
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.gui.widgets.outdated import OutdatedMark
from rbfstudio.project.state import Run
from rbfstudio.views.charts import Chart, build_charts


class PlotsPanel(QFrame):
    """The current run's plots, side by side or one at a time. Nothing is computed or built until the tab is shown."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._worker = studio, Worker(studio, studio.failed.emit)
        self._drawn_run: Run | None = None
        self.setAccessibleName("Plots")
        self.views: list[ChartView] = []
        self.chart_choice, self.target_choice, self.classes = (
            ComboBox("Plot"),
            ComboBox("Target to plot"),
            TextTable("Classes"),
        )
        self.classes.fit_columns()
        self.classes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.classes.header().setStretchLastSection(True)
        self._verdict = with_properties(label("", "hint", wrap=True), alignment=Qt.AlignmentFlag.AlignTop)
        self.no_curve_hint = label("There is no training curve, since no gradient steps were needed.", "hint", True)
        self.outdated = OutdatedMark(self)
        sidebar = self.outdated, self.chart_choice, self.target_choice, self.classes, self._verdict, self.no_curve_hint
        self._sidebar = with_properties(QWidget(), layout=column(*sidebar))
        self._row = row(self._sidebar, margins=(12, 6, 4, 2), spacing=8)
        self.setLayout(column(self._row))
        for signal in (self.chart_choice.activated, self.target_choice.activated, studio.theme_changed):
            signal.connect(self._draw)
        studio.changed.connect(lambda: self.outdated.display(studio.state.outdated_reason))
        studio.changed.connect(self._draw_if_run_changed)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def _draw_if_run_changed(self) -> None:
        if self._studio.state.run is not self._drawn_run:
            self._draw()

    def _draw(self) -> None:
        """Compute the run's charts, in a worker if the score is large, and then show them."""
        if not self.isVisible():
            return
        run = self._drawn_run = self._studio.state.run
        names = run.model.target.names if run else ()
        current = min(max(0, self.target_choice.currentIndex()), len(names) - 1)
        self.target_choice.set_options(zip(names, range(len(names)), strict=True), current)
        self.target_choice.setVisible(len(names) > 1)
        output = self.target_choice.currentIndex()
        is_slow = bool(run and run.score and run.score.is_large)
        if is_slow:
            for view in self.views:
                view.hide()

        def compute_charts() -> list[Chart]:
            return build_charts(run.model, run.score, output) if run else []

        self._worker.start_or_run(compute_charts, partial(self._show_charts, run), is_slow)

    def _show_charts(self, run: Run | None, all_charts: list[Chart]) -> None:
        """Draw the chosen chart, or all of them, adding views as they are needed."""
        chosen = [chart for chart in all_charts if chart.title == self.chart_choice.value]
        options = [("All plots", None), *((chart.title, chart.title) for chart in all_charts)]
        self.chart_choice.set_options(options, chosen[0].title if chosen else None)
        self.chart_choice.setVisible(bool(all_charts))
        shown = chosen or all_charts
        while len(self.views) < len(shown):
            self.views.append(ChartView())
            self._row.addWidget(self.views[-1], 1)
        for i, view in enumerate(self.views):
            view.setVisible(i < len(shown))
        for view, chart in zip(self.views, shown, strict=False):
            view.draw(chart, self._studio.theme)
        self._update_sidebar(run, shown)

    def _update_sidebar(self, run: Run | None, shown: list[Chart]) -> None:
        """List the plotted classes with their AUC or, if no class is plotted, show the score's verdict."""
        score = run.score if run else None
        class_indices = [series.place for chart in shown for series in chart.series if series.place is not None]
        self.classes.setVisible(bool(class_indices))
        self._verdict.setVisible(not class_indices)
        self._verdict.setText(score.verdict if score else "Train a network, and its plots will be here.")
        # Only `auto` has a curve for some tables and none for others, which needs explaining.
        self.no_curve_hint.setVisible(bool(run and score and run.recipe.preset == "auto" and not len(run.model.curve)))
        self._sidebar.setFixedWidth(13 * self.fontMetrics().height() - 40)
        if score and class_indices:
            self.classes.fill(
                ("AUC", "class"), [(f"{score.auc[i]:.3f}", score.target.outputs[i]) for i in class_indices]
            )
            for line, class_index in enumerate(class_indices):
                if item := self.classes.topLevelItem(line):
                    item.setIcon(1, marker_icon(class_index))
