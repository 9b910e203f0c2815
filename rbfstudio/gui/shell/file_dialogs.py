"""The only modal dialogs: those that choose a file, and those that ask before work is lost."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from rbfstudio.data.readers.formats import SUFFIXES
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.project.files import checksum_of

_TABLES = " ".join(f"*{suffix}" for suffix in SUFFIXES)
_RBF = {"RBF Studio (*.rbf)": ".rbf"}
_SHEETS = {"CSV (*.csv)": ".csv", "Excel workbook (*.xlsx)": ".xlsx", "Parquet (*.parquet)": ".parquet"}


def commit_typing() -> None:
    """Take in what is still being typed: toolbar buttons and shortcuts leave the focus where it is."""
    if widget := QApplication.focusWidget():
        widget.clearFocus()


class Files:
    def __init__(self, window: QWidget, storage: Storage, settings: QSettings) -> None:
        self._window, self._storage, self._studio, self._settings = window, storage, storage.studio, settings
        storage.may_discard = self.may_discard
        storage.used.connect(self._remember)

    @property
    def recent(self) -> list[Path]:
        return [Path(name) for name in json.loads(str(self._settings.value("recent", "[]")))]

    def open(self, path: Path | None = None) -> None:
        if path := path or self._choose("Open", {f"Tables and projects (*.rbf {_TABLES})": "", "All files (*)": ""}):
            self._storage.open(path)

    def save(self) -> None:
        commit_typing()
        self._studio.writer.finish()  # A save that is under way is no change by another program.
        project = self._studio.project
        if not project.path:
            self.save_as()
        elif checksum_of(project.path) in ("", project.checksum):
            self._storage.save(project.path)
        else:
            self._save_over_changes(project.path)

    def save_as(self) -> None:
        self.write("Save the project", _RBF, self.stem, self._storage.save)

    def save_model(self) -> None:
        self.write("Save the model, without the table", _RBF, f"{self.stem}-model", self._storage.save_model)

    def save_table(self) -> None:
        self.write("Save the table", _SHEETS, f"{self.stem}-edited", self._storage.save_table)

    def predict(self) -> None:
        if path := self.choose_table("Choose the rows to predict"):
            self._storage.predict(path)

    def choose_table(self, title: str) -> Path | None:
        return self._choose(title, {f"Tables ({_TABLES})": "", "All files (*)": ""})

    def save_predictions(self) -> None:
        if found := self._studio.predictions:
            self.write(
                "Save the predictions", _SHEETS, f"{found.source.stem}-predictions", self._storage.save_predictions
            )

    def forget_recent(self) -> None:
        self._settings.remove("recent")

    def may_discard(self) -> bool:
        """Whether the project may be closed, having offered to save it."""
        commit_typing()
        studio, buttons = self._studio, QMessageBox.StandardButton
        studio.writer.finish()
        if not studio.project.unsaved:
            return True
        answer = self._ask(
            f"Save your work on {studio.project.name} as a project?", buttons.Save | buttons.Discard | buttons.Cancel
        )
        if answer == buttons.Save:
            self.save()
            studio.writer.finish()
        return answer == buttons.Discard or not studio.project.unsaved

    @property
    def stem(self) -> str:
        return Path(self._studio.project.name).stem

    def _remember(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.absolute(), *self.recent]))[:10]
        self._settings.setValue("recent", json.dumps(list(map(str, paths))))

    def write(self, title: str, filters: dict[str, str], name: str, write: Callable[[Path], None]) -> None:
        """Ask for a file, suggesting `name`, and hand it to `write`."""
        commit_typing()
        if path := self._choose(title, filters, name):
            write(path)

    def _save_over_changes(self, path: Path) -> None:
        """Ask what to do about a project file that something else has changed, and do it."""
        buttons = QMessageBox.StandardButton
        answer = self._ask(
            f"{path.name} has changed on disk since it was opened or last saved here. "
            "Overwriting it will lose those changes.",
            buttons.Save | buttons.Yes | buttons.Cancel,
            {buttons.Save: "Save &As…", buttons.Yes: "&Overwrite"},
        )
        if answer == buttons.Yes:
            self._storage.save(path)
        elif answer == buttons.Save:
            self.save_as()

    def _ask(
        self,
        question: str,
        buttons: QMessageBox.StandardButton,
        texts: Mapping[QMessageBox.StandardButton, str] | None = None,
    ) -> int:
        """Show a question, and return the button that was pressed. `texts` replace the buttons' usual ones."""
        box = QMessageBox(QMessageBox.Icon.NoIcon, "RBF Studio", question, buttons, self._window)
        for button, text in (texts or {}).items():
            box.button(button).setText(text)
        box.setTextFormat(Qt.TextFormat.PlainText)
        answer = box.exec()
        box.deleteLater()
        return answer

    def _choose(self, title: str, filters: dict[str, str], save_as: str = "") -> Path | None:
        """A file to read or, given a name to suggest, one to write. `filters` maps each filter to its suffix."""
        dialog = QFileDialog(self._window, title, str(self._settings.value("folder", str(Path.cwd()))))
        dialog.setNameFilters(list(filters))
        suffix = next(iter(filters.values()))
        if save_as:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suffix)
            dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(filters[name]))
            dialog.selectFile(save_as + suffix)
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if path and save_as and len(filters) == 1 and path.suffix.lower() != suffix:
            # Under another suffix it would not open again, and might replace the very table that it came from.
            path, buttons = path.with_name(path.name + suffix), QMessageBox.StandardButton
            if path.exists() and self._ask(f"Replace {path.name}?", buttons.Yes | buttons.No) != buttons.Yes:
                return None
        if path:
            self._settings.setValue("folder", str(path.parent))
        return path
