"""Atomic writes: a file is replaced completely or not at all.

The new content goes to a *draft*, a temporary file in the same folder, which is then renamed. Its writer holds a lock
on the draft, which the system frees when the process dies. So a draft with no lock is left over from a crash, and the
next write to that folder removes it.
"""

import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rbfstudio.errors import StudioError

if sys.platform != "win32":
    import fcntl

_DRAFT_NAME = ".rbfstudio-{}.part"
_RENAME_SECONDS = 60
"""On Windows, a writer closes its draft just before it renames it. This is far more time than that takes."""
_RETRY_SECONDS = (0.02, 0.08, 0.2, 0.7)
"""The pauses between tries to rename. Virus scanners and search indexers hold a new file open for a moment."""

_own_drafts: set[Path] = set()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file to write, which replaces `path` once it is complete and flushed to the disk."""
    target = Path(os.path.realpath(path))
    draft = target.parent / _DRAFT_NAME.format(secrets.token_hex(4))
    _own_drafts.add(draft)
    try:
        check_file_or_absent(path)
        _remove_leftovers(target.parent)
        with _create_locked(draft) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # Windows does not rename an open file.
                _replace_on_windows(draft, target)
            else:
                draft.replace(target)
    except OSError as error:
        raise explain_write_error(path, error) from error
    finally:
        _remove(draft)
        _own_drafts.discard(draft)


def explain_write_error(path: Path, error: OSError) -> StudioError:
    """Return the error to show for a failure to write `path`."""
    message = f"Cannot write {path}: {(error.strerror or str(error)).rstrip('.')}."
    if sys.platform == "win32" and isinstance(error, PermissionError):
        message += " If another program, such as Excel, has the file open, close it there and try again."
    return StudioError(message)


def check_file_or_absent(path: Path) -> None:
    """Raise an error if something other than a file is at `path`."""
    if path.exists() and not path.is_file():
        raise StudioError(f"Cannot write {path}: it is a folder or a device, not a file.")


def remove_own_drafts() -> None:
    """Remove the drafts that this process is writing, because it is about to end."""
    for draft in list(_own_drafts):
        _remove(draft)


def _create_locked(draft: Path) -> BinaryIO:
    """Create the draft and lock it, so that no other writer removes it as a leftover."""
    while True:
        file = draft.open("xb")
        if sys.platform != "win32":  # Windows needs no lock, because an open file cannot be removed there.
            with suppress(OSError):  # Some file systems have no locks, and there no draft is taken for a leftover.
                fcntl.flock(file, fcntl.LOCK_EX)
        if draft.exists():
            return file
        file.close()  # Another writer removed it in the moment before it was locked.


def _replace_on_windows(draft: Path, target: Path) -> None:
    """Rename the draft, although Windows replaces neither a write-protected file nor one that is open."""
    mode = draft.stat().st_mode
    _allow_writing(target)
    try:
        for pause in _RETRY_SECONDS:
            with suppress(PermissionError):
                draft.replace(target)
                return
            time.sleep(pause)
        draft.replace(target)
    finally:
        with suppress(OSError):
            target.chmod(mode)


def _remove_leftovers(folder: Path) -> None:
    """Remove the drafts in a folder that no running process is writing."""
    for draft in folder.glob(_DRAFT_NAME.format("*")):
        with suppress(OSError):  # It is in use, or it is another user's.
            status = draft.lstat()
            if not stat.S_ISREG(status.st_mode):
                continue
            if sys.platform == "win32":
                if time.time() - status.st_mtime > _RENAME_SECONDS:
                    _remove(draft)
            else:
                with draft.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    _remove(draft)


def _remove(draft: Path) -> None:
    """Remove a draft if that is possible, and ignore any failure."""
    with suppress(OSError):
        if sys.platform == "win32":
            _allow_writing(draft)
        draft.unlink()


def _allow_writing(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.chmod(stat.S_IWRITE)
