"""The Results page, which says whether the model can be trusted."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.diagnoses import DiagnosesPanel
from rbfstudio.gui.results.plots import PlotsPanel
from rbfstudio.gui.results.runs import RunsPanel
from rbfstudio.gui.results.score import ScorePanel
from rbfstudio.gui.results.split_form import SplitForm
from rbfstudio.gui.results.studies import ComparePanel, SweepPanel
from rbfstudio.gui.widgets.basic import column, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs


class ResultsPage(QFrame):
    """The score, the plots, the diagnoses, the runs and the studies."""

    def __init__(self, studio: Studio, navigator: Navigator, files: FileDialogs, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Results")
        self.setProperty("role", "card")
        self._studio, self._navigator = studio, navigator
        self.split_form = SplitForm(studio, lambda: files.choose_table("Choose the rows to score on"))
        self.results = ScorePanel(studio, self.split_form)
        self.plots = PlotsPanel(studio)
        self.diagnoses = DiagnosesPanel(studio, train)
        self.runs_panel = RunsPanel(studio)
        self.sweep = SweepPanel(studio)
        self.compare = ComparePanel(studio)
        self.run_list = self.runs_panel.listing
        self.tabs = with_properties(QTabBar(), drawBase=False, expanding=False, accessibleName="Results")
        self._panels = QStackedWidget()
        for panel in (self.results, self.plots, self.diagnoses, self.runs_panel, self.sweep, self.compare):
            self.tabs.addTab(panel.accessibleName())
            self._panels.addWidget(panel)
        self.setLayout(column(self.tabs, self._panels))
        self.tabs.currentChanged.connect(self._panels.setCurrentIndex)
        studio.changed.connect(self._update_diagnoses_tab)

    def show_panel(self, panel: QWidget) -> None:
        """Bring this page on screen, with `panel` in view."""
        self.tabs.setCurrentIndex(self._panels.indexOf(panel))
        self._navigator.show("Results")

    def show_score(self) -> None:
        """Bring the score on screen."""
        self.show_panel(self.results)

    def show_diagnoses(self) -> None:
        """Bring the diagnoses on screen."""
        self.show_panel(self.diagnoses)

    def _update_diagnoses_tab(self) -> None:
        run = self._studio.state.run
        count = len(run.diagnoses) if run else 0
        self.tabs.setTabText(self._panels.indexOf(self.diagnoses), f"Diagnoses ({count})" if count else "Diagnoses")
