"""The list of columns: each one's role, kind, shape and gaps."""

from typing import Any, get_args

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QMenu, QStyledItemDelegate, QStyleOptionViewItem

from rbfstudio.data import table as tables
from rbfstudio.gui.grid import LEFT, RIGHT, ROOT, Grid, Index, Role
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import icon, plain
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits

NAME, ROLE, SHAPE, GAPS = range(4)
_KIND_ICONS = {"number": "hash", "category": "tag", "date": "calendar-blank", "text": "text-aa"}


def histogram(cells: pl.Series, kind: tables.Kind) -> Array:
    """Up to 14 bars with heights from 0 to 1, from a few thousand evenly spread cells."""
    cells = cells.gather_every(max(1, len(cells) // 3000)).drop_nulls()
    if cells.is_empty() or cells.dtype.is_nested():
        return np.zeros(0)
    if kind in ("number", "date") and cells.n_unique() > 7:
        numbers = cells.to_physical().cast(pl.Float64).to_numpy().clip(-1e150, 1e150)
        counts = np.bincount(((numbers - numbers.min()) / (np.ptp(numbers) or 1) * 13.99).astype(int))
    else:
        counts = cells.sort().unique_counts().to_numpy()[:14]
    return np.asarray(counts / counts.max())


class ColumnModel(QAbstractTableModel):
    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio, self.table = studio, studio.state.table
        self._bars: dict[int, Array] = {}

    def refresh(self) -> None:
        table, self._bars = self._studio.state.table, {}
        if table.frame.columns == self.table.frame.columns:
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, GAPS))
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()

    def bars(self, row: int) -> Array:
        if row not in self._bars:
            self._bars[row] = histogram(self.table.frame.to_series(row), self.table.columns[row].kind)
        return self._bars[row]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 4

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return ("column", "role", "values", "gaps")[section]
        return (RIGHT if section == GAPS else LEFT) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, part, theme = self.table.columns[index.row()], index.column(), self._studio.theme
        if role == Role.DisplayRole:
            gaps = self.table.frame[column.name].null_count() if part == GAPS else 0
            return (" ".join(column.name.split()), f"{column.role} ▾", "", f"{gaps:,}" if gaps else "")[part]
        if role == Role.DecorationRole and part == NAME:
            return icon(_KIND_ICONS[column.kind], theme, theme.muted)
        if role == Role.ToolTipRole:
            return plain(f"{column.name}\n{column.kind}, {column.role}" + (f": {column.why}" if column.why else ""))
        if role == Role.ForegroundRole:
            usual = theme.text if part == NAME else theme.muted
            return QColor({"ignored": theme.faint, "target": theme.accent}.get(column.role, usual))
        if role == Role.FontRole and column.role == "target" and part == NAME:
            font = QFont()
            font.setBold(True)
            return font
        return RIGHT if role == Role.TextAlignmentRole and part == GAPS else None


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, ColumnModel)
        bars, area = model.bars(index.row()), QRectF(option.rect).adjusted(5, 4, -3, -4)
        colour = QColor(index.data(Role.ForegroundRole))
        colour.setAlphaF(0.65)
        for i, height in enumerate(bars * area.height()):
            step = min(area.width() / len(bars), 14)
            if height:
                painter.fillRect(
                    QRectF(area.left() + i * step, area.bottom(), step - 1, -max(height, 1)).normalized(), colour
                )


class Columns(Grid):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Columns")
        self._studio = studio
        self.columns = ColumnModel(self, studio)
        self.attach(self.columns)
        self.setItemDelegateForColumn(SHAPE, _Bars(self))
        self.setAlternatingRowColors(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(lambda index: self._offer_roles(index) if index.column() == ROLE else None)
        studio.changed.connect(self._refresh)
        studio.restyled.connect(self.fit)

    def fit(self) -> None:
        metrics = self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        for part, widest in ((ROLE, "ignored ▾"), (SHAPE, "0000000"), (GAPS, "9,999")):
            self.setColumnWidth(part, metrics.horizontalAdvance(widest) + 12)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return) and self.currentIndex().isValid():
            self._offer_roles(self.currentIndex().siblingAtColumn(ROLE))
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        if self._studio.state.table is not self.columns.table:
            self.columns.refresh()
            self.fit()

    def _offer_roles(self, index: QModelIndex) -> None:
        studio, column = self._studio, self.columns.table.columns[index.row()]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for role in get_args(tables.Role):
            action = menu.addAction(role)
            action.setCheckable(True)
            action.setChecked(role == column.role)
            action.triggered.connect(
                lambda _=False, role=role: studio.attempt(
                    lambda: studio.project.edit_table(
                        "Change role", edits.set_role(studio.state.table, column.name, role)
                    )
                )
            )
        menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))
