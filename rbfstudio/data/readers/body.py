"""The rows under the header, as a frame with a name for each column, and notes on what was left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.column_names import unnamed
from rbfstudio.data.inference.kinds import PADDING
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.inference.subtotals import subtotal_rows, subtotals_note
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.layout import Layout, Row
from rbfstudio.data.readers.non_data_rows import find_non_data_rows
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.table import Decided, is_pattern
from rbfstudio.errors import counted, listed


@dataclass(frozen=True)
class Body:
    """A column for each of the layout's, the line that each row starts on, and the lines that had too few fields."""

    frame: pl.DataFrame
    lines: pl.Series
    notes: tuple[Note, ...] = ()
    short: frozenset[int] = frozenset()


def gather(
    source: Source, rows: Sequence[Row], layout: Layout, separator: str = "", ordinary: Body | None = None
) -> Body:
    """The body among `rows`. A short row is filled with gaps; a long one is left out, as its cells have no place.

    A row may be long only because its tabs were doubled to line it up. `ordinary` holds any rows that were cut already.
    """
    width = len(layout.header)
    kept: list[Row] = []
    long: list[Row] = []
    short = []
    named = max((column + 1 for column, name in enumerate(layout.header) if name), default=width)
    for row in rows:
        if row.line < layout.first_line:
            continue
        if len(row.cells) > width and Row(row.line, row.cells[width:]).filled:
            (kept if separator == "\t" and len(row.filled) == width else long).append(Row(row.line, row.filled))
        elif len(row.cells) != width:
            kept.append(Row(row.line, (row.cells + [""] * width)[:width]))
            if len(row.cells) < named:
                short.append(row.line)
        else:
            kept.append(row)
    if len(long) > max(2, (len(kept) + (len(ordinary.lines) if ordinary else 0)) / 4):
        raise source.fault(
            f"{_lines([row.line for row in long])} have more than {counted(width, 'field')}. If cells hold the "
            "separator, put them in quotes; otherwise set the separator or the header line"
        )
    columns = list(zip(*(row.cells for row in kept), strict=True)) or [()] * width
    frame = pl.DataFrame([pl.Series(str(i), [c or None for c in cells], pl.String) for i, cells in enumerate(columns)])
    notes = _skipped(long, f"with more than {counted(width, 'field')}")
    lines = pl.Series("line", [row.line for row in kept], pl.Int64)
    if ordinary:
        lines = pl.concat([ordinary.lines, lines])
        frame, lines = pl.concat([ordinary.frame, frame])[lines.arg_sort()], lines.sort()
    return Body(frame, lines, tuple(notes), frozenset(short))


def tidy(body: Body, layout: Layout, rules: Rules | None = None) -> Found:
    """The body's data rows, under their names. Subtotals are looked for only under `rules` that allow it."""
    frame, non_data_rows = body.frame, find_non_data_rows(body.frame, body.lines, body.short, layout)
    notes = [*_skipped(layout.skipped, "above the data"), *layout.notes, *body.notes]
    lines = body.lines
    if non_data_rows:
        is_data = ~pl.int_range(frame.height, eager=True).is_in(list(non_data_rows))
        frame, lines = frame.filter(is_data), lines.filter(is_data)
    if rules and rules.applies("subtotals") and (subtotals := subtotal_rows(frame.get_columns())):
        frame = frame.filter(~pl.int_range(pl.len()).is_in(subtotals))
        notes.append(subtotals_note("line", lines.gather(subtotals).to_list()))
    # Empty lines after the table are how files end, not something skipped.
    end = next(
        index
        for index in range(body.frame.height - 1, -2, -1)
        if index not in non_data_rows or non_data_rows[index].filled
    )
    if blank := [row.line for index, row in non_data_rows.items() if index < end and not row.filled]:
        notes.append(Note("empty-rows", f"Skipped {counted(len(blank), 'empty row')}: {_lines(blank)}."))
    notes += _skipped([row for row in non_data_rows.values() if row.filled], "with no data")
    if short := sorted(body.short - {row.line for row in non_data_rows.values()}):
        notes.append(Note("short-rows", f"Too few fields on {_lines(short)}: the last cells were left as missing."))
    kept = [i for i, cells in enumerate(frame) if layout.header[i] or not _is_blank(cells)]
    if kept and not any(layout.header):
        kept = list(range(kept[-1] + 1))  # The positions are the names.
    names, renamed = distinct_names([layout.header[i] for i in kept])
    columns = [frame[:, i].alias(name) for i, name in zip(kept, names, strict=True)]
    return Found(pl.DataFrame(columns), (*notes, *renamed), decided=Decided(header=layout.header_line))


def distinct_names(header: Sequence[str]) -> tuple[list[str], list[Note]]:
    """A name of its own for each column, and a note if any had to be changed."""
    names: dict[str, None] = {}
    changed, given = [], set(header)
    for position, cell in enumerate(header):
        name = wanted = re.sub(r"\s*[\r\n]\s*", " ", cell)
        if not name or is_pattern(name):
            name = wanted = f"{unnamed(position)} {name}".strip()
        copy = 1
        while name in names or (name != cell and name in given):
            copy += 1
            name = f"{wanted} ({copy})"
        names[name] = None
        changed += [f"'{name}'"] * (copy > 1)
    return list(names), [Note("repeated-names", f"Repeated names were numbered: {listed(changed)}.")] if changed else []


def _is_blank(cells: pl.Series) -> bool:
    return not cells.count() or (cells.dtype == pl.String and (cells.str.strip_chars(PADDING) == "").all())


def _lines(lines: Sequence[int]) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {listed(lines)}"


def _skipped(rows: Sequence[Row], why: str) -> list[Note]:
    shown = [f"line {row.line} ('{' '.join(row.filled)[:40]}')" for row in rows]
    fact = f"Skipped {counted(len(rows), 'line')} {why}"
    return (
        [Note("skipped-lines", f"{fact}: {listed(shown)}.", f"{fact}: {_lines([row.line for row in rows])}.")]
        if rows
        else []
    )
