"""Small widgets that several views share. None of them reads a user's text as markup."""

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
    QStyledItemDelegate,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from rbfstudio.gui.widgets.theme import Theme

Margins = tuple[int, int, int, int]
W = TypeVar("W", bound=QWidget)


def having(widget: W, **properties: object) -> W:
    """`widget`, with Qt properties set by name. Constructors take them too, but their stubs omit inherited ones."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


@cache
def _glyphs() -> Any:
    """Only the one font that is used: `qtawesome.icon` would load a dozen."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    return qtawesome.IconicFont(("ph", *(next(folder.glob(f"phosphor*.{end}")).name for end in ("ttf", "json"))))


def icon(name: str, theme: Theme, colour: str = "") -> QIcon:
    made: QIcon = _glyphs().icon(f"ph.{name}", color=colour or theme.text, color_disabled=theme.faint)
    return made


def plain(text: str) -> str:
    """`text` for a place where Qt or pyqtgraph expects HTML, such as a tooltip."""
    return f"<qt>{escape(text)}</qt>".replace("\n", "<br>") if text else ""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def card(layout: QLayout) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(layout)
    return frame


def row(*items: QWidget | QLayout | None, margins: Margins = (0, 0, 0, 0), spacing: int = 6) -> QBoxLayout:
    """Side by side. None is room to spare."""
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
    box = row(*items, margins=margins, spacing=spacing)
    box.setDirection(QBoxLayout.Direction.TopToBottom)
    return box


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects by."""
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class Line(QLabel):
    """One line of text that takes the room it is given, and ends in an ellipsis rather than widen the window."""

    def __init__(self, role: str = "", right: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setAlignment(
            Qt.AlignmentFlag.AlignVCenter | (Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
        )

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            painter.drawText(
                area,
                self.alignment(),
                self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width()),
            )


class Choice(QComboBox):
    """A list of (text, value). `activated` fires only for the user's own choices."""

    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))
        self._options: list[tuple[str, object]] = []

    def offer(self, options: Iterable[tuple[str, object]], current: object) -> None:
        options = list(options)
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([text for text, _ in options])
        values = [value for _, value in options]
        self.setCurrentIndex(values.index(current) if current in values else -1)

    def allow(self, place: int, allowed: bool, tip: str) -> None:
        items = self.model()
        assert isinstance(items, QStandardItemModel)
        items.item(place).setEnabled(allowed)
        items.item(place).setToolTip(plain(tip))

    @property
    def value(self) -> object:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(500, self.view().sizeHintForColumn(0) + 16))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change a setting on the way.


class Listing(QTreeWidget):
    """Read-only lines of text in columns."""

    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, rootIsDecorated=False, uniformRowHeights=True)

    def hug(self) -> None:
        """Give each column no more room than it needs, for a list that shares the dock's width."""
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def fill(self, heading: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
        self.clear()
        self.setColumnCount(len(heading))
        self.setHeaderLabels(heading)
        for line in lines:
            item = QTreeWidgetItem(self, list(line))
            for i, text in enumerate(line):
                item.setToolTip(i, plain(text))
        for i in range(len(heading) - 1):
            self.resizeColumnToContents(i)
            self.setColumnWidth(i, min(self.columnWidth(i) + 14, 420))
