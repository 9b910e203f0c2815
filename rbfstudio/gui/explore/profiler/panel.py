"""The profiler with its controls and the remembered settings."""

from PySide6.QtWidgets import QFrame

from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.widgets.basic import column, label
from rbfstudio.gui.widgets.file_dialogs import FileDialogs


class ProfilerPanel(QFrame):
    """The curves, under the prediction for the present settings."""

    def __init__(self, exploration: Exploration, files: FileDialogs) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setLayout(column(label("Profiler", "title"), None, margins=(12, 10, 12, 10)))
