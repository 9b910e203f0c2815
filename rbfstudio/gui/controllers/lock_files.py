"""Lock files, by which a window tells its own files from those that a crashed window left."""

from pathlib import Path

from PySide6.QtCore import QLockFile


def make_lock_file(path: Path) -> QLockFile:
    """Return the lock file that belongs beside `path`, without locking it."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # The lock never expires while its process is alive.
    return lock
