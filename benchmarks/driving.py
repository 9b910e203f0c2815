"""What the benchmarks of the window share. They need a display, or QT_QPA_PLATFORM=offscreen."""

import gc
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.shell.launch import SWITCH_INTERVAL_SECONDS
from rbfstudio.gui.shell.window import Window


@contextmanager
def a_window():
    """At 1366 × 768, with a folder for its files."""
    app = QApplication([])
    gc.disable()
    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    with tempfile.TemporaryDirectory() as folder:
        window = Window(Path(folder))
        window.storage.may_discard = lambda: True
        window.studio.failed.connect(lambda message: message and print("failed:", message))
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1366, 768)
        window.show()
        yield window, Path(folder)
        window.studio.close()
        window.recovery.shut_down()
        window.plugin_bar.watchdog.close()
    app.quit()


def pause():
    QApplication.processEvents()
    time.sleep(0.001)


def settle(window):
    pause()
    workers = window.findChildren(Worker)
    while window.map.busy or any(worker.busy for worker in workers):
        pause()
