"""The project's table as a list of runs, in which results are typed or pasted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QColor, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QWidget

from rbfstudio.data.table import Table
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.grid import RIGHT, ROOT, FrameModel, Grid, Index, Role
from rbfstudio.plugin.types import Array
from rbfstudio.project import clipboard, edits
from rbfstudio.project.experiment.results import discard_results, find_next_result, set_results
from rbfstudio.views.explore.run_history import RunHistory

_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class RunsModel(FrameModel):
    """The table's cells. An empty result says whether it is awaited or failed, and the best run has a star."""

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.history: RunHistory | None = None
        self.targets: list[str] = []

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        """Replace the data. A new last column, as for failures, is inserted, since a reset would close the editor."""
        if self.series and [cells.name for cells in series[:-1]] == [cells.name for cells in self.series]:
            self.beginInsertColumns(ROOT, len(self.series), len(self.series))
            self.series = [*self.series, series[-1].clear(self.length)]
            self.endInsertColumns()
        return super().show(series, order)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text or colour."""
        row, column, theme = index.row(), index.column(), self._studio.theme
        if role not in (Role.DisplayRole, Role.ForegroundRole, Role.BackgroundRole):
            return super().data(index, role)
        is_result = self.series[column].name in self.targets
        has_failed = is_result and self.history is not None and row in self.history.failed
        is_empty = is_result and self.value(row, column) is None
        if role == Role.DisplayRole:
            return ("failed" if has_failed else "awaited") if is_empty else super().data(index, role)
        if role == Role.ForegroundRole:
            return QColor(theme.danger if has_failed else theme.muted) if is_empty or has_failed else None
        if is_empty or has_failed:
            return QColor(theme.alarm if has_failed else theme.caution)
        return QColor(theme.tint) if self._is_best(row) else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Put a star before the number of the best run."""
        header = super().headerData(section, orientation, role)
        is_starred = orientation == Qt.Orientation.Vertical and role == Role.DisplayRole and self._is_best(section)
        return f"★ {header}" if is_starred else header

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Apply a typed value as an undoable edit, and return whether it was accepted."""
        if value == self.data(index, Role.EditRole):
            return False
        row, name = index.row(), self.series[index.column()].name
        return self._studio.edit("Edit cell", lambda table: set_results(table, [row], name, [value]))

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        """Centre text, which keeps it apart from the numbers before it."""
        return RIGHT if self.series[column].dtype.is_numeric() else Qt.AlignmentFlag.AlignCenter

    def _is_best(self, row: int) -> bool:
        return bool(self.history and self.history.best_row == row)


class _PromptDelegate(QStyledItemDelegate):
    """Commits a cell at once on Enter. Qt would do it later, and keys typed meanwhile would land in the same cell."""

    def __init__(self, view: "RunsTable") -> None:
        super().__init__(view)
        self._view = view

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and isinstance(editor, QWidget) and event.key() in _ENTER_KEYS:
            self._view.finish_cell(editor)
            return True
        return super().eventFilter(editor, event)


class RunsTable(Grid):
    """A grid that moves on to the next awaited result after each is typed."""

    fitted = Signal(int)
    """The columns have been sized, and need this width."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Runs")
        self._studio = studio
        self.runs_model = RunsModel(self, studio)
        self.attach(self.runs_model)
        self.setItemDelegate(_PromptDelegate(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._commands: dict[QKeySequence.StandardKey, Callable[[], None]] = {
            QKeySequence.StandardKey.Copy: self.copy,
            QKeySequence.StandardKey.Paste: self.paste,
            QKeySequence.StandardKey.Delete: self.clear,
        }
        texts = {"Copy": self.copy, "Paste": self.paste, "Clear Cells": self.clear, "Mark as Failed": self.mark_failed}
        for text, command in (texts | {"Delete Runs": self.delete_runs}).items():
            action = QAction(text, self)
            action.triggered.connect(command)
            self.addAction(action)
        studio.theme_changed.connect(self.fit_to_contents)

    def show_table(self, table: Table | None) -> None:
        """Show the cells of a table, or nothing."""
        model = self.runs_model
        model.targets = table.names("target") if table else []
        n_columns = model.columnCount()
        if model.show(table.frame.get_columns() if table else []) or model.columnCount() != n_columns:
            self.fit_to_contents()

    def show_history(self, history: RunHistory | None) -> None:
        """Mark the failed runs and the best one."""
        self.runs_model.history = history
        self.runs_model.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)
        self.viewport().update()

    def fit_to_contents(self) -> None:
        """Size the columns, leaving room for results that have yet to be typed, and for the star."""
        super().fit_to_contents()
        metrics = self.fontMetrics()
        for column in range(self.runs_model.columnCount()):
            self.setColumnWidth(column, max(self.columnWidth(column), metrics.horizontalAdvance("awaited") + 20))
        self.verticalHeader().setMinimumWidth(metrics.horizontalAdvance(f"★ {max(99, self.runs_model.length)}") + 14)
        self.fitted.emit(self.verticalHeader().minimumWidth() + self.horizontalHeader().length())

    def go_to(self, row: int) -> None:
        """Make the first result of a run the current cell."""
        model = self.runs_model
        column = next((i for i, cells in enumerate(model.series) if cells.name in model.targets), 0)
        self.setCurrentIndex(model.index(row, column))

    def scroll_to_end(self) -> None:
        """Bring the last run into view."""
        self.doItemsLayout()
        self.scrollToBottom()

    def copy(self) -> None:
        """Copy the selected cells."""
        rows, names = self._get_selection()
        if names:
            QApplication.clipboard().setText(clipboard.format_cells(self._studio.state.table.frame[names][rows], False))

    def paste(self) -> None:
        """Paste with the first of the selected cells as the top left corner."""
        rows, columns = self.selected_indices()
        if columns:
            text, table = QApplication.clipboard().text(), self._studio.state.table
            below, names = np.arange(rows[0], len(table)), table.frame.columns[columns[0] :]
            self._studio.edit("Paste", lambda table: clipboard.paste(table, text, below, names, set_cells=set_results))

    def clear(self) -> None:
        """Empty the selected cells."""
        cells = [(index.row(), self.runs_model.series[index.column()].name) for index in self.selectedIndexes()]

        def clear_cells(table: Table) -> Table:
            for name in dict.fromkeys(name for _, name in cells):
                table = edits.set_cells(table, [row for row, each in cells if each == name], name, [None])
            return table

        self._studio.edit("Clear cells", clear_cells)

    def mark_failed(self) -> None:
        """Say that the selected runs gave no result, so that they are no longer awaited."""
        self._studio.edit("Mark as failed", lambda table: discard_results(table, self._get_selection()[0]))

    def delete_runs(self) -> None:
        """Delete the selected runs."""
        self._studio.edit("Delete rows", lambda table: edits.delete_rows(table, self._get_selection()[0]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the current run in view, as when suggestions take some of the height."""
        super().resizeEvent(event)
        if event.size().height() < event.oldSize().height():
            self.scrollTo(self.currentIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        for keys, command in self._commands.items():
            if event.matches(keys):
                command()
                return
        super().keyPressEvent(event)

    def finish_cell(self, editor: QWidget) -> None:
        """Commit an editor and, if that changed a result, go on to the next that is awaited."""
        before, index, history = self._studio.state.table, self.currentIndex(), self.runs_model.history
        self.commitData(editor)
        self.closeEditor(editor, QStyledItemDelegate.EndEditHint.NoHint)
        table, failed = self._studio.state.table, history.failed if history else ()
        if table is not before and (place := find_next_result(table, index.row(), index.column(), failed)):
            self.setCurrentIndex(self.runs_model.index(*place))

    def _get_selection(self) -> tuple[Array, list[str]]:
        rows, columns = self.selected_indices()
        return rows, [self.runs_model.series[i].name for i in columns]
