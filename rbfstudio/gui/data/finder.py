"""The box above the table that finds cells and filters rows."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.data.cells import CellTable
from rbfstudio.gui.widgets.basic import icon, label, row, with_properties
from rbfstudio.plugin.types import Array
from rbfstudio.project.sorting import find_first_match

_DEBOUNCE_MS = 200
"""The filter is applied when the user has stopped typing for this long."""


class FindBar(QWidget):
    """A search box, a count of the matches, and a button that hides the rows that do not match."""

    def __init__(self, studio: Studio, view: CellTable) -> None:
        super().__init__()
        self._view, self._worker = view, Worker(studio, studio.failed.emit)
        self.query = with_properties(
            QLineEdit(), placeholderText="Find text, or try: age > 30", accessibleName="Find", acceptDrops=False
        )
        self.filter_button = with_properties(
            QToolButton(), checkable=True, accessibleName="Filter", toolTip="Show only the matching rows"
        )
        self.count = label(role="hint")
        self.setLayout(row(self.query, self.count, self.filter_button, margins=(8, 6, 6, 2)))
        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(self._apply_filter)
        self.query.textEdited.connect(lambda: self._debounce.start())
        self.query.returnPressed.connect(self.find_next)
        self.filter_button.clicked.connect(self._apply_filter)
        view.arranged.connect(self._on_arranged)
        studio.opened.connect(self.query.clear)
        studio.theme_changed.connect(lambda: self.filter_button.setIcon(icon("funnel", studio.theme)))

    def take_focus(self) -> None:
        """Focus the search box and select its text."""
        self.query.setFocus()
        self.query.selectAll()

    def find_next(self) -> None:
        """Search in a worker, then go to the next row that matches, wrapping round at the end."""
        self._apply_filter()
        self._view.worker.finish()
        series, order, query = self._view.cell_model.series, self._view.cell_model.order, self.query.text()

        def on_done(matches: Array) -> None:
            self._go_to_next_match(matches if order is None else matches[order])

        if query.strip() and series:
            self._worker.start(lambda: find_first_match(series, query), on_done)

    def _go_to_next_match(self, columns: Array) -> None:
        """Go to the first match below the current row. `columns` holds each view row's matching column, or −1."""
        rows = np.flatnonzero(columns >= 0)
        if not len(rows):
            self.count.setText("no match")
            return
        match = int(rows.searchsorted(self._view.currentIndex().row(), side="right")) % len(rows)
        row = int(rows[match])
        self._view.go_to(row, int(columns[row]))
        self.count.setText(f"{match + 1:,} of {len(rows):,}")

    def _apply_filter(self) -> None:
        """Show only the rows that match the query if the filter is on, or else all rows."""
        self._debounce.stop()
        arrangement = replace(
            self._view.arrangement, filter=self.query.text() if self.filter_button.isChecked() else ""
        )
        if arrangement != self._view.arrangement:
            self._view.arrange(arrangement)
        else:
            self._on_arranged()

    def _on_arranged(self) -> None:
        """Make the filter button and the count agree with the view."""
        is_filtered = bool(self._view.arrangement.filter.strip())
        if self.query.text().strip() and not self._debounce.isActive():
            self.filter_button.setChecked(is_filtered)
        self.count.setText(f"{self._view.cell_model.length:,} shown" if is_filtered else "")
