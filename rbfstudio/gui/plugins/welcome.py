"""What the Plugins page shows until there is a plugin to look at."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from rbfstudio.gui.widgets.basic import column, label, row, with_properties

_TEXT = (
    "A plugin is a few lines of Python that replace one part of the network: the shape of its units (the basis), where "
    "they go, how wide they are, or how their weights are found.\n\n"
    "Your code will appear here, beside a map of what it does on your data and a ranking against the built-in methods. "
    "To read a built-in one first, pick it from the list."
)
_TEXT_WIDTH_IN_CHARACTERS = 76


class Welcome(QFrame):
    """Says what the page is for, above the `button` that starts a plugin."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        centre = Qt.AlignmentFlag.AlignCenter
        title = with_properties(label("Try an idea of your own", "title"), alignment=centre)
        text = with_properties(label(_TEXT, "hint", wrap=True), alignment=centre)
        text.setFixedWidth(_TEXT_WIDTH_IN_CHARACTERS * self.fontMetrics().averageCharWidth())
        self.button = QPushButton("Write a Basis…")
        self.button.setProperty("role", "lead")
        self.setLayout(column(None, title, row(None, text, None), row(None, self.button, None), None, spacing=14))
