"""Guessing whether a column holds numbers, dates, categories or text, and converting its cells to that kind."""

import math

import polars as pl

from rbfstudio.data.inference.column_names import IDENTIFIER_PATTERN, name_matches
from rbfstudio.data.inference.dates import dates_from_numbers, is_date, null_invalid_years, parse_dates
from rbfstudio.data.inference.labels import SPREADSHEET_ERRORS
from rbfstudio.data.inference.numbers import (
    LIMIT_PATTERN,
    NOT_DETECTED_PATTERN,
    detect_decimal_mark,
    detect_unit,
    is_number,
    parse_numbers,
    scale_percentages,
)
from rbfstudio.data.table import DEFAULT_FORMAT, ColumnFormat, Kind

PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"
"""The spaces and invisible characters that are stripped from both ends of a cell."""

MISSING_MARKERS = frozenset(
    {"", "?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "…", "*", "\\n", "missing", "unknown"}
    | {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "nd", "n.d.", "null", "(null)", "none", "nil"}
    | SPREADSHEET_ERRORS
)
"""The texts, in lower case, that stand for a missing number or date."""

MAX_CATEGORIES = 1000
"""A column with more distinct labels than this is text, unless each occurs `_MIN_ROWS_PER_LABEL` times on average."""

_MIN_ROWS_PER_LABEL = 3
"""A model learns nothing about a level that has fewer rows, if there are many levels."""

_ALWAYS_CATEGORY_LABELS = 30
"""Up to this many distinct labels make a category. With more, each must occur twice on average."""

_SAMPLE_SIZE = 100
"""A column's spelling is guessed from about this many cells."""

_PROBED_TEXTS = 5
"""A column is parsed as numbers or dates only if one of this many sampled cells looks like one."""

_MAX_DISCRETE_VALUES = 10
"""A column with no more distinct numbers than this may hold labels, and not measurements."""

_MIN_MEASURED_VALUES = 4
"""Fewer distinct numbers than this are too few to show that a column with some other cells holds measurements."""

_MAX_UNREADABLE_RATIO = 0.25
"""A column of numbers or dates may have this many unreadable cells for each readable one."""

_DIGIT_CODE_PATTERN = r"^\s*(?:0[0-9]+|[0-9]{19,})\s*$"
_BAND_PATTERN = r"^\s*[0-9.,]+ ?(?:-|–|to) ?[0-9.,]+\s*\D{0,8}$"
_BOOLEANS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


def is_missing_marker(text: str) -> bool:
    """Return whether `text` is empty, or is a marker for a missing number or date, such as `NA`."""
    return text.strip(PADDING).lower() in MISSING_MARKERS


def is_not_missing(cells: pl.Series) -> pl.Series:
    """Return a mask of the cells that are not null, NaN or a marker for a missing number or date."""
    if cells.dtype == pl.String:
        is_marker = cells.str.strip_chars(PADDING).str.to_lowercase().is_in(list(MISSING_MARKERS))
        return (~is_marker).fill_null(False)
    return cells.is_not_nan().fill_null(False) if cells.dtype.is_float() else cells.is_not_null()


def sample_texts(cells: pl.Series) -> list[str]:
    """Return evenly spaced cells of a column of strings, without their padding and without missing values."""
    cells = cells.drop_nulls()
    if len(cells) <= _SAMPLE_SIZE:
        return [text.strip(PADDING) for text in cells.to_list() if not is_missing_marker(text)]
    step = len(cells) // _SAMPLE_SIZE + 1
    if step % 2 == 0:
        step += 1  # Where two kinds of row alternate, an even step would see only one of them.
    texts = sample_texts(cells.gather_every(step))
    return texts or [text.strip(PADDING) for text in cells.filter(is_not_missing(cells)).head(_SAMPLE_SIZE)]


def simplify_dtype(cells: pl.Series) -> pl.Series:
    """Convert cells of any dtype to numbers, booleans, dates or strings."""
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
    """Guess a column's kind, and convert it.

    Parameters
    ----------
    cells
        A column of numbers, booleans, dates or strings, as `simplify_dtype` gives.
    column_format
        How to read ambiguous cells, and which rules are off.

    Returns
    -------
    The kind, and the cells converted to it.
    """
    kind: Kind
    if cells.dtype != pl.String:
        if cells.dtype.is_numeric():
            kind = "number"
        elif cells.dtype.is_temporal():
            kind = "date"
        else:
            kind = "category"
        return kind, convert_cells(cells, kind)

    texts = sample_texts(cells)
    if _look_boolean(texts):
        booleans = convert_cells(cells, "category", column_format)
        if booleans.dtype == pl.Boolean:
            return "category", booleans
    for kind, looks_like_kind in (("number", is_number), ("date", is_date)):
        if any(map(looks_like_kind, texts[:_PROBED_TEXTS])):
            values = convert_cells(cells, kind, column_format)
            if (
                not _are_digit_codes(cells, values)
                and _is_mostly_readable(cells, values)
                and not _are_bands(cells, values)
            ):
                return kind, values
    labels = convert_cells(cells, "category", column_format)
    is_text = labels.n_unique() > max(_ALWAYS_CATEGORY_LABELS, count_max_levels(labels))
    return "text" if is_text else "category", labels


def count_max_levels(labels: pl.Series) -> float:
    """Return the most distinct labels that a long column can have and still be a category."""
    return max(min(MAX_CATEGORIES, labels.count() / 2), labels.count() / _MIN_ROWS_PER_LABEL)


def convert_cells(cells: pl.Series, kind: Kind, column_format: ColumnFormat = DEFAULT_FORMAT) -> pl.Series:
    """Convert a column to a given kind.

    Parameters
    ----------
    cells
        A column of any dtype.
    kind
        The kind to convert it to.
    column_format
        How to read ambiguous cells, and which rules are off.

    Returns
    -------
    The converted cells. Unreadable cells, NaN and infinities become null.
    """
    cells = simplify_dtype(cells)
    if cells.dtype.is_float():
        cells = _null_non_finite(cells)
    match kind:
        case "number":
            return _to_numbers(cells, column_format)
        case "date":
            return _to_dates(cells, column_format.month_first)
        case "category" if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells
        case "category":
            labels = _trim_if_needed(cells.cast(pl.String))
            return _to_booleans_if_possible(labels, allow_digits="spellings" not in column_format.literal)
        case "text":
            return _trim_if_needed(cells.cast(pl.String))


def _null_non_finite(numbers: pl.Series) -> pl.Series:
    """Replace NaN and infinities by null."""
    # A sum is the cheapest way to learn that there is nothing to do.
    if math.isfinite(numbers.sum()):
        return numbers
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _to_numbers(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    """Convert cells to numbers. True and false become 1 and 0, and dates become null."""
    if cells.dtype == pl.String:
        texts = sample_texts(cells)
        if _look_boolean(texts):
            cells = cells.str.replace(r"(?i)^\s*true\s*$", "1").str.replace(r"(?i)^\s*false\s*$", "0")
        mark = column_format.decimal or detect_decimal_mark(texts) or "."
        numbers = parse_numbers(cells, mark, detect_unit(texts), allow_limits="limits" not in column_format.literal)
        if "percent" not in column_format.literal:
            numbers = scale_percentages(cells, numbers)
        return _null_non_finite(numbers) if numbers.dtype.is_float() else numbers
    if cells.dtype.is_temporal():
        return cells.clear(len(cells)).cast(pl.Float64)
    return cells.cast(pl.Int64) if cells.dtype == pl.Boolean else cells


def _to_dates(cells: pl.Series, month_first: bool | None) -> pl.Series:
    """Convert cells to dates, from text or from numbers such as `20240131`."""
    if cells.dtype.is_temporal():
        return null_invalid_years(cells)
    if cells.dtype == pl.String:
        texts = sample_texts(cells)
        if any(map(is_date, texts)):
            return parse_dates(cells.str.strip_chars(PADDING), texts, month_first)
    return dates_from_numbers(_to_numbers(cells, DEFAULT_FORMAT))


def _trim_if_needed(cells: pl.Series) -> pl.Series:
    """Apply `_trim`, unless the distinct labels show that it would change nothing."""
    labels = cells.unique()
    return cells if _trim(labels).equals(labels) else _trim(cells)


def _trim(cells: pl.Series) -> pl.Series:
    """Strip the padding, normalise accents (Unicode NFC), and replace empty strings by null."""
    trimmed = pl.first().str.strip_chars(PADDING).str.normalize("NFC").replace("", None)
    return cells.to_frame().select(trimmed).to_series()


def _look_boolean(texts: list[str]) -> bool:
    """Return whether some of the texts are `true` or `false`, and any others are 1 or 0."""
    return all(text.lower() in _BOOLEANS for text in texts) and any(map(str.isalpha, texts))


def _to_booleans_if_possible(cells: pl.Series, allow_digits: bool) -> pl.Series:
    """Convert `true` and `false`, in any letter case, to booleans. With `allow_digits`, 1 and 0 may be among them."""
    first = next(iter(cells.drop_nulls().head(1)), "")
    if first.lower() not in _BOOLEANS:
        return cells
    labels = cells.drop_nulls().unique().to_list()
    if not _look_boolean(labels) or not (allow_digits or all(map(str.isalpha, labels))):
        return cells
    return cells.str.to_lowercase().replace_strict(_BOOLEANS, return_dtype=pl.Boolean)


def is_limit(cells: pl.Series) -> pl.Series:
    """Return a mask of the strings that are censored values, such as `<0.6` or `<LOD` (limit of detection)."""
    return cells.str.contains(f"{LIMIT_PATTERN}|(?:{NOT_DETECTED_PATTERN})").fill_null(False)


def _are_bands(cells: pl.Series, values: pl.Series) -> bool:
    """Return whether `cells`, parsed as `values`, name groups such as `<18`, `18-40` or `0`, `1`, `>1`."""
    if cells.drop_nulls().head(_SAMPLE_SIZE).str.contains(_BAND_PATTERN).all() and values.dtype.is_float():
        # Fortran writes 0.5e-100 as `0.5-100`, but such a column has many different values.
        return values.n_unique() <= _MAX_DISCRETE_VALUES
    if not values.dtype.is_numeric():
        return False
    limits = is_limit(cells)
    if not limits.any():
        return False
    exact_values = values.filter(~limits).drop_nulls()
    distinct = exact_values.n_unique()
    band_count = cells.filter(values.is_null()).str.contains(_BAND_PATTERN).sum()
    if band_count > distinct or distinct < 2:
        return True
    if distinct > _MAX_DISCRETE_VALUES or len(exact_values) < 2 * distinct:
        return False
    # A limit that is also an exact value, as in `2` and `>2`, marks the last of a few groups.
    return distinct < _MIN_MEASURED_VALUES or values.filter(limits).is_in(exact_values.unique().to_list()).any()


def _are_digit_codes(cells: pl.Series, values: pl.Series) -> bool:
    """Return whether parsing `cells` as `values` lost leading zeros, or digits that Int64 cannot hold."""
    if not values.dtype.is_numeric() or not (values.dtype.is_integer() or (values == values.floor()).all()):
        return False
    candidates = cells.filter(cells.str.contains(_DIGIT_CODE_PATTERN))
    return not candidates.is_empty() and (values.dtype.is_float() or candidates.str.contains(r"^\D*0").any())


def _is_mostly_readable(cells: pl.Series, values: pl.Series) -> bool:
    """Return whether the `cells` that are null in `values` are a few damaged ones, and not labels of a category."""
    if values.null_count() == cells.null_count():
        return True
    unreadable = cells.filter(values.is_null())
    unreadable = unreadable.filter(is_not_missing(unreadable))
    if not values.count() or (len(unreadable) and name_matches(cells.name, IDENTIFIER_PATTERN)):
        return False
    distinct = values.n_unique()
    if len(unreadable) > 2 * unreadable.n_unique() and distinct <= _MAX_DISCRETE_VALUES:
        return False  # A text that recurs among a few numbers, such as `3+` after 0, 1 and 2, is a label.
    max_unreadable = _MAX_UNREADABLE_RATIO * values.count()
    if distinct >= _MIN_MEASURED_VALUES:
        max_unreadable = max(max_unreadable, 1)
    return len(unreadable) <= max_unreadable
