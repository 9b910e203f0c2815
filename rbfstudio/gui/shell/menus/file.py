"""The File menu."""

from functools import partial

from PySide6.QtWidgets import QApplication

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the File menu."""
    studio, storage, files, exports = window.studio, window.storage, window.files, window.exports

    def is_trained() -> bool:
        return studio.state.run is not None

    return [
        Entry("new", "&New Table", storage.new, "Ctrl+N"),
        Entry(
            "new from clipboard",
            "New from &Clipboard",
            lambda: storage.paste(QApplication.clipboard().text()),
            "Ctrl+Shift+V",
        ),
        Entry("new experiment", "New E&xperiment", window.explore.plan_experiment),
        Entry("open", "&Open…", files.open, "Ctrl+O", "folder-open"),
        "recent",
        "samples",
        Entry("import", "&Import Settings", window.import_bar.show_details, enabled=window.import_bar.has_details),
        "-",
        Entry("save", "&Save", files.save, "Ctrl+S", "floppy-disk"),
        Entry("save as", "Save &As…", files.save_as, "Ctrl+Shift+S"),
        Entry("save model", "Save &Model Only…", files.save_model, enabled=is_trained),
        Entry("save table", "Save &Table As…", files.save_table, "Ctrl+E"),
        Submenu(
            "export",
            "&Export",
            [
                Entry(f"export {suffix}", text, partial(exports.export, suffix))
                for suffix, text in exports.formats.items()
            ],
            "export",
            is_trained,
        ),
        "-",
        Entry(
            "predict", "Pre&dict a File…", files.predict, "Ctrl+P", enabled=lambda: studio.state.model, shows="Predict"
        ),
        Entry("try", "Predict a T&yped Row", window.predict.typed_row.take_focus, "Ctrl+T", shows="Predict"),
        Entry("save predictions", "Sa&ve Predictions…", files.save_predictions, enabled=lambda: studio.predictions),
        "-",
        Entry("quit", "&Quit", window.close, "Ctrl+Q"),
    ]
