"""Splitting long aligned or ragged text, which `polars.read_csv` cannot parse.

The string functions of polars split the regular lines, and Python only the few others. That is about three times as
fast as splitting every line in Python.
"""

import polars as pl

from rbfstudio.data.readers.body import Body
from rbfstudio.data.readers.delimited.dialect import ALIGNED, Dialect
from rbfstudio.data.readers.layout import Layout
from rbfstudio.data.readers.text import Utf8


def split_regular_lines(data: Utf8, dialect: Dialect, layout: Layout) -> tuple[Body, dict[int, str]]:
    """Split the lines that have exactly one field for each column.

    No cell may hold a line break. Aligned text is split at every space.

    Returns
    -------
    body
        The lines that were split.
    irregular_lines
        The text of the other lines, by line number.
    """
    text = pl.Series("text", [str(data, "utf-8")]).str.replace_all("\r\n?", "\n").str.strip_suffix("\n")
    lines = text.str.split("\n").explode().to_frame().with_row_index("line", 1)[layout.first_line - 1 :]
    line = pl.col("text")
    if dialect.separator == ALIGNED:
        cells = line.str.extract_all(r"\S+")
        # Python handles the quotes, and it takes four control characters for spaces that polars does not.
        is_simple = ~line.str.contains("[\"'\x1c-\x1f]")
    else:
        cells = line.str.split(dialect.separator)
        is_simple = line != ""
    width = len(layout.header)
    lines = lines.with_columns(cells=cells).with_columns(is_regular=is_simple & (pl.col("cells").list.len() == width))
    regular = lines.filter("is_regular")
    irregular = lines.filter(~pl.col("is_regular"))
    columns = (pl.col("cells").list.get(i).str.strip_chars_start(" ").alias(str(i)) for i in range(width))
    frame = regular.select(columns).select(pl.all().replace("", None))
    return Body(frame, regular["line"].cast(pl.Int64)), dict(irregular.select("line", line + "\n").iter_rows())
