"""From a file to a table. The format is told from the content, since files are often misnamed."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rbfstudio.data.readers.delimited import read_delimited
from rbfstudio.data.readers.libsvm import is_libsvm, read_libsvm
from rbfstudio.data.readers.limits import check_bytes, check_shape
from rbfstudio.data.readers.matlab import read_matlab
from rbfstudio.data.readers.orange import is_orange, read_orange
from rbfstudio.data.readers.parquet import read_parquet
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import read_utf8
from rbfstudio.data.readers.weka import is_arff, read_arff
from rbfstudio.data.readers.workbook import read_workbook
from rbfstudio.data.roles import with_roles, with_targets
from rbfstudio.data.settle import forced_kind, settle
from rbfstudio.data.table import Kind, Table

SUFFIXES: tuple[str, ...] = (
    *(".csv", ".tsv", ".txt", ".dat", ".data", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".arff", ".tab", ".libsvm", ".svm", ".mat"),
)


def read_table(
    path: str | os.PathLike[str],
    *,
    kinds: Mapping[str, Kind] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The table in a file, with its kinds, roles and task guessed, and notes on whatever was skipped or mended.

    `kinds` forces the kinds of the columns that it names. The other keywords override what is detected: `sheet` is
    a name or a number from 1, `header` a line from 1 or else 0 for none, and `decimal` is `.` or `,`.
    """
    source = Source(Path(path).expanduser(), kinds or {}, sheet, header, separator, decimal, encoding)
    if decimal not in (None, ".", ","):
        raise source.fault(f"the decimal mark must be '.' or ',', not '{decimal}'")
    if header is not None and header < 0:
        raise source.fault(f"the header must be a line from 1, or 0 for none, not {header}")
    try:
        found = _read(source)
    except OSError as error:
        raise source.fault((error.strerror or str(error)).lower()) from None
    if found.frame.is_empty():
        raise source.fault("it has no rows of data")
    check_shape(source, *found.frame.shape)
    return _table(source, found)


def _read(source: Source) -> Found:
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
    data = read_utf8(source)
    head = data[:200_000]
    if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)|\[\s*[\[{]|{\s*")', head):
        raise source.fault("it holds HTML, XML or JSON. Save the table as CSV or as a workbook")
    if source.separator is None and source.header is None:
        for is_format, read in ((is_arff, read_arff), (is_libsvm, read_libsvm), (is_orange, read_orange)):
            if is_format(head):
                return read(source, data)
    return read_delimited(source, data)


def _table(source: Source, found: Found) -> Table:
    """The user's word comes first, then the file's, then the guess."""
    name = source.path.name
    kinds = {c: kind for c in found.frame.columns if (kind := forced_kind(source.kinds, c) or found.kinds.get(c))}
    settled = settle(found.frame, name, kinds, source.decimal or found.decimal, found.likely_decimal)
    table = with_roles(settled, name, found.ignored)
    if found.targets:
        table = with_targets(table, found.targets)
    return replace(table, notes=(*found.notes, *table.notes))
