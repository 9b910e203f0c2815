"""What each column is for, and whether the target asks for classes or numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rbfstudio.data.names import CLASSES, COUNTER, COUNTS, IDENTIFIER, QUANTITY, TARGETS, suggests, unnamed, words
from rbfstudio.data.settle import Settled, settle
from rbfstudio.data.table import Column, Kind, Table
from rbfstudio.plugin.types import Task

_MOST_CODES = 30


def describe(frame: pl.DataFrame, name: str = "table", kinds: Mapping[str, Kind] | None = None) -> Table:
    """`frame` as a table, with the kinds that `kinds` leaves open, the roles, the target and the task guessed."""
    return with_roles(settle(frame, name, kinds or {}), name)


def all_inputs(settled: Sequence[Settled], name: str) -> Table:
    """A table of these columns with no role guessed, which is all that a trained model needs."""
    frame = pl.DataFrame([column.cells for column in settled])
    named = zip(frame.columns, settled, strict=True)  # polars gives a name to a column that has none.
    columns = tuple(Column(title, one.kind, "input", habit=one.habit) for title, one in named)
    return Table(frame, columns, "regression", name, tuple(note for column in settled for note in column.notes))


def with_roles(settled: Sequence[Settled], name: str, ignored: Sequence[str] = ()) -> Table:
    """A table of these columns, with the target, the task and all roles but those of `ignored` guessed."""
    table = all_inputs(settled, name)
    guesses = _inputs(table.frame, table.columns)
    columns = tuple(
        replace(c, role="ignored", why="marked so in the file") if c.name in ignored else c for c in guesses
    )
    table = replace(table, columns=columns)
    if (target := _target(columns)) is None:
        return table
    return with_task(table.with_column(target))


def with_targets(table: Table, names: Sequence[str]) -> Table:
    """The table with these columns as its targets, and the task guessed again."""
    targets = {table.column(name).name for name in names}
    guesses = _inputs(table.frame, table.columns)
    columns = tuple(
        replace(old, role="target", why="") if old.name in targets else guess if old.role == "target" else old
        for old, guess in zip(table.columns, guesses, strict=True)
    )
    return with_task(replace(table, columns=columns))


def with_task(table: Table) -> Table:
    """The table with its task guessed from its targets."""
    task: Task
    if len(targets := table.names("target")) != 1:
        task, why = "regression", "there are several targets" if targets else ""
    elif table.column(targets[0]).kind == "category":
        task, why = "classification", "it holds labels"
    else:
        task, why = guess_task(table.frame[targets[0]])
    return replace(table, task=task, task_why=why)


def guess_task(cells: pl.Series) -> tuple[Task, str]:
    """The task and why. Labels and integer class codes are classes; measurements, counts and scores are not."""
    if not cells.dtype.is_numeric():
        return ("regression", "it holds dates") if cells.dtype.is_temporal() else ("classification", "it holds labels")
    values = cells.drop_nulls().cast(pl.Float64).to_numpy()
    values = values[np.isfinite(values)]
    if not len(values) or (values != np.round(values)).any():
        return "regression", "it holds measurements"
    codes, counts = np.unique(values, return_counts=True)
    if len(codes) <= 2:
        return "classification", "it has at most two values"
    if suggests(cells.name, CLASSES) and counts.mean() >= 2:
        return "classification", "it is named like a class"
    if suggests(cells.name, COUNTS):
        return "regression", "it is named like an amount"
    # Codes are few, or are numbered with hardly a gap.
    dense = codes[-1] - codes[0] < 1.5 * len(codes)
    numbered = len(codes) <= 4 or (dense and (len(codes) <= 10 or (codes[0] in (0, 1) and counts.mean() >= 5)))
    if len(codes) > _MOST_CODES or counts.mean() < 2 or not numbered:
        return "regression", "its whole numbers are too varied to be class codes"
    if _tails_off(counts):
        return "regression", "its whole numbers tail off as counts do"
    return "classification", "its few whole numbers look like class codes"


def _tails_off(counts: np.ndarray) -> bool:
    """Whether a histogram falls from one peak to a thin tail, within its noise, as those of counts and scores do."""
    peak = int(counts.argmax())
    for side in (counts[peak:], counts[peak::-1]):
        lowest = np.minimum.accumulate(side)
        if (side - lowest > 2.5 * np.sqrt(side + lowest)).any():
            return False
    return len(counts) > 3 and bool(min(counts[0], counts[-1]) <= counts[peak] / (5 if len(counts) > 4 else 20))


def _inputs(frame: pl.DataFrame, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Every column as an input, or as ignored."""
    faults = [_useless(cells, column.kind) for cells, column in zip(frame, columns, strict=True)]
    labels = [fault or _labels_rows(cells, frame.columns) for cells, fault in zip(frame, faults, strict=True)]
    # With nothing else to learn from, a column that counts the rows is the axis of a curve.
    whys = labels if labels.count("") > 1 else faults
    return tuple(
        replace(column, role="ignored" if why else "input", why=why) for column, why in zip(columns, whys, strict=True)
    )


def _useless(cells: pl.Series, kind: Kind) -> str:
    if len(cells) and not cells.count():
        return "empty"
    if len(cells) > 1 and cells.head(8).drop_nulls().n_unique() <= 1 and cells.min() == cells.max():
        return "the same wherever it is filled" if cells.has_nulls() else "the same in every row"
    if kind == "text":
        return "free text" if any(" " in text for text in cells.drop_nulls().head(20)) else "an identifier"
    return ""


def _labels_rows(cells: pl.Series, names: list[str]) -> str:
    """Why a column names its rows and does not describe them, if it does."""
    if len(cells) < 3 or not (cells.dtype.is_numeric() or cells.dtype == pl.String):
        return ""
    name = cells.name
    named = suggests(name, IDENTIFIER) or (name == unnamed(0) and unnamed(1) not in names)
    if cells.dtype == pl.String:
        return "an identifier" if (named or len(cells) >= 10) and cells.n_unique() == len(cells) else ""
    leads = name == names[0] and len(cells) >= 10 and cells[0] in (0, 1) and not suggests(name, QUANTITY)
    may_count = named or leads or suggests(name, COUNTER)
    if may_count and not cells.has_nulls() and (np.diff(cells.to_numpy()) == 1).all():
        return "row numbers"
    return "an identifier" if named and cells.n_unique() > len(cells) / 2 and (cells == cells.floor()).all() else ""


def _target(columns: Sequence[Column]) -> Column | None:
    """The column named as a target is, or else the last that could be one."""
    usable = [column for column in columns if column.role == "input" and column.kind != "date"]
    has_x = any(words(column.name) == "x" for column in columns)
    for pattern in TARGETS:
        named = [c for c in (columns if pattern == "target" else usable) if suggests(c.name, pattern)]
        # Beside an `x`, a `y` may be a coordinate.
        if named and not (pattern == "y" and has_x):
            return replace(named[-1], role="target", why="it is named like one")
    return replace(usable[-1], role="target", why="it is the last column that could be one") if usable else None
