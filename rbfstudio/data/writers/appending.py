"""Adding rows to a user's file, in its own format, while all that it holds stays as it is."""

import codecs
import csv
import re
from collections.abc import Sequence
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field
from rbfstudio.data.readers.delimited.dialect import ALIGNED, SEPARATORS_BY_NAME
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.readers.parquet import is_parquet
from rbfstudio.data.readers.workbook import is_workbook
from rbfstudio.data.table import Column, ReadSettings, Table
from rbfstudio.data.writers.appending_to_workbooks import append_to_sheet
from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.formula_escaping import escape_formulas
from rbfstudio.data.writers.overwriting import is_protected
from rbfstudio.errors import StudioError, collecting_warnings

_BYTE_ORDERS = {
    "utf-16": {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"},
    "utf-32": {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"},
    "utf-8-sig": {b"": "utf-8"},
}
"""The encodings that would write a second byte-order mark, and which to use instead after each mark."""


def append_rows(path: Path, table: Table, rows: pl.DataFrame) -> None:
    """Add rows to the end of delimited text, an .xlsx workbook or a Parquet file.

    The file is replaced only once a copy has been read back as the old rows and then the new ones.

    Parameters
    ----------
    path, table
        The file, and what was read from it.
    rows
        The new rows, with the table's columns.
    """
    settings = table.decided or ReadSettings()
    try:
        if is_protected(path):
            raise StudioError("It is write-protected.")
        content = path.read_bytes()
        if is_parquet(content[:10], path.suffix.lower()):
            content = _append_to_parquet(content, rows)
        elif is_workbook(content[:10]):
            content = append_to_sheet(content, settings.sheet or "", settings.header or 0, rows)
        elif settings.separator:
            content = _append_to_text(content, table, settings, rows)
        else:
            raise StudioError("Rows can be added only to delimited text, an .xlsx workbook or a Parquet file.")
        _check_reads_back(path.name, content, table, settings, rows)
    except (StudioError, OSError, UnicodeError, csv.Error, pl.exceptions.PolarsError) as error:
        raise StudioError(f"Cannot add rows to {path}, so it was left as it is. {error}") from error
    with atomic_write(path) as file:
        file.write(content)


def _append_to_text(content: bytes, table: Table, settings: ReadSettings, rows: pl.DataFrame) -> bytes:
    """Add lines with the file's own encoding, line ending, separator and decimal mark."""
    encoding = codecs.lookup(settings.encoding or "utf-8").name
    text = content.decode(encoding)
    for mark, without_mark in _BYTE_ORDERS.get(encoding, {}).items():
        if content.startswith(mark):
            encoding = without_mark
    separator = SEPARATORS_BY_NAME.get(settings.separator or "", settings.separator or "")
    if separator == ALIGNED:
        raise StudioError("Its columns are set apart by spaces, where an empty cell cannot be written.")
    ending = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    header = next(csv.reader(lines[settings.header - 1 :], delimiter=separator), []) if settings.header else []
    positions = [i for i, name in enumerate(header) if name.strip()]
    if len(positions) != rows.width:  # Otherwise, the columns with no name are empty ones that reading dropped.
        positions = list(range(rows.width))

    added = StringIO()
    added.write("" if text.endswith(("\r", "\n")) else ending)
    writer = csv.writer(added, delimiter=separator, lineterminator=ending)
    columns = [_spell(cells, column, settings) for cells, column in zip(rows, table.columns, strict=True)]
    for row in zip(*columns, strict=True):
        cells = dict(zip(positions, row, strict=True))
        writer.writerow(cells.get(i, "") for i in range(max(len(header), rows.width)))
    return content + added.getvalue().encode(encoding)


def _spell(cells: pl.Series, column: Column, settings: ReadSettings) -> Sequence[Any]:
    """Write new cells as the file writes that column."""
    if cells.dtype == pl.String:
        return escape_formulas(cells).to_list()
    texts, unit = cells.cast(pl.String), column.column_format.unit
    if not cells.dtype.is_numeric():
        return texts.to_list()
    if unit == "%" and "percent" not in column.column_format.literal:
        texts = (100 * cells).round_sig_figs(12).cast(pl.String)
    return (texts.str.replace(".", settings.decimal or ".", literal=True) + (unit and f" {unit}")).to_list()


def _append_to_parquet(content: bytes, rows: pl.DataFrame) -> bytes:
    """Write the file again with more rows. Its columns keep their types."""
    old, result = pl.read_parquet(content), BytesIO()
    new = [cells.cast(dtype).alias(name) for cells, (name, dtype) in zip(rows, old.schema.items(), strict=True)]
    metadata = {key: value for key, value in pl.read_parquet_metadata(content).items() if key != "ARROW:schema"}
    pl.concat([old, pl.DataFrame(new)]).write_parquet(result, metadata=metadata)
    return result.getvalue()


def _check_reads_back(name: str, content: bytes, table: Table, settings: ReadSettings, rows: pl.DataFrame) -> None:
    """Raise an error unless a file with this content holds as many rows as the table, and then the new `rows`."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, collecting_warnings():
        copy = Path(folder, name)
        copy.write_bytes(content)
        labels = [column.name for column in table.columns if column.kind == "category"]
        result = read_table(copy, kinds=dict.fromkeys(labels, "category"), **settings.options()).frame
        is_same = result.columns == rows.columns and len(result) == len(table) + len(rows)
        for column, cells in zip(table.columns, rows, strict=True):
            if is_same and cells.count():
                field = Field.from_column(column, cells)
                found = field.to_numbers(result[column.name].tail(len(rows)))
                is_same = np.allclose(found, field.to_numbers(cells), rtol=1e-6, atol=0, equal_nan=True)
    if not is_same:
        raise StudioError("New rows at its end would not be read back as they are. Is there a total or a footer?")
