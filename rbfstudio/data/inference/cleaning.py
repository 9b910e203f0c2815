"""Cleaning the columns that a model is to learn from: codes and labels for missing values, and spellings."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import polars as pl

from rbfstudio.data.inference.kinds import MAX_CATEGORIES, convert
from rbfstudio.data.inference.labels import ignores_case, merged_spellings, missing_labels
from rbfstudio.data.inference.missing_codes import codes_note, find_codes
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, name_key
from rbfstudio.errors import counted, listed, quoted


@dataclass(frozen=True)
class TypedColumn:
    """One column as its kind."""

    cells: pl.Series
    kind: Kind
    notes: tuple[Note, ...] = ()
    column_format: ColumnFormat = DEFAULT_FORMAT


def cleaned(columns: Sequence[TypedColumn], declared: Collection[str] = ()) -> list[TypedColumn]:
    """The columns with null for every missing value, and one spelling for each label that is not `declared`."""
    result = [
        _with_clean_labels(column) if column.kind == "category" and column.cells.name not in declared else column
        for column in columns
    ]
    extremes = (
        (i, cast(float, column.cells.min()), cast(float, column.cells.max()))
        for i, column in enumerate(columns)
        if column.kind == "number" and column.cells.count() and "missing-codes" not in column.column_format.literal
    )
    for i, codes in find_codes(extremes, lambda i: columns[i].cells.cast(pl.Float64).to_numpy()).items():
        column = columns[i]
        cells = without_codes(column.cells, codes)
        note = codes_note(cells.name, codes, column.cells.count() - cells.count())
        result[i] = TypedColumn(cells, "number", (*column.notes, note), replace(column.column_format, missing=codes))
    return result


def without_codes(numbers: pl.Series, codes: Sequence[float]) -> pl.Series:
    """The numbers with null in place of these codes for a missing value."""
    if not codes:
        return numbers
    return numbers.set(numbers.cast(pl.Float64).is_in(list(map(float, codes))).fill_null(False), None)


def _with_clean_labels(column: TypedColumn) -> TypedColumn:
    cells, name, notes = column.cells, column.cells.name, list(column.notes)
    if cells.dtype != pl.String:
        return column
    counts: dict[str, int] = dict(cells.alias("label").drop_nulls().value_counts().iter_rows())
    changes: dict[str, str | None] = {}
    if "missing-labels" not in column.column_format.literal and (missing := missing_labels(counts)):
        changes |= dict.fromkeys(missing)
        size = counted(sum(counts.pop(label) for label in missing), "cell")
        text = f"In column '{name}', {quoted(missing)} was read as a missing value, in {size}."
        notes.append(Note("missing-labels", text, column=name))
    if "spellings" not in column.column_format.literal and (merged := merged_spellings(counts)):
        changes |= merged
        fact = f"In column '{name}', labels that differ only in letter case or spaces were joined"
        pairs = listed(f"'{label}' with '{usual}'" for label, usual in merged.items())
        notes.append(Note("spellings", f"{fact}: {pairs}.", f"{fact}.", column=name))
    notes += _near_twins(name, counts.keys() - changes.keys())
    if changes:
        cells = convert(cells.replace(changes), "category")
    return replace(column, cells=cells, notes=tuple(notes))


def _near_twins(name: str, labels: Collection[str]) -> Iterator[Note]:
    spellings: dict[str, list[str]] = {}
    for label in filter(ignores_case, sorted(labels)[:MAX_CATEGORIES]):
        spellings.setdefault(name_key(unicodedata.normalize("NFKC", label)).rstrip("."), []).append(label)
    if alike := [twins for key, twins in spellings.items() if len(twins) > 1 and len(key) > 1]:
        fact = f"Column '{name}' has labels that are nearly the same, and were kept apart"
        yield Note("similar-labels", f"{fact}: {quoted(alike[0])}.", f"{fact}.")
