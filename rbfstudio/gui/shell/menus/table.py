"""The Table menu."""

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace

# The table's context menus are made of three groups: for cells, for rows and for columns.
TABLE_CONTEXT_MENUS = (
    ("cut", "copy", "copy with names", "paste", "clear"),
    ("insert rows", "delete rows"),
    ("insert left", "insert right", "rename column", "delete columns", "sort up", "sort down", "keep order"),
)


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Table menu."""
    editor = window.data.editor

    return [
        Entry("insert rows", "&Insert Rows Above", editor.insert_rows, "Ctrl++; Ctrl+="),
        Entry("delete rows", "&Delete Rows", editor.delete_rows, "Ctrl+-"),
        "-",
        Entry("insert left", "Insert Column &Left", lambda: editor.insert_column(0)),
        Entry("insert right", "Insert Column &Right", lambda: editor.insert_column(1)),
        Entry("rename column", "Re&name Column", editor.rename_column),
        Entry("delete columns", "Delete &Columns", editor.delete_columns),
        "-",
        Entry("sort up", "Sort &Ascending", lambda: editor.sort(descending=False)),
        Entry("sort down", "Sort D&escending", lambda: editor.sort(descending=True)),
        Entry("keep order", "&Keep the Sorted Order", editor.keep_order),
        "-",
        "paint",
    ]
