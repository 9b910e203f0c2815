"""A small Python editor, with syntax highlighting, line numbers, automatic indenting and a mark on an error's line."""

from PySide6.QtCore import QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.source.highlighter import highlight
from rbfstudio.gui.widgets.basic import with_properties

_INDENT = " " * 4
_CONTROL_KEY = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
"""On macOS, Qt calls the Control key Meta. What it calls Control is Command, and Command+Tab switches applications."""


class CodeEditor(QPlainTextEdit):
    """The text area for a plugin's code. Lines count from 1. Tab indents, so Ctrl+Tab moves the focus on."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        with_properties(
            self, accessibleName="The plugin's code", font=font, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap
        )
        self._studio = studio
        self._gutter = _Gutter(self)
        self.error_line: int | None = None
        # The timer merges all the changes of one pass of the event loop into one highlighting.
        self._highlight_timer = QTimer(self, singleShot=True, interval=0)
        self._highlight_timer.timeout.connect(self._highlight_if_changed)
        self._highlighted_key: object = None
        self.textChanged.connect(self._highlight_timer.start)
        studio.theme_changed.connect(self._highlight_timer.start)
        self.updateRequest.connect(lambda: self._gutter.update())

    @property
    def text(self) -> str:
        """The exact text. `toPlainText` would turn a no-break space into an ordinary one."""
        return self.document().toRawText().replace("\u2029", "\n")

    def mark_error_line(self, line: int | None) -> None:
        """Colour the background of one line, or remove the mark for None."""
        self.error_line = line
        block = self.document().findBlockByNumber((line or 0) - 1)
        selection = QTextEdit.ExtraSelection()
        selection.cursor = QTextCursor(block)
        selection.format.setBackground(QColor(self._studio.theme.alarm))
        selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.setExtraSelections([selection] if block.isValid() else [])

    def go_to_line(self, line: int) -> None:
        """Move the cursor to the start of a line, and scroll to it."""
        cursor = QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount()) - 1))
        self.setTextCursor(cursor)
        self.ensureCursorVisible()

    def scroll_to_line(self, line: int) -> None:
        """Scroll a line into view, and leave the cursor where the user is typing."""
        bar = self.verticalScrollBar()
        if not bar.value() < line <= bar.value() + bar.pageStep():
            bar.setValue(line - 1 - bar.pageStep() // 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Indent on Enter and Tab, and unindent on Shift+Tab and Backspace. Ctrl+Tab moves the focus."""
        key, cursor = event.key(), self.textCursor()
        before_cursor = cursor.block().text()[: cursor.positionInBlock()]
        is_after_indent = before_cursor.isspace() and before_cursor.endswith(_INDENT)
        if key == Qt.Key.Key_Tab and event.modifiers() & _CONTROL_KEY:
            QWidget.focusNextPrevChild(self.window(), True)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()  # The page trains on Ctrl+Return.
        elif self.isReadOnly():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.insertPlainText("\n" + _choose_next_indent(before_cursor))
        elif key == Qt.Key.Key_Tab and not cursor.hasSelection():
            self.insertPlainText(_INDENT[len(before_cursor) % len(_INDENT) :])
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self._shift_lines(indent=key == Qt.Key.Key_Tab)
        elif key == Qt.Key.Key_Backspace and is_after_indent and not cursor.hasSelection():
            self._shift_lines(indent=False)
        else:
            super().keyPressEvent(event)

    def setReadOnly(self, is_read_only: bool) -> None:
        """Also wrap the long lines of code that can only be read, so that none is cut off."""
        super().setReadOnly(is_read_only)
        self.setLineWrapMode(self.LineWrapMode.WidgetWidth if is_read_only else self.LineWrapMode.NoWrap)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def paint_line_numbers(self, painter: QPainter) -> None:
        """Paint the numbers of the visible lines on the gutter."""
        theme = self._studio.theme
        painter.fillRect(self._gutter.rect(), QColor(theme.stripe))
        painter.setFont(self.font())
        error_blocks = [selection.cursor.block() for selection in self.extraSelections()]
        block = self.firstVisibleBlock()
        while block.isValid():
            top = self.blockBoundingGeometry(block).top() + self.contentOffset().y()
            if top >= self.height():
                break
            painter.setPen(QColor(theme.danger if block in error_blocks else theme.faint))
            rectangle = QRectF(0, top, self._gutter.width() - 8, self.fontMetrics().height())
            painter.drawText(rectangle, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
            block = block.next()

    def _shift_lines(self, indent: bool) -> None:
        """Indent or dedent each line of the selection, as one step of undo."""
        cursor, document = self.textCursor(), self.document()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        first = document.findBlock(start).blockNumber()
        last = document.findBlock(max(start, end - 1)).blockNumber()
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            line_cursor = QTextCursor(block)
            if indent:
                line_cursor.insertText(_INDENT)
            else:
                leading_spaces = len(block.text()) - len(block.text().lstrip(" "))
                removed = min(len(_INDENT), leading_spaces)
                line_cursor.setPosition(block.position() + removed, QTextCursor.MoveMode.KeepAnchor)
                line_cursor.removeSelectedText()
        cursor.endEditBlock()

    def _fit_gutter(self) -> None:
        """Make the gutter wide enough for the last line's number."""
        digits = max(2, len(str(self.blockCount())))
        width = self.fontMetrics().horizontalAdvance("9" * digits) + 18
        self.setViewportMargins(width + 4, 0, 0, 0)
        self._gutter.setGeometry(QRect(0, 0, width, self.height()))

    def _highlight_if_changed(self) -> None:
        key = (self.text, self.document().revision(), self._studio.theme)
        if key != self._highlighted_key:
            self._highlighted_key = key
            highlight(self.document(), self._studio.theme)
            self._fit_gutter()


class _Gutter(QWidget):
    """The strip at the editor's left that shows the line numbers."""

    def paintEvent(self, _event: QPaintEvent) -> None:
        editor = self.parent()
        assert isinstance(editor, CodeEditor)
        with QPainter(self) as painter:
            editor.paint_line_numbers(painter)


def _choose_next_indent(line: str) -> str:
    """Return the indent for the line after this one: the same, or one level more after a colon."""
    indent = line.removesuffix(line.lstrip())
    return indent + _INDENT if line.rstrip().endswith(":") else indent
