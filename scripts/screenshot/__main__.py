"""Draw every picture under docs/: `python -m scripts.screenshot`. Name some scenes to draw only theirs."""

import argparse
import gc
import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from scripts.screenshot.camera import Camera
from scripts.screenshot.scenes import SCENES


def main() -> None:
    """Play each scene in a new window, which has none of the user's settings or plugins."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    names = parser.parse_args().scenes or list(SCENES)
    if unknown := set(names) - set(SCENES):
        parser.error(f"There is no scene {min(unknown)}. Choose from {', '.join(SCENES)}.")
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _app = QApplication([])
    gc.disable()  # A collection in a job's thread could destroy a Qt object.
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["RBFSTUDIO_PLUGINS"] = str(Path(folder, "plugins"))
            camera = Camera(Path(folder))
            SCENES[name](camera)
            camera.close()


if __name__ == "__main__":
    main()
