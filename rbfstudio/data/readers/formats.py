"""The list of file formats, and `read_table`, which detects a file's format and calls its reader.

To add a format, write a module beside this one with two functions: `is_…`, which recognises the format, and `read_…`,
which returns a `RawTable`. Then add a line to `BINARY_FORMATS` or `TEXT_FORMATS` below. `libsvm.py` is a short example.
Type inference, the choice of target and the filter of the Open dialog then work with no other change.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.roles import infer_roles, with_targets
from rbfstudio.data.inference.rules import Rules, Switches, switch_for
from rbfstudio.data.inference.type_inference import ParsingHints, infer_types, look_up_kind
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.arff import is_arff, read_arff
from rbfstudio.data.readers.body import make_names_unique
from rbfstudio.data.readers.delimited.reader import read_delimited
from rbfstudio.data.readers.libsvm import is_libsvm, read_libsvm
from rbfstudio.data.readers.limits import MAX_BYTES, check_bytes, check_shape
from rbfstudio.data.readers.matlab import is_matlab, read_matlab
from rbfstudio.data.readers.orange import is_orange, read_orange
from rbfstudio.data.readers.parquet import is_parquet, read_parquet
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.readers.text import Utf8, read_utf8
from rbfstudio.data.readers.workbook import is_workbook, read_workbook
from rbfstudio.data.table import Kind, Table, is_polars_pattern

# How much of the start of a file the `matches` function of a format is given.
_MAGIC_BYTES = 10
_TEXT_HEAD_BYTES = 200_000


@dataclass(frozen=True)
class BinaryFormat:
    """A format whose reader opens the file itself.

    Attributes
    ----------
    suffixes
        The endings of file names that the Open dialog shows.
    matches
        Takes the first bytes of a file and its suffix in lower case, and returns whether the file has this format.
        It should rely on the bytes, because files are often misnamed.
    read
        The reader.
    """

    suffixes: tuple[str, ...]
    matches: Callable[[bytes, str], bool]
    read: Callable[[ReadRequest], RawTable]


@dataclass(frozen=True)
class TextFormat:
    """Like `BinaryFormat`, but `matches` and `read` are given text that has been converted to UTF-8."""

    suffixes: tuple[str, ...]
    matches: Callable[[bytes, str], bool]
    read: Callable[[ReadRequest, Utf8], RawTable]


# The first format that matches reads the file. Binary formats are tried first, and delimited text is the fallback.
BINARY_FORMATS = (
    BinaryFormat((".xlsx", ".xlsm", ".xls", ".ods"), is_workbook, read_workbook),
    BinaryFormat((".parquet",), is_parquet, read_parquet),
    BinaryFormat((".mat",), is_matlab, read_matlab),
)
TEXT_FORMATS = (
    TextFormat((".arff",), is_arff, read_arff),
    TextFormat((".libsvm", ".svm"), is_libsvm, read_libsvm),
    TextFormat((".tab",), is_orange, read_orange),
)
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data")

SUFFIXES: tuple[str, ...] = (
    *_DELIMITED_SUFFIXES,
    *(suffix for binary_format in BINARY_FORMATS for suffix in binary_format.suffixes),
    *(suffix for text_format in TEXT_FORMATS for suffix in text_format.suffixes),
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
    """Read a table from a file, and infer its columns' kinds, their roles and the task.

    The format is detected from the content. Any option that is left as None is detected too.

    Parameters
    ----------
    path
        A path, or an open file of text such as `io.StringIO(pasted)`.
    kinds
        The kind that a column must have, by its name.
    sheet
        The sheet of a workbook, by name or by number from 1.
    header
        The line that holds the column names, from 1, or 0 if there is none.
    separator
        The character between fields, or its name, such as `tab` or `space`.
    decimal
        The decimal mark: `.` or `,`.
    encoding
        The encoding of a text file, such as `cp1252`.
    dates
        `day-first` or `month-first`.
    literal
        The rules for reinterpreting cells that are to be turned off, such as `missing-codes:dose`.
    as_given
        Whether the rows are for a trained model. If so, a column that `kinds` does not name stays text wherever
        reading it as numbers or dates would lose anything.

    Returns
    -------
    Table
        The table. Its `notes` say what was skipped or repaired.
    """
    content = None
    if not isinstance(path, str | os.PathLike):
        pasted = path.read(MAX_BYTES + 1)
        path = "the pasted rows"
        if isinstance(pasted, str):
            content, encoding = pasted.encode(errors="replace"), "utf-8"
        else:
            content = pasted
    kinds = kinds or {}
    rules = Rules.from_switches(literal)
    request = ReadRequest(
        Path(path).expanduser(),
        kinds,
        sheet,
        header,
        separator,
        decimal,
        encoding,
        content,
        rules.with_learned_switches(kinds),
    )
    hints = ParsingHints(decimal, dates, rules, as_given=as_given)
    if decimal not in (None, ".", ","):
        raise request.make_error(f"the decimal mark must be '.' or ',', not '{decimal}'")
    if header is not None and header < 0:
        raise request.make_error(f"the header must be a line from 1, or 0 for none, not {header}")
    try:
        raw = _read_file(request) if content is None else _read_text(request)
    except FileNotFoundError:  # Windows has several wordings for this.
        raise request.make_error("no such file or directory") from None
    except OSError as error:
        raise request.make_error((error.strerror or str(error)).lower()) from None
    if raw.frame.is_empty():
        raise request.make_error("it has no rows of data")
    check_shape(request, *raw.frame.shape)
    return _infer_table(request, _repair_names(raw), hints)


def _read_file(request: ReadRequest) -> RawTable:
    """Read a file as the first binary format that it matches, or else as text."""
    check_bytes(request, request.path.stat().st_size)
    if not request.path.is_file():
        raise request.make_error("it is a folder or a device, not a file")
    with request.path.open("rb") as file:
        magic = file.read(_MAGIC_BYTES)
    if not magic:
        raise request.make_error("it is empty")
    for binary_format in BINARY_FORMATS:
        if binary_format.matches(magic, request.path.suffix.lower()):
            return binary_format.read(request)
    return _read_text(request)


def _read_text(request: ReadRequest) -> RawTable:
    """Convert a text file to UTF-8 and read it, with a note if its encoding was a guess."""
    data, encoding = read_utf8(request)
    check_bytes(request, len(data))
    head = data[:_TEXT_HEAD_BYTES]
    if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)|\[\s*[\[{]|{\s*")', head):
        raise request.make_error("it holds HTML, XML or JSON. Save the table as CSV or as a workbook")
    read = _choose_text_reader(request, head)
    raw = read(request, data)
    notes = raw.notes
    if not request.encoding and not encoding.startswith("utf"):
        text = f"The text is not Unicode, and was read as {encoding}. If letters look wrong, set the encoding."
        notes = (Note("encoding", text), *notes)
    return replace(raw, notes=notes, decided=replace(raw.decided, encoding=encoding))


def _choose_text_reader(request: ReadRequest, head: bytes) -> Callable[[ReadRequest, Utf8], RawTable]:
    """Return the reader for text that starts with `head`. Setting a separator or a header forces delimited text."""
    if request.separator is None and request.header is None:
        for text_format in TEXT_FORMATS:
            if text_format.matches(head, request.path.suffix.lower()):
                return text_format.read
    return read_delimited


def _repair_names(raw: RawTable) -> RawTable:
    """Rename any column whose declared name is empty, or is one that polars would take for a pattern."""
    old_names = raw.frame.columns
    if all(old_names) and not any(map(is_polars_pattern, old_names)):
        return raw
    unique_names, _ = make_names_unique(old_names)
    new_names = dict(zip(old_names, unique_names, strict=True))
    frame = pl.DataFrame([cells.alias(new_names[cells.name]) for cells in raw.frame.get_columns()])
    return replace(raw, frame=frame, kinds={new_names[name]: kind for name, kind in raw.kinds.items()})


def _infer_table(request: ReadRequest, raw: RawTable, hints: ParsingHints) -> Table:
    """Give each column a kind and a role: the user's choice if any, else what the file declares, else a guess."""
    name = request.path.name
    kinds: dict[str, Kind] = {}
    for column_name in raw.frame.columns:
        if kind := look_up_kind(request.kinds, column_name) or raw.kinds.get(column_name):
            kinds[column_name] = kind
    declared = {column for column, kind in raw.kinds.items() if kind == "category"}
    hints = replace(hints, decimal=hints.decimal or raw.decimal, likely_decimal=raw.likely_decimal, declared=declared)
    table = infer_roles(infer_types(raw.frame, name, kinds, hints), name, raw.ignored, raw.weight)
    if raw.targets:
        table = with_targets(table, raw.targets)
    notes = (*raw.notes, *table.notes)

    # Record how the file was read, so that it can be read in the same way again.
    applied = tuple(filter(None, map(switch_for, notes)))
    decided = replace(raw.decided, literal=hints.rules.switches, applied=applied)
    formats = [column.column_format for column in table.columns]
    if decided.header is not None:
        has_decimal_commas = any(column_format.decimal == "," for column_format in formats)
        decided = replace(decided, decimal=request.decimal or ("," if has_decimal_commas else "."))
    month_first = [column_format.month_first for column_format in formats if column_format.month_first is not None]
    if month_first:
        decided = replace(decided, dates=hints.dates or ("month-first" if month_first[0] else "day-first"))
    return replace(table, notes=notes, decided=decided)
