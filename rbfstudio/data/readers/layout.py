"""Header detection: where the table starts among the first rows of a text or a sheet, and its column names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high, mode

from rbfstudio.data.inference.column_names import CLASS_PATTERN, TARGET_PATTERNS, name_matches
from rbfstudio.data.inference.dates import is_date
from rbfstudio.data.inference.kinds import PADDING, is_missing_marker
from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import ReadRequest
from rbfstudio.data.table import name_key
from rbfstudio.plugin.cached import cached

# The layout is detected from this many rows at the start of a file.
HEAD_ROWS = 200
# The last of those rows are the most likely to be data, so this many of them stand for a typical row.
_SAMPLE_ROWS = 20
# How many cells are parsed to decide whether a column holds numbers or dates.
_SAMPLE_CELLS = 7
# How far the search for a header goes past lines that look like data, but may be a preamble.
_MAX_PREAMBLE_LINES = 20
# How many rising or falling numbers it takes to make a header. A more regular sequence is less likely by chance.
_MIN_HINTED_SEQUENCE = 3  # Evenly spaced, and either beside a word or counting 0, 1, 2.
_MIN_EVEN_SEQUENCE = 5
_MIN_UNEVEN_SEQUENCE = 10
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """The cells of one row as text, and the line of the file that it starts on, from 1."""

    line: int
    cells: list[str]

    @cached
    def filled(self) -> list[str]:
        """The cells that are not blank, without their padding."""
        return [text for cell in self.cells if (text := cell.strip(PADDING))]

    @property
    def is_remark(self) -> bool:
        """Whether the row is a comment, a `Key:` with its value, or a horizontal line such as `-----`."""
        cells = self.filled or [""]
        if re.match(r"(#|%|//)( |$)|.*:$", cells[0]):
            return True
        return all(re.fullmatch("[-=:+]{3,}", cell) for cell in cells)


@dataclass(frozen=True)
class Layout:
    """Where a table's header and data are.

    Attributes
    ----------
    header
        The name of each column, which is empty if it has none.
    first_line
        The line that the data starts on, from 1.
    value_columns
        The indices of the columns that hold numbers or dates.
    skipped
        The rows above the data, other than the header.
    notes
        Notes on any doubt about the header.
    header_line
        The header's line, 0 if there is no header, or None if the format leaves no choice.
    """

    header: list[str]
    first_line: int
    value_columns: frozenset[int]
    skipped: tuple[Row, ...]
    notes: tuple[Note, ...]
    header_line: int | None = None


def is_value(text: str) -> bool:
    """Return whether a cell is a number or a date. The readers call such a cell a value, and any other a word."""
    return is_number(text) or is_date(text)


def find_layout(request: ReadRequest, head: Sequence[Row]) -> Layout:
    """Find the header and the first row of data among `head`, the first rows of a file."""
    rows = [Row(row.line, [cell.strip(PADDING) for cell in row.cells]) for row in head if row.filled]
    if not rows:
        raise request.make_error("it is empty")
    if request.header and all(row.line != request.header for row in rows):
        raise request.make_error(f"line {request.header} is to be the header, but there is nothing on it")
    above_header = [row for row in rows if row.line < (request.header or 0)]
    rows = rows[len(above_header) :]

    # Titles come first, so the later rows count for more in deciding the table's shape.
    plain_rows = [row for row in rows if not row.is_remark] or rows
    later_rows = plain_rows[len(plain_rows) // 4 :]
    width = mode(len(row.cells) for row in later_rows + plain_rows)
    check_shape(request, 1, width)
    usual_filled = median_high(len(row.filled) for row in later_rows)
    wide_rows = [row for row in plain_rows if len(row.filled) > usual_filled / 2]
    sample_rows = wide_rows[1:][-_SAMPLE_ROWS:] or wide_rows
    value_columns = frozenset(column for column in range(width) if _holds_values(sample_rows, column))

    if request.header is None:
        header = _detect_header(request, rows, wide_rows, value_columns)
    else:
        header = rows[0] if request.header else None
    if header is None:
        first_line = next(row.line for row in rows if row in wide_rows or any(map(is_value, row.filled[:1])))
        names = [""] * width
        notes = [Note("no-header", "There is no header, so the columns are named by their positions.")]
    else:
        below = [row for row in rows if row.line > header.line]
        first_line = next((row.line for row in below if not _is_subheading(row, value_columns)), header.line + 1)
        names, notes = _pad_header(request, header, [row for row in below if len(row.cells) == width], width)
    header_line = header.line if header else 0
    skipped = [row for row in above_header + rows if row.line < first_line and row.line != header_line]
    return Layout(names, first_line, value_columns, tuple(skipped), tuple(notes), header_line)


def _get_column(rows: Sequence[Row], column: int) -> list[str]:
    """Return one column's cells, from the rows that are long enough to have it."""
    return [row.cells[column] for row in rows if column < len(row.cells)]


def _holds_values(rows: Sequence[Row], column: int) -> bool:
    """Return whether at least half of a column's last cells are numbers or dates."""
    texts = [text for text in _get_column(rows, column) if not is_missing_marker(text)][-_SAMPLE_CELLS:]
    return bool(texts) and sum(map(is_value, texts)) >= len(texts) / 2


def _count_words_and_values(row: Row, value_columns: frozenset[int]) -> tuple[int, int]:
    """Count the words, and the numbers or dates, that a row has in the columns of numbers or dates."""
    flags = [
        is_value(cell)
        for column, cell in enumerate(row.cells)
        if column in value_columns and not is_missing_marker(cell)
    ]
    return flags.count(False), flags.count(True)


def _is_subheading(row: Row, value_columns: frozenset[int]) -> bool:
    """Return whether a row under the header holds units or a remark. A dash stands for "no unit"."""
    words, values = _count_words_and_values(row, value_columns)
    if values or not value_columns:
        return False
    has_units = words > 0 and (len(value_columns) > 1 or words == len(row.filled))
    return has_units or row.is_remark or set(row.filled) == {"-"}


def _detect_header(
    request: ReadRequest, rows: list[Row], wide_rows: list[Row], value_columns: frozenset[int]
) -> Row | None:
    """Return the row that names the columns, or None if no row does.

    A row that has most of the names in `request.kinds` is the header. Otherwise it is a row above the data that has
    words in the columns of numbers or dates. `wide_rows` are those with over half the usual number of filled cells.
    """
    if expected_names := set(map(name_key, request.kinds)):

        def count_expected(row: Row) -> int:
            return len(expected_names.intersection(map(name_key, row.cells)))

        best = max(rows, key=count_expected)
        if count_expected(best) > len(expected_names) / 2:
            return best
    if not value_columns:
        return _detect_header_without_values(wide_rows)

    full_width = max(len(row.filled) for row in wide_rows[-_SAMPLE_ROWS:])
    candidates: list[Row] = []
    for row, next_row in pairwise([*rows, rows[-1]]):
        words, values = _count_words_and_values(row, value_columns)
        is_mostly_words = words > 0 and words >= values
        if is_mostly_words or (row is wide_rows[0] and _is_numeric_header(row, wide_rows[1:], words)):
            is_only_remark = row.is_remark and len(_strip_comment_marker(row).filled) != full_width
            if len(row.filled) >= full_width / 2 and not is_only_remark:
                candidates.append(_strip_comment_marker(row))
        elif values and row in wide_rows:
            # A line of export details can look like data, but it is short or stands apart from what follows.
            _, next_values = _count_words_and_values(next_row, value_columns)
            stands_apart = next_row.line > row.line + 1 and next_values == 0
            may_be_preamble = len(row.filled) < full_width or stands_apart
            if candidates or not may_be_preamble or row.line > wide_rows[0].line + _MAX_PREAMBLE_LINES:
                break
    candidate_lines = {row.line for row in candidates}

    def rank(row: Row) -> tuple[int, bool, int]:
        """Prefer a unique name for each column, then the top of a block of lines (units come second), then the last."""
        mismatch = abs(len(row.filled) - full_width) + abs(len(set(row.filled)) - full_width)
        starts_block = row.line - 1 not in candidate_lines
        return -mismatch, starts_block, row.line

    return max(candidates, key=rank, default=None)


def _strip_comment_marker(row: Row) -> Row:
    """Remove `# ` or `% ` from a first cell that is otherwise one word."""
    first, *rest = row.cells
    return Row(row.line, [re.sub(r"^[#%] (?=\S+$)", "", first), *rest])


def _detect_header_without_values(wide_rows: list[Row]) -> Row | None:
    """Return the first row of a table with no numbers, unless most of its cells recur below it and so are data."""
    first, *rest = wide_rows
    other_rows = [row for row in rest if row.cells != first.cells]
    recurs = [cell in _get_column(other_rows, column) for column, cell in enumerate(first.cells) if cell]
    return None if sum(recurs) > len(recurs) / 2 else first


def _is_numeric_header(row: Row, below: list[Row], words: int) -> bool:
    """Return whether a row's numbers are column names, such as years or wavelengths.

    They are if no other row has years, if no other row rises or falls steadily, or if they stand beside the name of a
    class column. `words` is the number of words that the row has in the columns of numbers or dates.
    """

    def has_year(row: Row) -> bool:
        return any(map(_YEAR.fullmatch, row.filled))

    def is_monotonic_sequence(row: Row) -> bool:
        numbers = [float(cell) for cell in row.filled if re.fullmatch(r"\d+(\.\d+)?", cell)]
        steps = {round(b - a, 6) for a, b in pairwise(numbers)}
        if len(steps) != 1:
            min_length = _MIN_UNEVEN_SEQUENCE
        elif words or numbers[:2] == [0, 1]:
            min_length = _MIN_HINTED_SEQUENCE
        else:
            min_length = _MIN_EVEN_SEQUENCE
        is_monotonic = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        return is_monotonic and len(numbers) >= min_length

    def names_class_column(column: int, cell: str) -> bool:
        """Return whether `cell` is a word such as `class`, above labels that recur and are never that word."""
        labels = _get_column(below, column)
        return (
            name_matches(cell, "|".join([*TARGET_PATTERNS, CLASS_PATTERN]))
            and cell not in labels
            and len(set(labels)) < len(labels)
        )

    if not below:
        return False
    are_all_years = len(row.filled) > 1 and all(_YEAR.fullmatch(cell) for cell in row.filled if is_value(cell))
    if are_all_years and has_year(row) and not any(map(has_year, below)):
        return True
    if any(names_class_column(column, cell) for column, cell in enumerate(row.cells)):
        return True
    return is_monotonic_sequence(row) and not any(map(is_monotonic_sequence, below))


def _pad_header(request: ReadRequest, header: Row, body: list[Row], width: int) -> tuple[list[str], list[Note]]:
    """Return the header's names, padded with empty ones to `width`, and notes on any doubt about them."""
    names = header.cells
    used_width = max((column + 1 for row in body for column, cell in enumerate(row.cells) if cell), default=0)
    notes = []
    if all(map(is_value, header.filled)):
        text = f"The numbers on line {header.line} were taken as the names of the columns."
        notes.append(Note("numbers-as-names", text))
    if used_width > len(names) + 1:
        raise request.make_error(
            f"the header on line {header.line} has {len(names)} fields, but the rows have {used_width}. If cells hold "
            "the separator, as decimal commas do, put them in quotes; otherwise set the separator or the header line"
        )
    if used_width > len(names):
        # R leaves out the name of its first column, which names the rows.
        first_cells = [row.cells[0] for row in body]
        has_decimals = any(re.search(r"\d[.,]\d", cell) for cell in first_cells)
        has_row_names = len(set(first_cells)) == len(first_cells) and not has_decimals
        if has_row_names:
            names = ["", *names]
        text = f"The header is one name short, so the {'first' if has_row_names else 'last'} column has none."
        notes.append(Note("short-header", text))
    return names + [""] * (width - len(names)), notes
