"""A plot under its heading and caption, and the grid that holds such cards."""

import math
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QSizePolicy, QWidget

from rbfstudio.errors import counted
from rbfstudio.gui.theme import Theme, class_colour
from rbfstudio.gui.widgets.basic import label, with_properties
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.views.charts import Chart

_MAX_LEGEND_CHARACTERS = 24
_MIN_CARD_WIDTH, _MIN_CARD_HEIGHT = 400, 300
"""In pixels, before the zoom. This height leaves over 200 for the plot itself."""

_MAX_CARD_HEIGHT = 640
_MAX_SINGLE_ROW = 3
"""So few cards share one row, however high the window is."""

_SPACING, _BOTTOM_MARGIN = 22, 10


class PlotCard(ChartView):
    """A chart with its heading in plain words, its caption and, if it plots classes, their key."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = label(role="hint", wrap=True)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter)
        self.title.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.column.insertWidget(1, self.caption)
        self.column.addWidget(self.legend)
        self.column.setStretchFactor(self.plot, 1)
        self.column.setSpacing(2)

    def draw(self, chart: Chart, theme: Theme) -> None:
        """Replace the card's contents by `chart`."""
        self.caption.setText(chart.caption)
        entries = [
            f'<span style="color: {class_colour(series.place).name()}">━</span>&nbsp;'
            + escape(series.name[:_MAX_LEGEND_CHARACTERS]).replace(" ", "&nbsp;")
            for series in chart.series
            if series.place is not None
        ]
        self.legend.setText(" &nbsp; ".join(entries))
        self.legend.setVisible(len(entries) > 1)
        super().draw(chart, theme)


class CardGrid(QWidget):
    """Cards in rows of equal height. As many rows as fit fill the visible area, and `more_button` leads to the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._arrangement: object = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, _BOTTOM_MARGIN)
        self._grid.setHorizontalSpacing(_SPACING)
        self._grid.setVerticalSpacing(_SPACING // 2)
        self.more_button = with_properties(QPushButton(self), visible=False)
        self.more_button.setProperty("role", "link")

    def arrange(self, cards: Sequence[tuple[QWidget, int]], width: int, height: int, zoom: float) -> None:
        """Show only these cards, each with the number of columns that it spans, in a visible area of this size."""
        if (arrangement := (list(cards), width, height, zoom)) == self._arrangement:
            return
        self._arrangement = arrangement
        while item := self._grid.takeAt(0):
            if (widget := item.widget()) and all(widget is not card for card, _ in cards):
                widget.hide()
        n_cells = sum(span for _, span in cards)
        max_columns = max(1, int(width // (_MIN_CARD_WIDTH * zoom)))
        visible_rows = max(1, int((height + _SPACING) // (_MIN_CARD_HEIGHT * zoom + _SPACING)))
        if n_cells <= min(max_columns, _MAX_SINGLE_ROW):
            visible_rows = 1
        n_columns = max(1, min(max_columns, math.ceil(n_cells / visible_rows)))
        n_rows, n_below = self._place(cards, n_columns, visible_rows)
        self.more_button.setText(f"{counted(n_below, 'more plot')} below ↓")
        self.more_button.setVisible(n_below > 0)
        gap = self._grid.verticalSpacing()
        button_height = self.more_button.sizeHint().height() + gap if n_below else 0
        if n_below:  # The button ends the visible area, so that no card is cut by its edge.
            pitch = (height - button_height + gap / 2) / visible_rows
        else:
            pitch = min((height - _BOTTOM_MARGIN + gap) / n_rows, _MAX_CARD_HEIGHT * zoom)
        pitch = int(max(pitch, _MIN_CARD_HEIGHT * zoom + gap))
        self.setFixedHeight(n_rows * pitch - gap + button_height + _BOTTOM_MARGIN)

    def _place(self, cards: Sequence[tuple[QWidget, int]], n_columns: int, visible_rows: int) -> tuple[int, int]:
        """Put the cards into equal columns, row by row. Return the numbers of rows, and of cards out of sight."""
        line = position = n_below = 0
        for index in range(self._grid.rowCount()):
            self._grid.setRowStretch(index, 0)
        for card, wanted in cards:
            span = min(wanted, n_columns)
            if position + span > n_columns:
                line, position = line + 1, 0
            is_below = line >= visible_rows
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._grid.addWidget(card, line + is_below, position, 1, span)
            self._grid.setRowStretch(line + is_below, 1)
            card.show()
            position += span
            n_below += is_below
        if n_below:
            self._grid.addWidget(self.more_button, visible_rows, 0, 1, n_columns, Qt.AlignmentFlag.AlignCenter)
        for index in range(self._grid.columnCount()):
            self._grid.setColumnStretch(index, index < n_columns)
        return line + 1, n_below
