"""The Data pane of the Build page."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import CellTable
from rbfstudio.gui.data.columns import ColumnList
from rbfstudio.gui.data.editor import TableEditor
from rbfstudio.gui.data.finder import FindBar
from rbfstudio.gui.data.generator_bar import GeneratorBar
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, escape_html, label, row

_MAX_COLUMN_LIST_FRACTION = 0.42
"""The largest part of the panel's height that the column list gets when a table is opened."""
_SPACING = 2


class DataPanel(QSplitter):
    """The list of columns above the editable table."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        self._studio = studio
        self.caption, self.columns, self.cells = ElidedLabel("hint"), ColumnList(studio), CellTable(studio)
        self.generator, self.find_bar = GeneratorBar(studio), FindBar(studio, self.cells)
        self.editor = TableEditor(studio, self.cells, self.columns)
        self._heading = heading = row(label("Data", "title"), self.caption, margins=(6, 8, 6, 2), spacing=10)
        self.addWidget(
            card(column(heading, self.generator, self.columns, margins=(4, 0, 0, _SPACING), spacing=_SPACING))
        )
        self.addWidget(card(column(self.find_bar, self.cells, spacing=0)))
        self.setStretchFactor(1, 1)
        self._is_split_by_user = False
        self.splitterMoved.connect(self._on_handle_moved)
        studio.changed.connect(self._update_caption)
        # This is deferred, because the height changes when the import bar opens or closes.
        studio.opened.connect(lambda: QTimer.singleShot(0, self, self._split_height))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self._is_split_by_user:
            self._split_height()

    def _on_handle_moved(self) -> None:
        self._is_split_by_user = True

    def _update_caption(self) -> None:
        table, sample = self._studio.state.table, self._studio.project.sample
        run = self._studio.state.run
        rows = "Saved without its rows" if run and run.saved_summary and not len(table) else counted(len(table), "row")
        self.caption.setText(f"{rows} · {counted(len(table.columns), 'column')} · {table.name}")
        self.caption.setToolTip(escape_html(f"{sample.about}\n{sample.credit}" if sample else "\n".join(table.notes)))

    def _split_height(self) -> None:
        """Give the column list the height that it needs, up to a limit, and the table the rest."""
        row_height, header_height = (
            self.columns.verticalHeader().defaultSectionSize(),
            self.columns.horizontalHeader().height(),
        )
        # A whole number of rows is shown, so that the last one is not cut in half.
        fitting_rows = round(_MAX_COLUMN_LIST_FRACTION * self.height()) // row_height - 2
        rows = max(1, min(len(self._studio.state.table.columns), fitting_rows))
        above_list = self._heading.sizeHint().height() + header_height
        height = above_list + rows * row_height + 2 * _SPACING
        if not self.generator.isHidden():
            height += self.generator.sizeHint().height() + _SPACING
        self.setSizes([height, self.height() - self.handleWidth() - height])
