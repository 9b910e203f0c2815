"""The box above the table that finds cells and filters rows."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import Cells
from rbfstudio.gui.widgets.basic import having, icon, label, row
from rbfstudio.plugin.types import Array
from rbfstudio.project.sorting import first_match


class Finder(QWidget):
    def __init__(self, studio: Studio, view: Cells) -> None:
        super().__init__()
        self._view, self._worker = view, Worker(studio, studio.failed.emit)
        self.query = having(
            QLineEdit(), placeholderText="Find text, or: column > 5", accessibleName="Find", acceptDrops=False
        )
        self.only = having(
            QToolButton(), checkable=True, accessibleName="Filter", toolTip="Show only the matching rows"
        )
        self.count = label(role="hint")
        self.setLayout(row(self.query, self.count, self.only, margins=(8, 6, 6, 2)))
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._filter)
        self.query.textEdited.connect(lambda: self._pause.start())
        self.query.returnPressed.connect(self.find_next)
        self.only.clicked.connect(self._filter)
        view.arranged.connect(self._on_arranged)
        studio.opened.connect(self.query.clear)
        studio.restyled.connect(lambda: self.only.setIcon(icon("funnel", studio.theme)))

    def take_focus(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def find_next(self) -> None:
        self._filter()
        self._view.worker.finish()
        series, order, query = self._view.cells.series, self._view.cells.order, self.query.text()
        if query.strip() and series:
            self._worker.start(
                lambda: first_match(series, query), lambda found: self._go(found if order is None else found[order])
            )

    def _go(self, columns: Array) -> None:
        rows = np.flatnonzero(columns >= 0)
        place = int(rows.searchsorted(self._view.currentIndex().row(), side="right")) % max(1, len(rows))
        if len(rows):
            self._view.go_to(int(rows[place]), int(columns[rows[place]]))
        self.count.setText(f"{place + 1:,} of {len(rows):,}" if len(rows) else "no match")

    def _filter(self) -> None:
        self._pause.stop()
        wanted = replace(self._view.arrangement, filter=self.query.text() if self.only.isChecked() else "")
        if wanted != self._view.arrangement:
            self._view.arrange(wanted)
        else:
            self._on_arranged()

    def _on_arranged(self) -> None:
        filtered = bool(self._view.arrangement.filter.strip())
        if self.query.text().strip() and not self._pause.isActive():
            self.only.setChecked(filtered)
        self.count.setText(f"{self._view.cells.length:,} shown" if filtered else "")
