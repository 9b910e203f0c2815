"""Rows under the header that are not data: blanks, repeated headers, titles, comments, totals and footers."""

import re
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.kinds import PADDING, is_gap
from rbfstudio.data.readers.layout import Layout, Row, is_value
from rbfstudio.data.table import name_key

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|итого|合计|合計) ?:?", re.I)
_SUMMARY = re.compile(r"(mean|average|avg|median|min|max|count|std|stdev|sd)\.? ?:?", re.I)
_FOOTER_ROWS = 30


@dataclass(frozen=True)
class _Signs:
    """What sets a row apart from data. Its label is its first filled cell."""

    label: str
    has_values: bool
    misplaced: bool  # The label is a word where a value belongs.
    alone: bool  # The label is a word, and all there is.
    short: bool
    remark: bool
    after_blank: bool
    before_header: bool

    def is_title(self) -> bool:
        comment = self.remark and not self.has_values
        return comment or (self.alone and (self.misplaced or self.short or self.before_header))

    def is_footer(self) -> bool:
        odd = self.alone or self.misplaced or self.short or self.remark
        return (odd and self.after_blank) or (self.alone and self.label.count(" ") > 1)

    def is_total(self) -> bool:
        summary = _SUMMARY.fullmatch(self.label) and (self.misplaced or self.after_blank)
        return self.has_values and bool(summary or _TOTAL.fullmatch(self.label))


def find_non_data_rows(frame: pl.DataFrame, lines: pl.Series, short: frozenset[int], layout: Layout) -> dict[int, Row]:
    """The stray rows of `frame` by their index, given each row's line and the lines that had too few fields."""
    indices = _suspects(frame, layout)
    rows = {
        index: Row(line, ["" if cell is None else str(cell).strip(PADDING) for cell in cells])
        for index, line, cells in zip(indices, lines.gather(indices), frame[indices].rows(), strict=True)
    }
    header = [name_key(cell) for cell in layout.header if cell]
    blanks = {index for index, row in rows.items() if not row.filled}
    repeats = {index for index, row in rows.items() if header and list(map(name_key, row.filled)) == header}
    non_data_rows = blanks | repeats
    at_end = True
    for index in sorted(rows.keys() - non_data_rows, reverse=True):
        row = rows[index]
        label = row.filled[0]
        column = row.cells.index(label)
        is_word = not is_gap(label) and not is_value(label)
        signs = _Signs(
            label,
            has_values=any(is_value(row.cells[column]) for column in layout.valued),
            misplaced=is_word and column in layout.valued,
            alone=is_word and len(row.filled) == 1 < frame.width,
            short=is_word and row.line in short,
            remark=row.is_remark and bool(layout.valued),
            after_blank=not blanks.isdisjoint(range(index - 3, index)),
            before_header=index + 1 in repeats,
        )
        at_end = at_end and index >= frame.height - _FOOTER_ROWS
        if signs.is_title() or (
            at_end and (signs.is_footer() or (signs.is_total() and _is_once(label, frame[:, column])))
        ):
            non_data_rows.add(index)
        else:
            at_end = False
    return {index: rows[index] for index in sorted(non_data_rows)}


def _is_once(label: str, cells: pl.Series) -> bool:
    return (cells.cast(pl.String).str.strip_chars(PADDING) == label).sum() == 1


def _suspects(frame: pl.DataFrame, layout: Layout) -> list[int]:
    """The last rows, and those with no digit where values belong. Only these are looked at one by one."""
    last = list(range(max(frame.height - _FOOTER_ROWS, 0), frame.height))
    if frame.height <= _FOOTER_ROWS or any(cells.dtype != pl.String and not cells.has_nulls() for cells in frame):
        return last
    rows = frame.with_row_index("row")
    for column in layout.valued:
        cell = pl.col(str(column))
        if frame.dtypes[column] == pl.String:
            digits = cell.str.contains(r"^\s*[-+(]?[\d.,]") & (cell != layout.header[column])
            rows = rows.filter(~digits.fill_null(False))
        else:
            rows = rows.filter(cell.is_null())
        if rows.height <= _FOOTER_ROWS:
            break
    if not layout.valued:
        rows = rows.filter(pl.last().str.strip_chars(PADDING).fill_null("").is_in(["", layout.header[-1]]))
    return sorted({*rows["row"].to_list(), *last})
