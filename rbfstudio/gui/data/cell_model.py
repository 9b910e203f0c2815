"""The editable table, with the model's predictions beside the target and a spare row at the end to type in."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from rbfstudio.data.fields import figure
from rbfstudio.data.table import free_name
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.grid import LEFT, FrameModel, Grid, Index, Role, cell_text
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits


class CellModel(FrameModel):
    """`lit` are the selected rows of the table, sorted."""

    spare_rows = 1

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.lit = np.empty(0, int)
        self.places: dict[str, int] = {}
        self._roles: dict[str, str] = {}
        self.computed: list[int] = []

    def gather(self, predictions: bool) -> list[pl.Series]:
        """The columns to show for the project as it is now."""
        table, scene = self._studio.state.table, self._studio.scene
        series, targets = table.frame.get_columns(), table.names("target")
        self.places, self._roles = {}, {column.name: column.role for column in table.columns}
        if not scene or scene.table.names("target") != targets:
            return series
        self.places = {name: place for place, name in enumerate(scene.classes)}
        if not predictions:
            return series
        computed, shown = [], self._studio.view_state.scene or scene
        predicted, truth = (
            (np.empty((0, len(targets))),) * 2 if shown.predicted is None else (shown.predicted, scene.truth)
        )
        if scene.model and scene.classes:
            computed = [
                pl.Series("predicted", scene.classes, pl.Enum(scene.classes)).gather(predicted[:, 0].astype(int))
            ]
        elif scene.model:
            for name, guess, true in zip(targets, predicted.T, truth.T, strict=True):
                of = f" {name}" if len(targets) > 1 else ""
                computed += [
                    pl.Series(f"predicted{of}", guess),
                    pl.Series(f"error{of}", guess - true, nan_to_null=True),
                ]
        # They are blank for a passing network on a large table, and until the scene has caught up with new rows.
        computed = [cells if len(cells) == len(table) else cells.clear(len(table)) for cells in computed]
        after = table.frame.columns.index(targets[-1]) + 1 if targets else 0
        series[after:after] = [cells.alias(free_name(cells.name, table.frame.columns)) for cells in computed]
        return series

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        self.computed = [i for i, cells in enumerate(series) if cells.name not in self._roles]
        return super().show(series, order)

    def names(self, columns: Iterable[int]) -> list[str]:
        """The table's own columns among those of the view."""
        return [self.series[i].name for i in columns if i not in self.computed]

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FIXED if index.column() in self.computed else _EDITABLE

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column, theme = index.row(), index.column(), self._studio.theme
        if role not in _OWN_ROLES or row >= self.length:
            return super().data(index, role)
        part = self._roles.get(self.series[column].name, "computed")
        if role == Role.ForegroundRole:
            return QColor(theme.muted) if part == "computed" else QColor(theme.faint) if part == "ignored" else None
        if role == Role.DecorationRole:
            place = self.places.get(self._label(row, column)) if part in ("target", "computed") else None
            return None if place is None else marker_icon(place)
        value = self.value(row, column)
        if role == Role.DisplayRole:
            return figure(value) if part == "computed" and isinstance(value, float) else cell_text(value)
        if part == "computed" and isinstance(value, str) and self._label(row, column - 1) not in ("", value):
            return QColor(theme.alarm)
        if value is None and part in ("input", "target"):
            return QColor(theme.caution)
        at = self.lit.searchsorted(source := self.source(row))
        return QColor(theme.tint) if at < len(self.lit) and self.lit[at] == source else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value == self.data(index, Role.EditRole):
            return False
        row, name = self.source(index.row()), self.series[index.column()].name
        return self._studio.edit("Edit cell", lambda table: edits.set_cells(table, [row], name, [value]))

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        """A class stays beside its marker, though it be a number."""
        marked = self.places and self._roles.get(self.series[column].name) == "target"
        return LEFT if marked else super()._alignment(column)

    def _label(self, row: int, column: int) -> str:
        value = self.value(row, column)
        return str(value).lower() if isinstance(value, bool) else cell_text(value, exact=True)


_FIXED = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _FIXED | Qt.ItemFlag.ItemIsEditable
_OWN_ROLES = {int(role) for role in (Role.DisplayRole, Role.DecorationRole, Role.ForegroundRole, Role.BackgroundRole)}
