"""Handling of unexpected exceptions: the window shows the error, offers a bug report, and keeps running."""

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
from rbfstudio.gui.widgets.basic import ElidedLabel, row, with_properties

_REPORTED_PACKAGES = ("rbfstudio", "numpy", "polars", "PySide6-Essentials", "pyqtgraph")


class ErrorReport(QFrame):
    """The bar that shows an unexpected exception. The project's state is immutable, so no exception can damage it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        with_properties(self, visible=False, accessibleName="Unexpected error")
        self.setProperty("role", "problem")
        self.report = ""
        self.text = ElidedLabel()
        self.copy_button = QPushButton("Copy Report")
        dismiss = with_properties(QToolButton(), text="✕", accessibleName="Dismiss the error")
        self.setLayout(row(self.text, self.copy_button, dismiss, margins=(12, 5, 6, 5)))
        self.copy_button.clicked.connect(lambda: QApplication.clipboard().setText(self.report))
        dismiss.clicked.connect(self.hide)

    def handle_exception(
        self, error_type: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Show an uncaught exception, and print its traceback. The application installs this as `sys.excepthook`."""
        if isinstance(error, StudioError):  # This is no bug: a user's basis may fail while a view draws it.
            QTimer.singleShot(0, self, partial(self._studio.failed.emit, str(error)))
            return
        versions = ", ".join(f"{name} {version(name)}" for name in _REPORTED_PACKAGES)
        traceback_text = "".join(traceback.format_exception(error_type, error, trace))
        report = f"{versions}\nPython {platform.python_version()} on {platform.platform()}\n\n{traceback_text}"
        # An error in painting recurs at every repaint, and showing the bar again would cause the next repaint.
        raised_in_painting = any(frame.name == "paintEvent" for frame in traceback.extract_tb(trace))
        if raised_in_painting and report == self.report:
            return
        self.report = report
        print(traceback_text, file=sys.stderr)
        QTimer.singleShot(0, self, lambda: self._show_error(f"{error_type.__name__}: {error}"))

    def _show_error(self, summary: str) -> None:
        self.text.setText(f"Something went wrong in RBF Studio, but your work is safe. {summary}")
        self.show()
