"""The fast path: `polars.read_csv` parses a long delimited file whose rows all have the same number of fields."""

import re
from collections.abc import Iterator

import polars as pl

from rbfstudio.data.inference.column_names import default_column_name
from rbfstudio.data.inference.numbers import PLAIN_NUMBER, detect_decimal_mark
from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.readers.body import Body
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect
from rbfstudio.data.readers.layout import Layout, Row
from rbfstudio.data.readers.source import ReadRequest
from rbfstudio.data.readers.text import Utf8, count_character, iter_blocks

Schema = dict[str, type[pl.DataType]]
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
# How much of the file is searched for quoting and line ends that polars would misread.
_CHECKED_BYTES = 100_000


def parse_regular_body(
    request: ReadRequest, data: Utf8, dialect: Dialect, head: list[Row], layout: Layout
) -> Body | None:
    """Parse the body with polars. Return None if the rows are ragged, or the quoting or line ends are not standard."""
    start = data[:_CHECKED_BYTES]
    has_padded_quotes = f"{dialect.separator} {dialect.quote}".encode() in start
    if dialect.separator == ALIGNED or dialect.escape or has_padded_quotes or re.search(rb"\r[^\n]", start):
        return None
    first_rows = [row for row in head if row.line >= layout.first_line]
    for schema in _propose_schemas(request, data, dialect, first_rows, layout):
        try:
            frame = pl.read_csv(
                data if isinstance(data, bytes) else request.path.resolve(),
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
            # A line break inside a quoted cell moves all later rows down by a line.
            for cells in frame.select(pl.col(pl.String)):
                lines += cells.str.count_matches("\n", literal=True).fill_null(0).cum_sum().shift(fill_value=0)
        return Body(frame, lines)
    return None


def _propose_schemas(
    request: ReadRequest, data: Utf8, dialect: Dialect, first_rows: list[Row], layout: Layout
) -> Iterator[Schema]:
    """Yield the schemas to try, the fastest first.

    Parsing the columns that begin with plain numbers as numbers saves a pass. The last schema has only strings.
    """
    strings: Schema = {str(column): pl.String for column in range(len(layout.header))}
    floats: Schema = {}
    integers: Schema = {}
    for column in layout.value_columns:
        if look_up_kind(request.kinds, layout.header[column] or default_column_name(column)) not in (None, "number"):
            continue
        texts = [row.cells[column] for row in first_rows if column < len(row.cells) and row.cells[column]]
        if all(map(_INTEGER.fullmatch, texts)):
            integers[str(column)] = pl.Int64
        elif request.decimal != "," and all(map(PLAIN_NUMBER.match, texts)) and detect_decimal_mark(texts) == ".":
            floats[str(column)] = pl.Float64
    if integers and not _has_leading_zeros(data, dialect):
        yield strings | floats | integers
    if floats:
        yield strings | floats
    yield strings


def _has_leading_zeros(data: Utf8, dialect: Dialect) -> bool:
    """Return whether any field may be a code such as `007`, which polars would take for an integer."""
    for _, block in iter_blocks(data, overlap=2):
        # Line ends, tabs, spaces, quotes and commas are all at or below the comma in ASCII.
        precedes_field = block[:-2] <= ord(",")
        if dialect.separator > ",":
            precedes_field |= block[:-2] == ord(dialect.separator)
        if (precedes_field & (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)).any():
            return True
    return False


def _has_short_rows(frame: pl.DataFrame, data: Utf8, dialect: Dialect, head: list[Row], layout: Layout) -> bool:
    """Return whether any row had too few fields. polars pads such a row silently, so the separators are counted."""
    above_body = sum(max(len(row.cells) - 1, 0) for row in head if row.line < layout.first_line)
    inside_cells = sum(
        cells.str.count_matches(dialect.separator, literal=True).sum() for cells in frame.select(pl.col(pl.String))
    )
    between_fields = count_character(data, dialect.separator) - above_body - inside_cells
    filled_rows = frame.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    return bool(between_fields < filled_rows * (frame.width - 1))
