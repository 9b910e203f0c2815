"""Limits on the size of a table. Each limit is checked before the memory is allocated."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial

from rbfstudio.data.readers.source import ReadRequest

MAX_BYTES = 2_000_000_000
MAX_INFLATED_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
# This limit is lower because each cell of a sheet becomes a Python object.
MAX_SHEET_CELLS = 50_000_000

# How much of a workbook's XML is held in memory at a time while it is checked.
_XML_BLOCK_BYTES = 1 << 22
_COUNT_VALUE = rb"""\s*=\s*["']\+?0*([0-9]{1,18})"""
_REPEAT_COUNT = re.compile(b"-repeated" + _COUNT_VALUE)
_SPACE_COUNT = re.compile(b":c" + _COUNT_VALUE)


def check_bytes(request: ReadRequest, size: int) -> None:
    """Raise an error if a file of `size` bytes is too large."""
    if size > MAX_BYTES:
        raise request.make_error(f"it holds {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB")


def check_shape(request: ReadRequest, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    """Raise an error if a table has too many columns or too many cells."""
    if columns > MAX_COLUMNS:
        raise request.make_error(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")
    if rows * columns > max_cells:
        raise request.make_error(f"it spans {rows:,} rows of {columns:,} columns, and the limit is {max_cells:,} cells")


def check_zip(request: ReadRequest) -> None:
    """Raise an error if a workbook is a zip bomb, whatever sizes it declares, or if its cells lie too far apart."""
    with zipfile.ZipFile(request.path) as archive:
        _check_inflated_size(request, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Python stops at the declared size, where a member that understates its size fails its checksum.
            with archive.open(member) as file:
                blocks = iter(partial(file.read, _XML_BLOCK_BYTES), b"")
                is_opendocument = member.filename == "content.xml"
                extents = _scan_opendocument(request, blocks) if is_opendocument else _scan_excel(blocks)
                rows = columns = 0
                for row, column in extents:
                    rows, columns = max(rows, row), max(columns, column)
                    check_shape(request, rows, columns, MAX_SHEET_CELLS)


def _check_inflated_size(request: ReadRequest, size: int) -> None:
    if size > MAX_INFLATED_BYTES:
        raise request.make_error(f"it unpacks to {size / 1e9:.1f} GB, and the limit is {MAX_INFLATED_BYTES / 1e9:g} GB")


def _scan_excel(blocks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the last filled row and column of each block of a sheet's XML."""
    for block in blocks:
        if cells := re.findall(rb'c r="([A-Z]{1,3})([0-9]{1,18})"[^>/]*>', block):
            columns, rows = map(set, zip(*cells, strict=True))
            last_column = max(columns, key=lambda letters: (len(letters), letters))
            yield max(map(int, rows)), _parse_column_letters(last_column)


def _parse_column_letters(letters: bytes) -> int:
    """Return the number of a spreadsheet column: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _scan_opendocument(request: ReadRequest, blocks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each filled cell, and check the size of the text once its repeats are expanded.

    One tag can stand for any number of rows, cells or spaces.
    """
    row = column = size = 0
    row_repeats = 1
    for block in blocks:
        parts = re.split(rb"<table:table(|-row|-cell)(?=[\s>])", block)
        for tag, content in zip(parts[1::2], parts[2::2], strict=True):
            match = _REPEAT_COUNT.search(content)
            repeats = int(match[1]) if match else 1
            if tag != b"-cell":  # A row starts, or a whole sheet does.
                row = row + repeats if tag == b"-row" else 0
                column = 0
                row_repeats = repeats
                continue
            column += repeats
            if b"value-type" in content:
                yield row, column
                spaces = sum(map(int, _SPACE_COUNT.findall(content)))
                size += row_repeats * repeats * (len(content) + spaces)
        _check_inflated_size(request, size)
