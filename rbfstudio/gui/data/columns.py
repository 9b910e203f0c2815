"""The list of columns: each one's role, kind, shape and gaps."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QMenu, QStyledItemDelegate, QStyleOptionViewItem

from rbfstudio.data import table as tables
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import icon, plain
from rbfstudio.gui.widgets.grid import LEFT, RIGHT, ROOT, Grid, Index, Role
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits

KIND, NAME, ROLE, SHAPE, GAPS = range(5)
_KIND_ICONS = {"number": "hash", "category": "tag", "date": "calendar-blank", "text": "text-aa"}
_KIND_REASONS = {
    "number": "its cells read as numbers",
    "category": "its cells are labels that recur",
    "date": "its cells read as dates",
    "text": "its cells nearly all differ",
}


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
        self._bars: dict[str, Array] = {}
        # Histograms catch up with the scene, and so cost an edit nothing.
        self._counted: tables.Table | None = None
        studio.surveyed.connect(self._on_scene)
        studio.surveyed.connect(parent.viewport().update)

    def refresh(self) -> None:
        table = self._studio.state.table
        if len(table.columns) == len(self.table.columns):
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, GAPS))
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()

    def _on_scene(self) -> None:
        if self._counted is not self.table:
            self._counted, self._bars = self.table, {}

    def bars(self, row: int) -> Array:
        column = self.table.columns[row]
        if column.name not in self._bars:
            self._bars[column.name] = histogram(self.table.frame[column.name], column.kind)
        return self._bars[column.name]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 5

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | (
            Qt.ItemFlag.ItemIsEditable if index.column() == NAME else Qt.ItemFlag.NoItemFlags
        )

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        old = self.table.columns[index.row()].name
        return self._studio.edit("Rename column", lambda table: edits.rename_column(table, old, value))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return ("", "column", "role", "values", "gaps")[section]
        return (RIGHT if section == GAPS else LEFT) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, part, theme = self.table.columns[index.row()], index.column(), self._studio.theme
        if role == Role.DisplayRole:
            gaps = self.table.frame[column.name].null_count() if part == GAPS else 0
            name = " ".join(column.name.split()) + (
                f" · {column.why}" if column.role == "ignored" and column.why else ""
            )
            return ("", name, f"{column.role} ▾", "", f"{gaps:,}" if gaps else "")[part]
        if role == Role.EditRole:
            return column.name
        if role == Role.AccessibleTextRole and part == KIND:
            return column.kind
        if role == Role.DecorationRole and part == KIND:
            return icon(_KIND_ICONS[column.kind], theme, theme.muted)
        if role == Role.ToolTipRole:
            if part == KIND:
                return plain(f"{column.kind.capitalize()}: {_KIND_REASONS[column.kind]}. Click to change.")
            return plain(f"{column.name}\n{column.role.capitalize()}" + f": {column.why}" * bool(column.why))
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
        self.clicked.connect(self._offer)
        studio.changed.connect(self._refresh)
        studio.restyled.connect(self.fit)

    def fit(self) -> None:
        metrics = self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        self.horizontalHeader().setMinimumSectionSize(0)
        self.setColumnWidth(KIND, metrics.height() + 9)
        for part, widest in ((ROLE, "ignored ▾"), (SHAPE, "0000000"), (GAPS, "9,999")):
            self.setColumnWidth(part, metrics.horizontalAdvance(widest) + 12)

    def rename(self, name: str) -> None:
        index = self.columns.index(self.columns.table.frame.columns.index(name), NAME)
        self.setCurrentIndex(index)
        self.edit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._offer(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        if self._studio.state.table is not self.columns.table:
            self.columns.refresh()

    def _offer(self, index: QModelIndex) -> None:
        """The menu of kinds or of roles."""
        if index.column() not in (KIND, ROLE):
            return
        column = self.columns.table.columns[index.row()]
        what, choices = ("kind", tables.Kind) if index.column() == KIND else ("role", tables.Role)
        change: Callable[..., tables.Table] = (
            partial(edits.set_kind, source=self._studio.project.source) if index.column() == KIND else edits.set_role
        )
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for choice in get_args(choices):
            action = menu.addAction(choice)
            action.setCheckable(True)
            action.setChecked(choice == getattr(column, what))
            action.triggered.connect(
                lambda _=False, to=choice: self._studio.edit(f"Change {what}", lambda t: change(t, column.name, to))
            )
        menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))
