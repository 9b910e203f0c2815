"""A table view that stays quick at a million rows, and the read-only model of a frame."""

from typing import Any

import polars as pl
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from rbfstudio.gui.widgets import having, plain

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
    """`series` are the columns, all of one length."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.series: list[pl.Series] = []

    def show(self, series: list[pl.Series]) -> bool:
        """Show other columns, and say whether their names or length changed. If not, the view keeps its place."""
        if [(s.name, len(s)) for s in series] == [(s.name, len(s)) for s in self.series]:
            self.series = series
            self.dataChanged.emit(
                self.index(0, 0), self.index(self.rowCount() - 1, len(series) - 1), [Role.DecorationRole]
            )
            return False
        self.beginResetModel()
        self.series = series
        self.endResetModel()
        return True

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.series[0]) if self.series and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.series)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return cell_text(self.series[index.column()][index.row()], exact=role == Role.EditRole)
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == Role.DisplayRole else RIGHT if role == Role.TextAlignmentRole else None
        if role == Role.DisplayRole:
            return " ".join(self.series[section].name.split())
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
            self.setColumnWidth(i, min(widest + 16, 28 * metrics.averageCharWidth()))
