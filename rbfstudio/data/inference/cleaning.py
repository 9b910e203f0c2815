"""Cleaning training data: codes and labels for a missing value become null, and spellings of one label are merged."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import polars as pl

from rbfstudio.data.inference.kinds import MAX_CATEGORIES, convert_cells
from rbfstudio.data.inference.labels import find_missing_labels, find_spelling_variants, ignores_case
from rbfstudio.data.inference.missing_codes import find_missing_codes, make_missing_codes_note
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, name_key
from rbfstudio.errors import counted, listed, quoted


@dataclass(frozen=True)
class TypedColumn:
    """A column whose cells have been converted to its kind, with its format and the notes from converting it."""

    cells: pl.Series
    kind: Kind
    notes: tuple[Note, ...] = ()
    column_format: ColumnFormat = DEFAULT_FORMAT


def clean_columns(columns: Sequence[TypedColumn], declared: Collection[str] = ()) -> list[TypedColumn]:
    """Replace every kind of missing value by null, and give each label one spelling.

    The categories that are named in `declared` keep their labels as they are.
    """
    result = [
        _clean_labels(column) if column.kind == "category" and column.cells.name not in declared else column
        for column in columns
    ]
    column_ranges = (
        (i, cast(float, column.cells.min()), cast(float, column.cells.max()))
        for i, column in enumerate(columns)
        if column.kind == "number" and column.cells.count() and "missing-codes" not in column.column_format.literal
    )
    codes_by_column = find_missing_codes(column_ranges, lambda i: columns[i].cells.cast(pl.Float64).to_numpy())
    for i, codes in codes_by_column.items():
        column = columns[i]
        cells = replace_codes_with_null(column.cells, codes)
        note = make_missing_codes_note(cells.name, codes, column.cells.count() - cells.count())
        result[i] = TypedColumn(cells, "number", (*column.notes, note), replace(column.column_format, missing=codes))
    return result


def replace_codes_with_null(numbers: pl.Series, codes: Sequence[float]) -> pl.Series:
    """Replace these codes for a missing value by null."""
    if not codes:
        return numbers
    return numbers.set(numbers.cast(pl.Float64).is_in(list(map(float, codes))).fill_null(False), None)


def _clean_labels(column: TypedColumn) -> TypedColumn:
    """Apply the rules `missing-labels` and `spellings` to a category, and note what they changed."""
    cells = column.cells
    if cells.dtype != pl.String:
        return column
    name, notes = cells.name, list(column.notes)
    counts: dict[str, int] = dict(cells.alias("label").drop_nulls().value_counts().iter_rows())
    replacements: dict[str, str | None] = {}
    if "missing-labels" not in column.column_format.literal and (missing := find_missing_labels(counts)):
        missing_count = 0
        for label in missing:
            replacements[label] = None
            missing_count += counts.pop(label)
        text = (
            f"In column '{name}', {quoted(missing)} was read as a missing value, in {counted(missing_count, 'cell')}."
        )
        notes.append(Note("missing-labels", text, column=name))
    if "spellings" not in column.column_format.literal and (variants := find_spelling_variants(counts)):
        replacements |= variants
        summary = f"In column '{name}', labels that differ only in letter case or spaces were joined"
        pairs = listed(f"'{label}' with '{usual}'" for label, usual in variants.items())
        notes.append(Note("spellings", f"{summary}: {pairs}.", f"{summary}.", column=name))
    notes += _report_similar_labels(name, counts.keys() - replacements.keys())
    if replacements:
        cells = convert_cells(cells.replace(replacements), "category")
    return replace(column, cells=cells, notes=tuple(notes))


def _report_similar_labels(name: str, labels: Collection[str]) -> Iterator[Note]:
    """Yield a note if some labels differ only in letter case, spaces, Unicode form or a final full stop."""
    groups: dict[str, list[str]] = {}
    for label in filter(ignores_case, sorted(labels)[:MAX_CATEGORIES]):
        key = name_key(unicodedata.normalize("NFKC", label)).rstrip(".")
        groups.setdefault(key, []).append(label)
    similar = [group for key, group in groups.items() if len(group) > 1 and len(key) > 1]
    if similar:
        summary = f"Column '{name}' has labels that are nearly the same, and were kept apart"
        yield Note("similar-labels", f"{summary}: {quoted(similar[0])}.", f"{summary}.")
