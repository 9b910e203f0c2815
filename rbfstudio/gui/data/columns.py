"""The list of columns, with each one's kind, role, histogram and number of missing values."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QMenu, QStyledItemDelegate, QStyleOptionViewItem

from rbfstudio.data import table as tables
from rbfstudio.data.fields import MAX_MAGNITUDE
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import escape_html, icon
from rbfstudio.gui.widgets.grid import LEFT, RIGHT, ROOT, Grid, Index, Role
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits

KIND, NAME, ROLE, HISTOGRAM, MISSING = range(5)
_HEADINGS = ("", "column", "role", "values", "missing")
_KIND_ICONS = {"number": "hash", "category": "tag", "date": "calendar-blank", "text": "text-aa"}
_KIND_REASONS = {
    "number": "its values are numbers",
    "category": "its values are labels that repeat",
    "date": "its values are dates",
    "text": "nearly all of its values are different",
}
_CHOICE_HELP = {
    "number": "A quantity: 3 lies between 2 and 4.",
    "category": "Labels with no order, even if they are written as numbers.",
    "date": "A day, or a day and a time.",
    "text": "Free text, such as names or remarks.",
    "input": "The network predicts from this column.",
    "target": "The network predicts this column. Several numeric columns can be targets together.",
    "weight": "How much each row counts, in training and in the score: 2 counts double, and 0 leaves the row out.",
    "ignored": "Training does not use this column.",
}
_MAX_BARS = 14
"""The most bars in a histogram, which has to fit in one narrow cell."""
_HISTOGRAM_SAMPLE_SIZE = 3000
"""A longer column is subsampled to roughly this many values, so that its histogram stays quick."""
_MAX_UNBINNED_VALUES = 7
"""Numbers or dates with this few distinct values get one bar for each value."""


def compute_histogram(cells: pl.Series, kind: tables.Kind) -> Array:
    """Compute the bar heights, from 0 to 1, of a small histogram of an evenly spaced sample of the column."""
    cells = cells.gather_every(max(1, len(cells) // _HISTOGRAM_SAMPLE_SIZE)).drop_nulls()
    if cells.is_empty() or cells.dtype.is_nested():
        return np.zeros(0)
    if kind in ("number", "date") and cells.n_unique() > _MAX_UNBINNED_VALUES:
        numbers = cells.to_physical().cast(pl.Float64).to_numpy().clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
        normalised = (numbers - numbers.min()) / (np.ptp(numbers) or 1)
        # The factor is just under the number of bars, so that the maximum falls in the last bar.
        counts = np.bincount((normalised * (_MAX_BARS - 0.01)).astype(int))
    else:
        counts = cells.sort().unique_counts().to_numpy()[:_MAX_BARS]
    return np.asarray(counts / counts.max())


class ColumnModel(QAbstractTableModel):
    """A Qt model with one row for each column of the project's table."""

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio, self.table = studio, studio.state.table
        self._histograms: dict[str, Array] = {}
        self._histograms_table: tables.Table | None = None
        # The histograms are renewed only when the scene is, so that they do not slow down an edit.
        studio.scene_changed.connect(self._invalidate_histograms)
        studio.scene_changed.connect(parent.viewport().update)

    def refresh(self) -> None:
        """Show the project's current table. The model is reset only if the number of columns has changed."""
        table = self._studio.state.table
        if len(table.columns) == len(self.table.columns):
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, MISSING))
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()

    def get_histogram(self, row: int) -> Array:
        """Return the bar heights for the column that this row describes, computing them on first use."""
        column = self.table.columns[row]
        if column.name not in self._histograms:
            self._histograms[column.name] = compute_histogram(self.table.frame[column.name], column.kind)
        return self._histograms[column.name]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(_HEADINGS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == NAME else flags

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Rename a column as an undoable edit, and return whether the name was accepted."""
        old_name = self.table.columns[index.row()].name
        return self._studio.edit("Rename column", lambda table: edits.rename_column(table, old_name, value))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return _HEADINGS[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if section == MISSING else LEFT
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text, icon, tooltip or style."""
        column, section, theme = self.table.columns[index.row()], index.column(), self._studio.theme
        if role == Role.DisplayRole:
            return self._format_cell(column, section)
        if role == Role.EditRole:
            return column.name
        if role == Role.AccessibleTextRole and section == KIND:
            return column.kind
        if role == Role.DecorationRole and section == KIND:
            return icon(_KIND_ICONS[column.kind], theme, theme.muted)
        if role == Role.ToolTipRole:
            if section == KIND:
                return escape_html(f"{column.kind.capitalize()}: {_KIND_REASONS[column.kind]}. Click to change.")
            reason = f": {column.why}" if column.why else ""
            return escape_html(f"{column.name}\n{column.role.capitalize()}{reason}")
        if role == Role.ForegroundRole:
            default = theme.text if section == NAME else theme.muted
            return QColor({"ignored": theme.faint, "target": theme.accent}.get(column.role, default))
        if role == Role.FontRole and column.role == "target" and section == NAME:
            font = QFont()
            font.setBold(True)
            return font
        return RIGHT if role == Role.TextAlignmentRole and section == MISSING else None

    def _format_cell(self, column: tables.Column, section: int) -> str:
        """Return the text of a column's name, role or count of missing values."""
        if section == NAME:
            name = " ".join(column.name.split())
            return f"{name} · {column.why}" if column.role == "ignored" and column.why else name
        if section == ROLE:
            return f"{column.role} ▾"
        if section == MISSING:
            missing = self.table.frame[column.name].null_count()
            return f"{missing:,}" if missing else ""
        return ""

    def _invalidate_histograms(self) -> None:
        if self._histograms_table is not self.table:
            self._histograms_table = self.table
            self._histograms = {}


class _HistogramDelegate(QStyledItemDelegate):
    """Draws a column's histogram inside its cell."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paint a column's histogram in its cell."""
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, ColumnModel)
        bars, area = model.get_histogram(index.row()), QRectF(option.rect).adjusted(2, 4, -8, -4)
        colour = QColor(index.data(Role.ForegroundRole))
        colour.setAlphaF(0.65)
        for i, height in enumerate(bars * area.height()):
            step = min(area.width() / len(bars), 14)
            if height:
                bar = QRectF(area.left() + i * step, area.bottom(), step - 1, -max(height, 1))
                painter.fillRect(bar.normalized(), colour)


class ColumnList(Grid):
    """The view in which the user renames a column, or changes its kind or its role."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("Columns")
        self._studio = studio
        self.column_model = ColumnModel(self, studio)
        self.attach(self.column_model)
        self.setItemDelegateForColumn(HISTOGRAM, _HistogramDelegate(self))
        self.setAlternatingRowColors(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(self._show_menu)
        studio.changed.connect(self._refresh)
        studio.theme_changed.connect(self.fit_to_contents)

    def fit_to_contents(self) -> None:
        """Size the rows and the columns for the current font."""
        metrics = self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        self.horizontalHeader().setMinimumSectionSize(0)
        self.setColumnWidth(KIND, metrics.height() + 9)
        # The histograms give up some width to the counts of missing values, so that the names keep theirs.
        histogram = "0000000" if self.isColumnHidden(MISSING) else _HEADINGS[HISTOGRAM]
        for section, widest in ((ROLE, "ignored ▾"), (HISTOGRAM, histogram), (MISSING, _HEADINGS[MISSING])):
            self.setColumnWidth(section, metrics.horizontalAdvance(widest) + 11)

    def start_renaming(self, name: str) -> None:
        """Open an editor on the name of this column."""
        row = self.column_model.table.frame.columns.index(name)
        index = self.column_model.index(row, NAME)
        self.setCurrentIndex(index)
        self.edit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Open the current column's menu on Space."""
        if event.key() == Qt.Key.Key_Space:
            self._show_menu(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        table = self._studio.state.table
        if table is not self.column_model.table:
            self.column_model.refresh()
            # With nothing missing, the room is better spent on the columns' names.
            is_complete = not any(cells.null_count() for cells in table.frame.iter_columns())
            if is_complete != self.isColumnHidden(MISSING):
                self.setColumnHidden(MISSING, is_complete)
                self.fit_to_contents()

    def _show_menu(self, index: QModelIndex) -> None:
        """Open the menu of kinds or the menu of roles, if the cell shows one of the two."""
        change: Callable[..., tables.Table]
        if index.column() == KIND:
            attribute, choices = "kind", get_args(tables.Kind)
            change = partial(edits.set_kind, source=self._studio.project.source)
        elif index.column() == ROLE:
            attribute, choices = "role", get_args(tables.Role)
            change = edits.set_role
        else:
            return
        column = self.column_model.table.columns[index.row()]

        def apply(choice: Any) -> None:
            self._studio.edit(f"Change {attribute}", lambda table: change(table, column.name, choice))

        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for choice in choices:
            action = menu.addAction(choice)
            action.setToolTip(_CHOICE_HELP[choice])
            action.setCheckable(True)
            action.setChecked(choice == getattr(column, attribute))
            action.triggered.connect(lambda _=False, choice=choice: apply(choice))
        menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))
