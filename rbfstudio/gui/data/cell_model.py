"""The Qt model of the editable table: the data, the predictions beside the target, and a spare row to type in."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from rbfstudio.data.fields import format_number
from rbfstudio.data.table import make_unique_name
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.grid import LEFT, FrameModel, Grid, Index, Role, format_cell
from rbfstudio.gui.widgets.markers import marker_icon
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits
from rbfstudio.views.scene import Scene

_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_OWN_ROLES = {int(role) for role in (Role.DisplayRole, Role.DecorationRole, Role.ForegroundRole, Role.BackgroundRole)}

_DIGITS_OF_SPREAD = 3
"""Predictions and errors get as many decimals as give the target's standard deviation this many digits."""
_MAX_DECIMALS, _MAX_PLAIN_NUMBER = 7, 1e12
"""Beyond these, a number is written with an exponent."""


class CellModel(FrameModel):
    """The table's editable columns, with read-only columns of predictions and errors after the target.

    Attributes
    ----------
    highlighted_rows
        The selected rows, as sorted indices into the table.
    class_indices
        The index of each class by its name, which decides its marker. Empty for regression.
    prediction_columns
        The indices of the view's columns that hold predictions or errors, and so are not part of the table.
    """

    spare_rows = 1

    def __init__(self, parent: Grid, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.highlighted_rows = np.empty(0, int)
        self.class_indices: dict[str, int] = {}
        self._column_roles: dict[str, str] = {}
        self.prediction_columns: list[int] = []
        self._decimals: dict[str, int | None] = {}

    def collect_columns(self, with_predictions: bool) -> list[pl.Series]:
        """Return the columns to show for the project's current state, and update their roles and the classes."""
        table, scene = self._studio.state.table, self._studio.scene
        series, targets = table.frame.get_columns(), table.names("target")
        self.class_indices = {}
        self._column_roles = {column.name: column.role for column in table.columns}
        if not scene or scene.table.names("target") != targets:
            return series
        self.class_indices = {name: index for index, name in enumerate(scene.classes)}
        if not (with_predictions and scene.model):
            return series
        added = []
        for cells in self._build_predictions(scene, targets):
            # They are blank during a drag or playback on a large table, and until the scene includes any new rows.
            if len(cells) != len(table):
                cells = cells.clear(len(table))
            added.append(cells.alias(make_unique_name(cells.name, table.frame.columns)))
        decimals = [_choose_decimals(values) for values in scene.y_true[scene.plotted_rows].T]
        self._decimals = {cells.name: decimals[index // 2] for index, cells in enumerate(added)}
        after_targets = table.frame.columns.index(targets[-1]) + 1 if targets else 0
        return series[:after_targets] + added + series[after_targets:]

    def show(self, series: list[pl.Series], order: Array | None = None) -> bool:
        """Show these columns, and return whether their names differ from the previous ones."""
        self.prediction_columns = [i for i, cells in enumerate(series) if cells.name not in self._column_roles]
        return super().show(series, order)

    def get_column_names(self, columns: Iterable[int]) -> list[str]:
        """Return the names of these columns of the view, leaving out the predictions."""
        return [self.series[i].name for i in columns if i not in self.prediction_columns]

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _READ_ONLY if index.column() in self.prediction_columns else _EDITABLE

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text, class marker or colour."""
        row, column = index.row(), index.column()
        if role not in _OWN_ROLES or row >= self.length:
            return super().data(index, role)
        column_role = self._column_roles.get(self.series[column].name, "prediction")
        if role == Role.ForegroundRole:
            if column_role == "prediction":
                return QColor(self._studio.theme.muted)
            return QColor(self._studio.theme.faint) if column_role == "ignored" else None
        if role == Role.DecorationRole:
            if column_role not in ("target", "prediction"):
                return None
            class_index = self.class_indices.get(self._get_class_name(row, column))
            return None if class_index is None else marker_icon(class_index)
        if role == Role.DisplayRole:
            value = self.value(row, column)
            if column_role == "prediction" and isinstance(value, float):
                return _format_prediction(value, self._decimals.get(self.series[column].name))
            return format_cell(value)
        return self._choose_background(row, column, column_role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Say in a tooltip that the predictions are of training rows."""
        if role == Role.ToolTipRole and orientation == Qt.Orientation.Horizontal and section in self.prediction_columns:
            return escape_html(
                f"{self.series[section].name}\nThese are training rows, so new rows may be predicted less well. "
                "Results has the score on held-out rows."
            )
        return super().headerData(section, orientation, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Apply a typed value as an undoable edit, and return whether it was accepted."""
        if value == self.data(index, Role.EditRole):
            return False
        row, name = self.source_row(index.row()), self.series[index.column()].name
        return self._studio.edit("Edit cell", lambda table: edits.set_cells(table, [row], name, [value]))

    def _build_predictions(self, scene: Scene, targets: list[str]) -> list[pl.Series]:
        """Build a column of predicted classes, or a prediction column and an error column for each numeric target."""
        y_pred, y_true = (self._studio.view_state.scene or scene).predicted, scene.y_true
        if y_pred is None:
            y_pred = y_true = np.empty((0, len(targets)))
        if scene.classes:
            classes = pl.Series("predicted", scene.classes, pl.Enum(scene.classes))
            return [classes.gather(y_pred[:, 0].astype(int))]
        columns = []
        for name, predicted, actual in zip(targets, y_pred.T, y_true.T, strict=True):
            suffix = f" {name}" if len(targets) > 1 else ""
            columns.append(pl.Series(f"predicted{suffix}", predicted))
            columns.append(pl.Series(f"error{suffix}", predicted - actual, nan_to_null=True))
        return columns

    def _choose_background(self, row: int, column: int, column_role: str) -> QColor | None:
        """Return the colour that marks a misclassification, a missing value or a selected row, in that priority."""
        value, theme = self.value(row, column), self._studio.theme
        if column_role == "prediction" and isinstance(value, str):
            true_class = self._get_class_name(row, column - 1)
            if true_class not in ("", value):
                return QColor(theme.alarm)
        if value is None and column_role in ("input", "target", "weight"):
            return QColor(theme.caution)
        table_row, highlighted = self.source_row(row), self.highlighted_rows
        position = highlighted.searchsorted(table_row)
        return QColor(theme.tint) if position < len(highlighted) and highlighted[position] == table_row else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        """Align classes to the left, beside their markers, even if they are numbers."""
        has_markers = self.class_indices and self._column_roles.get(self.series[column].name) == "target"
        return LEFT if has_markers else super()._alignment(column)

    def _get_class_name(self, row: int, column: int) -> str:
        """Return a cell's value, spelled as the name of a class."""
        value = self.value(row, column)
        return str(value).lower() if isinstance(value, bool) else format_cell(value, exact=True)


def _choose_decimals(y_true: Array) -> int | None:
    """Return the decimals for a target's predictions and errors, or None if no fixed number suits its values."""
    values = y_true[np.isfinite(y_true)]
    spread = float(values.std()) if len(values) else 0
    if not 0 < spread < _MAX_PLAIN_NUMBER:
        return None
    decimals = max(0, _DIGITS_OF_SPREAD - 1 - math.floor(math.log10(spread)))
    return decimals if decimals <= _MAX_DECIMALS else None


def _format_prediction(value: float, decimals: int | None) -> str:
    """Write a prediction or an error so that the digits of its column line up."""
    if decimals is None or not abs(value) < _MAX_PLAIN_NUMBER:
        return format_number(value)
    return f"{round(value, decimals) + 0:.{decimals}f}"  # Adding 0 turns −0.0 into 0.0.
