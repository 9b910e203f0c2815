"""The rule on which files may be overwritten: only an empty one, or an earlier output of the same kind."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from rbfstudio.data.writers.atomic import refuse_unless_file
from rbfstudio.errors import StudioError

Objection = Callable[[Path], str]
"""Says what a file seems to be, such as "a project". For an earlier output that may be replaced, it gives ""."""

_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".parquet"), "a table"),
    ".xlsx": "a workbook",
    ".py": "a Python script",
    ".c": "a C file",
    ".html": "a web page",
    ".onnx": "an ONNX graph",
    ".rbf": "a project or a model",
}
_XLSXWRITER_SIGNS = (b'rupBuild="4505"', b'fullCalcOnLoad="1"')
"""XlsxWriter puts both in a workbook. Excel, LibreOffice and openpyxl each drop at least one when they save it."""


def check_output(path: Path, objection: Objection, force: bool = False) -> None:
    """Raise an error if `path` cannot be written, or if writing it would lose a file and `force` is not given."""
    try:
        refuse_unless_file(path)
        if not path.parent.is_dir():
            raise StudioError(f"Cannot write {path}: there is no folder {path.parent}.")
        if force or not path.exists():
            return
        found = objection(path) if path.stat().st_size else ""
    except OSError as error:
        raise StudioError(f"Cannot write {path}: {error.strerror or error}.") from error
    reasons = [f"seems to be {found}"] if found else []
    if is_protected(path):
        reasons.append("is write-protected")
    if reasons:
        name = f"{path}, a link to {path.resolve()}," if path.is_symlink() else path
        raise StudioError(
            f"{name} {' and '.join(reasons)}, so it was left as it is. "
            "Choose another name, or replace it with --force (in Python, force=True)."
        )


def is_protected(path: Path) -> bool:
    """Whether a file is write-protected. Its mode counts too, because the system lets an administrator write to any."""
    return os.access(path, os.F_OK) and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def refuse_protected(path: Path) -> None:
    """Raise an error for a write-protected file. This is for the window, which has no `--force`."""
    if is_protected(path):
        raise StudioError(f"Cannot write {path}: it is write-protected. Save under another name, or allow writing.")


def kind_by_name(path: Path) -> str:
    """Say what a file that is not recognised seems to be, such as "a table"."""
    return _KINDS.get(path.resolve().suffix.lower(), "a file of another kind")


def saved_again(workbook: ZipFile) -> bool:
    """Whether a workbook was last saved by something other than the library that writes ours."""
    description = workbook.read("xl/workbook.xml")
    return not all(sign in description for sign in _XLSXWRITER_SIGNS)
