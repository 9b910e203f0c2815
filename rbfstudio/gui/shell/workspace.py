"""The panels of the main window, their controllers, and their layout."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from rbfstudio.gui.controllers.live_mode import LiveMode
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.import_bar import ImportBar
from rbfstudio.gui.data.panel import DataPanel
from rbfstudio.gui.diagram.panel import DiagramPanel
from rbfstudio.gui.inspector.panel import Inspector
from rbfstudio.gui.lessons.panel import LessonPanel
from rbfstudio.gui.network.tabs import NetworkTabs
from rbfstudio.gui.playback.bar import StepBar
from rbfstudio.gui.plugins.bar import PluginBar
from rbfstudio.gui.results.dock import ResultsDock
from rbfstudio.gui.shell.appearance import Appearance
from rbfstudio.gui.shell.banner import Banner
from rbfstudio.gui.shell.error_report import ErrorReport
from rbfstudio.gui.shell.exports import Exports
from rbfstudio.gui.shell.recovery import Recovery
from rbfstudio.gui.shell.status_bar import StatusBar
from rbfstudio.gui.shell.view_splitter import DEFAULT_DIAGRAM_FRACTION, ViewSplitter
from rbfstudio.gui.training.panel import TrainingPanel
from rbfstudio.gui.widgets.basic import column, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs, commit_typing
from rbfstudio.gui.widgets.pictures import Pictures

Area = Qt.DockWidgetArea

_MAX_DEFAULT_SIZE = QSize(1920, 1200)
"""A window with no saved size fills the screen, up to this size."""
_MIN_HEIGHT_FOR_REPORTS = 900
"""In a lower window, the results dock starts collapsed to leave room for the views."""
_DATA_WIDTH_FRACTION = 0.27
"""The data dock's default part of the window's width."""
_TRAINING_WIDTH_FRACTION = 0.2
"""The training dock's default part of the window's width."""
_TRAINING_HEIGHT_FRACTION = 0.45
"""The training dock's default part of the window's height. The inspector below it gets a little less."""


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
        self._is_laid_out = False

        self.studio = studio = Studio(self)
        self.appearance = Appearance(studio, self._settings)
        self.appearance.apply()
        self.storage = Storage(studio)
        self.files = FileDialogs(self, self.storage, self._settings)
        self.exports = Exports(self.files, self.storage)
        self.recovery = Recovery(studio, recovery_folder, self.files.may_discard)
        self.import_bar = ImportBar(studio)
        self.banner = Banner(studio)
        self.status = StatusBar(studio)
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
        self.reports = ResultsDock(studio, self.files, self.player, self.train)
        self.lesson = LessonPanel(studio, self.player, self.views.show_view, self.files.may_discard)
        self.plugin_bar = PluginBar(studio, self.reports.plugins, recovery_folder)
        self.status.diagnoses_button.clicked.connect(lambda: self.reports.show_page(self.reports.diagnoses))

        self._splitter = ViewSplitter(self.diagram, self.views)
        bars = self.error_report, self.recovery, self.plugin_bar, self.import_bar, self.banner
        self.setCentralWidget(with_properties(QWidget(), layout=column(*bars, self._splitter, self.step_bar)))
        self.setStatusBar(self.status)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.docks = [
            _make_dock("Data", self.data),
            _make_dock("Training", self.training),
            _make_dock("Inspector", self.inspector),
        ]

    def train(self) -> None:
        """Start training, unless a setting is invalid or names a missing plugin. In that case, show the reason."""
        commit_typing()
        if error := self.training.input_error() or " ".join(self.studio.state.training_blockers):
            self.studio.failed.emit(error)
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

    def reset_layout(self) -> None:
        """Put every dock back in its default place, at its default size."""
        data, training, inspector = self.docks
        default_areas = {
            data: Area.LeftDockWidgetArea,
            training: Area.RightDockWidgetArea,
            inspector: Area.RightDockWidgetArea,
            self.reports: Area.BottomDockWidgetArea,
        }
        for dock, area in default_areas.items():
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.show()
        self.lesson.setFloating(False)
        self.addDockWidget(Area.LeftDockWidgetArea, self.lesson)
        self.addDockWidget(Area.LeftDockWidgetArea, data)  # Adding it again puts it below the lesson.

        width, height = self.width(), self.height()
        self.reports.set_expanded(height >= _MIN_HEIGHT_FOR_REPORTS)
        widths = [round(_DATA_WIDTH_FRACTION * width), max(300, round(_TRAINING_WIDTH_FRACTION * width))]
        self.resizeDocks([data, training], widths, Qt.Orientation.Horizontal)
        training_height = round(_TRAINING_HEIGHT_FRACTION * height)
        heights = [max(430, training_height), max(200, training_height - 140)]
        self.resizeDocks([training, inspector], heights, Qt.Orientation.Vertical)
        self._splitter.divide(DEFAULT_DIAGRAM_FRACTION)

    def showEvent(self, event: QShowEvent) -> None:
        """Restore the remembered layout when the window first appears."""
        if not self._is_laid_out:
            self._is_laid_out = True
            self.reset_layout()
            if self.restoreState(self._read_saved_bytes("docks")):
                self._splitter.divide(float(str(self._settings.value("diagram", DEFAULT_DIAGRAM_FRACTION))))
                self.reports.set_expanded(bool(self._settings.value("reports", False, bool)))
            self.lesson.hide()
        super().showEvent(event)

    def _restore_geometry(self) -> None:
        """Restore the size and position that the window last had, or else fit it to the screen."""
        if not self.restoreGeometry(self._read_saved_bytes("geometry")):
            available = self.screen().availableSize()
            self.resize(available.boundedTo(_MAX_DEFAULT_SIZE))
            if self.size() == available:  # With its frame, the window would extend past the edge of the screen.
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _save_layout(self) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("docks", self.saveState())
        self._settings.setValue("diagram", self._splitter.diagram_fraction)
        self._settings.setValue("reports", self.reports.expanded)
        self._settings.sync()

    def _read_saved_bytes(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()


def _make_dock(title: str, widget: QWidget) -> QDockWidget:
    dock = with_properties(QDockWidget(title), objectName=title.lower())
    dock.setWidget(widget)
    return dock
