"""The workshop: a separate window for writing a plugin, with its code on the left and the bench on the right."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QPushButton, QSplitter, QWidget

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.bench import Bench
from rbfstudio.gui.plugins.entries import PluginEntry, find_after_reload, list_entries
from rbfstudio.gui.plugins.new_plugin_bar import NewPluginBar
from rbfstudio.gui.plugins.reloader import Reloader
from rbfstudio.gui.plugins.source import SourcePane
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, row, set_style_property, with_properties
from rbfstudio.plugin.method import KIND_NAMES, Method, Plugin, format_method, parse_method, parse_method_name
from rbfstudio.project.state import format_outdated_warning

_STOP_BUTTON_DELAY_SECONDS = 0.5
"""Stop appears only once training has taken this long, so that it does not flicker during a quick run."""


class Workshop(QMainWindow):
    """The workshop window. While the recipe uses the plugin on the bench, the two share their parameter values."""

    def __init__(self, studio: Studio, reloader: Reloader, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Plugin workshop")
        self._studio = studio
        self._reloader = reloader
        self._entries: list[PluginEntry] = []
        self._should_train_after_reload = False
        self._error = ""

        self.plugin_choice = with_properties(ComboBox("Plugin"), minimumContentsLength=26)
        self.source_pane = SourcePane(studio)
        self.bench = Bench(studio)
        self.new_plugin_bar = NewPluginBar(self.source_pane.confirm_leave)
        self.training_status = ElidedLabel("hint", right=True)
        self.new_button = with_properties(QPushButton("New Plugin…"), toolTip="Ctrl+N")
        self.train_button = with_properties(
            QPushButton("Train with It"), toolTip="Save, put it in the recipe, and train (Ctrl+Return)"
        )
        self.train_button.setProperty("role", "primary")
        self.stop_button = with_properties(QPushButton("Stop"), visible=False)
        splitter = QSplitter(handleWidth=6)
        splitter.addWidget(self.source_pane)
        splitter.addWidget(self.bench)
        splitter.setSizes([10_000, 10_000])  # Qt scales these down, which gives equal halves.
        heading = row(
            self.plugin_choice, self.new_button, self.training_status, self.stop_button, self.train_button, spacing=8
        )
        layout = column(heading, self.new_plugin_bar, splitter, margins=(6, 6, 6, 6))
        layout.setStretch(2, 1)
        self.setCentralWidget(with_properties(QWidget(), layout=layout))
        self.resize((QSize(1180, 660) * studio.theme.zoom).boundedTo(self.screen().availableSize() * 0.92))
        self._connect_signals()

    @property
    def entry(self) -> PluginEntry | None:
        """The plugin or file that is shown."""
        return self.source_pane.entry

    def switch_to(self, entry: PluginEntry | None) -> None:
        """Show an entry. The current one stays if `entry` is None, or if the user cancels because of unsaved edits."""
        if entry and (not self.entry or entry.file == self.entry.file or self.source_pane.confirm_leave()):
            self._display(entry)
        elif self.entry:
            self._display(self.entry)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.source_pane.confirm_leave())

    def _connect_signals(self) -> None:
        studio = self._studio
        self.plugin_choice.activated.connect(lambda index: self.switch_to(self._entries[index]))
        self.new_button.clicked.connect(self._prompt_for_new)
        self.train_button.clicked.connect(self._save_and_train)
        self.stop_button.clicked.connect(studio.stop)
        self.new_plugin_bar.created.connect(self._on_created)
        self.source_pane.copy_button.clicked.connect(self._prompt_for_copy)
        self.source_pane.saved.connect(self._reloader.reload)
        self.bench.parameter_edited.connect(self._on_parameter_edited)
        self.bench.settings.held.connect(self._on_slider_held)
        shortcuts = (
            (QKeySequence.StandardKey.Save, self.source_pane.save),
            (QKeySequence.StandardKey.New, self.new_button.click),
            (QKeySequence.StandardKey.Close, self.close),
        )
        for key, slot in shortcuts:
            QShortcut(QKeySequence(key), self).activated.connect(slot)
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self.train_button.click)
        self._reloader.worker.ticked.connect(self._on_reloader_tick)
        studio.changed.connect(self._on_project_changed)
        studio.trainer.ticked.connect(self._update_training_status)
        studio.failed.connect(self._set_error)
        studio.succeeded.connect(lambda: self._set_error(""))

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

    def _display(self, wanted: PluginEntry) -> None:
        """Show the current version of an entry in the drop-down list, the editor and the bench."""
        self._entries = list_entries()
        entry = find_after_reload(wanted, self._entries)
        if not entry:  # Its file is gone, but the editor's text can still be saved.
            entry = PluginEntry(wanted.file)
            self._entries.insert(0, entry)
        self.plugin_choice.set_options([(_format_title(each), each.key) for each in self._entries], entry.key)
        self.source_pane.display(entry)
        self._update_bench()

    def _update_bench(self) -> None:
        plugin = self._plugin
        self.bench.display(self._choose_bench_method(plugin) if plugin else None)
        self._update_training_status()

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
        if self.isVisible():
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
        if self._reloader.worker.busy or not self.entry or not self.isVisible():
            return
        self._display(self.entry)
        should_train = self._should_train_after_reload
        self._should_train_after_reload = False
        if should_train and not self.entry.failure and self._put_in_recipe():
            self._studio.train()

    def _on_created(self, path: Path) -> None:
        self._reloader.reload()
        self._display(PluginEntry(str(path)))
        self.source_pane.editor.setFocus()

    def _prompt_for_new(self) -> None:
        self.new_plugin_bar.prompt(self._plugin.kind if self._plugin else "basis")

    def _prompt_for_copy(self) -> None:
        if plugin := self._plugin:
            self.new_plugin_bar.prompt(plugin.kind, copy_of=plugin.name)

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

    def _save_and_train(self) -> None:
        """Save the plugin's file, and train once it has been reloaded."""
        self.source_pane.editor.setFocus()  # Moving the focus commits a value that is still being typed on the bench.
        if self.source_pane.save():
            self._should_train_after_reload = True
            self._reloader.reload()

    def _set_error(self, message: str) -> None:
        self._error = message
        self.source_pane.show_runtime_error(message)
        self._update_training_status()

    def _update_training_status(self) -> None:
        """Show the progress, score or error of training, since this window may hide the main window's status bar."""
        studio, state = self._studio, self._studio.state
        if studio.trainer.busy and studio.progress:
            self._error = ""
            text = studio.progress.caption
        elif self._text_in_recipe and state.run:
            text = format_outdated_warning(state.outdated_reason) or str(state.run.score or "")
        else:
            text = ""
        # A failure to load is already shown under the code.
        error = "" if self.entry and self.entry.failure else self._error
        self.training_status.setText(error or text)
        role = "fault" if error else "hint"
        if role != self.training_status.property("role"):
            set_style_property(self.training_status, "role", role)
        is_slow = studio.trainer.busy and time.monotonic() > studio.trainer.started_at + _STOP_BUTTON_DELAY_SECONDS
        self.stop_button.setVisible(is_slow)
        self.train_button.setEnabled(bool(self.entry and (self._plugin or self.entry.is_editable)))


def _format_title(entry: PluginEntry) -> str:
    """Return an entry's text in the drop-down list, such as "gaussian (basis)" or "typo.py (broken)"."""
    detail = KIND_NAMES[entry.plugin.kind] if entry.plugin else entry.status
    return f"{entry.name} ({detail})"


def _select_changed_values(method: Method) -> dict[str, object]:
    """Return only the parameter values that are not defaults, so that the others follow an edit of the defaults."""
    return {
        parameter.name: method.values[parameter.name]
        for parameter in method.plugin.parameters
        if method.values[parameter.name] != parameter.default
    }
