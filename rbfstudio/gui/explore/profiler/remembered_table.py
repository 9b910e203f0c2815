"""The table that compares the remembered settings with the present ones."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton, QTreeWidgetItem

from rbfstudio.gui.explore.profiler.canvas import ProfilerCanvas
from rbfstudio.gui.explore.profiler.live_profile import LiveProfile
from rbfstudio.gui.widgets.basic import TextTable, column, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.views.explore.comparison import get_letter
from rbfstudio.views.explore.remembered import choose_name

_MAX_VISIBLE_LINES = 4


class RememberedTable(QFrame):
    """A line for the present settings, and one for each of the remembered. A click on a line goes back to it."""

    def __init__(self, live: LiveProfile, canvas: ProfilerCanvas, files: FileDialogs) -> None:
        super().__init__()
        self._live, self._canvas, self._files, self._exploration = live, canvas, files, live.exploration
        self.table = TextTable("Remembered settings")
        self.table.setToolTip("Click a line to go back to those settings")
        self._editor = with_properties(InlineEditor(self.table, live.exploration.studio), accessibleName="Name")
        self.rename_button, self.forget_button = QPushButton("Rename"), QPushButton("Forget")
        self.save_button = QPushButton("Save…")
        buttons = self.rename_button, self.forget_button, self.save_button
        for button in buttons:
            button.setProperty("role", "link")
        self.setLayout(row(self.table, column(*buttons, None, margins=(0, 2, 0, 0), spacing=4), spacing=10))

        self.table.itemClicked.connect(self._recall)
        self.table.itemActivated.connect(self._recall)
        self.table.currentItemChanged.connect(self._enable_buttons)
        self.rename_button.clicked.connect(self.rename)
        self.forget_button.clicked.connect(self.forget)
        self.save_button.clicked.connect(self.save)
        live.compared.connect(self._fill)
        canvas.laid_out.connect(self._fill)
        self._shown: tuple[list[str], list[list[str]]] = [], []
        self.hide()

    @property
    def chosen(self) -> int | None:
        """The index of the remembered settings whose line is selected."""
        index = self.table.currentIndex().row() - 1
        return index if 0 <= index < len(self._exploration.remembered) else None

    def rename(self) -> None:
        """Open an editor on the name of the chosen settings."""
        if (index := self.chosen) is None:
            return
        remembered = list(self._exploration.remembered)

        def accept(text: str) -> None:
            old = remembered.pop(index)
            remembered.insert(index, replace(old, name=choose_name(text, remembered)))
            self._exploration.set_remembered("Rename settings", remembered)

        cell = self.table.visualRect(self.table.currentIndex().siblingAtColumn(0))
        position = self.table.viewport().mapTo(self.table, cell.center())
        self._editor.ask_for_text(position.toPointF(), remembered[index].name, accept)

    def forget(self) -> None:
        """Remove the chosen settings."""
        if (index := self.chosen) is not None:
            remembered = self._exploration.remembered
            self._exploration.set_remembered("Forget settings", remembered[:index] + remembered[index + 1 :])

    def save(self) -> None:
        """Save every input and prediction of each line as a table."""
        if comparison := self._live.comparison:
            self._files.save_frame("remembered settings", comparison.to_frame)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.forget()
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        comparison, drawing, table = self._live.comparison, self._canvas.drawing, self.table
        self.setVisible(bool(self._exploration.remembered))
        headers, lines = comparison.format_table(drawing.responses) if comparison and drawing else ([], [])
        for i, line in enumerate(lines[1:]):
            line[0] = f"{get_letter(i)}   {line[0]}"
        if (headers, lines) == self._shown:
            return
        # A new line is selected, ready to be renamed.
        selected = table.currentIndex().row() if len(lines) <= len(self._shown[1]) else len(lines) - 1
        self._shown = headers, lines
        table.fill(headers, lines)
        if item := table.topLevelItem(min(selected, len(lines) - 1)):
            table.setCurrentItem(item)
            height = table.header().sizeHint().height() + min(len(lines), _MAX_VISIBLE_LINES) * table.sizeHintForRow(0)
            self.setFixedHeight(height + table.horizontalScrollBar().sizeHint().height())
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        for button in (self.rename_button, self.forget_button):
            button.setEnabled(self.chosen is not None)

    def _recall(self, _item: QTreeWidgetItem) -> None:
        if (index := self.chosen) is not None:
            self._exploration.set_settings(self._exploration.remembered[index].cells)
