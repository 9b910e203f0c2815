"""Draw docs/window.png and docs/explore.png: `python scripts/screenshot.py`."""

import os
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.shell.window import Window
from rbfstudio.project.selection import Selection


def wait_until_idle(window: Window) -> None:
    """Run the event loop until every view is drawn."""
    QApplication.processEvents()
    while window.map.busy or any(worker.busy for worker in window.findChildren(Worker)):
        time.sleep(0.02)
        QApplication.processEvents()


os.environ["QT_QPA_PLATFORM"] = "offscreen"
app = QApplication([])
with tempfile.TemporaryDirectory() as home:
    window = Window(Path(home))
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1440, 860)
    window.show()
    window.begin()
    wait_until_idle(window)
    window.studio.select(Selection(rows=(4,)))
    wait_until_idle(window)
    window.grab().save(str(Path(__file__).parents[1] / "docs" / "window.png"))

    window.storage.open("reaction")
    wait_until_idle(window)
    window.explore.show_tab("Profiler")
    wait_until_idle(window)
    window.commands["best settings"].trigger()
    wait_until_idle(window)
    window.explore.profiler.live.finish_glide()
    wait_until_idle(window)
    window.grab().save(str(Path(__file__).parents[1] / "docs" / "explore.png"))
    window.storage.may_discard = window.files.may_discard = lambda: True
    window.close()
