"""Opening samples, tables and .rbf files, and saving a project."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.sources import warned_of
from rbfstudio.data.table import Kind, Table, kinds_like
from rbfstudio.errors import StudioError, unknown
from rbfstudio.evaluation.splits import Split
from rbfstudio.export.report.summary import gather
from rbfstudio.model import archive
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import spelled, split
from rbfstudio.project.records import open_archive
from rbfstudio.project.records import save_project as save_project
from rbfstudio.project.samples import Sample, samples
from rbfstudio.project.state import Document, State

_TAIL_BYTES = 2**20
"""A .rbf file is a zip, which ends with a checksum of each member. So its end is enough to tell that it changed."""


def open_document(name: str | Path | TextIO | BinaryIO, **options: Any) -> Document:
    """A .rbf file, a table in any format, or, where there is no such file, a sample such as `moons:noise=0.3`.

    `options` are the keywords of `read_table`.
    """
    if not isinstance(name, str | Path):
        return Document(State(read_table(name, **options), Recipe()))
    path, word = Path(name).expanduser(), spelled(str(name).partition(":")[0].replace(" ", "-"))
    if word in samples() and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        return open_sample(samples()[word], split(str(name))[1])
    if str(name) == path.stem and not os.path.exists(path):  # noqa: PTH110
        raise unknown("file or sample", name, samples())
    if archive.holds(path):
        checksum = checksum_of(path)  # First, so that a change while it is being read counts as a change.
        return replace(open_archive(path), checksum=checksum)
    return Document(State(read_table(path, **options), Recipe()), source=path)


def open_sample(sample: Sample, settings: Mapping[str, object] | None = None) -> Document:
    return Document(State(sample.table(settings), Recipe.of(sample.recipe), generated=settings or {}), sample=sample)


def open_rows(name: str | Path | BinaryIO, kinds: Mapping[str, Kind], **options: Any) -> Table:
    """Rows for a trained model, read with its own `kinds`. What reading them mended becomes a warning."""
    return warned_of(open_document(name, kinds=kinds, as_given=True, **options).state.table)


def tested_on(path: Path, table: Table) -> Split:
    """The split that scores a model of `table` on the rows of another file."""
    return Split(test=open_rows(path, kinds_like(table)), file=str(path.absolute()))


def refuse_overwriting(output: Path, *inputs: str | Path | BinaryIO | None) -> None:
    """Raise an error if `output` is one of the `inputs`, under any name. An input may be an open file."""
    for given in filter(None, inputs):
        with suppress(OSError):  # The output is new, or the input is no file.
            status = Path(given).expanduser().stat() if isinstance(given, str | Path) else os.fstat(given.fileno())
            if os.path.samestat(output.stat(), status):
                raise StudioError(f"{output} is also an input. Choose another file to write.")


def checksum_of(path: Path) -> str:
    """A text that changes whenever the content of a .rbf file does; empty if there is no file to read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                size = path.stat().st_size
                file.seek(max(0, size - _TAIL_BYTES))
                return f"{size}:{hashlib.sha256(file.read()).hexdigest()}"
    return ""


def outdated_in(document: Document) -> str:
    """What has changed since the model was trained. A model that was saved alone remembers that from its project."""
    state = document.state
    if state.run and not document.path:
        return gather(state.run.model, source=document.source).outdated or state.outdated
    return state.outdated
