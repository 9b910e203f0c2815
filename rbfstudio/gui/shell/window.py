"""The main window: the workspace with its menus, its title, and what happens when it opens and closes."""

from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon

from rbfstudio.gui.shell.actions import Actions
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.gui.theme import RESOURCES

FIRST_SAMPLE = "penguins"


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
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "rbfstudio.svg")))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._restore_geometry()
        self.diagram.view.setFocus()
        self.studio.changed.connect(self._update_title)
        self.studio.theme_changed.emit()
        self._update_title()

    def begin(self, file: str | None = None) -> None:
        """Open `file`, or a sample if there is none or it cannot be read. Then offer any work that a crash left."""
        self.storage.open(file or FIRST_SAMPLE, fallback=FIRST_SAMPLE)
        self.recovery.offer_orphans()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Offer to save any unsaved work, then stop the jobs and remember the layout."""
        if not (self.plugins.may_close() and self.files.may_discard()):
            event.ignore()
            return
        self.studio.close()
        self.plugin_bar.watchdog.close()
        self.recovery.shut_down()
        self._save_layout()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.files.open(paths[0])

    def _update_title(self) -> None:
        project = self.studio.project
        self.setWindowTitle(f"{project.name}[*] — RBF Studio")
        self.setWindowModified(project.is_unsaved)
