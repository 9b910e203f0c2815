"""The Explore menu. The page builds its panels when they are first named, so only a command that runs names one."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Explore menu."""
    page = window.explore

    return [
        Entry("profiler", "&Profiler", partial(page.show_tab, "Profiler")),
    ]
