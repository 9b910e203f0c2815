"""The rows under the header: collecting them in a frame, dropping those that are not data, and naming the columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.column_names import default_column_name
from rbfstudio.data.inference.kinds import PADDING
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.inference.subtotals import find_subtotal_rows, make_subtotals_note
from rbfstudio.data.notes import MAX_QUOTE_LENGTH, Note
from rbfstudio.data.readers.layout import Layout, Row
from rbfstudio.data.readers.non_data_rows import find_non_data_rows
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.table import ReadSettings, is_polars_pattern
from rbfstudio.errors import counted, listed

# Rows with too many fields are skipped. Beyond both of these limits, the separator or the header is probably wrong.
_MAX_LONG_ROWS = 2
_MAX_LONG_ROW_SHARE = 0.25


@dataclass(frozen=True)
class Body:
    """The rows under the header, including any that are not data.

    Attributes
    ----------
    frame
        The cells, in columns named "0", "1" and so on.
    lines
        The line of the file that each row starts on.
    notes
        Notes on the rows that have been left out.
    short_lines
        The lines that had too few fields.
    """

    frame: pl.DataFrame
    lines: pl.Series
    notes: tuple[Note, ...] = ()
    short_lines: frozenset[int] = frozenset()


def build_body(
    request: ReadRequest, rows: Sequence[Row], layout: Layout, separator: str = "", parsed: Body | None = None
) -> Body:
    """Collect the rows under the header in a frame of strings.

    A short row is padded with missing values. A long row is left out, because its cells cannot be matched to columns.
    `parsed` holds any rows that polars has parsed already, which are merged with these in the order of their lines.
    """
    width = len(layout.header)
    named_width = max((column + 1 for column, name in enumerate(layout.header) if name), default=width)
    kept_rows: list[Row] = []
    long_rows: list[Row] = []
    short_lines = []
    for row in rows:
        if row.line < layout.first_line:
            continue
        if len(row.cells) > width and Row(row.line, row.cells[width:]).filled:
            # A row may be long only because its tabs were doubled to line it up.
            if separator == "\t" and len(row.filled) == width:
                kept_rows.append(Row(row.line, row.filled))
            else:
                long_rows.append(Row(row.line, row.filled))
        elif len(row.cells) != width:
            kept_rows.append(Row(row.line, (row.cells + [""] * width)[:width]))
            if len(row.cells) < named_width:
                short_lines.append(row.line)
        else:
            kept_rows.append(row)
    kept_count = len(kept_rows) + (len(parsed.lines) if parsed else 0)
    if len(long_rows) > max(_MAX_LONG_ROWS, _MAX_LONG_ROW_SHARE * kept_count):
        raise request.make_error(
            f"{_format_lines([row.line for row in long_rows])} have more than {counted(width, 'field')}. "
            "If cells hold the separator, put them in quotes; otherwise set the separator or the header line"
        )
    columns = list(zip(*(row.cells for row in kept_rows), strict=True)) or [()] * width
    frame = pl.DataFrame(
        [pl.Series(str(i), [cell or None for cell in cells], pl.String) for i, cells in enumerate(columns)]
    )
    notes = _describe_skipped(long_rows, f"with more than {counted(width, 'field')}")
    lines = pl.Series("line", [row.line for row in kept_rows], pl.Int64)
    if parsed:
        lines = pl.concat([parsed.lines, lines])
        frame = pl.concat([parsed.frame, frame])[lines.arg_sort()]
        lines = lines.sort()
    return Body(frame, lines, tuple(notes), frozenset(short_lines))


def clean_body(body: Body, layout: Layout, rules: Rules | None = None) -> RawTable:
    """Drop the rows that are not data and the columns with neither name nor cells, and name the other columns.

    Subtotal rows are dropped too, but only if `rules` are given and allow it.
    """
    frame, lines = body.frame, body.lines
    non_data_rows = find_non_data_rows(frame, lines, body.short_lines, layout)
    notes = [*_describe_skipped(layout.skipped, "above the data"), *layout.notes, *body.notes]
    if non_data_rows:
        is_data = ~pl.int_range(frame.height, eager=True).is_in(list(non_data_rows))
        frame, lines = frame.filter(is_data), lines.filter(is_data)
    if rules and rules.applies("subtotals") and (subtotals := find_subtotal_rows(frame.get_columns())):
        frame = frame.filter(~pl.int_range(pl.len()).is_in(subtotals))
        notes.append(make_subtotals_note("line", lines.gather(subtotals).to_list()))
    notes += _describe_irregular_rows(body, non_data_rows)

    kept = [i for i, cells in enumerate(frame) if layout.header[i] or not _is_blank(cells)]
    if kept and not any(layout.header):
        # The columns are named by position, so dropping one from the middle would change the names.
        kept = list(range(kept[-1] + 1))
    names, name_notes = make_names_unique([layout.header[i] for i in kept])
    columns = [frame[:, i].alias(name) for i, name in zip(kept, names, strict=True)]
    return RawTable(pl.DataFrame(columns), (*notes, *name_notes), decided=ReadSettings(header=layout.header_line))


def make_names_unique(header: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Return a usable, unique name for each column, and a note if any repeated names had to be numbered."""
    names: dict[str, None] = {}  # The keys are an ordered set.
    numbered = []
    original_names = set(header)
    for position, cell in enumerate(header):
        base_name = re.sub(r"\s*[\r\n]\s*", " ", cell)
        if not base_name or is_polars_pattern(base_name):
            base_name = f"{default_column_name(position)} {base_name}".strip()
        name, number = base_name, 1
        while name in names or (name != cell and name in original_names):
            number += 1
            name = f"{base_name} ({number})"
        names[name] = None
        if number > 1:
            numbered.append(f"'{name}'")
    notes = [Note("repeated-names", f"Repeated names were numbered: {listed(numbered)}.")] if numbered else []
    return list(names), notes


def _is_blank(cells: pl.Series) -> bool:
    return not cells.count() or (cells.dtype == pl.String and (cells.str.strip_chars(PADDING) == "").all())


def _describe_irregular_rows(body: Body, non_data_rows: Mapping[int, Row]) -> list[Note]:
    """Return notes on the empty rows, the other rows that are not data, and the rows with too few fields."""
    notes = []
    # Many files end with empty lines, so those are not worth a note.
    last = body.frame.height - 1
    while last in non_data_rows and not non_data_rows[last].filled:
        last -= 1
    if empty_lines := [row.line for index, row in non_data_rows.items() if index < last and not row.filled]:
        text = f"Skipped {counted(len(empty_lines), 'empty row')}: {_format_lines(empty_lines)}."
        notes.append(Note("empty-rows", text))
    notes += _describe_skipped([row for row in non_data_rows.values() if row.filled], "with no data")
    if short_lines := sorted(body.short_lines - {row.line for row in non_data_rows.values()}):
        text = f"Too few fields on {_format_lines(short_lines)}: the last cells were left as missing."
        notes.append(Note("short-rows", text))
    return notes


def _describe_skipped(rows: Sequence[Row], reason: str) -> list[Note]:
    """Return a note that quotes the skipped rows, if there are any. Its public form gives only their line numbers."""
    if not rows:
        return []
    summary = f"Skipped {counted(len(rows), 'line')} {reason}"
    quotes = [f"line {row.line} ('{' '.join(row.filled)[:MAX_QUOTE_LENGTH]}')" for row in rows]
    line_numbers = _format_lines([row.line for row in rows])
    return [Note("skipped-lines", f"{summary}: {listed(quotes)}.", f"{summary}: {line_numbers}.")]


def _format_lines(lines: Sequence[int]) -> str:
    """Return a phrase such as "line 4" or "lines 4 and 9"."""
    return f"{'line' if len(lines) == 1 else 'lines'} {listed(lines)}"
