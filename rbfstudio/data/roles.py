"""What each column is for, and whether the target asks for classes or numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from rbfstudio.data.kinds import convert
from rbfstudio.data.table import Column, Kind, Table
from rbfstudio.plugin.types import Task


def describe(frame: pl.DataFrame, name: str = "table", kinds: Mapping[str, Kind] | None = None) -> Table:
    """`frame` as a table, with its kinds, roles, target and task guessed."""
    columns = tuple(
        Column(c.name, (kinds or {}).get(c.name, "number" if c.dtype.is_numeric() else "category"), "input")
        for c in frame
    )
    frame = pl.DataFrame([convert(frame[c.name], c.kind) for c in columns])
    return with_targets(Table(frame, columns, "regression", name), frame.columns[-1:])


def with_targets(table: Table, names: Sequence[str]) -> Table:
    """The table with these columns as its targets, and the task guessed again."""
    chosen = [table.column(name).name for name in names]
    columns = tuple(
        replace(c, role="target" if c.name in chosen else "input" if c.role == "target" else c.role)
        for c in table.columns
    )
    task = guess_task(table.frame[chosen[0]]) if len(chosen) == 1 else "regression"
    return replace(table, columns=columns, task=task)


def guess_task(cells: pl.Series) -> Task:
    """Labels and integer class codes are classes; measurements and counts are not."""
    codes = cells.dtype.is_integer() and cells.n_unique() <= 10
    return "regression" if cells.dtype.is_numeric() and not codes else "classification"
