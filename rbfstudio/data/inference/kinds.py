"""What kind of thing a column's cells are, and the cells as that kind."""

import math

import polars as pl

from rbfstudio.data.inference.column_names import IDENTIFIER, suggests
from rbfstudio.data.inference.dates import dates_from_numbers, is_date, read_dates, within_calendar
from rbfstudio.data.inference.labels import SPREADSHEET_ERRORS
from rbfstudio.data.inference.numbers import (
    LIMIT,
    NOT_DETECTED,
    as_fractions,
    decimal_mark,
    is_number,
    read_numbers,
    shared_unit,
)
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind

PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"
MAX_CATEGORIES = 1000
GAPS = frozenset(
    {"", "?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "…", "*", "\\n", "missing", "unknown"}
    | {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "nd", "n.d.", "null", "(null)", "none", "nil"}
    | SPREADSHEET_ERRORS
)
_CODE = r"^\s*(?:0[0-9]+|[0-9]{19,})\s*$"
_SAMPLE = 100
_BAND = r"^\s*[0-9.,]+ ?(?:-|–|to) ?[0-9.,]+\s*\D{0,8}$"
_TRUTHS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_FEW_VALUES = 10


def is_gap(text: str) -> bool:
    """Whether `text` is empty, or one of the marks that stand for a missing number or date."""
    return text.strip(PADDING).lower() in GAPS


def filled(cells: pl.Series) -> pl.Series:
    """Where a column of numbers or dates has something other than a gap or a mark for one."""
    if cells.dtype == pl.String:
        return (~cells.str.strip_chars(PADDING).str.to_lowercase().is_in(list(GAPS))).fill_null(False)
    return cells.is_not_nan().fill_null(False) if cells.dtype.is_float() else cells.is_not_null()


def sample(cells: pl.Series) -> list[str]:
    """A few filled cells from all along a column of strings."""
    cells = cells.drop_nulls()
    if len(cells) <= _SAMPLE:
        return [text.strip(PADDING) for text in cells.to_list() if not is_gap(text)]
    # An odd step does not fall in with rows that alternate.
    spread = sample(cells.gather_every(len(cells) // _SAMPLE + 1 | 1))
    return spread or [text.strip(PADDING) for text in cells.filter(filled(cells)).head(_SAMPLE)]


def simplified(cells: pl.Series) -> pl.Series:
    """Cells of any dtype as numbers, booleans, dates or strings."""
    dtype = cells.dtype
    if dtype in (pl.Int128, pl.UInt128):  # NumPy has no such types.
        return cells.cast(pl.String)
    if dtype.is_integer() or dtype.is_float() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return cells
    if dtype.is_decimal():
        return cells.cast(pl.String if getattr(dtype, "scale", 0) == 0 else pl.Float64)
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Time):
        return cells.cast(pl.String)
    return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)


def guess_kind(cells: pl.Series, column_format: ColumnFormat = DEFAULT_FORMAT) -> tuple[Kind, pl.Series]:
    """The kind of `simplified` cells, and the cells as that kind."""
    if cells.dtype != pl.String:
        kind: Kind = "number" if cells.dtype.is_numeric() else "date" if cells.dtype.is_temporal() else "category"
        return kind, convert(cells, kind)
    texts = sample(cells)
    if _has_truths(texts) and (truths := convert(cells, "category", column_format)).dtype == pl.Boolean:
        return "category", truths
    for kind, fits in (("number", is_number), ("date", is_date)):
        if any(map(fits, texts[:5])):
            values = convert(cells, kind, column_format)
            if not _are_codes(cells, values) and _is_sound(cells, values) and not _are_bands(cells, values):
                return kind, values
    labels = convert(cells, "category", column_format)
    distinct = labels.n_unique()
    is_text = distinct > MAX_CATEGORIES or distinct > max(30, labels.count() / 2)
    return "text" if is_text else "category", labels


def convert(cells: pl.Series, kind: Kind, column_format: ColumnFormat = DEFAULT_FORMAT) -> pl.Series:
    """The cells as `kind`, spelled by `column_format`. Unreadable ones become null, as do NaN and infinities."""
    cells = simplified(cells)
    if cells.dtype.is_float():
        cells = _finite(cells)
    match kind:
        case "number":
            return _numbers(cells, column_format)
        case "date":
            return _dates(cells, column_format.month_first)
        case "category" if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells
        case "category":
            return _truths(_trimmed(cells.cast(pl.String)), with_digits="spellings" not in column_format.literal)
        case "text":
            return _trimmed(cells.cast(pl.String))


def _finite(numbers: pl.Series) -> pl.Series:
    # A sum is the cheapest way to learn that there is nothing to do.
    if math.isfinite(numbers.sum()):
        return numbers
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _numbers(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    if cells.dtype == pl.String:
        texts = sample(cells)
        if _has_truths(texts):
            cells = cells.str.replace(r"(?i)^\s*true\s*$", "1").str.replace(r"(?i)^\s*false\s*$", "0")
        mark = column_format.decimal or decimal_mark(texts) or "."
        numbers = read_numbers(cells, mark, shared_unit(texts), limits="limits" not in column_format.literal)
        if "percent" not in column_format.literal:
            numbers = as_fractions(cells, numbers)
        return _finite(numbers) if numbers.dtype.is_float() else numbers
    if cells.dtype.is_temporal():
        return cells.clear(len(cells)).cast(pl.Float64)
    return cells.cast(pl.Int64) if cells.dtype == pl.Boolean else cells


def _dates(cells: pl.Series, month_first: bool | None) -> pl.Series:
    if cells.dtype.is_temporal():
        return within_calendar(cells)
    if cells.dtype == pl.String and any(map(is_date, texts := sample(cells))):
        return read_dates(cells.str.strip_chars(PADDING), texts, month_first)
    return dates_from_numbers(_numbers(cells, DEFAULT_FORMAT))


def _trimmed(cells: pl.Series) -> pl.Series:
    """Without padding, and with each accent spelled one way."""
    labels = cells.unique()
    return cells if _trim(labels).equals(labels) else _trim(cells)


def _trim(cells: pl.Series) -> pl.Series:
    trimmed = pl.first().str.strip_chars(PADDING).str.normalize("NFC").replace("", None)
    return cells.to_frame().select(trimmed).to_series()


def _has_truths(texts: list[str]) -> bool:
    """Whether some of these are `true` or `false`, and any others are 1 or 0."""
    return all(text.lower() in _TRUTHS for text in texts) and any(map(str.isalpha, texts))


def _truths(cells: pl.Series, with_digits: bool) -> pl.Series:
    """Booleans, if the cells are `true` and `false` in any letter case, perhaps among 1 and 0."""
    first = next(iter(cells.drop_nulls().head(1)), "")
    if first.lower() not in _TRUTHS or not _has_truths(labels := cells.drop_nulls().unique().to_list()):
        return cells
    if not (with_digits or all(map(str.isalpha, labels))):
        return cells
    return cells.str.to_lowercase().replace_strict(_TRUTHS, return_dtype=pl.Boolean)


def limit_cells(cells: pl.Series) -> pl.Series:
    """Where a column of strings holds a limit, such as `<0.6` or `<LOD`."""
    return cells.str.contains(f"{LIMIT}|(?:{NOT_DETECTED})").fill_null(False)


def _are_bands(cells: pl.Series, values: pl.Series) -> bool:
    """Whether limits here name groups, as in `<18`, `18-40` or in `0`, `1`, `>1`, and are no measurements."""
    if cells.drop_nulls().head(_SAMPLE).str.contains(_BAND).all() and values.dtype.is_float():
        return values.n_unique() <= _FEW_VALUES  # Fortran would write 0.5-100 for a tiny number, but not only that.
    if not values.dtype.is_numeric() or not (limits := limit_cells(cells)).any():
        return False
    plain = values.filter(~limits).drop_nulls()
    distinct = plain.n_unique()
    if cells.filter(values.is_null()).str.contains(_BAND).sum() > distinct or distinct < 2:
        return True
    if distinct > _FEW_VALUES or len(plain) < 2 * distinct:
        return False
    return distinct < 4 or values.filter(limits).is_in(plain.unique().to_list()).any()


def _are_codes(cells: pl.Series, values: pl.Series) -> bool:
    """Whether reading these as numbers would lose leading zeros, or digits that Int64 cannot hold."""
    if not values.dtype.is_numeric() or not (values.dtype.is_integer() or (values == values.floor()).all()):
        return False
    suspects = cells.filter(cells.str.contains(_CODE))
    return not suspects.is_empty() and (values.dtype.is_float() or suspects.str.contains(r"^\D*0").any())


def _is_sound(cells: pl.Series, values: pl.Series) -> bool:
    """Whether the cells that could not be read are a few damaged ones, and not labels among labels."""
    if values.null_count() == cells.null_count():
        return True
    lost = cells.filter(values.is_null())
    lost = lost.filter(filled(lost))
    if not values.count() or (len(lost) and suggests(cells.name, IDENTIFIER)):
        return False
    recurring_label = len(lost) > 2 * lost.n_unique() and values.n_unique() <= 10  # Such as `3+` after 0, 1 and 2.
    return len(lost) <= max(values.count() / 4, 1 if values.n_unique() > 3 else 0) and not recurring_label
