"""Problems and notices, shown in the window rather than over it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import having, label, restyle, row

_LONGEST = 600


class Banner(QFrame):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        having(self, visible=False, accessibleName="Message")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = having(QToolButton(), text="✕", accessibleName="Dismiss the message")
        dismiss.clicked.connect(self.hide)
        layout = row(self.message, dismiss, margins=(12, 5, 6, 5))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        studio.failed.connect(lambda text: self._say(text, "problem"))
        studio.told.connect(lambda text: self._say(text, "notice"))
        studio.succeeded.connect(lambda: self.hide() if self.property("role") == "problem" else None)
        studio.opened.connect(self.hide)

    def _say(self, text: str, role: str) -> None:
        self.message.setText(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
        restyle(self, "role", role)
        self.setVisible(bool(text))
