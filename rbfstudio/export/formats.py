"""The table of export formats, and the functions that write a model in any of them.

To add a format:

1. Write a module with a function `render(model) -> bytes`. `c/writer.py` is a short example.
2. Add a row to `_FORMAT_TABLE`. The window's menu, the command line and `export_model` all read it.

A format's module is imported only when it is used, because SymPy and the writing libraries are slow to import.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from rbfstudio.core.network import OUTPUT_TOLERANCE
from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.overwriting import check_output
from rbfstudio.errors import StudioError, listed, warn
from rbfstudio.evaluation.score import Score
from rbfstudio.export.columns import compute_error_scale
from rbfstudio.export.earlier_exports import (
    HEADLINE_PATTERN,
    append_checksum,
    describe_unless_export,
    describe_unless_exported_workbook,
)
from rbfstudio.export.report.summary import ReportSummary, summarise
from rbfstudio.model.model import Model


@dataclass(frozen=True)
class ExportFormat:
    """One row of the table of export formats.

    Attributes
    ----------
    title
        The format's name in menus and messages.
    module
        The module whose `render(model)` returns the file's bytes.
    signature
        A regular expression that matches the start of such a file. It identifies an earlier export, which may be
        overwritten.
    describe_existing
        Used in place of `signature` where a file's start does not identify it. It returns "" for an unedited export,
        and otherwise what the file seems to be.
    comment
        A comment line in the format's language, with `{}` for its text. If given, the file ends with a checksum.
    optional_package
        A package that the module needs, and that is not installed with RBF Studio.
    shows_summary
        Whether the file shows the verdict and the score. `render` then also takes the `ReportSummary`.
    is_report
        Whether the file only describes the model, and so holds no centres or weights.
    """

    title: str
    module: str
    signature: bytes = b""
    describe_existing: Callable[[Path], str] | None = None
    comment: str = ""
    optional_package: str = ""
    shows_summary: bool = False
    is_report: bool = False


_FORMAT_TABLE = {
    ".py": ExportFormat(
        title="Python with NumPy",
        module="rbfstudio.export.numpy_code",
        signature=rb'"""' + HEADLINE_PATTERN,
        comment="# {}\n",
    ),
    ".c": ExportFormat(
        title="C",
        module="rbfstudio.export.c.writer",
        signature=rb"/\* " + HEADLINE_PATTERN,
        comment="/* {} */\n",
    ),
    ".xlsx": ExportFormat(
        title="Workbook with live formulas",
        module="rbfstudio.export.workbook.writer",
        describe_existing=describe_unless_exported_workbook,
        shows_summary=True,
    ),
    ".onnx": ExportFormat(
        title="ONNX",
        module="rbfstudio.export.onnx.writer",
        signature=rb"\x08.\x12\x0aRBF Studio",  # The first two fields of the file are its version and its producer.
        optional_package="onnx",
    ),
    ".html": ExportFormat(
        title="Report",
        module="rbfstudio.export.report.writer",
        signature=rb'<!DOCTYPE html>.*</h1>\s*<p class="muted">' + HEADLINE_PATTERN,
        comment="<!-- {} -->\n",
        shows_summary=True,
        is_report=True,
    ),
}

FORMATS = {suffix: export_format.title for suffix, export_format in _FORMAT_TABLE.items()}
"""The title of each format, by its file suffix."""

_ROUNDING_PROBES = 20
"""The number of centres at which the rounding error of a prediction is estimated."""
_ROUNDING_PER_TERM = 4 * np.finfo(float).eps
"""The relative rounding error that is assumed for each term of the output layer's sum."""


def export_model(
    model: Model, path: str | os.PathLike[str], *, score: Score | None = None, force: bool = False
) -> None:
    """Export a model in the format that the file's suffix names.

    Parameters
    ----------
    model
        A trained model.
    path
        The file to write: .py, .c, .xlsx, .onnx, or .html for a report.
    score
        The score to show in a report or a workbook, from `cross_validate` or `evaluate`.
    force
        Replace any existing file. Otherwise a file is replaced only if it is empty or an unedited export, and is not
        write-protected.

    Warns
    -----
    StudioWarning
        Before the file is written, if it would reveal training rows as centres.
    """
    check_destination(Path(path), force)
    if message := get_privacy_warning(model, Path(path)):
        warn(message)
    write_export(model, Path(path), lambda: summarise(model, score))


def check_destination(path: Path, force: bool) -> None:
    """Raise an error if `path` names no format, or if an export would replace a file that it should not."""
    export_format = _find_format(path)
    describe_existing = export_format.describe_existing or partial(
        describe_unless_export, signature=export_format.signature, comment=export_format.comment
    )
    check_output(path, describe_existing, force)


def write_export(model: Model, path: Path, get_summary: Callable[[], ReportSummary]) -> None:
    """Write an export atomically: an existing file is replaced only once the new one is complete.

    Parameters
    ----------
    model
        A trained model.
    path
        The file to write. Its suffix chooses the format.
    get_summary
        Returns the score and the data summary. It is called only for a report or a workbook.
    """
    export_format = _find_format(path)
    if model.unusable_reason:
        raise StudioError(f"The model cannot be exported. {model.unusable_reason}")
    package = export_format.optional_package
    if package and not find_spec(package):
        raise StudioError(
            f"Exporting to {export_format.title} needs the package {package}: {sys.executable} -m pip install {package}"
        )
    with atomic_write(path) as file:
        module = import_module(export_format.module)
        content = module.render(model, get_summary()) if export_format.shows_summary else module.render(model)
        if not export_format.is_report:
            _warn_of_rounding(model)
        file.write(append_checksum(content, export_format.comment))


def get_privacy_warning(model: Model, path: Path) -> str:
    """Return the warning that the file at `path` would reveal training rows as centres, or "" if it would not."""
    export_format = _FORMAT_TABLE.get(path.suffix.lower())
    if export_format and export_format.is_report:
        return ""
    return " ".join(note for note in model.notes if note.code == "centres-are-rows")


def _find_format(path: Path) -> ExportFormat:
    suffix = path.suffix.lower()
    if suffix not in _FORMAT_TABLE:
        raise StudioError(f"Cannot tell what format to give {path.name}. The known endings are {listed(FORMATS)}.")
    return _FORMAT_TABLE[suffix]


def _warn_of_rounding(model: Model) -> None:
    """Warn if cancellation between large weights could make the export disagree with the model."""
    network = model.network
    if not network.units:
        return
    activations = network.hidden.activations(network.centres[:_ROUNDING_PROBES])
    sum_of_magnitudes = abs(activations) @ abs(network.weights)
    relative_error = float((_ROUNDING_PER_TERM * sum_of_magnitudes / compute_error_scale(model)).max())
    if relative_error > OUTPUT_TOLERANCE:
        warn(
            "The weights are so large that they cancel, and rounding alone may move a prediction by "
            f"{relative_error:.2g} times the target's standard deviation. The ridge solver gives smaller weights."
        )
