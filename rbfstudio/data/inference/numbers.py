"""Parsing numbers as people write them: `1.234,5`, `(12)`, `−3`, `$5`, `7 kg`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

import polars as pl

# These patterns are run by both `re` and polars, so they keep to what the two share.
_CURRENCY = r"(?:(?:US|R|C|A)?\$|[€£¥₹₽₩₺])"
_UNIT = rf" ?(?:%|‰|°[CF]?|{_CURRENCY})| [^\W\d][^\s,;]{{0,7}}|[kmμ]g|[kcmμn]m|m[lLs]|[kMG]?Hz|kWh?|[kM]?Pa"
# These rewrite, in order: a Unicode minus, `(12)`, a trailing minus, a leading currency, and Fortran's `1D+02`.
_REWRITES = {
    r"^[−–]": "-",
    rf"^(?:{_CURRENCY} ?)?\((.+)\)$": "-{}",
    r"^([^-+].*[0-9])-$": "-{}",
    rf"^([-+]?){_CURRENCY} ?": "{}",
    r"([0-9.])[dD]([-+][0-9]+)$": "{}e{}",
}
_FORTRAN = r"^([-+]?[0-9]?\.[0-9]+)([-+][1-3][0-9]{2})$"  # An exponent of three digits leaves no room for the E.
LIMIT_PATTERN = r"^\s*(?:[<>]=?|[≤≥]) ?"
NOT_DETECTED_PATTERN = r"(?i)^\s*(?:< ?(?:l?lo[dq]|m?dl|[rq]l)|bdl|blo?q|blod)\s*$"
_PERCENT_SIGN = r" ?%(\)?)\s*$"


def _build_number_pattern(decimal: str, thousands: str) -> str:
    """Build the pattern for a number with these marks. Its digits may be grouped in threes, or in the Indian way."""
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return rf"^[-+]?(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_PATTERNS_BY_MARK = {".": _build_number_pattern(".", ","), ",": _build_number_pattern(",", ".")}
_OTHER_MARK = {".": ",", ",": "."}
PLAIN_NUMBER = re.compile(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$")
_CLEAR_DECIMAL_POINT = re.compile(r"[-+]?(?:0?\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_DIGIT = re.compile(r"\d")
_AMBIGUOUS_NUMBER = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9.,eE])")
_INTEGER = re.compile(r"\D*([0-9]{1,18})\D*")
_WITH_UNIT = re.compile(rf"(.*[0-9])({_UNIT})")

_DECISIVE_VOTES = 6
"""The search for a decimal mark stops once this many cells show the same one."""

_QUICK_CHECK_ROWS = 20
"""A cast is tried on this many cells first, which rules out most columns that are not numbers."""

_PERCENT_SAMPLE_SIZE = 1000
"""The scale of a column's percentages is judged from at most this many cells."""


def is_number(text: str) -> bool:
    """Return whether `text` is a number in any spelling, or a limit such as `<0.6`."""
    return bool(PLAIN_NUMBER.match(text) or _find_possible_marks(text) or re.match(NOT_DETECTED_PATTERN, text))


def detect_decimal_mark(texts: Iterable[str]) -> str | None:
    """Detect the decimal mark by a majority vote, or return None. `1,5` shows a comma, but `1,500` shows nothing."""
    votes: Counter[str] = Counter()
    for text in texts:
        if "." not in text and "," not in text:
            continue
        marks = "." if _CLEAR_DECIMAL_POINT.fullmatch(text) else _find_possible_marks(text)
        if len(marks) == 1:
            votes[marks] += 1
            if votes[marks] >= _DECISIVE_VOTES:
                break
    return max(votes, key=votes.__getitem__, default=None)


def infer_mark_from_integers(texts: Sequence[str]) -> str | None:
    """Infer the decimal mark from the size of a column's plain integers, or return None.

    Next to `950`, the point in `1.500` separates thousands, so the decimal mark is a comma.
    """
    ambiguous = [match for match in map(_AMBIGUOUS_NUMBER.search, texts) if match]
    integers = [int(match[1]) for match in map(_INTEGER.fullmatch, texts) if match]
    marks = {match[1] for match in ambiguous}
    largest = max(integers, default=0)
    if len(marks) != 1 or not 0 < largest < 1000:
        return None
    median_as_decimal = median(float(match[0].replace(",", ".")) for match in ambiguous)
    # The two readings differ by a factor of 1000, so its square root is half-way between them on a log scale.
    is_nearer_as_thousands = largest > 1000**0.5 * median_as_decimal
    # A program that pads 1.5 to 1.500 would pad 950 too.
    has_trailing_zeros = largest >= 100 and any(match[0].endswith("0") for match in ambiguous)
    return _OTHER_MARK[marks.pop()] if is_nearer_as_thousands or has_trailing_zeros else None


def find_ambiguous_number(texts: Iterable[str], marks: str) -> str | None:
    """Find the first cell, such as `1,500`, in which one of `marks` could be for decimals or for thousands."""
    for text in texts:
        match = _AMBIGUOUS_NUMBER.search(text)
        if match and match[1] in marks:
            return text
    return None


def detect_unit(texts: Sequence[str]) -> str:
    """Return what follows the number in more than half of these cells, such as ` kg`, or else ""."""
    matches = (_WITH_UNIT.fullmatch(_normalise(text)) for text in texts)
    units = Counter(match[2] for match in matches if match)
    if not units:
        return ""
    unit, count = units.most_common(1)[0]
    return unit if 2 * count > len(texts) else ""


def parse_plain_numbers(cells: pl.Series) -> pl.Series | None:
    """Cast strings to integers or floats, or return None unless all are plain numbers such as `-1.5e3`."""
    head = cells.head(_QUICK_CHECK_ROWS)
    for dtype in (pl.Int64, pl.Float64):
        if head.cast(dtype, strict=False).null_count() == head.null_count():
            numbers = cells.cast(dtype, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers
    return None


def parse_numbers(cells: pl.Series, decimal: str, unit: str, allow_limits: bool = True) -> pl.Series:
    """Parse strings as numbers, in any of the usual spellings.

    Parameters
    ----------
    cells
        The strings.
    decimal
        The decimal mark. It only decides cells that can be read in two ways.
    unit
        A suffix to remove, such as ` kg`. A percent sign is always removed, without scaling the number.
    allow_limits
        Whether to read `<0.6` as 0.6, and `<LOD` as 0.

    Returns
    -------
    Integers if all the cells are integers, and otherwise floats. An unreadable cell is null.
    """
    if decimal == "." and (numbers := parse_plain_numbers(cells)) is not None:
        return numbers
    # Rewriting a cell costs ten times a cast, and most cells do not need it, so only the others are rewritten.
    if decimal == ".":
        with_points = cells
        is_plain = cells.cast(pl.Float64, strict=False).is_not_null()
    else:
        with_points = cells.str.replace(",", ".", literal=True)
        is_plain = cells.str.contains(r"^[-+]?[0-9]+(?:,[0-9]+)?$")
    indices = (~is_plain).arg_true()
    rewritten = _rewrite_as_plain(cells.gather(indices), decimal, unit, allow_limits)
    cells = with_points.clone().scatter(indices, rewritten)
    numbers = parse_plain_numbers(cells)
    return cells.cast(pl.Float64, strict=False) if numbers is None else numbers


def _rewrite_as_plain(cells: pl.Series, decimal: str, unit: str, allow_limits: bool) -> pl.Series:
    """Rewrite strings such as `($1,200)` as plain ones such as `-1200`, with null for what is not a number."""
    text = pl.first().str.normalize("NFKC").str.strip_chars().str.strip_suffix(unit)
    text = text.str.replace(_PERCENT_SIGN, "${1}")
    if allow_limits:
        text = (
            text.str.replace(NOT_DETECTED_PATTERN, "0")
            .str.replace(LIMIT_PATTERN, "")
            .str.replace(_FORTRAN, "${1}e${2}")
        )
    for pattern, template in _REWRITES.items():
        text = text.str.replace(pattern, template.format("${1}", "${2}"))
    readings = [
        pl.when(pl.first().str.contains(_PATTERNS_BY_MARK[mark])).then(
            pl.first().str.replace_all(f"[{_OTHER_MARK[mark]} '’]", "").str.replace(",", ".", literal=True)
        )
        for mark in (decimal, _OTHER_MARK[decimal])
    ]
    return cells.to_frame().select(text).select(pl.coalesce(readings)).to_series()


def scale_percentages(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """Convert the percentages among `numbers`, parsed from `cells`, to fractions: 30% is 0.3, as in a workbook."""
    has_percent_sign = cells.str.contains("%", literal=True).fill_null(False)
    if not (has_percent_sign & numbers.is_not_null()).any():
        return numbers
    fractions = (numbers / 100).round_sig_figs(15)
    if not _are_percentage_points(numbers.filter(~has_percent_sign)):
        return fractions.zip_with(has_percent_sign, numbers.cast(pl.Float64))
    # The other cells only leave the sign out, so the majority decides the scale.
    return fractions if 2 * has_percent_sign.sum() > numbers.count() else numbers


def _are_percentage_points(numbers: pl.Series) -> bool:
    """Return whether most of these numbers are above 1, so that 30% would be written among them as 30, and not 0.3."""
    magnitudes = numbers.gather_every(len(numbers) // _PERCENT_SAMPLE_SIZE + 1).cast(pl.Float64).abs()
    return bool((magnitudes > 1).sum() > magnitudes.is_between(0, 1, closed="right").sum())


def to_integers_if_whole(floats: pl.Series) -> pl.Series:
    """Cast floats to integers if all are whole. This is for the file formats that store every number as a float."""
    integers = floats.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == floats.null_count() and (integers == floats).all() else floats


def _normalise(text: str) -> str:
    """Strip spaces, and replace characters such as full-width digits by ordinary ones (Unicode NFKC)."""
    return unicodedata.normalize("NFKC", text).strip()


def _find_possible_marks(text: str) -> str:
    """Return the decimal marks with which `text` is a valid number: none, one or both."""
    if not _DIGIT.search(text):
        return ""
    text = re.sub(LIMIT_PATTERN, "", _normalise(text))
    text = re.sub(_FORTRAN, r"\1e\2", text)
    if match := _WITH_UNIT.fullmatch(text):
        text = match[1]
    for pattern, template in _REWRITES.items():
        text = re.sub(pattern, template.format(r"\1", r"\2"), text)
    return "".join(mark for mark, pattern in _PATTERNS_BY_MARK.items() if re.match(pattern, text))
