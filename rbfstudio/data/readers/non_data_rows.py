"""Rows under the header that are not data: blanks, repeated headers, titles, comments, totals and footers."""

import re
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.kinds import PADDING, is_missing_marker
from rbfstudio.data.readers.layout import Layout, Row, is_value
from rbfstudio.data.table import name_key

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|итого|合计|合計) ?:?", re.I)
_STATISTIC = re.compile(r"(mean|average|avg|median|min|max|count|std|stdev|sd)\.? ?:?", re.I)
# Footers and totals are looked for only among this many rows at the end.
_FOOTER_ROWS = 30
# A blank row sets apart this many of the rows that follow it.
_ROWS_AFTER_BLANK = 3


@dataclass(frozen=True)
class _RowFeatures:
    """The signs that a row is not data."""

    label: str  # The first filled cell.
    has_values: bool  # There is a number or a date in a column of them.
    is_misplaced: bool  # The label is a word, in a column of numbers or dates.
    is_alone: bool  # The label is a word, and no other cell is filled.
    is_short: bool  # The label is a word, and the line had too few fields.
    is_remark: bool
    is_after_blank: bool
    is_before_header: bool

    def is_title(self) -> bool:
        """Return whether the row is a title or a comment, which may be anywhere in the table."""
        is_comment = self.is_remark and not self.has_values
        return is_comment or (self.is_alone and (self.is_misplaced or self.is_short or self.is_before_header))

    def is_footer(self) -> bool:
        """Return whether the row is unusual and follows a blank row, or holds nothing but a sentence."""
        is_unusual = self.is_alone or self.is_misplaced or self.is_short or self.is_remark
        is_sentence = self.is_alone and self.label.count(" ") > 1
        return (is_unusual and self.is_after_blank) or is_sentence

    def is_total(self) -> bool:
        """Return whether the row is labelled as a total, or as a statistic such as the mean."""
        is_statistic = _STATISTIC.fullmatch(self.label) and (self.is_misplaced or self.is_after_blank)
        return self.has_values and bool(is_statistic or _TOTAL.fullmatch(self.label))


def find_non_data_rows(
    frame: pl.DataFrame, lines: pl.Series, short_lines: frozenset[int], layout: Layout
) -> dict[int, Row]:
    """Return the rows that are not data, by their index in `frame`. The first three arguments come from a `Body`."""
    indices = _find_candidates(frame, layout)
    rows = {
        index: Row(line, ["" if cell is None else str(cell).strip(PADDING) for cell in cells])
        for index, line, cells in zip(indices, lines.gather(indices), frame[indices].rows(), strict=True)
    }
    header = [name_key(cell) for cell in layout.header if cell]
    blanks = {index for index, row in rows.items() if not row.filled}
    repeated_headers = {index for index, row in rows.items() if header and list(map(name_key, row.filled)) == header}
    non_data = blanks | repeated_headers
    # The rows are visited from the bottom up, because a footer or a total has no data below it.
    is_below_data = True
    for index in sorted(rows.keys() - non_data, reverse=True):
        row = rows[index]
        label = row.filled[0]
        label_column = row.cells.index(label)
        is_word = not is_missing_marker(label) and not is_value(label)
        features = _RowFeatures(
            label,
            has_values=any(is_value(row.cells[column]) for column in layout.value_columns),
            is_misplaced=is_word and label_column in layout.value_columns,
            is_alone=is_word and len(row.filled) == 1 and frame.width > 1,
            is_short=is_word and row.line in short_lines,
            is_remark=row.is_remark and bool(layout.value_columns),
            is_after_blank=not blanks.isdisjoint(range(index - _ROWS_AFTER_BLANK, index)),
            is_before_header=index + 1 in repeated_headers,
        )
        is_below_data = is_below_data and index >= frame.height - _FOOTER_ROWS
        is_footer = is_below_data and features.is_footer()
        is_total = is_below_data and features.is_total() and _occurs_once(label, frame[:, label_column])
        if features.is_title() or is_footer or is_total:
            non_data.add(index)
        else:
            is_below_data = False
    return {index: rows[index] for index in sorted(non_data)}


def _occurs_once(label: str, cells: pl.Series) -> bool:
    return (cells.cast(pl.String).str.strip_chars(PADDING) == label).sum() == 1


def _find_candidates(frame: pl.DataFrame, layout: Layout) -> list[int]:
    """Return the indices of the last rows, and of those with no digit in the columns of numbers or dates.

    Only these rows are then checked one by one in Python, which is slow.
    """
    last_rows = list(range(max(frame.height - _FOOTER_ROWS, 0), frame.height))
    if frame.height <= _FOOTER_ROWS or any(cells.dtype != pl.String and not cells.has_nulls() for cells in frame):
        return last_rows
    rows = frame.with_row_index("row")
    for column in layout.value_columns:
        cell = pl.col(str(column))
        if frame.dtypes[column] == pl.String:
            looks_like_value = cell.str.contains(r"^\s*[-+(]?[\d.,]") & (cell != layout.header[column])
            rows = rows.filter(~looks_like_value.fill_null(False))
        else:
            rows = rows.filter(cell.is_null())
        if rows.height <= _FOOTER_ROWS:
            break
    if not layout.value_columns:
        rows = rows.filter(pl.last().str.strip_chars(PADDING).fill_null("").is_in(["", layout.header[-1]]))
    return sorted({*rows["row"].to_list(), *last_rows})
