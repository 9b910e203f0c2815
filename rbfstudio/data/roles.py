"""What each column is for, and whether the target asks for classes or numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rbfstudio.data.settle import Settled, settle
from rbfstudio.data.table import Column, Kind, Table
from rbfstudio.plugin.types import Task

# Each is matched against a name's `_words`.
_TARGETS = "target", "class|classes|label|labels", "outcome|response|output|diagnosis|survived|species"
_IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|guid|identifier)( no| number)?|id .*|unnamed 0|row ?names?"
    r"|(.* )?(account|case|code|customer|invoice|order|patient|phone|record|sample|serial|ticket) (no|nr|number)"
)
_COUNTER = re.compile(r"(.* )?(|index|idx|row|obs|no|nr|num|number|sample|case|record)")
_QUANTITY = re.compile(
    r"[a-z]( \d+)?|(.* )?(age|cycle|day|depth|distance|dose|epoch|hour|input|length|level|load|minute|month|period"
    r"|position|pressure|second|size|speed|step|temp|temperature|time|week|weight|year)s?( .*)?"
)
_CLASSES = re.compile(r"(.* )?(class|classes|label|category|type|group|cluster|digit|species)( id| code)?")
_COUNTS = re.compile(r"(.* )?(count|counts|cnt|total|amount|quantity|qty|age|price)|(n|num|number|no) .+")
_MOST_CODES = 30


def describe(frame: pl.DataFrame, name: str = "table", kinds: Mapping[str, Kind] | None = None) -> Table:
    """`frame` as a table, with the kinds that `kinds` leaves open, the roles, the target and the task guessed."""
    return with_roles(settle(frame, name, kinds or {}), name)


def with_roles(settled: Sequence[Settled], name: str, ignored: Sequence[str] = ()) -> Table:
    """A table of these columns, with the target, the task and all roles but those of `ignored` guessed."""
    frame = pl.DataFrame([column.cells for column in settled])
    columns = tuple(
        replace(column, role="ignored", why="marked so in the file") if column.name in ignored else column
        for column in _inputs(frame, [column.kind for column in settled])
    )
    table = Table(frame, columns, "regression", name, tuple(note for column in settled for note in column.notes))
    if (target := _target(columns)) is None:
        return table
    return replace(table.with_column(target), task=_task(table, target.name))


def with_targets(table: Table, names: Sequence[str]) -> Table:
    """The table with these columns as its targets, and the task guessed again."""
    targets = {table.column(name).name for name in names}
    guesses = _inputs(table.frame, [column.kind for column in table.columns])
    columns = tuple(
        Column(old.name, old.kind, "target") if old.name in targets else guess if old.role == "target" else old
        for old, guess in zip(table.columns, guesses, strict=True)
    )
    task = _task(table, *targets) if len(targets) == 1 else "regression"
    return replace(table, columns=columns, task=task)


def guess_task(cells: pl.Series) -> Task:
    """Labels and integer class codes are classes; measurements, counts and scores are not."""
    if not cells.dtype.is_numeric():
        return "regression" if cells.dtype.is_temporal() else "classification"
    values = cells.drop_nulls().cast(pl.Float64).to_numpy()
    values = values[np.isfinite(values)]
    if not len(values) or (values != np.round(values)).any():
        return "regression"
    codes, counts = np.unique(values, return_counts=True)
    words = _words(cells.name)
    if len(codes) <= 2 or (_CLASSES.fullmatch(words) and counts.mean() >= 2):
        return "classification"
    if len(codes) > _MOST_CODES or counts.mean() < 2 or _COUNTS.fullmatch(words):
        return "regression"
    dense = codes[-1] - codes[0] < 1.5 * len(codes)
    numbered = len(codes) <= 4 or (dense and (len(codes) <= 10 or (codes[0] in (0, 1) and counts.mean() >= 5)))
    return "classification" if numbered and not _tails_off(counts) else "regression"


def _task(table: Table, target: str) -> Task:
    return "classification" if table.column(target).kind == "category" else guess_task(table.frame[target])


def _tails_off(counts: np.ndarray) -> bool:
    """Whether a histogram falls from one peak to a thin tail, within its noise, as those of counts and scores do."""
    peak = int(counts.argmax())
    for side in (counts[peak:], counts[peak::-1]):
        lowest = np.minimum.accumulate(side)
        if (side - lowest > 2.5 * np.sqrt(side + lowest)).any():
            return False
    return len(counts) > 3 and bool(min(counts[0], counts[-1]) <= counts[peak] / (5 if len(counts) > 4 else 20))


def _words(name: str) -> str:
    """`PassengerId` and `passenger_id` as `passenger id`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _inputs(frame: pl.DataFrame, kinds: Sequence[Kind]) -> tuple[Column, ...]:
    """Every column as an input, or as ignored."""
    faults = [_useless(cells, kind) for cells, kind in zip(frame, kinds, strict=True)]
    labels = [fault or _labels_rows(cells, frame.columns) for cells, fault in zip(frame, faults, strict=True)]
    # With nothing else to learn from, a column that counts the rows is the axis of a curve.
    whys = labels if labels.count("") > 1 else faults
    return tuple(
        Column(name, kind, "ignored" if why else "input", why)
        for name, kind, why in zip(frame.columns, kinds, whys, strict=True)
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
    words, first = _words(cells.name), cells.name == names[0]
    named = _IDENTIFIER.fullmatch(words) or (words == "column 1" and "column 2" not in names)
    if cells.dtype == pl.String:
        return "an identifier" if (named or len(cells) >= 10) and cells.n_unique() == len(cells) else ""
    counter = named or _COUNTER.fullmatch(words)
    may_count = counter or (first and len(cells) >= 10 and cells[0] in (0, 1) and not _QUANTITY.fullmatch(words))
    if may_count and not cells.has_nulls() and (np.diff(cells.to_numpy()) == 1).all():
        return "row numbers"
    return "an identifier" if named and cells.n_unique() > len(cells) / 2 and (cells == cells.floor()).all() else ""


def _target(columns: Sequence[Column]) -> Column | None:
    """The column named as a target is, or else the last that could be one."""
    words = {column: _words(column.name) for column in reversed(columns)}
    usable = [column for column in words if column.role == "input" and column.kind != "date"]
    # Beside an `x`, a `y` that is not last is a coordinate.
    for pattern in _TARGETS if "x" in words.values() else (_TARGETS[0], "y", *_TARGETS[1:]):
        for column in words if pattern == "target" else usable:
            if re.fullmatch(pattern, words[column]):
                return replace(column, role="target", why="its name")
    return replace(usable[0], role="target", why="the last column that could be one") if usable else None
