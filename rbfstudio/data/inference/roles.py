"""What each column is for, and whether the target asks for classes or numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.cleaning import TypedColumn
from rbfstudio.data.inference.column_names import (
    CLASSES,
    COUNTER,
    COUNTS,
    IDENTIFIER,
    POINT_TYPE,
    QUANTITY,
    RUN_ORDER,
    SUBJECT,
    TARGETS,
    suggests,
    unnamed,
    words,
)
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.inference.type_inference import Hints, settle
from rbfstudio.data.table import Column, Kind, Role, Table
from rbfstudio.errors import StudioError
from rbfstudio.plugin.choices import Task

_MAX_CODES = 30
_SUBJECT = "it identifies a subject, whose rows are scored together"


def describe(
    frame: pl.DataFrame, name: str = "table", kinds: Mapping[str, Kind] | None = None, hints: Hints | None = None
) -> Table:
    """`frame` as a table, with the kinds that `kinds` leaves open, the roles, the target and the task guessed."""
    return with_roles(settle(frame, name, kinds or {}, hints or Hints()), name)


def all_inputs(settled: Sequence[TypedColumn], name: str) -> Table:
    """A table of these columns with no role guessed, which is all that a trained model needs."""
    frame = pl.DataFrame([column.cells for column in settled])
    named = zip(frame.columns, settled, strict=True)  # polars gives a name to a column that has none.
    columns = tuple(Column(title, one.kind, "input", column_format=one.column_format) for title, one in named)
    return Table(frame, columns, "regression", name, tuple(note for column in settled for note in column.notes))


def with_roles(
    settled: Sequence[TypedColumn], name: str, ignored: Sequence[str] = (), weight: str | None = None
) -> Table:
    """A table of these columns, with the target, the task and all roles but `ignored` and `weight` guessed."""
    table = all_inputs(settled, name)
    declared: dict[str | None, Role] = {**dict.fromkeys(ignored, "ignored"), weight: "weight"}
    columns = tuple(
        replace(column, role=declared[column.name], why="marked so in the file") if column.name in declared else column
        for column in _inputs(table.frame, table.columns)
    )
    table = replace(table, columns=columns)
    if (target := _target(columns)) is None:
        return table
    return with_task(without_subjects(table.with_column(target), [table.frame[target.name]]))


@fork_safe
def with_targets(table: Table, names: Sequence[str]) -> Table:
    """The table with these columns as its targets, and the task guessed again."""
    targets = {table.column(name).name for name in names}
    columns = []
    for old, guess in zip(table.columns, _inputs(table.frame, table.columns), strict=True):
        depends_on_target = old.role == "target" or old.reason == "subject"
        columns.append(
            replace(old, role="target", why="") if old.name in targets else guess if depends_on_target else old
        )
    changed = replace(table, columns=tuple(columns))
    if targets != set(table.names("target")) or any(old.reason == "subject" for old in table.columns):
        changed = without_subjects(changed, [table.frame[name] for name in targets])
    return with_task(changed)


def with_weight(table: Table, name: str | None) -> Table:
    """The table with this column, and no other, as the weights of its rows. None changes nothing."""
    if name is None:
        return table
    column = table.column(name)
    for other in table.names("weight"):
        table = table.with_column(replace(table.column(other), role="ignored", why=""))
    table = table.with_column(replace(column, role="weight", why="", reason="chosen"))
    if column.role == "target" and not table.names("target") and (target := _target(table.columns)):
        table = table.with_column(target)
    return with_task(table) if column.role == "target" else table


def with_group(table: Table, name: str | None) -> Table:
    """The table with this column ignored, since it only groups the rows. None changes nothing."""
    if not name:
        return table
    if (column := table.column(name)).role == "target":
        raise StudioError(f"'{column.name}' is the target, so the rows cannot be grouped by it.")
    return table.with_column(replace(column, role="ignored", why="it groups the rows", reason="chosen"))


def without_subjects(table: Table, answers: Sequence[pl.Series]) -> Table:
    """The table with each input ignored that only tells which subject a row, with its `answers`, belongs to."""
    for column in table.columns:
        guessed = column.role == "input" and column.kind == "category" and column.reason != "chosen"
        if guessed and identifies_subjects(table.frame[column.name], answers) and len(table.names("input")) > 1:
            table = table.with_column(replace(column, role="ignored", why=_SUBJECT, reason="subject"))
    return table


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
    if len(codes) > _MAX_CODES or counts.mean() < 2 or not numbered:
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
        replace(column, role="ignored" if why else "input", why=why, reason="subject" if why is _SUBJECT else "")
        for column, why in zip(columns, whys, strict=True)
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
    if is_design_record(cells, names):
        return "it only records the order or type of a run"
    if identifies_subjects(cells):
        return _SUBJECT
    named = suggests(name, IDENTIFIER) or (name == unnamed(0) and unnamed(1) not in names)
    if cells.dtype == pl.String:
        return "an identifier" if (named or len(cells) >= 10) and cells.n_unique() == len(cells) else ""
    leads = name == names[0] and len(cells) >= 10 and cells[0] in (0, 1) and not suggests(name, QUANTITY)
    may_count = named or leads or suggests(name, COUNTER)
    if may_count and not cells.has_nulls() and (np.diff(cells.to_numpy()) == 1).all():
        return "row numbers"
    return "an identifier" if named and cells.n_unique() > len(cells) / 2 and (cells == cells.floor()).all() else ""


def is_design_record(cells: pl.Series, names: Sequence[str]) -> bool:
    """Whether a column is what a program for designed experiments adds beside the factors, such as `RunOrder`."""
    if not cells.dtype.is_numeric():
        return False
    if suggests(cells.name, POINT_TYPE):
        return any(suggests(name, RUN_ORDER) for name in names)
    return suggests(cells.name, RUN_ORDER) and cells.n_unique() == len(cells) and (cells == cells.floor()).all()


def _target(columns: Sequence[Column]) -> Column | None:
    """The column named as a target is, or else the last that could be one."""
    usable = [column for column in columns if column.role == "input" and column.kind != "date"]
    if columns and columns[-1].reason == "subject" and suggests(columns[-1].name, SUBJECT):
        usable.append(columns[-1])  # A last column such as `speaker` is what the others are to recognise.
    has_x = any(words(column.name) == "x" for column in columns)
    for pattern in TARGETS:
        named = [c for c in (columns if pattern == "target" else usable) if suggests(c.name, pattern)]
        # Beside an `x`, a `y` may be a coordinate.
        if named and not (pattern == "y" and has_x):
            return replace(named[-1], role="target", why="it is named like one")
    return replace(usable[-1], role="target", why="it is the last column that could be one") if usable else None
