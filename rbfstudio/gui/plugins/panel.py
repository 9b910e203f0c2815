"""The Plugins tab: the list of all plugins, and the buttons that open the workshop."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QDesktopServices, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QTreeWidgetItem

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.entries import PluginEntry, find_after_reload, list_entries
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.widgets.basic import TextTable, column, escape_html, icon, row, with_properties
from rbfstudio.plugin.discovery import get_plugin_manager, user_folder
from rbfstudio.plugin.method import KIND_NAMES, Kind, parse_method_name
from rbfstudio.plugin.parameters import format_value
from rbfstudio.training.presets import PRESETS

if TYPE_CHECKING:
    from rbfstudio.gui.plugins.workshop import Workshop

_HEADING = ("kind", "name", "state", "source", "parameters", "help")
_KIND, _NAME, _STATE, _SOURCE, _PARAMETERS, _HELP = range(len(_HEADING))


class PluginsPanel(QFrame):
    """The Plugins tab. It owns the `reloader`, and the `workshop` once that has been opened."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Plugins")
        self._studio = studio
        self._entries: list[PluginEntry] = []
        self.reloader = Reloader(studio)
        self.workshop: Workshop | None = None
        self.listing = with_properties(TextTable("Plugins"), allColumnsShowFocus=True)
        # Each button has its slot, its tooltip and its cell in the grid: row, column, row span and column span.
        buttons = {
            "New Plugin…": (lambda: self.new_plugin(), "Create a working plugin in your plugin folder", (0, 0, 1, 2)),
            "Edit": (self.open_editor, "Show the plugin's code", (1, 0, 1, 1)),
            "Bench": (self.open_bench, "Plot, examine and rank the plugin", (1, 1, 1, 1)),
            "Reload": (
                self.reload,
                "Try broken and skipped files again. A saved file reloads by itself.",
                (2, 0, 1, 1),
            ),
            "Folder": (self.open_folder, f"Open {user_folder()}", (2, 1, 1, 1)),
        }
        self.buttons: dict[str, QPushButton] = {}
        grid = QGridLayout()
        for text, (slot, tooltip, cell) in buttons.items():
            button = with_properties(QPushButton(text), toolTip=escape_html(tooltip))
            button.clicked.connect(slot)
            grid.addWidget(button, *cell)
            self.buttons[text] = button
        self.setLayout(row(self.listing, column(grid, None, margins=(0, 8, 8, 0))))
        self.listing.itemActivated.connect(self.open_editor)
        for signal in (studio.plugins_reloaded, studio.theme_changed):
            signal.connect(self._refresh_if_visible)

    def new_plugin(self, kind: Kind = "basis") -> None:
        """Open the workshop, and ask for the name of a new plugin."""
        self._open_workshop(self._selected_entry).new_plugin_bar.prompt(kind)

    def open_editor(self) -> None:
        """Open the editor on the selected plugin, or else on the user's first one. Broken files come first."""
        entry = self._selected_entry or next((entry for entry in list_entries() if entry.is_editable), None)
        self._open_workshop(entry).source_pane.editor.setFocus()

    def open_bench(self) -> None:
        """Open the bench on the selected plugin, or else on the recipe's basis."""
        self._open_workshop(self._selected_entry or self._find_recipe_basis()).bench.tabs.setFocus()

    def reload(self) -> None:
        """Load the user's plugins again, including those that failed or were skipped."""
        get_plugin_manager().built_in_only = False
        self.reloader.reload(retry=True)

    def open_folder(self) -> None:
        """Open the user's plugin folder in the file manager, creating it if needed."""
        try:
            user_folder().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._studio.failed.emit(f"Cannot create {user_folder()}: {error.strerror}.")
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder()))
            self._studio.notified.emit(f"Your own plugins go in {user_folder()}")

    def close_workshop(self) -> bool:
        """Close the workshop, which offers to save any edits. Return False if the user cancels."""
        return not self.workshop or self.workshop.close()

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    @property
    def _selected_entry(self) -> PluginEntry | None:
        """The selected entry. A selection that the user cannot see or change does not count."""
        items = self.listing.selectedItems() if self.isVisible() and self.isEnabled() else []
        return self._entries[self.listing.indexOfTopLevelItem(items[0])] if items else None

    def _find_recipe_basis(self) -> PluginEntry | None:
        """Find the entry of the basis that the recipe names, or else of its preset's basis."""
        recipe = self._studio.state.recipe
        entries = list_entries()
        for name in (parse_method_name(recipe.basis or ""), PRESETS[recipe.preset].basis):
            for entry in entries:
                if entry.key == ("basis", name):
                    return entry
        return None

    def _open_workshop(self, entry: PluginEntry | None) -> "Workshop":
        """Bring the workshop to the front, showing `entry`, or else its last entry, or else the recipe's basis."""
        from rbfstudio.gui.plugins.workshop import Workshop  # It imports Pygments, which would slow the start.

        if not self.workshop:
            self.workshop = Workshop(self._studio, self.reloader, self.window())
        workshop = self.workshop
        workshop.switch_to(entry or workshop.entry or self._find_recipe_basis())
        workshop.show()
        workshop.raise_()
        workshop.activateWindow()
        return workshop

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self._refresh()

    def _refresh(self) -> None:
        """Fill the list again, keeping the selection and the scroll position."""
        listing = self.listing
        selected = self._selected_entry
        scroll_position = listing.verticalScrollBar().value()
        self._entries = list_entries()
        if selected:
            selected = find_after_reload(selected, self._entries)
        listing.fill(_HEADING, map(_format_entry, self._entries))
        for i, entry in enumerate(self._entries):
            item = listing.topLevelItem(i)
            assert isinstance(item, QTreeWidgetItem)
            self._style_item(item, entry)
            item.setSelected(entry is selected)
        listing.setColumnWidth(_NAME, listing.columnWidth(_NAME) + 10)
        listing.setColumnWidth(_PARAMETERS, min(listing.columnWidth(_PARAMETERS), 170))
        listing.verticalScrollBar().setValue(scroll_position)

    def _style_item(self, item: QTreeWidgetItem, entry: PluginEntry) -> None:
        """Colour a plugin's line in the list, with a warning icon if it failed to load."""
        theme = self._studio.theme
        item.setToolTip(_SOURCE, escape_html(entry.file))
        item.setForeground(_KIND, QColor(theme.muted))
        if entry.is_built_in:
            item.setForeground(_SOURCE, QColor(theme.muted))
        if entry.failure:
            item.setIcon(_NAME, icon("warning", theme, theme.danger))
            item.setForeground(_STATE, QColor(theme.danger))
            item.setForeground(_HELP, QColor(theme.danger))


def _format_entry(entry: PluginEntry) -> tuple[str, ...]:
    """Return an entry's text for each column of `_HEADING`."""
    plugin = entry.plugin
    if not plugin:
        origin = "your folder" if entry.is_editable else "a package"
        return "file", entry.name, entry.status, origin, "", entry.problem
    parameters = ", ".join(f"{parameter.name}={format_value(parameter.default)}" for parameter in plugin.parameters)
    return KIND_NAMES[plugin.kind], entry.name, entry.status, entry.origin, parameters, entry.problem or plugin.help
