"""What is to be predicted, and the true answers of the rows that have one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, refuse_infinity, spelling
from rbfstudio.data.inference.cleaning import TypedColumn, cleaned
from rbfstudio.data.inference.kinds import convert, is_gap, simplified
from rbfstudio.data.inference.rules import Rules, switch_for
from rbfstudio.data.inference.type_inference import Hints, settle
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, known
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array

MAX_CLASSES = 1000


@dataclass(frozen=True)
class Target:
    """What is predicted: one column of classes, or columns of numbers. `labels` are the sorted classes, as given."""

    names: tuple[str, ...]
    labels: tuple[str | float | bool, ...] = ()
    column_formats: tuple[ColumnFormat, ...] = field(default=(), compare=False)

    @property
    def task(self) -> Task:
        return "classification" if self.labels else "regression"

    @cached
    def classes(self) -> Array:
        return np.array(self.labels)

    @cached
    def fields(self) -> tuple[Field, ...]:
        column_formats = self.column_formats or (DEFAULT_FORMAT,) * len(self.names)
        if self.labels:
            return (Field(self.names[0], "category", tuple(spelling(pl.Series(self.labels))), column_formats[0]),)
        return tuple(
            Field(name, column_format=column_format)
            for name, column_format in zip(self.names, column_formats, strict=True)
        )

    @property
    def kinds(self) -> dict[str, Kind]:
        return {field.name: known(field.kind, field.column_format) for field in self.fields}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The name of each of the network's outputs."""
        return self.fields[0].levels if self.labels else self.names


def clean_answers(cells: pl.Series, task: Task | None, rules: Rules) -> TypedColumn:
    """Clean a target that was given apart from the inputs, as one in a table would be."""
    column_format = ColumnFormat(literal=rules.off_for(cells.name))
    if cells.dtype != pl.String:
        return cleaned(
            [TypedColumn(cells, "number" if cells.dtype.is_numeric() else "category", column_format=column_format)]
        )[0]
    if task != "classification":
        (read,) = settle(cells.to_frame(), "y", {}, Hints(rules=Rules.without(column_format.literal)))
        reinterpreted = any(map(switch_for, read.notes))
        if read.kind == "number" and reinterpreted:
            return read
    return cleaned([TypedColumn(cells, "category", column_format=column_format)])[0]


def answered(answers: Sequence[TypedColumn], task: Task) -> tuple[Target, Array, Array, list[Note]]:
    """The target, the truth of the rows that have one, those rows, and notes."""
    if task == "classification":
        columns = [_labels(answer.cells) for answer in answers]
        target = _classes(columns)
    else:
        columns = [_numbers(answer.cells) for answer in answers]
        target = Target(tuple(cells.name for cells in columns))
    truth = np.column_stack([field.numbers(cells) for field, cells in zip(target.fields, columns, strict=True)])
    rows, notes = np.arange(len(truth)), []
    if not abs(truth).sum() < 1e150:
        refuse_infinity(truth, target.names)
        rows = np.flatnonzero(~np.isnan(truth).any(axis=1))
        notes.append(
            Note(
                "missing-targets", f"Left out {counted(len(truth) - len(rows), 'row')} with no {quoted(target.names)}."
            )
        )
        truth = truth[rows]
    if len(rows) < 2:
        raise StudioError(f"Training needs at least 2 rows that have {quoted(target.names)}, and got {len(rows)}.")
    column_formats = [answer.column_format for answer in answers]
    if task == "classification":
        truth = truth[:, 0].astype(np.intp)
        if lone := [name for name, rows in zip(target.outputs, np.bincount(truth), strict=True) if rows == 1]:
            notes.append(
                Note(
                    "single-row-class",
                    f"There is only one row of {quoted(lone)}: too few to learn a class from, or to score it.",
                )
            )
    else:
        column_formats = [
            column_format.beside(typical)
            for column_format, typical in zip(column_formats, truth.mean(axis=0), strict=True)
        ]
    return replace(target, column_formats=tuple(column_formats)), truth, rows, notes


def _classes(answers: list[pl.Series]) -> Target:
    cells, *others = answers
    if others:
        raise StudioError("Classification takes one target column. Several can be predicted only as numbers.")
    labels = cells.drop_nulls().unique().sort()
    if len(labels) < 2:
        found = f"only {quoted(labels)}" if len(labels) else "nothing"
        raise StudioError(f"Classification needs at least two classes, but '{cells.name}' holds {found}.")
    if len(labels) > MAX_CLASSES:
        raise StudioError(
            f"'{cells.name}' has {len(labels):,} different values, and classification takes at most "
            f"{MAX_CLASSES:,}. Choose another target, or regression if it is a quantity."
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
