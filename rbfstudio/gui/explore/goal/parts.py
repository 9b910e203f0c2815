"""Small pieces of the forms for a goal and for a plan."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QLineEdit, QPushButton, QScrollArea, QToolButton, QWidget

from rbfstudio.gui.widgets.basic import card, set_style_property, with_properties


def make_box(name: str, placeholder: str = "") -> QLineEdit:
    """Make a box for a line of text."""
    return with_properties(
        QLineEdit(), accessibleName=name, placeholderText=placeholder, acceptDrops=False, minimumWidth=40
    )


def make_button(text: str, role: str = "", tooltip: str = "") -> QPushButton:
    """Make a button. The style sheet selects its look by `role`."""
    button = with_properties(QPushButton(text), toolTip=tooltip)
    button.setProperty("role", role)
    if role == "link":
        button.setCursor(Qt.CursorShape.PointingHandCursor)
    return button


def make_remove_button(name: str) -> QToolButton:
    """Make the small cross that removes a line of a form."""
    button = with_properties(QToolButton(), text="×", accessibleName=name, toolTip=name)
    button.setProperty("role", "hint")
    return button


def make_scrolling(layout: QLayout) -> QScrollArea:
    """Make an area that scrolls `layout` up and down, and keeps it as wide as itself."""
    area = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(with_properties(card(layout), minimumWidth=1))
    return area


def discard(widget: QWidget) -> None:
    """Remove a widget. It is silenced first, or losing the focus would commit its text."""
    for part in (widget, *widget.findChildren(QWidget)):
        part.blockSignals(True)
    widget.hide()
    widget.deleteLater()


class Message(QLabel):
    """Plain, wrapped text that takes no room while it is empty. By default it looks like an error."""

    def __init__(self, role: str = "fault") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        with_properties(self, minimumWidth=1, visible=False)
        self.setProperty("role", role)

    def display(self, text: str, culprits: Iterable[QWidget] = ()) -> None:
        """Show `text`, and outline the boxes that it is about for as long as there is one."""
        if text != self.text():
            with_properties(self, text=text, visible=bool(text))
            for box in culprits:
                set_style_property(box, "faulty", bool(text))
