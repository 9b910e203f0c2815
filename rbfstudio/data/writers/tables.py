"""From a frame to a file."""

from collections.abc import Callable
from datetime import date
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rbfstudio.data.inference.kinds import convert, simplified
from rbfstudio.data.writers.atomic import replacing
from rbfstudio.data.writers.formula_escaping import guarded
from rbfstudio.errors import StudioError, listed

SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_575, 16_384, 32_767


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` in the format that the suffix names. The old file stays whole until the new one is."""
    write = writer_for(path)
    with replacing(path) as file:
        write(frame, file)


def writer_for(path: Path) -> Callable[[pl.DataFrame, BinaryIO], None]:
    """Find the function that writes the format that the suffix names, or raise an error."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise StudioError(f"Cannot tell what format to give {path.name}. The known endings are {listed(_WRITERS)}.")
    return write


def write_csv(frame: pl.DataFrame, file: BinaryIO, separator: str = ",", names: bool = True) -> None:
    """Write `frame` as UTF-8 text in which a spreadsheet finds no formula."""
    columns = [guarded(cells) if cells.dtype == pl.String else cells for cells in map(simplified, frame)]
    header = guarded(pl.Series(frame.columns, dtype=pl.String))
    safe = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, header, strict=True)])
    # Python does the writing, so that a full disk or a closed pipe is an ordinary OSError.
    for start in range(0, max(safe.height, 1), 50_000):
        file.write(
            safe.slice(start, 50_000).write_csv(separator=separator, include_header=names and start == 0).encode()
        )


def _write_parquet(frame: pl.DataFrame, file: BinaryIO) -> None:
    frame.write_parquet(content := BytesIO())
    file.write(content.getbuffer())


def _write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    if frame.height > SHEET_ROWS or frame.width > SHEET_COLUMNS:
        raise StudioError(
            f"A workbook holds {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns, and this table has "
            f"{frame.height:,} of {frame.width:,}. Save it as CSV or Parquet."
        )
    columns = [_for_workbook(simplified(cells)) for cells in frame]
    with Workbook(content := BytesIO(), {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        for column, cells in enumerate(columns):
            # `write` would take some texts for formulas or links.
            write = sheet.write_string if cells.dtype == pl.String else sheet.write
            style = day if cells.dtype == pl.Date else moment if cells.dtype == pl.Datetime else None
            sheet.set_column(column, column, min(max(len(cells.name) + 2, 19 if style is moment else 12), 40))
            sheet.write_string(0, column, cells.name, bold)
            for row, cell in enumerate(cells.to_list(), 1):
                if cell is not None:
                    write(row, column, cell, style)
    file.write(content.getbuffer())


def _for_workbook(cells: pl.Series) -> pl.Series:
    """What a workbook would change is written as text: it keeps 15 digits, and no date before March 1900."""
    if cells.dtype.is_float():
        return convert(cells, "number")
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any():
        return cells.cast(pl.String)
    if cells.dtype.is_temporal() and (cells.cast(pl.Date) < date(1900, 3, 1)).any():
        return cells.cast(pl.String)
    if cells.dtype == pl.String and (cells.str.len_chars() > CELL_LENGTH).any():
        raise StudioError(
            f"A workbook's cell holds {CELL_LENGTH:,} characters, and column '{cells.name}' has a longer text. "
            "Save the table as CSV or Parquet."
        )
    return cells


_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
