"""Starting the window, or saying what it would take to start it."""

import ctypes
import linecache
import os
import signal
import sys
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from rbfstudio.errors import StudioError

_NO_DISPLAY = (
    "There is no display to open the window on. Run it from a desktop, or over 'ssh -X'.\n"
    "The commands need no display: try 'rbfstudio train iris', or see 'rbfstudio --help'."
)


def launch(file: str | None = None) -> int:
    x11 = sys.platform == "linux" and not (os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY"))
    if x11 and not os.environ.get("DISPLAY"):
        raise StudioError(_NO_DISPLAY)
    # PySide6 reads and keeps the source of every module that is imported after it, which costs time and memory.
    import_module("rbfstudio.project.files")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise StudioError(_missing(error)) from error

    def on_message(kind: QtMsgType, _context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns.
            print(f"Error: {_why_qt_failed()}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(on_message)
    app = QApplication(["rbfstudio"])
    qInstallMessageHandler(None)
    app.setOrganizationName("rbfstudio")
    app.setApplicationName("RBF Studio")
    app.setDesktopFileName("rbfstudio")
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    from pyqtgraph.util.garbage_collector import GarbageCollector

    from rbfstudio.gui.shell.window import Window
    from rbfstudio.plugin.calls import running

    linecache.clearcache()
    # A collection that ran in a worker thread and destroyed a Qt object would crash; this one runs on a timer.
    _collector = GarbageCollector(interval=2.0)
    window = Window()
    sys.excepthook = window.error_report.catch
    window.show()
    window.begin(file)
    status = app.exec()
    if running():  # Python would wait for ever to join a thread of the engine in which a plugin hangs.
        sys.stdout.flush()
        os._exit(status)
    return status


def _why_qt_failed() -> str:
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return _missing(error)
    named = [
        f"{name}={os.environ[name]}" for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY") if name in os.environ
    ]
    return f"Qt cannot use {', '.join(named) or 'this system'}. {_NO_DISPLAY}"


def _missing(error: Exception) -> str:
    packages = " ".join((files("rbfstudio_resources") / "qt-packages.txt").read_text().split())
    remedy = f"On Debian or Ubuntu, run:\n  sudo apt-get install {packages}"
    if isinstance(error, ModuleNotFoundError) or sys.platform != "linux":
        remedy = "Run:\n  pip install --force-reinstall PySide6-Essentials"
    return f"The window needs a library that is missing ({error}).\n{remedy}"
