"""The rows under the header, without those that are not data: blanks, titles, repeated headers, totals, footers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.kinds import PADDING, is_gap
from rbfstudio.data.readers.layout import Layout, Row, is_value
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.table import name_key
from rbfstudio.errors import counted, listed

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|итого|合计|合計) ?:?", re.I)
_SUMMARY = re.compile(r"(mean|average|avg|median|min|max|count|std|stdev|sd)\.? ?:?", re.I)
_FOOTER_ROWS = 30


@dataclass(frozen=True)
class Body:
    """A column for each of the layout's, and the line that each row starts on."""

    frame: pl.DataFrame
    lines: pl.Series
    notes: tuple[str, ...] = ()
    short: tuple[int, ...] = ()


def gather(source: Source, rows: Sequence[Row], layout: Layout) -> Body:
    """The body among `rows`. A short row is filled with gaps; a long one is left out, as its cells have no place."""
    width = len(layout.header)
    kept: list[Row] = []
    long: list[Row] = []
    short = []
    for row in rows:
        if row.line < layout.first_line:
            continue
        if len(row.cells) > width and Row(row.line, row.cells[width:]).filled:
            # Doubled tabs that line columns up leave empty fields.
            (kept if len(row.filled) == width else long).append(Row(row.line, row.filled))
        elif len(row.cells) != width:
            kept.append(Row(row.line, (row.cells + [""] * width)[:width]))
            short += [row.line] * any(
                layout.header[len(row.cells) :] if any(layout.header) else [len(row.cells) < width]
            )
        else:
            kept.append(row)
    if len(long) > max(2, len(kept) / 4):
        raise source.fault(
            f"{_lines([row.line for row in long])} have more than {counted(width, 'field')}. If cells hold the "
            "separator, put them in quotes; otherwise set the separator or the header line"
        )
    columns = list(zip(*(row.cells for row in kept), strict=True)) or [()] * width
    frame = pl.DataFrame([pl.Series(str(i), [c or None for c in cells], pl.String) for i, cells in enumerate(columns)])
    notes = _skipped(long, f"with more than {counted(width, 'field')}")
    return Body(frame, pl.Series([row.line for row in kept], dtype=pl.Int64), tuple(notes), tuple(short))


def tidy(body: Body, layout: Layout) -> Found:
    """The body's data rows, under their names."""
    frame, strays = body.frame, _strays(body, layout)
    notes = [*_skipped(layout.skipped, "above the data"), *layout.notes, *body.notes]
    if strays:
        frame = frame.filter(~pl.int_range(pl.len()).is_in(list(strays)))
    # Empty lines after the table are how files end, not something skipped.
    end = next(index for index in range(body.frame.height - 1, -2, -1) if index not in strays or strays[index].filled)
    if blank := [row.line for index, row in strays.items() if index < end and not row.filled]:
        notes.append(f"Skipped {counted(len(blank), 'empty row')}: {_lines(blank)}.")
    notes += _skipped([row for row in strays.values() if row.filled], "with no data")
    if short := sorted(set(body.short) - {row.line for row in strays.values()}):
        notes.append(f"Too few fields on {_lines(short)}: the last cells were left as missing.")
    kept = [i for i, cells in enumerate(frame) if layout.header[i] or not _is_blank(cells)]
    names, renamed = distinct_names([layout.header[i] for i in kept])
    return Found(
        pl.DataFrame([frame[:, i].alias(name) for i, name in zip(kept, names, strict=True)]), (*notes, *renamed)
    )


def distinct_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name of its own for each column, and a note if any had to be changed."""
    names: dict[str, None] = {}
    changed, given = [], set(header)
    for position, cell in enumerate(header, 1):
        name = wanted = re.sub(r"\s*[\r\n]\s*", " ", cell) or f"column {position}"
        copy = 1
        while name in names or (name != cell and name in given):
            copy += 1
            name = f"{wanted} ({copy})"
        names[name] = None
        changed += [f"'{name}'"] * (copy > 1)
    return list(names), [f"Repeated names were numbered: {listed(changed)}."] if changed else []


def _is_blank(cells: pl.Series) -> bool:
    return not cells.count() or (cells.dtype == pl.String and (cells.str.strip_chars(PADDING) == "").all())


def _lines(lines: Sequence[int]) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {listed(lines)}"


def _skipped(rows: Sequence[Row], why: str) -> list[str]:
    shown = [f"line {row.line} ('{' '.join(row.filled)[:40]}')" for row in rows]
    return [f"Skipped {counted(len(rows), 'line')} {why}: {listed(shown)}."] if rows else []


def _strays(body: Body, layout: Layout) -> dict[int, Row]:
    """The rows that are not data, by their index in the body."""
    height, width = body.frame.shape
    rows = dict(_rows(body, _suspects(body.frame, layout)))
    header = [name_key(cell) for cell in layout.header if cell]
    repeats = {index for index, row in rows.items() if header and list(map(name_key, row.filled)) == header}
    strays: dict[int, Row] = {}
    at_end = True
    for index in sorted(rows, reverse=True):
        row = rows[index]
        at_end = at_end and index >= height - _FOOTER_ROWS
        if not row.filled or index in repeats:
            strays[index] = row
            continue
        first = row.filled[0]
        misplaced = not is_gap(first) and not is_value(first) and _first_column(row) in layout.valued
        has_values = any(is_value(row.cells[column]) for column in layout.valued)
        alone = len(row.filled) == 1 and width > 1 and not is_value(first) and not is_gap(first)
        apart = any(not rows[i].filled for i in range(index - 3, index) if i in rows)
        title = alone and (misplaced or index + 1 in repeats or row.line in body.short)
        comment = row.is_remark and (misplaced or bool(layout.valued)) and not has_values
        total = (_TOTAL.fullmatch(first) and has_values) or (_SUMMARY.fullmatch(first) and (misplaced or apart))
        footer = (alone and (apart or (" " in first and width > 2))) or (
            (misplaced or row.is_remark or row.line in body.short) and apart and len(row.filled) < width
        )
        if title or comment or (at_end and (footer or (total and _is_only(body, row)))):
            strays[index] = row
        else:
            at_end = False
    return dict(sorted(strays.items()))


def _first_column(row: Row) -> int:
    return next(column for column, cell in enumerate(row.cells) if cell)


def _is_only(body: Body, row: Row) -> bool:
    """Whether the row's label is not an ordinary one of its column."""
    return (body.frame[:, _first_column(row)].cast(pl.String).str.strip_chars() == row.filled[0]).sum() <= 1


def _suspects(frame: pl.DataFrame, layout: Layout) -> list[int]:
    """The last rows, and those with no digit where values belong. Only these are looked at one by one."""
    last = list(range(max(frame.height - _FOOTER_ROWS, 0), frame.height))
    if frame.height <= _FOOTER_ROWS or any(c.dtype != pl.String and not c.has_nulls() for c in frame):
        return last
    rows = frame.with_row_index("row")
    if layout.valued:
        for column in sorted(layout.valued, reverse=True)[:8]:
            cell, name = pl.col(str(column)).cast(pl.String), layout.header[column]
            rows = rows.filter(cell.is_null() | (cell == name) | ~cell.str.contains(r"^\s*[-+(]?[\d.,]"))
            if rows.is_empty():
                break
    else:
        cell = pl.col(str(frame.width - 1)).str.strip_chars(PADDING).fill_null("")
        rows = rows.filter(cell.is_in(["", layout.header[-1]]))
    return sorted({*rows["row"].to_list(), *last})


def _rows(body: Body, indices: list[int]) -> Iterator[tuple[int, Row]]:
    for index, line, cells in zip(indices, body.lines.gather(indices), body.frame[indices].rows(), strict=True):
        yield index, Row(line, ["" if cell is None else str(cell).strip(PADDING) for cell in cells])
