"""The banner that shows errors and notices inside the window, in place of a dialog."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import label, row, set_style_property, with_properties

_MAX_CHARACTERS = 600
"""A longer message is cut, so that the banner cannot fill the window."""


class Banner(QFrame):
    """Shows the studio's latest message. An error is hidden again when the next action succeeds."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="Message")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = with_properties(QToolButton(), text="✕", accessibleName="Dismiss the message")
        dismiss.clicked.connect(self.hide)
        layout = row(self.message, dismiss, margins=(12, 5, 6, 5))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        studio.failed.connect(lambda text: self._show_message(text, "problem"))
        studio.notified.connect(lambda text: self._show_message(text, "notice"))
        studio.succeeded.connect(self._hide_error)
        studio.opened.connect(self.hide)

    def _hide_error(self) -> None:
        if self.property("role") == "problem":
            self.hide()

    def _show_message(self, text: str, role: str) -> None:
        """Show `text` in the style that the style sheet gives to `role`. An empty text hides the banner."""
        self.message.setText(text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…")
        set_style_property(self, "role", role)
        self.setVisible(bool(text))
