"""Text whose columns are set apart by runs of spaces and tabs."""

import re
from collections import Counter
from collections.abc import Sequence

from rbfstudio.data.readers.layout import HEAD_ROWS

_WORD = re.compile(r""""[^"]*"(?!\S)|'[^']*'(?!\S)|\S+""")
_PHRASE = re.compile(r"\S+(?: \S+)*")


class Alignment:
    """Lines are cut at every space, or only at wider gaps if that gives more of the first ones the same `width`."""

    def __init__(self, lines: Sequence[str]) -> None:
        head = [line for line in lines[:HEAD_ROWS] if line.strip() and not line.lstrip().startswith(("#", "%"))]
        self._pattern = pattern = max(_WORD, _PHRASE, key=lambda pattern: _agreement(pattern, head)[0])
        self.by_words, self.width = pattern is _WORD, _agreement(pattern, head)[1]
        self._spans = _spans(pattern, [line for line in head if len(pattern.findall(line)) == self.width])

    def cut(self, line: str) -> list[str]:
        quoted = '"' in line or "'" in line
        cells = line.split() if self.by_words and not quoted else self._pattern.findall(line)
        if len(cells) != self.width and cells:
            cells = _recut(line, cells, self.width, self._spans)
        return [_unquoted(cell) for cell in cells] if quoted else cells


def _agreement(pattern: re.Pattern[str], lines: Sequence[str]) -> tuple[int, int]:
    """How many lines have the commonest number of cells above one, and that number."""
    widths = Counter(len(pattern.findall(line)) for line in lines)
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))


def _spans(pattern: re.Pattern[str], lines: Sequence[str]) -> list[tuple[int, int]]:
    """Where each column lies, if the columns of these lines are lined up."""
    columns = zip(*([cell.span() for cell in pattern.finditer(line)] for line in lines), strict=True)
    spans = [(min(start for start, _ in column), max(end for _, end in column)) for column in columns]
    return spans if all(spans[i][1] < spans[i + 1][0] for i in range(len(spans) - 1)) else []


def _recut(line: str, cells: list[str], width: int, spans: list[tuple[int, int]]) -> list[str]:
    """A line with too many or too few cells: a comment, or one with spaces inside a cell, or with an empty cell."""
    if cells[0] in ("#", "%"):
        return [" ".join(cells[:2]), *cells[2:]] if len(cells) == width + 1 else [line.strip()]
    phrases: list[str] = _PHRASE.findall(line)
    if len(phrases) == width or (len(phrases) == 1 and not re.match(r"\s*[-+.\d]", line) and len(cells) > width):
        return phrases
    placed = [""] * len(spans)
    for phrase in _PHRASE.finditer(line):
        under = [column for column, (start, end) in enumerate(spans) if phrase.start() < end and start < phrase.end()]
        if len(under) != 1 or placed[under[0]]:
            return cells
        placed[under[0]] = phrase[0]
    return placed


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'" else cell
