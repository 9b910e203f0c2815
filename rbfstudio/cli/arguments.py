"""Checking the arguments that the commands for exploring and for experiments share."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from rbfstudio.data.writers.overwriting import check_output, describe_by_suffix
from rbfstudio.data.writers.tables import find_writer
from rbfstudio.errors import StudioError
from rbfstudio.project.files import refuse_overwriting


def split_pair(text: str, usage: str, names: Iterable[str] = ()) -> tuple[str, str]:
    """Split `NAME=VALUE`. Either may hold `=`: it is split after one of the `names`, or else at the last one."""
    if "=" not in text:
        raise StudioError(f"Write {usage}, not '{text}'.")
    position = max((len(name) for name in names if text.startswith(f"{name}=")), default=text.rindex("="))
    return text[:position].strip(), text[position + 1 :].strip()


def check_table_output(output: Path | None, force: bool, source: str | Path | BinaryIO | None = None) -> None:
    """Check, before any work, that a table may be written to `output`, which must not be the command's `source`."""
    if output:
        if source:
            refuse_overwriting(output, source)
        find_writer(output)
        check_output(output, describe_by_suffix, force)
