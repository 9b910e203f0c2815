"""The Results page, which says whether the model can be trusted."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.results.decision.panel import DecisionPanel
from rbfstudio.gui.results.details import DetailsPanel
from rbfstudio.gui.results.intervals import IntervalsPanel
from rbfstudio.gui.results.plots import PlotsPanel
from rbfstudio.gui.results.runs import RunsPanel
from rbfstudio.gui.results.split_form import SplitForm
from rbfstudio.gui.results.studies import ComparePanel, SweepPanel
from rbfstudio.gui.results.verdict import VerdictHeader
from rbfstudio.gui.widgets.basic import column, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.outdated import mark_pictures


class ResultsPage(QFrame):
    """The verdict, above a row of sections and the choice of rows that all of them score on.

    To add a section, add a widget to `sections`: its accessible name is its tab. To add a plot, see `build_charts`.
    """

    def __init__(self, studio: Studio, navigator: Navigator, files: FileDialogs, train: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName("Results")
        self.setProperty("role", "card")
        self._studio, self._navigator = studio, navigator
        self.verdict = VerdictHeader(studio, train)
        self.split_form = SplitForm(studio, lambda: files.choose_table("Choose the rows to score on"))
        self.plots = PlotsPanel(studio, navigator, train)
        self.decision = DecisionPanel(studio, navigator, train)
        self.intervals = IntervalsPanel(studio, train)
        self.details = DetailsPanel(studio, train)
        self.compare = ComparePanel(studio)
        self.sweep = SweepPanel(studio)
        self.runs_panel = RunsPanel(studio, train)
        self.sections: tuple[QWidget, ...] = (
            self.plots,
            self.decision,
            self.intervals,
            self.details,
            self.compare,
            self.sweep,
            self.runs_panel,
        )
        self.diagnoses, self.matrix = self.plots.diagnoses, self.plots.confusion.matrix
        self.run_list = self.runs_panel.listing

        # The tabs scroll where a lesson and large text leave no room for them, so that the window need not grow.
        self.tabs = with_properties(
            QTabBar(), drawBase=False, expanding=False, usesScrollButtons=True, accessibleName="Sections of Results"
        )
        self._stack = QStackedWidget()
        for section in self.sections:
            self.tabs.addTab(section.accessibleName())
            self._stack.addWidget(section)
        bar = QFrame()
        bar.setProperty("role", "sections")
        choices = row(self.plots.target_choice, self.split_form, margins=(0, 4, 0, 5), spacing=16)
        line = row(self.tabs, None, choices, margins=(8, 0, 18, 0))
        line.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        bar.setLayout(line)
        layout = column(self.verdict, bar, self._stack, spacing=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        studio.changed.connect(self._refresh)
        self._refresh()

    @property
    def has_classes(self) -> bool:
        """Whether the page is about classes: those of the current run, or else of the table's target."""
        state = self._studio.state
        return (state.run.model.target.task if state.run else state.task) == "classification"

    def show_panel(self, section: QWidget) -> None:
        """Bring this page on screen, with one of its `sections` in view."""
        self.tabs.setCurrentIndex(self.sections.index(section))
        self._navigator.show("Results")

    def show_score(self) -> None:
        """Bring the verdict and the plots on screen."""
        self.show_panel(self.plots)

    def show_decision(self) -> None:
        """Bring the costs and the threshold on screen."""
        self.show_panel(self.decision)

    def show_diagnoses(self) -> None:
        """Bring the diagnoses on screen, or say that there are none."""
        self.show_panel(self.plots)
        self.plots.verticalScrollBar().setValue(0)
        run = self._studio.state.run
        if run and run.score and not (run.diagnoses or run.by_hand):
            self._studio.notified.emit("Nothing looks wrong with the inputs, the units, the weights or the fit.")

    def choose_split(self) -> None:
        """Bring this page on screen, with the focus on the choice of rows to score on."""
        self._navigator.show("Results")
        self.split_form.kind.setFocus()

    def _refresh(self) -> None:
        state = self._studio.state
        self.verdict.setVisible(state.run is not None)
        for section in (self.plots, self.intervals):
            mark_pictures(section, state.score_outdated_reason)
        mark_pictures(self.decision, state.outdated_reason)
        # Classes have a decision, and numbers have intervals. Each of the two tabs takes the other's place.
        shown, hidden = (self.decision, self.intervals) if self.has_classes else (self.intervals, self.decision)
        if not self.tabs.isTabVisible(self.sections.index(shown)) or self.tabs.isTabVisible(
            self.sections.index(hidden)
        ):
            self.tabs.setTabVisible(self.sections.index(shown), True)
            if self._stack.currentWidget() is hidden:
                self.tabs.setCurrentIndex(self.sections.index(shown))
            self.tabs.setTabVisible(self.sections.index(hidden), False)
            self.tabs.updateGeometry()
