"""Backups of unsaved work. Each is an ordinary project file, with a record of where the work came from."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from rbfstudio.errors import StudioError
from rbfstudio.model import archive
from rbfstudio.model.schema import read_dataclass
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_document
from rbfstudio.project.state import Document


@dataclass(frozen=True)
class _Origin:
    """The name of the document that was backed up, and the `Document` fields that tie it to its files."""

    name: str
    source: str | None
    path: str | None
    checksum: str = ""


def save_backup(backup: Path, document: Document) -> None:
    """Write a backup of `document` to the file `backup`."""
    source = str(document.source.absolute()) if document.source else None
    path = str(document.path.absolute()) if document.path else None
    name = document.path.name if document.path else document.state.table.name
    save_document(backup, document, origin=vars(_Origin(name, source, path, document.checksum)))


def list_backups(folder: Path) -> list[Path]:
    """Return the backups in a folder, the latest first."""
    return sorted(folder.glob("*.rbf"), key=lambda backup: -backup.stat().st_mtime)


def describe_backup(backup: Path) -> str:
    """Return a phrase for the middle of a sentence, such as "plant.csv, from 03 May 14:20,"."""
    try:
        name = _read_origin(backup).name
    except StudioError:
        name = "a project"
    saved_at = time.strftime("%d %b %H:%M", time.localtime(backup.stat().st_mtime))
    return f"{name}, from {saved_at},"


def recover_backup(backup: Path) -> Document:
    """Open a backup as an unsaved document that belongs to the original files."""
    origin = _read_origin(backup)
    source = Path(origin.source) if origin.source else None
    path = Path(origin.path) if origin.path else None
    return replace(open_document(backup), source=source, path=path, is_unsaved=True, checksum=origin.checksum)


def _read_origin(backup: Path) -> _Origin:
    with archive.reading(backup) as reader:
        return read_dataclass(_Origin, reader.get("origin"))
