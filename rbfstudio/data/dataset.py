"""The training data: the rows' inputs as numbers, and their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, cells_to_text, extract_values
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, as_matrix, as_target_columns, is_categorical, matrix_to_frame
from rbfstudio.data.inference.cleaning import TypedColumn
from rbfstudio.data.inference.missing_codes import find_missing_codes, make_missing_codes_note, replace_codes_with_nan
from rbfstudio.data.inference.roles import (
    guess_task,
    ignore_subjects,
    infer_table,
    with_group,
    with_targets,
    with_weight,
)
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.inference.subtotals import find_subtotal_rows, make_subtotals_note
from rbfstudio.data.inference.type_inference import ParsingHints
from rbfstudio.data.notes import Note, public_notes
from rbfstudio.data.ranges import compute_min_max
from rbfstudio.data.sources import Source, as_table, has_column_names
from rbfstudio.data.table import ColumnFormat, Table
from rbfstudio.data.targets import Target, clean_target_column, encode_targets
from rbfstudio.data.weights import Weight, mark_complete_rows, read_row_weights, read_weight_array
from rbfstudio.errors import StudioError, counted
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

_MIN_SAMPLED_PER_CLASS = 100
"""A random sample takes about this many rows of a rare class, or all that it has, so that no class is lost."""

_QUICK_CHECK_ROWS = 20
"""Two columns that differ nearly always do so in their first rows, so those are compared first."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows to train on, as numbers that are not yet scaled or one-hot encoded.

    Attributes
    ----------
    fields
        The input columns.
    values
        The inputs, (rows, fields), with NaN for a missing value.
    target
        The names of the target columns, and the class labels if there are any.
    y_true
        For classification, indices into the labels, (rows,). For regression, the targets, (rows, targets).
    rows
        Each row's index in `table`.
    offered
        The names of all the table's columns except the targets. It is empty if the inputs were an array.
    notes
        What was skipped or reinterpreted. They quote no cell, because they are saved in the model.
    weights
        The row weights, (rows,), all above 0, or None if all rows count equally.
    table
        The table that the rows come from, or None if the inputs were an array of numbers.
    """

    fields: tuple[Field, ...]
    values: Array
    target: Target
    y_true: Array
    rows: Array
    offered: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    weights: Array | None = None
    table: Table | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, indices: Array) -> "Dataset":
        """Return the subset of rows that an array of indices, or a boolean mask, selects."""
        weights = None if self.weights is None else self.weights[indices]
        return replace(
            self, values=self.values[indices], y_true=self.y_true[indices], rows=self.rows[indices], weights=weights
        )

    def sample_indices(self, max_rows: int, seed: int) -> Array | None:
        """Draw the indices of about `max_rows` random rows, oversampling rare classes.

        Return None if the dataset has no more than `max_rows` rows, so that no sample is needed.
        """
        if len(self) <= max_rows:
            return None
        class_sizes = np.bincount(self.y_true) if self.target.labels else np.array([len(self)])
        min_probabilities = _MIN_SAMPLED_PER_CLASS / np.maximum(class_sizes, 1)
        probabilities = np.maximum(max_rows / len(self), min_probabilities).astype(np.float32)
        if self.target.labels:
            probabilities = probabilities[self.y_true]
        draws = np.random.default_rng(seed).random(len(self), np.float32)
        return np.flatnonzero(draws < probabilities)

    def to_target_matrix(self) -> Array:
        """Return the desired outputs of the network, (rows, outputs). Classes are one-hot encoded."""
        return np.eye(len(self.target.labels))[self.y_true] if self.target.labels else self.y_true

    @property
    def baseline(self) -> Array:
        """The best constant prediction: the most frequent class, or each target's mean, by weight."""
        if self.target.labels:
            return np.asarray(np.bincount(self.y_true, self.weights).argmax())
        return np.asarray(np.average(self.y_true, axis=0, weights=self.weights))


@fork_safe
def make_dataset(
    data: Source,
    y: Source,
    target: str | Sequence[str] | None,
    task: Task | None,
    rules: Rules | None = None,
    weight: Weight = None,
    group: str | None = None,
) -> Dataset:
    """Build a dataset from a table that includes its target, or from inputs and a separate `y`.

    Parameters
    ----------
    data
        A path, a table, a frame or an array.
    y
        The targets, or None if they are columns of `data`.
    target
        The name or names of the target columns in `data`. None leaves them to be guessed.
    task
        Classification or regression. None leaves it to be guessed.
    rules
        The rules for interpreting cells. By default all are on.
    weight
        The name of a column of row weights, or one weight for each row.
    group
        The name of a column that only groups the rows for cross-validation, and so is not an input.

    Returns
    -------
    The rows to train on. Subtotals, and rows with a missing target or a weight of 0, are left out.
    """
    rules = rules or Rules()
    if y is None:
        return _from_one_table(data, target, task, rules, weight, group)
    if target is not None or isinstance(y, str):
        raise StudioError("Give either the targets themselves, as y, or their column's name, as target=.")

    raw_targets = as_target_columns(y)
    target_columns = [
        TypedColumn(cells, "category") if is_categorical(y) else clean_target_column(cells, task, rules)
        for cells in raw_targets
    ]
    input_rules = rules.without_columns([cells.name for cells in raw_targets])
    inputs = as_table(data, hints=ParsingHints(rules=input_rules)) if has_column_names(data) else as_matrix(data)
    if len(inputs) != len(raw_targets[0]):
        raise StudioError(f"There are {counted(len(inputs), 'row')} of inputs, but {len(raw_targets[0]):,} of targets.")
    task = task or _guess_task_from_y(y, target_columns)
    if not isinstance(inputs, Table):
        names = [f"x{i + 1}" for i in range(inputs.shape[1])]
        if isinstance(weight, str):
            raise StudioError(f"An array has no column '{weight}' of weights. Give the weights themselves.")
        if inputs.dtype != object:
            return _from_array(inputs, names, target_columns, task, input_rules, weight)
        inputs = infer_table(matrix_to_frame(inputs, names), hints=ParsingHints(rules=input_rules))

    table = with_targets(inputs, [])
    table = with_group(_with_weight_column(table, weight), group)
    table = ignore_subjects(table, [column.cells for column in target_columns])
    table = _ignore_copies_of_targets(table, raw_targets)
    target_notes = [note for column in target_columns for note in column.notes]
    table = replace(table, notes=(*table.notes, *target_notes))
    return _from_table_and_targets(table, target_columns, task, data, rules, weight)


def dataset_from_table(table: Table, task: Task | None = None) -> Dataset:
    """Build a dataset from a table whose columns already have their roles. The task defaults to the table's."""
    return _from_table_and_targets(table, _get_target_columns(table), task or table.task, table, Rules())


def _guess_task_from_y(y: Source, target_columns: list[TypedColumn]) -> Task:
    """Guess the task. A categorical `y` means classes, and several columns mean numbers."""
    if is_categorical(y):
        return "classification"
    if len(target_columns) != 1:
        return "regression"
    task, _ = guess_task(target_columns[0].cells)
    return task


def _ignore_copies_of_targets(table: Table, targets: list[pl.Series]) -> Table:
    """Ignore each column that equals one of the targets, unless only one input is left."""
    for column in table.columns:
        if len(table.names("input")) > 1 and any(_are_equal(table.frame[column.name], cells) for cells in targets):
            table = table.with_column(replace(column, role="ignored", why="it is the target itself"))
    return table


def _from_one_table(
    data: Source,
    target: str | Sequence[str] | None,
    task: Task | None,
    rules: Rules,
    weight: Weight,
    group: str | None,
) -> Dataset:
    """Build a dataset from a source that holds both the inputs and the targets."""
    if not has_column_names(data):
        raise StudioError("An array has no target column. Give the targets too: train(x, y).")
    if isinstance(data, Table) and rules.disabled:
        raise StudioError("This table has been read already. Give 'literal' to read_table or open_table.")
    table = _with_weight_column(as_table(data, hints=ParsingHints(rules=rules)), weight)
    if target is not None:
        table = with_targets(table, [str(name) for name in np.atleast_1d(np.array(target, object))])
    table = with_group(table, group)
    if isinstance(weight, str) and not table.names("weight"):
        raise StudioError(f"'{table.column(weight).name}' is given two roles. Choose one.")
    target_columns = _get_target_columns(table)
    task = task or table.task
    if task == "classification" and not isinstance(data, str | PathLike | Table):
        frame = as_frame(data)
        target_columns = [_restore_labels(column, frame[column.cells.name]) for column in target_columns]
    return _from_table_and_targets(table, target_columns, task, data, rules, weight)


def _with_weight_column(table: Table, weight: Weight) -> Table:
    """Give the role `weight` to the column that `weight` names, if it is a name."""
    return with_weight(table, weight) if isinstance(weight, str) else table


def _restore_labels(column: TypedColumn, original: pl.Series) -> TypedColumn:
    """Put back the caller's own labels, padding included, so that predictions match them exactly.

    The cleaned labels stay if cleaning merged some spellings or found a code for a missing value.
    """
    has_fewer_labels = original.drop_nulls().n_unique() > column.cells.drop_nulls().n_unique()
    if column.column_format.missing or (has_fewer_labels and column.kind == "category"):
        return column
    return replace(column, cells=original)


def _get_target_columns(table: Table) -> list[TypedColumn]:
    """Return the table's target columns, or raise an error if it has none or has no rows."""
    if not len(table):
        raise StudioError(f"{table.name} has no rows to learn from.")
    columns = [column for column in table.columns if column.role == "target"]
    if not columns:
        raise StudioError(f"Choose the column of {table.name} to predict.")
    return [
        TypedColumn(table.frame[column.name], column.kind, column_format=column.column_format) for column in columns
    ]


def _are_equal(first: pl.Series, second: pl.Series) -> bool:
    """Return whether two columns are equal when written as text."""
    return all(cells_to_text(first[:stop]).equals(cells_to_text(second[:stop])) for stop in (_QUICK_CHECK_ROWS, None))


def _from_array(
    inputs: Array, names: list[str], target_columns: list[TypedColumn], task: Task, rules: Rules, weight: Weight
) -> Dataset:
    """Build a dataset from an array of numbers, without making a table of it."""
    rules.check_columns(names)
    weights = None if weight is None else read_weight_array(weight, _mark_rows_with_targets(target_columns))
    target, y_true, rows, notes = _encode_kept_targets(target_columns, task, np.ones(len(inputs), bool), weights)
    values = inputs if len(rows) == len(inputs) else inputs[rows]
    low, high = (end.tolist() for end in compute_min_max(values))
    searched = [
        i for i, name in enumerate(names) if not rules.disabled or "missing-codes" not in rules.disabled_for(name)
    ]
    codes_by_column = find_missing_codes(((i, low[i], high[i]) for i in searched), lambda i: values[:, i])
    fields = [Field(name) for name in names]
    for i, codes in codes_by_column.items():
        fields[i] = Field(names[i], column_format=ColumnFormat(missing=codes))
        notes.append(make_missing_codes_note(names[i], codes, int(np.isin(values[:, i], codes).sum())))
    notes = [*public_notes(note for column in target_columns for note in column.notes), *notes]
    values, weights = replace_codes_with_nan(values, codes_by_column), None if weights is None else weights[rows]
    return Dataset(tuple(fields), values, target, y_true, rows, notes=tuple(notes), weights=weights)


def _mark_rows_with_targets(target_columns: list[TypedColumn]) -> Array:
    return mark_complete_rows([column.cells for column in target_columns], len(target_columns[0].cells))


def _encode_kept_targets(
    target_columns: list[TypedColumn], task: Task, keep: Array, weights: Array | None
) -> tuple[Target, Array, Array, list[Note]]:
    """Do as `encode_targets` does, for only the rows that `keep` marks and whose weight is not 0."""
    notes = []
    if weights is not None:
        # A row with no target is kept here, to be counted among those that have none.
        is_weightless = keep & (weights == 0) & _mark_rows_with_targets(target_columns)
        if is_weightless.any():
            notes.append(Note("zero-weights", f"Left out {counted(int(is_weightless.sum()), 'row')} of weight 0."))
            keep = keep & ~is_weightless
    if keep.all():
        return encode_targets(target_columns, task)
    kept_columns = [replace(column, cells=column.cells.filter(keep)) for column in target_columns]
    target, y_true, rows, target_notes = encode_targets(kept_columns, task)
    return target, y_true, np.flatnonzero(keep)[rows], notes + target_notes


def _from_table_and_targets(
    table: Table, target_columns: list[TypedColumn], task: Task, source: Source, rules: Rules, weight: Weight = None
) -> Dataset:
    """Build a dataset from the input columns of `table`, which was made from `source`, and these targets."""
    notes = public_notes(table.notes)
    keep = np.ones(len(table), bool)
    # A file's subtotals were skipped as it was read, but a frame still has them.
    if rules.applies("subtotals") and not isinstance(source, str | PathLike | Table):
        subtotals = find_subtotal_rows([*table.frame, *(column.cells for column in target_columns)])
        if subtotals:
            keep[subtotals] = False
            notes.append(make_subtotals_note("row", [row + 1 for row in subtotals]))
    weights = None
    if weight is not None and not isinstance(weight, str):
        weights = read_weight_array(weight, keep & _mark_rows_with_targets(target_columns))
    elif names := table.names("weight"):
        weights = read_row_weights(table, keep & _mark_rows_with_targets(target_columns))
        notes.append(Note("row-weights", f"Rows are weighted by '{names[0]}', in training and in the score."))

    target, y_true, rows, target_notes = _encode_kept_targets(target_columns, task, keep, weights)
    subset = table if len(rows) == len(table) else replace(table, frame=table.frame[rows])
    fields = tuple(
        Field.from_column(column, subset.frame[column.name]) for column in table.columns if column.role == "input"
    )
    offered = tuple(column.name for column in table.columns if column.role != "target")
    for column in table.columns:
        if column.role == "ignored" and column.why:
            notes.append(Note("ignored-column", f"'{column.name}' is ignored: {column.why}."))
    notes += target_notes
    weights = None if weights is None else weights[rows]
    return Dataset(fields, extract_values(subset, fields), target, y_true, rows, offered, tuple(notes), weights, table)
