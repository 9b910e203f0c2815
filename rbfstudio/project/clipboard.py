"""Ranges of cells as the tab-separated text that spreadsheets copy and paste."""

import csv
import io
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import polars as pl

from rbfstudio.data.table import Table, name_key
from rbfstudio.data.writers.formula_escaping import unguarded
from rbfstudio.data.writers.tables import write_csv
from rbfstudio.errors import StudioError, warn
from rbfstudio.plugin.types import Array
from rbfstudio.project import edits


def copied(frame: pl.DataFrame, names: bool) -> str:
    write_csv(frame, text := io.BytesIO(), separator="\t", names=names)
    return text.getvalue().decode()


def paste(table: Table, text: str, rows: Array, names: Sequence[str], selected: tuple[int, int] = (1, 1)) -> Table:
    """Paste down `rows` and along `names`, adding rows and columns where those run out.

    A single cell fills the `selected` number of rows and columns. A first line that repeats the names is left out.
    """
    try:
        lines = [cells or [""] for cells in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)]
    except csv.Error:  # Spreadsheets leave a quote as it is unless its cell has a tab or a line break.
        lines = [line.split("\t") for line in text.splitlines()]
    if (
        len(lines) > 1
        and names
        and (len(lines[0]) > 1 or not rows[:1].any())
        and list(map(name_key, lines[0][: len(names)])) == list(map(name_key, names[: len(lines[0])]))
    ):
        lines = lines[1:]
        warn("The first line repeats the names of the columns, and was left out.")
    if not lines:
        raise StudioError("The clipboard holds no cells.")
    columns = [unguarded(pl.Series(cells, dtype=pl.String)) for cells in zip_longest(*lines)]
    height = len(lines)
    if height == len(columns) == 1:
        height, columns = selected[0], columns * selected[1]
    rows = np.r_[rows[:height], len(table) + np.arange(max(0, height - len(rows)))]
    for cells, name in zip_longest(columns, names[: len(columns)]):
        if name is None:
            table = edits.insert_column(table, len(table.columns))
        table = edits.set_cells(table, rows, name or table.columns[-1].name, cells)
    return table
