"""Parsing dates as people write them. Regular expressions detect each cell's strptime format, and polars parses it."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

import polars as pl

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# This maps the pattern of a date to its format, in which \1 and \2 stand for the separators that were matched.
_DATE_FORMATS = {
    r"\d{4}([-/.])\d\d?\1\d\d?": r"%Y\1%m\1%d",
    r"(?:19|20)\d\d([-/])(?:0\d|1[0-2])": r"%Y\1%m",
    r"\d\d?([-/.])\d\d?\1\d{4}": r"%d\1%m\1%Y",
    r"\d\d?([-/])\d\d?\1\d\d": r"%d\1%m\1%y",
    r"\d\d(\.)\d\d\.\d\d": r"%d\1%m\1%y",
    rf"\d\d?(\.? |[-/]?){_MONTH}(,? |[-/]?)\d{{4}}": r"%d\1%B\2%Y",
    rf"\d\d?([- /]){_MONTH}\1\d\d": r"%d\1%B\1%y",
    rf"{_MONTH}(\.? |-)\d\d?(,? |-)\d{{4}}": r"%B\1%d\2%Y",
    rf"{_MONTH}([- ])\d{{4}}": r"%B\1%Y",
    rf"{_MONTH}-\d\d": "%B-%y",
}
_TIME = re.compile(r"(T|,? +)\d\d?:\d\d(:\d\d(?:\.\d+)?)?( ?[AP]M)?(Z| UTC| GMT| ?[-+]\d\d(?::?\d\d)?)?$", re.I)
_EPOCH = date(1970, 1, 1)
_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_COMPILED_DATE_FORMATS = {re.compile(pattern, re.I): template for pattern, template in _DATE_FORMATS.items()}
_SECONDS_PER_DAY = 86_400

_MAX_RETRIED_CELLS = 1000
"""If the sample's formats leave some cells unread, this many of those are searched for more formats."""

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MIN_SERIAL, _MAX_SERIAL = 1e4, 1e5
"""A number in this range is a spreadsheet's serial date, between the years 1927 and 2173."""

_MIN_COMPACT_DATE = 1e7
"""A number above this has the eight digits of a date such as 20240131."""


def is_date(text: str) -> bool:
    """Return whether `text` looks like a date, with or without a time."""
    return _detect_format(text) is not None


def parse_dates(cells: pl.Series, texts: Sequence[str], month_first: bool | None = None) -> pl.Series:
    """Parse strings as dates.

    Parameters
    ----------
    cells
        The strings, without padding.
    texts
        A sample of them, from which the formats are detected.
    month_first
        The order to use if both orders read equally many cells. None leaves it to be guessed.

    Returns
    -------
    Dates, or datetimes if any cell has a time. A time with an offset is converted to UTC. An unreadable cell is null.
    """
    formats = _detect_formats(texts)
    dates = _parse_with_formats(cells, formats)
    if dates.null_count() > cells.null_count():
        unread = cells.filter(dates.is_null()).drop_nulls().head(_MAX_RETRIED_CELLS)
        formats = _detect_formats([*texts, *unread])
        dates = _parse_with_formats(cells, formats)
    swapped = _put_month_first(formats)
    if swapped != formats:
        month_first_dates = _parse_with_formats(cells, swapped)
        if month_first is None:
            month_first = _looks_american(texts)
        extra_read = month_first_dates.count() - dates.count()
        if extra_read > 0 or (extra_read == 0 and month_first):
            dates = month_first_dates
    has_times = any("%M" in date_format for date_format in formats)
    return dates if has_times else dates.cast(pl.Date)


def find_ambiguous_date(cells: pl.Series, texts: Sequence[str]) -> int | None:
    """Find a date such as `03/04/2024` in a column where nothing shows whether the day or the month comes first.

    `texts` is a sample of the `cells`. Return the index of the first such date, or None if the order is clear.
    """
    formats = _detect_formats(texts)
    swapped = _put_month_first(formats)
    # Dates that are written with points, such as 03.04.2024, put the day first by convention.
    if swapped == formats or any(date_format.startswith("%d.") for date_format in formats):
        return None
    day_first, month_first = _parse_with_formats(cells, formats), _parse_with_formats(cells, swapped)
    if day_first.null_count() != month_first.null_count():
        return None
    return next(iter((day_first != month_first).arg_true()), None)


def detect_month_first(cells: pl.Series, texts: Sequence[str]) -> bool | None:
    """Return whether the month comes first, or None unless a date such as `03/25/2024` shows the order.

    `texts` is a sample of the `cells`.
    """
    formats = _detect_formats(texts)
    swapped = _put_month_first(formats)
    if swapped == formats:
        return None
    day_first_count = _parse_with_formats(cells, formats).count()
    month_first_count = _parse_with_formats(cells, swapped).count()
    return None if day_first_count == month_first_count else month_first_count > day_first_count


def was_read_month_first(cells: pl.Series, texts: Sequence[str], dates: pl.Series) -> bool | None:
    """Return whether `cells` were parsed to `dates` with the month first, or None if their format has only one order.

    `texts` is a sample of the `cells`.
    """
    formats = _detect_formats(texts)
    if _put_month_first(formats) == formats:
        return None
    day_first = _parse_with_formats(cells, formats).cast(dates.dtype)
    return not day_first.equals(dates)


def dates_from_numbers(numbers: pl.Series) -> pl.Series:
    """Convert numbers such as `20240131`, or a spreadsheet's serial dates, to dates. Any other number becomes null."""
    number = pl.first().cast(pl.Float64)
    compact = pl.first().cast(pl.Int64, strict=False).cast(pl.String).str.to_datetime("%Y%m%d", strict=False)
    seconds = (number.clip(0, _MAX_SERIAL) * _SECONDS_PER_DAY).round().cast(pl.Int64)
    serial = pl.lit(_SPREADSHEET_EPOCH) + pl.duration(seconds=seconds)
    is_serial = number.is_between(_MIN_SERIAL, _MAX_SERIAL)
    conversion = pl.when(is_serial).then(serial).when(number > _MIN_COMPACT_DATE).then(compact)
    dates = numbers.to_frame().select(conversion).to_series().alias(numbers.name)
    return null_invalid_years(dates.cast(pl.Date) if numbers.dtype.is_integer() else dates)


def null_invalid_years(dates: pl.Series) -> pl.Series:
    """Replace the dates outside the years 1 to 9999, which Python cannot hold, by null."""
    ticks_per_day = 1
    if isinstance(dates.dtype, pl.Datetime):
        ticks_per_day = _SECONDS_PER_DAY * _TICKS_PER_SECOND[dates.dtype.time_unit]
    # In a time zone, the local day may be the one before or after.
    margin = 1 if getattr(dates.dtype, "time_zone", None) else 0
    first_day, last_day = (date.min - _EPOCH).days + margin, (date.max - _EPOCH).days - margin
    is_valid = (dates.to_physical() // ticks_per_day).is_between(first_day, last_day)
    return dates if is_valid.all() else dates.zip_with(is_valid.fill_null(False), dates.clear(len(dates)))


def _detect_format(text: str) -> str | None:
    """Return the strptime format of a date, or None if it is not one. An ambiguous date gets the day first."""
    time_format = ""
    if time := _TIME.search(text):
        time_format = _build_time_format(*time.groups(""))
        text = text[: time.start()]
    weekday_format = ""
    if weekday := re.match(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(,? )", text):
        weekday_format = f"%A{weekday[1]}"
        text = text[weekday.end() :]
    for pattern, template in _COMPILED_DATE_FORMATS.items():
        if match := pattern.fullmatch(text):
            return weekday_format + match.expand(template) + time_format
    return None


def _build_time_format(separator: str, seconds: str, am_pm: str, zone: str) -> str:
    """Build the strptime format of a time from the groups of `_TIME`, which are empty for absent parts."""
    time_format = separator + ("%I:%M" if am_pm else "%H:%M")
    if seconds:
        time_format += ":%S%.f"
    if am_pm:
        time_format += " %p" if am_pm.startswith(" ") else "%p"
    return time_format + re.sub(r"[-+].*", "%#z", zone)


def _detect_formats(texts: Iterable[str]) -> list[str]:
    """Return the distinct formats of the texts. Two-digit years come first, since `%Y` would read `24` as AD 24."""
    formats = set(filter(None, map(_detect_format, texts)))
    return sorted(formats, key=lambda date_format: ("%Y" in date_format, date_format))


def _put_month_first(formats: list[str]) -> list[str]:
    """Swap the day and the month in each format that starts with both as numbers."""
    return [re.sub(r"^%d(.)%m", r"%m\1%d", date_format) for date_format in formats]


def _looks_american(texts: Sequence[str]) -> bool:
    """Return whether some date leaves out a leading zero, as the spreadsheets that put the month first do."""
    return any(re.match(r"\d/|\d\d/\d/", text) for text in texts)


def _parse_with_formats(cells: pl.Series, formats: list[str]) -> pl.Series:
    """Parse each cell as a datetime with the first format that fits it, or as null if none does."""
    readings = [
        pl.first().str.to_datetime(date_format, time_unit="us", strict=False).dt.replace_time_zone(None)
        for date_format in formats
    ]
    all_null = pl.repeat(None, pl.len(), dtype=pl.Datetime("us"))
    dates = cells.to_frame().select(pl.coalesce(*readings, all_null).alias(cells.name)).to_series()
    return null_invalid_years(dates)
