"""Colouring Python."""

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype
from PySide6.QtGui import QColor, QTextCharFormat, QTextDocument, QTextLayout

from rbfstudio.gui.widgets.theme import Theme

# On a light and on a dark ground.
_COLOURS = {
    Keyword: ("#7b3fc4", "#c5a3ff"),
    Operator.Word: ("#7b3fc4", "#c5a3ff"),
    Name.Decorator: ("#b0456f", "#f29cc0"),
    Name.Function: ("#2456c8", "#86acff"),
    Name.Builtin: ("#2456c8", "#86acff"),
    String: ("#0a7552", "#6fd3ab"),
    Number: ("#a85400", "#f2b366"),
}
_LONGEST = 100_000
"""Characters beyond which colouring each keystroke would be felt."""


def highlight(document: QTextDocument, theme: Theme) -> None:
    """The whole text is read each time, since one quote can change the meaning of all that follows."""
    dark = QColor(theme.surface).lightness() < 128
    colours = {kind: pair[dark] for kind, pair in _COLOURS.items()} | {Comment: theme.muted}
    lines: list[list[QTextLayout.FormatRange]] = [[] for _ in range(document.blockCount())]
    line = start = 0
    for _, kind, text in PythonLexer().get_tokens_unprocessed(
        document.toRawText()[:_LONGEST].replace("\u2029", "\n") + "\n"
    ):
        colour = next((colour for parent, colour in colours.items() if is_token_subtype(kind, parent)), None)
        for i, part in enumerate(text.split("\n")):
            line, start = (line + 1, 0) if i else (line, start)
            length = len(part.encode("utf-16-le", "replace")) // 2  # Qt counts in UTF-16.
            if colour and length:
                lines[line].append(_span(start, length, colour))
            start += length
    for number, spans in enumerate(lines):
        document.findBlockByNumber(number).layout().setFormats(spans)
    document.markContentsDirty(0, document.characterCount())


def _span(start: int, length: int, colour: str) -> QTextLayout.FormatRange:
    span, style = QTextLayout.FormatRange(), QTextCharFormat()
    style.setForeground(QColor(colour))
    span.start, span.length, span.format = start, length, style
    return span
