"""The rule on which files may be overwritten: only an empty one, or an earlier output of the same kind."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from rbfstudio.data.writers.atomic import check_file_or_absent, explain_write_error
from rbfstudio.errors import StudioError

FileDescriber = Callable[[Path], str]
"""A function that says what an existing file seems to be, such as "a project", or returns "" if it may be replaced."""

_DESCRIPTIONS_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".parquet"), "a table"),
    ".xlsx": "a workbook",
    ".py": "a Python script",
    ".c": "a C file",
    ".html": "a web page",
    ".onnx": "an ONNX graph",
    ".rbf": "a project or a model",
}
_XLSXWRITER_MARKERS = (b'rupBuild="4505"', b'fullCalcOnLoad="1"')
"""XlsxWriter puts both in a workbook. Excel, LibreOffice and openpyxl each drop at least one when they save it."""


def check_output(path: Path, describe_existing: FileDescriber, force: bool = False) -> None:
    """Raise an error if `path` cannot be written, or if writing it would destroy a file that should be kept.

    Parameters
    ----------
    path
        The file that is about to be written.
    describe_existing
        Called if that file exists and is not empty. It returns "" for an earlier output of the same kind, and
        otherwise what the file seems to be.
    force
        Whether to allow replacing any file, even a write-protected one.
    """
    try:
        check_file_or_absent(path)
        if not path.parent.is_dir():
            raise StudioError(f"Cannot write {path}: there is no folder {path.parent}.")
        if force or not path.exists():
            return
        path.open("rb").close()  # A file that another program has locked cannot be judged, and `force` would not help.
        description = describe_existing(path) if path.stat().st_size else ""
    except OSError as error:
        raise explain_write_error(path, error) from error
    reasons = [f"seems to be {description}"] if description else []
    if is_protected(path):
        reasons.append("is write-protected")
    if reasons:
        name = f"{path}, a link to {path.resolve()}," if path.is_symlink() else path
        raise StudioError(
            f"{name} {' and '.join(reasons)}, so it was left as it is. "
            "Choose another name, or replace it with --force (in Python, force=True)."
        )


def is_protected(path: Path) -> bool:
    """Return whether a file exists and is write-protected."""
    # The mode is checked too, because the system lets an administrator write to any file.
    return os.access(path, os.F_OK) and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def check_not_protected(path: Path) -> None:
    """Raise an error for a write-protected file. This is for the window, which has no `--force`."""
    if is_protected(path):
        raise StudioError(f"Cannot write {path}: it is write-protected. Save under another name, or allow writing.")


def describe_by_suffix(path: Path) -> str:
    """Describe a file by its suffix alone, such as "a table"."""
    return _DESCRIPTIONS_BY_SUFFIX.get(path.resolve().suffix.lower(), "a file of another kind")


def was_saved_by_other_program(workbook: ZipFile) -> bool:
    """Return whether a workbook was last saved by a program other than XlsxWriter, which writes ours."""
    xml = workbook.read("xl/workbook.xml")
    return not all(marker in xml for marker in _XLSXWRITER_MARKERS)
