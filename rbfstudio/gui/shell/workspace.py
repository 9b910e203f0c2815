"""The panels of the main window, their controllers, and their layout."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtWidgets import QMainWindow, QWidget

from rbfstudio.gui.controllers.live_mode import LiveMode
from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.import_bar import ImportBar
from rbfstudio.gui.data.panel import DataPanel
from rbfstudio.gui.diagram.panel import DiagramPanel
from rbfstudio.gui.explore.page import ExplorePage
from rbfstudio.gui.inspector.panel import Inspector
from rbfstudio.gui.lessons.panel import LessonPanel
from rbfstudio.gui.network.tabs import NetworkTabs
from rbfstudio.gui.playback.bar import StepBar
from rbfstudio.gui.playback.listing import StepList
from rbfstudio.gui.plugins.bar import PluginBar
from rbfstudio.gui.plugins.page import PluginsPage
from rbfstudio.gui.predict.page import PredictPage
from rbfstudio.gui.results.page import ResultsPage
from rbfstudio.gui.shell.appearance import Appearance
from rbfstudio.gui.shell.banner import Banner
from rbfstudio.gui.shell.build_page import BuildPage
from rbfstudio.gui.shell.error_report import ErrorReport
from rbfstudio.gui.shell.exports import Exports
from rbfstudio.gui.shell.pages import Pages
from rbfstudio.gui.shell.recovery import Recovery
from rbfstudio.gui.shell.status_bar import StatusBar
from rbfstudio.gui.training.panel import TrainingPanel
from rbfstudio.gui.widgets.basic import column, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs, commit_typing
from rbfstudio.gui.widgets.pictures import Pictures

_MAX_DEFAULT_SIZE = QSize(1920, 1200)
"""A window with no saved size fills the screen, up to this size."""


class Workspace(QMainWindow):
    """Everything that a menu command can act on. `Window` adds the menus themselves, and opening and closing.

    Parameters
    ----------
    state_folder
        The folder for the window's settings and for the recovery copies of unsaved work.
    """

    def __init__(self, state_folder: Path) -> None:
        super().__init__()
        recovery_folder = state_folder / "recovery"
        self._settings = QSettings(str(state_folder / "window.ini"), QSettings.Format.IniFormat, self)

        self.studio = studio = Studio(self)
        studio.changed.connect(lambda: studio.view_state.set_run(studio.state.run))
        self.navigator = navigator = Navigator(self)
        self.appearance = Appearance(studio, self._settings)
        self.storage = Storage(studio)
        self.files = FileDialogs(self, self.storage, self._settings)
        self.exports = Exports(self.files, self.storage)
        self.recovery = Recovery(studio, recovery_folder, self.files.may_discard)
        self.import_bar = ImportBar(studio)
        self.banner = Banner(studio)
        self.status = StatusBar(studio, navigator)
        self.error_report = ErrorReport(studio)

        self.network_editor = NetworkEditor(studio)
        self.live_mode = LiveMode(studio)
        self.player = Player(studio, self.train)
        self.pictures = Pictures(self, studio, self.files.ask_and_write)

        self.step_bar = StepBar(studio, self.player)
        self.data = DataPanel(studio)
        self.diagram = DiagramPanel(studio, self.network_editor, self.train)
        self.views = NetworkTabs(studio, self.network_editor, lambda: self.live_mode.enabled)
        self.map = self.views.map
        self.training = TrainingPanel(studio, self.train)
        self.inspector = Inspector(studio, self.network_editor)
        self.steps = StepList(studio, self.player)
        panes: dict[str, QWidget] = {
            "data": self.data,
            "diagram": self.diagram,
            "training": self.training,
            "inspector": self.inspector,
            "steps": self.steps,
        }

        self.build = BuildPage(navigator, self.player, panes, self.views, self.step_bar)
        self.results = ResultsPage(studio, navigator, self.files, self.train)
        self.explore = ExplorePage(studio, navigator, self.files, self.train)
        self.predict = PredictPage(studio, self.files, self.train)
        self.plugins = PluginsPage(studio, navigator, recovery_folder)
        self.pages = Pages(
            navigator,
            {
                "&Build": self.build,
                "&Results": self.results,
                "E&xplore": self.explore,
                "Pre&dict": self.predict,
                "Pl&ugins": self.plugins,
            },
        )

        self.lesson = LessonPanel(studio, self.player, navigator, self.files.may_discard)
        self.plugin_bar = PluginBar(studio, self.plugins, recovery_folder)
        self.training.decision_requested.connect(self.results.show_decision)
        self.status.results_button.clicked.connect(self.results.show_score)
        self.status.diagnoses_button.clicked.connect(self.results.show_diagnoses)

        bars = self.error_report, self.recovery, self.plugin_bar, self.import_bar, self.banner
        layout = column(*bars)
        layout.addWidget(self.pages, 1)
        self.setCentralWidget(with_properties(QWidget(), layout=layout))
        self.setStatusBar(self.status)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.lesson)
        self.build.restore_layout(self._settings)
        studio.opened.connect(self._show_new_table)
        studio.theme_changed.connect(lambda: self.build.set_presenting(self.appearance.is_presenting))
        for tool in self.map.tools.actions.values():
            tool.triggered.connect(lambda: navigator.show("map"))

    def train(self) -> None:
        """Start training, unless a setting is invalid or names a missing plugin. In that case, show the reason."""
        commit_typing(keep_focus=False)  # A text box would take the Ctrl+Z that is meant to undo the training.
        if error := self.training.input_error() or " ".join(self.studio.state.training_blockers):
            self.studio.failed.emit(error)
            if self.training.input_error():
                self.navigator.show("training")
        else:
            self.import_bar.hide()
            self.studio.train()

    def show_about(self) -> None:
        """Show the version of RBF Studio, and the description and source of the open sample."""
        sample = self.studio.project.sample
        credit = f"{sample.title}: {sample.about} {sample.credit}\n" if sample else ""
        self.studio.notified.emit(
            f"{credit}RBF Studio {version('rbfstudio')}: radial basis function networks for tables."
        )

    def _show_new_table(self) -> None:
        """Go to the table that has been opened, if the other pages would have nothing to show for it."""
        if not (self.studio.state.run or self.studio.project.sample):
            if self.studio.state.goal.ranges:  # It is an experiment that is under way.
                self.explore.show_tab("Next runs")
            else:
                self.navigator.show("Build")

    def _restore_geometry(self) -> None:
        """Restore the size and position that the window last had, or else fit it to the screen."""
        if not self.restoreGeometry(self._read_saved_bytes("geometry")):
            available = self.screen().availableSize()
            self.resize(available.boundedTo(_MAX_DEFAULT_SIZE))
            if self.size() == available:  # With its frame, the window would extend past the edge of the screen.
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _save_layout(self) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self.build.save_layout(self._settings)
        self._settings.sync()

    def _read_saved_bytes(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()
