"""What the window does about an exception that nobody expected: it says so, offers a report, and goes on."""

import platform
import sys
import traceback
from functools import partial
from importlib.metadata import version
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QToolButton

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, having, row

_PACKAGES = ("rbfstudio", "numpy", "polars", "PySide6-Essentials", "pyqtgraph")


class ErrorReport(QFrame):
    """`catch` is made to stand for `sys.excepthook`. The project's state is immutable, so no exception can harm it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        having(self, visible=False, accessibleName="Unexpected fault")
        self.setProperty("role", "problem")
        self.report = ""
        self.text, self.copy = Line(), QPushButton("Copy Report")
        dismiss = having(QToolButton(), text="✕", accessibleName="Dismiss the fault")
        self.setLayout(row(self.text, self.copy, dismiss, margins=(12, 5, 6, 5)))
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self.report))
        dismiss.clicked.connect(self.hide)

    def catch(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, StudioError):  # Such as a user's basis that fails while a view draws it.
            QTimer.singleShot(0, self, partial(self._studio.failed.emit, str(error)))
            return
        versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
        lines = "".join(traceback.format_exception(kind, error, trace))
        report = f"{versions}\nPython {platform.python_version()} on {platform.platform()}\n\n{lines}"
        # One that is raised in painting comes again with every repaint, and the bar itself would cause the next.
        if report != self.report or not any(frame.name == "paintEvent" for frame in traceback.extract_tb(trace)):
            self.report = report
            print(lines, file=sys.stderr)
            QTimer.singleShot(0, self, lambda: self._say(f"{kind.__name__}: {error}"))

    def _say(self, cause: str) -> None:
        self.text.setText(f"Something went wrong in RBF Studio; your work is unharmed. {cause}")
        self.show()
