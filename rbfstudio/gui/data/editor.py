"""The commands of the Edit and Table menus: each turns what is selected into one edit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from PySide6.QtWidgets import QApplication

from rbfstudio.data.table import Table
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import Cells
from rbfstudio.gui.data.columns import Columns
from rbfstudio.gui.widgets.grid import FrameModel, Grid
from rbfstudio.project import clipboard, edits
from rbfstudio.project.sorting import Arrangement


class Editor:
    def __init__(self, studio: Studio, view: Cells, columns: Columns) -> None:
        self._studio, self._view, self._model, self._columns = studio, view, view.cells, columns
        view.cleared.connect(self.clear)

    def copy(self, names: bool = False) -> None:
        """From the table, or from another grid that has the focus. Predictions are left out, as Paste skips them,
        unless the range is part of a row and ends in them.
        """
        focus = QApplication.focusWidget()
        view = focus if isinstance(focus, Grid) and isinstance(focus.model(), FrameModel) else self._view
        model, (rows, columns) = view.model(), view.chosen()
        assert isinstance(model, FrameModel)
        crosses = bool(columns) and (len(columns) == len(model.series) or columns[-1] not in self._model.computed)
        if view is self._view and crosses and not names:
            columns = [i for i in columns if i not in self._model.computed]
        if columns:
            frame = pl.DataFrame([model.series[i] for i in columns])[model.sources(rows)]
            QApplication.clipboard().setText(clipboard.copied(frame, names))

    def cut(self) -> None:
        self._view.setFocus()
        self.copy()
        self.clear("Cut")

    def clear(self, description: str = "Clear cells") -> None:
        parts = self._view.selectionModel().selection().toList()

        def change(table: Table) -> Table:
            for part in parts:
                rows = self._model.sources(np.arange(part.top(), part.bottom() + 1))
                for name in self._model.names(range(part.left(), part.right() + 1)):
                    table = edits.set_cells(table, rows, name, [None])
            return table

        self._studio.edit(description, change)

    def paste(self, as_table: Callable[[str], None]) -> None:
        """At the top left of the selection, or else after the last row. Into a new table, `as_table` takes it all."""
        text, model, (rows, columns) = QApplication.clipboard().text(), self._model, self._view.chosen()
        if (
            not (len(self._studio.state.table) or self._studio.state.model or self._studio.project.done)
            and "\n" in text.strip()
        ):
            as_table(text)
            return
        top, left = (rows[0], columns[0]) if columns else (model.length, 0)
        unbroken = bool(columns) and rows[-1] - top < len(rows) and columns[-1] - left < len(columns)
        size = (max(1, int((rows < model.length).sum())), len(model.names(columns)) or 1) if unbroken else (1, 1)
        down, along = model.sources(np.arange(top, model.length)), model.names(range(left, len(model.series)))
        self._studio.edit("Paste", lambda table: clipboard.paste(table, text, down, along, size))

    def insert_rows(self) -> None:
        """As many as are selected. Sorted or filtered, the empty rows would be out of sight, so that ends."""
        rows = self._model.sources(self._view.chosen()[0])
        before = int(rows[0]) if len(rows) else len(self._studio.state.table)
        column = max(0, self._view.currentIndex().column())
        self._view.arrange(Arrangement())
        self._studio.edit("Insert rows", lambda table: edits.insert_rows(table, before, max(1, len(rows))))
        self._view.go_to(before, column)

    def delete_rows(self) -> None:
        """Those selected in the table, or else on the map."""
        rows = self._model.sources(self._view.chosen()[0])
        rows = rows if len(rows) else self._studio.selected_rows()
        self._studio.edit("Delete rows", lambda table: edits.delete_rows(table, rows))

    def insert_column(self, offset: int) -> None:
        names = self._studio.state.table.frame.columns
        before = names.index(name) + offset if (name := self._name()) else len(names) * offset
        if self._studio.edit("Insert column", lambda table: edits.insert_column(table, before)):
            self._columns.rename(self._studio.state.table.columns[before].name)

    def rename_column(self) -> None:
        if name := self._name():
            self._columns.rename(name)

    def delete_columns(self) -> None:
        names = self._model.names(self._view.chosen()[1])
        self._studio.edit("Delete columns", lambda table: edits.delete_columns(table, names))

    def sort(self, descending: bool) -> None:
        if (column := self._view.currentIndex().column()) >= 0:
            name = self._model.series[column].name
            self._view.arrange(replace(self._view.arrangement, sort=name, descending=descending))

    def keep_order(self) -> None:
        now = self._view.arrangement
        if (order := replace(now, filter="").order(self._model.series)) is not None:
            self._view.arrange(Arrangement(filter=now.filter))
            self._studio.edit("Sort rows", lambda table: edits.reorder_rows(table, order))

    def _name(self) -> str | None:
        return next(iter(self._model.names(self._view.chosen()[1])), None)
