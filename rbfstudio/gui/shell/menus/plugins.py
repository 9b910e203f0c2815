"""The Plugins menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.plugin.method import KIND_NAMES


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Plugins menu."""
    plugins = window.plugins.panel

    return [
        Entry("plugins", "&List of Plugins", plugins.listing.setFocus, shows="Plugins"),
        Submenu(
            "new plugin",
            "&New Plugin",
            [
                Entry(f"new {kind}", f"{noun.title()}…", partial(plugins.new_plugin, kind))
                for kind, noun in KIND_NAMES.items()
            ],
        ),
        Entry("edit plugin", "&Edit Plugin", plugins.open_editor),
        Entry("bench", "Basis &Bench", plugins.open_bench, "Ctrl+B", shows="Plugins"),
        "-",
        Entry("reload plugins", "&Reload Plugins", plugins.reload),
        Entry("plugin folder", "Open the Plugin &Folder", plugins.open_folder),
    ]
