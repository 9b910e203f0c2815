"""Opening the window off screen, and saving what it shows as a small PNG."""

import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, qRgb
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit
from sklearn.cluster import KMeans

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.shell.window import Window

DOCS = Path(__file__).parents[2] / "docs"
_QUIET_SECONDS = 0.5
"""The window is idle once it has had no job for this long. A job may be followed by a timer that starts another."""


class Camera:
    """Operates a window of 1366 × 768, and takes pictures of it. Each method waits until the window is idle.

    Parameters
    ----------
    folder
        An empty folder, for the window's settings and for any file that a scene writes.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.window = window = Window(folder)
        window.storage.may_discard = window.files.may_discard = lambda: True
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        window.show()

    def wait(self) -> None:
        """Run the event loop until every job is done and every view is drawn."""
        last_busy = time.monotonic()
        while time.monotonic() - last_busy < _QUIET_SECONDS:
            QApplication.processEvents()
            time.sleep(0.02)
            if self.window.map.busy or any(worker.busy for worker in self.window.findChildren(Worker)):
                last_busy = time.monotonic()

    def open(self, sample: str) -> None:
        """Open a sample, which trains it."""
        self.window.storage.open(sample)
        self.wait()

    def press(self, command: str) -> None:
        """Choose the menu entry of this name."""
        self.window.commands[command].trigger()
        self.wait()

    def enter(self, box: QLineEdit, text: str) -> None:
        """Type over the text in a box, and press Enter."""
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.wait()

    def take(self, name: str) -> None:
        """Save a picture of the window as docs/NAME.png."""
        self.wait()
        path = DOCS / f"{name}.png"
        if not reduce_colours(self.window.grab().toImage()).save(str(path), quality=0):  # 0 compresses most.
            raise OSError(f"Cannot write {path}.")
        print(f"docs/{name}.png: {path.stat().st_size // 1000} kB")

    def close(self) -> None:
        """Close the window, and discard its work."""
        self.window.close()


def reduce_colours(image: QImage) -> QImage:
    """Convert an image to a palette of 256 colours, found by k-means. Qt's own palette would tint the greys."""
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    colours, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    rgb = (colours[:, None] >> [16, 8, 0]) & 255
    clusters = KMeans(min(256, len(rgb)), n_init=1, random_state=0).fit(rgb, sample_weight=counts)
    palette = [qRgb(*centre) for centre in clusters.cluster_centers_.round().astype(int).tolist()]
    return image.convertToFormat(QImage.Format.Format_Indexed8, palette)
