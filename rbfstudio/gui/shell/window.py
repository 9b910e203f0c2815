"""The main window: the workspace with its menus, its title, and what happens when it opens and closes."""

from collections.abc import Callable
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QCloseEvent, QDropEvent, QIcon, QShowEvent

from rbfstudio.gui.shell.actions import Actions
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.gui.theme import RESOURCES

FIRST_SAMPLE = "penguins"


class _FileDrops(QObject):
    """Takes a dropped file from the native window, before a text box or a plot under the mouse can take it."""

    def __init__(self, parent: QObject, open_file: Callable[[Path], None]) -> None:
        super().__init__(parent)
        self._open_file = open_file

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        """Accept a drag that carries a file, and hand on the first file when it is dropped."""
        if not isinstance(event, QDropEvent):  # The events of entering and moving are drop events too.
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the file manager might delete the file.
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._open_file(paths[0])
        return bool(paths)


class Window(Workspace):
    """The main window of RBF Studio.

    Parameters
    ----------
    state_folder
        The folder for the window's settings and for the recovery copies of unsaved work. The default is the
        platform's folder for application state.

    Attributes
    ----------
    commands
        The action of each menu entry, by name.
    """

    def __init__(self, state_folder: Path | None = None) -> None:
        super().__init__(state_folder or user_state_path("rbfstudio", appauthor=False))
        self.commands = Actions(self)
        self.setAcceptDrops(True)
        self._file_drops = _FileDrops(self, self._take_dropped_file)
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "rbfstudio.svg")))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._restore_geometry()
        self.diagram.view.setFocus()
        self.studio.changed.connect(self._update_title)
        # This comes last. Under a style sheet, Qt restyles a whole panel each time that it is put into another.
        self.appearance.apply()
        self._update_title()

    def begin(self, file: str | None = None) -> None:
        """Open `file`, or else the last project, or else a sample. Then offer any work that a crash left.

        A file that cannot be read is reported, and the sample takes its place.
        """
        self.storage.open(file or self.files.find_last_project() or FIRST_SAMPLE, fallback=FIRST_SAMPLE)
        self.recovery.offer_orphans()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Offer to save any unsaved work, then stop the jobs and remember the layout."""
        if not (self.plugins.may_close() and self.files.may_discard()):
            event.ignore()
            return
        self.studio.close()
        self.plugin_bar.watchdog.close()
        self.plugins.drafts.shut_down()
        self.recovery.shut_down()
        self._save_layout()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.windowHandle().installEventFilter(self._file_drops)

    def _take_dropped_file(self, path: Path) -> None:
        """Open a file. On the Predict page of a trained model, predict a table's rows instead."""
        if self.navigator.is_on("Predict") and self.studio.state.model and path.suffix.lower() != ".rbf":
            self.storage.predict(path)
        else:
            self.files.open(path)

    def _update_title(self) -> None:
        project = self.studio.project
        self.setWindowTitle(f"{project.name}[*] — RBF Studio")
        self.setWindowModified(project.is_unsaved)
