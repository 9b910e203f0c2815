"""The view of the editable table: sorting, filtering, context menus and the shared selection."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QMenu, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cell_model import CellModel
from rbfstudio.gui.widgets.grid import Grid
from rbfstudio.plugin.types import Array
from rbfstudio.project.selection import Selection
from rbfstudio.project.sorting import SortFilter

_MAX_SYNCHRONOUS_CELLS = 200_000
"""A table with more cells is sorted and filtered in a worker, so that the window stays responsive."""
_THROTTLE_MS = 120
"""The time between refreshes during a drag or playback. The table is too slow to paint for every frame."""


class CellTable(Grid):
    """The spreadsheet-like view of the project's table.

    Attributes
    ----------
    arranged
        Emitted when the rows or columns on show have been updated.
    clear_requested
        Emitted when the user presses Delete or Backspace.
    arrangement
        The current sort and filter. They change only the view, never the table.
    """

    arranged = Signal()
    clear_requested = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__("Table")
        self._studio = studio
        self._is_syncing_selection = False
        self._arranged_for: tuple[object, SortFilter] | None = None
        self.arrangement = SortFilter()
        self.worker = Worker(studio, studio.failed.emit)
        self.cell_model = CellModel(self, studio)
        self.attach(self.cell_model)
        header = self.horizontalHeader()
        # A name that is aligned to the left must not touch one before it that is aligned to the right.
        header.setStyleSheet("QHeaderView::section { padding-left: 12px; }")
        header.sectionPressed.disconnect()  # A click sorts, so it must not also select the column.
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._cycle_sort)
        self.selectionModel().currentRowChanged.connect(self._select_row)
        self.clicked.connect(self._select_row)
        studio.changed.connect(self._refresh)
        self._throttle = QTimer(self, singleShot=True, interval=_THROTTLE_MS)
        self._throttle.timeout.connect(self._refresh)
        studio.view_state.changed.connect(self._on_scene_changed)
        studio.opened.connect(self._reset)
        studio.selection_changed.connect(self._highlight_selection)
        studio.theme_changed.connect(self.fit_to_contents)

    def arrange(self, arrangement: SortFilter) -> None:
        """Sort and filter the view."""
        self.arrangement = arrangement
        self.cell_model.header_prefixes = {arrangement.sort: "↓ " if arrangement.descending else "↑ "}
        self.horizontalHeader().viewport().update()
        self._refresh()

    def go_to(self, row: int, column: int) -> None:
        """Make a cell of the view the current one, and scroll to it."""
        self.selectionModel().setCurrentIndex(
            self.cell_model.index(row, column), QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        self.scrollTo(self.currentIndex())

    def set_context_menus(
        self, cell_actions: Sequence[QAction], row_actions: Sequence[QAction], column_actions: Sequence[QAction]
    ) -> None:
        """Build the context menus of the cells and of the two headers from these actions."""
        groups_by_widget: dict[QWidget, Sequence[Sequence[QAction]]] = {
            self: (cell_actions, row_actions, column_actions),
            self.verticalHeader(): (cell_actions, row_actions),
            self.horizontalHeader(): (column_actions, cell_actions),
        }
        for widget, groups in groups_by_widget.items():
            menu = QMenu(self)
            for group in groups:
                menu.addActions(group)
                menu.addSeparator()
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(
                lambda position, widget=widget, menu=menu: self._show_context_menu(widget, menu, position)
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Clear the selected cells on Delete or Backspace."""
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_requested.emit()
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Close the editor, and add any prediction columns that were held back while it was open."""
        super().closeEditor(editor, hint)
        if not self.cell_model.prediction_columns:
            self._refresh()

    def _show_context_menu(self, widget: QWidget, menu: QMenu, position: QPoint) -> None:
        """Open the menu. On a header, first select the clicked row or column, unless it is selected already."""
        rows, columns = self.selected_indices()
        if widget is self.horizontalHeader():
            column = self.columnAt(position.x())
            has_whole_columns = len(rows) > self.cell_model.length
            if not (column in columns and has_whole_columns):
                self.selectColumn(column)
        elif widget is self.verticalHeader() and self.rowAt(position.y()) not in rows:
            self.selectRow(self.rowAt(position.y()))
        origin = self.viewport() if widget is self else widget
        menu.popup(origin.mapToGlobal(position))

    def _reset(self) -> None:
        """Empty the grid, and forget its sorting and filter."""
        self.arrangement = SortFilter()
        self.cell_model.header_prefixes = {}
        self._arranged_for = None
        self.cell_model.show([])

    def _on_scene_changed(self) -> None:
        """Refresh the grid, though only at intervals during a preview."""
        if self._studio.view_state.is_preview:
            if not self._throttle.isActive():
                self._throttle.start()
            return
        had_markers = bool(self.cell_model.class_indices)
        self._refresh()
        if self.cell_model.class_indices and not had_markers:
            self.fit_to_contents()
            if self.cell_model.prediction_columns:
                self._scroll_to_predictions()

    def _refresh(self) -> None:
        """Update the view from the project.

        As in a spreadsheet, editing a cell does not sort or filter again, so the rows stay under the cursor.
        """
        table, arrangement, order = self._studio.state.table, self.arrangement, self.cell_model.order
        # Adding the prediction columns would close an open editor, and lose what is being typed.
        would_close_editor = self.state() == Grid.State.EditingState and not self.cell_model.prediction_columns
        series = self.cell_model.collect_columns(with_predictions=not would_close_editor)
        if self._arranged_for == (table.lineage, arrangement):
            if order is not None and len(self.cell_model.series[0]) != len(table):
                kept_rows = order[order < len(table)]
                new_rows = np.arange(len(self.cell_model.series[0]), len(table))
                order = np.concatenate([kept_rows, new_rows]).astype(np.intp)
            self._show_columns(series, order)
            return
        self.worker.cancel()
        if arrangement == SortFilter() or len(table) * len(series) <= _MAX_SYNCHRONOUS_CELLS:
            self._apply_order(series, arrangement.compute_order(series))
        else:
            self._arranged_for = None
            self._show_columns(series, None)
            self.worker.start(lambda: arrangement.compute_order(series), lambda order: self._apply_order(series, order))

    def _apply_order(self, series: list[pl.Series], order: Array | None) -> None:
        """Show the rows in a newly computed order."""
        self._arranged_for = (self._studio.state.table.lineage, self.arrangement)
        self._show_columns(series, order)
        self._highlight_selection()  # The cells that were selected now show other rows.

    def _show_columns(self, series: list[pl.Series], order: Array | None) -> None:
        """Give the model these columns, keeping the current cell and the scroll position."""
        had_predictions, was_empty = bool(self.cell_model.prediction_columns), not self.cell_model.length
        scroll_x, scroll_y = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        row, column = self.currentIndex().row(), self.currentIndex().column()
        self._is_syncing_selection = True
        has_new_columns = self.cell_model.show(series, order)
        if has_new_columns or (was_empty and self.cell_model.length):
            self.fit_to_contents()
            self.doItemsLayout()
            if row >= 0:
                self.go_to(min(row, self.cell_model.length), min(column, len(series) - 1))
            self.horizontalScrollBar().setValue(scroll_x)
            self.verticalScrollBar().setValue(scroll_y)
        self._is_syncing_selection = False
        if self.cell_model.prediction_columns and not had_predictions:
            self._scroll_to_predictions()
        self.arranged.emit()

    def _scroll_to_predictions(self) -> None:
        """Bring the last column of predictions into view, with as many whole columns before it as fit."""
        self.executeDelayedItemsLayout()
        self.scrollTo(self.cell_model.index(max(0, self.rowAt(0)), self.cell_model.prediction_columns[-1]))

    def _cycle_sort(self, column: int) -> None:
        """Sort by the column in ascending order, then in descending order, then return to the table's own order."""
        current, name = self.arrangement, self.cell_model.series[column].name
        if current.sort != name:
            self.arrange(replace(current, sort=name, descending=False))
        elif not current.descending:
            self.arrange(replace(current, descending=True))
        else:
            self.arrange(replace(current, sort=None, descending=False))

    def _select_row(self, index: QModelIndex) -> None:
        """Make this cell's row the selection that all views share."""
        if index.isValid() and not self._is_syncing_selection:
            rows = self.cell_model.source_rows(np.array([index.row()]))
            self._is_syncing_selection = True
            self._studio.select(Selection(rows=tuple(rows.tolist())))
            self._is_syncing_selection = False

    def _highlight_selection(self) -> None:
        """Highlight the selected rows and, if they were selected in another view, scroll to the first."""
        model = self.cell_model
        rows = model.highlighted_rows = np.sort(self._studio.selected_rows())
        if not self._is_syncing_selection:
            self.selectionModel().clearSelection()
            view_rows = rows if model.order is None else np.flatnonzero(np.isin(model.order, rows))
            if len(view_rows):
                middle_column = max(0, self.columnAt(self.viewport().width() // 2))
                self.scrollTo(model.index(int(view_rows[0]), middle_column))
        self.viewport().update()
