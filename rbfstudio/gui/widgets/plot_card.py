"""A plot under its heading and caption."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from rbfstudio.gui.theme import Theme, class_colour
from rbfstudio.gui.widgets.basic import label
from rbfstudio.gui.widgets.chart import ChartView
from rbfstudio.views.charts import Chart

_MAX_LEGEND_CHARACTERS = 24
_KEY_MARKS = {"dots": "●"}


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
            f'<span style="color: {class_colour(series.place).name()}">{_KEY_MARKS.get(series.style, "━")}</span>&nbsp;'
            + escape(series.name[:_MAX_LEGEND_CHARACTERS]).replace(" ", "&nbsp;")
            for series in chart.series
            if series.place is not None
        ]
        self.legend.setText(" &nbsp; ".join(entries))
        self.legend.setVisible(len(entries) > 1)
        super().draw(chart, theme)
