"""A table view that stays quick at a million rows, and a read-only Qt model of a data frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import escape_html, with_properties
from rbfstudio.plugin.types import Array

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight

# Column widths are estimated from a sample, so that a large table opens quickly.
_MEASURED_ROWS = 12
_MAX_MEASURED_COLUMNS = 200
_MAX_COLUMN_CHARACTERS = 28
"""The widest that a column is made by default."""
_FADED_CHARACTERS = 6


def format_cell(value: object, exact: bool = False) -> str:
    """Format a cell for display or, if `exact`, with every digit for editing. A missing value is empty."""
    if value is None:
        return ""
    if not isinstance(value, float):
        return str(value)
    if exact:
        return repr(value).removesuffix(".0")
    # Numbers in the millions and billions get more digits, so that they are not shown with an exponent.
    digits = 10 if 1e6 <= abs(value) < 1e10 else 6
    return f"{value:.{digits}g}"


class FrameModel(QAbstractTableModel):
    """A read-only Qt table model of polars columns.

    Attributes
    ----------
    series
        The columns, all of one length.
    order
        The indices of the rows to show, after sorting and filtering. None shows all rows in their own order.
    header_prefixes
        The prefix to show in a column's header, by the column's name.
    length
        The number of rows of data that are shown.
    spare_rows
        The number of empty rows below them, in which a subclass lets the user add data.
    """

    spare_rows = 0

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.series: list[pl.Series] = []
        self.order: Array | None = None
        self.header_prefixes: dict[str | None, str] = {}
        self.length = self._row_count = 0

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        """Replace the data, and return whether the column names changed. If not, the view keeps its position."""
        data_length = len(series[0]) if series else 0
        length = data_length if order is None else len(order)
        old_count, new_count = self._row_count, length + self.spare_rows
        renamed = [cells.name for cells in series] != [cells.name for cells in self.series]

        end_change: Callable[[], None] | None = None
        if renamed:
            self.beginResetModel()
            end_change = self.endResetModel
        elif new_count > old_count:
            self.beginInsertRows(ROOT, old_count, new_count - 1)
            end_change = self.endInsertRows
        elif new_count < old_count:
            self.beginRemoveRows(ROOT, new_count, old_count - 1)
            end_change = self.endRemoveRows
        self.series, self.order = series, order
        self.length, self._row_count = length, new_count
        if end_change:
            end_change()

        view = QObject.parent(self)
        assert isinstance(view, QTableView)
        # Repainting is enough. Emitting dataChanged for a million rows would make the view visit each one.
        for widget in (view.viewport(), view.verticalHeader().viewport()):
            widget.update()
        return renamed

    def source_row(self, row: int) -> int:
        """Convert a row of the view to its index in `series`. A spare row maps past the end."""
        if self.order is None:
            return row
        return int(self.order[row]) if row < self.length else len(self.series[0])

    def source_rows(self, rows: Array) -> Array:
        """Convert rows of the view to their indices in `series`, leaving out spare rows."""
        rows = rows[rows < self.length]
        return rows if self.order is None else self.order[rows]

    def value(self, row: int, column: int) -> Any:
        """Return the value of a cell of the view, or None in a spare row."""
        return self.series[column][self.source_row(row)] if row < self.length else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.series)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return format_cell(self.value(index.row(), index.column()), exact=role == Role.EditRole)
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Role.ToolTipRole:
            text = format_cell(self.value(index.row(), index.column()))
            return escape_html(text) if len(text) > _MAX_COLUMN_CHARACTERS else None
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Head the columns with their names and the rows with their numbers. "+" marks the row for adding."""
        if orientation == Qt.Orientation.Vertical:
            if role == Role.DisplayRole:
                return str(self.source_row(section) + 1) if section < self.length else "+"
            return RIGHT if role == Role.TextAlignmentRole else None
        if role == Role.DisplayRole:
            name = self.series[section].name
            return self.header_prefixes.get(name, "") + " ".join(name.split())
        if role == Role.ToolTipRole:
            return escape_html(self.series[section].name)
        return self._alignment(section) if role == Role.TextAlignmentRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if self.series[column].dtype.is_numeric() else LEFT


class Grid(QTableView):
    """A table view whose painting and selection do not slow down with the number of rows."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._cover = QFrame(self)
        self._cover.setProperty("role", "card")
        with_properties(self, accessibleName=name, alternatingRowColors=True, showGrid=False, wordWrap=False)
        # Scrolling by whole columns never cuts off the first digits of a number.
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)

    def attach(self, model: QAbstractTableModel) -> None:
        """Set the model. Use this in place of `setModel`."""
        self.setModel(model)
        # A header that shares the view's selection asks about every row of it on each repaint.
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSelectionModel(QItemSelectionModel(model, header))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._align_first_cell()

    def _align_first_cell(self) -> None:
        """Keep the first row and column whole at the end of a scroll bar, where Qt would align the last instead."""
        for header, bar in (
            (self.horizontalHeader(), self.horizontalScrollBar()),
            (self.verticalHeader(), self.verticalScrollBar()),
        ):
            if bar.value() == bar.maximum():
                header.setOffsetToSectionPosition(bar.value())
                self.updateEditorGeometries()
                self.viewport().update()

    def updateGeometries(self) -> None:
        """Cover the strip at the bottom that is too low for a whole row."""
        super().updateGeometries()
        self._align_first_cell()
        area = self.viewport().geometry()
        row_height = max(1, self.verticalHeader().defaultSectionSize())
        height = area.height() % row_height if area.height() > row_height else 0
        self._cover.setGeometry(0, area.bottom() + 1 - height, area.right() + 1, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fade out a column that the right edge cuts, so that part of a number is not read as the whole of it."""
        super().paintEvent(event)
        viewport = self.viewport()
        last = self.columnAt(viewport.width() - 1)
        left = self.columnViewportPosition(last)
        if left > 0 and left + self.columnWidth(last) > viewport.width():
            is_text = self.model().headerData(last, Qt.Orientation.Horizontal, Role.TextAlignmentRole) == LEFT
            if is_text:  # The beginning of a text misleads nobody.
                left = max(left, viewport.width() - _FADED_CHARACTERS * self.fontMetrics().averageCharWidth())
            background = self.palette().base().color()
            fade = QLinearGradient(left, 0, viewport.width(), 0)
            fade.setStops([(0, with_alpha(background, 0 if is_text else 0.5)), (1, background)])
            with QPainter(viewport) as painter:
                painter.fillRect(viewport.rect().adjusted(left, 0, 0, 0), fade)

    def selected_indices(self) -> tuple[Array, list[int]]:
        """Return the indices of the view's rows and columns that have a selected cell."""
        is_row_selected = np.zeros(self.model().rowCount(), bool)
        columns: set[int] = set()
        # Reading the ranges is much quicker than listing every selected cell.
        for block in self.selectionModel().selection().toList():
            is_row_selected[block.top() : block.bottom() + 1] = True
            columns.update(range(block.left(), block.right() + 1))
        return np.flatnonzero(is_row_selected), sorted(columns)

    def fit_to_contents(self) -> None:
        """Size the columns by their headers and a sample of their cells, and the rows by the font."""
        model, metrics = self.model(), self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        rows = range(0, model.rowCount(), max(1, model.rowCount() // _MEASURED_ROWS))
        max_width = _MAX_COLUMN_CHARACTERS * metrics.averageCharWidth()
        for column in range(min(model.columnCount(), _MAX_MEASURED_COLUMNS)):
            has_icon = any(model.index(row, column).data(Role.DecorationRole) for row in rows[:2])
            icon_width = metrics.height() + 8 if has_icon else 0
            widths = [metrics.horizontalAdvance(model.index(row, column).data()) + icon_width for row in rows]
            widths.append(metrics.horizontalAdvance(model.headerData(column, Qt.Orientation.Horizontal)))
            self.setColumnWidth(column, min(max(widths) + 20, max_width))
