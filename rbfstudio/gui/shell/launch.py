"""Starting the application, or explaining what the system lacks to start it."""

import builtins
import ctypes
import os
import signal
import sys
from importlib.resources import files
from pathlib import Path

from rbfstudio.errors import StudioError

_NO_DISPLAY_MESSAGE = (
    "There is no display to open the window on. Run it from a desktop, or over 'ssh -X'.\n"
    "The commands need no display: try 'rbfstudio train iris', or see 'rbfstudio --help'."
)
SWITCH_INTERVAL_SECONDS = 0.0005
"""How long the GUI thread may wait each time that it needs the GIL back from a job. Python's default is 5 ms.

One repaint needs the GIL many times. This setting is process-wide, so a program that builds a window without `launch`
must pass it to `sys.setswitchinterval` itself to get the same responsiveness.
"""
_GARBAGE_COLLECTION_SECONDS = 2.0
"""How often the GUI thread checks whether garbage needs collecting."""
_M_ARENA_MAX = -8
"""The option of glibc's `mallopt` that limits the number of heaps."""


def launch(file: str | None = None) -> int:
    """Open the window, and run the application until the window closes.

    Parameters
    ----------
    file
        The table, project or sample to open. The default is the last project, or else a sample.

    Returns
    -------
    int
        The exit status.
    """
    names_platform = os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY")
    needs_x11 = sys.platform == "linux" and not names_platform
    if needs_x11 and not os.environ.get("DISPLAY"):
        raise StudioError(_NO_DISPLAY_MESSAGE)
    if sys.platform == "linux":  # Each job's thread would otherwise keep what it frees in a heap of its own.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    plain_import = builtins.__import__
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise StudioError(_explain_missing_library(error)) from error
    # PySide6's import hook, for its unused `__feature__`, would read and keep the source of every later module.
    builtins.__import__ = plain_import

    def on_message(kind: QtMsgType, _context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns.
            print(f"Error: {_explain_qt_failure()}", file=sys.stderr, flush=True)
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
    from rbfstudio.plugin.calls import get_running_calls

    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    # Destroying a Qt object in a job's thread would crash, so garbage is collected only in the GUI thread.
    _collector = GarbageCollector(interval=_GARBAGE_COLLECTION_SECONDS)
    window = Window()
    sys.excepthook = window.error_report.handle_exception
    window.show()
    window.begin(file)
    status = app.exec()
    if get_running_calls():  # Python would wait for ever to join a thread of the engine in which a plugin hangs.
        sys.stdout.flush()
        os._exit(status)
    return status


def _explain_qt_failure() -> str:
    """Return why Qt could not start: a missing system library, or else a display that it cannot use."""
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return _explain_missing_library(error)
    variables = [
        f"{name}={os.environ[name]}" for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY") if name in os.environ
    ]
    return f"Qt cannot use {', '.join(variables) or 'this system'}. {_NO_DISPLAY_MESSAGE}"


def _explain_missing_library(error: Exception) -> str:
    """Return a message about the library that failed to load, with the command that installs it."""
    packages = " ".join((files("rbfstudio_resources") / "qt-packages.txt").read_text().split())
    remedy = f"On Debian or Ubuntu, run:\n  sudo apt-get install {packages}"
    if isinstance(error, ModuleNotFoundError) or sys.platform != "linux":
        remedy = "Run:\n  pip install --force-reinstall PySide6-Essentials"
    return f"The window needs a library that is missing ({error}).\n{remedy}"
