"""The choice of which rows a score is measured on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from rbfstudio.errors import StudioError, listening
from rbfstudio.evaluation.splits import FOLDS, SHARE, Split
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Choice, having, label, row
from rbfstudio.project.files import tested_on

_KINDS = {
    "Automatic split": "auto",
    "Folds": "folds",
    "Hold-out": "hold_out",
    "Latest rows": "time",
    "Whole groups": "group",
    "Test file…": "test",
}


class SplitForm(QWidget):
    def __init__(self, studio: Studio, choose_file: Callable[[], Path | None]) -> None:
        super().__init__()
        self._studio, self._choose_file = studio, choose_file
        self.kind, self.column = Choice("Rows to score on"), Choice("Column to split by")
        self.kind.setMinimumContentsLength(10)
        self.amount = having(QLineEdit(), accessibleName="Folds, or the percentage held out", acceptDrops=False)
        self.amount.setMaximumWidth(48)
        self._unit = label(role="hint")
        self.setLayout(row(label("Score on", "hint"), self.kind, self.column, self.amount, self._unit, None))
        self.kind.activated.connect(self._on_kind)
        self.column.activated.connect(self._on_column)
        self.amount.editingFinished.connect(self._on_amount)
        studio.changed.connect(self._refresh)

    def choose_test_file(self) -> None:
        studio, table = self._studio, self._studio.state.table
        self._refresh()

        def read(path: Path) -> tuple[Split, list[str]]:
            with listening() as heard:
                return tested_on(path, table), heard

        def then(result: tuple[Split, list[str]]) -> None:
            studio.project.edit_split(result[0])
            studio.told.emit(" ".join(result[1]))

        if path := self._choose_file():
            studio.reader.start(lambda: read(path), then)

    def _edit(self, make: Callable[[], Split]) -> None:
        self._studio.attempt(lambda: self._studio.project.edit_split(make()))
        self._refresh()

    def _on_kind(self) -> None:
        if (kind := self.kind.value) == "test":
            self.choose_test_file()
        elif kind != _kind(self._studio.state.split):
            self._edit(lambda: self._first(str(kind)))

    def _first(self, kind: str) -> Split:
        """A split of that kind, by the likeliest column."""
        columns = [column for column in self._studio.state.table.columns if column.role != "target"]
        if kind == "time":
            return Split(time=next((column.name for column in columns if column.kind == "date"), True))
        if kind == "group":
            if not columns:
                raise StudioError("The table has no column to group the rows by.")
            return Split(group=min(columns, key=lambda column: column.kind not in ("category", "text")).name)
        return Split(FOLDS if kind == "folds" else None, SHARE if kind == "hold_out" else None)

    def _on_column(self) -> None:
        split = self._studio.state.split
        self._edit(lambda: split.but({_kind(split): self.column.value}))

    def _on_amount(self) -> None:
        split, text = self._studio.state.split, self.amount.text().strip(" %")

        def typed() -> Split:
            if not (text.isdecimal() and len(text) < 10):
                raise StudioError(f"The split needs a whole number, not '{text}'.")
            return replace(split, folds=int(text)) if _in_folds(split) else replace(split, hold_out=int(text) / 100)

        if self.amount.isModified():
            self._edit(typed)

    def _refresh(self) -> None:
        split, columns = self._studio.state.split, self._studio.state.table.columns
        kind, timed = _kind(split), bool(split.time)
        self.kind.offer(_KINDS.items(), kind)
        names = [c.name for c in columns if (c.kind in ("number", "date") if timed else c.role != "target")]
        self.column.offer([("row order", True)] * timed + [(name, name) for name in names], split.time or split.group)
        self.column.setVisible(kind in ("time", "group"))
        self.amount.setText(str(split.folds or FOLDS) if _in_folds(split) else f"{100 * (split.hold_out or SHARE):g}")
        self.amount.setVisible(kind not in ("auto", "test"))
        self._unit.setText({"auto": "", "test": str(split)[:24]}.get(kind, "folds" if _in_folds(split) else "%"))


def _kind(split: Split) -> str:
    return "test" if split.test is not None else next(reversed(split.settings()), "auto")


def _in_folds(split: Split) -> bool:
    return bool(split.folds or (split.group and not split.hold_out))
