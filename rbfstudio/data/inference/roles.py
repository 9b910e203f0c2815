"""Guessing each column's role (input, target or ignored), and whether the task is classification or regression."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.cleaning import TypedColumn
from rbfstudio.data.inference.column_names import (
    AMOUNT_PATTERN,
    CLASS_PATTERN,
    IDENTIFIER_PATTERN,
    POINT_TYPE_PATTERN,
    QUANTITY_PATTERN,
    ROW_NUMBER_PATTERN,
    RUN_ORDER_PATTERN,
    SUBJECT_PATTERN,
    TARGET_PATTERNS,
    default_column_name,
    name_matches,
    normalise_name,
)
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.inference.type_inference import ParsingHints, infer_types
from rbfstudio.data.table import Column, Kind, Role, Table
from rbfstudio.errors import StudioError
from rbfstudio.plugin.choices import Task

_MAX_SPARSE_CODES = 4
"""Up to this many distinct integers may be class codes, however far apart they are."""

_MAX_DENSE_CODES = 10
"""Up to this many may be class codes if they are dense, that is, nearly consecutive."""

_MAX_CODES = 30
"""Up to this many may be class codes if they are dense, start at 0 or 1, and have enough rows each."""

_MAX_RANGE_PER_CODE = 1.5
"""Integers are dense if their range is less than this many times their number."""

_MIN_ROWS_PER_CLASS, _MIN_ROWS_PER_CLASS_IF_MANY = 2, 5
"""The mean number of rows that each class code needs: always, and if there are more than `_MAX_DENSE_CODES`."""

_MAX_RISE = 2.5
"""A histogram still has one peak if it rises again by no more than this many standard deviations of Poisson noise."""

_MIN_PEAK_TO_TAIL, _MIN_PEAK_TO_TAIL_FOR_FOUR_BINS = 5, 20
"""A tail is thin if the peak is this many times higher. Four bins show less of a shape, so they need more."""

_MIN_ROWS_FOR_NAMED_IDENTIFIER, _MIN_ROWS_FOR_ANY_IDENTIFIER = 3, 10
"""The rows needed to call a column an identifier: if its name suggests that, and from its cells alone."""

_QUICK_CHECK_ROWS = 8
"""A column that varies nearly always does so in its first rows, so those are checked first."""

_SAMPLED_TEXTS = 20
"""A text column is called free text if one of this many cells has a space."""

_SUBJECT_REASON = "it identifies a subject, whose rows are scored together"
_IDENTIFIER_REASON = "it is an identifier"
_LABELS_REASON = "the target holds labels"


def infer_table(
    frame: pl.DataFrame, name: str = "table", kinds: Mapping[str, Kind] | None = None, hints: ParsingHints | None = None
) -> Table:
    """Make a Table from a frame, by guessing the columns' kinds and roles, the target and the task.

    Parameters
    ----------
    frame
        The cells, of any dtypes.
    name
        What messages call the table.
    kinds
        The kinds that are already known, by column name.
    hints
        How to parse the cells.
    """
    return infer_roles(infer_types(frame, name, kinds or {}, hints or ParsingHints()), name)


def make_input_table(typed_columns: Sequence[TypedColumn], name: str) -> Table:
    """Make a table in which every column is an input. A trained model needs no roles, so none is guessed."""
    frame = pl.DataFrame([column.cells for column in typed_columns])
    # The names come from the frame, because polars gives a name to a column that has none.
    columns = tuple(
        Column(column_name, column.kind, "input", column_format=column.column_format)
        for column_name, column in zip(frame.columns, typed_columns, strict=True)
    )
    notes = tuple(note for column in typed_columns for note in column.notes)
    return Table(frame, columns, "regression", name, notes)


def infer_roles(
    typed_columns: Sequence[TypedColumn], name: str, ignored: Sequence[str] = (), weight: str | None = None
) -> Table:
    """Make a table from parsed columns, by guessing their roles, the target and the task.

    Parameters
    ----------
    typed_columns
        The columns, as `infer_types` gives them.
    name
        What messages call the table.
    ignored, weight
        The names of the columns that the file declares as ignored, and as the sample weights.
    """
    table = make_input_table(typed_columns, name)
    declared: dict[str | None, Role] = {**dict.fromkeys(ignored, "ignored"), weight: "weight"}
    columns = []
    for column in _guess_inputs(table.frame, table.columns):
        if column.name in declared:
            column = replace(column, role=declared[column.name], why="the file gives it this role")
        columns.append(column)
    table = replace(table, columns=tuple(columns))
    target = _guess_target(columns)
    if target is None:
        return table
    table = ignore_subjects(table.with_column(target), [table.frame[target.name]])
    return with_guessed_task(table)


@fork_safe
def with_targets(table: Table, names: Sequence[str]) -> Table:
    """Return the table with these columns as its targets, and guess the task and the subject columns again."""
    targets = {table.column(name).name for name in names}
    columns = []
    for old, guess in zip(table.columns, _guess_inputs(table.frame, table.columns), strict=True):
        if old.name in targets:
            columns.append(replace(old, role="target", why=""))
        elif old.role == "target" or old.reason == "subject":
            columns.append(guess)
        else:
            columns.append(old)
    result = replace(table, columns=tuple(columns))
    if targets != set(table.names("target")) or any(old.reason == "subject" for old in table.columns):
        result = ignore_subjects(result, [table.frame[name] for name in targets])
    return with_guessed_task(result)


def with_weight(table: Table, name: str | None) -> Table:
    """Return the table with this column, and no other, as its sample weights. None changes nothing.

    If the column was the only target, another target is guessed.
    """
    if name is None:
        return table
    column = table.column(name)
    for other in table.names("weight"):
        table = table.with_column(replace(table.column(other), role="ignored", why=""))
    table = table.with_column(replace(column, role="weight", why="", reason="chosen"))
    if column.role != "target":
        return table
    if not table.names("target") and (target := _guess_target(table.columns)):
        table = table.with_column(target)
    return with_guessed_task(table)


def with_group(table: Table, name: str | None) -> Table:
    """Return the table with this column ignored, because it only groups the rows. None changes nothing."""
    if not name:
        return table
    column = table.column(name)
    if column.role == "target":
        raise StudioError(f"'{column.name}' is the target, so the rows cannot be grouped by it.")
    return table.with_column(replace(column, role="ignored", why="it groups the rows", reason="chosen"))


def ignore_subjects(table: Table, targets: Sequence[pl.Series]) -> Table:
    """Return the table with each categorical input ignored that only identifies a row's subject.

    An input that the user chose is kept, and so is the last one that is left.
    """
    for column in table.columns:
        is_candidate = column.role == "input" and column.kind == "category" and column.reason != "chosen"
        if is_candidate and identifies_subjects(table.frame[column.name], targets) and len(table.names("input")) > 1:
            table = table.with_column(replace(column, role="ignored", why=_SUBJECT_REASON, reason="subject"))
    return table


def with_guessed_task(table: Table) -> Table:
    """Return the table with its task guessed from its targets."""
    task: Task
    targets = table.names("target")
    if not targets:
        task, reason = "regression", ""
    elif len(targets) > 1:
        task, reason = "regression", "there are several targets"
    elif table.column(targets[0]).kind == "category":
        task, reason = "classification", _LABELS_REASON
    else:
        task, reason = guess_task(table.frame[targets[0]])
    return replace(table, task=task, task_why=reason)


def guess_task(cells: pl.Series) -> tuple[Task, str]:
    """Guess the task from a target column, and return it with the reason.

    Labels and integer class codes mean classification. Measurements, counts and scores mean regression.
    """
    if cells.dtype.is_temporal():
        return "regression", "the target holds dates"
    if not cells.dtype.is_numeric():
        return "classification", _LABELS_REASON
    values = cells.drop_nulls().cast(pl.Float64).to_numpy()
    values = values[np.isfinite(values)]
    if not len(values) or (values != np.round(values)).any():
        return "regression", "the target holds continuous values"
    codes, counts = np.unique(values, return_counts=True)
    if len(codes) <= 2:
        return "classification", "the target has at most two different values"
    if name_matches(cells.name, CLASS_PATTERN) and counts.mean() >= _MIN_ROWS_PER_CLASS:
        return "classification", "the target's name suggests classes"
    if name_matches(cells.name, AMOUNT_PATTERN):
        return "regression", "the target's name suggests an amount"
    if not _could_be_class_codes(codes, counts):
        return "regression", "the target's whole numbers are too varied to be class codes"
    if _has_one_peak_and_thin_tail(counts):
        return "regression", "the target's whole numbers are distributed like counts or scores"
    return "classification", "the target has a few whole numbers that look like class codes"


def _could_be_class_codes(codes: np.ndarray, counts: np.ndarray) -> bool:
    """Return whether sorted distinct integers, which occur `counts` times, are few or are nearly consecutive."""
    if len(codes) > _MAX_CODES or counts.mean() < _MIN_ROWS_PER_CLASS:
        return False
    if len(codes) <= _MAX_SPARSE_CODES:
        return True
    if codes[-1] - codes[0] >= _MAX_RANGE_PER_CODE * len(codes):
        return False
    return len(codes) <= _MAX_DENSE_CODES or bool(codes[0] in (0, 1) and counts.mean() >= _MIN_ROWS_PER_CLASS_IF_MANY)


def _has_one_peak_and_thin_tail(counts: np.ndarray) -> bool:
    """Return whether a histogram is unimodal, within its noise, with a thin tail. Those of counts and scores are."""
    if len(counts) <= 3:
        return False
    peak = int(counts.argmax())
    for side in (counts[peak:], counts[peak::-1]):
        running_min = np.minimum.accumulate(side)
        if (side - running_min > _MAX_RISE * np.sqrt(side + running_min)).any():
            return False
    min_ratio = _MIN_PEAK_TO_TAIL_FOR_FOUR_BINS if len(counts) == 4 else _MIN_PEAK_TO_TAIL
    return bool(min(counts[0], counts[-1]) <= counts[peak] / min_ratio)


def _guess_inputs(frame: pl.DataFrame, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Give every column the role of an input, or else ignore it with a reason."""
    unusable_reasons = [_explain_unusable(cells, column.kind) for cells, column in zip(frame, columns, strict=True)]
    reasons = [
        reason or _explain_identifier(cells, frame.columns)
        for cells, reason in zip(frame, unusable_reasons, strict=True)
    ]
    if reasons.count("") <= 1:
        # With nothing else to learn from, a column that numbers the rows is the x axis of a curve.
        reasons = unusable_reasons
    return tuple(
        replace(
            column,
            role="ignored" if reason else "input",
            why=reason,
            reason="subject" if reason is _SUBJECT_REASON else "",
        )
        for column, reason in zip(columns, reasons, strict=True)
    )


def _explain_unusable(cells: pl.Series, kind: Kind) -> str:
    """Return the reason to ignore a column that is empty, constant or text, or "" for any other column."""
    if len(cells) and not cells.count():
        return "it is empty"
    if len(cells) > 1 and cells.head(_QUICK_CHECK_ROWS).drop_nulls().n_unique() <= 1 and cells.min() == cells.max():
        return "it is the same in every row that has a value" if cells.has_nulls() else "it is the same in every row"
    if kind == "text":
        has_spaces = any(" " in text for text in cells.drop_nulls().head(_SAMPLED_TEXTS))
        return "it is free text" if has_spaces else _IDENTIFIER_REASON
    return ""


def _explain_identifier(cells: pl.Series, names: list[str]) -> str:
    """Return the reason to ignore a column that only identifies its rows, or "" for any other column.

    `names` are those of all the table's columns.
    """
    if len(cells) < _MIN_ROWS_FOR_NAMED_IDENTIFIER or not (cells.dtype.is_numeric() or cells.dtype == pl.String):
        return ""
    if is_design_record(cells, names):
        return "it only records the order or type of a run"
    if identifies_subjects(cells):
        return _SUBJECT_REASON

    name = cells.name
    is_unnamed_index = name == default_column_name(0) and default_column_name(1) not in names
    has_identifier_name = name_matches(name, IDENTIFIER_PATTERN) or is_unnamed_index
    has_enough_rows = len(cells) >= _MIN_ROWS_FOR_ANY_IDENTIFIER
    if cells.dtype == pl.String:
        is_identifier = (has_identifier_name or has_enough_rows) and cells.n_unique() == len(cells)
        return _IDENTIFIER_REASON if is_identifier else ""

    starts_like_index = (
        name == names[0] and has_enough_rows and cells[0] in (0, 1) and not name_matches(name, QUANTITY_PATTERN)
    )
    may_number_rows = has_identifier_name or starts_like_index or name_matches(name, ROW_NUMBER_PATTERN)
    if may_number_rows and not cells.has_nulls() and (np.diff(cells.to_numpy()) == 1).all():
        return "it only numbers the rows"
    if has_identifier_name and cells.n_unique() > len(cells) / 2 and (cells == cells.floor()).all():
        return _IDENTIFIER_REASON
    return ""


def is_design_record(cells: pl.Series, names: Sequence[str]) -> bool:
    """Return whether a column is bookkeeping from a design-of-experiments program, such as `RunOrder` or `PtType`.

    `names` are those of all the table's columns.
    """
    if not cells.dtype.is_numeric():
        return False
    if name_matches(cells.name, POINT_TYPE_PATTERN):
        return any(name_matches(name, RUN_ORDER_PATTERN) for name in names)
    return (
        name_matches(cells.name, RUN_ORDER_PATTERN)
        and cells.n_unique() == len(cells)
        and (cells == cells.floor()).all()
    )


def _guess_target(columns: Sequence[Column]) -> Column | None:
    """Choose the column whose name suggests a target, or else the last that could be one, and give it that role."""
    candidates = [column for column in columns if column.role == "input" and column.kind != "date"]
    if columns and columns[-1].reason == "subject" and name_matches(columns[-1].name, SUBJECT_PATTERN):
        candidates.append(columns[-1])  # A last column such as `speaker` is what the other columns should predict.
    has_x = any(normalise_name(column.name) == "x" for column in columns)
    for pattern in TARGET_PATTERNS:
        if pattern == "y" and has_x:
            continue  # Next to an `x`, a `y` may be a coordinate.
        searched = columns if pattern == "target" else candidates
        matches = [column for column in searched if name_matches(column.name, pattern)]
        if matches:
            return replace(matches[-1], role="target", why="its name suggests a target")
    if not candidates:
        return None
    return replace(candidates[-1], role="target", why="it is the last column that can be predicted")
