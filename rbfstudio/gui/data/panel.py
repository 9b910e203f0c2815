"""The columns above the cells."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import Cells
from rbfstudio.gui.data.columns import Columns
from rbfstudio.gui.data.editor import Editor
from rbfstudio.gui.data.finder import Finder
from rbfstudio.gui.data.generator_bar import GeneratorBar
from rbfstudio.gui.widgets.basic import Line, card, column, plain, row


class DataPanel(QSplitter):
    def __init__(self, studio: Studio) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        self._studio = studio
        self.caption, self.columns, self.cells = Line("hint"), Columns(studio), Cells(studio)
        self.generator, self.finder = GeneratorBar(studio), Finder(studio, self.cells)
        self.editor = Editor(studio, self.cells, self.columns)
        self.addWidget(
            card(
                column(
                    row(self.caption, margins=(6, 0, 6, 0)),
                    self.generator,
                    self.columns,
                    margins=(4, 0, 0, 2),
                    spacing=2,
                )
            )
        )
        self.addWidget(card(column(self.finder, self.cells, spacing=0)))
        self.setStretchFactor(1, 1)
        studio.changed.connect(self._describe)
        studio.opened.connect(lambda: QTimer.singleShot(0, self, self._share_height))  # Once a lesson has come or gone.

    def _describe(self) -> None:
        table, sample = self._studio.state.table, self._studio.project.sample
        self.caption.setText(f"{table.name} · {counted(len(table), 'row')} · {counted(len(table.columns), 'column')}")
        self.caption.setToolTip(plain(f"{sample.about}\n{sample.credit}" if sample else "\n".join(table.notes)))

    def _share_height(self) -> None:
        line = self.columns.verticalHeader().defaultSectionSize()
        wanted = min(round((len(self._studio.state.table.columns) + 2) * line), round(0.42 * self.height()))
        wanted += self.generator.sizeHint().height() * (not self.generator.isHidden())
        self.setSizes([wanted, self.height() - wanted])
