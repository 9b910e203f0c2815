"""The target of a model, and the conversion of target columns to class indices or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rbfstudio.data.fields import MAX_MAGNITUDE, Field, cells_to_text, check_no_infinity
from rbfstudio.data.inference.cleaning import TypedColumn, clean_columns
from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker, simplify_dtype
from rbfstudio.data.inference.rules import Rules, switch_for
from rbfstudio.data.inference.type_inference import ParsingHints, infer_types
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, attach_format
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

MAX_CLASSES = 1000
"""Classification is refused for a target with more distinct values than this."""


@dataclass(frozen=True)
class Target:
    """What a model predicts: one column of classes, or one or more columns of numbers.

    Attributes
    ----------
    names
        The names of the target columns.
    labels
        The sorted classes, with the types that the user gave them. It is empty for regression.
    column_formats
        How the training table wrote each column.
    """

    names: tuple[str, ...]
    labels: tuple[str | int | float | bool, ...] = ()
    column_formats: tuple[ColumnFormat, ...] = field(default=(), compare=False)

    @property
    def task(self) -> Task:
        """Classification if there are labels, and otherwise regression."""
        return "classification" if self.labels else "regression"

    @cached
    def classes(self) -> Array:
        """The labels as an array."""
        return np.array(self.labels)

    @cached
    def fields(self) -> tuple[Field, ...]:
        """A field for each target column, which converts its cells to numbers."""
        column_formats = self.column_formats or (DEFAULT_FORMAT,) * len(self.names)
        if self.labels:
            levels = tuple(cells_to_text(pl.Series(self.labels)))
            return (Field(self.names[0], "category", levels, column_formats[0]),)
        return tuple(
            Field(name, column_format=column_format)
            for name, column_format in zip(self.names, column_formats, strict=True)
        )

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kind and format with which to read each target column of new rows, by name."""
        return {field.name: attach_format(field.kind, field.column_format) for field in self.fields}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The name of each of the network's outputs."""
        return self.fields[0].levels if self.labels else self.names


def clean_target_column(cells: pl.Series, task: Task | None, rules: Rules) -> TypedColumn:
    """Clean a target that was given separately from the inputs, in the same way as a column of a table."""
    column_format = ColumnFormat(literal=rules.disabled_for(cells.name))
    if cells.dtype == pl.String and task != "classification":
        (parsed,) = infer_types(
            cells.to_frame(), "y", {}, ParsingHints(rules=Rules.from_switches(column_format.literal))
        )
        was_reinterpreted = any(map(switch_for, parsed.notes))
        if parsed.kind == "number" and was_reinterpreted:
            return parsed
    kind: Kind = "number" if cells.dtype.is_numeric() else "category"
    return clean_columns([TypedColumn(cells, kind, column_format=column_format)])[0]


def encode_targets(target_columns: Sequence[TypedColumn], task: Task) -> tuple[Target, Array, Array, list[Note]]:
    """Convert the target columns to numbers, leaving out the rows where a target is missing.

    Returns
    -------
    target
        The description of the target.
    y_true
        For classification, indices into the labels, (rows,). For regression, the targets, (rows, targets).
    rows
        The indices of the rows that were kept.
    notes
        Notes on the rows that were left out, and on classes with only one row.
    """
    if task == "classification":
        columns = [_to_labels(column.cells) for column in target_columns]
        target = _make_class_target(columns)
    else:
        columns = [_to_numbers(column.cells) for column in target_columns]
        target = Target(tuple(cells.name for cells in columns))
    y_true = np.column_stack([field.to_numbers(cells) for field, cells in zip(target.fields, columns, strict=True)])
    rows = np.arange(len(y_true))
    notes = []
    is_complete_and_bounded = abs(y_true).sum() < MAX_MAGNITUDE  # A NaN makes the comparison false.
    if not is_complete_and_bounded:
        check_no_infinity(y_true, target.names)
        rows = np.flatnonzero(~np.isnan(y_true).any(axis=1))
        dropped = counted(len(y_true) - len(rows), "row")
        notes.append(Note("missing-targets", f"Left out {dropped} with no {quoted(target.names)}."))
        y_true = y_true[rows]
    if len(rows) < 2:
        raise StudioError(f"Training needs at least 2 rows that have {quoted(target.names)}, and got {len(rows)}.")

    column_formats = [column.column_format for column in target_columns]
    if task == "classification":
        y_true = y_true[:, 0].astype(np.intp)
        singletons = [name for name, count in zip(target.outputs, np.bincount(y_true), strict=True) if count == 1]
        if singletons:
            text = f"There is only one row of {quoted(singletons)}: too few to learn a class from, or to score it."
            notes.append(Note("single-row-class", text))
    else:
        column_formats = [
            column_format.adapt_to_scale(typical)
            for column_format, typical in zip(column_formats, y_true.mean(axis=0), strict=True)
        ]
    return replace(target, column_formats=tuple(column_formats)), y_true, rows, notes


def _make_class_target(columns: list[pl.Series]) -> Target:
    """Make the target for classification, or raise an error if the columns do not suit it."""
    cells, *others = columns
    if others:
        raise StudioError("Classification takes one target column. Several can be predicted only as numbers.")
    labels = cells.drop_nulls().unique().sort()
    if len(labels) < 2:
        content = f"only {quoted(labels)}" if len(labels) else "nothing"
        raise StudioError(f"Classification needs at least two classes, but '{cells.name}' holds {content}.")
    if len(labels) > MAX_CLASSES:
        raise StudioError(
            f"'{cells.name}' has {len(labels):,} different values, and classification takes at most "
            f"{MAX_CLASSES:,}. Choose another target, or regression if it is a quantity."
        )
    return Target((cells.name,), tuple(labels))


def _to_labels(cells: pl.Series) -> pl.Series:
    """Convert class labels to numbers, booleans or strings, with null for NaN and for blank text."""
    if cells.dtype.is_float():
        return cells.cast(pl.Float64).fill_nan(None)
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells
    texts = cells_to_text(simplify_dtype(cells))
    return texts.set(texts.str.strip_chars().eq_missing(""), None)


def _to_numbers(cells: pl.Series) -> pl.Series:
    """Convert a regression target to numbers, or raise an error if a cell is neither a number nor missing."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    numbers = convert_cells(cells_to_text(cells), "number")
    unparsed = cells_to_text(cells).filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
    if words := [text for text in unparsed if not is_missing_marker(text)]:
        raise StudioError(f"Regression needs numbers, but '{cells.name}' holds {quoted(words, 3)}.")
    return numbers
