"""The Plugins page, where a new method is written and tried."""

from PySide6.QtWidgets import QFrame

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.panel import PluginsPanel
from rbfstudio.gui.widgets.basic import column
from rbfstudio.plugin.discovery import current_registry


class PluginsPage(QFrame):
    """The list of plugins."""

    def __init__(self, studio: Studio, navigator: Navigator, network_editor: NetworkEditor) -> None:
        super().__init__()
        self.setAccessibleName("Plugins")
        self.setProperty("role", "card")
        self._navigator, self._network_editor = navigator, network_editor
        self.panel = PluginsPanel(studio)
        self.setLayout(column(self.panel))
        studio.opened.connect(self._update_badge)
        studio.plugins_reloaded.connect(self._update_badge)

    def may_close(self) -> bool:
        """Offer to save any edits before the window closes. Return False if the user cancels."""
        return self.panel.close_workshop()

    def _update_badge(self) -> None:
        count = len(current_registry().failures)
        self._navigator.set_badge("Plugins", f"{count} broken" if count else "")
