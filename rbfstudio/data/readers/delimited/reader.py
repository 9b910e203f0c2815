"""Reading delimited and aligned text. Python's `csv` parses what is small or oddly quoted, and polars the rest."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import Body, build_body, clean_body
from rbfstudio.data.readers.delimited.aligned import AlignedSplitter
from rbfstudio.data.readers.delimited.comments import find_header_in_comments
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect, find_dialect
from rbfstudio.data.readers.delimited.fast_path import parse_regular_body
from rbfstudio.data.readers.delimited.ragged import split_regular_lines
from rbfstudio.data.readers.layout import HEAD_ROWS, Layout, Row, find_layout
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.readers.text import Utf8, count_character, split_lines
from rbfstudio.data.writers.formula_escaping import unescape_formulas

if TYPE_CHECKING:
    from _csv import Reader


def read_delimited(request: ReadRequest, data: Utf8) -> RawTable:
    """Read CSV or similar text: detect the dialect and the header from the first lines, and then parse the rest."""
    max_head_lines = HEAD_ROWS + (request.header or 0)
    head_lines = split_lines(data, max_head_lines)
    dialect = find_dialect(request, head_lines)
    is_whole_file = len(head_lines) < max_head_lines
    head = parse_rows(request, head_lines, dialect, is_whole_file)
    layout = _find_text_layout(request, head, head_lines)
    check_shape(request, count_character(data, "\n") or count_character(data, "\r"), len(layout.header))

    if is_whole_file:
        body = build_body(request, head, layout, dialect.separator)
    else:
        regular_body = parse_regular_body(request, data, dialect, head, layout)
        body = regular_body or _parse_irregular_body(request, data, dialect, head_lines, layout)
    raw = clean_body(body, layout, request.rules)
    frame = raw.frame
    if data.find(dialect.quote.encode()) >= 0:
        _check_ditto_marks(request, frame, dialect)
    if data.find(b"'") >= 0:
        frame = _undo_formula_escaping(frame)
    decided = replace(raw.decided, separator=dialect.separator_name)
    return replace(raw, frame=frame, decided=decided, likely_decimal="," if dialect.separator == ";" else ".")


def parse_rows(request: ReadRequest, lines: Sequence[str], dialect: Dialect, is_whole_file: bool = True) -> list[Row]:
    """Split lines into rows of cells, in Python.

    If the lines are only the start of a file, the last row may be incomplete, and so it is left out.
    """
    if dialect.separator == ALIGNED:
        splitter = AlignedSplitter(lines)
        return [Row(number, splitter.split(line)) for number, line in enumerate(lines, 1)]

    def make_reader(lines: Sequence[str], strict: bool) -> "Reader":
        return csv.reader(
            lines,
            delimiter=dialect.separator,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=True,
            strict=strict,
        )

    rows: list[Row] = []
    start = 0
    reader = make_reader(lines, strict=False)
    try:
        for cells in reader:
            if reader.line_num == len(lines) and not is_whole_file and rows:
                break
            if reader.line_num > start + 1 and is_whole_file:
                # A cell may hold a line break, but so does an unclosed quote. Strict parsing raises an error for that.
                list(make_reader(lines[start : reader.line_num], strict=True))
            rows.append(Row(start + 1, cells))
            start = reader.line_num
    except csv.Error:
        cause = f"line {start + 1} has an unclosed quote, or a cell of over {csv.field_size_limit():,} characters"
        raise request.make_error(cause) from None
    return rows


def _find_text_layout(request: ReadRequest, head: list[Row], head_lines: list[str]) -> Layout:
    """Find the layout of a text file, whose header may be in a comment."""
    header = request.header
    if request.rules.applies("comment-names"):
        head, header = find_header_in_comments(head, head_lines, header)
    layout = find_layout(replace(request, header=header), head)
    if header == request.header:
        return layout
    note = Note("comment-names", f"The comment on line {header} was taken as the names of the columns.")
    return replace(layout, notes=(note, *layout.notes))


def _parse_irregular_body(
    request: ReadRequest, data: Utf8, dialect: Dialect, head_lines: list[str], layout: Layout
) -> Body:
    """Parse a long file that `polars.read_csv` cannot. Where it is safe, polars still splits the regular lines."""
    splitter = AlignedSplitter(head_lines) if dialect.separator == ALIGNED else None
    if splitter and splitter.splits_at_every_space and splitter.width == len(layout.header):
        parsed, irregular_lines = split_regular_lines(data, dialect, layout)
        rows = [Row(number, splitter.split(line)) for number, line in irregular_lines.items()]
    elif not splitter and not dialect.escape and data.find(dialect.quote.encode()) < 0:
        parsed, irregular_lines = split_regular_lines(data, dialect, layout)
        rows = [
            Row(number, [cell.lstrip(" ") for cell in line.removesuffix("\n").split(dialect.separator)])
            for number, line in irregular_lines.items()
        ]
    else:
        parsed = None
        rows = parse_rows(request, split_lines(data), dialect)
    return build_body(request, rows, layout, dialect.separator, parsed)


def _check_ditto_marks(request: ReadRequest, frame: pl.DataFrame, dialect: Dialect) -> None:
    """Raise an error if a quote that means "same as above" has opened a cell that runs over several rows."""
    for cells in frame:
        if cells.dtype != pl.String:
            continue
        if (cells.str.starts_with(dialect.separator) & cells.str.contains("\n", literal=True)).any():
            raise request.make_error(
                f"a lone {dialect.quote} in '{cells.name}' joins rows together. "
                "If it is a ditto mark, replace it with the value that it repeats"
            )


def _undo_formula_escaping(frame: pl.DataFrame) -> pl.DataFrame:
    """Remove the apostrophe that is written before a cell or a name to stop a spreadsheet running it as a formula."""
    names = unescape_formulas(pl.Series(frame.columns, dtype=pl.String))
    frame = pl.DataFrame([unescape_formulas(cells) if cells.dtype == pl.String else cells for cells in frame])
    if names.is_unique().all():
        frame.columns = names.to_list()
    return frame
