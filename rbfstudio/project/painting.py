"""Edits made on the map, where points of a plane become cells of the table."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from rbfstudio.data.fields import MILLISECONDS_PER_DAY, Field, cells_to_text
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits
from rbfstudio.views.maps.plane import Plane

# Rounding to this many digits removes the floating-point noise in a number such as 0.1 + 0.2.
_SIGNIFICANT_DIGITS = 14


def add_points(plane: Plane, points: Array, pixel_size: Array, label: str) -> Table:
    """Add a row for each painted point. The columns that the map does not show get missing values.

    Parameters
    ----------
    plane
        The plane that the map shows, which also holds the table.
    points
        The points in the units of the two axes, of shape (n, 2).
    pixel_size
        The size of a pixel along each axis. The points are rounded to about that precision.
    label
        The target of the new rows. It is not used if the target is one of the axes.

    Returns
    -------
    Table
        The edited table.
    """
    rows = len(plane.scene.table) + np.arange(len(points))
    table = _set_positions(plane, rows, _round_to_pixel(plane, points, pixel_size))
    return table if plane.shows_target else relabel(table, rows, label)


def move_rows(plane: Plane, rows: Array, offset: Array, pixel_size: Array) -> Table:
    """Move rows by `offset`, rounded to about `pixel_size`. A column along which they do not move is unchanged."""
    offset = _round_to_pixel(plane, offset[None], pixel_size)[0]
    return _set_positions(plane, rows, plane.get_coordinates(rows) + offset, moved_axes=offset != 0)


def relabel(table: Table, rows: Array, label: str) -> Table:
    """Set the target of these rows to `label`."""
    if not label.strip():
        raise StudioError(f"Give the '{_get_target_name(table)}' to paint with, below the map.")
    return edits.set_cells(table, rows, _get_target_name(table), [label])


def _round_to_pixel(plane: Plane, points: Array, pixel_size: Array) -> Array:
    """Round points to the decimal place of one pixel, or to whole numbers along a discrete or date axis."""
    is_discrete = [
        is_jittered or field.kind == "date" for is_jittered, field in zip(plane.is_jittered, plane.fields, strict=True)
    ]
    digits = np.where(is_discrete, 0, -np.floor(np.log10(pixel_size))).astype(int)
    return np.column_stack([values.round(decimals) for values, decimals in zip(points.T, digits, strict=True)])


def _set_positions(plane: Plane, rows: Array, points: Array, moved_axes: Iterable[bool] = (True, True)) -> Table:
    """Write the coordinates of `points` into these rows, for each axis that is true in `moved_axes`."""
    if not plane.axes:
        raise StudioError("Rows cannot be painted or moved on a projection. Choose two columns to paint on.")
    table = plane.scene.table
    fields = plane.fields[: 2 if plane.shows_target else len(plane.axes)]
    for field, values, is_moved in zip(fields, points.T, moved_axes, strict=False):
        if is_moved:
            name = table.column(field.name).name if field.name else _get_target_name(table)
            table = edits.set_cells(table, rows, name, _format_values(field, values))
    return table


def _get_target_name(table: Table) -> str:
    """Return the first target's name, or raise an error if there is none."""
    targets = table.names("target")
    if not targets:
        raise StudioError("Choose the column to predict before painting.")
    return targets[0]


def _format_values(field: Field, values: Array) -> pl.Series:
    """Convert coordinates along one axis to cell text: numbers, the nearest categories, or dates."""
    if field.kind == "number":
        return cells_to_text(pl.Series(values).round_sig_figs(_SIGNIFICANT_DIGITS))
    if field.kind == "category":
        if not field.levels:
            raise StudioError(f"Type some values of '{field.name}' into the table before painting.")
        return pl.Series(field.levels).gather(values.round().clip(0, len(field.levels) - 1).astype(int))
    times = pl.Series((values * MILLISECONDS_PER_DAY).round().astype(int)).cast(pl.Datetime("ms"))
    if not (values % 1).any():  # They are all whole days.
        times = times.cast(pl.Date)
    return times.cast(pl.String)
