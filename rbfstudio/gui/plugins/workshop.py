"""The contents of the Plugins page: the list, the code with its parameters, and the live map above the bench."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.bench.view import Bench
from rbfstudio.gui.plugins.drafts import Draft, Drafts
from rbfstudio.gui.plugins.entries import PluginEntry, find_after_reload, find_recipe_basis, list_entries
from rbfstudio.gui.plugins.listing import PluginList
from rbfstudio.gui.plugins.map_pane import MapPane
from rbfstudio.gui.plugins.new_plugin_bar import NewPluginBar
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.plugins.source.pane import SourcePane
from rbfstudio.gui.predict.empty_state import EmptyState
from rbfstudio.gui.widgets.basic import column, row, with_properties
from rbfstudio.plugin.method import Kind, Method, Plugin, format_method, parse_method, parse_method_name

_GAP = 6
_CODE_SHARE, _MAP_SHARE = 0.48, 0.55
"""At first the code gets this share of the width beside the list, and the map this share of the height."""

_WELCOME = (
    "A plugin is a few lines of Python that replace one part of the network: the shape of its units (the basis), where "
    "they go, how wide they are, or how their weights are found.\n\n"
    "Your code will appear here, beside a map of what it does on your data and a ranking against the built-in methods. "
    "To read a built-in one first, pick it from the list."
)


class Workshop(QWidget):
    """Where a plugin is written and tried. While the recipe uses that plugin, the two share their parameter values."""

    def __init__(self, studio: Studio, reloader: Reloader, drafts: Drafts) -> None:
        super().__init__()
        self._studio, self._reloader = studio, reloader
        self._should_train_after_reload = False

        self.listing = PluginList(studio)
        self.welcome = EmptyState("Try an idea of your own", _WELCOME, "Write a Basis…")
        self.source_pane = SourcePane(studio, drafts)
        self.map_pane = MapPane(studio)
        self.bench = Bench(studio)
        self.new_plugin_bar = NewPluginBar(self.source_pane.confirm_leave)
        code = column(self.source_pane, self.bench.parameters, spacing=_GAP)
        code.setStretch(0, 1)
        trials = _split(Qt.Orientation.Vertical, self.map_pane, self.bench, _MAP_SHARE)
        self._panes = _split(Qt.Orientation.Horizontal, with_properties(QWidget(), layout=code), trials, _CODE_SHARE)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self._stack.addWidget(self._panes)
        layout = column(self.new_plugin_bar, spacing=_GAP)
        layout.addLayout(row(self.listing, self._stack, spacing=_GAP), 1)
        self.setLayout(layout)
        self._connect_signals()

    @property
    def entry(self) -> PluginEntry | None:
        """The plugin or file that is shown."""
        return self.source_pane.entry

    def switch_to(self, entry: PluginEntry) -> None:
        """Show an entry. The current one stays if the user cancels because of unsaved edits."""
        may_switch = not self.entry or entry.file == self.entry.file or self.source_pane.confirm_leave()
        self._display(entry if may_switch else self.entry)

    def show_any(self) -> None:
        """Show the user's first plugin or else the recipe's basis, unless one is shown already."""
        self._refresh()
        if not self.entry:
            self._display(find_recipe_basis(self._studio.state.recipe))

    def restore(self, draft: Draft) -> bool:
        """Open a draft's file with its unsaved text. Return False if the user keeps the present edits instead."""
        if not self.source_pane.confirm_leave():
            return False
        self._display(PluginEntry(draft.file))
        self.source_pane.restore(draft)
        return True

    def prompt_for_new(self, kind: Kind | None = None) -> None:
        """Ask for the name of a new plugin, which by default is of the kind that is shown."""
        self.new_plugin_bar.prompt(kind or (self._plugin.kind if self._plugin else "basis"))

    def prompt_for_copy(self) -> None:
        """Ask for the name of a new plugin, to start as a copy of the built-in one that is shown."""
        if plugin := self._plugin:
            self.new_plugin_bar.prompt(plugin.kind, copy_of=plugin.name if plugin.built_in else None)

    def save_and_train(self) -> None:
        """Save the plugin's file, and train with it once it has been reloaded."""
        self.source_pane.editor.setFocus()  # Moving the focus commits a parameter that is still being typed.
        if self.entry and self.source_pane.save():
            self._should_train_after_reload = True
            self._reloader.reload()

    def showEvent(self, _event: QShowEvent) -> None:
        self.window().installEventFilter(self)
        self._refresh()

    def hideEvent(self, _event: QHideEvent) -> None:
        self.window().removeEventFilter(self)

    def eventFilter(self, _window: QObject, event: QEvent) -> bool:
        """While this page is on screen, take its shortcuts before the window's menus can, wherever the focus is."""
        if not (isinstance(event, QKeyEvent) and (command := self._find_command(event))):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            command()
        return True

    def _find_command(self, event: QKeyEvent) -> Callable[[], object] | None:
        """Return what a key does on this page. Save is left to the project unless the code is being edited."""
        source = self.source_pane
        if event.matches(QKeySequence.StandardKey.Save) and (source.is_modified or source.editor.hasFocus()):
            return source.save
        if event.matches(QKeySequence.StandardKey.New):
            return self.prompt_for_new
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.modifiers() & Qt.KeyboardModifier.ControlModifier and self.entry:
            return self.save_and_train
        return None

    def _connect_signals(self) -> None:
        studio = self._studio
        self.listing.chosen.connect(self.switch_to)
        self.listing.new_button.clicked.connect(lambda: self.prompt_for_new())
        self.welcome.button.clicked.connect(lambda: self.prompt_for_new("basis"))
        self.map_pane.train_button.clicked.connect(self.save_and_train)
        self.new_plugin_bar.created.connect(self._on_created)
        self.source_pane.copy_button.clicked.connect(self.prompt_for_copy)
        self.source_pane.saved.connect(self._reloader.reload)
        self.bench.parameter_edited.connect(self._on_parameter_edited)
        self.bench.parameters.settings.held.connect(self._on_slider_held)
        self._reloader.worker.ticked.connect(self._on_reloader_tick)
        studio.changed.connect(self._on_project_changed)
        studio.theme_changed.connect(self._refresh)
        studio.trainer.ticked.connect(self._update_map_pane)
        studio.failed.connect(self.source_pane.show_runtime_error)

    @property
    def _plugin(self) -> Plugin | None:
        return self.entry.plugin if self.entry else None

    @property
    def _text_in_recipe(self) -> str:
        """The recipe's text for the shown plugin, such as "matern:nu=2.5", or "" if the recipe does not use it."""
        plugin = self._plugin
        if not plugin:
            return ""
        text = getattr(self._studio.state.recipe, plugin.kind)
        return text if isinstance(text, str) and parse_method_name(text) == plugin.name else ""

    def _refresh(self) -> None:
        """Show the current entry as it is now, or else the first of the user's own."""
        if self.isVisible() or self._should_train_after_reload:
            self._display(self.entry or next((entry for entry in list_entries() if not entry.is_built_in), None))

    def _display(self, wanted: PluginEntry | None) -> None:
        """Show the current version of an entry in the list, the editor and the bench, or the welcome for None."""
        entries = list_entries()
        entry = find_after_reload(wanted, entries) if wanted else None
        if wanted and not entry:  # Its file is gone, but the editor's text can still be saved.
            entry = PluginEntry(wanted.file)
            entries.insert(0, entry)
        self.listing.display(entries, entry)
        if entry:
            self._stack.setCurrentWidget(self._panes)
            self.source_pane.display(entry)
            self._update_bench()

    def _update_bench(self) -> None:
        plugin = self._plugin
        self.bench.display(self._choose_bench_method(plugin) if plugin else None)
        self.map_pane.train_button.setEnabled(bool(plugin or (self.entry and self.entry.is_editable)))
        self._update_map_pane()

    def _update_map_pane(self) -> None:
        if self.isVisible():
            self.map_pane.display(self._plugin, bool(self._text_in_recipe))

    def _choose_bench_method(self, plugin: Plugin) -> Method:
        """Return the plugin with the recipe's values, or else those already on the bench, or else its defaults."""
        previous = self.bench.method
        with suppress(StudioError):  # After an edit, the plugin may no longer accept those values.
            if self._text_in_recipe:
                _, values = parse_method(self._text_in_recipe)
                return plugin.with_settings(values)
            if previous and (previous.plugin.kind, previous.plugin.name) == (plugin.kind, plugin.name):
                return plugin.with_settings(_select_changed_values(previous))
        return plugin.with_settings({})

    def _on_project_changed(self) -> None:
        if self.isVisible() and self.entry:
            self._update_bench()

    def _on_parameter_edited(self) -> None:
        if self._text_in_recipe:
            self._put_in_recipe()

    def _on_slider_held(self, is_held: bool) -> None:
        """Make one whole drag of a slider a single step of undo."""
        if is_held:
            self._studio.project.begin_gesture()
        else:
            self._studio.project.end_gesture()

    def _on_reloader_tick(self) -> None:
        """Show the reloaded plugin once a reload has ended, and train if that was waiting for it."""
        if self._reloader.worker.busy:
            return
        self._refresh()
        should_train = self._should_train_after_reload
        self._should_train_after_reload = False
        if should_train and self.entry and not self.entry.failure and self._put_in_recipe():
            self._studio.train()

    def _on_created(self, path: Path) -> None:
        self._reloader.reload()
        self._display(PluginEntry(str(path)))
        self.source_pane.editor.setFocus()

    def _put_in_recipe(self) -> bool:
        """Put the bench's plugin and its parameter values in the recipe, and return whether that succeeded."""
        method = self.bench.method
        if not method:
            return False
        changes: dict[str, object] = {
            method.plugin.kind: format_method(method.plugin.name, _select_changed_values(method))
        }
        if method.plugin.kind == "widths":
            changes["spread"] = None  # A spread is another way of setting the widths.
        project = self._studio.project
        return self._studio.attempt(lambda: project.edit_recipe(**changes))


def _split(orientation: Qt.Orientation, first: QWidget, second: QWidget, share: float) -> QSplitter:
    """Make a splitter that gives `first` this share of its length."""
    splitter = QSplitter(orientation, handleWidth=_GAP, childrenCollapsible=False)
    splitter.addWidget(first)
    splitter.addWidget(second)
    splitter.setSizes([round(10_000 * share), round(10_000 * (1 - share))])  # Qt scales these down in proportion.
    return splitter


def _select_changed_values(method: Method) -> dict[str, object]:
    """Return only the parameter values that are not defaults, so that the others follow an edit of the defaults."""
    return {
        parameter.name: method.values[parameter.name]
        for parameter in method.plugin.parameters
        if method.values[parameter.name] != parameter.default
    }
