"""A plot under its heading and caption, and the grid that holds such cards."""

import math
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from rbfstudio.gui.theme import Theme, class_colour
from rbfstudio.gui.widgets.basic import label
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
        self.legend.setVisible(bool(entries))
        super().draw(chart, theme)


class CardGrid(QWidget):
    """Cards in rows of equal height. As many rows as fit fill the visible area, and any others lie below it."""

    def __init__(self) -> None:
        super().__init__()
        self._arrangement: object = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, _BOTTOM_MARGIN)
        self._grid.setSpacing(_SPACING)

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
        n_rows = self._place(cards, n_columns)
        if n_rows > visible_rows:  # The headings of the next row show, as a sign that there is more.
            pitch = (height - self.fontMetrics().height() - 1) / visible_rows
        else:
            pitch = min((height - _BOTTOM_MARGIN + _SPACING) / n_rows, _MAX_CARD_HEIGHT * zoom)
        pitch = int(max(pitch, _MIN_CARD_HEIGHT * zoom + _SPACING))
        self.setFixedHeight(n_rows * pitch - _SPACING + _BOTTOM_MARGIN)

    def _place(self, cards: Sequence[tuple[QWidget, int]], n_columns: int) -> int:
        """Put the cards into equal columns, row by row, and return the number of rows."""
        line = position = 0
        for card, wanted in cards:
            span = min(wanted, n_columns)
            if position + span > n_columns:
                line, position = line + 1, 0
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._grid.addWidget(card, line, position, 1, span)
            card.show()
            position += span
        for index in range(self._grid.columnCount()):
            self._grid.setColumnStretch(index, index < n_columns)
        for index in range(self._grid.rowCount()):
            self._grid.setRowStretch(index, index <= line)
        return line + 1
