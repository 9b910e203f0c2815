"""Adding rows to one sheet of an .xlsx workbook. Only that sheet's XML changes, so formulas, charts and styles stay."""

import posixpath
import re
from io import BytesIO
from typing import Any
from xml.dom.minidom import Document, Element, parseString
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

import polars as pl

from rbfstudio.errors import StudioError


def append_to_sheet(content: bytes, sheet_name: str, header_line: int, rows: pl.DataFrame) -> bytes:
    """Return a workbook with `rows` under the last filled row of a sheet, whose column names are on `header_line`."""
    result = BytesIO()
    try:
        with ZipFile(BytesIO(content)) as old, ZipFile(result, "w") as new:
            member = _find_sheet(old, sheet_name)
            sheet = parseString(old.read(member))
            _add_rows(sheet, header_line, rows)
            for entry in old.infolist():
                new.writestr(entry, sheet.toxml("utf-8") if entry.filename == member else old.read(entry))
    except (BadZipFile, ExpatError, LookupError, ValueError):
        raise StudioError("Rows can be added only to an ordinary .xlsx workbook.") from None
    return result.getvalue()


def _find_sheet(book: ZipFile, name: str) -> str:
    """Return the name of the zip's member that holds a sheet."""
    sheets = _find_all(parseString(book.read("xl/workbook.xml")), "sheet")
    links = _find_all(parseString(book.read("xl/_rels/workbook.xml.rels")), "Relationship")
    ids = {sheet.getAttribute("name"): sheet.getAttribute("r:id") for sheet in sheets}
    targets = {link.getAttribute("Id"): link.getAttribute("Target") for link in links}
    return posixpath.join("/xl", targets[ids[name]]).lstrip("/")


def _add_rows(sheet: Document, header_line: int, rows: pl.DataFrame) -> None:
    """Write the rows into the sheet. A new cell takes the style of an empty one in its place, or of the one above."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    data = _find_all(sheet, "sheetData")[0]
    lines = {int(line.getAttribute("r")): line for line in _find_all(data, "row")}
    last = max(number for number, line in lines.items() if _find_filled(line))
    positions = _find_filled(lines[header_line or last])
    if len(positions) != rows.width:  # Some column has no name.
        first = min(min(_find_filled(line), default=positions[0]) for line in lines.values())
        positions = list(range(first, first + rows.width))
    above = _index_cells(lines[last])

    for number, row in enumerate(rows.rows(), last + 1):
        line = _find_or_insert(data, lines, number, "row", str(number))
        cells = _index_cells(line)
        for position, value in zip(positions, row, strict=True):
            if value is not None:
                cell = _find_or_insert(line, cells, position, "c", xl_rowcol_to_cell(number - 1, position))
                if position in above and above[position].hasAttribute("s") and not cell.hasAttribute("s"):
                    cell.setAttribute("s", above[position].getAttribute("s"))
                _set_value(cell, value)
    for dimension in _find_all(sheet, "dimension"):
        if (end := re.fullmatch(r"(.*:[A-Z]+)([0-9]+)", dimension.getAttribute("ref"))) is not None:
            dimension.setAttribute("ref", f"{end[1]}{max(int(end[2]), last + len(rows))}")


def _set_value(cell: Element, value: Any) -> None:
    """Put a number, a boolean or a text in an empty cell. A text is never taken for a formula."""
    if isinstance(value, int | float):
        cell.setAttribute("t", "b" if isinstance(value, bool) else "n")
        holder, text = _insert(cell, "v"), repr(value + 0)
    else:
        cell.setAttribute("t", "inlineStr")
        holder, text = _insert(_insert(cell, "is"), "t"), str(value)
    assert cell.ownerDocument
    holder.appendChild(cell.ownerDocument.createTextNode(text))


def _find_or_insert(parent: Element, children: dict[int, Element], index: int, tag: str, reference: str) -> Element:
    """Return the row or cell at an index. If there is none, insert one in its place among the `children`."""
    if index not in children:
        following = min((other for other in children if other > index), default=None)
        children[index] = _insert(parent, tag, None if following is None else children[following])
        children[index].setAttribute("r", reference)
    return children[index]


def _insert(parent: Element, tag: str, before: Element | None = None) -> Element:
    assert parent.ownerDocument
    child = parent.ownerDocument.createElementNS(
        parent.namespaceURI, f"{parent.prefix}:{tag}" if parent.prefix else tag
    )
    parent.insertBefore(child, before)
    return child


def _index_cells(line: Element) -> dict[int, Element]:
    """Return a row's cells by the index of their column."""
    from xlsxwriter.utility import xl_cell_to_rowcol

    return {xl_cell_to_rowcol(cell.getAttribute("r"))[1]: cell for cell in _find_all(line, "c")}


def _find_filled(line: Element) -> list[int]:
    """Return the columns in which a row has a value or a formula."""
    return [position for position, cell in _index_cells(line).items() if cell.hasChildNodes()]


def _find_all(parent: Document | Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", tag))
