"""Inferring the kind of each column of a frame, with notes on what was lost, reinterpreted or assumed."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

import polars as pl

from rbfstudio.data.inference.cleaning import TypedColumn, clean_columns
from rbfstudio.data.inference.dates import detect_month_first, find_ambiguous_date, is_date, was_read_month_first
from rbfstudio.data.inference.kinds import (
    PADDING,
    convert_cells,
    guess_kind,
    is_limit,
    is_not_missing,
    sample_texts,
    simplify_dtype,
)
from rbfstudio.data.inference.numbers import (
    NOT_DETECTED_PATTERN,
    detect_decimal_mark,
    detect_unit,
    find_ambiguous_number,
    infer_mark_from_integers,
)
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, LearnedKind, name_key, validate_column_name
from rbfstudio.errors import StudioError, counted, listed

T = TypeVar("T")

DATE_ORDERS = {"day-first": False, "month-first": True}
"""The values of the `dates` keyword, and whether each puts the month first."""

_PROBED_TEXTS = 5
"""A column is searched for its order of dates only if one of this many sampled cells is a date."""

_MAX_QUOTED_CELLS, _MAX_QUOTED_LENGTH = 10, 40
"""A note quotes at most this many unreadable cells, and this many characters of each."""


@dataclass(frozen=True)
class ParsingHints:
    """What the user or the file's format says about how to parse the cells.

    Attributes
    ----------
    decimal, dates
        The decimal mark, and a key of `DATE_ORDERS`. None leaves either to be detected.
    rules
        Which rules for interpreting cells are on.
    likely_decimal
        The decimal mark to fall back on.
    declared
        The names of the categories whose labels the file declares. Those labels are left as they are.
    as_given
        Whether the rows are for a trained model. The columns that it does not use then lose nothing in parsing.
    """

    decimal: str | None = None
    dates: str | None = None
    rules: Rules = field(default_factory=Rules)
    likely_decimal: str = "."
    declared: Collection[str] = ()
    as_given: bool = False

    def __post_init__(self) -> None:
        if self.dates not in (None, *DATE_ORDERS):
            raise StudioError(f"The order of dates must be 'day-first' or 'month-first', not '{self.dates}'.")


def look_up_kind(kinds: Mapping[str, Kind], name: str) -> Kind | None:
    """Look up a column's kind by its exact name, or else ignoring letter case and spaces. Return None if absent."""
    if name in kinds:
        return kinds[name]
    key = name_key(name)
    return next((kind for other, kind in kinds.items() if name_key(other) == key), None)


def infer_types(
    frame: pl.DataFrame, table_name: str, kinds: Mapping[str, Kind], hints: ParsingHints
) -> list[TypedColumn]:
    """Infer each column's kind, and convert its cells to that kind.

    An ambiguous cell, such as `1,500` or `03/04/2024`, follows the hints, or else the rest of its own column, or else
    the other columns.

    Parameters
    ----------
    frame
        The cells, of any dtypes.
    table_name
        What error messages call the table.
    kinds
        The kinds that are already known, by column name. The others are guessed.
    hints
        How to parse the cells.

    Returns
    -------
    The converted columns, in the frame's order, each with its format and its notes.
    """
    hints.rules.check_columns(frame.columns)
    raw_columns = []
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        kind = look_up_kind(kinds, name)
        if not kind and (dtype.is_nested() or dtype == pl.Binary):
            kind = "text"
        cells = simplify_dtype(frame[validate_column_name(name)])
        raw_columns.append(_RawColumn(cells, sample_texts(cells) if cells.dtype == pl.String else [], kind))
    marks = _choose_decimal_marks(raw_columns, hints)
    orders = _choose_date_orders(raw_columns, hints)

    columns = []
    for raw, (mark, ambiguous_marks), month_first in zip(raw_columns, marks, orders, strict=True):
        literal = tuple(sorted({*hints.rules.disabled_for(raw.cells.name), *raw.learned_format.literal}))
        column = _parse_column(raw, ColumnFormat(mark, month_first, literal=literal), ambiguous_marks, table_name)
        if hints.as_given and not raw.kind:
            column = _keep_text_if_lossy(raw.cells, column)
        columns.append(column)
    # A model matches labels and codes by what it learned, whatever the other new rows hold.
    return columns if hints.as_given else clean_columns(columns, hints.declared)


@dataclass(frozen=True)
class _RawColumn:
    """A column before parsing, with a sample of its `texts` if it holds strings, and its `kind` if that is known."""

    cells: pl.Series
    texts: list[str]
    kind: Kind | None

    @property
    def learned_format(self) -> ColumnFormat:
        """The format that the column had when a model was trained on it, or else the default."""
        return self.kind.column_format if isinstance(self.kind, LearnedKind) else DEFAULT_FORMAT


def _choose_decimal_marks(columns: Sequence[_RawColumn], hints: ParsingHints) -> Iterator[tuple[str | None, str]]:
    """Yield each column's decimal mark, and the marks that make a cell such as `1,500` ambiguous in that column."""
    detected = [hints.decimal or detect_decimal_mark(raw.texts) for raw in columns]
    table_marks = set(detected)
    if any(raw.cells.dtype.is_float() for raw in columns):
        table_marks.add(".")
    table_detected = _find_consensus(table_marks)
    implied = [
        None if mark else infer_mark_from_integers(raw.texts) for raw, mark in zip(columns, detected, strict=True)
    ]
    table_implied = _find_consensus(set(implied))
    for raw, column_detected, column_implied in zip(columns, detected, implied, strict=True):
        if column_detected:
            yield column_detected, ""
            continue
        mark = table_detected or raw.learned_format.decimal or column_implied or table_implied
        if not mark and hints.likely_decimal == "," and any("," in text or text.isdigit() for text in raw.texts):
            mark = ","
        is_point_ambiguous = column_implied or (mark or hints.likely_decimal) == ","
        yield mark, ".," if is_point_ambiguous else ","


def _choose_date_orders(columns: Sequence[_RawColumn], hints: ParsingHints) -> list[bool | None]:
    """Decide for each column whether the month comes first, in case its own dates allow both orders."""
    if hints.dates:
        return [DATE_ORDERS[hints.dates]] * len(columns)
    detected, contradicting = set(), set()
    for raw in columns:
        if any(map(is_date, raw.texts[:_PROBED_TEXTS])):
            month_first = detect_month_first(raw.cells.str.strip_chars(PADDING), raw.texts)
            detected.add(month_first)
            if raw.learned_format.month_first not in (None, month_first):
                contradicting.add(month_first)
    table_order, override = _find_consensus(detected), _find_consensus(contradicting)

    # The order that a model learned holds, unless one of its columns shows that this file has the other.
    orders = []
    for raw in columns:
        if raw.learned_format.month_first is None:
            orders.append(table_order)
        elif override is None:
            orders.append(raw.learned_format.month_first)
        else:
            orders.append(override)
    return orders


def _find_consensus(choices: set[T | None]) -> T | None:
    """Return the only choice other than None, or None if there is not exactly one."""
    choices = choices - {None}
    return choices.pop() if len(choices) == 1 else None


def _parse_column(raw: _RawColumn, assumed: ColumnFormat, ambiguous_marks: str, table_name: str) -> TypedColumn:
    """Convert one column with the `assumed` format, and record the format that it turned out to have."""
    cells = raw.cells
    if raw.kind:
        kind, values = raw.kind, convert_cells(cells, raw.kind, assumed)
    else:
        kind, values = guess_kind(cells, assumed)
    notes = list(_report_unreadable_cells(cells, values, kind, table_name))
    column_format = ColumnFormat(literal=assumed.literal)
    if cells.dtype == pl.String and kind == "number":
        unit, learned_unit = detect_unit(raw.texts).strip(), raw.learned_format.unit
        if learned_unit and unit not in ("", learned_unit):
            raise StudioError(
                f"'{cells.name}' is in {unit} in {table_name}, but the model learned it in {learned_unit}."
            )
        column_format = replace(column_format, decimal=assumed.decimal, unit=unit)
        notes += _report_number_assumptions(raw, values, column_format, ambiguous_marks)
    elif cells.dtype == pl.String and kind == "date":
        month_first = was_read_month_first(cells.str.strip_chars(PADDING), raw.texts, values)
        column_format = replace(column_format, month_first=month_first)
        notes += _report_date_assumptions(raw, values, column_format)
    plain_kind = cast(Kind, str(kind))  # This drops the format that a `LearnedKind` carries.
    return TypedColumn(values, plain_kind, tuple(notes), column_format)


def _keep_text_if_lossy(cells: pl.Series, parsed: TypedColumn) -> TypedColumn:
    """Return the original `cells` as text if parsing lost a cell, a unit or a currency, or had to guess."""
    if cells.dtype == pl.String and parsed.kind in ("number", "date"):
        is_lossy = parsed.notes or cells.str.contains(r"\p{Sc}").any()  # The pattern matches any currency symbol.
        return TypedColumn(cells, "text") if is_lossy else parsed
    return TypedColumn(parsed.cells, parsed.kind)


def _report_unreadable_cells(cells: pl.Series, values: pl.Series, kind: Kind, table_name: str) -> Iterator[Note]:
    """Yield a note on the `cells` that became null in `values`. Raise an error if none at all could be read."""
    if values.null_count() == cells.null_count():
        return
    rows = values.is_null().arg_true()
    rows = rows.filter(is_not_missing(cells.gather(rows)))
    if rows.is_empty():
        return
    # A date that was lost is one that Python cannot hold, so it is quoted as the number that polars stores.
    printable = cells.to_physical() if kind == "date" else cells
    examples = [
        f"row {row + 1:,} ('{str(printable[row])[:_MAX_QUOTED_LENGTH]}')" for row in rows.head(_MAX_QUOTED_CELLS)
    ]
    if not values.count() and not cells.dtype.is_float():
        raise StudioError(
            f"Column '{cells.name}' of {table_name} should hold {kind}s, but has none: see {examples[0]}."
        )
    if len(rows) > len(examples):
        examples.append(f"{len(rows) - len(examples):,} more")
    summary = f"Column '{cells.name}' has {counted(len(rows), 'cell')} with no readable {kind}, left as missing"
    text = f"{summary}: {listed(examples, _MAX_QUOTED_CELLS + 1)}."
    yield Note("unreadable-cells", text, f"{summary}.", column=cells.name, rows=rows.to_numpy())


def _report_number_assumptions(
    raw: _RawColumn, values: pl.Series, column_format: ColumnFormat, ambiguous_marks: str
) -> Iterator[Note]:
    """Yield notes on how a column's decimal mark, currencies, limits, percentages and unit were read."""
    name = raw.cells.name
    if example := find_ambiguous_number(raw.texts, ambiguous_marks):
        number = convert_cells(pl.Series([example]), "number", column_format).item()
        mark_name = "comma" if column_format.decimal == "," else "point"
        yield Note(
            "decimal-mark",
            f"In column '{name}', '{example}' was read as {number}. If that is wrong, set the decimal mark.",
            f"The decimal mark of column '{name}' was taken to be a {mark_name}.",
        )

    currencies = sorted({symbol for text in raw.texts for symbol in text if symbol in "$€£¥₹₽₩₺"})
    if len(currencies) > 1:
        text = f"Column '{name}' mixes the currencies {listed(currencies)}, and was read as plain numbers."
        yield Note("currencies", text)

    if "limits" not in column_format.literal:
        count = int((is_limit(raw.cells) & values.is_not_null()).sum())
        if count:
            text = (
                f"Column '{name}' has {counted(count, 'cell')} beyond a limit, marked < or >, read as the limit itself."
            )
            if raw.cells.str.contains(NOT_DETECTED_PATTERN).any():
                text += " One that says only 'not detected', such as <LOD, was read as 0."
            yield Note("limits", text, column=name)

    if values.has_nulls():
        count = int(raw.cells.str.contains(r"(?i)^\s*n\.?d\.?\s*$").sum())
        if count:
            yield Note(
                "not-detected",
                f"Column '{name}' has {counted(count, 'cell')} marked ND, left as missing. "
                "If that means 'not detected', write <LOD there, or the limit, such as <0.5.",
            )

    if column_format.unit == "%" and isinstance(raw.kind, LearnedKind):
        return  # The model knows which scale it learned, so nothing was assumed.
    if column_format.unit == "%" and "percent" not in column_format.literal:
        yield Note("percent", f"Column '{name}' holds percentages, read as fractions: 30% is 0.3.", column=name)
    elif column_format.unit not in ("", raw.learned_format.unit):
        yield Note("unit", f"Column '{name}' was read as numbers, without the '{column_format.unit}' after them.")


def _report_date_assumptions(raw: _RawColumn, values: pl.Series, column_format: ColumnFormat) -> Iterator[Note]:
    """Yield notes on how a column's two-digit years, and its order of day and month, were read."""
    cells = raw.cells
    # The years from 40 to 69 are read as 2040 to 2068 and 1969, which may well be the wrong century.
    if any(re.fullmatch(r"\w{1,3}[-/. ]\w+[-/. ][4-6]\d", text) for text in raw.texts):
        yield Note(
            "two-digit-years",
            f"The years of column '{cells.name}' have two digits: up to 68 they were read as 20…, and from 69 as 19….",
        )
    if column_format.month_first == raw.learned_format.month_first:
        return
    row = find_ambiguous_date(cells.str.strip_chars(PADDING), raw.texts)
    if row is not None:
        summary = f"The dates in column '{cells.name}' could have the day or the month first"
        yield Note(
            "date-order",
            f"{summary}: '{cells[row]}' was read as {values[row]:%Y-%m-%d}. If that is wrong, set the order of dates.",
            f"{summary}, and were read with the {'month' if column_format.month_first else 'day'} first.",
        )
