"""The Table menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace

# The table's context menus are made of three groups: for cells, for rows and for columns.
TABLE_CONTEXT_MENUS = (
    ("cut", "copy", "copy with names", "paste", "clear"),
    ("insert rows", "delete rows"),
    ("insert left", "insert right", "rename column", "delete columns", "sort up", "sort down", "keep order"),
)


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Table menu. Its commands work only while the table is on screen."""
    editor = window.data.editor
    make_entry = partial(Entry, enabled=partial(window.build.is_on_screen, "data"))

    return [
        make_entry("insert rows", "&Insert Rows Above", editor.insert_rows, "Ctrl++; Ctrl+="),
        make_entry("delete rows", "&Delete Rows", editor.delete_rows, "Ctrl+-"),
        "-",
        make_entry("insert left", "Insert Column &Left", lambda: editor.insert_column(0)),
        make_entry("insert right", "Insert Column &Right", lambda: editor.insert_column(1)),
        make_entry("rename column", "Re&name Column", editor.rename_column),
        make_entry("delete columns", "Delete &Columns", editor.delete_columns),
        "-",
        make_entry("sort up", "Sort &Ascending", lambda: editor.sort(descending=False)),
        make_entry("sort down", "Sort D&escending", lambda: editor.sort(descending=True)),
        make_entry("keep order", "&Keep the Sorted Order", editor.keep_order),
        "-",
        "targets",
        "paint",
    ]
