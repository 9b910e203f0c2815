"""The only modal dialogs: those that choose a file, and those that ask before work is lost."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from rbfstudio.data.readers import SUFFIXES
from rbfstudio.gui.studio import Studio
from rbfstudio.model import archive
from rbfstudio.project.files import open_sample
from rbfstudio.project.samples import Sample

_TABLES = " ".join(f"*{suffix}" for suffix in SUFFIXES)
_RBF = {"RBF Studio (*.rbf)": ".rbf"}
_SHEETS = {"CSV (*.csv)": ".csv", "Excel workbook (*.xlsx)": ".xlsx", "Parquet (*.parquet)": ".parquet"}


def commit_typing() -> None:
    """Take in what is still being typed: toolbar buttons and shortcuts leave the focus where it is."""
    if widget := QApplication.focusWidget():
        widget.clearFocus()


class Files:
    def __init__(self, window: QWidget, studio: Studio, settings: QSettings) -> None:
        self._window, self._studio, self._settings = window, studio, settings

    def open(self, path: Path | None = None) -> None:
        path = path or self._choose("Open", {f"Tables and projects (*.rbf {_TABLES})": "", "All files (*)": ""})
        if path and self.may_discard():
            self._studio.open(path)

    def open_sample(self, sample: Sample) -> None:
        if self.may_discard():
            self._studio.reader.start(lambda: open_sample(sample), self._studio.show)

    def save(self) -> None:
        commit_typing()
        if path := self._studio.project.path:
            self._studio.save(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        commit_typing()
        if path := self._choose("Save the project", _RBF, Path(self._studio.project.name).stem):
            self._studio.save(path)

    def save_model(self) -> None:
        if path := self._choose(
            "Save the model, without the table", _RBF, f"{Path(self._studio.project.name).stem}-model"
        ):
            self._studio.save_model(path)

    def predict(self) -> None:
        if path := self._choose("Choose the rows to predict", {f"Tables ({_TABLES})": "", "All files (*)": ""}):
            self._studio.predict(path)

    def save_predictions(self) -> None:
        found = self._studio.predictions
        if found and (path := self._choose("Save the predictions", _SHEETS, f"{found.source.stem}-predictions")):
            self._studio.save_predictions(path)

    def may_discard(self) -> bool:
        """Whether the project may be closed, having offered to save it."""
        commit_typing()
        studio, buttons = self._studio, QMessageBox.StandardButton
        studio.writer.finish()
        if not studio.project.unsaved:
            return True
        answer = self._ask(
            f"Save the changes to {studio.project.name}?", buttons.Save | buttons.Discard | buttons.Cancel
        )
        if answer == buttons.Save:
            self.save()
            studio.writer.finish()
        return answer == buttons.Discard or not studio.project.unsaved

    def _ask(self, question: str, buttons: QMessageBox.StandardButton) -> int:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "RBF Studio", question, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        answer = box.exec()
        box.deleteLater()
        return answer

    def _choose(self, title: str, filters: dict[str, str], save_as: str = "") -> Path | None:
        """A file to read or, given a name to suggest, one to write. `filters` maps each filter to its suffix."""
        dialog = QFileDialog(self._window, title, str(self._settings.value("folder", str(Path.cwd()))))
        dialog.setNameFilters(list(filters))
        if save_as:
            suffix = next(iter(filters.values()))
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suffix)
            dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(filters[name]))
            dialog.selectFile(save_as + suffix)
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if path and filters is _RBF and not archive.holds(path):
            # Under another suffix it would not open again, and might replace the very table that it came from.
            path, buttons = path.with_name(f"{path.name}.rbf"), QMessageBox.StandardButton
            if path.exists() and self._ask(f"Replace {path.name}?", buttons.Yes | buttons.No) != buttons.Yes:
                return None
        if path:
            self._settings.setValue("folder", str(path.parent))
        return path
