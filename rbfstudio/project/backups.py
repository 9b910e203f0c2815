"""Copies of unsaved work. Each is an ordinary project file with a record of where the work came from."""

import time
from dataclasses import replace
from pathlib import Path

from rbfstudio.errors import StudioError
from rbfstudio.model import archive
from rbfstudio.project.files import open_document, save_project
from rbfstudio.project.state import Document


def keep(copy: Path, document: Document) -> None:
    places = {
        name: path and str(path.absolute()) for name, path in (("source", document.source), ("path", document.path))
    }
    name = document.path.name if document.path else document.state.table.name
    save_project(copy, document.state, document.runs, origin={"name": name, **places})


def found_in(folder: Path) -> list[Path]:
    """The latest first."""
    return sorted(folder.glob("*.rbf"), key=lambda copy: -copy.stat().st_mtime)


def describe(copy: Path) -> str:
    try:
        name = _origin(copy)["name"]
    except StudioError:
        name = "a project"
    return f"{name}, from {time.strftime('%d %b %H:%M', time.localtime(copy.stat().st_mtime))},"


def recover(copy: Path) -> Document:
    source, path = (place and Path(place) for place in map(_origin(copy).get, ("source", "path")))
    return replace(open_document(copy), source=source, path=path, unsaved=True)


def _origin(copy: Path) -> archive.Record:
    with archive.reading(copy) as reader:
        return reader.get("origin")
