"""What a part of the page shows while it has no content."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from rbfstudio.gui.widgets.basic import column, label, row


class EmptyState(QFrame):
    """A title and a sentence that say what will be shown here, above the button that fills it."""

    def __init__(self, title: str, text: str, button_text: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title, self.text = label(title, "heading", wrap=True), label(text, "hint", wrap=True)
        self.button = QPushButton(button_text)
        self.button.setProperty("role", "lead")
        for part in (self.title, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
            part.setMinimumWidth(1)
        text_row = row(None, self.text, None)
        for i, stretch in enumerate((1, 2, 1)):
            text_row.setStretch(i, stretch)
        self._layout = column(None, self.title, text_row, row(None, self.button, None), None, spacing=12)
        self.setLayout(self._layout)

    def add_below(self, widget: QWidget) -> None:
        """Add a widget under the button, such as a link to another way of starting."""
        self._layout.insertLayout(self._layout.count() - 1, row(None, widget, None))
