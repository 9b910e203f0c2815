"""Edits to a table. Each returns a new table, or the same one if nothing would change."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from rbfstudio.data.fields import cells_to_text
from rbfstudio.data.inference.cleaning import replace_codes_with_null
from rbfstudio.data.inference.dates import find_ambiguous_date
from rbfstudio.data.inference.kinds import convert_cells, guess_kind, is_not_missing, sample_texts
from rbfstudio.data.inference.numbers import detect_decimal_mark, find_ambiguous_number
from rbfstudio.data.inference.roles import with_guessed_task, with_targets, with_weight
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.table import Column, Kind, Role, Table, make_unique_name, name_key, validate_column_name
from rbfstudio.data.weights import read_row_weights
from rbfstudio.errors import StudioError, counted, warn
from rbfstudio.plugin.types import Array

Rows = Sequence[int] | Array


def make_blank_table() -> Table:
    """Return a table with two inputs, a class and no rows, ready to be typed in, pasted over or painted."""
    frame = pl.DataFrame(schema={"x1": pl.Float64, "x2": pl.Float64, "class": pl.String})
    columns = Column("x1", "number", "input"), Column("x2", "number", "input"), Column("class", "category", "target")
    return Table(frame, columns, "classification", "Untitled")


def set_cells(table: Table, rows: Rows, name: str, texts: Sequence[str | None] | pl.Series) -> Table:
    """Set cells of one column from typed or pasted text.

    Parameters
    ----------
    table
        The table to edit.
    rows
        The row indices. The table grows if any is past its end.
    name
        The column's name.
    texts
        A text for each row, or one for all. Each is parsed as the column's kind, and None is a missing value.

    Returns
    -------
    Table
        The edited table.
    """
    if not len(rows):
        return table
    table = insert_rows(table, len(table), int(np.max(rows)) + 1 - len(table))
    column, cells = table.column(name), table.frame[name]
    typed = convert_cells(pl.Series(name, texts, pl.String), "text")
    if not cells.count() and typed.count() and column.role != "target":
        # An empty column takes the kind of what is first put in it.
        kind, converted = guess_kind(typed)
        column = replace(column, kind=kind)
        cells = converted.clear(len(cells))
    cells, new_cells = _cast_to_common_type(cells, _parse_typed_cells(typed, column, cells))
    if len(rows) == 1:
        # Without rechunking, the other cells share their memory with the table that undo keeps.
        row = int(rows[0])
        edited = pl.concat([cells[:row], new_cells, cells[row + 1 :]], rechunk=False)
        is_unchanged = new_cells.equals(cells[row : row + 1])
    else:
        if len(new_cells) <= 1:
            new_cells = new_cells.new_from_index(0, len(rows))
        edited = cells.clone().scatter(np.asarray(rows), new_cells)
        is_unchanged = edited.equals(cells)
    return table if is_unchanged else table.with_column(column, edited)


def insert_rows(table: Table, before: int, count: int) -> Table:
    """Insert `count` rows at the index `before`. They are empty, but for a weight of 1 if rows have weights."""
    if count <= 0:
        return table
    frame = table.frame
    ones = [pl.Series(name, [1]).cast(frame[name].dtype).new_from_index(0, count) for name in table.names("weight")]
    return replace(
        table,
        frame=pl.concat([frame[:before], frame.clear(count).with_columns(ones), frame[before:]], rechunk=False),
        lineage=table.lineage if before == len(table) else object(),
        notes=_follow_rows(table, lambda rows: rows + count * (rows >= before)),
    )


def delete_rows(table: Table, rows: Rows) -> Table:
    """Delete the rows with these indices."""
    if not len(rows):
        return table
    frame = table.frame
    # Only the range that holds the rows is filtered, so that the rest is not copied.
    first, last = int(np.min(rows)), int(np.max(rows))
    kept = np.ones(last + 1 - first, bool)
    kept[np.asarray(rows) - first] = False
    parts = [frame[:first], frame[first : last + 1].filter(kept), frame[last + 1 :]]
    notes = _follow_rows(table, lambda old: (left := np.setdiff1d(old, rows)) - np.unique(rows).searchsorted(left))
    return replace(table, frame=pl.concat(parts, rechunk=False), lineage=object(), notes=notes)


def reorder_rows(table: Table, order: Array) -> Table:
    """Reorder the rows, so that row `order[i]` becomes row `i`."""
    notes = _follow_rows(table, lambda rows: np.flatnonzero(np.isin(order, rows)))
    return replace(table, frame=table.frame[order], lineage=object(), notes=notes)


def _follow_rows(table: Table, move: Callable[[Array], Array]) -> tuple[Note, ...]:
    """Return the table's notes, each still about the same rows after `move` has given those new indices."""
    return tuple(
        note if note.rows is None else Note(note.code, note, note.public, column=note.column, rows=move(note.rows))
        for note in table.notes
    )


def insert_column(table: Table, before: int) -> Table:
    """Insert an empty numeric input column at the index `before`."""
    column = Column(make_unique_name("new column", table.frame.columns), "number", "input")
    frame = table.frame.clone().insert_column(before, pl.Series(column.name, dtype=pl.Float64).clear(len(table)))
    return replace(table, frame=frame, columns=(*table.columns[:before], column, *table.columns[before:]))


def delete_columns(table: Table, names: Collection[str]) -> Table:
    """Delete the named columns, and infer the task again. At least one column must remain."""
    columns = tuple(column for column in table.columns if column.name not in names)
    if not columns:
        raise StudioError("A table needs at least one column.")
    return with_guessed_task(replace(table, frame=table.frame.drop(names), columns=columns)) if names else table


def rename_column(table: Table, old: str, new: str) -> Table:
    """Rename a column. Raise an error if the new name is empty or is taken."""
    new = validate_column_name(new.strip())
    if new == old:
        return table
    if not new:
        raise StudioError("A column needs a name.")
    if name_key(new) in (name_key(name) for name in table.frame.columns if name != old):
        raise StudioError(f"There is already a column named '{new}'.")
    columns = tuple(replace(column, name=new) if column.name == old else column for column in table.columns)
    return replace(table, frame=table.frame.rename({old: new}), columns=columns)


def set_role(table: Table, name: str, role: Role) -> Table:
    """Set a column's role. A new numeric target joins any numeric targets; any other new target replaces them."""
    column, targets = table.column(name), table.names("target")
    if column.role == role:
        return table
    if role == "target":
        joins_targets = bool(targets) and table.task == "regression" and column.kind == "number"
        return with_targets(table, [*targets, name] if joins_targets else [name])
    if column.role == "target":
        table = with_targets(table, [target for target in targets if target != name])
    if role == "weight":
        table = with_weight(table, name)
        read_row_weights(table)  # This raises an error if the cells cannot be weights.
        return table
    return table.with_column(replace(column, role=role, why="", reason="chosen"))


def set_kind(table: Table, name: str, kind: Kind, source: Path | None = None) -> Table:
    """Convert a column to another kind.

    Cells that cannot be converted become missing values, with a warning. If that is all of them, an error is raised.

    Parameters
    ----------
    table, name, kind
        The table, the column's name, and its new kind.
    source
        The file that the table was read from. Labels are read from it again where possible, because reading them as
        numbers turned `1.10` into `1.1`, and `A` into a missing value.

    Returns
    -------
    Table
        The edited table.
    """
    column, cells = table.column(name), table.frame[name]
    if column.kind == kind:
        return table
    if source and column.kind in ("number", "date") and kind in ("category", "text"):
        cells = _read_original_text(table, column, source)
    converted = convert_cells(cells_to_text(cells) if kind == "text" else cells, kind)
    if cells.count() and not converted.count():
        raise StudioError(f"No cell of '{name}' is a {kind}.")
    if lost := cells.count() - converted.count():
        warn(f"{counted(lost, 'cell')} of '{name}' held no {kind}, and became missing values. Undo brings them back.")
    return with_guessed_task(table.with_column(replace(column, kind=kind), converted))


def _read_original_text(table: Table, column: Column, source: Path) -> pl.Series:
    """Return the column's text from its file, or its present cells if the two no longer agree."""
    cells = table.frame[column.name]
    if table.decided:
        with suppress(StudioError, pl.exceptions.ColumnNotFoundError):
            written = read_table(source, kinds={column.name: "text"}, **table.decided.options()).frame[column.name]
            converted = convert_cells(written, column.kind, column.column_format)
            if replace_codes_with_null(converted, column.column_format.missing).equals(cells):
                return written
    return cells


def _parse_typed_cells(texts: pl.Series, column: Column, cells: pl.Series) -> pl.Series:
    """Convert typed or pasted `texts` to the type of a column, whose present values are `cells`."""
    if column.kind in ("number", "date"):
        values = _parse_numbers_or_dates(texts, column, cells)
    elif cells.dtype == pl.String:
        return texts
    else:
        # The column holds numeric codes or booleans. If the new cells are anything else, they stay text.
        values = convert_cells(texts, "category" if cells.dtype == pl.Boolean else "number")
        if values.count() < texts.count() or (values.dtype.is_numeric() and not cells_to_text(values).equals(texts)):
            return texts
    return values if values.count() else values.cast(cells.dtype)


def _parse_numbers_or_dates(texts: pl.Series, column: Column, cells: pl.Series) -> pl.Series:
    """Parse `texts` in the column's format. Raise an error if any is ambiguous or is not of the column's kind."""
    column_format = column.column_format
    if cells.dtype.is_numeric() and texts.str.contains("%", literal=True).any():
        column_format = column_format.adapt_to_scale(cast(float | None, cells.mean()) or 0)
    values = convert_cells(texts, column.kind, replace(column_format, decimal=None))
    text_sample = sample_texts(texts)
    if column.kind == "date" and column_format.month_first is None:
        row = find_ambiguous_date(texts, text_sample)
        if row is not None:
            raise StudioError(f"'{texts[row]}' could have the day or the month first. Write it year first.")
    # The table shows decimal points, so only a comma is ambiguous.
    if (
        column.kind == "number"
        and not detect_decimal_mark(text_sample)
        and (ambiguous := find_ambiguous_number(text_sample, ","))
    ):
        if column_format.decimal is None:
            raise StudioError(f"The comma in '{ambiguous}' could mark decimals or thousands. Use a point, or none.")
        values = convert_cells(texts, "number", column_format)
    invalid = texts.filter(values.is_null() & is_not_missing(texts))
    if len(invalid):
        raise StudioError(f"'{invalid[0]}' is not a {column.kind}, so '{column.name}' is unchanged.")
    return values


def _cast_to_common_type(cells: pl.Series, new_cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Cast both to a type that holds both: a fraction turns integers into floats, and a word turns codes into text."""
    if cells.dtype == new_cells.dtype:
        return cells, new_cells
    if new_cells.dtype == pl.String:
        return cells_to_text(cells), new_cells
    if zone := getattr(cells.dtype, "time_zone", None):
        in_utc = new_cells.cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
        return cells, in_utc.dt.convert_time_zone(zone).cast(cells.dtype)
    dtype = pl.concat([cells[:0].to_frame("c"), new_cells.to_frame("c")], how="vertical_relaxed")["c"].dtype
    return cells.cast(dtype), new_cells.cast(dtype)
