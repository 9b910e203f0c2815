"""Delimited and aligned text. Python's `csv` reads what is small or oddly quoted, and polars the rest."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import Body, gather, tidy
from rbfstudio.data.readers.delimited.aligned import Alignment
from rbfstudio.data.readers.delimited.comments import with_comment_names
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect, find_dialect
from rbfstudio.data.readers.delimited.fast_path import regular_body
from rbfstudio.data.readers.delimited.ragged import ordinary_lines
from rbfstudio.data.readers.layout import HEAD_ROWS, Layout, Row, find_layout
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import Utf8, lines_of, occurrences
from rbfstudio.data.writers.formula_escaping import unguarded

if TYPE_CHECKING:
    from _csv import Reader


def read_delimited(source: Source, data: Utf8) -> Found:
    most = HEAD_ROWS + (source.header or 0)
    lines = lines_of(data, most)
    dialect = find_dialect(source, lines)
    whole = len(lines) < most
    head = split(source, lines, dialect, whole)
    named, header = head, source.header
    if source.rules.applies("comment-names"):
        named, header = with_comment_names(head, lines, header)
    layout = find_layout(replace(source, header=header), named)
    if header != source.header:
        note = Note("comment-names", f"The comment on line {header} was taken as the names of the columns.")
        layout = replace(layout, notes=(note, *layout.notes))
    check_shape(source, occurrences(data, "\n") or occurrences(data, "\r"), len(layout.header))
    if whole:
        body = gather(source, head, layout, dialect.separator)
    else:
        body = regular_body(source, data, dialect, head, layout) or _uneven_body(source, data, dialect, lines, layout)
    found = tidy(body, layout, source.rules)
    frame = found.frame
    if data.find(dialect.quote.encode()) >= 0:
        for cells in (cells for cells in frame if cells.dtype == pl.String):
            if (cells.str.starts_with(dialect.separator) & cells.str.contains("\n", literal=True)).any():
                raise source.fault(
                    f"a lone {dialect.quote} in '{cells.name}' joins rows together. Write out any ditto marks"
                )
    if data.find(b"'") >= 0:
        names = unguarded(pl.Series(frame.columns, dtype=pl.String))
        frame = pl.DataFrame([unguarded(c) if c.dtype == pl.String else c for c in frame])
        if names.is_unique().all():
            frame.columns = names.to_list()
    decided = replace(found.decided, separator=dialect.name)
    return replace(found, frame=frame, decided=decided, likely_decimal="," if dialect.separator == ";" else ".")


def _uneven_body(source: Source, data: Utf8, dialect: Dialect, head: list[str], layout: Layout) -> Body:
    alignment = Alignment(head) if dialect.separator == ALIGNED else None
    if alignment and alignment.by_words and alignment.width == len(layout.header):
        ordinary, odd = ordinary_lines(data, dialect, layout)
        rows = [Row(number, alignment.cut(line)) for number, line in odd.items()]
    elif not (alignment or dialect.escape) and data.find(dialect.quote.encode()) < 0:
        ordinary, odd = ordinary_lines(data, dialect, layout)
        cells = ([cell.lstrip(" ") for cell in line[:-1].split(dialect.separator)] for line in odd.values())
        rows = list(map(Row, odd, cells))
    else:
        ordinary, rows = None, split(source, lines_of(data), dialect)
    return gather(source, rows, layout, dialect.separator, ordinary)


def split(source: Source, lines: Sequence[str], dialect: Dialect, whole: bool = True) -> list[Row]:
    """The rows of these lines. Unless they are the `whole` file, the last may be cut short, and is left out."""
    if dialect.separator == ALIGNED:
        return [Row(number, cells) for number, cells in enumerate(map(Alignment(lines).cut, lines), 1)]

    def records(lines: Sequence[str], strict: bool) -> "Reader":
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
    reader = records(lines, strict=False)
    try:
        for cells in reader:
            if reader.line_num == len(lines) and not whole and rows:
                break
            if reader.line_num > start + 1 and whole:
                # A cell may hold a line break, but a quote left open swallows the rows that follow it.
                list(records(lines[start : reader.line_num], strict=True))
            rows.append(Row(start + 1, cells))
            start = reader.line_num
    except csv.Error:
        limit = csv.field_size_limit()
        raise source.fault(f"line {start + 1} has an unclosed quote, or a cell of over {limit:,} characters") from None
    return rows
