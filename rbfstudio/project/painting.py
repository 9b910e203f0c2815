"""Edits made on the map: points of a plane become cells of the table."""

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, spelling
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError
from rbfstudio.model.plane import Plane
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits


def add_points(plane: Plane, points: Array, pixel: Array, label: str) -> Table:
    """New rows at `points`, no finer than a `pixel`, with `label` as their target. Other columns are left as gaps."""
    rows = len(plane.scene.table) + np.arange(len(points))
    table = _place(plane, rows, _rounded(plane, points, pixel))
    return table if plane.shows_target else relabel(table, rows, label)


def move_rows(plane: Plane, rows: Array, by: Array, pixel: Array) -> Table:
    return _place(plane, rows, plane.values(rows) + _rounded(plane, by[None], pixel))


def relabel(table: Table, rows: Array, label: str) -> Table:
    if not (targets := table.names("target")):
        raise StudioError("Choose the column to predict before painting.")
    if not label.strip():
        raise StudioError(f"Give the '{targets[0]}' to paint with, below the map.")
    return edits.set_cells(table, rows, targets[0], [label])


def _rounded(plane: Plane, points: Array, pixel: Array) -> Array:
    digits = np.where(plane.shaken, 0, -np.floor(np.log10(pixel))).astype(int)
    return np.column_stack([along.round(places) for along, places in zip(points.T, digits, strict=True)])


def _place(plane: Plane, rows: Array, points: Array) -> Table:
    table = plane.scene.table
    for field, along in zip(plane.fields[: 2 if plane.shows_target else len(plane.axes)], points.T, strict=False):
        table = edits.set_cells(table, rows, table.column(field.name).name, _texts(field, along))
    return table


def _texts(field: Field, values: Array) -> pl.Series:
    if field.kind == "number":
        return spelling(pl.Series(values).round_sig_figs(14))
    if field.kind == "category":
        return pl.Series(field.levels).gather(values.round().clip(0, len(field.levels) - 1).astype(int))
    return pl.Series(values.round().astype(int)).cast(pl.Date).cast(pl.String)
