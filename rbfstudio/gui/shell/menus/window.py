"""The Window menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace

_PANES = {"data": "D&ata", "training": "&Training", "inspector": "&Inspector", "steps": "&Steps"}


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Window menu."""
    navigator, build = window.navigator, window.build

    return [
        *(
            Entry(
                f"page {name}",
                text,
                partial(navigator.show, name),
                window.pages.get_shortcut(name),
                checked=partial(navigator.is_on, name),
            )
            for name, text in window.pages.menu_texts.items()
        ),
        "-",
        Entry("next page", "&Next Page", partial(window.pages.turn, 1), "Ctrl+PgDown"),
        Entry("previous page", "&Previous Page", partial(window.pages.turn, -1), "Ctrl+PgUp"),
        Entry("reports", "To Results, or Bac&k", partial(navigator.toggle, "Results"), "Ctrl+J"),
        "-",
        *(
            Entry(f"pane {name}", text, partial(build.toggle_pane, name), checked=partial(build.shows_pane, name))
            for name, text in _PANES.items()
        ),
        Entry("reset layout", "Reset &Layout", build.reset_layout, shows="Build"),
    ]
