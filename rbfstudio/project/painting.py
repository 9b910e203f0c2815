"""Edits made on the map: points of a plane become cells of the table."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, spelling
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits
from rbfstudio.views.plane import Plane


def add_points(plane: Plane, points: Array, pixel: Array, label: str) -> Table:
    """New rows at `points`, no finer than a `pixel`, with `label` as their target. Other columns are left as gaps."""
    rows = len(plane.scene.table) + np.arange(len(points))
    table = _place(plane, rows, _rounded(plane, points, pixel))
    return table if plane.shows_target else relabel(table, rows, label)


def move_rows(plane: Plane, rows: Array, by: Array, pixel: Array) -> Table:
    """A column along which they do not move is left exactly as it is."""
    (by,) = _rounded(plane, by[None], pixel)
    return _place(plane, rows, plane.values(rows) + by, along=by != 0)


def relabel(table: Table, rows: Array, label: str) -> Table:
    if not label.strip():
        raise StudioError(f"Give the '{_target(table)}' to paint with, below the map.")
    return edits.set_cells(table, rows, _target(table), [label])


def _rounded(plane: Plane, points: Array, pixel: Array) -> Array:
    whole = [shaken or field.kind == "date" for shaken, field in zip(plane.shaken, plane.fields, strict=True)]
    digits = np.where(whole, 0, -np.floor(np.log10(pixel))).astype(int)
    return np.column_stack([along.round(places) for along, places in zip(points.T, digits, strict=True)])


def _place(plane: Plane, rows: Array, points: Array, along: Iterable[bool] = (True, True)) -> Table:
    if not plane.axes:
        raise StudioError("A point of a projection says too little about a row. Choose two columns to paint on.")
    table, fields = plane.scene.table, plane.fields[: 2 if plane.shows_target else len(plane.axes)]
    for field, values, changes in zip(fields, points.T, along, strict=False):
        if changes:
            name = table.column(field.name).name if field.name else _target(table)
            table = edits.set_cells(table, rows, name, _texts(field, values))
    return table


def _target(table: Table) -> str:
    if not (targets := table.names("target")):
        raise StudioError("Choose the column to predict before painting.")
    return targets[0]


def _texts(field: Field, values: Array) -> pl.Series:
    if field.kind == "number":
        return spelling(pl.Series(values).round_sig_figs(14))
    if field.kind == "category":
        if not field.levels:
            raise StudioError(f"Type some values of '{field.name}' into the table before painting.")
        return pl.Series(field.levels).gather(values.round().clip(0, len(field.levels) - 1).astype(int))
    moments = pl.Series((values * 86_400_000).round().astype(int)).cast(pl.Datetime("ms"))
    return (moments if (values % 1).any() else moments.cast(pl.Date)).cast(pl.String)
