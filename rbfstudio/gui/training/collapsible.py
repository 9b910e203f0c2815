"""A section of a form that is collapsed until the user opens it."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from rbfstudio.gui.widgets.basic import ElidedLabel, column, label, row, with_properties
from rbfstudio.gui.widgets.fields import make_form_layout

_LAYOUT_DELAY_MS = 20
"""Time for the layouts around a section to make room for it, before it is scrolled into view."""


class Collapsible(QWidget):
    """A heading with a one-line summary and an optional `picture`, above a `form` that a click shows or hides."""

    expanded = Signal()

    def __init__(self, title: str, picture: QWidget | None = None) -> None:
        super().__init__()
        self.button = with_properties(
            QPushButton(), checkable=True, accessibleName=title, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.button.setProperty("role", "fold")
        self.summary, self._arrow = ElidedLabel("hint", right=True), label("▸", "hint")
        heading = row(self._arrow, label(title), self.summary, margins=(2, 0, 2, 0))
        if picture:
            heading.addWidget(picture)
        self.button.setLayout(heading)
        self.form = make_form_layout()
        self.form.setContentsMargins(2, 2, 2, 10)
        self.body = QWidget(visible=False)
        self.body.setLayout(self.form)
        self.setLayout(column(self.button, self.body, spacing=0))
        self.button.toggled.connect(self._set_open)

    def _set_open(self, open: bool) -> None:
        self._arrow.setText("▾" if open else "▸")
        self.body.setVisible(open)
        if open:
            QTimer.singleShot(_LAYOUT_DELAY_MS, self, self.expanded.emit)
