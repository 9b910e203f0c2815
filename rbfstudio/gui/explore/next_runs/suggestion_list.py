"""The suggested runs, until they are added to the table or dismissed."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QSizePolicy, QTreeWidgetItem

from rbfstudio.errors import counted
from rbfstudio.explore.experiments.suggestions import LEVEL, Suggestions
from rbfstudio.gui.explore.goal.parts import Message, make_button
from rbfstudio.gui.widgets.basic import ElidedLabel, TextTable, column, label, row, with_properties
from rbfstudio.views.explore.run_history import format_suggestions

_MARGIN = 12
_REASON_INDENT = 12
"""The spaces that set a reason under its run's settings, clear of the number."""
_MAX_VISIBLE_LINES = 8
"""A larger batch scrolls."""


class SuggestionList(QFrame):
    """A line for each run, with what it should give and why it was chosen. It is hidden while there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.suggestions: Suggestions | None = None
        self._texts: tuple[list[str], list[list[str]]] = [], []
        self.title, self._hint, self.notes = label(role="title"), ElidedLabel("hint"), Message("chip")
        self.add_button = make_button("Add to the Table", "lead", "Add these runs to the table, with empty results")
        self.save_button = make_button("Save…", "link", "Save these runs, with the reasons, as a table")
        self.dismiss_button = make_button("Dismiss", "link")
        self.table = with_properties(
            TextTable("Suggested runs"),
            selectionMode=QAbstractItemView.SelectionMode.NoSelection,
            alternatingRowColors=True,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        heading = row(self.title, self._hint, self.save_button, self.dismiss_button, self.add_button, spacing=12)
        self.setLayout(column(heading, self.notes, self.table, margins=(_MARGIN, 8, _MARGIN, 0)))
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()
        self.dismiss_button.clicked.connect(lambda: self.display(None))

    def display(self, suggestions: Suggestions | None, first_run: int = 0) -> None:
        """Show runs, numbered from `first_run`."""
        self.suggestions = suggestions
        self.setVisible(bool(suggestions))
        if not suggestions:
            return
        headers, lines = format_suggestions(suggestions, first_run)
        has_intervals = len(headers) > suggestions.settings.width + 2
        self.title.setText(counted(len(lines), "suggested run"))
        self._hint.setText(f"with {LEVEL:.0%} intervals" if has_intervals else "")
        self.notes.display(" ".join(suggestions.notes))
        self._texts = headers, lines
        self._fill_table()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.suggestions and event.size().width() != event.oldSize().width():
            self._fill_table()

    def _fill_table(self) -> None:
        """List the runs. If the reasons do not fit in a last column, each gets a line under its run."""
        table, (headers, lines) = self.table, self._texts
        table.fill(headers, lines)
        last = len(headers) - 1
        is_too_wide = table.columnViewportPosition(last) + table.sizeHintForColumn(last) > self.width() - 4 * _MARGIN
        table.setAlternatingRowColors(not is_too_wide)
        if is_too_wide:
            table.setColumnCount(last)
            for i, line in enumerate(lines):
                reason = QTreeWidgetItem([" " * _REASON_INDENT + line[last]])
                reason.setForeground(0, self.palette().placeholderText())
                table.insertTopLevelItem(2 * i + 1, reason)
                reason.setFirstColumnSpanned(True)
        rows_height = min(table.topLevelItemCount(), _MAX_VISIBLE_LINES) * table.sizeHintForRow(0)
        bars_height = table.header().sizeHint().height() + table.horizontalScrollBar().sizeHint().height()
        table.setFixedHeight(rows_height + bars_height + 2 * table.frameWidth())
