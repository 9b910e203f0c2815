"""How large a table may be. Each limit is checked before the memory is asked for."""

import re
import zipfile

from rbfstudio.data.readers.source import Source

MOST_BYTES = 2_000_000_000
MOST_INFLATED_BYTES = 1_000_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 250_000_000
MOST_SHEET_CELLS = 50_000_000


def check_bytes(source: Source, size: int) -> None:
    if size > MOST_BYTES:
        raise source.fault(f"it holds {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB")


def check_shape(source: Source, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise source.fault(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")
    if rows * columns > most_cells:
        raise source.fault(f"it spans {rows:,} rows of {columns:,} columns, and the limit is {most_cells:,} cells")


def check_zip(source: Source) -> None:
    """Refuse a workbook that inflates too far, whatever sizes it declares, or whose cells lie too far apart."""
    with zipfile.ZipFile(source.path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MOST_INFLATED_BYTES:
            raise source.fault(f"it inflates to {size / 1e9:.1f} GB, and the limit is {MOST_INFLATED_BYTES / 1e9:g} GB")
        for member in archive.infolist():
            rows = columns = 0
            # Python stops at the declared size, where a member that understates it fails its checksum.
            with archive.open(member) as file:
                while block := file.read(1 << 24):
                    cells = re.findall(rb'c r="([A-Z]{1,3})([0-9]+)"[^>/]*>', block)
                    rows = max([rows, *(int(row) for row in {row for _, row in cells})])
                    columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
            check_shape(source, rows, columns, MOST_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * (1, 26, 676)[place] for place, letter in enumerate(reversed(letters)))
