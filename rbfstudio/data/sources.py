"""The many forms in which a caller may hand over rows, brought down to two: a Table or an array of numbers."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_frame, is_categorical
from rbfstudio.data.inference.roles import all_inputs, describe
from rbfstudio.data.inference.type_inference import Hints, settle
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import warn

Source = Any
"""A path, a Table, a polars or pandas frame, a mapping of columns, a list of mappings, or a 2-D array or list."""


def has_names(source: Source) -> bool:
    if isinstance(source, np.ndarray):
        return False
    records = isinstance(source, list | tuple) and bool(source) and isinstance(source[0], Mapping)
    return records or isinstance(source, str | os.PathLike | Table | Mapping) or hasattr(source, "columns")


@fork_safe
def as_table(source: Source, kinds: Mapping[str, Kind] | None = None, hints: Hints | None = None) -> Table:
    """A source that `has_names`, as a Table. `kinds` are those of a model's columns, which are not guessed afresh."""
    if isinstance(source, Table):
        return source
    hints = hints or Hints()
    if isinstance(source, str | os.PathLike):
        return read_table(source, kinds=kinds, literal=hints.rules.switches, as_given=kinds is not None)
    frame = as_frame(source, kinds)
    columns = (
        source.get_columns() if isinstance(source, pl.DataFrame) else dict(getattr(source, "items", dict)()).values()
    )
    declared: dict[str, Kind] = {
        n: "category" for n, cells in zip(frame.columns, columns, strict=False) if is_categorical(cells)
    }
    hints = replace(hints, declared=declared, as_given=kinds is not None)
    if kinds is None:
        return describe(frame, kinds=declared, hints=hints)
    return all_inputs(settle(frame, "table", declared | dict(kinds), hints), "table")


def new_rows(source: Source, kinds: Mapping[str, Kind]) -> Table:
    """As `as_table`, for rows that a trained model is given: what reading them mended becomes a warning."""
    return source if isinstance(source, Table) else warned_of(as_table(source, kinds))


def warned_of(table: Table) -> Table:
    """The table, with each of its notes given as a warning."""
    for note in table.notes:
        warn(note)
    return table
