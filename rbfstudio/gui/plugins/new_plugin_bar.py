"""The workshop's bar that asks for a new plugin's kind and name."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton

from rbfstudio.errors import StudioError
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row, with_properties
from rbfstudio.plugin import authoring
from rbfstudio.plugin.discovery import current_registry, read_file_stamps
from rbfstudio.plugin.method import KIND_NAMES, Kind, normalise_plugin_name


class NewPluginBar(QFrame):
    """Creates a plugin file from a template or as a copy of a built-in plugin, and emits `created` with its path.

    `confirm_leave` is called first. If it returns False, the user wants to go on editing, and nothing is created.
    """

    created = Signal(Path)

    def __init__(self, confirm_leave: Callable[[], bool]) -> None:
        super().__init__()
        with_properties(self, visible=False, accessibleName="New plugin")
        self.setProperty("role", "notice")
        self._confirm_leave = confirm_leave
        self.kind_choice = with_properties(ComboBox("Kind"), minimumContentsLength=16)
        self.template_choice = with_properties(ComboBox("Start from"), minimumContentsLength=16)
        self.name_edit = with_properties(QLineEdit(), accessibleName="Name", acceptDrops=False)
        self.create_button = QPushButton("Create")
        cancel_button = QPushButton("Cancel")
        self.error_label = with_properties(label(role="fault", wrap=True), visible=False)
        caution = label("A plugin is Python code. It can do anything that you can on this computer.", "hint")
        fields = label("New"), self.kind_choice, label("named"), self.name_edit, label("from"), self.template_choice
        controls = row(*fields, self.create_button, cancel_button, spacing=8)
        self.setLayout(column(controls, self.error_label, caution, margins=(12, 8, 8, 6)))

        self.kind_choice.activated.connect(lambda: self.prompt(self._chosen_kind))
        self.template_choice.activated.connect(self._suggest_name)
        self.name_edit.returnPressed.connect(self._create_plugin)
        self.create_button.clicked.connect(self._create_plugin)
        cancel_button.clicked.connect(self.hide)

    def event(self, event: QEvent) -> bool:
        """Close on Escape, which would otherwise go to the window's own command."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.hide()
            event.accept()
            return True
        return super().event(event)

    def prompt(self, kind: Kind, copy_of: str | None = None) -> None:
        """Show the bar for a plugin of this kind. `copy_of` preselects the built-in plugin to copy."""
        self.kind_choice.set_options(((noun, value) for value, noun in KIND_NAMES.items()), kind)
        names = [plugin.name for plugin in current_registry().of_kind(kind) if plugin.built_in]
        copies = [(f"a copy of {name}", name) for name in names]
        self.template_choice.set_options([("a template", None), *copies], copy_of)
        if not self.isVisible():  # A typed name is kept only while the bar stays open.
            self.name_edit.setModified(False)
        self.error_label.hide()
        self.show()
        self._suggest_name()

    @property
    def _chosen_kind(self) -> Kind:
        return list(KIND_NAMES)[self.kind_choice.currentIndex()]

    def _suggest_name(self) -> None:
        """Fill in an unused name, unless the user has typed one."""
        if not self.name_edit.isModified():
            self.name_edit.setText(_find_unused_name(f"my-{self.template_choice.value or self._chosen_kind}"))
            self.name_edit.selectAll()
        self.name_edit.setFocus()

    def _create_plugin(self) -> None:
        """Write the new plugin's file from the chosen template, or show why that failed."""
        if not self._confirm_leave():
            return
        try:
            path = authoring.create_plugin_file(
                self._chosen_kind, self.name_edit.text(), str(self.template_choice.value or "")
            )
        except StudioError as error:
            self.error_label.setText(str(error))
            self.error_label.show()
        else:
            self.hide()
            self.created.emit(path)


def _find_unused_name(stem: str) -> str:
    """Return the first of `stem`, `stem-2`, `stem-3`, … that no plugin or plugin file has."""
    taken = {name for _, name in current_registry().plugins} | {
        normalise_plugin_name(path.stem) for path in read_file_stamps()
    }
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
