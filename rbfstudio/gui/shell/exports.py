"""Exporting the model from the window."""

from rbfstudio.export.formats import FORMATS
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.gui.widgets.file_dialogs import FileDialogs


class Exports:
    """The commands of the Export menu. `formats` maps each file suffix to the text of its menu entry."""

    def __init__(self, files: FileDialogs, storage: Storage) -> None:
        self._files, self._storage = files, storage
        self.formats = {suffix: f"{name} ({suffix})…" for suffix, name in FORMATS.items()}

    def export(self, suffix: str) -> None:
        """Ask for a file with this suffix, and export the model to it in the background."""
        studio = self._storage.studio
        if not studio.state.model:
            studio.failed.emit(studio.state.run.model.unusable_reason if studio.state.run else "Train a network first.")
            return
        content = "report" if suffix == ".html" else "model"
        # Python can import a name with underscores, but not one with hyphens or spaces.
        words = f"{self._files.project_stem}_{content}".replace("-", " ").split()
        filters = {f"{FORMATS[suffix]} (*{suffix})": suffix}
        self._files.ask_and_write_model("Export the model", filters, "_".join(words), self._storage.export)
