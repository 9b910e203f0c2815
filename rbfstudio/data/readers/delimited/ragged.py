"""Long aligned or ragged text: polars cuts the ordinary lines, and leaves only the odd ones to Python."""

import polars as pl

from rbfstudio.data.readers.body import Body
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect
from rbfstudio.data.readers.layout import Layout
from rbfstudio.data.readers.text import Utf8


def ordinary_lines(data: Utf8, dialect: Dialect, layout: Layout) -> tuple[Body, dict[int, str]]:
    """The lines that have a field for each column, as a body, and the others by their numbers.

    Each row must be one line. Aligned text is cut at every space.
    """
    text = pl.Series("text", [str(data, "utf-8")]).str.replace_all("\r\n?", "\n").str.strip_suffix("\n")
    lines = text.str.split("\n").explode().to_frame().with_row_index("line", 1)[layout.first_line - 1 :]
    line, width = pl.col("text"), len(layout.header)
    if dialect.separator == ALIGNED:
        # Python takes four control characters for spaces that polars does not.
        cells, plain = line.str.extract_all(r"\S+"), ~line.str.contains("[\"'\x1c-\x1f]")
    else:
        cells, plain = line.str.split(dialect.separator), line != ""
    lines = lines.with_columns(cells=cells).with_columns(ordinary=plain & (pl.col("cells").list.len() == width))
    ordinary, odd = lines.filter("ordinary"), lines.filter(~pl.col("ordinary"))
    columns = (pl.col("cells").list.get(i).str.strip_chars_start(" ").alias(str(i)) for i in range(width))
    frame = ordinary.select(columns).select(pl.all().replace("", None))
    return Body(frame, ordinary["line"].cast(pl.Int64)), dict(odd.select("line", line + "\n").iter_rows())
