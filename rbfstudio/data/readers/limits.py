"""How large a table may be. Each limit is checked before the memory is asked for."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial, reduce

from rbfstudio.data.readers.source import Source

MAX_BYTES = 2_000_000_000
MAX_INFLATED_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
_COUNT = rb"""\s*=\s*["']\+?0*([0-9]{1,18})"""
_REPEATS, _SPACES = re.compile(b"-repeated" + _COUNT), re.compile(b":c" + _COUNT)


def check_bytes(source: Source, size: int) -> None:
    if size > MAX_BYTES:
        raise source.fault(f"it holds {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB")


def check_shape(source: Source, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise source.fault(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")
    if rows * columns > most_cells:
        raise source.fault(f"it spans {rows:,} rows of {columns:,} columns, and the limit is {most_cells:,} cells")


def check_zip(source: Source) -> None:
    """Refuse a workbook that inflates too far, whatever sizes it declares, or whose cells lie too far apart."""
    with zipfile.ZipFile(source.path) as archive:
        _check_inflated(source, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Python stops at the declared size, where a member that understates it fails its checksum.
            with archive.open(member) as file:
                blocks = iter(partial(file.read, 1 << 22), b"")
                rows = columns = 0
                opendocument = member.filename == "content.xml"
                for row, column in _opendocument_reach(source, blocks) if opendocument else _excel_reach(blocks):
                    rows, columns = max(rows, row), max(columns, column)
                    check_shape(source, rows, columns, MAX_SHEET_CELLS)


def _check_inflated(source: Source, size: int) -> None:
    if size > MAX_INFLATED_BYTES:
        raise source.fault(f"it inflates to {size / 1e9:.1f} GB, and the limit is {MAX_INFLATED_BYTES / 1e9:g} GB")


def _excel_reach(blocks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """The last row and column that are filled in each block of a sheet's XML."""
    for block in blocks:
        if cells := re.findall(rb'c r="([A-Z]{1,3})([0-9]{1,18})"[^>/]*>', block):
            names, rows = map(set, zip(*cells, strict=True))
            last = max(names, key=lambda name: (len(name), name))
            yield max(map(int, rows)), reduce(lambda number, letter: 26 * number + letter - 64, last, 0)


def _opendocument_reach(source: Source, blocks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """The row and column of each filled cell. One tag can stand for any number of rows, cells or spaces."""
    row = column = size = 0
    height = 1
    for block in blocks:
        parts = iter(re.split(rb"<table:table(|-row|-cell)(?=[\s>])", block)[1:])
        for tag, content in zip(parts, parts, strict=True):
            repeats = int(found[1]) if (found := _REPEATS.search(content)) else 1
            if tag != b"-cell":
                row, column, height = row + repeats if tag else 0, 0, repeats
                continue
            column += repeats
            if b"value-type" in content:
                yield row, column
                size += height * repeats * (len(content) + sum(map(int, _SPACES.findall(content))))
        _check_inflated(source, size)
