"""Giving each column of a frame its kind, and saying what that lost or had to assume."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import cast

import polars as pl

from rbfstudio.data.dates import either_order, month_came_first
from rbfstudio.data.kinds import MOST_CATEGORIES, PADDING, convert, filled, guess_kind, sample, simplified
from rbfstudio.data.numerals import decimal_mark, shared_unit, two_ways
from rbfstudio.data.table import Habit, Kind, KnownKind, checked_name, name_key
from rbfstudio.errors import StudioError, counted, listed, quoted


@dataclass(frozen=True)
class Settled:
    """One column as its kind."""

    cells: pl.Series
    kind: Kind
    notes: tuple[str, ...] = ()
    habit: Habit = field(default_factory=Habit)


def forced_kind(kinds: Mapping[str, Kind], name: str) -> Kind | None:
    """The kind asked for under exactly this name, or else under another spelling of it."""
    if name in kinds:
        return kinds[name]
    key = name_key(name)
    return next((kind for other, kind in kinds.items() if name_key(other) == key), None)


def settle(
    frame: pl.DataFrame, name: str, kinds: Mapping[str, Kind], decimal: str | None = None, likely: str = "."
) -> list[Settled]:
    """Every column as the kind in `kinds`, or else as guessed.

    `1,500` is read by `decimal`, or else by the mark that its column shows, or else by the one that the other
    columns agree on, or else by the `likely` one.
    """
    columns = [simplified(frame[checked_name(name)]) for name in frame.columns]
    samples = {cells.name: sample(cells) for cells in columns if cells.dtype == pl.String}
    shown = {column: decimal or decimal_mark(texts) for column, texts in samples.items()}
    marks = {mark for mark in shown.values() if mark} | {"." for cells in columns if cells.dtype.is_float()}
    agreed = marks.pop() if len(marks) == 1 else None
    settled = []
    for cells, dtype in zip(columns, frame.dtypes, strict=True):
        kind = forced_kind(kinds, cells.name) or ("text" if dtype.is_nested() or dtype == pl.Binary else None)
        before, texts = kind.habit if isinstance(kind, KnownKind) else Habit(), samples.get(cells.name, [])
        mark = shown.get(cells.name) or agreed or before.decimal or _likelier(texts, likely)
        kind, values = (kind, convert(cells, kind, mark, before.month_first)) if kind else guess_kind(cells, mark)
        notes, habit = [*_losses(cells, values, kind, name)], Habit()
        if cells.dtype == pl.String and kind == "number":
            habit = Habit(mark, unit=shared_unit(texts).strip())
            if before.unit and habit.unit not in ("", before.unit):
                raise StudioError(
                    f"'{cells.name}' is in {habit.unit} in {name}, but the model learned it in {before.unit}."
                )
            if not shown[cells.name]:
                notes += _two_ways(cells.name, texts, mark, (agreed or likely) == ",")
        elif cells.dtype == pl.String and kind == "date":
            habit = Habit(month_first=month_came_first(cells.str.strip_chars(PADDING), texts, values))
        if cells.dtype == pl.String:
            notes += _doubts(cells, texts, values, kind, before)
        settled.append(Settled(values, cast(Kind, str(kind)), tuple(notes), habit))
    return settled


def unharmed(cells: pl.Series, settled: Settled) -> Settled:
    """`settled`, or the `cells` as text if it dropped a damaged cell, a unit or a currency, or had to assume."""
    if cells.dtype == pl.String and settled.kind in ("number", "date"):
        harmed = settled.notes or cells.str.contains(r"\p{Sc}").any()
        return Settled(cells, "text") if harmed else settled
    return Settled(settled.cells, settled.kind)


def _likelier(texts: list[str], likely: str) -> str:
    """Where commas are likely, `1.250` beside `980` has a thousands point; on its own it has a decimal one."""
    return likely if any("," in text or text.isdigit() for text in texts) else "."


def _two_ways(name: str, texts: list[str], mark: str, doubt_points: bool) -> Iterator[str]:
    if text := two_ways(texts, ".," if doubt_points else ","):
        number = convert(pl.Series([text]), "number", mark).item()
        yield f"In column '{name}', '{text}' was read as {number}. If that is wrong, set the decimal mark."


def _losses(cells: pl.Series, values: pl.Series, kind: Kind, name: str) -> Iterator[str]:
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
        raise StudioError(f"Column '{cells.name}' of {name} should hold {kind}s, but has none: see {shown[0]}.")
    yield f"Column '{cells.name}' has {counted(len(rows), 'cell')} with no readable {kind}, left as missing: {where}."


def _doubts(cells: pl.Series, texts: list[str], values: pl.Series, kind: Kind, before: Habit) -> Iterator[str]:
    signs = sorted({sign for text in texts for sign in text if sign in "$€£¥₹₽₩₺"}) if kind == "number" else []
    if len(signs) > 1:
        yield f"Column '{cells.name}' mixes the currencies {listed(signs)}, and was read as plain numbers."
    if kind == "date" and any(re.fullmatch(r"\w{1,3}[-/. ]\w+[-/. ][4-6]\d", text) for text in texts):
        yield f"The years of column '{cells.name}' have two digits: up to 68 they were read as 20…, and from 69 as 19…."
    if kind == "number" and (unit := shared_unit(texts).strip()) not in ("", before.unit):
        yield f"Column '{cells.name}' was read as numbers, without the '{unit}' after them."
    elif (
        kind == "date"
        and before.month_first is None
        and (row := either_order(cells.str.strip_chars(PADDING), texts)) is not None
    ):
        yield (
            f"The dates in column '{cells.name}' could have the day or the month first: '{cells[row]}' was read as "
            f"{values[row]:%Y-%m-%d}. If that is wrong, write them year first."
        )
    elif kind == "category" and values.dtype == pl.String:
        spellings: dict[str, list[str]] = {}
        for label in values.unique().drop_nulls().head(MOST_CATEGORIES).to_list():
            spellings.setdefault(name_key(unicodedata.normalize("NFKC", label)).rstrip("."), []).append(label)
        if alike := sorted(sorted(labels) for key, labels in spellings.items() if len(labels) > 1 and len(key) > 1):
            yield f"Column '{cells.name}' has labels that are nearly the same, and were kept apart: {quoted(alike[0])}."
