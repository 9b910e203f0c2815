"""Opening samples, tables and .rbf files, and saving a project."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.sources import warn_about_notes
from rbfstudio.data.table import Kind, Table, get_learned_kinds
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.evaluation.splits import Split
from rbfstudio.model import archive
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import normalise_plugin_name, parse_method
from rbfstudio.project.records import open_archive
from rbfstudio.project.samples import Sample, load_samples
from rbfstudio.project.state import Document, State

# A .rbf file is a zip, which ends with a checksum of each member. So its end is enough to tell that it changed.
_CHECKSUM_BYTES = 2**20


def open_document(name: str | Path | TextIO | BinaryIO, **options: Any) -> Document:
    """Open a project, a model, a table or a sample.

    Parameters
    ----------
    name
        The path of a .rbf file or of a table in any format, or an open file of text. If there is no such file, it may
        name a sample, such as `moons:noise=0.3`.
    **options
        The keywords of `read_table`.

    Returns
    -------
    Document
        What was opened. A table comes with the default recipe.
    """
    if not isinstance(name, str | Path):
        return Document(State(read_table(name, **options), Recipe()))
    path = Path(name).expanduser()
    sample_name = normalise_plugin_name(str(name).partition(":")[0].replace(" ", "-"))
    if sample_name in load_samples() and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        _, settings = parse_method(str(name))
        return open_sample(load_samples()[sample_name], settings)
    if str(name) == path.stem and not os.path.exists(path):  # noqa: PTH110
        raise unknown_name_error("file or sample", name, load_samples())
    if archive.is_rbf_file(path):
        checksum = compute_checksum(path)  # This comes first, so that a change during reading is noticed later.
        return replace(open_archive(path), checksum=checksum)
    return Document(State(read_table(path, **options), Recipe()), source=path)


def open_sample(sample: Sample, settings: Mapping[str, object] | None = None) -> Document:
    """Open a sample with its own recipe. `settings` are for its generator, if it has one."""
    return Document(
        State(sample.load_table(settings), Recipe.from_settings(sample.recipe), generator_settings=settings or {}),
        sample=sample,
    )


def open_rows(name: str | Path | BinaryIO, kinds: Mapping[str, Kind], **options: Any) -> Table:
    """Read rows for a trained model, with the model's own `kinds`. Any repair made in reading becomes a warning."""
    return warn_about_notes(open_document(name, kinds=kinds, as_given=True, **options).state.table)


def read_test_split(path: Path, table: Table) -> Split:
    """Read a test file, and return the split that scores a model of `table` on its rows."""
    return Split(test=open_rows(path, get_learned_kinds(table)), file=str(path.absolute()))


def refuse_overwriting(output: Path, *inputs: str | Path | BinaryIO | None) -> None:
    """Raise an error if `output` is one of the `inputs`, under any name. An input may be an open file."""
    for file in filter(None, inputs):
        with suppress(OSError):  # The output is new, or the input is no file.
            status = Path(file).expanduser().stat() if isinstance(file, str | Path) else os.fstat(file.fileno())
            if os.path.samestat(output.stat(), status):
                raise StudioError(f"{output} is also an input. Choose another file to write.")


def compute_checksum(path: Path) -> str:
    """Return a text that changes whenever the content of a .rbf file does, or an empty one if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                size = path.stat().st_size
                file.seek(max(0, size - _CHECKSUM_BYTES))
                return f"{size}:{hashlib.sha256(file.read()).hexdigest()}"
    return ""


def find_outdated_reason(document: Document) -> str:
    """Return what has changed since the document's model was trained, such as "data", or an empty text.

    A model that was saved alone remembers this from its project.
    """
    return document.state.score_outdated_reason
