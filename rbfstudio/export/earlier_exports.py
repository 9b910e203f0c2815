"""Recognising an earlier export by its content, so that only such a file is overwritten without `force`."""

import hashlib
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from rbfstudio.data.writers.overwriting import describe_by_suffix, was_saved_by_other_program

HEADLINE_PATTERN = rb"An RBF network of [\w, ]+ exported by RBF Studio\."
"""Matches the sentence that `printing.format_headline` puts in each export."""

_MAX_SIGNATURE_BYTES = 100_000
"""How much of a file's start is read. It is far more than the style sheet and title before a report's headline."""

_CHECKSUM_LABEL = "RBF Studio checksum: "
_EDITED = "an export that has since been edited or saved by another program"


def append_checksum(content: bytes, comment: str) -> bytes:
    """Append a comment line with a checksum, from which a later edit can be detected.

    `comment` is such a line with `{}` for its text, or "" for a format that has no comments and so gets no checksum.
    """
    checksum = hashlib.sha256(content).hexdigest()[:16]
    return content + comment.format(_CHECKSUM_LABEL + checksum).encode()


def describe_unless_export(path: Path, signature: bytes, comment: str) -> str:
    """Return "" if a file is an unedited export, and otherwise what it seems to be, such as "a table".

    `signature` and `comment` are those of its `ExportFormat`.
    """
    with path.open("rb") as file:
        if not (signature and re.match(signature, file.read(_MAX_SIGNATURE_BYTES), re.DOTALL)):
            return describe_by_suffix(path)
    content = path.read_bytes().replace(b"\r\n", b"\n")  # Version control may change the line endings.
    if _CHECKSUM_LABEL.encode() not in content:  # ONNX has no checksum, and neither has an export from version 0.2.
        return ""
    before_last_line = content[: content.rstrip().rfind(b"\n") + 1]
    return "" if append_checksum(before_last_line, comment) == content else _EDITED


def describe_unless_exported_workbook(path: Path) -> str:
    """Return "" if a file is an exported workbook that no other program has saved, or else what it seems to be."""
    try:
        with ZipFile(path) as workbook:
            has_predict_sheet = b'name="Predict"' in workbook.read("xl/workbook.xml")
            xml_parts = (workbook.read(name) for name in workbook.namelist() if name.endswith(".xml"))
            if has_predict_sheet and any(re.search(HEADLINE_PATTERN, part) for part in xml_parts):
                return _EDITED if was_saved_by_other_program(workbook) else ""
    except (BadZipFile, KeyError, RuntimeError, EOFError, zlib.error):
        pass  # The file is damaged, encrypted or not a workbook.
    return describe_by_suffix(path)
