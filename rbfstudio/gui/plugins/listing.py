"""The list of plugins at the left of the Plugins page."""

from itertools import groupby

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QPushButton

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.entries import PluginEntry
from rbfstudio.gui.widgets.basic import column, escape_html, icon, row, with_properties
from rbfstudio.plugin.discovery import user_folder
from rbfstudio.plugin.method import KIND_NAMES, Kind

_WIDTH = 185
_HEADINGS: dict[Kind, str] = {
    "basis": "Bases",
    "clustering": "Clustering methods",
    "widths": "Width rules",
    "solver": "Solvers",
}


class _WholeLinesList(QListWidget):
    """A list that leaves a margin in place of a last line that would be cut."""

    def updateGeometries(self) -> None:
        spare = self.contentsRect().height() % max(1, self.sizeHintForRow(0))
        if spare != self.viewportMargins().bottom():
            self.setViewportMargins(0, 0, 0, spare)
        super().updateGeometries()


class PluginList(QFrame):
    """Every plugin, under headings, with the user's own first. `chosen` is emitted with the entry that is picked."""

    chosen = Signal(object)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._studio = studio
        self._shown: tuple[list[PluginEntry], object] | None = None
        self.entries_by_row: dict[int, PluginEntry] = {}
        self.view = with_properties(
            _WholeLinesList(), accessibleName="Plugins", horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )
        self.view.setProperty("role", "index")
        self.new_button = with_properties(QPushButton("New Plugin…"), toolTip="Start from working code (Ctrl+N)")
        self.reload_button = with_properties(
            QPushButton("Reload"), toolTip="Try broken and skipped files again. A saved file reloads by itself."
        )
        self.folder_button = with_properties(QPushButton("Folder"), toolTip=escape_html(f"Open {user_folder()}"))
        buttons = row(self.reload_button, self.folder_button)
        self.setLayout(column(self.new_button, self.view, buttons, margins=(8, 8, 8, 8)))
        # The connection is queued, because the answer may be a dialog, which must not open in the middle of a click.
        self.view.itemSelectionChanged.connect(self._on_selection_changed, Qt.ConnectionType.QueuedConnection)

    def display(self, entries: list[PluginEntry], current: PluginEntry | None) -> None:
        """List the entries, and select `current`."""
        view = self.view
        view.blockSignals(True)
        if self._shown != (entries, self._studio.theme):
            self._shown = (entries, self._studio.theme)
            scroll_position = view.verticalScrollBar().value()
            self._fill(entries)
            view.verticalScrollBar().setValue(scroll_position)
        view.setCurrentRow(next((i for i, entry in self.entries_by_row.items() if entry == current), -1))
        view.blockSignals(False)

    def _on_selection_changed(self) -> None:
        for item in self.view.selectedItems():
            self.chosen.emit(self.entries_by_row[self.view.row(item)])

    def _fill(self, entries: list[PluginEntry]) -> None:
        self.setFixedWidth(round(_WIDTH * self._studio.theme.zoom))
        self.view.clear()
        self.view.setIconSize(QSize(1, 1) * self.fontMetrics().height())
        self.entries_by_row = {}
        for heading, group in groupby(entries, _choose_heading):
            item = QListWidgetItem(heading, self.view)
            font = item.font()
            font.setBold(True)
            item.setFont(font)
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            for entry in group:
                self.entries_by_row[self.view.count()] = entry
                self._add_entry(entry)

    def _add_entry(self, entry: PluginEntry) -> None:
        """Add a plugin's line, with a warning icon if its file failed to load."""
        theme = self._studio.theme
        item = QListWidgetItem(entry.name if entry.plugin else f"{entry.name} ({entry.status})", self.view)
        what = f"{KIND_NAMES[entry.plugin.kind].capitalize()}, {entry.origin}" if entry.plugin else entry.file
        detail = entry.problem or (entry.plugin.help if entry.plugin else "")
        description = f"{what} ({entry.status})\n{detail}".strip()
        item.setToolTip(escape_html(description))
        item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, description)
        if entry.failure:
            item.setIcon(icon("warning", theme, theme.danger))
            item.setForeground(QColor(theme.danger))


def _choose_heading(entry: PluginEntry) -> str:
    return _HEADINGS[entry.plugin.kind] if entry.plugin and entry.is_built_in else "Yours"
