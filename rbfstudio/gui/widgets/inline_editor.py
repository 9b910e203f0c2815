"""A small editor that opens over a number in a view."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import with_properties
from rbfstudio.views.inspector import parse_typed_number


class InlineEditor(QLineEdit):
    """A floating editor for one number, or a short text. Enter accepts it, and Escape or a click elsewhere cancels."""

    def __init__(self, view: QWidget, studio: Studio) -> None:
        super().__init__(view)
        with_properties(
            self, visible=False, accessibleName="Weight", alignment=Qt.AlignmentFlag.AlignCenter, acceptDrops=False
        )
        self._view, self._studio = view, studio
        self._on_accept: Callable[[str], None] = lambda text: None
        studio.changed.connect(self.hide)

    def ask(self, position: QPointF, number: float, on_accept: Callable[[float], None]) -> None:
        """Open the editor on `number`, centred at `position` in the view. Enter passes the result to `on_accept`."""
        self.ask_for_text(position, f"{number:.6g}", lambda text: on_accept(parse_typed_number(text)))

    def ask_for_text(self, position: QPointF, text: str, on_accept: Callable[[str], None]) -> None:
        """Open the editor on any text. It stays open if `on_accept` raises a `StudioError`."""
        self._on_accept = on_accept
        width = max(map(self.fontMetrics().horizontalAdvance, ("−0.000000", f"{text[:30]}00")))
        self.resize(width + 16, self.sizeHint().height())
        corner = position.toPoint() - self.rect().center()
        limit = self._view.size() - self.size()
        self.move(min(max(corner.x(), 0), limit.width()), min(max(corner.y(), 0), limit.height()))
        self.setText(text)
        self.show()
        self.selectAll()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Apply what was typed on Enter, and give up on Escape."""
        # Giving the focus back to the view closes the editor.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._studio.attempt(lambda: self._on_accept(self.text())):
                self._view.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self._view.setFocus()
        else:
            super().keyPressEvent(event)
            event.accept()  # Otherwise the view would also act on an arrow key or Delete.

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.hide()
