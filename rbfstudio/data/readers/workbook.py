"""Excel and OpenDocument workbooks. Cells become text, so that a sheet is understood just as a CSV file is."""

import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from rbfstudio.data.inference.numbers import detect_decimal_mark
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import build_body, clean_body
from rbfstudio.data.readers.layout import HEAD_ROWS, Row, find_layout
from rbfstudio.data.readers.limits import MAX_SHEET_CELLS, check_shape, check_zip
from rbfstudio.data.readers.merged_cells import CellRange, fill_merged_cells, find_opendocument_merges
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.errors import counted, quoted, unknown_name_error

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

# A sheet with less than this share of the largest sheet's cells is taken for a cover page or for notes.
_MIN_SHEET_SHARE = 0.2
# Python writes a float of this size or more with an exponent, and its last digits are not exact.
_MAX_EXACT_INTEGER = 1e16


def is_workbook(magic: bytes, _suffix: str = "") -> bool:
    """Return whether a file starts as a zip (.xlsx, .ods) or an OLE file (.xls) does."""
    return magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(request: ReadRequest) -> RawTable:
    """Read one sheet of a workbook."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with request.path.open("rb") as file:
            if file.read(2) == b"PK":
                check_zip(request)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, notes = _choose_sheet(request, book)
                sheets = tuple(book.sheet_names)
                merged_ranges = _find_merged_ranges(request, sheet) if request.rules.applies("merged-cells") else []
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, ParseError) as error:
        raise request.make_error(f"it is damaged, protected by a password, or not a workbook ({error})") from None
    check_shape(request, sheet.height, sheet.width, MAX_SHEET_CELLS)
    grid = sheet.to_python()
    # Numeric cells are written with the same decimal mark as numbers typed as text, so that neither is misread.
    decimal = request.decimal or detect_decimal_mark(cell for cells in grid for cell in cells if isinstance(cell, str))
    start = sheet.start or (0, 0)
    rows = [
        Row(line, [_format_cell(cell, decimal or ".") for cell in cells])
        for line, cells in enumerate(grid, start[0] + 1)
    ]
    # Nothing is copied sideways until the header is found, because a title above several columns would look like it.
    filled = fill_merged_cells(rows, merged_ranges, start, sideways_from_line=None)
    layout = find_layout(request, rows[: HEAD_ROWS + (request.header or 0)])
    filled += fill_merged_cells(rows, merged_ranges, start, sideways_from_line=layout.first_line)
    if filled:
        text = f"Filled {counted(filled, 'cell')} with the value of the merged cell that covers them."
        notes.append(Note("merged-cells", text))
    raw = clean_body(build_body(request, rows, layout), layout, request.rules)
    decided = replace(raw.decided, sheet=sheet.name, sheets=sheets)
    return replace(raw, notes=(*notes, *raw.notes), decimal=decimal, decided=decided)


def _find_merged_ranges(request: ReadRequest, sheet: "CalamineSheet") -> list[CellRange]:
    """Find a sheet's merged cells. Calamine does not report those of an OpenDocument file."""
    from python_calamine import MergedCellsNotSupported

    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return list(find_opendocument_merges(request.path, sheet.name))


def _choose_sheet(request: ReadRequest, book: "CalamineWorkbook") -> tuple["CalamineSheet", list[Note]]:
    """Load the sheet that was asked for, or else the first that holds a table, with a note on those not read."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if request.sheet is not None:
        names_by_key = {str(number): name for number, name in enumerate(names, 1)}
        names_by_key |= {name.casefold(): name for name in names}
        name = names_by_key.get(str(request.sheet).casefold())
        if name is None:
            raise unknown_name_error(f"sheet in {request.path.name}", request.sheet, names)
        return _load_sheet(book, name), []
    visible = [
        _load_sheet(book, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in visible if sheet.height]
    if not sheets:
        raise request.make_error("it is empty")
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    largest = max(sheet.height * sheet.width for sheet in tables)
    chosen = next(sheet for sheet in tables if sheet.height * sheet.width / largest >= _MIN_SHEET_SHARE)
    others = [sheet.name for sheet in sheets if sheet is not chosen]
    if not others:
        return chosen, []
    text = f"Read the sheet '{chosen.name}', and not {quoted(others)}."
    return chosen, [Note("sheet", text, "Read one of the workbook's sheets.")]


def _load_sheet(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    """Load a sheet, with its merged cells if calamine can find them in this format."""
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _format_cell(cell: object, decimal: str) -> str:
    """Convert a cell to text, with the given decimal mark. A duration becomes a number of seconds."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return (
            str(int(cell)) if cell.is_integer() and abs(cell) < _MAX_EXACT_INTEGER else repr(cell).replace(".", decimal)
        )
    return str(cell)
