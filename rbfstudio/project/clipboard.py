"""Ranges of cells as the tab-separated text that spreadsheets copy and paste."""

import csv
import io
from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np
import polars as pl

from rbfstudio.data.table import Table, name_key
from rbfstudio.data.writers.formula_escaping import unescape_formulas
from rbfstudio.data.writers.tables import write_csv
from rbfstudio.errors import StudioError, warn
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits


def format_cells(frame: pl.DataFrame, names: bool) -> str:
    """Return cells as tab-separated text. If `names` is true, the first line holds the column names."""
    buffer = io.BytesIO()
    write_csv(frame, buffer, separator="\t", names=names)
    return buffer.getvalue().decode()


def paste(
    table: Table,
    text: str,
    rows: Array,
    names: Sequence[str],
    selected: tuple[int, int] = (1, 1),
    set_cells: Callable[[Table, Array, str, pl.Series], Table] = edits.set_cells,
) -> Table:
    """Paste tab-separated text into a table, adding rows and columns where it does not fit.

    Parameters
    ----------
    table
        The table to paste into.
    text
        The clipboard's text. A first line that repeats the column names is left out.
    rows, names
        The row indices and column names that may be pasted over, in the order that they are shown.
    selected
        How many rows and columns are selected. If the text is a single cell, it fills them all.
    set_cells
        The edit that puts texts into some rows of one column.

    Returns
    -------
    Table
        The edited table.
    """
    try:
        lines = [cells or [""] for cells in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)]
    except csv.Error:  # Spreadsheets leave a quote as it is unless its cell has a tab or a line break.
        lines = [line.split("\t") for line in text.splitlines()]
    if len(lines) > 1 and _is_header(lines[0], rows, names):
        lines = lines[1:]
        warn("The first line repeats the names of the columns, and was left out.")
    if not lines:
        raise StudioError("The clipboard holds no cells.")
    columns = [unescape_formulas(pl.Series(cells, dtype=pl.String)) for cells in zip_longest(*lines)]
    height = len(lines)
    if height == 1 and len(columns) == 1:
        height, width = selected
        columns = columns * width
    new_rows = len(table) + np.arange(max(0, height - len(rows)))
    rows = np.r_[rows[:height], new_rows]
    for cells, name in zip_longest(columns, names[: len(columns)]):
        if name is None:
            table = edits.insert_column(table, len(table.columns))
        table = set_cells(table, rows, name or table.columns[-1].name, cells)
    return table


def _is_header(cells: Sequence[str], rows: Array, names: Sequence[str]) -> bool:
    """Return whether a pasted line repeats the column names. A single cell counts only at the top of the table."""
    starts_at_top = not rows[:1].any()
    if not names or not (len(cells) > 1 or starts_at_top):
        return False
    return all(name_key(cell) == name_key(name) for cell, name in zip(cells, names, strict=False))
