"""Recognising, by their content, the exports that RBF Studio wrote earlier."""

import hashlib
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from rbfstudio.data.writers.overwriting import kind_by_name, saved_again

_HEADLINE = rb"An RBF network of [\w, ]+ exported by RBF Studio\."
_BEGINNINGS = {
    ".py": rb'"""' + _HEADLINE,
    ".c": rb"/\* " + _HEADLINE,
    ".html": rb'<!DOCTYPE html>.*</h1>\s*<p class="muted">' + _HEADLINE,
    ".onnx": rb"\x08.\x12\x0aRBF Studio",  # The graph's first two fields: its version and its producer.
}
_BEGINNING_BYTES = 100_000
"""Far more than a report's style sheet and title, which come before its headline."""

_CHECKSUM = "RBF Studio checksum: "
_COMMENTS = {".py": "# {}\n", ".c": "/* {} */\n", ".html": "<!-- {} -->\n"}
_EDITED = "an export that has since been edited or saved by another program"


def with_checksum(content: bytes, suffix: str) -> bytes:
    """End an export that is text with a comment, from which a later edit can be told."""
    if suffix not in _COMMENTS:
        return content
    return content + _COMMENTS[suffix].format(_CHECKSUM + hashlib.sha256(content).hexdigest()[:16]).encode()


def unless_export(path: Path) -> str:
    """Say what a file seems to be, unless it is an unedited export in the format that its suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _unless_workbook(path)
    with path.open("rb") as file:
        if not re.match(_BEGINNINGS[suffix], file.read(_BEGINNING_BYTES), re.DOTALL):
            return kind_by_name(path)
    content = path.read_bytes().replace(b"\r\n", b"\n")  # Version control may change the line endings.
    if _CHECKSUM.encode() not in content:  # ONNX has none, and neither has an export from version 0.2.
        return ""
    before_last_line = content[: content.rstrip().rfind(b"\n") + 1]
    return "" if with_checksum(before_last_line, suffix) == content else _EDITED


def _unless_workbook(path: Path) -> str:
    try:
        with ZipFile(path) as workbook:
            texts = (workbook.read(name) for name in workbook.namelist() if name.endswith(".xml"))
            if b'name="Predict"' in workbook.read("xl/workbook.xml") and any(re.search(_HEADLINE, t) for t in texts):
                return _EDITED if saved_again(workbook) else ""
    except (BadZipFile, KeyError, RuntimeError, EOFError, zlib.error):  # It is damaged, encrypted or no workbook.
        pass
    return kind_by_name(path)
