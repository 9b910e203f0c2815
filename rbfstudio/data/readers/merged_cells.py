"""Merged cells of a sheet, which store their value only in the first cell that they cover."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import iterparse

from rbfstudio.data.readers.layout import Row

CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell of a merge, each as a row and a column from 0."""

_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fill_merged_cells(
    rows: Sequence[Row], merged_ranges: Sequence[CellRange], start: tuple[int, int], sideways_from_line: int | None
) -> int:
    """Copy each merged value into the cells that it covers, and count the cells that were filled.

    Parameters
    ----------
    rows
        The rows of the sheet, which are changed in place.
    merged_ranges
        The sheet's merged cells.
    start
        The row and column in the sheet of the first cell of `rows`.
    sideways_from_line
        The line from which values are copied sideways too. None copies them only downwards.
    """
    count = 0
    top, left = start
    for (first_row, first_column), (last_row, last_column) in merged_ranges:
        if not (0 <= first_row - top < len(rows) and 0 <= first_column - left < len(rows[0].cells)):
            continue
        first = rows[first_row - top]
        if last_column > first_column and sum(map(bool, first.cells)) < 2:
            continue  # A wide cell that is alone in its row is a title.
        copies_sideways = sideways_from_line is not None and first.line >= sideways_from_line
        columns = range(first_column - left, min(last_column - left + 1, len(first.cells)))
        value = first.cells[columns[0]] if columns else ""
        for row in rows[first_row - top : last_row - top + 1]:
            for column in columns if copies_sideways else columns[:1]:
                if value and not row.cells[column] and any(row.cells):
                    row.cells[column] = value
                    count += 1
    return count


def find_opendocument_merges(path: Path, sheet: str) -> Iterator[CellRange]:
    """Yield the merged ranges of one sheet of an OpenDocument file, because calamine does not report them."""
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        if b"-spanned" not in archive.read("content.xml"):
            return
        name, row, column = None, 0, 0
        for event, element in iterparse(content, ("start", "end")):
            tag = element.tag.removeprefix(_NAMESPACE)
            if event == "start":
                if tag == "table":
                    name, row = element.get(f"{_NAMESPACE}name"), 0
            elif tag == "table-row":
                row, column = row + int(element.get(f"{_NAMESPACE}number-rows-repeated", 1)), 0
                element.clear()
            elif tag in ("table-cell", "covered-table-cell"):
                height = int(element.get(f"{_NAMESPACE}number-rows-spanned", 1))
                width = int(element.get(f"{_NAMESPACE}number-columns-spanned", 1))
                if name == sheet and height * width > 1:
                    yield (row, column), (row + height - 1, column + width - 1)
                column += int(element.get(f"{_NAMESPACE}number-columns-repeated", 1))
