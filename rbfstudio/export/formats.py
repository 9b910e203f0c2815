"""The formats, and the one door to them. Each is imported when it is asked for, and SymPy with it."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from rbfstudio.core.network import TOLERANCE
from rbfstudio.data.writers.atomic import replacing
from rbfstudio.data.writers.overwriting import check_output
from rbfstudio.errors import StudioError, listed, warn
from rbfstudio.evaluation.score import Score
from rbfstudio.export.columns import spread_of
from rbfstudio.export.earlier_exports import unless_export, with_checksum
from rbfstudio.export.report.summary import Evidence, gather
from rbfstudio.model.model import Model

FORMATS = {
    ".py": "Python with NumPy",
    ".c": "C",
    ".xlsx": "Workbook with live formulas",
    ".onnx": "ONNX",
    ".html": "Report",
}
_MODULES = {".py": "numpy_code", ".c": "c_code", ".xlsx": "workbook.writer", ".onnx": "onnx.writer"}


def export_model(
    model: Model, path: str | os.PathLike[str], *, score: Score | None = None, force: bool = False
) -> None:
    """Write the model in the format that the suffix names: .py, .c, .xlsx, .onnx, or .html for a report.

    A report shows the `score`, from `cross_validate` or `evaluate`. A file that is there already is replaced only if it
    is empty or an unedited export, and is not write-protected. `force=True` replaces any file.
    """
    check_destination(Path(path), force)
    write(model, Path(path), lambda: gather(model, score))


def check_destination(path: Path, force: bool) -> None:
    """Raise an error if `path` names no format, or if an export would replace a file that it should not."""
    _suffix_of(path)
    check_output(path, unless_export, force)


def write(model: Model, path: Path, evidence: Callable[[], Evidence]) -> None:
    """The old file stays whole until the new one is. Only a report asks for the `evidence`."""
    suffix = _suffix_of(path)
    if model.lack:
        raise StudioError(f"The model cannot be exported. {model.lack}")
    if suffix == ".onnx" and not find_spec("onnx"):
        raise StudioError(f"Exporting to ONNX needs the package onnx: {sys.executable} -m pip install onnx")
    with replacing(path) as file:
        if suffix == ".html":
            content = import_module("rbfstudio.export.report.writer").write(model, evidence())
        else:
            content = import_module(f"rbfstudio.export.{_MODULES[suffix]}").write(model)
            _warn_of_rounding(model)
        file.write(with_checksum(content, suffix))


def given_away(model: Model, path: Path) -> str:
    """The note on centres that are training rows, for a file that holds the centres."""
    return (
        ""
        if path.suffix.lower() == ".html"
        else " ".join(note for note in model.notes if note.code == "centres-are-rows")
    )


def _suffix_of(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise StudioError(f"Cannot tell what to export as {path.name}. The known endings are {listed(FORMATS)}.")
    return suffix


def _warn_of_rounding(model: Model) -> None:
    network = model.network
    if network.units:
        terms = abs(network.hidden.activations(network.centres[:20])) @ abs(network.weights)
        if (share := float((4 * np.finfo(float).eps * terms / spread_of(model)).max())) > TOLERANCE:
            warn(
                "The weights are so large that they cancel, and rounding alone may move a prediction by "
                f"{share:.2g} of the target's spread. The ridge solver gives smaller ones."
            )
