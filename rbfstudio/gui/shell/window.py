"""The main window: it lays the views out, and leaves the rest to them."""

from importlib.metadata import version
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QShowEvent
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
from rbfstudio.gui.network.tabs import Views
from rbfstudio.gui.playback.bar import StepBar
from rbfstudio.gui.plugins.bar import PluginBar
from rbfstudio.gui.results.dock import ResultsDock
from rbfstudio.gui.shell.actions import Actions
from rbfstudio.gui.shell.appearance import Appearance
from rbfstudio.gui.shell.banner import Banner
from rbfstudio.gui.shell.error_report import ErrorReport
from rbfstudio.gui.shell.exports import Exports
from rbfstudio.gui.shell.file_dialogs import Files, commit_typing
from rbfstudio.gui.shell.recovery import Recovery
from rbfstudio.gui.shell.status_bar import StatusBar
from rbfstudio.gui.shell.view_splitter import ViewSplitter
from rbfstudio.gui.training.panel import TrainingPanel
from rbfstudio.gui.widgets.basic import column, having
from rbfstudio.gui.widgets.pictures import Pictures
from rbfstudio.gui.widgets.theme import RESOURCES

Area = Qt.DockWidgetArea
FIRST_SAMPLE = "penguins"


class Window(QMainWindow):
    def __init__(self, home: Path | None = None) -> None:
        """`home` is the folder for what the window remembers."""
        super().__init__()
        having(self, acceptDrops=True)
        home = home or user_state_path("rbfstudio", appauthor=False)
        self._settings = QSettings(str(home / "window.ini"), QSettings.Format.IniFormat, self)
        self.studio = studio = Studio(self)
        self.look = Appearance(studio, self._settings)
        self.look.apply()
        self.storage = Storage(studio)
        self.files = Files(self, self.storage, self._settings)
        self.exports = Exports(self.files, self.storage)
        self.recovery = Recovery(studio, home / "recovery", self.files.may_discard)
        self.import_bar = ImportBar(studio)

        self.banner, self.status, self.error_report = Banner(studio), StatusBar(studio), ErrorReport(studio)
        self.network_editor, self.live, self.player = (
            NetworkEditor(studio),
            LiveMode(studio),
            Player(studio, self.train),
        )
        self.pictures, self.step_bar = Pictures(self, studio, self.files), StepBar(studio, self.player)
        self.data, self.diagram = DataPanel(studio), DiagramPanel(studio, self.network_editor, self.train)
        self.views = Views(studio, self.network_editor, lambda: self.live.on)
        self.map = self.views.map
        self.training, self.inspector = TrainingPanel(studio, self.train), Inspector(studio, self.network_editor)
        self.reports = ResultsDock(studio, self.files, self.player, self.train)
        self.lesson = LessonPanel(studio, self.player, self.views.turn_to, self.files.may_discard)
        self.plugin_bar = PluginBar(studio, self.reports.plugins, home / "recovery")
        self.status.diagnosed.clicked.connect(lambda: self.reports.turn_to(self.reports.findings))
        self._middle = ViewSplitter(self.diagram, self.views)
        bars = self.error_report, self.recovery, self.plugin_bar, self.import_bar, self.banner
        self.setCentralWidget(having(QWidget(), layout=column(*bars, self._middle, self.step_bar)))
        self.setStatusBar(self.status)
        self.docks = [_dock("Data", self.data), _dock("Training", self.training), _dock("Inspector", self.inspector)]
        self.commands = Actions(self)

        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "rbfstudio.svg")))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(self._saved("geometry")):
            room = self.screen().availableSize()
            self.resize(room.boundedTo(QSize(1920, 1200)))
            if self.size() == room:  # With its frame it would hang over the edge of the screen.
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.diagram.view.setFocus()
        self._laid_out = False
        studio.changed.connect(self._retitle)
        studio.restyled.emit()
        self._retitle()

    def begin(self, file: str | None = None) -> None:
        """Open the first document: a trained sample, unless `file` can be opened."""
        self.storage.open(file or FIRST_SAMPLE, instead=FIRST_SAMPLE)
        self.recovery.offer()

    def train(self) -> None:
        commit_typing()
        if fault := self.training.fault() or " ".join(self.studio.state.untrainable):
            self.studio.failed.emit(fault)
        else:
            self.import_bar.hide()
            self.studio.train()

    def about(self) -> None:
        sample = self.studio.project.sample
        credit = f"{sample.title}: {sample.about} {sample.credit}\n" if sample else ""
        self.studio.told.emit(f"{credit}RBF Studio {version('rbfstudio')}: radial basis function networks for tables.")

    def reset_layout(self) -> None:
        data, training, inspector = self.docks
        areas = Area.LeftDockWidgetArea, Area.RightDockWidgetArea, Area.RightDockWidgetArea, Area.BottomDockWidgetArea
        for dock, area in zip([*self.docks, self.reports], areas, strict=True):
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.show()
        self.lesson.setFloating(False)
        self.addDockWidget(Area.LeftDockWidgetArea, self.lesson)
        self.addDockWidget(Area.LeftDockWidgetArea, data)
        width, height = self.width(), self.height()
        self.reports.expand(height >= 900)
        self.resizeDocks(
            [data, training], [round(0.27 * width), max(300, round(0.2 * width))], Qt.Orientation.Horizontal
        )
        self.resizeDocks(
            [training, inspector],
            [max(430, round(0.45 * height)), max(200, round(0.45 * height) - 140)],
            Qt.Orientation.Vertical,
        )
        self._middle.divide(0.43)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._laid_out:
            self._laid_out = True
            self.reset_layout()
            if self.restoreState(self._saved("docks")):
                self._middle.divide(float(str(self._settings.value("diagram", 0.43))))
                self.reports.expand(bool(self._settings.value("reports", False, bool)))
            self.lesson.hide()
        super().showEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.reports.plugins.may_close() and self.files.may_discard()):
            event.ignore()
            return
        self.studio.close()
        self.plugin_bar.watchdog.close()
        self.recovery.forget()
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("docks", self.saveState())
        self._settings.setValue("diagram", self._middle.share)
        self._settings.setValue("reports", self.reports.expanded)
        self._settings.sync()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def _saved(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def _retitle(self) -> None:
        project = self.studio.project
        self.setWindowTitle(f"{project.name}[*] — RBF Studio")
        self.setWindowModified(project.unsaved)


def _dock(title: str, widget: QWidget) -> QDockWidget:
    dock = having(QDockWidget(title), objectName=title.lower())
    dock.setWidget(widget)
    return dock
