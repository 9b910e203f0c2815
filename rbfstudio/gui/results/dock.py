"""The bottom dock, which collapses to its row of tabs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QToolButton, QWidget

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.playback.listing import StepList
from rbfstudio.gui.plugins.panel import PluginsPanel
from rbfstudio.gui.predict.predictions import PredictionsPanel
from rbfstudio.gui.predict.typed_row import TypedRowPanel
from rbfstudio.gui.results.diagnoses import DiagnosesPanel
from rbfstudio.gui.results.plots import PlotsPanel
from rbfstudio.gui.results.runs import RunsPanel
from rbfstudio.gui.results.score import ScorePanel
from rbfstudio.gui.results.split_form import SplitForm
from rbfstudio.gui.results.studies import ComparePanel, SweepPanel
from rbfstudio.gui.widgets.basic import card, icon, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.plugin.discovery import current_registry


class ResultsDock(QDockWidget):
    """The tabs for scores, plots, diagnoses, runs, studies, training steps, plugins and predictions."""

    def __init__(self, studio: Studio, files: FileDialogs, player: Player, train: Callable[[], None]) -> None:
        super().__init__("Reports")
        with_properties(self, objectName="reports", features=QDockWidget.DockWidgetFeature.DockWidgetMovable)
        self._studio = studio
        self.expanded = False
        self.split_form = SplitForm(studio, lambda: files.choose_table("Choose the rows to score on"))
        self.results = ScorePanel(studio, self.split_form)
        self.plots = PlotsPanel(studio)
        self.diagnoses = DiagnosesPanel(studio, train)
        self.runs_panel = RunsPanel(studio)
        self.sweep = SweepPanel(studio)
        self.compare = ComparePanel(studio)
        self.run_list = self.runs_panel.listing
        self.steps = StepList(studio, player)
        self.plugins = PluginsPanel(studio)
        self.predictions = PredictionsPanel(studio, files.save_predictions)
        self.typed_row = TypedRowPanel(studio)
        self.tabs = with_properties(
            QTabBar(), drawBase=False, expanding=False, usesScrollButtons=True, accessibleName="Reports"
        )
        self._pages = QStackedWidget()
        evaluation = self.results, self.plots, self.diagnoses, self.runs_panel, self.sweep, self.compare
        for page in (*evaluation, self.steps, self.plugins, self.typed_row, self.predictions):
            self.tabs.addTab(page.accessibleName())
            self._pages.addWidget(page)
        self._toggle_button = with_properties(
            QToolButton(), accessibleName="Show or hide the reports", toolTip="Show or hide (Ctrl+J)"
        )
        self.setTitleBarWidget(card(row(self.tabs, None, self._toggle_button, margins=(2, 0, 6, 0))))
        self.setWidget(self._pages)
        self.setAllowedAreas(Qt.DockWidgetArea.TopDockWidgetArea | Qt.DockWidgetArea.BottomDockWidgetArea)

        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.tabs.tabBarClicked.connect(self._on_tab_clicked)
        self._toggle_button.clicked.connect(self.toggle)
        studio.predictions_changed.connect(self._update_predictions_tab)
        studio.opened.connect(self._update_plugins_tab)
        studio.plugins_reloaded.connect(self._update_plugins_tab)
        studio.changed.connect(self._update_diagnoses_tab)
        studio.theme_changed.connect(self._update_arrow)
        self._update_predictions_tab()

    def show_page(self, page: QWidget) -> None:
        """Switch to the tab of this page, and expand the dock."""
        self.tabs.setCurrentIndex(self._pages.indexOf(page))
        self.set_expanded(True)

    def toggle(self) -> None:
        """Expand the dock if it is collapsed, and collapse it otherwise."""
        self.set_expanded(not self.expanded)

    def set_expanded(self, expanded: bool) -> None:
        """Expand the dock, or collapse it to its row of tabs."""
        is_opening = expanded and not self.expanded
        self.expanded = expanded
        self._pages.setMaximumHeight(2000 if expanded else 0)
        self._pages.setMinimumHeight(90 if expanded else 0)
        self._pages.setEnabled(expanded)
        self._update_arrow()
        if is_opening and isinstance(window := self.parent(), QMainWindow):
            window.resizeDocks([self], [max(190, window.height() // 5)], Qt.Orientation.Vertical)

    def _on_tab_clicked(self, tab: int) -> None:
        """Expand the dock, unless the click is on the tab that is open already, which collapses it."""
        self.set_expanded(not self.expanded or tab != self.tabs.currentIndex())

    def _update_arrow(self) -> None:
        self._toggle_button.setIcon(icon("caret-down" if self.expanded else "caret-up", self._studio.theme))

    def _update_predictions_tab(self) -> None:
        """Add and show the Predictions tab if there are predictions, and remove it otherwise."""
        tab = self._pages.indexOf(self.predictions)
        if self._studio.predictions is None:
            self.tabs.removeTab(tab)
            return
        if self.tabs.count() == tab:
            self.tabs.addTab("Predictions")
        self.tabs.setCurrentIndex(tab)
        self.set_expanded(True)

    def _update_diagnoses_tab(self) -> None:
        run = self._studio.state.run
        count = len(run.diagnoses) if run else 0
        self.tabs.setTabText(self._pages.indexOf(self.diagnoses), f"Diagnoses ({count})" if count else "Diagnoses")

    def _update_plugins_tab(self) -> None:
        count = len(current_registry().failures)
        self.tabs.setTabText(self._pages.indexOf(self.plugins), f"Plugins ({count} broken)" if count else "Plugins")
