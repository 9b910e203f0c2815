"""The bar above the pages that reports a plugin that hangs, hung last time or is missing, or offers unsaved code."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.page import PluginsPage
from rbfstudio.gui.plugins.watchdog import Watchdog
from rbfstudio.gui.widgets.basic import label, row, set_style_property, with_properties
from rbfstudio.plugin.discovery import get_plugin_manager


class PluginBar(QFrame):
    """Shows the most urgent problem with a plugin, and the buttons that deal with it. It is hidden if there is none.

    Create it before any plugin is used. If one hung in the last session, it keeps the user's plugins from loading until
    the user agrees. The watchdog keeps its marker files in `marker_folder`.
    """

    def __init__(self, studio: Studio, page: PluginsPage, marker_folder: Path) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="Plugin notice")
        self._studio, self._drafts = studio, page.drafts
        self.watchdog = Watchdog(studio, page.reloader.worker, marker_folder)
        self._last_session_problem = (
            "" if get_plugin_manager().built_in_only else self.watchdog.pop_last_session_problem()
        )
        if self._last_session_problem:
            get_plugin_manager().built_in_only = True

        self.message = with_properties(
            label(wrap=True), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse
        )
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.load_button = QPushButton("Load Them")
        self.skip_button = QPushButton("Skip Them")
        self.stop_button = QPushButton("Stop It")
        self.folder_button = QPushButton("Open Folder")
        self.restore_button = QPushButton("Restore")
        self.discard_button = QPushButton("Discard")
        self._buttons = (
            self.load_button,
            self.skip_button,
            self.stop_button,
            self.folder_button,
            self.restore_button,
            self.discard_button,
        )
        layout = row(self.message, *self._buttons, margins=(12, 5, 6, 5))
        layout.setStretch(0, 1)
        self.setLayout(layout)

        self.load_button.clicked.connect(page.reload)
        self.skip_button.clicked.connect(self._on_skip)
        self.stop_button.clicked.connect(self.watchdog.stop_hung_plugins)
        self.folder_button.clicked.connect(page.open_folder)
        self.restore_button.clicked.connect(page.restore_draft)
        self.discard_button.clicked.connect(page.drafts.release_orphan)
        for signal in (studio.changed, studio.plugins_reloaded, self.watchdog.warning_changed):
            signal.connect(self._refresh)
        page.drafts.orphans_changed.connect(self._refresh)
        page.reloader.reload()

    def _on_skip(self) -> None:
        self._last_session_problem = ""
        self._refresh()

    def _refresh(self) -> None:
        """Show the most urgent problem: a crash last time, a plugin that hangs, lost code, or a missing plugin."""
        is_skipping = get_plugin_manager().built_in_only
        if not is_skipping:
            self._last_session_problem = ""
        if self._last_session_problem:
            text = f"{self._last_session_problem} Start without your own plugins?"
            buttons = [self.load_button, self.skip_button]
        elif self.watchdog.warning:
            text = self.watchdog.warning
            buttons = [self.stop_button]
        elif draft := self._drafts.orphan:
            text = f"Unsaved changes to the plugin {Path(draft.file).name} were recovered."
            buttons = [self.restore_button, self.discard_button]
        else:
            text = "\n".join(self._studio.state.missing_plugin_messages)
            buttons = [self.load_button if is_skipping else self.folder_button]
        self.message.setText(text)
        for button in self._buttons:
            button.setVisible(button in buttons)
        role = "notice" if self._last_session_problem or self.restore_button in buttons else "problem"
        if role != self.property("role"):
            set_style_property(self, "role", role)
        self.setVisible(bool(text))
