"""From a file to a table."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from rbfstudio.data.roles import describe
from rbfstudio.data.table import Kind, Table

SUFFIXES: tuple[str, ...] = (".csv",)


def read_table(
    path: str | os.PathLike[str],
    *,
    kinds: Mapping[str, Kind] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The table in a file."""
    frame = pl.read_csv(Path(path), separator=separator or ",", infer_schema_length=None)
    return describe(frame, Path(path).name, kinds)
