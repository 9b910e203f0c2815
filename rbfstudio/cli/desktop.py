"""Putting RBF Studio in a Linux desktop's menu of applications."""

import re
import shutil
import subprocess
import sys
from importlib.resources import files

from platformdirs import user_data_path

from rbfstudio.data.atomic import replacing
from rbfstudio.errors import StudioError

_PLACES = {
    "rbfstudio.desktop": "applications/rbfstudio.desktop",
    "icons/rbfstudio.svg": "icons/hicolor/scalable/apps/rbfstudio.svg",
    "rbfstudio.xml": "mime/packages/rbfstudio.xml",
}


def run(remove: bool) -> None:
    if sys.platform in ("win32", "darwin"):
        raise StudioError("Desktop entries are for Linux. Here, make a shortcut to the 'rbfstudio' command.")
    share = user_data_path()
    # The entry's own escapes lie over those of its quoted argument. -P keeps the desktop's folder off the import path.
    python = re.sub(r'(["`$\\])', r"\\\1", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    for source, place in _PLACES.items():
        path = share / place
        if remove:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        text = files("rbfstudio_resources").joinpath(source).read_text(encoding="utf-8")
        with replacing(path) as file:
            file.write(text.replace("Exec=rbfstudio", f'Exec="{python}" -P -m rbfstudio').encode())
    for program, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(program):
            subprocess.run([program, share / folder], capture_output=True, check=False)
    print(f"RBF Studio is {'no longer' if remove else 'now'} in the menu of applications.", file=sys.stderr)
