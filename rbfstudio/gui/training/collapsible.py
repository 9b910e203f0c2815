"""A stage of training that is folded away until it is wanted."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from rbfstudio.gui.widgets.basic import Line, column, having, label, row
from rbfstudio.gui.widgets.fields import form


class Collapsible(QWidget):
    """A heading with a one-line summary, over a form."""

    unfolded = Signal()

    def __init__(self, title: str, *beside: QWidget) -> None:
        super().__init__()
        self.button = having(QPushButton(), checkable=True, accessibleName=title, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.button.setProperty("role", "fold")
        self.summary, self._arrow = Line("hint", right=True), label("▸", "hint")
        self.button.setLayout(row(self._arrow, label(title), self.summary, *beside, margins=(2, 0, 2, 0)))
        self.form = form()
        self.form.setContentsMargins(2, 2, 2, 10)
        self.body = QWidget(visible=False)
        self.body.setLayout(self.form)
        self.setLayout(column(self.button, self.body, spacing=0))
        self.button.toggled.connect(self._unfold)

    def _unfold(self, open: bool) -> None:
        self._arrow.setText("▾" if open else "▸")
        self.body.setVisible(open)
        if open:
            QTimer.singleShot(20, self, self.unfolded.emit)  # Once the layouts around it have made room.
