"""The bar above the network that says that a plugin hangs, hung last time, or is missing."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.panel import PluginsPanel
from rbfstudio.gui.plugins.watchdog import Watchdog
from rbfstudio.gui.widgets.basic import having, label, restyle, row
from rbfstudio.plugin.discovery import shelf


class PluginBar(QFrame):
    """It must be made before the first use of a plugin, since it may hold the user's own back."""

    def __init__(self, studio: Studio, panel: PluginsPanel, folder: Path) -> None:
        super().__init__()
        having(self, visible=False, accessibleName="Plugin notice")
        self._studio, self.watchdog = studio, Watchdog(studio, panel.reloader.worker, folder)
        self._offer = "" if shelf().skipping else self.watchdog.word_left()
        shelf().skipping |= bool(self._offer)

        self.text = having(label(wrap=True), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.load, self.skip = QPushButton("Load Them"), QPushButton("Skip Them")
        self.stop, self.folder = QPushButton("Stop It"), QPushButton("Open Folder")
        layout = row(self.text, self.load, self.skip, self.stop, self.folder, margins=(12, 5, 6, 5))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.load.clicked.connect(panel.reload)
        self.skip.clicked.connect(self._on_skip)
        self.stop.clicked.connect(self.watchdog.stop)
        self.folder.clicked.connect(panel.open_folder)
        for signal in (studio.changed, studio.reloaded, self.watchdog.changed):
            signal.connect(self._refresh)
        panel.reloader.reload()

    def _on_skip(self) -> None:
        self._offer = ""
        self._refresh()

    def _refresh(self) -> None:
        skipping, complaint = shelf().skipping, self.watchdog.complaint
        if not skipping:
            self._offer = ""
        if self._offer:
            text, buttons = f"{self._offer} Start without your own plugins?", [self.load, self.skip]
        elif complaint:
            text, buttons = complaint, [self.stop]
        else:
            text, buttons = "\n".join(self._studio.state.missing), [self.load if skipping else self.folder]
        self.text.setText(text)
        for button in (self.load, self.skip, self.stop, self.folder):
            button.setVisible(button in buttons)
        if (role := "notice" if self._offer else "problem") != self.property("role"):
            restyle(self, "role", role)
        self.setVisible(bool(text))
