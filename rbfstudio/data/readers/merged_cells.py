"""Merged cells of a sheet, which store their value only in the first cell that they cover."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import iterparse

from rbfstudio.data.readers.layout import Row

Span = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell of a merge, each as a row and a column from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fill_merged(rows: Sequence[Row], spans: Sequence[Span], start: tuple[int, int], across_from: int | None) -> int:
    """Copy each merged value into the cells that it covers, and count the cells that were filled.

    Parameters
    ----------
    start
        The place in the sheet of the first cell of `rows`.
    across_from
        The line from which values are copied sideways too. None copies them only downwards.
    """
    count, top, left = 0, *start
    for (first_row, first_column), (last_row, last_column) in spans:
        if not (0 <= first_row - top < len(rows) and 0 <= first_column - left < len(rows[0].cells)):
            continue
        first = rows[first_row - top]
        if last_column > first_column and sum(map(bool, first.cells)) < 2:
            continue  # A title.
        across = across_from is not None and first.line >= across_from
        columns = range(first_column - left, min(last_column - left + 1, len(first.cells)))
        value = first.cells[columns[0]] if columns else ""
        for row in rows[first_row - top : last_row - top + 1]:
            for column in columns if across else columns[:1]:
                if value and not row.cells[column] and any(row.cells):
                    row.cells[column], count = value, count + 1
    return count


def opendocument_spans(path: Path, sheet: str) -> Iterator[Span]:
    """The merges of one sheet of an OpenDocument file, which calamine does not give."""
    with zipfile.ZipFile(path) as archive:
        if b"-spanned" not in archive.read("content.xml"):
            return
        name, row, column = None, 0, 0
        for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
            tag = element.tag.removeprefix(_TABLE)
            if event == "start":
                if tag == "table":
                    name, row = element.get(f"{_TABLE}name"), 0
            elif tag == "table-row":
                row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
                element.clear()
            elif tag in ("table-cell", "covered-table-cell"):
                height, width = (int(element.get(f"{_TABLE}number-{side}-spanned", 1)) for side in ("rows", "columns"))
                if name == sheet and height * width > 1:
                    yield (row, column), (row + height - 1, column + width - 1)
                column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
