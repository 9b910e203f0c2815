"""The Plugins tab: every plugin by kind, and the way to the workshop."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QDesktopServices, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QTreeWidgetItem

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.entries import Entry, entries, successor
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.widgets.basic import Listing, column, having, icon, plain, row
from rbfstudio.plugin.discovery import shelf, user_folder
from rbfstudio.plugin.method import NOUNS, Kind, name_of
from rbfstudio.plugin.parameters import write
from rbfstudio.training.presets import PRESETS

if TYPE_CHECKING:
    from rbfstudio.gui.plugins.workshop import Workshop

_HEADING = ("kind", "name", "state", "source", "parameters", "help")


class PluginsPanel(QFrame):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setAccessibleName("Plugins")
        self._studio, self.reloader = studio, Reloader(studio)
        self._entries: list[Entry] = []
        self.workshop: Workshop | None = None
        self.listing = having(Listing("Plugins"), allColumnsShowFocus=True)
        jobs = {
            "New Plugin…": (lambda: self.new(), "Write a working plugin into your folder"),
            "Edit": (self.edit, "Show the plugin's code"),
            "Bench": (self.bench, "Plot, examine and rank the plugin"),
            "Reload": (self.reload, "Try broken and skipped files again. A saved file reloads by itself."),
            "Folder": (self.open_folder, f"Open {user_folder()}"),
        }
        self.buttons, grid = {}, QGridLayout()
        for i, (text, (job, tip)) in enumerate(jobs.items()):
            button = self.buttons[text] = having(QPushButton(text), toolTip=plain(tip))
            button.clicked.connect(job)
            grid.addWidget(button, *divmod(i + bool(i), 2), 1, 1 if i else 2)
        self.setLayout(row(self.listing, column(grid, None, margins=(0, 8, 8, 0))))
        self.listing.itemActivated.connect(self.edit)
        for signal in (studio.reloaded, studio.restyled):
            signal.connect(lambda: self._refresh() if self.isVisible() else None)

    def new(self, kind: Kind = "basis") -> None:
        self._open(self._selected).starter.begin(kind)

    def edit(self) -> None:
        """The selected plugin; or else a file that is broken, or the user's first plugin."""
        self._open(self._selected or next((entry for entry in entries() if entry.own), None)).source.editor.setFocus()

    def bench(self) -> None:
        """The selected plugin, or else the basis in use."""
        self._open(self._selected or self._in_use).bench.tabs.setFocus()

    def reload(self) -> None:
        shelf().skipping = False
        self.reloader.reload(retry=True)

    def open_folder(self) -> None:
        try:
            user_folder().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._studio.failed.emit(f"Cannot make {user_folder()}: {error.strerror}.")
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder()))
            self._studio.told.emit(f"Your own plugins go in {user_folder()}")

    def may_close(self) -> bool:
        return not self.workshop or self.workshop.close()

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    @property
    def _selected(self) -> Entry | None:
        items = self.listing.selectedItems() if self.isVisible() and self.isEnabled() else []
        return self._entries[self.listing.indexOfTopLevelItem(items[0])] if items else None

    @property
    def _in_use(self) -> Entry | None:
        recipe = self._studio.state.recipe
        names = name_of(recipe.basis or ""), PRESETS[recipe.preset].basis
        return next((entry for name in names for entry in entries() if entry.key == ("basis", name)), None)

    def _open(self, entry: Entry | None) -> "Workshop":
        from rbfstudio.gui.plugins.workshop import Workshop  # It brings in the highlighter, which slows the start.

        self.workshop = workshop = self.workshop or Workshop(self._studio, self.reloader, self.window())
        workshop.turn_to(entry or workshop.entry or self._in_use)
        workshop.show()
        workshop.raise_()
        workshop.activateWindow()
        return workshop

    def _refresh(self) -> None:
        before, theme, scrolled = self._selected, self._studio.theme, self.listing.verticalScrollBar().value()
        self._entries = entries()
        self.listing.fill(_HEADING, map(_line, self._entries))
        for i, entry in enumerate(self._entries):
            item = self.listing.topLevelItem(i)
            assert isinstance(item, QTreeWidgetItem)
            item.setToolTip(_HEADING.index("source"), plain(entry.file))
            for place in (0, 3) if entry.plugin and entry.plugin.built_in else (0,):
                item.setForeground(place, QColor(theme.muted))
            if entry.failure:
                item.setIcon(1, icon("warning", theme, theme.danger))
                for place in (2, 5):
                    item.setForeground(place, QColor(theme.danger))
            item.setSelected(entry is successor(before, self._entries))
        self.listing.setColumnWidth(1, self.listing.columnWidth(1) + 10)
        self.listing.setColumnWidth(4, min(self.listing.columnWidth(4), 170))
        self.listing.verticalScrollBar().setValue(scrolled)


def _line(entry: Entry) -> tuple[str, ...]:
    if not (plugin := entry.plugin):
        return "file", entry.name, entry.state, "your folder" if entry.own else "a package", "", entry.remark
    parameters = ", ".join(f"{parameter.name}={write(parameter.default)}" for parameter in plugin.parameters)
    return NOUNS[plugin.kind], entry.name, entry.state, entry.source, parameters, entry.remark or plugin.help
