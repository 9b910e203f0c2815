"""A table of runs: which columns are its factors and responses, and which rows are finished, pending or failed."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import MAX_MAGNITUDE, Field, cells_to_text
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame
from rbfstudio.data.inference.column_names import ROW_NUMBER_PATTERN, RUN_ORDER_PATTERN, name_matches
from rbfstudio.data.inference.kinds import MISSING_MARKERS, PADDING, convert_cells, simplify_dtype
from rbfstudio.data.inference.labels import SPREADSHEET_ERRORS
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.sources import Source
from rbfstudio.data.table import Column, Table, make_unique_name, name_key
from rbfstudio.errors import StudioError, listed
from rbfstudio.plugin.types import Array

_FAILURE = r"(?i)^\W*(?:fail(?:ed|ure|s)?|error|crash(?:ed)?|abort(?:ed)?|diverged)\b"
_AWAITING = (MISSING_MARKERS - SPREADSHEET_ERRORS - {"nan", "-nan"}) | {"pending", "planned", "running", "tbd", "todo"}
"""A response's cell that says one of these, in lower case, counts as empty."""
_REMARKS_PATTERN = r"(.* )?(notes?|comments?|remarks?|observations?|status|why)"
_MIN_MEASURED_VALUES = 4
"""A response that mixes text with this many different numbers is a measurement, whatever the text says."""


@dataclass(frozen=True, eq=False)
class Results:
    """What the runs gave.

    Attributes
    ----------
    values
        Each name that a goal may use, with its value in each row, or NaN. A class, `P(label)`, is 1 or 0.
    targets, classes
        The target that each of those names comes from, and which of them are classes.
    usual
        The names to learn about where no goal says otherwise: a number, or each class but the first of two.
    is_finished, is_failed
        Masks of the rows. A row that is neither is pending.
    """

    values: dict[str, Array]
    targets: dict[str, str]
    classes: frozenset[str]
    usual: tuple[str, ...]
    is_finished: Array
    is_failed: Array


def read_results(table: Table) -> Results:
    """Read the table's targets, and tell which runs are finished and which failed."""
    values, targets, classes, usual = dict[str, Array](), dict[str, str](), set[str](), list[str]()
    has_result, is_failed = np.zeros(len(table), bool), np.zeros(len(table), bool)
    if not table.names("target"):
        raise StudioError("Choose the target: the column, or columns, for the result of a run.")
    for name in table.names("target"):
        column, cells = table.column(name), table.frame[name]
        if column.kind == "date":
            raise StudioError(f"'{name}' holds dates. The result of a run must be a number or a class.")
        numbers = convert_cells(cells, "number", column.column_format).cast(pl.Float64).to_numpy()
        is_number, is_filled = abs(numbers) < MAX_MAGNITUDE, _is_filled(cells)
        holds_classes = _holds_classes(column, cells.filter(is_filled & ~is_number), numbers[is_number])
        if is_number.any() or not holds_classes:
            values[name] = np.where(is_number, numbers, np.nan)
        if holds_classes:
            is_filled = cells.is_not_null().to_numpy()  # A word such as `none` may be a class.
        else:
            usual.append(name)
            is_failed |= (is_filled | _find_unreadable(table, name)) & ~is_number
            is_filled = is_number
        if holds_classes or table.task == "classification":
            field = Field.from_column(replace(column, kind="category"), cells)
            codes = np.where(is_filled, field.to_numbers(cells), np.nan)
            labels = [f"P({level})" if f"P({level})" not in values else f"P({name} {level})" for level in field.levels]
            values |= {label: np.where(is_filled, codes == code, np.nan) for code, label in enumerate(labels)}
            classes.update(labels)
            usual += labels[len(labels) == 2 :] if holds_classes else []
        has_result |= is_filled
        targets |= dict.fromkeys(values.keys() - targets.keys(), name)
    for column in table.columns:
        if table.frame[column.name].dtype == pl.String and (column.role == "ignored" or _is_remark(column.name)):
            is_failed |= table.frame[column.name].str.contains(_FAILURE).fill_null(False).to_numpy() & ~has_result
    return Results(values, targets, frozenset(classes), tuple(usual), has_result & ~is_failed, is_failed)


def with_unseen_classes(results: Results, text: str) -> Results:
    """Add each class, `P(label)`, that a text names and no run has given, if some target has had only one result.

    Once a target has had two classes, a third is more likely a misspelling.
    """
    known = {name_key(name) for name in results.values}
    unseen = [name for name in re.findall(r"\bP\([^()]+\)", text) if name_key(name) not in known]
    for name in results.usual:
        values, target = results.values[name], results.targets[name]
        if unseen and len(np.unique(values[~np.isnan(values)])) <= 1:
            return replace(
                results,
                values=results.values | dict.fromkeys(unseen, 0 * values),
                targets=results.targets | dict.fromkeys(unseen, target),
                classes=results.classes.union(unseen),
            )
    return results


def find_factor_columns(table: Table, results: Results, named: Collection[str] = ()) -> list[Column]:
    """Return the columns that a run sets: the inputs and constants, less any bookkeeping, and those that are `named`.

    A column that is empty in every pending row is taken for another result.
    """
    chosen = {table.column(name).name for name in named}
    if targets := chosen.intersection(table.names("target")):
        raise StudioError(f"'{min(targets)}' is a result, so it cannot be fixed or bounded. Use a constraint instead.")
    is_set = table.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    is_pending = is_set & ~results.is_finished & ~results.is_failed

    def is_factor(column: Column) -> bool:
        cells = table.frame[column.name]
        if column.name in chosen or (column.role, column.reason) == ("input", "chosen"):
            return True
        is_constant = column.role == "ignored" and column.reason != "chosen" and cells.n_unique() == 1
        if not (column.role == "input" or is_constant) or column.kind in ("date", "text"):
            return False
        if _is_remark(column.name) or _numbers_runs(cells) or cells.count() <= is_set.sum() / 2:
            return False
        return not is_pending.any() or cells.filter(is_pending).count() > 0

    return list(filter(is_factor, table.columns))


def with_failures(table: Table, source: Source) -> Table:
    """Note the cells of the targets that held NaN, or a code such as −999, in the file or frame `source`.

    Reading leaves those empty, like the cells of a pending run.
    """
    names = [name for name in table.names("target") if table.frame[name].has_nulls()]
    if not names or isinstance(source, Table):
        return table
    written: Mapping[str, Any] | pl.DataFrame
    if isinstance(source, str | os.PathLike):
        options = table.decided.options() if table.decided else {}
        written = read_table(source, kinds=dict.fromkeys(names, "text"), **options).frame
    else:
        written = as_frame(source)
    notes = list(table.notes)
    for name in names:
        if len(written[name]) == len(table):
            rows = np.flatnonzero(_is_filled(simplify_dtype(written[name])) & table.frame[name].is_null().to_numpy())
            notes = [note for note in notes if (note.code, note.column) != ("unreadable-cells", name)]
            if len(rows):
                text = f"'{name}' holds no measurement in {name_rows(rows)}. That counts as a failed run."
                notes.append(Note("failed-cells", text, column=name, rows=rows))
    return replace(table, notes=tuple(notes))


@fork_safe
def add_runs(table: Table, settings: pl.DataFrame) -> Table:
    """Return the table with these runs added at its end. Their targets are empty, and a run number counts on."""
    unreadable = np.zeros(len(table), bool)
    for name in table.names("target"):
        unreadable |= _find_unreadable(table, name)
    if unreadable.any():  # Only the notes from reading tell those rows from pending ones, and they are not saved.
        table = mark_failed(table, np.flatnonzero(unreadable))
    frame = pl.concat([table.frame, make_rows(table, settings)], how="vertical_relaxed")
    notes = tuple(note for note in table.notes if not (note.rows is not None and note.column in table.names("target")))
    return replace(table, frame=frame, notes=notes)


def make_rows(table: Table, settings: pl.DataFrame) -> pl.DataFrame:
    """Lay out new runs in the table's columns. A run number counts on, a weight is 1, and other cells are empty."""
    columns = []
    for column, cells in zip(table.columns, table.frame, strict=True):
        if column.name in settings.columns:
            columns.append(settings[column.name])
        elif column.role != "target" and _numbers_runs(cells):
            last = int(cells.drop_nulls().to_numpy().max())
            columns.append(pl.Series(column.name, range(last + 1, last + 1 + len(settings))))
        elif column.role == "weight":
            columns.append(pl.Series(column.name, [1] * len(settings)))
        else:
            columns.append(cells.clear(len(settings)))
    return pl.DataFrame(columns)


@fork_safe
def mark_failed(table: Table, rows: Collection[int] | Array) -> Table:
    """Return the table with "failed" in the `status` column of these rows. The column is added if need be."""
    column = table.find("status")
    is_in_use = column is not None and (column.role == "target" or (column.role, column.reason) == ("input", "chosen"))
    if column is None or is_in_use or table.frame[column.name].dtype != pl.String:
        column = Column(make_unique_name("status", table.frame.columns), "text", "ignored", "it records failed runs")
        empty = pl.Series(column.name, [None] * len(table), pl.String)
        table = replace(table, frame=table.frame.with_columns(empty), columns=(*table.columns, column))
    return table.with_column(column, table.frame[column.name].clone().scatter(np.array(list(rows), int), "failed"))


def name_rows(rows: Array) -> str:
    """Name rows as a message does, counting from 1: `row 3`, `rows 3 and 8`."""
    return f"row{'s' * (len(rows) > 1)} {listed(f'{row + 1:,}' for row in rows)}"


def _is_filled(cells: pl.Series) -> Array:
    """Mark the cells that hold anything but a sign of waiting. NaN counts as filled."""
    texts = cells_to_text(cells).str.strip_chars(PADDING).str.to_lowercase()
    return (~texts.is_in(list(_AWAITING))).fill_null(False).to_numpy()


def _holds_classes(column: Column, others: pl.Series, numbers: Array) -> bool:
    """Return whether a target holds classes, given its `numbers` and its `others` cells."""
    if column.kind == "number" or others.dtype != pl.String:
        return column.kind != "number"
    return (
        len(np.unique(numbers)) < _MIN_MEASURED_VALUES
        and not others.str.contains(f"{_FAILURE}|(?i)^-?(?:inf|nan)").all()
    )


def _find_unreadable(table: Table, name: str) -> Array:
    """Mark the cells of a column that are empty because what they held was no number."""
    is_unreadable = np.zeros(len(table), bool)
    for note in table.notes:
        if note.code in ("unreadable-cells", "failed-cells") and note.column == name and note.rows is not None:
            is_unreadable[note.rows[note.rows < len(table)]] = True
    return np.asarray(is_unreadable & table.frame[name].is_null().to_numpy())


def _is_remark(name: str) -> bool:
    return name_matches(name, _REMARKS_PATTERN)


def _numbers_runs(cells: pl.Series) -> bool:
    """Return whether a column is named like a run number, and has a different whole number in each filled cell."""
    is_named = any(name_matches(cells.name, pattern) for pattern in (RUN_ORDER_PATTERN, ROW_NUMBER_PATTERN, "(.* )?id"))
    numbers = cells.drop_nulls()
    if not (is_named and cells.dtype.is_numeric() and len(numbers)):
        return False
    return bool((np.diff(np.sort(numbers.to_numpy())) == 1).all()) or (
        name_matches(cells.name, RUN_ORDER_PATTERN) and cells.dtype.is_integer() and numbers.is_unique().all()
    )
