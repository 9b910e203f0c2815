"""The comments that open a text file, the last of which often names the columns, as NumPy and COMSOL write it."""

import re
from collections.abc import Sequence

from rbfstudio.data.readers.layout import Row, is_value

_MARKER = re.compile(r"\s*(?:#+|%+|//|!)")
_NAME_WITH_SIGN = re.compile(r"(?:# ?of |%\w).*[,;\t|]")  # No comment: a header such as `# of rooms,price`.
_PROSE = re.compile(r"(\w+ )+(by|of|the|for|from|with|and)( \w+)+")
_CAPTION = re.compile(r"(?i)^\s*(?:columns?|fields|variables)\s*[:=]")
_SEPARATORS = r"\t", ";", ",", r"\|", r"\s{2,}", r"\s+(?![(\[])", r"\s+"


def with_comment_names(head: Sequence[Row], lines: Sequence[str], header: int | None) -> tuple[list[Row], int | None]:
    """Cut the comment that names the columns into its names, and make each other opening comment one cell.

    Parameters
    ----------
    head, lines
        The first rows of a file, and the lines that they were cut from.
    header
        The header's line, if the user has set it.

    Returns
    -------
    The rows, and the header's line if it is now known.
    """
    first = next((i for i, row in enumerate(head) if row.filled and not _MARKER.match(lines[row.line - 1])), 0)
    comments, body = [row for row in head[:first] if row.filled], head[first:]
    if not comments or header == 0 or (len(comments) == 1 and _NAME_WITH_SIGN.match(lines[comments[0].line - 1])):
        return list(head), header
    whole = [Row(row.line, ["# " + _text(lines[row.line - 1])]) for row in comments]
    if not header and not any(map(is_value, body[0].filled)):
        # A row of words is the header, unless it holds the units of a line above such as `% fat,% water`.
        is_prose = not any(re.search(r"[,;\t|]", lines[row.line - 1]) for row in comments)
        return [*whole, *body] if is_prose and any(map(is_value, body[-1].filled)) else list(head), None
    for i, row in reversed(list(enumerate(comments))):
        if header in (None, row.line) and (names := _names(lines[row.line - 1], body[0])):
            return [*whole[:i], Row(row.line, names), *whole[i + 1 :], *body], row.line
    is_sentence = not header and _PROSE.fullmatch(_text(lines[comments[-1].line - 1]))
    return [*whole, *body] if is_sentence else list(head), header


def _text(line: str) -> str:
    return _MARKER.sub("", line, count=1).strip()


def _names(line: str, data: Row) -> list[str]:
    """A name of its own for each cell of a row of `data`, if the comment holds just that."""
    text = _CAPTION.sub("", _text(line)).strip()
    if _PROSE.fullmatch(text):
        return []
    for separator in _SEPARATORS:
        names = [name.strip(' "') for name in re.split(separator, text)]
        if len(set(names)) == len(names) in (len(data.cells), len(data.filled)) and all(map(_is_name, names)):
            return names
    return []


def _is_name(text: str) -> bool:
    """Not a number, a rule, a unit in brackets, or the key of a `Key: value` line."""
    return bool(re.search(r"\w", text)) and not (is_value(text) or text.endswith(":") or text[0] in "([")
