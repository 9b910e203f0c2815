"""Entering the results of an experiment's runs. Each edit returns a new table."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from rbfstudio.data.table import Table
from rbfstudio.explore.experiments.runs import mark_failed
from rbfstudio.project.edits import Rows, set_cells


def set_results(table: Table, rows: Rows, name: str, texts: Sequence[str | None] | pl.Series) -> Table:
    """Do as `set_cells` does, but let the word "failed" in a numeric target mark its run as failed."""
    column, typed = table.column(name), pl.Series(texts, dtype=pl.String)
    if (column.role, column.kind) != ("target", "number"):
        return set_cells(table, rows, name, typed)
    has_failed = typed.str.contains(r"(?i)^\s*fail(ed|ure)?\s*$").fill_null(False)
    table = set_cells(table, rows, name, typed.set(has_failed, None))
    failed_rows = np.asarray(rows)[np.broadcast_to(has_failed.to_numpy(), len(rows))]
    return mark_failed(table, failed_rows) if len(failed_rows) else table


def discard_results(table: Table, rows: Rows) -> Table:
    """Mark runs as failed, and empty their targets, so that nothing is learned from those."""
    for name in table.names("target"):
        table = set_cells(table, rows, name, [None])
    return mark_failed(table, rows) if len(rows) else table


def find_next_result(table: Table, row: int, column: int, failed: Collection[int]) -> tuple[int, int] | None:
    """Return the row and column of the next empty result after this one, passing over the runs that have failed.

    If this result is empty too, its own run has just failed. For a cell that is not a result, there is no next.
    """
    targets = [i for i, each in enumerate(table.columns) if each.role == "target"]
    if column not in targets:
        return None
    is_empty = table.frame[:, targets].select(pl.all().is_null()).to_numpy(writable=True)
    is_empty[row, : len(targets) if table.frame[row, column] is None else targets.index(column) + 1] = False
    is_empty[[each for each in failed if each != row and each < len(table)]] = False
    places = np.argwhere(is_empty[row:])
    return (row + int(places[0, 0]), targets[places[0, 1]]) if len(places) else None
