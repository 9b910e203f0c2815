"""Where the table starts among the first rows of a text or a sheet, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high, mode

from rbfstudio.data.inference.column_names import CLASSES, TARGETS, suggests
from rbfstudio.data.inference.dates import is_date
from rbfstudio.data.inference.kinds import PADDING, is_gap
from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Source
from rbfstudio.data.table import name_key
from rbfstudio.plugin.cached import cached

HEAD_ROWS = 200
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """`line` is where the row starts in its file, from 1."""

    line: int
    cells: list[str]

    @cached
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip(PADDING))]

    @property
    def is_remark(self) -> bool:
        """A comment, a `Key:` with its value, or a rule drawn across the table."""
        first, *rest = self.filled or [""]
        return bool(re.match(r"(#|%|//)( |$)|.*:$", first)) or all(
            re.fullmatch("[-=:+]{3,}", c) for c in [first, *rest]
        )


@dataclass(frozen=True)
class Layout:
    """`header` has a cell for each column, empty for one with no name; `valued` are those of numbers or dates."""

    header: list[str]
    first_line: int
    valued: frozenset[int]
    skipped: tuple[Row, ...]
    notes: tuple[Note, ...]
    header_line: int | None = None


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text)


def find_layout(source: Source, head: Sequence[Row]) -> Layout:
    """The layout that the first rows of a file show."""
    rows = [Row(row.line, [cell.strip(PADDING) for cell in row.cells]) for row in head if row.filled]
    if not rows:
        raise source.fault("it is empty")
    if source.header and all(row.line != source.header for row in rows):
        raise source.fault(f"line {source.header} is to be the header, but there is nothing on it")
    above = [row for row in rows if row.line < (source.header or 0)]
    rows = rows[len(above) :]
    plain = [row for row in rows if not row.is_remark] or rows
    late = plain[len(plain) // 4 :]
    width = mode(len(row.cells) for row in late + plain)
    check_shape(source, 1, width)
    usual = median_high(len(row.filled) for row in late)
    wide = [row for row in plain if 2 * len(row.filled) > usual]
    below = wide[1:][-20:] or wide
    valued = frozenset(column for column in range(width) if _holds_values(below, column))

    header = rows[0] if source.header else None if source.header == 0 else _header(source, rows, wide, valued)
    if header is None:
        start = next(row for row in rows if row in wide or any(map(is_value, row.filled[:1])))
        names, notes = (
            [""] * width,
            [Note("no-header", "There is no header, so the columns are named by their positions.")],
        )
    else:
        after = [row for row in rows if row.line > header.line]
        start = next((row for row in after if not _is_subheading(row, valued)), Row(header.line + 1, []))
        names, notes = _names(source, header, [row for row in after if len(row.cells) == width], width)
    skipped = [row for row in above + rows if row.line < start.line and (not header or row.line != header.line)]
    return Layout(names, start.line, valued, tuple(skipped), tuple(notes), header.line if header else 0)


def _holds_values(rows: Sequence[Row], column: int) -> bool:
    texts = [text for row in rows for text in row.cells[column : column + 1] if not is_gap(text)][-7:]
    return bool(texts) and 2 * sum(map(is_value, texts)) >= len(texts)


def _tally(row: Row, valued: frozenset[int]) -> tuple[int, int]:
    """How many words, and how many values, a row has where values belong."""
    fits = [is_value(cell) for column, cell in enumerate(row.cells) if column in valued and not is_gap(cell)]
    return fits.count(False), fits.count(True)


def _is_subheading(row: Row, valued: frozenset[int]) -> bool:
    """Units or a rule, under the header. A dash is the unit of what has none."""
    words, values = _tally(row, valued)
    units = words > 0 and (len(valued) > 1 or words == len(row.filled))
    return bool(valued) and not values and (units or row.is_remark or set(row.filled) == {"-"})


def _header(source: Source, rows: list[Row], wide: list[Row], valued: frozenset[int]) -> Row | None:
    if asked := set(map(name_key, source.kinds)):
        named = max(rows, key=lambda row: len(asked.intersection(map(name_key, row.cells))))
        if 2 * len(asked.intersection(map(name_key, named.cells))) > len(asked):
            return named
    if not valued:
        return _header_of_labels(wide)
    full = max(len(row.filled) for row in wide[-20:])
    candidates: list[Row] = []
    for row, following in pairwise([*rows, rows[-1]]):
        words, values = _tally(row, valued)
        if (words and words >= values) or (row is wide[0] and _names_by_number(row, wide[1:], words)):
            if 2 * len(row.filled) >= full and not (row.is_remark and len(_uncommented(row).filled) != full):
                candidates.append(_uncommented(row))
        elif values and row in wide:
            # A line of export details can look like data, but it is short or stands apart from what follows.
            apart = following.line > row.line + 1 and _tally(following, valued)[1] == 0
            if candidates or not (len(row.filled) < full or apart) or row.line > wide[0].line + 20:
                break
    lines = {row.line for row in candidates}

    def merit(row: Row) -> tuple[int, bool, int]:
        """A name of its own for each column; then, as units come second, the first of the lines nearest the data."""
        return -abs(len(row.filled) - full) - abs(len(set(row.filled)) - full), row.line - 1 not in lines, row.line

    return max(candidates, key=merit, default=None)


def _uncommented(row: Row) -> Row:
    first, *rest = row.cells
    return Row(row.line, [re.sub(r"^[#%] (?=\S+$)", "", first), *rest])


def _header_of_labels(wide: list[Row]) -> Row | None:
    """In a table with no numbers, the first row is data if its cells come again below it."""
    first, *rest = wide
    again = [
        any(row.cells[column : column + 1] == [cell] for row in rest if row.cells != first.cells)
        for column, cell in enumerate(first.cells)
        if cell
    ]
    return None if 2 * sum(again) > len(again) else first


def _names_by_number(row: Row, below: list[Row], words: int) -> bool:
    """Whether a row's numbers are names, such as years or wavelengths: it alone has years, or a steady rise or fall."""

    def are_years(row: Row) -> bool:
        return any(map(_YEAR.fullmatch, row.filled))

    def are_steps(row: Row) -> bool:
        numbers = [float(cell) for cell in row.filled if re.fullmatch(r"\d+(\.\d+)?", cell)]
        steps = {round(b - a, 6) for a, b in pairwise(numbers)}
        enough = 3 if words or numbers[:2] == [0, 1] else 5
        one_way = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        return one_way and len(numbers) >= (enough if len(steps) == 1 else 10)

    def heads_labels(column: int, cell: str) -> bool:
        """A word such as `class`, above labels that recur and are never that word."""
        labels = [label for other in below for label in other.cells[column : column + 1]]
        return suggests(cell, "|".join([*TARGETS, CLASSES])) and cell not in labels and len(set(labels)) < len(labels)

    years = all(_YEAR.fullmatch(cell) for cell in row.filled if is_value(cell)) and len(row.filled) > 1
    return bool(below) and (
        (years and are_years(row) and not any(map(are_years, below)))
        or any(heads_labels(column, cell) for column, cell in enumerate(row.cells))
        or (are_steps(row) and not any(map(are_steps, below)))
    )


def _names(source: Source, header: Row, body: list[Row], width: int) -> tuple[list[str], list[Note]]:
    """The header with a cell for every column, and notes on any doubt about it."""
    names = header.cells
    used = max((column + 1 for row in body for column, cell in enumerate(row.cells) if cell), default=0)
    notes = []
    if all(map(is_value, header.filled)):
        notes.append(
            Note("numbers-as-names", f"The numbers on line {header.line} were taken as the names of the columns.")
        )
    if used > len(names) + 1:
        raise source.fault(
            f"the header on line {header.line} has {len(names)} fields, but the rows have {used}. If cells hold the "
            "separator, as decimal commas do, put them in quotes; otherwise set the separator or the header line"
        )
    if used > len(names):
        # R leaves out the name of its first column, which names the rows.
        firsts = [row.cells[0] for row in body]
        if row_names := len(set(firsts)) == len(firsts) and not any(re.search(r"\d[.,]\d", text) for text in firsts):
            names = ["", *names]
        notes.append(
            Note(
                "short-header",
                f"The header is one name short, so the {'first' if row_names else 'last'} column has none.",
            )
        )
    return names + [""] * (width - len(names)), notes
