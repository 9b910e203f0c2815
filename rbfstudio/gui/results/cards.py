"""The grid that holds the cards of the Results page."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.widgets.basic import with_properties

_MIN_CARD_WIDTH, _MIN_CARD_HEIGHT = 400, 250
"""In pixels, before the zoom. This height leaves over 200 for the plot itself."""

_MAX_CARD_HEIGHT = 640
_MAX_COLUMNS = 3
_MAX_BARS_IN_LOW_CARD = 7

_SPACING, _BOTTOM_MARGIN = 22, 4


class GridCard(NamedTuple):
    """A card for the grid: whether it needs two columns and the whole height, and how many bars it lists."""

    widget: QWidget
    is_large: bool = False
    n_bars: int = 0


class CardGrid(QWidget):
    """Cards in rows of equal height. One or two rows fill the visible area, and `more_button` leads to the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._arrangement: object = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, _BOTTOM_MARGIN)
        self._grid.setHorizontalSpacing(_SPACING)
        self._grid.setVerticalSpacing(_SPACING // 2)
        self.more_button = with_properties(QPushButton(self), visible=False)
        self.more_button.setProperty("role", "link")

    def arrange(self, cards: Sequence[GridCard], width: int, height: int, zoom: float) -> None:
        """Show only these cards, in a visible area of this size."""
        if (arrangement := (list(cards), width, height, zoom)) == self._arrangement:
            return
        self._arrangement = arrangement
        while item := self._grid.takeAt(0):
            if (widget := item.widget()) and all(widget is not card.widget for card in cards):
                widget.hide()
        gap = self._grid.verticalSpacing()
        min_pitch = _MIN_CARD_HEIGHT * zoom + gap
        max_columns = max(1, int(width // (_MIN_CARD_WIDTH * zoom)))
        max_rows = max(1, int((height - _BOTTOM_MARGIN + gap) // min_pitch))
        n_columns, visible_rows, boxes = _pack(cards, max_columns, max_rows)
        n_rows = max((box.bottom() + 1 for box in boxes), default=1)
        n_below = sum(box.top() >= visible_rows for box in boxes)
        self.more_button.setText(f"{counted(n_below, 'more plot')} below ↓")
        self.more_button.setVisible(n_below > 0)
        button_height = self.more_button.sizeHint().height() + gap if n_below else 0
        if n_below:  # The button ends the visible area, so that no card is cut by its edge.
            self._grid.addWidget(self.more_button, visible_rows, 0, 1, n_columns, Qt.AlignmentFlag.AlignCenter)
            pitch = (height - button_height + gap / 2) / visible_rows
        else:
            pitch = min((height - _BOTTOM_MARGIN + gap) / n_rows, _MAX_CARD_HEIGHT * zoom)
        for (widget, _, _), box in zip(cards, boxes, strict=True):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._grid.addWidget(widget, box.top() + (box.top() >= visible_rows), box.left(), box.height(), box.width())
            widget.show()
        for index in range(self._grid.rowCount()):
            is_button = n_below > 0 and index == visible_rows
            self._grid.setRowStretch(index, index < n_rows + (n_below > 0) and not is_button)
        for index in range(self._grid.columnCount()):
            self._grid.setColumnStretch(index, index < n_columns)
        self.setFixedHeight(n_rows * int(max(pitch, min_pitch)) - gap + button_height + _BOTTOM_MARGIN)


def _pack(cards: Sequence[GridCard], max_columns: int, max_rows: int) -> tuple[int, int, list[QRect]]:
    """Give each card a box of cells. Return the numbers of columns and of rows in sight, and the boxes.

    There are two rows in sight if that shows every card. Spare cells go to a long list of bars first, a short one last.
    """
    n_columns = max(1, min(max_columns, _MAX_COLUMNS, sum(1 + card.is_large for card in cards)))
    sizes = [QSize(min(1 + card.is_large, n_columns), 1) for card in cards]
    n_spare = 2 * n_columns - len(cards)
    has_two_rows = max_rows > 1 and 0 <= n_spare < n_columns and not any(card.is_large for card in cards)
    if has_two_rows:
        needs = [1 if card.n_bars > _MAX_BARS_IN_LOW_CARD else -1 if card.n_bars else 0 for card in cards]
        for i in sorted(range(n_columns), key=lambda i: -needs[i])[:n_spare]:
            sizes[i].setHeight(2)
    boxes: list[QRect] = []
    for size in sizes:
        places = (QRect(QPoint(x, y), size) for y in count() for x in range(n_columns - size.width() + 1))
        boxes.append(next(box for box in places if not any(map(box.intersects, boxes))))
    return n_columns, 1 + has_two_rows, boxes
