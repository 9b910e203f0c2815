"""Writing a frame as CSV, TSV, an Excel workbook or Parquet."""

from codecs import BOM_UTF8
from collections.abc import Callable
from datetime import date
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rbfstudio.data.inference.kinds import convert_cells, simplify_dtype
from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.formula_escaping import escape_formulas
from rbfstudio.errors import StudioError, listed

# These are Excel's limits. One more row holds the header.
MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

_CSV_BLOCK_ROWS = 50_000
"""A CSV file is written this many rows at a time, so that its whole text is never in memory."""


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` in the format that the suffix names. An existing file is replaced atomically."""
    write = find_writer(path)
    with atomic_write(path) as file:
        write(frame, file)


def find_writer(path: Path) -> Callable[[pl.DataFrame, BinaryIO], None]:
    """Find the function that writes the format that the suffix names, or raise an error."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise StudioError(f"Cannot tell what format to give {path.name}. The known endings are {listed(_WRITERS)}.")
    return write


def write_csv(frame: pl.DataFrame, file: BinaryIO, separator: str = ",", names: bool = True) -> None:
    """Write `frame` as UTF-8 text, escaping anything that a spreadsheet would run as a formula.

    The first line holds the columns' names, unless `names` is False.
    """
    columns = [escape_formulas(cells) if cells.dtype == pl.String else cells for cells in map(simplify_dtype, frame)]
    header = escape_formulas(pl.Series(frame.columns, dtype=pl.String))
    escaped = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, header, strict=True)])
    # Python does the writing, so that a full disk or a closed pipe is an ordinary OSError.
    for start in range(0, max(escaped.height, 1), _CSV_BLOCK_ROWS):
        block = escaped.slice(start, _CSV_BLOCK_ROWS)
        text = block.write_csv(separator=separator, include_header=names and start == 0)
        file.write(text.encode())


def _write_csv_file(frame: pl.DataFrame, file: BinaryIO, separator: str = ",") -> None:
    """Write a CSV file, with a byte order mark if any text is not ASCII. Without one, Excel garbles such text."""
    columns = [pl.Series(frame.columns, dtype=pl.String), *map(simplify_dtype, frame)]
    texts = (cells for cells in columns if cells.dtype == pl.String)
    if any((cells.str.len_bytes() > cells.str.len_chars()).any() for cells in texts):
        file.write(BOM_UTF8)
    write_csv(frame, file, separator)


def _write_parquet(frame: pl.DataFrame, file: BinaryIO) -> None:
    content = BytesIO()
    frame.write_parquet(content)
    file.write(content.getbuffer())


def _write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    """Write an .xlsx file with one sheet and a frozen header. Text is never taken for a formula."""
    from xlsxwriter import Workbook

    if frame.height > MAX_SHEET_ROWS or frame.width > MAX_SHEET_COLUMNS:
        raise StudioError(
            f"A workbook holds {MAX_SHEET_ROWS:,} rows of {MAX_SHEET_COLUMNS:,} columns, and this table has "
            f"{frame.height:,} of {frame.width:,}. Save it as CSV or Parquet."
        )
    columns = [_prepare_for_workbook(simplify_dtype(cells)) for cells in frame]
    content = BytesIO()
    with Workbook(content, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        date_style = book.add_format({"num_format": "yyyy-mm-dd"})
        datetime_style = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for column, cells in enumerate(columns):
            # `write` would take some texts for formulas or links.
            write = sheet.write_string if cells.dtype == pl.String else sheet.write
            style, min_width, max_width = None, 12, 40
            if cells.dtype == pl.Date:
                style = date_style
            elif cells.dtype == pl.Datetime:
                style, min_width = datetime_style, 19
            width = max(len(cells.name) + 2, min_width)
            sheet.set_column(column, column, min(width, max_width))
            sheet.write_string(0, column, cells.name, bold)
            for row, cell in enumerate(cells.to_list(), 1):
                if cell is not None:
                    write(row, column, cell, style)
    file.write(content.getbuffer())


def _prepare_for_workbook(cells: pl.Series) -> pl.Series:
    """Convert a column to text if a workbook would change it: Excel keeps 15 digits, and no date before March 1900.

    NaN and infinities become empty cells.
    """
    if cells.dtype.is_float():
        return convert_cells(cells, "number")
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any():
        return cells.cast(pl.String)
    if cells.dtype.is_temporal() and (cells.cast(pl.Date) < date(1900, 3, 1)).any():
        return cells.cast(pl.String)
    if cells.dtype == pl.String and (cells.str.len_chars() > MAX_CELL_LENGTH).any():
        raise StudioError(
            f"A workbook's cell holds {MAX_CELL_LENGTH:,} characters, and column '{cells.name}' has a longer text. "
            "Save the table as CSV or Parquet."
        )
    return cells


_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".csv": _write_csv_file,
    ".tsv": partial(_write_csv_file, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
