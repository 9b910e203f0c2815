"""The fast path: a long delimited file whose rows are all alike is parsed by polars."""

import re
from collections.abc import Iterator

import polars as pl

from rbfstudio.data.inference.column_names import unnamed
from rbfstudio.data.inference.numbers import PLAIN, decimal_mark
from rbfstudio.data.inference.type_inference import forced_kind
from rbfstudio.data.readers.body import Body
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect
from rbfstudio.data.readers.layout import Layout, Row
from rbfstudio.data.readers.source import Source
from rbfstudio.data.readers.text import Utf8, blocks, occurrences

Schema = dict[str, type[pl.DataType]]
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")


def regular_body(source: Source, data: Utf8, dialect: Dialect, head: list[Row], layout: Layout) -> Body | None:
    """The body, if every row has its fields and the quoting and the line ends are standard."""
    start = data[:100_000]
    padded_quotes = f"{dialect.separator} {dialect.quote}".encode() in start
    if dialect.separator == ALIGNED or dialect.escape or padded_quotes or re.search(rb"\r[^\n]", start):
        return None
    for schema in _schemas(source, data, dialect, [row for row in head if row.line >= layout.first_line], layout):
        try:
            frame = pl.read_csv(
                data if isinstance(data, bytes) else source.path.resolve(),
                glob=False,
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
        if data.find(dialect.quote.encode()) >= 0:
            for cells in frame.select(pl.col(pl.String)):
                lines += cells.str.count_matches("\n", literal=True).fill_null(0).cum_sum().shift(fill_value=0)
        return Body(frame, lines)
    return None


def _schemas(source: Source, data: Utf8, dialect: Dialect, rows: list[Row], layout: Layout) -> Iterator[Schema]:
    """First with the columns that begin with plain numbers as numbers, which saves a pass; then with strings only."""
    strings: Schema = {str(column): pl.String for column in range(len(layout.header))}
    floats: Schema = {}
    integers: Schema = {}
    for column in layout.valued:
        if forced_kind(source.kinds, layout.header[column] or unnamed(column)) not in (None, "number"):
            continue
        texts = [text for row in rows for text in row.cells[column : column + 1] if text]
        if all(map(_INTEGER.fullmatch, texts)):
            integers[str(column)] = pl.Int64
        elif source.decimal != "," and all(map(PLAIN.match, texts)) and decimal_mark(texts) == ".":
            floats[str(column)] = pl.Float64
    if integers and not _has_leading_zeros(data, dialect):
        yield strings | floats | integers
    if floats:
        yield strings | floats
    yield strings


def _has_leading_zeros(data: Utf8, dialect: Dialect) -> bool:
    """Whether any field may be a code such as `007`, which polars would take for an integer."""
    for _, block in blocks(data, overlap=2):
        # Line ends, tabs, spaces, quotes and commas are all at or below the comma in ASCII.
        opens = block[:-2] <= ord(",")
        if dialect.separator > ",":
            opens |= block[:-2] == ord(dialect.separator)
        if (opens & (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)).any():
            return True
    return False


def _has_short_rows(frame: pl.DataFrame, data: Utf8, dialect: Dialect, head: list[Row], layout: Layout) -> bool:
    """polars fills a short row with gaps and says nothing, so the separators are counted."""
    above = sum(max(len(row.cells) - 1, 0) for row in head if row.line < layout.first_line)
    inside = sum(c.str.count_matches(dialect.separator, literal=True).sum() for c in frame.select(pl.col(pl.String)))
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    return bool(occurrences(data, dialect.separator) - above - inside < filled * (frame.width - 1))
