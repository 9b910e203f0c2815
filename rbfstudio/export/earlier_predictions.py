"""Recognising, by their content, the predictions that RBF Studio wrote earlier."""

import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from rbfstudio.data.writers.overwriting import kind_by_name, saved_again

_ROUNDING = 1e-6
"""Each probability is rounded to six decimals."""
_TYPED_DIGITS, _SPREADSHEET_DIGITS = 10, 15
"""A computed number has about 17 significant digits. A person types fewer, and a spreadsheet keeps at most 15."""
_ENOUGH_VALUES = 12
"""Up to one computed number in five has only 15 digits by chance, but never so many different ones at once."""


def unless_predictions(path: Path) -> str:
    """Say what a file seems to be, unless it holds predictions just as `predict` writes them."""
    # Each library has its own errors for a file that it cannot read.
    with suppress(Exception, pl.exceptions.PanicException):
        frame = _as_written(path)
        if frame is not None and _ends_in_predictions(frame):
            return ""
    return kind_by_name(path)


def _as_written(path: Path) -> pl.DataFrame | None:
    """Read a file's cells, if it is laid out exactly as `write_frame` does it."""
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".parquet":
        return pl.read_parquet(content)
    if suffix == ".xlsx":
        return _sheet_as_written(BytesIO(content))
    separator = "\t" if suffix == ".tsv" else ","
    frame = pl.read_csv(content, separator=separator, infer_schema=False)
    return frame if frame.write_csv(separator=separator).encode() == content else None


def _sheet_as_written(content: BytesIO) -> pl.DataFrame | None:
    from python_calamine import CalamineWorkbook

    with ZipFile(content) as parts:
        if saved_again(parts) or "xl/worksheets/sheet2.xml" in parts.namelist():
            return None
        if b'state="frozen"' not in parts.read("xl/worksheets/sheet1.xml"):  # Ours has a frozen heading.
            return None
    content.seek(0)
    sheet = CalamineWorkbook.from_filelike(content).get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = sheet.to_python()
    return pl.DataFrame({str(name): [str(row[i]) for row in rows] for i, name in enumerate(names)})


def _ends_in_predictions(frame: pl.DataFrame) -> bool:
    """Whether the last columns are those that `Model.annotate` adds, with values that a model gave for every row."""
    names, classes = frame.columns, []
    if re.fullmatch(r"warning(_\d+)?", names[-1]):
        names.pop()
    while names[-1].startswith("probability_"):
        classes.append(names.pop())
    if frame.is_empty() or len(names) < 2:
        return False
    several_targets = all(name.startswith("prediction_") for name in names[-2:])
    if not (several_targets or re.fullmatch(r"prediction(_\d+)?", names[-1])):
        return False
    if classes:
        if any(frame[name].cast(pl.String).is_in(["0", "1"]).any() for name in classes):
            return False  # We write 0.0 and 1.0, and a spreadsheet shortens them.
        total = frame.select(classes).cast(pl.Float64).sum_horizontal()
        return bool(((total - 1).abs() <= _ROUNDING * len(classes)).all())
    numbers = frame[names[-1]].cast(pl.Float64)
    if numbers.null_count():
        return False
    values = numbers.unique()
    digits = _SPREADSHEET_DIGITS if len(values) >= _ENOUGH_VALUES else _TYPED_DIGITS
    return any(float(f"{value:.{digits}g}") != value for value in values)
