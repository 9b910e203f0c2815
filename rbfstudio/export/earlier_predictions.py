"""Recognising an earlier file of predictions by its content, so that only such a file is overwritten unasked."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from rbfstudio.data.writers.overwriting import describe_by_suffix, was_saved_by_other_program

_PROBABILITY_ROUNDING = 1e-6
"""Each probability is rounded to six decimals."""
_MAX_TYPED_DIGITS = 10
"""A computed number has about 17 significant digits, and a person types far fewer."""
_MAX_SPREADSHEET_DIGITS = 15
"""A spreadsheet keeps at most this many significant digits."""
_MIN_DISTINCT_VALUES = 12
"""Up to one computed number in five has only 15 digits by chance, but never so many different ones at once."""
_REASON_PATTERN = r"^$|: [-+−]?[\d,.]+(e[-+]?\d+)?( points)?$"
"""Matches a reason, such as `smoker = yes: +23,600`, or the empty cell of a row that has fewer."""


def describe_unless_predictions(path: Path) -> str:
    """Return "" if a file holds predictions exactly as `predict` writes them, and otherwise what it seems to be."""
    # Each library raises its own errors for a file that it cannot read.
    with suppress(Exception, pl.exceptions.PanicException):
        frame = _read_if_our_layout(path)
        if frame is not None and _ends_in_predictions(frame):
            return ""
    return describe_by_suffix(path)


def _read_if_our_layout(path: Path) -> pl.DataFrame | None:
    """Read a file's cells, or return None if it is not laid out exactly as `write_frame` would do it."""
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".parquet":
        return pl.read_parquet(content)
    if suffix == ".xlsx":
        return _read_sheet_if_our_layout(BytesIO(content))
    separator = "\t" if suffix == ".tsv" else ","
    frame = pl.read_csv(content, separator=separator, infer_schema=False)
    return frame if frame.write_csv(separator=separator).encode() == content.removeprefix(BOM_UTF8) else None


def _read_sheet_if_our_layout(content: BytesIO) -> pl.DataFrame | None:
    """Read a workbook's cells as text, if it has one sheet with a frozen heading and no other program has saved it."""
    from python_calamine import CalamineWorkbook

    with ZipFile(content) as parts:
        if was_saved_by_other_program(parts) or "xl/worksheets/sheet2.xml" in parts.namelist():
            return None
        if b'state="frozen"' not in parts.read("xl/worksheets/sheet1.xml"):
            return None
    content.seek(0)
    sheet = CalamineWorkbook.from_filelike(content).get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = sheet.to_python()
    return pl.DataFrame({str(name): [str(row[i]) for row in rows] for i, name in enumerate(names)})


def _ends_in_predictions(frame: pl.DataFrame) -> bool:
    """Return whether the last columns are those that `Model.annotate` adds, with a model's values in every row."""
    names = frame.columns
    if re.fullmatch(r"warning(_\d+)?", names[-1]):
        names.pop()
    while re.fullmatch(r"reason_[123](_.+)?", names[-1], re.DOTALL):
        if not frame[names.pop()].str.contains(_REASON_PATTERN).all():
            return False
    while _ends_in_interval(names):
        if not _are_computed_bounds(frame[names.pop()], frame[names.pop()]):
            return False
    probability_names = []
    while names[-1].startswith("probability_"):
        probability_names.append(names.pop())
    if frame.is_empty() or len(names) < 2:
        return False
    has_several_targets = all(name.startswith("prediction_") for name in names[-2:])
    if not (has_several_targets or re.fullmatch(r"prediction(_\d+)?", names[-1])):
        return False
    if probability_names:
        return _are_computed_probabilities(frame.select(probability_names))
    return _are_computed_numbers(frame[names[-1]].cast(pl.Float64))


def _ends_in_interval(names: list[str]) -> bool:
    """Return whether the last two names are those of an interval's ends, for a prediction that comes earlier.

    Any of the three names may have been given a number, to tell it from a column of the rows.
    """
    low = len(names) > 2 and re.fullmatch(r"(prediction.*)_low(_\d+)?", names[-2], re.DOTALL)
    if not (low and re.fullmatch(rf"{re.escape(low[1])}_high(_\d+)?", names[-1])):
        return False
    return any(re.fullmatch(rf"{re.escape(low[1])}(_\d+)?", name) for name in names[:-2])


def _are_computed_bounds(*ends: pl.Series) -> bool:
    """Return whether the ends of intervals are computed numbers, or else all at a limit of the target, such as 0."""
    numbers = [end.cast(pl.Float64) for end in ends]
    return all(_are_computed_numbers(end) or (end.n_unique() == 1 and not end.null_count()) for end in numbers)


def _are_computed_probabilities(probabilities: pl.DataFrame) -> bool:
    """Return whether each row adds up to 1, and no spreadsheet has rewritten the numbers."""
    if any(column.cast(pl.String).is_in(["0", "1"]).any() for column in probabilities):
        return False  # We write 0.0 and 1.0, and a spreadsheet shortens them.
    totals = probabilities.cast(pl.Float64).sum_horizontal()
    return bool(((totals - 1).abs() <= _PROBABILITY_ROUNDING * probabilities.width).all())


def _are_computed_numbers(numbers: pl.Series) -> bool:
    """Return whether none is missing, and some have more digits than a person types or a spreadsheet keeps."""
    if numbers.null_count():
        return False
    values = numbers.unique()
    max_digits = _MAX_SPREADSHEET_DIGITS if len(values) >= _MIN_DISTINCT_VALUES else _MAX_TYPED_DIGITS
    return any(float(f"{value:.{max_digits}g}") != value for value in values)
