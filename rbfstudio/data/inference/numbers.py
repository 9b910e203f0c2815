"""Numbers as people write them: `1.234,5`, `(12)`, `−3`, `$5`, `7 kg`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

import polars as pl

# These patterns are run by both `re` and polars, so they keep to what the two share.
_CURRENCY = r"(?:(?:US|R|C|A)?\$|[€£¥₹₽₩₺])"
_UNIT = rf" ?(?:%|‰|°[CF]?|{_CURRENCY})| [^\W\d][^\s,;]{{0,7}}|[kmμ]g|[kcmμn]m|m[lLs]|[kMG]?Hz|kWh?|[kM]?Pa"
_RESPELLINGS = {
    r"^[−–]": "-",
    rf"^(?:{_CURRENCY} ?)?\((.+)\)$": "-{}",
    r"^([^-+].*[0-9])-$": "-{}",
    rf"^([-+]?){_CURRENCY} ?": "{}",
    r"([0-9.])[dD]([-+][0-9]+)$": "{}e{}",
}
_FORTRAN = r"^([-+]?[0-9]?\.[0-9]+)([-+][1-3][0-9]{2})$"  # An exponent of three digits leaves no room for the E.
LIMIT = r"^\s*(?:[<>]=?|[≤≥]) ?"
NOT_DETECTED = r"(?i)^\s*(?:< ?(?:l?lo[dq]|m?dl|[rq]l)|bdl|blo?q|blod)\s*$"
PERCENT = r" ?%(\)?)\s*$"


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return rf"^[-+]?(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_OTHER = {".": ",", ",": "."}
PLAIN = re.compile(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$")
_POINT = re.compile(r"[-+]?(?:0?\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_DIGIT = re.compile(r"\d")
_TWO_WAYS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9.,eE])")
_BARE = re.compile(r"\D*([0-9]{1,18})\D*")
_WITH_UNIT = re.compile(rf"(.*[0-9])({_UNIT})")


def is_number(text: str) -> bool:
    """Whether `text` is a number in any spelling, or a limit such as `<0.6`."""
    return bool(PLAIN.match(text) or _marks(text) or re.match(NOT_DETECTED, text))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, if any does: `1,5` shows a comma, but `1,500` and `15` show nothing."""
    votes: Counter[str] = Counter()
    for text in texts:
        if ("." in text or "," in text) and len(marks := "." if _POINT.fullmatch(text) else _marks(text)) == 1:
            votes[marks] += 1
            if votes[marks] > 5:
                break
    return max(votes, key=votes.__getitem__, default=None)


def mark_beside_integers(texts: Sequence[str]) -> str | None:
    """The decimal mark that integers imply: beside `950`, the point of `1.500` is for thousands, so it is a comma."""
    grouped = [found for text in texts if (found := _TWO_WAYS.search(text))]
    bare = [int(found[1]) for text in texts if (found := _BARE.fullmatch(text))]
    if len({found[1] for found in grouped}) != 1 or not 0 < max(bare, default=0) < 1000:
        return None
    as_decimals = median(float(found[0].replace(",", ".")) for found in grouped)
    nearer_as_thousands = max(bare) > 1000**0.5 * as_decimals
    # A program that pads 1.5 to 1.500 would pad 950 too.
    padded = max(bare) >= 100 and any(found[0].endswith("0") for found in grouped)
    return _OTHER[grouped[0][1]] if nearer_as_thousands or padded else None


def two_ways(texts: Iterable[str], marks: str) -> str | None:
    """A cell such as `1,500`, in which one of `marks` could be for decimals or for thousands."""
    return next((text for text in texts if (found := _TWO_WAYS.search(text)) and found[1] in marks), None)


def shared_unit(texts: Sequence[str]) -> str:
    """What follows the number in most of these cells, such as ` kg`."""
    units = Counter(found[2] for text in texts if (found := _WITH_UNIT.fullmatch(_folded(text))))
    return next((unit for unit, count in units.most_common(1) if 2 * count > len(texts)), "")


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """Strings as numbers, if every one is spelled as a program would spell it."""
    head = cells.head(20)
    for dtype in (pl.Int64, pl.Float64):
        if head.cast(dtype, strict=False).null_count() == head.null_count():
            numbers = cells.cast(dtype, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers
    return None


def read_numbers(cells: pl.Series, decimal: str, unit: str, limits: bool = True) -> pl.Series:
    """Strings as integers if all are, or else floats. `decimal` settles only cells that can be read two ways.

    With `limits`, `<0.6` is 0.6, and `<LOD` is 0.
    """
    if decimal == "." and (numbers := plain_numbers(cells)) is not None:
        return numbers
    # Most cells of a damaged column are sound, and respelling costs ten times a cast.
    if decimal == ".":
        pointed, sound = cells, cells.cast(pl.Float64, strict=False).is_not_null()
    else:
        pointed, sound = cells.str.replace(",", ".", literal=True), cells.str.contains(r"^[-+]?[0-9]+(?:,[0-9]+)?$")
    odd = (~sound).arg_true()
    text = pl.first().str.normalize("NFKC").str.strip_chars().str.strip_suffix(unit)
    text = text.str.replace(PERCENT, "${1}")
    if limits:
        text = text.str.replace(NOT_DETECTED, "0").str.replace(LIMIT, "").str.replace(_FORTRAN, "${1}e${2}")
    for pattern, template in _RESPELLINGS.items():
        text = text.str.replace(pattern, template.format("${1}", "${2}"))
    readings = [
        pl.when(pl.first().str.contains(_GRAMMARS[mark])).then(
            pl.first().str.replace_all(f"[{_OTHER[mark]} '’]", "").str.replace(",", ".", literal=True)
        )
        for mark in (decimal, _OTHER[decimal])
    ]
    respelled = cells.gather(odd).to_frame().select(text).select(pl.coalesce(readings)).to_series()
    cells = pointed.clone().scatter(odd, respelled)
    return numbers if (numbers := plain_numbers(cells)) is not None else cells.cast(pl.Float64, strict=False)


def as_fractions(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """The `numbers` read from `cells`, with 30% as 0.3, which is what a workbook stores."""
    signed = cells.str.contains("%", literal=True).fill_null(False)
    if not (signed & numbers.is_not_null()).any():
        return numbers
    fractions = (numbers / 100).round_sig_figs(15)
    if not in_percentage_points(numbers.filter(~signed)):
        return fractions.zip_with(signed, numbers.cast(pl.Float64))
    # The other cells only leave the sign out, so the majority decides the scale.
    return fractions if 2 * signed.sum() > numbers.count() else numbers


def in_percentage_points(numbers: pl.Series) -> bool:
    """Whether these numbers would hold 30% as 30, and not as 0.3."""
    some = numbers.gather_every(len(numbers) // 1000 + 1).cast(pl.Float64).abs()
    return bool((some > 1).sum() > some.is_between(0, 1, closed="right").sum())


def whole_if_possible(floats: pl.Series) -> pl.Series:
    """Integers, for the formats that keep every number as a float."""
    whole = floats.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == floats.null_count() and (whole == floats).all() else floats


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


def _marks(text: str) -> str:
    """The decimal marks with which `text` is a number."""
    if not _DIGIT.search(text):
        return ""
    text = re.sub(_FORTRAN, r"\1e\2", re.sub(LIMIT, "", _folded(text)))
    if found := _WITH_UNIT.fullmatch(text):
        text = found[1]
    for pattern, template in _RESPELLINGS.items():
        text = re.sub(pattern, template.format(r"\1", r"\2"), text)
    return "".join(mark for mark, grammar in _GRAMMARS.items() if re.match(grammar, text))
