"""The Plugins page, where a new method is written and tried."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.drafts import Drafts
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.widgets.basic import column
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager, user_folder

if TYPE_CHECKING:
    from rbfstudio.gui.plugins.workshop import Workshop


class PluginsPage(QWidget):
    """Holds what must work from the start: the `reloader` and the `drafts`. The `workshop` is built when first shown.

    Parameters
    ----------
    recovery_folder
        The folder for the copy of the editor's unsaved text.
    """

    def __init__(self, studio: Studio, navigator: Navigator, recovery_folder: Path) -> None:
        super().__init__()
        self.setAccessibleName("Plugins")
        self._studio, self._navigator = studio, navigator
        self.reloader = Reloader(studio)
        self.drafts = Drafts(studio, recovery_folder)
        self.workshop: Workshop | None = None
        self._layout = column()
        self.setLayout(self._layout)
        studio.opened.connect(self._update_badge)
        studio.plugins_reloaded.connect(self._update_badge)

    def open_workshop(self, show_any: bool = False) -> "Workshop":
        """Bring this page on screen, and return its workshop. With `show_any`, it shows a plugin if it had none."""
        workshop = self._build_workshop()
        self._navigator.show("Plugins")
        if show_any:
            workshop.show_any()
        return workshop

    def restore_draft(self) -> None:
        """Put the text that a crashed window left into the editor, unless the user keeps what is there."""
        if (draft := self.drafts.orphan) and self.open_workshop().restore(draft):
            self.drafts.release_orphan()

    def reload(self) -> None:
        """Load the user's plugins again, including those that failed or were skipped."""
        get_plugin_manager().built_in_only = False
        self.reloader.reload(retry=True)

    def open_folder(self) -> None:
        """Open the user's plugin folder in the file manager, creating it if needed."""
        try:
            user_folder().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._studio.failed.emit(f"Cannot create {user_folder()}: {error.strerror}.")
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder()))
            self._studio.notified.emit(f"Your own plugins go in {user_folder()}")

    def may_close(self) -> bool:
        """Offer to save any edits before the window closes. Return False if the user cancels."""
        return not self.workshop or self.workshop.source_pane.confirm_leave()

    def showEvent(self, _event: QShowEvent) -> None:
        self._build_workshop()

    def _build_workshop(self) -> "Workshop":
        if not self.workshop:
            from rbfstudio.gui.plugins.workshop import Workshop  # It imports Pygments, which would slow the start.

            self.workshop = Workshop(self._studio, self.reloader, self.drafts)
            self.workshop.listing.reload_button.clicked.connect(self.reload)
            self.workshop.listing.folder_button.clicked.connect(self.open_folder)
            self._layout.addWidget(self.workshop)
            self.workshop.show()
        return self.workshop

    def _update_badge(self) -> None:
        count = len(current_registry().failures)
        self._navigator.set_badge("Plugins", f"{count} broken" if count else "")
