"""The bottom dock, which folds down to its row of tabs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QToolButton, QWidget

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.playback.listing import StepList
from rbfstudio.gui.plugins.panel import PluginsPanel
from rbfstudio.gui.predict.predictions import Predictions
from rbfstudio.gui.predict.typed_row import TypedRow
from rbfstudio.gui.results.diagnoses import Findings
from rbfstudio.gui.results.plots import Plots
from rbfstudio.gui.results.runs import Runs
from rbfstudio.gui.results.score import Results
from rbfstudio.gui.results.split_form import SplitForm
from rbfstudio.gui.results.studies import Compare, Sweep
from rbfstudio.gui.shell.file_dialogs import Files
from rbfstudio.gui.widgets.basic import card, having, icon, row
from rbfstudio.plugin.discovery import current_registry


class ResultsDock(QDockWidget):
    def __init__(self, studio: Studio, files: Files, player: Player, train: Callable[[], None]) -> None:
        super().__init__("Reports")
        having(self, objectName="reports", features=QDockWidget.DockWidgetFeature.DockWidgetMovable)
        self._studio = studio
        self.expanded = False
        self.split = SplitForm(studio, lambda: files.choose_table("Choose the rows to score on"))
        self.results, self.plots, self.findings = Results(studio, self.split), Plots(studio), Findings(studio, train)
        self.history, self.sweep, self.compare = Runs(studio), Sweep(studio), Compare(studio)
        self.runs, self.steps, self.plugins = self.history.listing, StepList(studio, player), PluginsPanel(studio)
        self.predictions = Predictions(studio, files.save_predictions)
        self.typed = TypedRow(studio)
        self.tabs = having(QTabBar(), drawBase=False, expanding=False, usesScrollButtons=True, accessibleName="Reports")
        self._pages = QStackedWidget()
        evaluation = self.results, self.plots, self.findings, self.history, self.sweep, self.compare
        for page in (*evaluation, self.steps, self.plugins, self.typed, self.predictions):
            self.tabs.addTab(page.accessibleName())
            self._pages.addWidget(page)
        self._fold = having(QToolButton(), accessibleName="Show or hide the reports", toolTip="Show or hide (Ctrl+J)")
        self.setTitleBarWidget(card(row(self.tabs, None, self._fold, margins=(2, 0, 6, 0))))
        self.setWidget(self._pages)
        self.setAllowedAreas(Qt.DockWidgetArea.TopDockWidgetArea | Qt.DockWidgetArea.BottomDockWidgetArea)

        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.tabs.tabBarClicked.connect(lambda tab: self.expand(not self.expanded or tab != self.tabs.currentIndex()))
        self._fold.clicked.connect(self.toggle)
        studio.predicted.connect(self._on_predictions)
        studio.opened.connect(self._count_failures)
        studio.reloaded.connect(self._count_failures)
        studio.changed.connect(self._count_diagnoses)
        studio.restyled.connect(self._point_arrow)
        self._on_predictions()

    def turn_to(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))
        self.expand(True)

    def toggle(self) -> None:
        self.expand(not self.expanded)

    def expand(self, expanded: bool) -> None:
        opening, self.expanded = expanded and not self.expanded, expanded
        self._pages.setMaximumHeight(2000 if expanded else 0)
        self._pages.setMinimumHeight(90 if expanded else 0)
        self._pages.setEnabled(expanded)
        self._point_arrow()
        if opening and isinstance(window := self.parent(), QMainWindow):
            window.resizeDocks([self], [max(190, window.height() // 5)], Qt.Orientation.Vertical)

    def _point_arrow(self) -> None:
        self._fold.setIcon(icon("caret-down" if self.expanded else "caret-up", self._studio.theme))

    def _on_predictions(self) -> None:
        """Their tab is there only while there are some."""
        tab = self._pages.indexOf(self.predictions)
        if self._studio.predictions is None:
            self.tabs.removeTab(tab)
            return
        if self.tabs.count() == tab:
            self.tabs.addTab("Predictions")
        self.tabs.setCurrentIndex(tab)
        self.expand(True)

    def _count_diagnoses(self) -> None:
        count = len(run.diagnoses) if (run := self._studio.state.run) else 0
        self.tabs.setTabText(self._pages.indexOf(self.findings), f"Diagnoses ({count})" if count else "Diagnoses")

    def _count_failures(self) -> None:
        count = len(current_registry().failures)
        self.tabs.setTabText(self._pages.indexOf(self.plugins), f"Plugins ({count} broken)" if count else "Plugins")
