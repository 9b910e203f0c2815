"""Rows to learn from: their inputs as numbers, and what is to be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, spelling, values_of
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, as_matrix, columns_of, is_categorical, named
from rbfstudio.data.inference.cleaning import TypedColumn
from rbfstudio.data.inference.missing_codes import blank_codes, codes_note, find_codes
from rbfstudio.data.inference.roles import describe, guess_task, with_group, with_targets, with_weight, without_subjects
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.inference.subtotals import subtotal_rows, subtotals_note
from rbfstudio.data.inference.type_inference import Hints
from rbfstudio.data.notes import Note, public_notes
from rbfstudio.data.ranges import extremes
from rbfstudio.data.sources import Source, as_table, has_names
from rbfstudio.data.table import ColumnFormat, Table
from rbfstudio.data.targets import Target, answered, clean_answers
from rbfstudio.errors import StudioError, counted
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

_MIN_OF_A_CLASS = 100


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is (rows, fields), with NaN for gaps. `truth` is (rows,) places in the labels, or (rows, targets).

    `rows` are their places in the `table`. `offered` names all its columns but the targets, or nothing for an array.
    The `notes` quote no cell, since they go into the model.
    """

    fields: tuple[Field, ...]
    values: Array
    target: Target
    truth: Array
    rows: Array
    offered: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    weights: Array | None = None
    table: Table | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Array) -> "Dataset":
        weights = None if self.weights is None else self.weights[which]
        return replace(self, values=self.values[which], truth=self.truth[which], rows=self.rows[which], weights=weights)

    def some(self, most: int, seed: int) -> Array | None:
        """The places of about `most` random rows, with some of every class; None if there are no more than that."""
        if len(self) <= most:
            return None
        sizes = np.bincount(self.truth) if self.target.labels else np.array([len(self)])
        chances = np.maximum(most / len(self), _MIN_OF_A_CLASS / np.maximum(sizes, 1)).astype(np.float32)
        draws = np.random.default_rng(seed).random(len(self), np.float32)
        return np.flatnonzero(draws < (chances[self.truth] if self.target.labels else chances))

    def targets(self) -> Array:
        """What the outputs should be, (rows, outputs)."""
        return np.eye(len(self.target.labels))[self.truth] if self.target.labels else self.truth

    @property
    def baseline(self) -> Array:
        """The best guess that ignores the inputs: the commonest class, or each target's mean."""
        return np.asarray(np.bincount(self.truth).argmax() if self.target.labels else self.truth.mean(axis=0))


@fork_safe
def make_dataset(
    data: Source,
    y: Source,
    target: str | Sequence[str] | None,
    task: Task | None,
    rules: Rules | None = None,
    weight: str | None = None,
    group: str | None = None,
) -> Dataset:
    """From rows that hold their `target`, or from inputs and a separate `y`.

    `weight` names a column of row weights, and `group` one that only says which rows are scored together.
    """
    rules = rules or Rules()
    if y is None:
        return _from_one_table(data, target, task, rules, weight, group)
    if target is not None or isinstance(y, str):
        raise StudioError("Give either the targets themselves, as y, or their column's name, as target=.")

    given = columns_of(y)
    answers = [
        TypedColumn(cells, "category") if is_categorical(y) else clean_answers(cells, task, rules) for cells in given
    ]
    input_rules = rules.apart_from([cells.name for cells in given])
    inputs = as_table(data, hints=Hints(rules=input_rules)) if has_names(data) else as_matrix(data)
    if len(inputs) != len(given[0]):
        raise StudioError(f"There are {counted(len(inputs), 'row')} of inputs, but {len(given[0]):,} of targets.")
    task = task or ("classification" if is_categorical(y) else None)
    task = task or (guess_task(answers[0].cells)[0] if len(answers) == 1 else "regression")
    if not isinstance(inputs, Table):
        names = [f"x{i + 1}" for i in range(inputs.shape[1])]
        if weight:
            raise StudioError(f"An array has no column '{weight}' of weights. Give a table or a frame.")
        if inputs.dtype != object:
            return _from_array(inputs, names, answers, task, input_rules)
        inputs = describe(named(inputs, names), hints=Hints(rules=input_rules))
    table = with_group(with_weight(with_targets(inputs, []), weight), group)
    table = without_subjects(table, [answer.cells for answer in answers])
    for column in table.columns:
        if len(table.names("input")) > 1 and any(_same(table.frame[column.name], cells) for cells in given):
            table = table.with_column(replace(column, role="ignored", why="it is the target itself"))
    table = replace(table, notes=(*table.notes, *(note for answer in answers for note in answer.notes)))
    return _with_inputs(table, answers, task, data, rules)


def dataset_from_table(table: Table, task: Task | None = None) -> Dataset:
    return _with_inputs(table, _answers_in(table), task or table.task, table, Rules())


def _from_one_table(
    data: Source,
    target: str | Sequence[str] | None,
    task: Task | None,
    rules: Rules,
    weight: str | None,
    group: str | None,
) -> Dataset:
    if not has_names(data):
        raise StudioError("An array has no target column. Give the targets too: train(x, y).")
    if isinstance(data, Table) and rules.off:
        raise StudioError("This table has been read already. Give 'literal' to read_table or open_table.")
    table = with_weight(as_table(data, hints=Hints(rules=rules)), weight)
    if target is not None:
        table = with_targets(table, [str(name) for name in np.atleast_1d(np.array(target, object))])
    table = with_group(table, group)
    answers, task = _answers_in(table), task or table.task
    if task == "classification" and not isinstance(data, str | PathLike | Table):
        frame = as_frame(data)
        answers = [_as_given(answer, frame[answer.cells.name]) for answer in answers]
    return _with_inputs(table, answers, task, data, rules)


def _as_given(answer: TypedColumn, given: pl.Series) -> TypedColumn:
    """A caller's own labels come back exactly as they were given, padding and all, unless some had to be cleaned."""
    joined = given.drop_nulls().n_unique() > answer.cells.drop_nulls().n_unique()
    cleaned = answer.column_format.missing or (joined and answer.kind == "category")
    return answer if cleaned else replace(answer, cells=given)


def _answers_in(table: Table) -> list[TypedColumn]:
    if not len(table):
        raise StudioError(f"{table.name} has no rows to learn from.")
    if not (columns := [column for column in table.columns if column.role == "target"]):
        raise StudioError(f"Choose the column of {table.name} to predict.")
    return [
        TypedColumn(table.frame[column.name], column.kind, column_format=column.column_format) for column in columns
    ]


def _same(one: pl.Series, other: pl.Series) -> bool:
    return all(spelling(one[:rows]).equals(spelling(other[:rows])) for rows in (20, None))


def _from_array(inputs: Array, names: list[str], answers: list[TypedColumn], task: Task, rules: Rules) -> Dataset:
    rules.check_columns(names)
    target, truth, rows, notes = answered(answers, task)
    values = inputs if len(rows) == len(inputs) else inputs[rows]
    low, high = (end.tolist() for end in extremes(values))
    searched = [i for i, name in enumerate(names) if not rules.off or "missing-codes" not in rules.off_for(name)]
    codes = find_codes(((i, low[i], high[i]) for i in searched), lambda i: values[:, i])
    fields = [Field(name) for name in names]
    for i, own in codes.items():
        fields[i] = Field(names[i], column_format=ColumnFormat(missing=own))
        notes.append(codes_note(names[i], own, int(np.isin(values[:, i], own).sum())))
    notes = [*public_notes(note for answer in answers for note in answer.notes), *notes]
    return Dataset(tuple(fields), blank_codes(values, codes), target, truth, rows, notes=tuple(notes))


def _with_inputs(table: Table, answers: list[TypedColumn], task: Task, source: Source, rules: Rules) -> Dataset:
    """`source` is what the table was made from. A file's subtotals were skipped as it was read, but not a frame's."""
    notes, kept = public_notes(table.notes), np.ones(len(table), bool)
    unsearched = rules.applies("subtotals") and not isinstance(source, str | PathLike | Table)
    if unsearched and (subtotals := subtotal_rows([*table.frame, *(answer.cells for answer in answers)])):
        kept[subtotals] = False
        notes.append(subtotals_note("row", [row + 1 for row in subtotals]))
    if (weights := row_weights_in(table)) is not None:
        kept &= weights > 0
        notes.append(
            Note(
                "row-weights",
                f"Each row counts by its '{table.names('weight')[0]}' in training, and alike in the score.",
            )
        )
    if not kept.all():
        answers = [replace(answer, cells=answer.cells.filter(kept)) for answer in answers]
    target, truth, answered_rows, target_notes = answered(answers, task)
    rows = np.flatnonzero(kept)[answered_rows]
    used = table if len(rows) == len(table) else replace(table, frame=table.frame[rows])
    fields = tuple(Field.of(column, used.frame[column.name]) for column in table.columns if column.role == "input")
    offered = tuple(column.name for column in table.columns if column.role != "target")
    notes += (
        Note("ignored-column", f"'{c.name}' is ignored: {c.why}.")
        for c in table.columns
        if c.role == "ignored" and c.why
    )
    notes += target_notes
    weights = None if weights is None else weights[rows]
    return Dataset(fields, values_of(used, fields), target, truth, rows, offered, tuple(notes), weights, table)


def row_weights_in(table: Table) -> Array | None:
    """The numbers of the column whose role is `weight`, if there is one. An empty cell weighs 1."""
    if not (names := table.names("weight")):
        return None
    cells = table.frame[names[0]]
    if not cells.dtype.is_numeric() or (cells < 0).any():
        raise StudioError(f"The weights in '{cells.name}' must be numbers of at least 0.")
    return cells.cast(pl.Float64).fill_null(1).to_numpy()
