"""Copies of unsaved work. Each is an ordinary project file with a record of where the work came from."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from rbfstudio.errors import StudioError
from rbfstudio.model import archive
from rbfstudio.model.schema import built
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project
from rbfstudio.project.state import Document


@dataclass(frozen=True)
class _Origin:
    name: str
    source: str | None
    path: str | None
    checksum: str = ""


def keep(copy: Path, document: Document) -> None:
    source, path = (str(place.absolute()) if place else None for place in (document.source, document.path))
    name = document.path.name if document.path else document.state.table.name
    save_project(copy, document.state, document.runs, origin=vars(_Origin(name, source, path, document.checksum)))


def found_in(folder: Path) -> list[Path]:
    """The latest first."""
    return sorted(folder.glob("*.rbf"), key=lambda copy: -copy.stat().st_mtime)


def describe(copy: Path) -> str:
    try:
        name = _origin(copy).name
    except StudioError:
        name = "a project"
    return f"{name}, from {time.strftime('%d %b %H:%M', time.localtime(copy.stat().st_mtime))},"


def recover(copy: Path) -> Document:
    origin = _origin(copy)
    source, path = (Path(place) if place else None for place in (origin.source, origin.path))
    return replace(open_document(copy), source=source, path=path, unsaved=True, checksum=origin.checksum)


def _origin(copy: Path) -> _Origin:
    with archive.reading(copy) as reader:
        return built(_Origin, reader.get("origin"))
