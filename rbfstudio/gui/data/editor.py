"""The commands of the Edit and Table menus."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from PySide6.QtWidgets import QApplication

from rbfstudio.data.table import Table
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import CellTable
from rbfstudio.gui.data.columns import ColumnList
from rbfstudio.gui.widgets.grid import FrameModel, Grid
from rbfstudio.project import clipboard, edits
from rbfstudio.project.sorting import SortFilter


class TableEditor:
    """Commands that act on the cells selected in the table. Each change is one undoable edit."""

    def __init__(self, studio: Studio, view: CellTable, column_list: ColumnList) -> None:
        self._studio, self._view, self._column_list = studio, view, column_list
        self._model = view.cell_model
        view.clear_requested.connect(self.clear)

    def copy(self, with_names: bool = False) -> None:
        """Copy the selected cells of the table, or of another grid that has the focus, to the clipboard.

        Paste skips the prediction columns, so they are left out here too, unless the range is only part of a row
        and ends in them.

        Parameters
        ----------
        with_names
            Whether to put the column names in the first line. The predictions are then always kept.
        """
        focused = QApplication.focusWidget()
        view = focused if isinstance(focused, Grid) and isinstance(focused.model(), FrameModel) else self._view
        model = view.model()
        assert isinstance(model, FrameModel)
        rows, columns = view.selected_indices()
        if columns and view is self._view and not with_names:
            predictions = self._model.prediction_columns
            if len(columns) == len(model.series) or columns[-1] not in predictions:
                columns = [i for i in columns if i not in predictions]
        if columns and view.isVisible():
            frame = pl.DataFrame([model.series[i] for i in columns])[model.source_rows(rows)]
            QApplication.clipboard().setText(clipboard.format_cells(frame, with_names))

    def cut(self) -> None:
        """Copy the table's selected cells, then clear them."""
        self._view.setFocus()
        self.copy()
        self.clear("Cut")

    def clear(self, description: str = "Clear cells") -> None:
        """Replace the selected cells by missing values. `description` names the edit in the Undo menu."""
        ranges = self._view.selectionModel().selection().toList()

        def clear_ranges(table: Table) -> Table:
            for cell_range in ranges:
                rows = self._model.source_rows(np.arange(cell_range.top(), cell_range.bottom() + 1))
                for name in self._model.get_column_names(range(cell_range.left(), cell_range.right() + 1)):
                    table = edits.set_cells(table, rows, name, [None])
            return table

        self._studio.edit(description, clear_ranges)

    def paste(self, open_as_table: Callable[[str], None]) -> None:
        """Paste at the top left of the selection or, if nothing is selected, after the last row.

        Parameters
        ----------
        open_as_table
            Called with the text instead, if it has several lines and the project is still new and empty.
        """
        studio, model = self._studio, self._model
        text = QApplication.clipboard().text()
        is_new_project = not (len(studio.state.table) or studio.state.model or studio.project.undo_stack)
        if is_new_project and "\n" in text.strip():
            open_as_table(text)
            return
        rows, columns = self._view.selected_indices()
        top, left = (rows[0], columns[0]) if columns else (model.length, 0)
        # A single copied cell fills the whole selection, but only if that is one rectangle.
        fill_shape = (1, 1)
        if columns and rows[-1] - top < len(rows) and columns[-1] - left < len(columns):
            existing_rows = int((rows < model.length).sum())
            fill_shape = (max(1, existing_rows), max(1, len(model.get_column_names(columns))))
        table_rows = model.source_rows(np.arange(top, model.length))
        names = model.get_column_names(range(left, len(model.series)))
        studio.edit("Paste", lambda table: clipboard.paste(table, text, table_rows, names, fill_shape))

    def insert_rows(self) -> None:
        """Insert as many empty rows as are selected, above the selection.

        Any sort or filter is removed, because it would move the empty rows out of view.
        """
        rows = self._model.source_rows(self._view.selected_indices()[0])
        position = int(rows[0]) if len(rows) else len(self._studio.state.table)
        column = max(0, self._view.currentIndex().column())
        self._view.arrange(SortFilter())
        self._studio.edit("Insert rows", lambda table: edits.insert_rows(table, position, max(1, len(rows))))
        self._view.go_to(position, column)

    def delete_rows(self) -> None:
        """Delete the rows that are selected in the table or, if there are none, those selected on the map."""
        rows = self._model.source_rows(self._view.selected_indices()[0])
        if not len(rows):
            rows = self._studio.selected_rows()
        self._studio.edit("Delete rows", lambda table: edits.delete_rows(table, rows))

    def insert_column(self, offset: int) -> None:
        """Insert an empty column, and let the user name it.

        Parameters
        ----------
        offset
            0 to insert it to the left of the selected column, or 1 to the right. If no column is selected, it
            becomes the first or the last column.
        """
        names, selected = self._studio.state.table.frame.columns, self._get_selected_column()
        default_position = len(names) if offset else 0
        position = names.index(selected) + offset if selected else default_position
        if self._studio.edit("Insert column", lambda table: edits.insert_column(table, position)):
            self._column_list.start_renaming(self._studio.state.table.columns[position].name)

    def rename_column(self) -> None:
        """Let the user type a new name for the selected column."""
        if name := self._get_selected_column():
            self._column_list.start_renaming(name)

    def delete_columns(self) -> None:
        """Delete every column that has a selected cell."""
        names = self._model.get_column_names(self._view.selected_indices()[1])
        self._studio.edit("Delete columns", lambda table: edits.delete_columns(table, names))

    def sort(self, descending: bool) -> None:
        """Sort the view by the current cell's column. The table itself does not change."""
        column = self._view.currentIndex().column()
        if column >= 0:
            name = self._model.series[column].name
            self._view.arrange(replace(self._view.arrangement, sort=name, descending=descending))

    def keep_order(self) -> None:
        """Reorder the table's own rows as the view is sorted, including those that a filter hides."""
        arrangement = self._view.arrangement
        order = replace(arrangement, filter="").compute_order(self._model.series)
        if order is not None:
            self._view.arrange(SortFilter(filter=arrangement.filter))
            self._studio.edit("Sort rows", lambda table: edits.reorder_rows(table, order))

    def _get_selected_column(self) -> str | None:
        """Return the name of the first of the table's columns that has a selected cell."""
        names = self._model.get_column_names(self._view.selected_indices()[1])
        return names[0] if names else None
