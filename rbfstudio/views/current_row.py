"""The current row, which fixes every slice, profile and explanation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.data.fields import MAX_MAGNITUDE, Field
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene

Cell = float | str | None
"""One input in the table's terms: a number, a date as days since 1970, the name of a level, or None if missing."""


@dataclass(frozen=True, eq=False)
class CurrentRow:
    """A value for each input: those of a row of the table, values that the user has set, or typical ones.

    Attributes
    ----------
    fields, values
        The scene's input fields, and a value for each, in the form of a row of `Scene.values`.
    source
        Where the values come from.
    row
        The row's index in the table, if the source is "table".
    """

    fields: tuple[Field, ...]
    values: Array
    source: Literal["table", "user", "typical"]
    row: int | None = None

    @staticmethod
    def typical(scene: Scene) -> "CurrentRow":
        """Return the scene's typical row."""
        return CurrentRow(scene.fields, scene.typical_values, "typical")

    @staticmethod
    def from_table(scene: Scene, row: int) -> "CurrentRow":
        """Return a row of the table."""
        return CurrentRow(scene.fields, np.array(scene.values[row]), "table", row)

    @property
    def cells(self) -> dict[str, Cell]:
        """The values by column name. Unlike `values`, they keep their meaning when another model is trained."""
        pairs = zip(self.fields, self.values.tolist(), strict=True)
        return {field.name: _to_cell(field, value) for field, value in pairs}

    def with_cells(self, cells: Mapping[str, Cell]) -> "CurrentRow":
        """Return a copy with these columns changed. A level that the model does not know counts as missing."""
        values = [
            _to_value(field, cells[field.name]) if field.name in cells else value
            for field, value in zip(self.fields, self.values, strict=True)
        ]
        return CurrentRow(self.fields, np.array(values), "user")

    def is_same(self, other: "CurrentRow | None") -> bool:
        """Return whether `other` has the same source, fields and values."""
        if other is None or (self.source, self.row, self.fields) != (other.source, other.row, other.fields):
            return False
        return np.array_equal(self.values, other.values, equal_nan=True)


def _to_cell(field: Field, value: float) -> Cell:
    if math.isnan(value):
        return None
    return field.levels[int(value)] if field.levels else float(value)


def _to_value(field: Field, cell: Cell) -> float:
    if field.levels:
        return field.levels.index(cell) if cell and cell in field.levels else np.nan
    if cell is None or isinstance(cell, str) or abs(cell) > MAX_MAGNITUDE:
        return np.nan
    return cell
