"""The comments at the top of a text file. The last of them often names the columns, as in NumPy's and COMSOL's."""

import re
from collections.abc import Sequence

from rbfstudio.data.readers.layout import Row, is_value

_MARKER = re.compile(r"\s*(?:#+|%+|//|!)")
# A header such as `# of rooms,price` starts like a comment, but is not one.
_HEADER_LIKE_COMMENT = re.compile(r"(?:# ?of |%\w).*[,;\t|]")
_SENTENCE = re.compile(r"(\w+ )+(by|of|the|for|from|with|and)( \w+)+")
_CAPTION = re.compile(r"(?i)^\s*(?:columns?|fields|variables)\s*[:=]")
_SEPARATORS = r"\t", ";", ",", r"\|", r"\s{2,}", r"\s+(?![(\[])", r"\s+"


def find_header_in_comments(
    head: Sequence[Row], lines: Sequence[str], header: int | None
) -> tuple[list[Row], int | None]:
    """Split the comment that names the columns into its names, and make each other comment at the top one cell.

    Parameters
    ----------
    head, lines
        The first rows of a file, and the lines that they were split from.
    header
        The header's line, if the user has set it.

    Returns
    -------
    rows
        The rows of `head`, with the comments changed.
    header
        The header's line, if it is now known.
    """
    start = next((i for i, row in enumerate(head) if row.filled and not _MARKER.match(lines[row.line - 1])), 0)
    comments = [row for row in head[:start] if row.filled]
    body = head[start:]
    if not comments or header == 0:
        return list(head), header
    if len(comments) == 1 and _HEADER_LIKE_COMMENT.match(lines[comments[0].line - 1]):
        return list(head), header
    unsplit = [Row(row.line, ["# " + _strip_marker(lines[row.line - 1])]) for row in comments]
    if not header and not any(map(is_value, body[0].filled)):
        # A row of words is the header, unless it holds the units of a line above such as `% fat,% water`.
        has_separators = any(re.search(r"[,;\t|]", lines[row.line - 1]) for row in comments)
        if not has_separators and any(map(is_value, body[-1].filled)):
            return [*unsplit, *body], None
        return list(head), None
    for i, row in reversed(list(enumerate(comments))):
        if header in (None, row.line) and (names := _parse_names(lines[row.line - 1], body[0])):
            return [*unsplit[:i], Row(row.line, names), *unsplit[i + 1 :], *body], row.line
    if not header and _SENTENCE.fullmatch(_strip_marker(lines[comments[-1].line - 1])):
        return [*unsplit, *body], header
    return list(head), header


def _strip_marker(line: str) -> str:
    return _MARKER.sub("", line, count=1).strip()


def _parse_names(comment: str, data_row: Row) -> list[str]:
    """Split a comment into a unique name for each cell of `data_row`. Return an empty list if that is not possible."""
    text = _CAPTION.sub("", _strip_marker(comment)).strip()
    if _SENTENCE.fullmatch(text):
        return []
    for separator in _SEPARATORS:
        names = [name.strip(' "') for name in re.split(separator, text)]
        fits_data = len(names) in (len(data_row.cells), len(data_row.filled))
        if fits_data and len(set(names)) == len(names) and all(map(_is_name, names)):
            return names
    return []


def _is_name(text: str) -> bool:
    """Return whether a text can name a column: it is no number, punctuation, unit in brackets or `Key:`."""
    return bool(re.search(r"\w", text)) and not (is_value(text) or text.endswith(":") or text[0] in "([")
