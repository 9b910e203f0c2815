"""The Edit menu."""

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Edit menu."""
    studio, storage = window.studio, window.storage
    editor, finder = window.data.editor, window.data.find_bar

    return [
        Entry(
            "undo",
            "&Undo",
            lambda: studio.project.undo(),
            "Ctrl+Z",
            "arrow-counter-clockwise",
            lambda: studio.project.undo_stack,
        ),
        Entry(
            "redo",
            "&Redo",
            lambda: studio.project.redo(),
            "Ctrl+Shift+Z; Ctrl+Y",
            "arrow-clockwise",
            lambda: studio.project.redo_stack,
        ),
        "-",
        Entry("cut", "Cu&t", editor.cut, "Ctrl+X"),
        Entry("copy", "&Copy", editor.copy, "Ctrl+C"),
        Entry("copy with names", "Copy with &Names", lambda: editor.copy(with_names=True), "Ctrl+Shift+C"),
        Entry("paste", "&Paste", lambda: editor.paste(storage.paste), "Ctrl+V"),
        Entry("clear", "C&lear Cells", editor.clear),
        "-",
        Entry("find", "&Find", finder.take_focus, "Ctrl+F"),
        Entry("find next", "Find Ne&xt", finder.find_next, "F3"),
        Entry("filter", "Show &Only Matching Rows", finder.filter_button.click, "Ctrl+Shift+F"),
    ]
