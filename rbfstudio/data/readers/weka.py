"""Weka's ARFF files, dense or sparse."""

import re

import polars as pl

from rbfstudio.data.numerals import whole_if_possible
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import Utf8, lines_of
from rbfstudio.data.table import Kind

_DECLARATION = re.compile(r"""(?i)^\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*$""")


def is_arff(head: bytes) -> bool:
    return b"@" in head and re.search(rb"(?i)(^|[\r\n])[ \t]*@relation\s", head) is not None


def read_arff(source: Source, data: Utf8) -> Found:
    import arff

    lines = [_plain(line) for line in lines_of(data)]
    check_shape(source, len(lines), sum(line.startswith("@attribute") for line in lines))
    try:
        content = arff.loads("\n".join(lines))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise source.fault(f"it is not valid ARFF. {_cause(error)}") from None
    columns = list(zip(*content["data"], strict=True)) or [()] * len(content["attributes"])
    series = []
    kinds: dict[str, Kind] = {}
    for (name, declared), cells in zip(content["attributes"], columns, strict=True):
        if declared in ("NUMERIC", "REAL", "INTEGER"):
            series.append(whole_if_possible(pl.Series(name, cells, pl.Float64, strict=False)))
        else:
            series.append(pl.Series(name, cells, pl.String))
            if isinstance(declared, list):
                kinds[name] = "category"
    return Found(pl.DataFrame(series), kinds=kinds)


def _plain(line: str) -> str:
    """A line as liac-arff can read it: it knows no dates or ranges, truncates integers, and wants single spaces."""
    if (found := _DECLARATION.match(line)) is None:
        return re.sub(r"(?i)^@relation\s.*", "@relation table", line.strip())
    name, declared = found.groups()
    declared = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", re.sub(r"(?i)^date\b.*", "string", declared))
    return f"@attribute {name} " + re.sub(r"}[^}]*$", "}", declared)


def _cause(error: Exception) -> str:
    try:
        return str(error)
    except (TypeError, ValueError):  # liac-arff formats its message with the bad line in it, and trips on a `%`.
        return f"See line {getattr(error, 'line', '?')}"
