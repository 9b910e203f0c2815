"""The panel that compares a row with the training rows that are most like it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.widgets.basic import column, escape_html, label, with_properties
from rbfstudio.gui.widgets.grid import LEFT

_MARGINS = (14, 8, 4, 8)
_MAX_NAME_CHARACTERS, _MAX_CELL_CHARACTERS = 19, 13
"""Longer texts end in an ellipsis. Any number or date fits."""
_PADDING = 14
_SAME = "same"


class SimilarRowsPanel(QFrame):
    """A column for the row and one for each similar row that fits. The targets come first, then the inputs."""

    def __init__(self, studio: Studio, case: Case) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._studio, self._case = studio, case
        self.summary = with_properties(label(role="hint", wrap=True), minimumWidth=1)
        self.table = with_properties(
            QTableWidget(),
            accessibleName="Most similar training rows",
            showGrid=False,
            wordWrap=False,
            tabKeyNavigation=False,
            alternatingRowColors=True,
            editTriggers=QTableWidget.EditTrigger.NoEditTriggers,
            selectionMode=QTableWidget.SelectionMode.NoSelection,
            horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
        )
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setDefaultAlignment(LEFT)
        self.table.horizontalHeader().setSectionsClickable(False)
        title = label("Most similar training rows", "title")
        title.setToolTip("The nearest come first. Inputs count, and are listed, by how much they matter to the model.")
        self.setLayout(column(title, self.summary, self.table, margins=_MARGINS, spacing=6))
        case.explained.connect(self._refresh)
        studio.theme_changed.connect(self._refresh)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        similar, table, theme = self._case.similar, self.table, self._studio.theme
        self.summary.setText(similar.summary if similar else "")
        if not similar:
            table.setColumnCount(0)
            return
        lines = [[name, own if own != "unknown" else "", *cells] for name, (own, *cells) in similar.targets.items()]
        for name, (own, *cells) in similar.inputs.items():
            lines.append([name, own, *(_SAME if cell == own else cell for cell in cells)])
        headers = ["", "this row", *(f"row {row + 1:,}" for row in similar.rows)]
        name_width, count = self._count_columns([headers, *lines])
        table.setRowCount(len(lines))
        table.setColumnCount(count)
        table.setHorizontalHeaderLabels(headers[:count])
        for i, line in enumerate(lines):
            for j, text in enumerate(line[:count]):
                item = QTableWidgetItem(" ".join(text.split()))
                item.setToolTip(escape_html(text))
                if i < len(similar.targets):
                    item.setBackground(QColor(theme.tint))
                elif j > 1 and text == _SAME:
                    item.setForeground(QColor(theme.muted))
                table.setItem(i, j, item)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        table.setColumnWidth(0, name_width)

    def _count_columns(self, lines: list[list[str]]) -> tuple[int, int]:
        """Return the width of the names, and how many columns fit, theirs included."""
        metrics = self.fontMetrics()
        measure, digit = metrics.horizontalAdvance, metrics.horizontalAdvance("0")
        name_width = min(max(measure(line[0]) for line in lines), _MAX_NAME_CHARACTERS * digit) + _PADDING
        cell_width = max(measure(text) for line in lines for text in line[1:])
        room = self.width() - _MARGINS[0] - _MARGINS[2] - name_width - self.table.verticalScrollBar().sizeHint().width()
        fitting = room // (min(cell_width, _MAX_CELL_CHARACTERS * metrics.averageCharWidth()) + _PADDING)
        return name_width, min(1 + max(2, fitting), len(lines[0]))
