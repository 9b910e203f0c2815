"""Small widgets and layout helpers that several panels share. None of them treats a user's text as markup."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, TypeVar

import qtawesome
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from rbfstudio.gui.theme import Theme

Margins = tuple[int, int, int, int]
W = TypeVar("W", bound=QWidget)


def with_properties(widget: W, **properties: object) -> W:
    """Set Qt properties of `widget` by name, and return it.

    Constructors accept properties too, but their type stubs omit the inherited ones.
    """
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


@cache
def _load_icon_font() -> Any:
    """Load only the Phosphor font. `qtawesome.icon` would load a dozen fonts."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    font_file = next(folder.glob("phosphor*.ttf")).name
    character_map = next(folder.glob("phosphor*.json")).name
    return qtawesome.IconicFont(("ph", font_file, character_map))


def icon(name: str, theme: Theme, colour: str = "") -> QIcon:
    """Return the Phosphor icon called `name`, in `colour` or else in the theme's text colour."""
    result: QIcon = _load_icon_font().icon(f"ph.{name}", color=colour or theme.text, color_disabled=theme.faint)
    return result


def escape_html(text: str) -> str:
    """Escape `text` for a place where Qt or pyqtgraph expects HTML, such as a tooltip."""
    return f"<qt>{escape(text)}</qt>".replace("\n", "<br>") if text else ""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Make a plain-text label. The style sheet selects its look by `role`."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def card(layout: QLayout) -> QFrame:
    """Make a frame that shows `layout` on the theme's card background."""
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(layout)
    return frame


def row(*items: QWidget | QLayout | None, margins: Margins = (0, 0, 0, 0), spacing: int = 6) -> QBoxLayout:
    """Lay out `items` from left to right. None adds a stretch."""
    box = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch()
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def column(*items: QWidget | QLayout | None, margins: Margins = (0, 0, 0, 0), spacing: int = 6) -> QBoxLayout:
    """Lay out `items` from top to bottom. None adds a stretch."""
    box = row(*items, margins=margins, spacing=spacing)
    box.setDirection(QBoxLayout.Direction.TopToBottom)
    return box


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects by, and apply the style sheet again."""
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class ElidedLabel(QLabel):
    """A one-line label that elides its text instead of widening the window. Its tooltip has the full text."""

    def __init__(self, role: str = "", right: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        self.setAlignment(Qt.AlignmentFlag.AlignVCenter | side)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(escape_html(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        area = self.contentsRect()
        elided = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), elided)


class ComboBox(QComboBox):
    """A combo box of (text, value) options. `activated` is emitted only for the user's own choices."""

    def __init__(self, name: str) -> None:
        super().__init__()
        with_properties(self, accessibleName=name, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))
        self._options: list[tuple[str, object]] = []

    def set_options(self, options: Iterable[tuple[str, object]], current: object) -> None:
        """Set the (text, value) options, and select the one whose value is `current`, if there is one."""
        options = list(options)
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([text for text, _ in options])
        values = [value for _, value in options]
        self.setCurrentIndex(values.index(current) if current in values else -1)

    def set_option_enabled(self, index: int, allowed: bool, tooltip: str) -> None:
        """Enable or disable the option at `index`, and set its tooltip."""
        items = self.model()
        assert isinstance(items, QStandardItemModel)
        items.item(index).setEnabled(allowed)
        items.item(index).setToolTip(escape_html(tooltip))

    @property
    def value(self) -> object:
        """The value of the selected option, or None if no option is selected."""
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(500, self.view().sizeHintForColumn(0) + 16))
        super().showPopup()

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Paint as usual, but end a text that does not fit with an ellipsis."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        field = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, field.width()
        )
        with QPainter(self) as painter:
            self.style().drawComplexControl(control, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change a setting on the way.


class TextTable(QTreeWidget):
    """A read-only table of text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        with_properties(self, accessibleName=name, rootIsDecorated=False, uniformRowHeights=True)

    def fit_columns(self) -> None:
        """Make each column only as wide as its contents, for a table that shares the dock's width."""
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def fill(self, headers: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
        """Replace the contents. Each of the `lines` has one text for each of the `headers`."""
        self.clear()
        self.setColumnCount(len(headers))
        self.setHeaderLabels(headers)
        for line in lines:
            item = QTreeWidgetItem(self, list(line))
            for i, text in enumerate(line):
                item.setToolTip(i, escape_html(text))
        for i in range(len(headers) - 1):
            self.resizeColumnToContents(i)
            self.setColumnWidth(i, min(self.columnWidth(i) + 14, 420))
