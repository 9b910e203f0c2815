"""The workshop's pane for a plugin's source file."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMessageBox, QPushButton

from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.overwriting import check_not_protected
from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.drafts import Draft, Drafts
from rbfstudio.gui.plugins.entries import PluginEntry
from rbfstudio.gui.plugins.source.editor import CodeEditor
from rbfstudio.gui.widgets.basic import (
    ElidedLabel,
    column,
    escape_html,
    label,
    row,
    set_style_property,
    with_properties,
)

Buttons = QMessageBox.StandardButton

_FIRST_SCREEN_LINES = 25
"""A file opens at its top, unless the plugin starts below this line and so might be out of sight."""


class SourcePane(QFrame):
    """The editor, with the file's name above it and its status below.

    It follows changes on the disk. It never discards the user's typing or another editor's work without asking.
    Unsaved text is copied to `drafts`, in case of a crash.
    """

    saved = Signal()

    def __init__(self, studio: Studio, drafts: Drafts) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.entry: PluginEntry | None = None
        self._drafts = drafts
        self._last_disk_text: str | None = None
        self.editor = CodeEditor(studio)
        self.title = ElidedLabel("title")
        self.save_button = with_properties(QPushButton("Save"), toolTip="Save and reload (Ctrl+S)")
        self.copy_button = with_properties(QPushButton("Edit a Copy…"), visible=False)
        self.status = with_properties(
            label(wrap=True), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse
        )
        self.status.setMinimumWidth(1)
        self._status_frame = with_properties(QFrame(), layout=row(self.status, margins=(10, 6, 10, 6)))
        heading = row(self.title, self.save_button, self.copy_button, margins=(10, 6, 8, 6))
        self.setLayout(column(heading, self.editor, self._status_frame, spacing=0))
        self.save_button.clicked.connect(self.save)
        self.editor.modificationChanged.connect(self._update_title)
        self.editor.modificationChanged.connect(self._keep_draft)
        self.editor.textChanged.connect(self._keep_draft)
        studio.theme_changed.connect(lambda: self.editor.mark_error_line(self.editor.error_line))

    @property
    def is_modified(self) -> bool:
        """Whether the editor has unsaved changes."""
        return self.editor.document().isModified()

    def display(self, entry: PluginEntry) -> None:
        """Show an entry's file and status. A different file replaces the text, so call `confirm_leave` first."""
        previous, editor = self.entry, self.editor
        self.entry = entry
        disk_text = _read_source(entry.file)
        is_new_file = not previous or previous.file != entry.file
        if is_new_file:
            editor.setPlainText(disk_text or "")
        elif not self.is_modified and disk_text is not None and disk_text != editor.text:
            self._replace_text(disk_text)
        if not self.is_modified:
            self._last_disk_text = disk_text
        editor.setReadOnly(not self.is_modified and (not entry.is_editable or (disk_text is None and is_new_file)))

        # A failure's line number refers to the text on the disk, so it is marked only if the editor shows that text.
        editor.mark_error_line(entry.failure.line if entry.failure and disk_text == editor.text else None)
        if editor.error_line and is_new_file:
            editor.go_to_line(editor.error_line)
        elif editor.error_line and previous and previous.failure != entry.failure:
            editor.scroll_to_line(editor.error_line)
        elif is_new_file and entry.plugin and entry.plugin.first_line > _FIRST_SCREEN_LINES:
            editor.go_to_line(entry.plugin.first_line)
            editor.verticalScrollBar().setValue(entry.plugin.first_line - 2)

        self._show_entry_status(entry, is_readable=disk_text is not None)
        self.copy_button.setVisible(entry.is_built_in)
        self._update_title()

    def restore(self, draft: Draft) -> None:
        """Put a draft's text in the editor, which must show its file, as an unsaved edit that can be undone."""
        if draft.text != self.editor.text:
            self._last_disk_text = draft.disk_text
            self.editor.setReadOnly(False)
            self._replace_text(draft.text)
            self.editor.document().setModified(True)
        self.editor.setFocus()

    def show_runtime_error(self, message: str) -> None:
        """Show an error from a run and mark its line, if the message names a line of this file as it is now."""
        if not self.entry or self.entry.failure or self.is_modified:
            return
        if location := re.search(rf"\({re.escape(Path(self.entry.file).name)}, line (\d+)\)", message):
            line = int(location[1])
            self.editor.mark_error_line(line)
            self.editor.scroll_to_line(line)
            self._set_status(message, "problem")

    def save(self) -> bool:
        """Save any changes, asking before another program's are overwritten. Return False if they stay unsaved."""
        if not (self.entry and self.is_modified):
            return True
        path, text = Path(self.entry.file), self.editor.text
        if _read_source(self.entry.file) not in (self._last_disk_text, text) and path.exists():
            question = f"{path.name} has been changed by another program. Replace it with this text?"
            if self._ask(question, Buttons.Yes | Buttons.Cancel) != Buttons.Yes:
                return False
        try:
            check_not_protected(path)
            with atomic_write(path) as file:
                file.write(text.encode(errors="replace"))
        except StudioError as error:
            self._set_status(str(error), "problem")
            return False
        self._last_disk_text = text
        self.editor.document().setModified(False)
        self.saved.emit()
        return True

    def confirm_leave(self) -> bool:
        """Offer to save any changes, and return whether the editor's text may now be replaced or closed."""
        if not (self.entry and self.is_modified):
            return True
        question = f"Save your changes to {Path(self.entry.file).name}?"
        answer = self._ask(question, Buttons.Save | Buttons.Discard | Buttons.Cancel)
        if answer == Buttons.Discard:
            self.editor.document().setModified(False)
            self.display(self.entry)
            return True
        return answer == Buttons.Save and self.save()

    def _keep_draft(self) -> None:
        entry = self.entry if self.is_modified else None
        self._drafts.keep(Draft(entry.file, self.editor.text, self._last_disk_text) if entry else None)

    def _replace_text(self, text: str) -> None:
        """Replace the whole text as one edit, so that Undo brings back what another program has overwritten."""
        cursor = self.editor.textCursor()
        line = cursor.blockNumber() + 1
        cursor.select(cursor.SelectionType.Document)
        cursor.insertText(text)
        self.editor.document().setModified(False)
        self.editor.go_to_line(line)

    def _show_entry_status(self, entry: PluginEntry, is_readable: bool) -> None:
        """Say whether the plugin has loaded, and whether it can be edited."""
        if entry.failure and entry.plugin:
            self._set_status(f"{entry.problem.rstrip('.')}. The last good version stays in use.", "problem")
        elif entry.failure:
            self._set_status(entry.problem, "problem")
        elif not entry.plugin:
            self._set_status(entry.problem)
        elif not is_readable:
            self._set_status("The file cannot be shown: it cannot be read, or is not in UTF-8.", "problem")
        elif entry.is_built_in:
            self._set_status("This plugin is built in and cannot be changed, but you can edit a copy.")
        elif entry.is_editable:
            self._set_status(f"The {entry.plugin} is loaded. Each save reloads it.")
        else:
            self._set_status(f"From the {entry.origin}.")

    def _set_status(self, text: str, role: str = "notice") -> None:
        self.status.setText(text)
        set_style_property(self._status_frame, "role", role)

    def _update_title(self) -> None:
        if self.entry:
            name = Path(self.entry.file).name
            self.title.setText(f"{name} •" if self.is_modified else name)
            self.title.setToolTip(escape_html(self.entry.file))
            self.save_button.setVisible(self.entry.is_editable or self.is_modified)
        self.save_button.setEnabled(self.is_modified)

    def _ask(self, question: str, buttons: QMessageBox.StandardButton) -> int:
        """Ask a question in a modal dialog, and return the button that was pressed."""
        box = QMessageBox(QMessageBox.Icon.NoIcon, "RBF Studio", question, buttons, self.window())
        answer = with_properties(box, textFormat=Qt.TextFormat.PlainText).exec()
        box.deleteLater()
        return answer


def _read_source(file: str) -> str | None:
    """Return a file's text, or None if it cannot be read as UTF-8."""
    try:
        return Path(file).read_text(encoding="utf-8-sig") if Path(file).is_file() else None
    except (OSError, UnicodeError):
        return None
