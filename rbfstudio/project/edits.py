"""Changes to a table. Each takes a table and gives another, or the same one if nothing would change."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from rbfstudio.data.dataset import row_weights_in
from rbfstudio.data.fields import spelling
from rbfstudio.data.inference.cleaning import without_codes
from rbfstudio.data.inference.dates import either_order
from rbfstudio.data.inference.kinds import convert, filled, guess_kind, sample
from rbfstudio.data.inference.numbers import decimal_mark, two_ways
from rbfstudio.data.inference.roles import with_targets, with_task, with_weight
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.table import Column, Kind, Role, Table, checked_name, free_name, name_key
from rbfstudio.errors import StudioError, counted, warn
from rbfstudio.plugin.types import Array

Rows = Sequence[int] | Array


def blank_table() -> Table:
    """Two inputs and a class, ready to be typed in, pasted over or painted."""
    frame = pl.DataFrame(schema={"x1": pl.Float64, "x2": pl.Float64, "class": pl.String})
    columns = Column("x1", "number", "input"), Column("x2", "number", "input"), Column("class", "category", "target")
    return Table(frame, columns, "classification", "Untitled")


def set_cells(table: Table, rows: Rows, name: str, texts: Sequence[str | None] | pl.Series) -> Table:
    """Put `texts`, or one text for all, in those rows of a column. Rows past the end are added."""
    if not len(rows):
        return table
    table = insert_rows(table, len(table), int(np.max(rows)) + 1 - len(table))
    column, cells = table.column(name), table.frame[name]
    typed = convert(pl.Series(name, texts, pl.String), "text")
    if not cells.count() and typed.count() and column.role != "target":
        # An empty column takes the kind of what is first put in it.
        kind, like = guess_kind(typed)
        column, cells = replace(column, kind=kind), like.clear(len(cells))
    cells, new = _together(cells, _read(typed, column, cells))
    if len(rows) == 1:
        # Unjoined, the cells before and after stay shared with the table that undo keeps.
        row = int(rows[0])
        same, changed = new.equals(cells[row : row + 1]), pl.concat([cells[:row], new, cells[row + 1 :]], rechunk=False)
    else:
        changed = cells.clone().scatter(np.asarray(rows), new if len(new) > 1 else new.new_from_index(0, len(rows)))
        same = changed.equals(cells)
    return table if same else table.with_column(column, changed)


def insert_rows(table: Table, before: int, count: int) -> Table:
    if count <= 0:
        return table
    frame = table.frame
    return replace(
        table,
        frame=pl.concat([frame[:before], frame.clear(count), frame[before:]], rechunk=False),
        lineage=table.lineage if before == len(table) else object(),
    )


def delete_rows(table: Table, rows: Rows) -> Table:
    if not len(rows):
        return table
    frame, first, last = table.frame, int(np.min(rows)), int(np.max(rows))
    kept = np.ones(last + 1 - first, bool)
    kept[np.asarray(rows) - first] = False
    parts = [frame[:first], frame[first : last + 1].filter(kept), frame[last + 1 :]]
    return replace(table, frame=pl.concat(parts, rechunk=False), lineage=object())


def reorder_rows(table: Table, order: Array) -> Table:
    return replace(table, frame=table.frame[order], lineage=object())


def insert_column(table: Table, before: int) -> Table:
    column = Column(free_name("new column", table.frame.columns), "number", "input")
    frame = table.frame.clone().insert_column(before, pl.Series(column.name, dtype=pl.Float64).clear(len(table)))
    return replace(table, frame=frame, columns=(*table.columns[:before], column, *table.columns[before:]))


def delete_columns(table: Table, names: Collection[str]) -> Table:
    columns = tuple(column for column in table.columns if column.name not in names)
    if not columns:
        raise StudioError("A table needs at least one column.")
    return with_task(replace(table, frame=table.frame.drop(names), columns=columns)) if names else table


def rename_column(table: Table, old: str, new: str) -> Table:
    if (new := checked_name(new.strip())) == old:
        return table
    if not new:
        raise StudioError("A column needs a name.")
    if name_key(new) in (name_key(name) for name in table.frame.columns if name != old):
        raise StudioError(f"There is already a column named '{new}'.")
    columns = tuple(replace(column, name=new) if column.name == old else column for column in table.columns)
    return replace(table, frame=table.frame.rename({old: new}), columns=columns)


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
    if role == "weight":
        row_weights_in(table := with_weight(table, name))
        return table
    return table.with_column(replace(column, role=role, why="", reason="chosen"))


def set_kind(table: Table, name: str, kind: Kind, source: Path | None = None) -> Table:
    """Cells that cannot be read as the new kind become gaps, with a warning; if that is all of them, it is refused.

    Labels are taken from the table's `source` where they can be: as numbers, `1.10` had become `1.1`, and `A` a gap.
    """
    column, cells = table.column(name), table.frame[name]
    if column.kind == kind:
        return table
    if source and column.kind in ("number", "date") and kind in ("category", "text"):
        cells = _as_written(table, column, source)
    converted = convert(spelling(cells) if kind == "text" else cells, kind)
    if cells.count() and not converted.count():
        raise StudioError(f"No cell of '{name}' is a {kind}.")
    if lost := cells.count() - converted.count():
        warn(f"{counted(lost, 'cell')} of '{name}' held no {kind}, and became gaps. Undo brings them back.")
    return with_task(table.with_column(replace(column, kind=kind), converted))


def _as_written(table: Table, column: Column, source: Path) -> pl.Series:
    """The column's text in the file, if that still reads as its cells; otherwise its cells."""
    cells = table.frame[column.name]
    if table.decided:
        with suppress(StudioError, pl.exceptions.ColumnNotFoundError):
            written = read_table(source, kinds={column.name: "text"}, **table.decided.options()).frame[column.name]
            if without_codes(convert(written, column.kind, column.column_format), column.column_format.missing).equals(
                cells
            ):
                return written
    return cells


def _read(texts: pl.Series, column: Column, cells: pl.Series) -> pl.Series:
    """Typed `texts` as they would be read among the column's `cells`."""
    dtype, column_format = cells.dtype, column.column_format
    if column.kind in ("number", "date"):
        if dtype.is_numeric() and texts.str.contains("%", literal=True).any():
            column_format = column_format.beside(cast(float | None, cells.mean()) or 0)
        read, some = convert(texts, column.kind, replace(column_format, decimal=None)), sample(texts)
        if (
            column.kind == "date"
            and column_format.month_first is None
            and (row := either_order(texts, some)) is not None
        ):
            raise StudioError(f"'{texts[row]}' could have the day or the month first. Write it year first.")
        # The table shows decimal points, so only a comma is in doubt.
        if column.kind == "number" and not decimal_mark(some) and (doubtful := two_ways(some, ",")):
            if column_format.decimal is None:
                raise StudioError(f"The comma in '{doubtful}' could mark decimals or thousands. Use a point, or none.")
            read = convert(texts, "number", column_format)
        if len(wrong := texts.filter(read.is_null() & filled(texts))):
            raise StudioError(f"'{wrong[0]}' is not a {column.kind}, so '{column.name}' is unchanged.")
    elif dtype == pl.String:
        return texts
    else:  # Codes or booleans, which a word turns into text.
        read = convert(texts, "category" if dtype == pl.Boolean else "number")
        if read.count() < texts.count() or (read.dtype.is_numeric() and not spelling(read).equals(texts)):
            return texts
    return read if read.count() else read.cast(dtype)


def _together(cells: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both in a type that holds both: a fraction makes whole numbers floats, and a word makes codes text."""
    if cells.dtype == new.dtype:
        return cells, new
    if new.dtype == pl.String:
        return spelling(cells), new
    if zone := getattr(cells.dtype, "time_zone", None):
        return cells, new.cast(pl.Datetime("us")).dt.replace_time_zone("UTC").dt.convert_time_zone(zone).cast(
            cells.dtype
        )
    dtype = pl.concat([cells[:0].to_frame("c"), new.to_frame("c")], how="vertical_relaxed")["c"].dtype
    return cells.cast(dtype), new.cast(dtype)
