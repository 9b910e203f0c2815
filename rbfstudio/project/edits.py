"""Changes to a table. Each takes a table and gives another, or the same one if nothing would change."""

from dataclasses import replace

import polars as pl

from rbfstudio.data.fields import spelling
from rbfstudio.data.kinds import convert, is_gap
from rbfstudio.data.roles import with_targets
from rbfstudio.data.table import Column, Role, Table
from rbfstudio.errors import StudioError


def set_cell(table: Table, row: int, name: str, text: str) -> Table:
    column, cells = table.column(name), table.frame[name]
    cell = _typed(text, column, cells)
    if cell.dtype != cells.dtype:
        cells, cell = _together(cells, cell)
    if cell.equals(cells[row : row + 1]):
        return table
    # Unjoined, the cells before and after stay shared with the table that undo keeps.
    return table.with_column(column, pl.concat([cells[:row], cell, cells[row + 1 :]], rechunk=False))


def set_role(table: Table, name: str, role: Role) -> Table:
    """A numeric column that is made a target joins the numeric targets; any other replaces the targets."""
    column, targets = table.column(name), table.names("target")
    if column.role == role:
        return table
    if role == "target":
        joins = bool(targets) and table.task == "regression" and column.kind == "number"
        return with_targets(table, [*targets, name] if joins else [name])
    if column.role == "target":
        table = with_targets(table, [target for target in targets if target != name])
    return table.with_column(replace(column, role=role, why=""))


def _typed(text: str, column: Column, cells: pl.Series) -> pl.Series:
    text = text.strip()
    quantity = column.kind in ("number", "date")
    if not text or (quantity and is_gap(text)):
        return pl.Series([None], dtype=cells.dtype)
    typed = pl.Series([text])
    if cells.dtype == pl.Boolean and text.lower() in ("true", "false"):
        return pl.Series([text.lower() == "true"])
    if not quantity and not cells.dtype.is_numeric():
        return typed
    read = convert(typed, "date" if column.kind == "date" else "number")
    if read.null_count() and quantity:
        raise StudioError(f"'{text}' is not a {column.kind}, so '{column.name}' is unchanged.")
    return typed if read.null_count() else read


def _together(cells: pl.Series, cell: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both in a type that holds both: a fraction makes whole numbers floats, and a word makes codes text."""
    if cell.dtype == pl.String:
        return spelling(cells), cell
    dtype = pl.concat([cells[:0].to_frame("c"), cell.to_frame("c")], how="vertical_relaxed")["c"].dtype
    return cells.cast(dtype), cell.cast(dtype)
