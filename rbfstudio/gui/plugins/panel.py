"""The list of plugins."""

from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Listing
from rbfstudio.plugin.catalogue import catalogue
from rbfstudio.plugin.discovery import user_folder
from rbfstudio.plugin.method import NOUNS


class PluginsPanel(Listing):
    """The files that did not load, then every plugin."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Plugins")
        studio.opened.connect(self._refresh)

    def _refresh(self) -> None:
        found = catalogue()
        lines = [("not loaded", failure.file, failure.error) for failure in found.failures]
        lines += [(NOUNS[kind], str(plugin.using({})), plugin.help) for kind in NOUNS for plugin in found.of_kind(kind)]
        self.fill(("kind", "name", f"help (your own plugins go in {user_folder()})"), lines)
