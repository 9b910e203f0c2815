"""Syntax highlighting of Python code, with the Pygments lexer."""

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype
from PySide6.QtGui import QColor, QTextCharFormat, QTextDocument, QTextLayout

from rbfstudio.gui.theme import Theme

_TOKEN_COLOURS = {
    Keyword: ("#7b3fc4", "#c5a3ff"),
    Operator.Word: ("#7b3fc4", "#c5a3ff"),
    Name.Decorator: ("#b0456f", "#f29cc0"),
    Name.Function: ("#2456c8", "#86acff"),
    Name.Builtin: ("#2456c8", "#86acff"),
    String: ("#0a7552", "#6fd3ab"),
    Number: ("#a85400", "#f2b366"),
}
"""The colour of each type of token, on a light and on a dark background."""

_MAX_CHARACTERS = 100_000
"""Text beyond this is not highlighted, because doing that at each keystroke would make typing lag."""


def highlight(document: QTextDocument, theme: Theme) -> None:
    """Highlight a whole document. It is all read each time, since one quote can change the meaning of the rest."""
    is_dark = QColor(theme.surface).lightness() < 128
    colours = {token_type: dark if is_dark else light for token_type, (light, dark) in _TOKEN_COLOURS.items()}
    colours[Comment] = theme.muted
    code = document.toRawText()[:_MAX_CHARACTERS].replace("\u2029", "\n") + "\n"

    ranges_by_line: list[list[QTextLayout.FormatRange]] = [[] for _ in range(document.blockCount())]
    line = start = 0
    for _, token_type, token in PythonLexer().get_tokens_unprocessed(code):
        colour = next((colour for parent, colour in colours.items() if is_token_subtype(token_type, parent)), None)
        for i, part in enumerate(token.split("\n")):
            if i > 0:
                line += 1
                start = 0
            length = len(part.encode("utf-16-le", "replace")) // 2  # Qt counts positions in UTF-16 code units.
            if colour and length:
                ranges_by_line[line].append(_make_format_range(start, length, colour))
            start += length
    for number, ranges in enumerate(ranges_by_line):
        document.findBlockByNumber(number).layout().setFormats(ranges)
    document.markContentsDirty(0, document.characterCount())


def _make_format_range(start: int, length: int, colour: str) -> QTextLayout.FormatRange:
    text_format = QTextCharFormat()
    text_format.setForeground(QColor(colour))
    format_range = QTextLayout.FormatRange()
    format_range.start = start
    format_range.length = length
    format_range.format = text_format
    return format_range
