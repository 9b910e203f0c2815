"""Excel and OpenDocument workbooks. Cells become text, so that a sheet is understood just as a CSV file is."""

import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from rbfstudio.data.inference.numbers import decimal_mark
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import gather, tidy
from rbfstudio.data.readers.layout import HEAD_ROWS, Row, find_layout
from rbfstudio.data.readers.limits import MAX_SHEET_CELLS, check_shape, check_zip
from rbfstudio.data.readers.merged_cells import Span, fill_merged, opendocument_spans
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.errors import counted, quoted, unknown

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(source: Source) -> Found:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.path.open("rb") as file:
            if file.read(2) == b"PK":
                check_zip(source)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, notes = _choose(source, book)
                sheets = tuple(book.sheet_names)
                spans = _merges(source, sheet) if source.rules.applies("merged-cells") else []
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, ParseError) as error:
        raise source.fault(f"it is damaged, protected by a password, or not a workbook ({error})") from None
    check_shape(source, sheet.height, sheet.width, MAX_SHEET_CELLS)
    grid = sheet.to_python()
    # True numbers are spelled with the mark of those typed as text, so that neither is taken the wrong way.
    decimal = source.decimal or decimal_mark(cell for cells in grid for cell in cells if isinstance(cell, str))
    start = sheet.start or (0, 0)
    rows = [Row(line, [_text(cell, decimal or ".") for cell in cells]) for line, cells in enumerate(grid, start[0] + 1)]
    # Copied sideways, a name above several columns would pass for the header.
    filled = fill_merged(rows, spans, start, across_from=None)
    layout = find_layout(source, rows[: HEAD_ROWS + (source.header or 0)])
    if filled := filled + fill_merged(rows, spans, start, across_from=layout.first_line):
        text = f"Filled {counted(filled, 'cell')} with the value of the merged cell that covers them."
        notes.append(Note("merged-cells", text))
    found = tidy(gather(source, rows, layout), layout, source.rules)
    decided = replace(found.decided, sheet=sheet.name, sheets=sheets)
    return replace(found, notes=(*notes, *found.notes), decimal=decimal, decided=decided)


def _merges(source: Source, sheet: "CalamineSheet") -> list[Span]:
    from python_calamine import MergedCellsNotSupported

    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return list(opendocument_spans(source.path, sheet.name))


def _choose(source: Source, book: "CalamineWorkbook") -> tuple["CalamineSheet", list[Note]]:
    """The sheet asked for, by name or by number from 1; or else the first that is not a mere cover or note."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if source.sheet is not None:
        known = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
        if (name := known.get(str(source.sheet).casefold())) is None:
            raise unknown(f"sheet in {source.path.name}", source.sheet, names)
        return _load(book, name), []
    shown = [
        _load(book, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not (sheets := [sheet for sheet in shown if sheet.height]):
        raise source.fault("it is empty")
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    largest = max(sheet.height * sheet.width for sheet in tables)
    chosen = next(sheet for sheet in tables if 5 * sheet.height * sheet.width >= largest)
    others = [sheet.name for sheet in sheets if sheet is not chosen]
    text = f"Read the sheet '{chosen.name}', and not {quoted(others)}."
    return chosen, [Note("sheet", text, "Read one of the workbook's sheets.")] if others else []


def _load(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell).replace(".", decimal)
    return str(cell)
