"""Putting RBF Studio in a Linux desktop's menu of applications."""

import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path

from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.overwriting import check_output
from rbfstudio.errors import StudioError

_DESTINATIONS = {
    "rbfstudio.desktop": "applications/rbfstudio.desktop",
    "icons/rbfstudio.svg": "icons/hicolor/scalable/apps/rbfstudio.svg",
    "rbfstudio.xml": "mime/packages/rbfstudio.xml",
}


def run(remove: bool, force: bool) -> None:
    """Install the desktop entry, the icon and the file type, or `remove` them."""
    if sys.platform in ("win32", "darwin"):
        raise StudioError("Desktop entries are for Linux. Here, make a shortcut to the 'rbfstudio' command.")
    share = user_data_path()
    # The path is escaped twice: as a quoted argument, and as a desktop entry's value.
    python = re.sub(r'(["`$\\])', r"\\\1", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    texts = {
        share / destination: files("rbfstudio_resources").joinpath(source).read_text(encoding="utf-8")
        for source, destination in _DESTINATIONS.items()
    }
    for path, text in texts.items():
        if path.exists():
            check_output(path, partial(_unless_installed, text), force)
    for path, text in texts.items():
        if remove:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            # -P keeps the folder that the desktop starts us in off the import path.
            file.write(text.replace("Exec=rbfstudio", f'Exec="{python}" -P -m rbfstudio').encode())
    for program, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(program):
            subprocess.run([program, share / folder], capture_output=True, check=False)
    print(f"RBF Studio is {'no longer' if remove else 'now'} in the menu of applications.", file=sys.stderr)


def _unless_installed(text: str, path: Path) -> str:
    """Say what a file seems to be, unless it is `text` as this command writes it, for any installation of Python."""
    content = path.read_text(encoding="utf-8", errors="replace")
    content = re.sub(r'Exec=".*" -P -m rbfstudio', "Exec=rbfstudio", content)
    return "" if content == text else "a desktop file that someone else wrote or edited"
