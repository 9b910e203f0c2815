"""The window's modal dialogs, which choose a file or ask before work is lost."""

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import polars as pl
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from rbfstudio.data.readers.formats import SUFFIXES
from rbfstudio.export.formats import get_privacy_warning
from rbfstudio.gui.controllers.storage import Storage
from rbfstudio.project.files import compute_checksum

Button = QMessageBox.StandardButton

_TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in SUFFIXES)
_PROJECT_FILTERS = {"RBF Studio (*.rbf)": ".rbf"}
_TABLE_FILTERS = {"CSV (*.csv)": ".csv", "Excel workbook (*.xlsx)": ".xlsx", "Parquet (*.parquet)": ".parquet"}
_MAX_RECENT_FILES = 10
"""The length of the Open Recent menu."""


def commit_typing(keep_focus: bool = True) -> None:
    """Commit the text that is still being typed.

    An editor commits when it loses the focus, but toolbar buttons and shortcuts leave the focus where it is.
    """
    if widget := QApplication.focusWidget():
        widget.clearFocus()
        if keep_focus and widget.isVisible() and not QApplication.focusWidget():  # So typing can go on after Ctrl+S.
            widget.setFocus()


class FileDialogs:
    """The commands of the File menu. Each asks for a path if it needs one, and leaves the work to `storage`."""

    def __init__(self, window: QWidget, storage: Storage, settings: QSettings) -> None:
        self._window = window
        self._storage = storage
        self._studio = storage.studio
        self._settings = settings
        storage.may_discard = self.may_discard
        storage.file_used.connect(self._add_recent)

    @property
    def recent_paths(self) -> list[Path]:
        """The files that were last opened or saved, newest first."""
        return [Path(name) for name in json.loads(str(self._settings.value("recent", "[]")))]

    @property
    def project_stem(self) -> str:
        """The project's name without a suffix, from which file names are suggested."""
        return Path(self._studio.project.name).stem

    def find_last_project(self) -> Path | None:
        """Return the project that was last opened or saved, unless it has since been moved or deleted."""
        path = next((path for path in self.recent_paths if path.suffix.lower() == ".rbf"), None)
        return path if path and os.path.isfile(path) else None  # noqa: PTH113 (it never raises)

    def open(self, path: Path | None = None) -> None:
        """Open `path`, or else ask for a table or a project to open."""
        filters = {f"Tables and projects (*.rbf {_TABLE_PATTERNS})": "", "All files (*)": ""}
        path = path or self._choose_file("Open", filters)
        if path:
            self._storage.open(path)

    def save(self) -> None:
        """Save the project to its file. Ask first if it has no file yet, or if another program has changed the file."""
        commit_typing()
        self._studio.writer.finish()  # An unfinished save would look like a change by another program.
        project = self._studio.project
        if not project.path:
            self.save_as()
        elif compute_checksum(project.path) in ("", project.checksum):
            self._storage.save(project.path)
        else:
            self._resolve_save_conflict(project.path)

    def save_as(self) -> None:
        """Ask for a file, and save the project to it."""
        self.ask_and_write("Save the project", _PROJECT_FILTERS, self.project_stem, self._storage.save)

    def save_model(self) -> None:
        """Ask for a file, and save the model to it without the table."""
        name = f"{self.project_stem}-model"
        self.ask_and_write_model("Save the model, without the table", _PROJECT_FILTERS, name, self._storage.save_model)

    def save_table(self) -> None:
        """Ask for a file, and save the table to it."""
        self.ask_and_write("Save the table", _TABLE_FILTERS, f"{self.project_stem}-edited", self._storage.save_table)

    def save_frame(self, name: str, build_frame: Callable[[], pl.DataFrame]) -> None:
        """Ask for a file, and save the numbers behind the view called `name` to it."""
        suggested_name = f"{self.project_stem}-{name.lower().replace(' ', '-')}"
        write = partial(self._storage.save_frame, build_frame)
        self.ask_and_write("Save the table", _TABLE_FILTERS, suggested_name, write)

    def save_predictions(self) -> None:
        """Ask for a file, and save the latest predictions to it."""
        if predictions := self._studio.predictions:
            name = f"{predictions.source.stem}-predictions"
            self.ask_and_write("Save the predictions", _TABLE_FILTERS, name, self._storage.save_predictions)

    def predict(self) -> None:
        """Ask for a table, and predict its rows."""
        if path := self.choose_table("Choose the rows to predict"):
            self._storage.predict(path)

    def choose_table(self, title: str) -> Path | None:
        """Ask for a table to read. Return None if the user cancels."""
        return self._choose_file(title, {f"Tables ({_TABLE_PATTERNS})": "", "All files (*)": ""})

    def clear_recent(self) -> None:
        """Empty the list of recent files."""
        self._settings.remove("recent")

    def may_discard(self) -> bool:
        """Offer to save any unsaved work, and return whether the project may be closed."""
        commit_typing()
        studio = self._studio
        studio.writer.finish()
        if not studio.project.is_unsaved:
            return True
        question = f"Save your work on {studio.project.name} as a project?"
        answer = self._ask(question, Button.Save | Button.Discard | Button.Cancel)
        if answer == Button.Save:
            self.save()
            studio.writer.finish()
        return answer == Button.Discard or not studio.project.is_unsaved

    def ask_and_write(
        self, title: str, filters: dict[str, str], suggested_name: str, write: Callable[[Path], None]
    ) -> None:
        """Ask for a file to write, and pass its path to `write` unless the user cancels.

        Parameters
        ----------
        filters
            Maps each of the dialog's name filters to its suffix. The first is the default.
        suggested_name
            The name that the dialog starts with, without a suffix.
        """
        commit_typing()
        if path := self._choose_file(title, filters, suggested_name):
            write(path)

    def ask_and_write_model(
        self, title: str, filters: dict[str, str], suggested_name: str, write: Callable[[Path], None]
    ) -> None:
        """Do as `ask_and_write` does, but ask again if the model's file would reveal training rows."""

        def write_if_confirmed(path: Path) -> None:
            model = self._studio.state.model
            warning = get_privacy_warning(model, path) if model else ""
            if not warning or self._ask(f"{warning} Write {path.name}?", Button.Save | Button.Cancel) == Button.Save:
                write(path)

        self.ask_and_write(title, filters, suggested_name, write_if_confirmed)

    def _add_recent(self, path: Path) -> None:
        unique_paths = dict.fromkeys([path.absolute(), *self.recent_paths])
        names = [str(recent) for recent in unique_paths]
        self._settings.setValue("recent", json.dumps(names[:_MAX_RECENT_FILES]))

    def _resolve_save_conflict(self, path: Path) -> None:
        """Ask what to do about a project file that another program has changed, and do it."""
        answer = self._ask(
            f"{path.name} has changed on disk since it was opened or last saved here. "
            "Overwriting it will lose those changes.",
            Button.Save | Button.Yes | Button.Cancel,
            {Button.Save: "Save &As…", Button.Yes: "&Overwrite"},
        )
        if answer == Button.Yes:
            self._storage.save(path)
        elif answer == Button.Save:
            self.save_as()

    def _ask(self, question: str, buttons: Button, button_texts: Mapping[Button, str] | None = None) -> int:
        """Show a question, and return the button that was pressed. `button_texts` replace the standard texts."""
        box = QMessageBox(QMessageBox.Icon.NoIcon, "RBF Studio", question, buttons, self._window)
        for button, text in (button_texts or {}).items():
            box.button(button).setText(text)
        box.setTextFormat(Qt.TextFormat.PlainText)
        answer = box.exec()
        box.deleteLater()
        return answer

    def _choose_file(self, title: str, filters: dict[str, str], suggested_name: str = "") -> Path | None:
        """Ask for a file to read or, given a `suggested_name`, for one to write. Return None if the user cancels."""
        dialog = QFileDialog(self._window, title, str(self._settings.value("folder", str(Path.cwd()))))
        dialog.setNameFilters(list(filters))
        suffix = next(iter(filters.values()))
        if suggested_name:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suffix)
            dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(filters[name]))
            dialog.selectFile(suggested_name + suffix)
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if not path:
            return None
        if suggested_name and len(filters) == 1 and path.suffix.lower() != suffix:
            # With another suffix, the file would not open again, and might replace the table that it came from.
            path = path.with_name(path.name + suffix)
            if path.exists() and self._ask(f"Replace {path.name}?", Button.Yes | Button.No) != Button.Yes:
                return None
        self._settings.setValue("folder", str(path.parent))
        return path
