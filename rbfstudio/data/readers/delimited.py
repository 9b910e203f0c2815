"""Delimited and aligned text. Python's `csv` reads what is small or irregular, and polars the rest."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from rbfstudio.data.formulas import unguarded
from rbfstudio.data.numerals import PLAIN, decimal_mark
from rbfstudio.data.readers.aligned import aligned_rows
from rbfstudio.data.readers.body import Body, gather, tidy
from rbfstudio.data.readers.dialect import ALIGNED, Dialect, find_dialect
from rbfstudio.data.readers.layout import HEAD_ROWS, Layout, Row, find_layout
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import lines_of
from rbfstudio.data.settle import forced_kind


def read_delimited(source: Source, data: bytes) -> Found:
    most = HEAD_ROWS + (source.header or 0)
    lines = lines_of(data, most)
    dialect = find_dialect(source, lines)
    whole = len(lines) < most
    head = split(source, lines, dialect, whole)
    layout = find_layout(source, head)
    body = None if whole else _regular_body(source, data, dialect, head, layout)
    if body is None:
        body = gather(source, head if whole else split(source, lines_of(data), dialect), layout)
    found = tidy(body, layout)
    frame = found.frame
    if b"'" in data:
        names = unguarded(pl.Series(frame.columns, dtype=pl.String))
        frame = pl.DataFrame([unguarded(c) if c.dtype == pl.String else c for c in frame])
        if names.is_unique().all():
            frame.columns = names.to_list()
    return replace(found, frame=frame, likely_decimal="," if dialect.separator == ";" else ".")


def split(source: Source, lines: Sequence[str], dialect: Dialect, whole: bool = True) -> list[Row]:
    """The rows of these lines. Unless they are the `whole` file, the last may be cut short, and is left out."""
    if dialect.separator == ALIGNED:
        return aligned_rows(lines)

    def records(lines: Sequence[str], strict: bool) -> "csv.Reader":
        return csv.reader(
            lines,
            delimiter=dialect.separator,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=True,
            strict=strict,
        )

    rows, start = [], 0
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


def _regular_body(source: Source, data: bytes, dialect: Dialect, head: list[Row], layout: Layout) -> Body | None:
    """The body as polars reads it, if every row has its fields and the quoting is standard."""
    start = data[:65_536]
    padded_quotes = f"{dialect.separator} {dialect.quote}".encode() in start
    if dialect.separator == ALIGNED or dialect.escape or padded_quotes or start.count(b"\r") > start.count(b"\r\n") + 1:
        return None
    for schema in _schemas(source, [row for row in head if row.line >= layout.first_line], layout):
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=dialect.separator,
                quote_char=dialect.quote,
                skip_lines=layout.first_line - 1,
                schema=schema,
            )
        except pl.exceptions.PolarsError:
            continue
        if frame[:, -1].has_nulls() and _has_short_rows(frame, data, dialect, head, layout):
            return None
        lines = pl.int_range(layout.first_line, layout.first_line + frame.height, eager=True)
        if dialect.quote.encode() in data:
            for cells in frame.select(pl.col(pl.String)):
                lines += cells.str.count_matches("\n", literal=True).fill_null(0).cum_sum().shift(fill_value=0)
        return Body(frame, lines)
    return None


def _schemas(source: Source, rows: list[Row], layout: Layout) -> Iterator[dict[str, type[pl.DataType]]]:
    """First with the columns that are plainly floats as floats, which saves a pass; then with strings only.

    Integers come as strings, or a late `007` would lose its zeros.
    """
    strings: dict[str, type[pl.DataType]] = {str(column): pl.String for column in range(len(layout.header))}
    floats = {}
    for column in layout.valued if source.decimal != "," else ():
        texts = [text for row in rows for text in row.cells[column : column + 1] if text]
        name = layout.header[column] or f"column {column + 1}"
        wanted = forced_kind(source.kinds, name) in (None, "number")
        if wanted and all(map(PLAIN.match, texts)) and decimal_mark(texts) == ".":
            floats[str(column)] = pl.Float64
    if floats:
        yield strings | floats
    yield strings


def _has_short_rows(frame: pl.DataFrame, data: bytes, dialect: Dialect, head: list[Row], layout: Layout) -> bool:
    """polars fills a short row with gaps and says nothing, so the separators are counted."""
    above = sum(max(len(row.cells) - 1, 0) for row in head if row.line < layout.first_line)
    inside = sum(c.str.count_matches(dialect.separator, literal=True).sum() for c in frame.select(pl.col(pl.String)))
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    return bool(data.count(dialect.separator.encode()) - above - inside < filled * (frame.width - 1))
