"""The Edit menu."""

from collections.abc import Callable
from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Edit menu. Those that change cells work only while the table is on screen."""
    studio, editor, finder = window.studio, window.data.editor, window.data.find_bar
    shows_table = partial(window.build.is_on_screen, "data")

    def can_copy() -> bool:
        return shows_table() or bool(window.navigator.is_on("Predict") and studio.predictions)

    def make_history_command(word: str, move: Callable[[], object]) -> Callable[[], None]:
        """Wrap Undo or Redo, so that a change to a table that is not on screen is announced."""

        def run() -> None:
            project, table = studio.project, studio.state.table
            move()
            if studio.state.table is not table and not shows_table():
                edit = (project.redo_stack if word == "Undone" else project.undo_stack)[-1]
                studio.notified.emit(f"{word} in the table: {edit.description}.")

        return run

    undo = make_history_command("Undone", lambda: studio.project.undo())
    redo = make_history_command("Redone", lambda: studio.project.redo())
    return [
        Entry("undo", "&Undo", undo, "Ctrl+Z", "arrow-counter-clockwise", lambda: studio.project.undo_stack),
        Entry("redo", "&Redo", redo, "Ctrl+Shift+Z; Ctrl+Y", "arrow-clockwise", lambda: studio.project.redo_stack),
        "-",
        Entry("cut", "Cu&t", editor.cut, "Ctrl+X", enabled=shows_table),
        Entry("copy", "&Copy", editor.copy, "Ctrl+C", enabled=can_copy),
        Entry("copy with names", "Copy with &Names", partial(editor.copy, True), "Ctrl+Shift+C", enabled=can_copy),
        Entry("paste", "&Paste", partial(editor.paste, window.storage.paste), "Ctrl+V", enabled=shows_table),
        Entry("clear", "C&lear Cells", editor.clear, enabled=shows_table),
        "-",
        Entry("find", "&Find", finder.take_focus, "Ctrl+F", shows="data"),
        Entry("find next", "Find Ne&xt", finder.find_next, "F3", shows="data"),
        Entry("filter", "Show &Only Matching Rows", finder.filter_button.click, "Ctrl+Shift+F", shows="data"),
    ]
