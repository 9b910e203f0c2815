"""Orange's files: a line of names, a line of types and a line of flags; or one line of names such as `cD#name`."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import polars as pl

from rbfstudio.data.inference.column_names import default_column_name
from rbfstudio.data.inference.kinds import is_missing_marker
from rbfstudio.data.inference.labels import find_missing_labels
from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.readers.body import build_body, clean_body
from rbfstudio.data.readers.delimited.dialect import Dialect
from rbfstudio.data.readers.delimited.reader import parse_rows
from rbfstudio.data.readers.layout import Layout
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.readers.text import Utf8, split_lines
from rbfstudio.data.table import Kind

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical"], "category"),
    **dict.fromkeys(["s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time"], "date"),
}
_TARGET_FLAGS = {"class", "c"}
_WEIGHT_FLAGS = {"weight", "w"}
_IGNORED_FLAGS = {"meta", "m", "ignore", "i"} | _WEIGHT_FLAGS
_FLAGS = _TARGET_FLAGS | _IGNORED_FLAGS
# A capital gives the type, and a small letter the flag.
_PREFIX = re.compile(r"([cimw][CNDST]?|[CNDST][cimw]?)#(?=\S)")
_MISSING_MARKS = {"?", "~", "NA", "nan", "."}
# This is enough rows to tell a header from a first row of data that looks like one.
_SAMPLE_LINES = 50
# This is about 3,000 years. A larger number is no date, and could overflow.
_MAX_SECONDS = 1e11


@dataclass(frozen=True)
class _Header:
    """Each column's name, type and flags as they are written, and the number of lines that they take."""

    names: Sequence[str]
    types: Sequence[str]
    flags: Sequence[str]
    line_count: int
    separator: str


def is_orange(head: bytes, _suffix: str = "") -> bool:
    """Return whether a text starts with one of Orange's headers."""
    return _find_header(head) is not None


def read_orange(request: ReadRequest, data: Utf8) -> RawTable:
    """Read an Orange file, with the kinds and roles that its header declares."""
    lines = split_lines(data)
    header = _find_header("".join(lines[:_SAMPLE_LINES]).encode())
    if header is None:
        raise request.make_error("its first lines are not an Orange header. Set the header line")
    names = header.names
    # A model saved by 0.2.0 knows the names with their prefixes.
    if header.line_count == 1 and not any(_PREFIX.match(name) for name in request.kinds):
        names = [name.partition("#")[2] if _PREFIX.match(name) else name for name in names]
    names = [name or default_column_name(i) for i, name in enumerate(names)]
    layout = Layout(names, first_line=header.line_count + 1, value_columns=frozenset(), skipped=(), notes=())
    rows = parse_rows(request, lines, Dialect(header.separator))
    raw = clean_body(build_body(request, rows, layout), layout)
    columns = []
    kinds: dict[str, Kind] = {}
    for cells, declared in zip(raw.frame, header.types, strict=True):
        cells = _replace_missing_marks(cells, declared)
        if declared:
            kinds[cells.name] = _KINDS.get(declared, "category")  # Any other type lists a category's values.
        is_time = kinds.get(cells.name) == "date" and look_up_kind(request.kinds, cells.name) in (None, "date")
        columns.append(_format_iso_times(cells) if is_time else cells)
    flags = {name: set(_split_words(cell)) for name, cell in zip(raw.frame.columns, header.flags, strict=True)}
    return replace(
        raw,
        frame=pl.DataFrame(columns),
        kinds=kinds,
        targets=tuple(name for name, words in flags.items() if words & _TARGET_FLAGS),
        ignored=tuple(name for name, words in flags.items() if words & _IGNORED_FLAGS),
        weight=next((name for name, words in flags.items() if words & _WEIGHT_FLAGS), None),
    )


def _find_header(head: bytes) -> _Header | None:
    """Parse Orange's header, which has tabs or commas between its cells. Return None if there is no such header."""
    lines = [line.decode(errors="replace") for line in head.splitlines()[:_SAMPLE_LINES]]
    separator = "," if lines and "," in lines[0] and "\t" not in lines[0] else "\t"
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error:
        return None
    if len(rows) < 2 or not rows[0]:
        return None
    names = rows[0]
    if any(any(row[len(names) :]) for row in rows[1:3]):  # A type or a flag would have no name above it.
        return None
    columns = list(zip_longest(*rows, fillvalue=""))[: len(names)]
    types = [column[1] for column in columns]
    if len(rows) > 2 and (line_count := _count_header_lines(columns)):
        flags = [column[2] if line_count == 3 else "" for column in columns]
        return _Header(names, types, flags, line_count, separator)
    prefixes = [match[1] if match else "" for match in map(_PREFIX.match, names)]
    # One name such as C#Developer or S#1 is no sign of Orange.
    clear_prefixes = [prefix for prefix, name in zip(prefixes, names, strict=True) if prefix and not name[2].isdigit()]
    if len(clear_prefixes) > 1 or any(len(prefix) == 2 or prefix == "c" for prefix in clear_prefixes):
        types = [prefix.strip("cimw").lower() for prefix in prefixes]
        flags = [prefix.strip("CNDST") for prefix in prefixes]
        return _Header(names, types, flags, 1, separator)
    return None


def _count_header_lines(columns: Sequence[Sequence[str]]) -> int:
    """Count the lines of names, types and flags at the top of these columns: 3, 2 with no flags, or 0 with no types."""
    types = {column[1] for column in columns} - {""}
    flags = {word for column in columns for word in _split_words(column[2])}
    if not all(declared in _KINDS or " " in declared for declared in types):
        return 0
    has_flags = all(word in _FLAGS or "=" in word for word in flags)
    if has_flags and flags & {"class", "meta"} and types & _KINDS.keys():
        return 3
    if not all(_fits_type(column[1], column[3 if has_flags else 2 :]) for column in columns):
        return 0
    if not has_flags:
        # On their own, `s`, `d` and `t` may be units.
        return 2 if types & {"c", "continuous", "discrete"} and all(column[1] for column in columns) else 0
    if not types:
        return 3 if "class" in flags and len(columns) > 1 and all(column[0] for column in columns) else 0
    # In a table of single letters, what looks like the types comes again among the data.
    return 0 if all(column[1] in column[3:] for column in columns if column[1]) else 3


def _fits_type(declared: str, cells: Sequence[str]) -> bool:
    """Return whether most of the cells are of the declared type."""
    filled = [cell for cell in cells if cell not in _MISSING_MARKS and not is_missing_marker(cell)]
    if _KINDS.get(declared) == "number":
        return sum(map(is_number, filled)) >= len(filled) / 2
    if " " in declared:
        values = set(_split_words(declared))
        return bool(cells) and sum(cell in values for cell in filled) >= len(filled) / 2
    return True


def _split_words(cell: str) -> list[str]:
    """Split at the spaces that have no backslash before them."""
    return [word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", cell)]


def _replace_missing_marks(cells: pl.Series, declared: str) -> pl.Series:
    """Replace Orange's marks for a missing value by null, unless the type lists them as values."""
    marks = _MISSING_MARKS - set(_split_words(declared))
    texts = cells.str.strip_chars()
    if _KINDS.get(declared) != "number" and "NA" not in find_missing_labels(texts.drop_nulls().unique().to_list()):
        marks -= {"NA"}  # Among codes such as EU and AS, NA is a code too.
    return cells.set(texts.is_in(list(marks)).fill_null(False), None)


def _format_iso_times(cells: pl.Series) -> pl.Series:
    """Write a time column as ISO dates. As in Orange, a time of day and a number of seconds count from 1970-01-01."""
    texts = cells.str.strip_chars()
    if texts.str.contains(r"^\d{4}$").all():
        return texts + "-01-01"
    compact = r"^([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)"
    texts = texts.str.replace(compact + r"T?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
    if texts.str.contains(compact + "$").sum() > texts.count() / 2:
        texts = texts.str.replace(compact + "$", "$1-$2-$3")
    texts = texts.str.replace(r"^(\d\d?:\d\d)", "1970-01-01 $1")
    seconds = texts.cast(pl.Float64, strict=False)
    is_seconds = (seconds.abs() < _MAX_SECONDS).fill_null(False)
    times = (seconds.set(~is_seconds, None) * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return times.dt.to_string("%Y-%m-%d %H:%M:%S%.6f").zip_with(is_seconds, texts)
