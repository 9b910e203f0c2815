"""The view of the editable table: its sorting and filtering, and its part in the shared selection."""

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
from rbfstudio.project.sorting import Arrangement

_INSTANT = 200_000
"""Up to this many cells are arranged at once; more, in a worker."""


class Cells(Grid):
    arranged = Signal()
    cleared = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__("Table")
        self._studio = studio
        self._following = False
        self._arranged_for: tuple[object, Arrangement] | None = None
        self.arrangement = Arrangement()
        self.worker = Worker(studio, studio.failed.emit)
        self.cells = CellModel(self, studio)
        self.attach(self.cells)
        header = self.horizontalHeader()
        header.sectionPressed.disconnect()  # A click sorts, and so does not select the column.
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._cycle_sort)
        self.selectionModel().currentRowChanged.connect(self._on_move)
        self.clicked.connect(self._on_move)
        studio.changed.connect(self._refresh)
        self._pace = QTimer(self, singleShot=True, interval=120)
        self._pace.timeout.connect(self._refresh)
        studio.view_state.changed.connect(self._on_scene)
        studio.opened.connect(self._start_over)
        studio.selected.connect(self._follow)
        studio.restyled.connect(self.fit)

    def arrange(self, arrangement: Arrangement) -> None:
        self.arrangement = arrangement
        self.cells.marks = {arrangement.sort: "↓ " if arrangement.descending else "↑ "}
        self.horizontalHeader().viewport().update()
        self._refresh()

    def go_to(self, row: int, column: int) -> None:
        """Make a cell of the view the current one."""
        self.selectionModel().setCurrentIndex(
            self.cells.index(row, column), QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        self.scrollTo(self.currentIndex())

    def offer(self, on_cells: Sequence[QAction], on_rows: Sequence[QAction], on_columns: Sequence[QAction]) -> None:
        """The actions of the menus that a right click opens."""
        widgets: dict[QWidget, Sequence[Sequence[QAction]]] = {
            self: (on_cells, on_rows, on_columns),
            self.verticalHeader(): (on_cells, on_rows),
            self.horizontalHeader(): (on_columns, on_cells),
        }
        for widget, groups in widgets.items():
            menu = QMenu(self)
            for group in groups:
                menu.addActions(group)
                menu.addSeparator()
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(lambda at, widget=widget, menu=menu: self._pop(widget, menu, at))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.cleared.emit()
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if not self.cells.computed:
            self._refresh()

    def _pop(self, widget: QWidget, menu: QMenu, at: QPoint) -> None:
        rows, columns = self.chosen()
        if widget is self.horizontalHeader() and not (
            self.columnAt(at.x()) in columns and len(rows) > self.cells.length
        ):
            self.selectColumn(self.columnAt(at.x()))
        elif widget is self.verticalHeader() and self.rowAt(at.y()) not in rows:
            self.selectRow(self.rowAt(at.y()))
        menu.popup((self.viewport() if widget is self else widget).mapToGlobal(at))

    def _start_over(self) -> None:
        self.arrangement, self.cells.marks, self._arranged_for = Arrangement(), {}, None
        self.cells.show([])

    def _on_scene(self) -> None:
        if self._studio.view_state.passing:  # No one reads a table thirty times a second, and it is slow to paint.
            if not self._pace.isActive():
                self._pace.start()
            return
        had_markers = bool(self.cells.places)
        self._refresh()
        if self.cells.places and not had_markers:
            self.fit()

    def _refresh(self) -> None:
        """As in a spreadsheet, editing a cell neither sorts nor filters again: the rows stay under the cursor."""
        table, arrangement, order = self._studio.state.table, self.arrangement, self.cells.order
        # New columns would close the editor, and lose what is being typed.
        typing = self.state() == Grid.State.EditingState and not self.cells.computed
        series = self.cells.gather(predictions=not typing)
        if self._arranged_for == (table.lineage, arrangement):
            if order is not None and (before := len(self.cells.series[0])) != len(table):
                order = np.r_[order[order < len(table)], before : len(table)].astype(np.intp)
            self._show(series, order)
            return
        self.worker.cancel()
        if arrangement == Arrangement() or len(table) * len(series) <= _INSTANT:
            self._rearrange(series, arrangement.order(series))
        else:
            self._arranged_for = None
            self._show(series, None)
            self.worker.start(lambda: arrangement.order(series), lambda order: self._rearrange(series, order))

    def _rearrange(self, series: list[pl.Series], order: Array | None) -> None:
        self._arranged_for = (self._studio.state.table.lineage, self.arrangement)
        self._show(series, order)
        self._follow()  # The cells that were selected now show other rows.

    def _show(self, series: list[pl.Series], order: Array | None) -> None:
        had_predictions, across = bool(self.cells.computed), self.horizontalScrollBar().value()
        at, down, was_empty = self.currentIndex(), self.verticalScrollBar().value(), not self.cells.length
        row, column, self._following = at.row(), at.column(), True
        if self.cells.show(series, order) or (was_empty and self.cells.length):
            self.fit()
            self.doItemsLayout()
            if row >= 0:
                self.go_to(min(row, self.cells.length), min(column, len(series) - 1))
            self.horizontalScrollBar().setValue(across)
            self.verticalScrollBar().setValue(down)
        self._following = False
        if self.cells.computed and not had_predictions:
            self.scrollTo(self.cells.index(max(0, self.rowAt(0)), self.cells.computed[-1]))
        self.arranged.emit()

    def _cycle_sort(self, column: int) -> None:
        """Ascending, descending, and back to the table's own order."""
        now, name = self.arrangement, self.cells.series[column].name
        again = now.sort == name
        self.arrange(
            replace(now, sort=None if again and now.descending else name, descending=again and not now.descending)
        )

    def _on_move(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            rows = self.cells.sources(np.array([index.row()]))
            self._following = True
            self._studio.select(Selection(rows=tuple(rows.tolist())))
            self._following = False

    def _follow(self) -> None:
        cells = self.cells
        cells.lit = np.sort(self._studio.selected_rows())
        if not self._following:
            self.selectionModel().clearSelection()
            shown = cells.lit if cells.order is None else np.flatnonzero(np.isin(cells.order, cells.lit))
            if len(shown):
                self.scrollTo(cells.index(int(shown[0]), max(0, self.columnAt(self.viewport().width() // 2))))
        self.viewport().update()
