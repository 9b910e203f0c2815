"""Orange's `.tab` files: a line of names, a line of types and a line of flags, then the rows."""

import re
from dataclasses import replace

import polars as pl

from rbfstudio.data.names import unnamed
from rbfstudio.data.readers.body import gather, tidy
from rbfstudio.data.readers.delimited import split
from rbfstudio.data.readers.dialect import Dialect
from rbfstudio.data.readers.layout import Layout
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import Utf8, lines_of
from rbfstudio.data.table import Kind

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical"], "category"),
    **dict.fromkeys(["s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time"], "date"),
}
_TARGET, _IGNORED = {"class", "c"}, {"meta", "m", "ignore", "i", "weight", "w"}


def is_orange(head: bytes) -> bool:
    lines = [line.split("\t") for line in head.decode(errors="replace").splitlines()[:3]]
    if len(lines) < 3 or len(lines[0]) < 2:
        return False
    types, flags = ([cell.strip() for cell in line] for line in lines[1:])
    return (
        any(cell in _KINDS for cell in types)
        and all(not cell or cell in _KINDS or " " in cell for cell in types)
        and all(word in _TARGET | _IGNORED or "=" in word for cell in flags for word in _words(cell))
    )


def read_orange(source: Source, data: Utf8) -> Found:
    rows = split(source, lines_of(data), Dialect("\t"))
    header, types, flags = ([cell.strip() for cell in row.cells] for row in rows[:3])
    layout = Layout([name or unnamed(i) for i, name in enumerate(header)], 4, frozenset(), (), ())
    found = tidy(gather(source, rows, layout), layout)
    names = found.frame.columns
    flagged = [(name, set(_words(cell))) for name, cell in zip(names, flags, strict=False)]
    return replace(
        found,
        frame=found.frame.select(pl.all().replace(["?", "~"], None)),
        # A type that is none of the known words lists a category's values.
        kinds={name: _KINDS.get(cell, "category") for name, cell in zip(names, types, strict=False) if cell},
        targets=tuple(name for name, words in flagged if words & _TARGET),
        ignored=tuple(name for name, words in flagged if words & _IGNORED),
    )


def _words(cell: str) -> list[str]:
    return re.findall(r"(?:\\ |\S)+", cell)
