"""The Plugins menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.plugin.method import KIND_NAMES, Kind


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Plugins menu."""
    page = window.plugins

    def new_plugin(kind: Kind) -> None:
        page.open_workshop().prompt_for_new(kind)

    def open_editor() -> None:
        page.open_workshop(show_any=True).source_pane.editor.setFocus()

    def open_bench() -> None:
        page.open_workshop(show_any=True).bench.tabs.setFocus()

    def rank() -> None:
        page.open_workshop(show_any=True).bench.ranking.button.click()

    new_entries = [
        Entry(f"new {kind}", f"{noun.title()}…", partial(new_plugin, kind)) for kind, noun in KIND_NAMES.items()
    ]
    return [
        Entry("plugins", "&List of Plugins", lambda: page.open_workshop().listing.view.setFocus()),
        Submenu("new plugin", "&New Plugin", new_entries),
        Entry("edit plugin", "&Edit Plugin", open_editor),
        Entry("copy plugin", "Edit a &Copy…", lambda: page.open_workshop(show_any=True).prompt_for_copy()),
        Entry("save plugin", "&Save Plugin", lambda: page.open_workshop().source_pane.save()),
        "-",
        Entry(
            "train with plugin", "&Train with This Plugin", lambda: page.open_workshop(show_any=True).save_and_train()
        ),
        Entry("bench", "Basis &Bench", open_bench, "Ctrl+B"),
        Entry("rank plugin", "R&ank on My Data", rank),
        "-",
        Entry("reload plugins", "&Reload Plugins", page.reload),
        Entry("plugin folder", "Open the Plugin &Folder", page.open_folder),
    ]
