"""A table view that stays quick at a million rows, and the read-only model of a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from rbfstudio.gui.widgets.basic import having, plain
from rbfstudio.plugin.types import Array

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
LEFT, RIGHT = (
    Qt.AlignmentFlag.AlignVCenter | side for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


def cell_text(value: object, exact: bool = False) -> str:
    """A cell as it is shown, or with every digit, as it is edited."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if exact else f"{value:.{10 if 1e6 <= abs(value) < 1e10 else 6}g}"
    return "" if value is None else str(value)


class FrameModel(QAbstractTableModel):
    """`series` are the columns, all of one length. `order` gives the rows to show, or is None for all as they stand.

    `marks` go in front of the names that they are keyed by.
    """

    spare_rows = 0

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.series: list[pl.Series] = []
        self.order: Array | None = None
        self.marks: dict[str | None, str] = {}
        self.length = self._rows = 0

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        """Show other columns, and say whether their names changed. If not, the view keeps its place."""
        length = len(series[0]) if series and order is None else 0 if order is None else len(order)
        old, new = self._rows, length + self.spare_rows
        renamed = [cells.name for cells in series] != [cells.name for cells in self.series]
        end: Callable[[], None] = self.endResetModel
        if renamed:
            self.beginResetModel()
        elif new != old:
            (self.beginInsertRows if new > old else self.beginRemoveRows)(ROOT, min(old, new), max(old, new) - 1)
            end = self.endInsertRows if new > old else self.endRemoveRows
        self.series, self.order, self.length, self._rows = series, order, length, new
        if renamed or new != old:
            end()
        view = QObject.parent(self)
        assert isinstance(view, QTableView)
        # Repainting is enough; dataChanged over a million rows makes the view walk them.
        for widget in (view.viewport(), view.verticalHeader().viewport()):
            widget.update()
        return renamed

    def source(self, row: int) -> int:
        """The place in `series` of a row of the view."""
        return row if self.order is None else int(self.order[row]) if row < self.length else len(self.series[0])

    def sources(self, rows: Array) -> Array:
        rows = rows[rows < self.length]
        return rows if self.order is None else self.order[rows]

    def value(self, row: int, column: int) -> Any:
        return self.series[column][self.source(row)] if row < self.length else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.series)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return cell_text(self.value(index.row(), index.column()), exact=role == Role.EditRole)
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role == Role.DisplayRole:
                return str(self.source(section) + 1) if section < self.length else "+"
            return RIGHT if role == Role.TextAlignmentRole else None
        if role == Role.DisplayRole:
            name = self.series[section].name
            return self.marks.get(name, "") + " ".join(name.split())
        if role == Role.ToolTipRole:
            return plain(self.series[section].name)
        return self._alignment(section) if role == Role.TextAlignmentRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if self.series[column].dtype.is_numeric() else LEFT


class Grid(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, alternatingRowColors=True, showGrid=False, wordWrap=False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)

    def attach(self, model: QAbstractTableModel) -> None:
        self.setModel(model)
        # A header that shares the view's selection asks about every row of it on each repaint.
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSelectionModel(QItemSelectionModel(model, header))

    def chosen(self) -> tuple[Array, list[int]]:
        """The rows and the columns of the view that the selection touches, found from its ranges alone."""
        rows, columns = np.zeros(self.model().rowCount(), bool), set[int]()
        for part in self.selectionModel().selection().toList():
            rows[part.top() : part.bottom() + 1] = True
            columns.update(range(part.left(), part.right() + 1))
        return np.flatnonzero(rows), sorted(columns)

    def fit(self) -> None:
        """Size the columns by their names and first cells, and the rows by the font."""
        model, metrics = self.model(), self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        rows = range(0, model.rowCount(), max(1, model.rowCount() // 12))
        for i in range(min(model.columnCount(), 200)):
            texts = [model.headerData(i, Qt.Orientation.Horizontal), *(model.index(row, i).data() for row in rows)]
            mark = metrics.height() + 4 if rows and model.index(0, i).data(Role.DecorationRole) else 0
            widest = max(metrics.horizontalAdvance(text) + (mark if n else 0) for n, text in enumerate(texts))
            self.setColumnWidth(i, min(widest + 20, 28 * metrics.averageCharWidth()))
