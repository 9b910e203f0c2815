"""Rows to learn from: their inputs as numbers, and what is to be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, refuse_infinity, spelling, values_of
from rbfstudio.data.kinds import convert, is_gap, simplified
from rbfstudio.data.roles import describe, guess_task, with_targets
from rbfstudio.data.sources import Source, as_frame, as_matrix, as_table, columns_of, has_names, is_categorical, named
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.types import Array, Task

MOST_CLASSES = 1000
_FEWEST_OF_A_CLASS = 100


@dataclass(frozen=True)
class Target:
    """What is predicted: one column of classes, or columns of numbers. `labels` are the sorted classes, as given."""

    names: tuple[str, ...]
    labels: tuple[str | float | bool, ...] = ()

    @property
    def task(self) -> Task:
        return "classification" if self.labels else "regression"

    @cached_property
    def classes(self) -> Array:
        return np.array(self.labels)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        if self.labels:
            return (Field(self.names[0], "category", tuple(spelling(pl.Series(self.labels)))),)
        return tuple(Field(name) for name in self.names)

    @property
    def kinds(self) -> dict[str, Kind]:
        return {field.name: field.kind for field in self.fields}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The name of each of the network's outputs."""
        return self.fields[0].levels if self.labels else self.names


@dataclass(frozen=True, eq=False)
class Examples:
    """`values` is (rows, fields), with NaN for gaps. `truth` is (rows,) places in the labels, or (rows, targets).

    `rows` are their places in the table. `offered` names all its columns but the targets, or nothing for an array.
    """

    fields: tuple[Field, ...]
    values: Array
    target: Target
    truth: Array
    rows: Array
    offered: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Array) -> "Examples":
        return replace(self, values=self.values[which], truth=self.truth[which], rows=self.rows[which])

    def some(self, most: int, seed: int) -> Array | None:
        """The places of about `most` random rows, with some of every class; None if there are no more than that."""
        if len(self) <= most:
            return None
        sizes = np.bincount(self.truth) if self.target.labels else np.array([len(self)])
        chances = np.maximum(most / len(self), _FEWEST_OF_A_CLASS / np.maximum(sizes, 1)).astype(np.float32)
        draws = np.random.default_rng(seed).random(len(self), np.float32)
        return np.flatnonzero(draws < (chances[self.truth] if self.target.labels else chances))

    def targets(self) -> Array:
        """What the outputs should be, (rows, outputs)."""
        return np.eye(len(self.target.labels))[self.truth] if self.target.labels else self.truth

    @property
    def baseline(self) -> Array:
        """The best guess that ignores the inputs: the commonest class, or each target's mean."""
        return np.asarray(np.bincount(self.truth).argmax() if self.target.labels else self.truth.mean(axis=0))


def examples_of(data: Source, y: Source, target: str | Sequence[str] | None, task: Task | None) -> Examples:
    """From rows that hold their `target`, or from inputs and a separate `y`."""
    if y is None:
        if not has_names(data):
            raise StudioError("An array has no target column. Give the targets too: train(x, y).")
        table = as_table(data)
        if target is not None:
            table = with_targets(table, [str(name) for name in np.atleast_1d(np.array(target, object))])
        if isinstance(data, str | PathLike | Table) or (task or table.task) == "regression":
            return from_table(table, task)
        # A caller's own labels come back exactly as they were given, padding and all.
        given = [cells for cells in as_frame(data) if cells.name in table.names("target")]
        return from_table(replace(table, frame=table.frame.with_columns(given)), task)
    if target is not None or isinstance(y, str):
        raise StudioError("Give either the targets themselves, as y, or their column's name, as target=.")

    answers = columns_of(y)
    inputs = as_table(data) if has_names(data) else as_matrix(data)
    if len(inputs) != len(answers[0]):
        raise StudioError(f"There are {counted(len(inputs), 'row')} of inputs, but {len(answers[0]):,} of targets.")
    task = task or ("classification" if is_categorical(y) else None)
    task = task or (guess_task(answers[0])[0] if len(answers) == 1 else "regression")
    if not isinstance(inputs, Table):
        names = [f"x{i + 1}" for i in range(inputs.shape[1])]
        if inputs.dtype != object:
            wanted, truth, rows, notes = _answered(answers, task)
            values = inputs if len(rows) == len(inputs) else inputs[rows]
            return Examples(tuple(map(Field, names)), values, wanted, truth, rows, notes=notes)
        inputs = describe(named(inputs, names))
    table = with_targets(inputs, [])
    for column in table.columns:
        if len(table.names("input")) > 1 and any(_same(table.frame[column.name], cells) for cells in answers):
            table = table.with_column(replace(column, role="ignored", why="it is the target itself"))
    return _with_inputs(table, answers, task)


def _same(one: pl.Series, other: pl.Series) -> bool:
    return all(spelling(one[:rows]).equals(spelling(other[:rows])) for rows in (20, None))


def from_table(table: Table, task: Task | None = None) -> Examples:
    if not len(table):
        raise StudioError(f"{table.name} has no rows to learn from.")
    if not (names := table.names("target")):
        raise StudioError(f"Choose the column of {table.name} to predict.")
    return _with_inputs(table, [table.frame[name] for name in names], task or table.task)


def _with_inputs(table: Table, answers: list[pl.Series], task: Task) -> Examples:
    target, truth, rows, notes = _answered(answers, task)
    if len(rows) < len(table):
        table = replace(table, frame=table.frame[rows])
    fields = tuple(Field.of(column, table.frame[column.name]) for column in table.columns if column.role == "input")
    offered = tuple(column.name for column in table.columns if column.role != "target")
    ignored = (f"'{c.name}' is ignored: {c.why}." for c in table.columns if c.role == "ignored" and c.why)
    return Examples(fields, values_of(table, fields), target, truth, rows, offered, (*table.notes, *ignored, *notes))


def _answered(answers: list[pl.Series], task: Task) -> tuple[Target, Array, Array, tuple[str, ...]]:
    """The target, the truth of the rows that have one, those rows, and notes."""
    if task == "classification":
        answers = [_labels(cells) for cells in answers]
        target = _classes(answers)
    else:
        answers = [_numbers(cells) for cells in answers]
        target = Target(tuple(cells.name for cells in answers))
    truth = np.column_stack([field.numbers(cells) for field, cells in zip(target.fields, answers, strict=True)])
    rows, notes = np.arange(len(truth)), []
    if not abs(truth).sum() < 1e150:
        refuse_infinity(truth, target.names)
        rows = np.flatnonzero(~np.isnan(truth).any(axis=1))
        notes.append(f"Left out {counted(len(truth) - len(rows), 'row')} with no {quoted(target.names)}.")
        truth = truth[rows]
    if len(rows) < 2:
        raise StudioError(f"Training needs at least 2 rows that have {quoted(target.names)}, and got {len(rows)}.")
    if task == "classification":
        truth = truth[:, 0].astype(np.intp)
        if lone := [name for name, rows in zip(target.outputs, np.bincount(truth), strict=True) if rows == 1]:
            notes.append(f"There is only one row of {quoted(lone)}: too few to learn a class from, or to score it.")
    return target, truth, rows, tuple(notes)


def _classes(answers: list[pl.Series]) -> Target:
    cells, *others = answers
    if others:
        raise StudioError("Classification takes one target column. Several can be predicted only as numbers.")
    labels = cells.drop_nulls().unique().sort()
    if len(labels) < 2:
        found = f"only {quoted(labels)}" if len(labels) else "nothing"
        raise StudioError(f"Classification needs at least two classes, but '{cells.name}' holds {found}.")
    if len(labels) > MOST_CLASSES:
        raise StudioError(
            f"'{cells.name}' has {len(labels):,} different values, and classification takes at most "
            f"{MOST_CLASSES:,}. Choose another target, or regression if it is a quantity."
        )
    return Target((cells.name,), tuple(labels))


def _labels(cells: pl.Series) -> pl.Series:
    """As numbers, booleans or text, with null for every gap."""
    if cells.dtype.is_float():
        return cells.cast(pl.Float64).fill_nan(None)
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells
    texts = spelling(simplified(cells))
    return texts.set(texts.str.strip_chars().eq_missing(""), None)


def _numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    numbers = convert(spelling(cells), "number")
    lost = spelling(cells).filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    if words := [text for text in lost if not is_gap(text)]:
        raise StudioError(f"Regression needs numbers, but '{cells.name}' holds {quoted(words, 3)}.")
    return numbers
