"""Telling apart the forms in which a caller may give rows, and converting those with column names to a Table."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, is_categorical
from rbfstudio.data.inference.roles import infer_table, make_input_table
from rbfstudio.data.inference.type_inference import ParsingHints, infer_types
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import warn

Source = Any
"""A path, a Table, a polars or pandas frame, a mapping of columns, a list of mappings, or a 2-D array or list."""


def has_column_names(source: Source) -> bool:
    """Return whether the source names its columns, which all do except a 2-D array or list."""
    if isinstance(source, np.ndarray):
        return False
    is_records = isinstance(source, list | tuple) and bool(source) and isinstance(source[0], Mapping)
    return is_records or isinstance(source, str | os.PathLike | Table | Mapping) or hasattr(source, "columns")


@fork_safe
def as_table(source: Source, kinds: Mapping[str, Kind] | None = None, hints: ParsingHints | None = None) -> Table:
    """Convert a source with column names to a Table.

    Parameters
    ----------
    source
        Any source for which `has_column_names` is true. A Table is returned as it is.
    kinds
        For rows that a trained model will read, the kinds of its columns. Those are not guessed again.
    hints
        How to interpret the cells. For a path, only the rules are used.
    """
    if isinstance(source, Table):
        return source
    hints = hints or ParsingHints()
    if isinstance(source, str | os.PathLike):
        return read_table(source, kinds=kinds, literal=hints.rules.switches, as_given=kinds is not None)
    frame = as_frame(source, kinds)
    declared: dict[str, Kind] = {
        name: "category"
        for name, cells in zip(frame.columns, _get_original_columns(source), strict=False)
        if is_categorical(cells)
    }
    hints = replace(hints, declared=declared, as_given=kinds is not None)
    if kinds is None:
        return infer_table(frame, kinds=declared, hints=hints)
    return make_input_table(infer_types(frame, "table", declared | dict(kinds), hints), "table")


def _get_original_columns(source: Source) -> Iterable[Any]:
    """Return the source's columns with their own dtypes. A list of mappings has none."""
    if isinstance(source, pl.DataFrame):
        return source.get_columns()
    if hasattr(source, "items"):
        return dict(source.items()).values()
    return ()


def read_new_rows(source: Source, kinds: Mapping[str, Kind]) -> Table:
    """Convert rows for a trained model to a Table, and warn of anything that reading skipped or reinterpreted."""
    return source if isinstance(source, Table) else warn_about_notes(as_table(source, kinds))


def warn_about_notes(table: Table) -> Table:
    """Issue each of the table's notes as a warning, and return the table."""
    for note in table.notes:
        warn(note)
    return table
