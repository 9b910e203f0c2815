"""A small editor for Python: colours, line numbers, indenting, and a mark on a faulty line."""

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
from rbfstudio.gui.plugins.highlighter import highlight
from rbfstudio.gui.widgets.basic import having

_INDENT = " " * 4


class Editor(QPlainTextEdit):
    """Tab indents, so Ctrl+Tab is the way out by keyboard."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        having(self, accessibleName="The plugin's code", font=font, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self._studio, self._gutter = studio, _Gutter(self)
        self.marked: int | None = None
        self._colouring = QTimer(self, singleShot=True, interval=0)
        self._colouring.timeout.connect(self._restyle)
        self._coloured: object = None
        self.textChanged.connect(self._colouring.start)
        studio.restyled.connect(self._colouring.start)
        self.updateRequest.connect(lambda: self._gutter.update())

    @property
    def text(self) -> str:
        """`toPlainText` would turn a no-break space into an ordinary one."""
        return self.document().toRawText().replace("\u2029", "\n")

    def mark(self, line: int | None) -> None:
        self.marked, block = line, self.document().findBlockByNumber((line or 0) - 1)
        selection = QTextEdit.ExtraSelection()
        selection.cursor = QTextCursor(block)
        selection.format.setBackground(QColor(self._studio.theme.alarm))
        selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.setExtraSelections([selection] if block.isValid() else [])

    def go_to(self, line: int) -> None:
        cursor = QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount()) - 1))
        self.setTextCursor(cursor)
        self.ensureCursorVisible()

    def reveal(self, line: int) -> None:
        """Scroll to a line, and leave the cursor where the user is typing."""
        bar = self.verticalScrollBar()
        if not bar.value() < line <= bar.value() + bar.pageStep():
            bar.setValue(line - 1 - bar.pageStep() // 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor = event.key(), self.textCursor()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if key == Qt.Key.Key_Tab and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            QWidget.focusNextPrevChild(self.window(), True)
        elif self.isReadOnly():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.insertPlainText("\n" + before.removesuffix(before.lstrip()) + _INDENT * before.rstrip().endswith(":"))
        elif key == Qt.Key.Key_Tab and not cursor.hasSelection():
            self.insertPlainText(_INDENT[len(before) % 4 :])
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self._shift(inwards=key == Qt.Key.Key_Tab)
        elif (
            key == Qt.Key.Key_Backspace and before.endswith(_INDENT) and before.isspace() and not cursor.hasSelection()
        ):
            self._shift(inwards=False)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def paint_numbers(self, painter: QPainter) -> None:
        theme, block = self._studio.theme, self.firstVisibleBlock()
        painter.fillRect(self._gutter.rect(), QColor(theme.stripe))
        painter.setFont(self.font())
        marked = [selection.cursor.block() for selection in self.extraSelections()]
        while (
            block.isValid()
            and (top := self.blockBoundingGeometry(block).top() + self.contentOffset().y()) < self.height()
        ):
            painter.setPen(QColor(theme.danger if block in marked else theme.faint))
            place = QRectF(0, top, self._gutter.width() - 8, self.fontMetrics().height())
            painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
            block = block.next()

    def _shift(self, inwards: bool) -> None:
        """Indent or dedent each line of the selection, as one step of undo."""
        cursor, document = self.textCursor(), self.document()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        first, last = (document.findBlock(place).blockNumber() for place in (start, max(start, end - 1)))
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            line = QTextCursor(block)
            spaces = 0 if inwards else min(4, len(block.text()) - len(block.text().lstrip(" ")))
            line.setPosition(block.position() + spaces, QTextCursor.MoveMode.KeepAnchor)
            line.insertText(_INDENT * inwards)
        cursor.endEditBlock()

    def _fit_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("9" * max(2, len(str(self.blockCount())))) + 18
        self.setViewportMargins(width + 4, 0, 0, 0)
        self._gutter.setGeometry(QRect(0, 0, width, self.height()))

    def _restyle(self) -> None:
        if (now := (self.text, self.document().revision(), self._studio.theme)) != self._coloured:
            self._coloured = now
            highlight(self.document(), self._studio.theme)
            self._fit_gutter()


class _Gutter(QWidget):
    def paintEvent(self, _event: QPaintEvent) -> None:
        editor = self.parent()
        assert isinstance(editor, Editor)
        with QPainter(self) as painter:
            editor.paint_numbers(painter)
