"""Giving each column of a frame its kind, and saying what that lost, reinterpreted or had to assume."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

import polars as pl

from rbfstudio.data.inference.cleaning import TypedColumn, cleaned
from rbfstudio.data.inference.dates import either_order, is_date, month_came_first, shows_month_first
from rbfstudio.data.inference.kinds import PADDING, convert, filled, guess_kind, limit_cells, sample, simplified
from rbfstudio.data.inference.numbers import NOT_DETECTED, decimal_mark, mark_beside_integers, shared_unit, two_ways
from rbfstudio.data.inference.rules import Rules
from rbfstudio.data.notes import Note
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind, KnownKind, checked_name, name_key
from rbfstudio.errors import StudioError, counted, listed

T = TypeVar("T")

DATE_ORDERS = {"day-first": False, "month-first": True}


@dataclass(frozen=True)
class Hints:
    """What the user or the file's format says about the cells.

    Attributes
    ----------
    decimal, dates
        The decimal mark, and a key of `DATE_ORDERS`; None leaves either to be detected.
    likely_decimal
        The mark to fall back on.
    declared
        The categories whose labels the file declares, and which are therefore left as they are.
    as_given
        Whether the rows are for a trained model. Their other columns then pass through unharmed.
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


def forced_kind(kinds: Mapping[str, Kind], name: str) -> Kind | None:
    """The kind asked for under exactly this name, or else under another spelling of it."""
    if name in kinds:
        return kinds[name]
    key = name_key(name)
    return next((kind for other, kind in kinds.items() if name_key(other) == key), None)


def settle(frame: pl.DataFrame, name: str, kinds: Mapping[str, Kind], hints: Hints) -> list[TypedColumn]:
    """Every column as the kind in `kinds`, or else as guessed.

    A spelling that can be read two ways follows the hints, or else its own column, or else the other columns.
    """
    hints.rules.check_columns(frame.columns)
    columns = []
    for title, dtype in zip(frame.columns, frame.dtypes, strict=True):
        kind = forced_kind(kinds, title) or ("text" if dtype.is_nested() or dtype == pl.Binary else None)
        cells = simplified(frame[checked_name(title)])
        columns.append(_Raw(cells, sample(cells) if cells.dtype == pl.String else [], kind))
    marks, orders = _decimal_marks(columns, hints), _date_orders(columns, hints)
    settled = []
    for raw, (mark, doubted), month_first in zip(columns, marks, orders, strict=True):
        literal = tuple(sorted({*hints.rules.off_for(raw.cells.name), *raw.learned.literal}))
        column = _settled(raw, ColumnFormat(mark, month_first, literal=literal), doubted, name)
        settled.append(_unharmed(raw.cells, column) if hints.as_given and not raw.kind else column)
    # A model matches labels and codes by what it learned, whatever the other new rows hold.
    return settled if hints.as_given else cleaned(settled, hints.declared)


@dataclass(frozen=True)
class _Raw:
    """A column before it has its kind: a sample of its `texts` if it holds strings, and the `kind` asked for."""

    cells: pl.Series
    texts: list[str]
    kind: Kind | None

    @property
    def learned(self) -> ColumnFormat:
        """The column_format of the column that a model learned from."""
        return self.kind.column_format if isinstance(self.kind, KnownKind) else DEFAULT_FORMAT


def _decimal_marks(columns: Sequence[_Raw], hints: Hints) -> Iterator[tuple[str | None, str]]:
    """Each column's decimal mark, and the marks that are in doubt there."""
    shown = [hints.decimal or decimal_mark(raw.texts) for raw in columns]
    agreed = _only({*shown, *("." for raw in columns if raw.cells.dtype.is_float())})
    implied = [None if mark else mark_beside_integers(raw.texts) for raw, mark in zip(columns, shown, strict=True)]
    all_implied = _only(set(implied))
    for raw, own_mark, own_implied in zip(columns, shown, implied, strict=True):
        if own_mark:
            yield own_mark, ""
            continue
        mark = agreed or raw.learned.decimal or own_implied or all_implied
        if not mark and hints.likely_decimal == "," and any("," in text or text.isdigit() for text in raw.texts):
            mark = ","
        yield mark, ".," if own_implied or (mark or hints.likely_decimal) == "," else ","


def _date_orders(columns: Sequence[_Raw], hints: Hints) -> list[bool | None]:
    """For each column, whether the month comes first where its own dates leave that open."""
    if hints.dates:
        return [DATE_ORDERS[hints.dates]] * len(columns)
    shown, changed = set(), set()
    for raw in columns:
        if any(map(is_date, raw.texts[:5])):
            shown.add(order := shows_month_first(raw.cells.str.strip_chars(PADDING), raw.texts))
            if raw.learned.month_first not in (None, order):
                changed.add(order)
    # A model's own order holds, unless one of its columns shows that this file has the other.
    agreed, overruled = _only(shown), _only(changed)
    return [
        agreed if raw.learned.month_first is None else raw.learned.month_first if overruled is None else overruled
        for raw in columns
    ]


def _only(choices: set[T | None]) -> T | None:
    """The one choice other than None, if there is just one."""
    choices = choices - {None}
    return choices.pop() if len(choices) == 1 else None


def _settled(raw: _Raw, reading: ColumnFormat, doubted: str, table: str) -> TypedColumn:
    cells, learned = raw.cells, raw.learned
    kind, values = (raw.kind, convert(cells, raw.kind, reading)) if raw.kind else guess_kind(cells, reading)
    notes, column_format = [*_losses(cells, values, kind, table)], ColumnFormat(literal=reading.literal)
    if cells.dtype == pl.String and kind == "number":
        column_format = replace(column_format, decimal=reading.decimal, unit=shared_unit(raw.texts).strip())
        if learned.unit and column_format.unit not in ("", learned.unit):
            raise StudioError(
                f"'{cells.name}' is in {column_format.unit} in {table}, but the model learned it in {learned.unit}."
            )
        notes += _number_notes(raw, values, column_format, doubted)
    elif cells.dtype == pl.String and kind == "date":
        column_format = replace(
            column_format, month_first=month_came_first(cells.str.strip_chars(PADDING), raw.texts, values)
        )
        notes += _date_notes(raw, values, column_format)
    return TypedColumn(values, cast(Kind, str(kind)), tuple(notes), column_format)


def _unharmed(cells: pl.Series, settled: TypedColumn) -> TypedColumn:
    """`settled`, or the `cells` as text if it dropped a damaged cell, a unit or a currency, or had to assume."""
    if cells.dtype == pl.String and settled.kind in ("number", "date"):
        harmed = settled.notes or cells.str.contains(r"\p{Sc}").any()
        return TypedColumn(cells, "text") if harmed else settled
    return TypedColumn(settled.cells, settled.kind)


def _losses(cells: pl.Series, values: pl.Series, kind: Kind, table: str) -> Iterator[Note]:
    if values.null_count() == cells.null_count():
        return
    rows = values.is_null().arg_true()
    rows = rows.filter(filled(cells.gather(rows)))
    if rows.is_empty():
        return
    spelled = cells.to_physical() if kind == "date" else cells  # A date that was lost is one that Python cannot hold.
    shown = [f"row {row + 1:,} ('{str(spelled[row])[:40]}')" for row in rows.head(10)]
    where = listed([*shown, f"{len(rows) - len(shown):,} more"] if len(rows) > len(shown) else shown, 11)
    if not values.count() and not cells.dtype.is_float():
        raise StudioError(f"Column '{cells.name}' of {table} should hold {kind}s, but has none: see {shown[0]}.")
    fact = f"Column '{cells.name}' has {counted(len(rows), 'cell')} with no readable {kind}, left as missing"
    yield Note("unreadable-cells", f"{fact}: {where}.", f"{fact}.", column=cells.name, rows=rows.to_numpy())


def _number_notes(raw: _Raw, values: pl.Series, column_format: ColumnFormat, doubted: str) -> Iterator[Note]:
    name = raw.cells.name
    if text := two_ways(raw.texts, doubted):
        number = convert(pl.Series([text]), "number", column_format).item()
        yield Note(
            "decimal-mark",
            f"In column '{name}', '{text}' was read as {number}. If that is wrong, set the decimal mark.",
            f"The decimal mark of column '{name}' was taken to be a {'comma' if column_format.decimal == ',' else 'point'}.",
        )
    if len(signs := sorted({sign for text in raw.texts for sign in text if sign in "$€£¥₹₽₩₺"})) > 1:
        yield Note(
            "currencies", f"Column '{name}' mixes the currencies {listed(signs)}, and was read as plain numbers."
        )
    if "limits" not in column_format.literal and (limits := int((limit_cells(raw.cells) & values.is_not_null()).sum())):
        text = f"Column '{name}' has {counted(limits, 'cell')} beyond a limit, marked < or >, read as the limit itself."
        if raw.cells.str.contains(NOT_DETECTED).any():
            text += " One that says only 'not detected', such as <LOD, was read as 0."
        yield Note("limits", text, column=name)
    if values.has_nulls() and (doubtful := int(raw.cells.str.contains(r"(?i)^\s*n\.?d\.?\s*$").sum())):
        yield Note(
            "not-detected",
            f"Column '{name}' has {counted(doubtful, 'cell')} marked ND, left as missing. "
            "If that means 'not detected', write <LOD there, or the limit, such as <0.5.",
        )
    if column_format.unit == "%" and isinstance(raw.kind, KnownKind):
        return  # The model knows which scale it learned.
    if column_format.unit == "%" and "percent" not in column_format.literal:
        yield Note("percent", f"Column '{name}' holds percentages, read as fractions: 30% is 0.3.", column=name)
    elif column_format.unit not in ("", raw.learned.unit):
        yield Note("unit", f"Column '{name}' was read as numbers, without the '{column_format.unit}' after them.")


def _date_notes(raw: _Raw, values: pl.Series, column_format: ColumnFormat) -> Iterator[Note]:
    cells = raw.cells
    if any(re.fullmatch(r"\w{1,3}[-/. ]\w+[-/. ][4-6]\d", text) for text in raw.texts):
        yield Note(
            "two-digit-years",
            f"The years of column '{cells.name}' have two digits: up to 68 they were read as 20…, and from 69 as 19….",
        )
    if column_format.month_first == raw.learned.month_first:
        return
    if (row := either_order(cells.str.strip_chars(PADDING), raw.texts)) is not None:
        fact = f"The dates in column '{cells.name}' could have the day or the month first"
        yield Note(
            "date-order",
            f"{fact}: '{cells[row]}' was read as {values[row]:%Y-%m-%d}. If that is wrong, set the order of dates.",
            f"{fact}, and were read with the {'month' if column_format.month_first else 'day'} first.",
        )
