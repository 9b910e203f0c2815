"""A small editor that opens over a number in a view."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import having
from rbfstudio.views.inspector import typed_number


class InlineEditor(QLineEdit):
    """Enter takes the number; Escape, or a click elsewhere, leaves things as they were."""

    def __init__(self, view: QWidget, studio: Studio) -> None:
        super().__init__(view)
        having(self, visible=False, accessibleName="Weight", alignment=Qt.AlignmentFlag.AlignCenter, acceptDrops=False)
        self._view, self._studio = view, studio
        self._take: Callable[[float], None] = lambda number: None
        studio.changed.connect(self.hide)

    def ask(self, at: QPointF, number: float, take: Callable[[float], None]) -> None:
        self._take = take
        self.resize(self.fontMetrics().horizontalAdvance("−0.000000") + 16, self.sizeHint().height())
        corner, room = at.toPoint() - self.rect().center(), self._view.size() - self.size()
        self.move(min(max(corner.x(), 0), room.width()), min(max(corner.y(), 0), room.height()))
        self.setText(f"{number:.6g}")
        self.show()
        self.selectAll()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (entered or event.key() == Qt.Key.Key_Escape):
            super().keyPressEvent(event)
            event.accept()  # The view would take an arrow or Delete for itself.
        elif not entered or self._studio.attempt(lambda: self._take(typed_number(self.text()))):
            self._view.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.hide()
