"""From a file to a table. The format is told from the content, since files are often misnamed."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.roles import with_roles, with_targets
from rbfstudio.data.inference.rules import Rules, Switches, switch_for
from rbfstudio.data.inference.type_inference import Hints, forced_kind, settle
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.arff import is_arff, read_arff
from rbfstudio.data.readers.body import distinct_names
from rbfstudio.data.readers.delimited.reader import read_delimited
from rbfstudio.data.readers.libsvm import is_libsvm, read_libsvm
from rbfstudio.data.readers.limits import MAX_BYTES, check_bytes, check_shape
from rbfstudio.data.readers.matlab import read_matlab
from rbfstudio.data.readers.orange import is_orange, read_orange
from rbfstudio.data.readers.parquet import read_parquet
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import read_utf8
from rbfstudio.data.readers.workbook import read_workbook
from rbfstudio.data.table import Kind, Table, is_pattern

SUFFIXES: tuple[str, ...] = (
    *(".csv", ".tsv", ".txt", ".dat", ".data", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".arff", ".tab", ".libsvm", ".svm", ".mat"),
)


@fork_safe
def read_table(
    path: str | os.PathLike[str] | IO[str] | IO[bytes],
    *,
    kinds: Mapping[str, Kind] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: str | None = None,
    literal: Switches = None,
    as_given: bool = False,
) -> Table:
    """The table in a file, with its kinds, roles and task guessed, and notes on whatever was skipped or mended.

    `kinds` forces the kinds of the columns that it names. The other keywords override what is detected: `sheet` is
    a name or a number from 1, `header` a line from 1 or else 0 for none, `decimal` is `.` or `,`, and `dates` is
    `day-first` or `month-first`. `literal` turns off rules that reinterpret cells, such as `missing-codes:dose`.
    With `as_given`, the rows are for a trained model: a column that `kinds` does not name stays text wherever reading
    it as numbers or dates would lose anything.

    `path` may also be an open file of text, such as `io.StringIO(pasted)`.
    """
    content = None
    if not isinstance(path, str | os.PathLike):
        text, path = path.read(MAX_BYTES + 1), "the pasted rows"
        content, encoding = (text.encode(errors="replace"), "utf-8") if isinstance(text, str) else (text, encoding)
    kinds, rules = kinds or {}, Rules.without(literal)
    source = Source(
        Path(path).expanduser(), kinds, sheet, header, separator, decimal, encoding, content, rules.as_learned(kinds)
    )
    hints = Hints(decimal, dates, rules, as_given=as_given)
    if decimal not in (None, ".", ","):
        raise source.fault(f"the decimal mark must be '.' or ',', not '{decimal}'")
    if header is not None and header < 0:
        raise source.fault(f"the header must be a line from 1, or 0 for none, not {header}")
    try:
        found = _read_file(source) if content is None else _read_text(source)
    except OSError as error:
        raise source.fault((error.strerror or str(error)).lower()) from None
    if found.frame.is_empty():
        raise source.fault("it has no rows of data")
    check_shape(source, *found.frame.shape)
    return _table(source, _well_named(found), hints)


def _read_file(source: Source) -> Found:
    check_bytes(source, source.path.stat().st_size)
    if not source.path.is_file():
        raise source.fault("it is a folder or a device, not a file")
    with source.path.open("rb") as file:
        magic = file.read(10)
    if not magic:
        raise source.fault("it is empty")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(source)
    if magic.startswith(b"PAR1\x15") or source.path.suffix.lower() == ".parquet":
        return read_parquet(source)
    if re.match(rb"MATLAB \d\.", magic) or (source.path.suffix.lower() == ".mat" and b"\0" in magic):
        return read_matlab(source)
    return _read_text(source)


def _read_text(source: Source) -> Found:
    data, encoding = read_utf8(source)
    check_bytes(source, len(data))
    head = data[:200_000]
    if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)|\[\s*[\[{]|{\s*")', head):
        raise source.fault("it holds HTML, XML or JSON. Save the table as CSV or as a workbook")
    formats = (
        (is_arff, read_arff),
        (partial(is_libsvm, suffix=source.path.suffix), read_libsvm),
        (is_orange, read_orange),
    )
    undecided = source.separator is None and source.header is None
    found = next((read for is_format, read in formats if undecided and is_format(head)), read_delimited)(source, data)
    guessed = not (source.encoding or encoding.startswith("utf"))
    note = Note(
        "encoding", f"The text is not Unicode, and was read as {encoding}. If letters look wrong, set the encoding."
    )
    notes = (note,) if guessed else ()
    return replace(found, notes=notes + found.notes, decided=replace(found.decided, encoding=encoding))


def _well_named(found: Found) -> Found:
    """The formats that declare their columns may give one no name, or one that polars takes for a pattern."""
    if all(old := found.frame.columns) and not any(map(is_pattern, old)):
        return found
    new = dict(zip(old, distinct_names(old)[0], strict=True))
    frame = pl.DataFrame([cells.alias(new[cells.name]) for cells in found.frame.get_columns()])
    return replace(found, frame=frame, kinds={new[name]: kind for name, kind in found.kinds.items()})


def _table(source: Source, found: Found, hints: Hints) -> Table:
    """The user's word comes first, then the file's, then the guess."""
    name = source.path.name
    kinds = {c: kind for c in found.frame.columns if (kind := forced_kind(source.kinds, c) or found.kinds.get(c))}
    declared = {column for column, kind in found.kinds.items() if kind == "category"}
    hints = replace(
        hints, decimal=hints.decimal or found.decimal, likely_decimal=found.likely_decimal, declared=declared
    )
    table = with_roles(settle(found.frame, name, kinds, hints), name, found.ignored, found.weight)
    if found.targets:
        table = with_targets(table, found.targets)
    column_formats = [column.column_format for column in table.columns]
    notes = (*found.notes, *table.notes)
    applied = tuple(filter(None, map(switch_for, notes)))
    decided = replace(found.decided, literal=hints.rules.switches, applied=applied)
    if decided.header is not None:
        commas = any(column_format.decimal == "," for column_format in column_formats)
        decided = replace(decided, decimal=source.decimal or ("," if commas else "."))
    if orders := [
        column_format.month_first for column_format in column_formats if column_format.month_first is not None
    ]:
        decided = replace(decided, dates=hints.dates or ("month-first" if orders[0] else "day-first"))
    return replace(table, notes=notes, decided=decided)
