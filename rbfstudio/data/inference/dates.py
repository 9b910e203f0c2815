"""Dates as people write them. A cell's shape gives its format, and polars does the reading."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

import polars as pl

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAYS = {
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
_CLOCK = re.compile(r"(T|,? +)\d\d?:\d\d(:\d\d(?:\.\d+)?)?( ?[AP]M)?(Z| UTC| GMT| ?[-+]\d\d(?::?\d\d)?)?$", re.I)
_EPOCH = date(1970, 1, 1)
_TICKS_A_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_SHAPES = {re.compile(shape, re.I): template for shape, template in _DAYS.items()}


def is_date(text: str) -> bool:
    """Whether `text` has the shape of a date, with or without a time."""
    return _format(text) is not None


def read_dates(cells: pl.Series, sample: Sequence[str], month_first: bool | None = None) -> pl.Series:
    """Strings as dates, or as datetimes if any has a time. Times with an offset are brought to UTC."""
    formats = _formats(sample)
    dates = _read(cells, formats)
    if dates.null_count() > cells.null_count():
        formats = _formats([*sample, *cells.filter(dates.is_null()).drop_nulls().head(1000)])
        dates = _read(cells, formats)
    if (swapped := _swapped(formats)) != formats:
        other = _read(cells, swapped)
        american = _looks_american(sample) if month_first is None else month_first
        if (other.null_count(), not american) < (dates.null_count(), True):
            dates = other
    return dates if any("%M" in format for format in formats) else dates.cast(pl.Date)


def either_order(cells: pl.Series, sample: Sequence[str]) -> int | None:
    """The row of a date such as `03/04/2024`, if nothing in the column tells its day from its month."""
    formats = _formats(sample)
    if _swapped(formats) == formats or any(format.startswith("%d.") for format in formats):
        return None
    one, other = _read(cells, formats), _read(cells, _swapped(formats))
    return next(iter((one != other).arg_true()), None) if one.null_count() == other.null_count() else None


def shows_month_first(cells: pl.Series, sample: Sequence[str]) -> bool | None:
    """Whether the month comes first, if a date such as `03/25/2024` among the cells settles that."""
    formats = _formats(sample)
    if _swapped(formats) == formats:
        return None
    day_first, month_first = _read(cells, formats).count(), _read(cells, _swapped(formats)).count()
    return None if day_first == month_first else month_first > day_first


def month_came_first(cells: pl.Series, sample: Sequence[str], dates: pl.Series) -> bool | None:
    """How `cells` were read as `dates`, if their spelling allows both orders."""
    formats = _formats(sample)
    return None if _swapped(formats) == formats else not _read(cells, formats).cast(dates.dtype).equals(dates)


def dates_from_numbers(numbers: pl.Series) -> pl.Series:
    """`20240131`, or a spreadsheet's count of days, as a date."""
    number = pl.first().cast(pl.Float64)
    compact = pl.first().cast(pl.Int64, strict=False).cast(pl.String).str.to_datetime("%Y%m%d", strict=False)
    serial = pl.lit(datetime(1899, 12, 30)) + pl.duration(seconds=(number.clip(0, 1e5) * 86_400).round().cast(pl.Int64))
    either = pl.when(number.is_between(1e4, 1e5)).then(serial).when(number > 1e7).then(compact)
    dates = numbers.to_frame().select(either).to_series().alias(numbers.name)
    return within_calendar(dates.cast(pl.Date) if numbers.dtype.is_integer() else dates)


def within_calendar(dates: pl.Series) -> pl.Series:
    """With null outside the years 1 to 9999, where Python has no dates."""
    ticks = dates.to_physical()
    day = 86_400 * _TICKS_A_SECOND[dates.dtype.time_unit] if isinstance(dates.dtype, pl.Datetime) else 1
    margin = bool(getattr(dates.dtype, "time_zone", None))  # The local day may be the one before or after.
    first, last = (date.min - _EPOCH).days + margin, (date.max - _EPOCH).days - margin
    inside = (ticks // day).is_between(first, last)
    return dates if inside.all() else dates.zip_with(inside.fill_null(False), dates.clear(len(dates)))


def _format(text: str) -> str | None:
    time = ""
    if clock := _CLOCK.search(text):
        gap, seconds, half, zone = clock.groups("")
        time = gap + ("%I:%M" if half else "%H:%M") + (seconds and ":%S%.f") + (half and half[:-2] + "%p")
        time += re.sub(r"[-+].*", "%#z", zone)
        text = text[: clock.start()]
    weekday = ""
    if named := re.match(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(,? )", text):
        weekday, text = f"%A{named[1]}", text[named.end() :]
    return next(
        (weekday + day.expand(form) + time for shape, form in _SHAPES.items() if (day := shape.fullmatch(text))), None
    )


def _formats(texts: Iterable[str]) -> list[str]:
    """Two-digit years come first, since `%Y` would read `24` as the year 24."""
    return sorted({format for text in texts if (format := _format(text))}, key=lambda f: ("%Y" in f, f))


def _swapped(formats: list[str]) -> list[str]:
    return [re.sub(r"^%d(.)%m", r"%m\1%d", format) for format in formats]


def _looks_american(sample: Sequence[str]) -> bool:
    """Spreadsheets that put the month first also leave out leading zeros."""
    return any(re.match(r"\d/|\d\d/\d/", text) for text in sample)


def _read(cells: pl.Series, formats: list[str]) -> pl.Series:
    readings = [
        pl.first().str.to_datetime(format, time_unit="us", strict=False).dt.replace_time_zone(None)
        for format in formats
    ]
    nothing = pl.repeat(None, pl.len(), dtype=pl.Datetime("us"))
    return within_calendar(cells.to_frame().select(pl.coalesce(*readings, nothing).alias(cells.name)).to_series())
