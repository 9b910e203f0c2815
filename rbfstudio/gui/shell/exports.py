"""Exporting the model from the window."""

from rbfstudio.export.formats import FORMATS
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.gui.shell.file_dialogs import Files


class Exports:
    """`formats` has the menu's text for each suffix."""

    def __init__(self, files: Files, storage: Storage) -> None:
        self._files, self._storage = files, storage
        self.formats = {suffix: f"{name} ({suffix})…" for suffix, name in FORMATS.items()}

    def export(self, suffix: str) -> None:
        """Ask for a file, and write it off the GUI thread."""
        studio = self._storage.studio
        if studio.state.model:
            name = f"{self._files.stem}_{'report' if suffix == '.html' else 'model'}"
            # Python can import a name with underscores, but none with hyphens or spaces.
            name = "_".join(name.replace("-", " ").split())
            self._files.write(
                "Export the model", {f"{FORMATS[suffix]} (*{suffix})": suffix}, name, self._storage.export
            )
        else:
            studio.failed.emit(studio.state.run.model.lack if studio.state.run else "Train a network first.")
