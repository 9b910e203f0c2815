"""The large and the selectable text of the Results page, and what an empty section shows."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import Theme
from rbfstudio.gui.training.hints import summarise_costs
from rbfstudio.gui.widgets.basic import column, label, row, with_properties
from rbfstudio.plugin.parameters import format_value


def scale_font(widget: QWidget, scale: float, theme: Theme) -> None:
    """Size a widget's text relative to the window's. This takes a style sheet, since the window's overrides fonts."""
    sheet = f"* {{ font-size: {QApplication.font().pointSizeF() * theme.zoom * scale:.1f}pt; }}"
    if sheet != widget.styleSheet():
        widget.setStyleSheet(sheet)


def selectable_label(text: str = "", role: str = "") -> QLabel:
    """Make a wrapped, plain-text label whose text can be selected and copied."""
    return with_properties(
        label(text, role, wrap=True), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse
    )


def format_setting(name: str, value: Any) -> str:
    """Write one setting of a recipe for a table."""
    if name == "costs":
        return summarise_costs(value) or "equal"
    return "given" if name == "centres" else format_value(value)


class TrainButton(QPushButton):
    """The button that fills an empty section. It is disabled during training."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__("Train")
        self.setProperty("role", "primary")
        self.setMinimumWidth(140)
        self.clicked.connect(train)
        studio.trainer.ticked.connect(lambda: self.setEnabled(not studio.trainer.busy))


class Placeholder(QWidget):
    """Says what a section will show, in the middle of it, above the `controls` that fill it."""

    def __init__(self, heading: str, text: str, *controls: QWidget) -> None:
        super().__init__()
        self.heading, self.text = label(heading, "heading", wrap=True), label(text, "hint", wrap=True)
        for each in (self.heading, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.controls = row(None, *controls, None)
        middle = column(None, self.heading, self.text, self.controls, None, spacing=12)
        layout = row(None, middle, None)
        for index, stretch in enumerate((1, 2, 1)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)
