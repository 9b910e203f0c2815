"""A plugin's file in the editor. It follows changes on the disk, and never loses typing or another editor's work."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMessageBox, QPushButton

from rbfstudio.data.writers.atomic import replacing
from rbfstudio.data.writers.overwriting import refuse_protected
from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.editor import Editor
from rbfstudio.gui.plugins.entries import Entry
from rbfstudio.gui.widgets.basic import Line, column, having, label, plain, restyle, row

Buttons = QMessageBox.StandardButton


class Source(QFrame):
    saved = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.entry: Entry | None = None
        self._on_disk: str | None = None
        self.editor, self.title = Editor(studio), Line("title")
        self.save_button = having(QPushButton("Save"), toolTip="Save and reload (Ctrl+S)")
        self.copy_button = having(QPushButton("Edit a Copy…"), visible=False)
        self.status = having(label(wrap=True), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setMinimumWidth(1)
        self._strip = having(QFrame(), layout=row(self.status, margins=(10, 6, 10, 6)))
        heading = row(self.title, self.save_button, self.copy_button, margins=(10, 6, 8, 6))
        self.setLayout(column(heading, self.editor, self._strip, spacing=0))
        self.save_button.clicked.connect(self.save)
        self.editor.modificationChanged.connect(self._retitle)
        studio.restyled.connect(lambda: self.editor.mark(self.editor.marked))

    @property
    def unsaved(self) -> bool:
        return self.editor.document().isModified()

    def display(self, entry: Entry) -> None:
        """Another file replaces the text, so ask `may_leave` first."""
        before, self.entry, editor = self.entry, entry, self.editor
        text, other = _read(entry.file), not before or before.file != entry.file
        if other:
            editor.setPlainText(text or "")
        elif not self.unsaved and text not in (None, editor.text):
            self._replace(text or "")
        if not self.unsaved:
            self._on_disk = text
        editor.setReadOnly(not entry.own or (text is None and other))
        failure, plugin = entry.failure, entry.plugin
        editor.mark(failure.line if failure and text == editor.text else None)
        if editor.marked and other:
            editor.go_to(editor.marked)
        elif editor.marked and before and before.failure != failure:
            editor.reveal(editor.marked)
        elif other and plugin and plugin.first_line > 25:
            editor.go_to(plugin.first_line)
        if failure or not plugin:
            kept = ". The last good version stays in use." if plugin else ""
            self._say(entry.remark.rstrip(".") + kept if kept else entry.remark, "problem" if failure else "notice")
        elif text is None:
            self._say("The file cannot be shown: it cannot be read, or is not in UTF-8.", "problem")
        else:
            where = f"The {plugin} is loaded. Each save reloads it." if entry.own else f"From the {entry.source}."
            self._say("Built in, and so not to be changed. A copy of it is yours." if plugin.built_in else where)
        self.copy_button.setVisible(bool(plugin and plugin.built_in))
        self.save_button.setVisible(entry.own)
        self._retitle()

    def point_at(self, message: str) -> None:
        """Mark the line that an error from a run names, if it is in this file."""
        if self.entry and not self.unsaved:
            place = re.search(rf"\({re.escape(Path(self.entry.file).name)}, line (\d+)\)", message)
            if place and not self.entry.failure:
                self.editor.mark(int(place[1]))
                self.editor.reveal(int(place[1]))
                self._say(message, "problem")

    def save(self) -> bool:
        """Whether the disk now holds the text."""
        if not (self.entry and self.unsaved):
            return True
        path, text = Path(self.entry.file), self.editor.text
        if _read(self.entry.file) not in (self._on_disk, text) and path.exists():
            question = f"{path.name} has been changed by another program. Replace it with this text?"
            if self._ask(question, Buttons.Yes | Buttons.Cancel) != Buttons.Yes:
                return False
        try:
            refuse_protected(path)
            with replacing(path) as file:
                file.write(text.encode(errors="replace"))
        except StudioError as error:
            self._say(str(error), "problem")
            return False
        self._on_disk = text
        self.editor.document().setModified(False)
        self.saved.emit()
        return True

    def may_leave(self) -> bool:
        """Whether the text may be put away, having offered to save it."""
        if not (self.entry and self.unsaved):
            return True
        question = f"Save your changes to {Path(self.entry.file).name}?"
        answer = self._ask(question, Buttons.Save | Buttons.Discard | Buttons.Cancel)
        if answer == Buttons.Discard:
            self.editor.document().setModified(False)
            self.display(self.entry)
        return answer == Buttons.Discard or (answer == Buttons.Save and self.save())

    def _replace(self, text: str) -> None:
        """As an edit, so that Undo brings back what another program has overwritten."""
        cursor, line = self.editor.textCursor(), self.editor.textCursor().blockNumber() + 1
        cursor.select(cursor.SelectionType.Document)
        cursor.insertText(text)
        self.editor.document().setModified(False)
        self.editor.go_to(line)

    def _say(self, text: str, role: str = "notice") -> None:
        self.status.setText(text)
        restyle(self._strip, "role", role)

    def _retitle(self) -> None:
        if self.entry:
            self.title.setText(Path(self.entry.file).name + " •" * self.unsaved)
            self.title.setToolTip(plain(self.entry.file))
        self.save_button.setEnabled(self.unsaved)

    def _ask(self, question: str, buttons: QMessageBox.StandardButton) -> int:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "RBF Studio", question, buttons, self.window())
        answer = having(box, textFormat=Qt.TextFormat.PlainText).exec()
        box.deleteLater()
        return answer


def _read(file: str) -> str | None:
    try:
        return Path(file).read_text(encoding="utf-8-sig") if Path(file).is_file() else None
    except (OSError, UnicodeError):
        return None
