"""The editable table: the targets first, the model's predictions beside them, then the other columns."""

from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor, QKeyEvent

from rbfstudio.data.fields import figure
from rbfstudio.gui.grid import FrameModel, Grid, Index, Role
from rbfstudio.gui.marks import marker_icon
from rbfstudio.gui.studio import Studio
from rbfstudio.project import edits
from rbfstudio.project.selection import Selection


class CellModel(FrameModel):
    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.computed = range(0)
        self.lit: frozenset[int] = frozenset()
        self._places: dict[str, int] = {}
        self._ignored: set[str] = set()

    def refresh(self) -> bool:
        table, scene = self._studio.state.table, self._studio.scene
        targets = table.names("target")
        computed: list[pl.Series] = []
        self._places, self._ignored = {}, set(table.names("ignored"))
        if scene and (len(scene.table), scene.table.names("target")) == (len(table), targets):
            self._places = {name: place for place, name in enumerate(scene.classes)}
            if scene.predicted is not None and scene.classes:
                computed = [pl.Series("predicted", scene.classes, pl.Enum(scene.classes)).gather(scene.predicted[:, 0])]
            elif scene.predicted is not None:
                for name, guess, truth in zip(targets, scene.predicted.T, scene.truth.T, strict=True):
                    of = f" {name}" if len(targets) > 1 else ""
                    computed += [
                        pl.Series(f"predicted{of}", guess),
                        pl.Series(f"error{of}", guess - truth, nan_to_null=True),
                    ]
        self.computed = range(len(targets), len(targets) + len(computed))
        others = [cells for cells in table.frame if cells.name not in targets]
        return self.show([*(table.frame[name] for name in targets), *computed, *others])

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags if index.column() in self.computed else flags | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column, theme = index.row(), index.column(), self._studio.theme
        computed = column in self.computed
        if role == Role.DisplayRole and computed and not self._places:
            return "" if (value := self.series[column][row]) is None else figure(value)
        if role == Role.DecorationRole and column < self.computed.stop:
            place = self._places.get(self._label(row, column))
            return None if place is None else marker_icon(place)
        if role == Role.ForegroundRole and (computed or self.series[column].name in self._ignored):
            return QColor(theme.muted if computed else theme.faint)
        if role == Role.BackgroundRole:
            if computed and self._places and self._label(row, 0) not in ("", self._label(row, column)):
                return QColor(theme.alarm)
            if not computed and self.series[column][row] is None:
                return QColor(theme.caution)
            return QColor(theme.tint) if row in self.lit else None
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        studio, name = self._studio, self.series[index.column()].name
        return studio.attempt(
            lambda: studio.project.edit_table("Edit cell", edits.set_cell(studio.state.table, index.row(), name, value))
        )

    def _label(self, row: int, column: int) -> str:
        value = self.series[column][row]
        return (
            str(value).lower() if isinstance(value, bool) else str(super().data(self.index(row, column), Role.EditRole))
        )


class Cells(Grid):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Table")
        self._studio = studio
        self.cells = CellModel(self, studio)
        self.attach(self.cells)
        self.selectionModel().currentRowChanged.connect(self._on_move)
        self.clicked.connect(self._on_move)
        for signal in (studio.changed, studio.surveyed):
            signal.connect(self._refresh)
        studio.opened.connect(self.scrollToTop)
        studio.selected.connect(self._follow)
        studio.restyled.connect(self.fit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if event.key() == Qt.Key.Key_Delete and index.isValid() and index.column() not in self.cells.computed:
            self.cells.setData(index, "")
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        if self.cells.refresh():
            self.fit()

    def _on_move(self, index: QModelIndex) -> None:
        if index.isValid():
            self._studio.select(Selection(row=index.row()))

    def _follow(self) -> None:
        rows = self._studio.selected_rows()
        self.cells.lit = frozenset(rows.tolist())
        if not np.isin(self.currentIndex().row(), rows):
            self.selectionModel().clear()
            if len(rows):
                self.scrollTo(self.cells.index(int(rows[0]), max(0, self.columnAt(0))))
        self.viewport().update()
