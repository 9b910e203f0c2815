"""The form that chooses how the rows are split for scoring."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.evaluation.splits import DEFAULT_FOLDS, DEFAULT_HOLD_OUT, Split
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ComboBox, escape_html, label, row, with_properties
from rbfstudio.project.files import read_test_split

_KINDS = {
    "Automatic split": "auto",
    "Folds": "folds",
    "Hold-out": "hold_out",
    "Latest rows": "time",
    "Whole groups": "group",
    "Test file…": "test",
}
_HELP = {
    "auto": "Chooses the held-out rows to suit the table: by its size, its repeated subjects and any drift in time.",
    "folds": "Cross-validation: each part of the rows is held out in turn, and predicted from the other parts.",
    "hold_out": "One random share of the rows is held out, and predicted from the others. This is quicker.",
    "time": "Later rows are predicted from earlier ones, as they would be in use.",
    "group": "Rows with the same value in a column, such as a patient or a batch, are held out together.",
    "test": "The network learns from the whole table, and is scored on the rows of another file.",
}
_MAX_DIGITS = 9
"""A longer number is refused before it is converted."""


class SplitForm(QWidget):
    """Controls for the kind of split, its column, and its number of folds or its held-out percentage."""

    def __init__(self, studio: Studio, choose_file: Callable[[], Path | None]) -> None:
        super().__init__()
        self._studio, self._choose_file = studio, choose_file
        self.kind, self.column = ComboBox("Rows to score on"), ComboBox("Column to split by")
        self.kind.setMinimumContentsLength(11)
        self.column.setMinimumContentsLength(9)
        self.amount = with_properties(
            QLineEdit(), accessibleName="Folds, or the percentage held out", acceptDrops=False
        )
        self.amount.setMaximumWidth(48)
        self._unit = label(role="hint")
        self.setLayout(row(label("Score on", "hint"), self.kind, self.column, self.amount, self._unit))
        self.kind.activated.connect(self._on_kind_chosen)
        self.column.activated.connect(self._on_column_chosen)
        self.amount.editingFinished.connect(self._on_amount_edited)
        studio.changed.connect(self._refresh)

    def choose_test_file(self) -> None:
        """Ask for a file, read it in a worker, and make it the test set."""
        studio, table = self._studio, self._studio.state.table
        self._refresh()

        def read(path: Path) -> tuple[Split, list[str]]:
            with collecting_warnings() as warnings:
                return read_test_split(path, table), warnings

        def on_done(result: tuple[Split, list[str]]) -> None:
            split, warnings = result
            studio.project.edit_split(split)
            studio.notified.emit(" ".join(warnings))

        if path := self._choose_file():
            studio.reader.start(lambda: read(path), on_done)

    def _apply_split(self, make_split: Callable[[], Split]) -> None:
        """Change the project's split. If `make_split` fails, show its error and restore the form."""
        self._studio.attempt(lambda: self._studio.project.edit_split(make_split()))
        self._refresh()

    def _on_kind_chosen(self) -> None:
        """Change to the chosen kind of split. A test file is asked for first."""
        kind = self.kind.value
        if kind == "test":
            self.choose_test_file()
        elif kind != _get_kind(self._studio.state.split):
            self._apply_split(lambda: self._make_default_split(str(kind)))

    def _make_default_split(self, kind: str) -> Split:
        """Make a split of this kind, using the first date column for time and the first categorical one for groups."""
        columns = [column for column in self._studio.state.table.columns if column.role != "target"]
        if kind == "time":
            dates = [column.name for column in columns if column.kind == "date"]
            return Split(time=dates[0] if dates else True)  # True means the order of the rows.
        if kind == "group":
            if not columns:
                raise StudioError("The table has no column to group the rows by.")
            categorical = [column for column in columns if column.kind in ("category", "text")]
            return Split(group=(categorical or columns)[0].name)
        return Split(DEFAULT_FOLDS if kind == "folds" else None, DEFAULT_HOLD_OUT if kind == "hold_out" else None)

    def _on_column_chosen(self) -> None:
        split = self._studio.state.split
        self._apply_split(lambda: split.with_changes({_get_kind(split): self.column.value}))

    def _on_amount_edited(self) -> None:
        """Apply the typed number of folds, or the typed percentage to hold out."""
        split, text = self._studio.state.split, self.amount.text().strip(" %")

        def parse_split() -> Split:
            if not (text.isdecimal() and len(text) <= _MAX_DIGITS):
                raise StudioError(f"The split needs a whole number, not '{text}'.")
            return replace(split, folds=int(text)) if _uses_folds(split) else replace(split, hold_out=int(text) / 100)

        if self.amount.isModified():
            self._apply_split(parse_split)

    def _refresh(self) -> None:
        """Show the project's split, with only the controls that its kind needs."""
        split, columns = self._studio.state.split, self._studio.state.table.columns
        kind = _get_kind(split)
        self.kind.set_options(_KINDS.items(), kind)
        self.kind.setToolTip(escape_html(_HELP[kind]))
        for index, value in enumerate(_KINDS.values()):
            self.kind.set_option_enabled(index, True, _HELP[value])
        options: list[tuple[str, object]]
        if split.time:
            options = [("row order", True)]
            options += [(column.name, column.name) for column in columns if column.kind in ("number", "date")]
        else:
            options = [(column.name, column.name) for column in columns if column.role != "target"]
        self.column.set_options(options, split.time or split.group)
        self.column.setVisible(kind in ("time", "group"))
        if _uses_folds(split):
            amount, unit = str(split.folds or DEFAULT_FOLDS), "folds"
        else:
            amount, unit = f"{100 * (split.hold_out or DEFAULT_HOLD_OUT):g}", "% of the rows"
        self.amount.setText(amount)
        self.amount.setVisible(kind not in ("auto", "test"))
        self._unit.setText({"auto": "", "test": str(split)[:24]}.get(kind, unit))
        self._unit.setVisible(kind != "auto")


def _get_kind(split: Split) -> str:
    """Return the value in `_KINDS` that describes this split."""
    if split.test is not None:
        return "test"
    settings = list(split.settings())
    return settings[-1] if settings else "auto"


def _uses_folds(split: Split) -> bool:
    """Return whether the split is a k-fold cross-validation rather than a single hold-out."""
    return bool(split.folds or (split.group and not split.hold_out))
