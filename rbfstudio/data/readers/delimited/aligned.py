"""Splitting aligned text, whose columns are separated by runs of spaces and tabs."""

import re
from collections import Counter
from collections.abc import Sequence

from rbfstudio.data.readers.layout import HEAD_ROWS

# A word ends at any space outside quotes. A phrase may have single spaces inside it.
_WORD = re.compile(r""""[^"]*"(?!\S)|'[^']*'(?!\S)|\S+""")
_PHRASE = re.compile(r"\S+(?: \S+)*")


class AlignedSplitter:
    """Splits the lines of aligned text into cells.

    It splits at every space, or only at wider gaps if that gives more of the first lines the same number of cells.

    Attributes
    ----------
    splits_at_every_space
        Whether a single space separates two cells.
    width
        The usual number of cells in a line.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        head = [line for line in lines[:HEAD_ROWS] if line.strip() and not line.lstrip().startswith(("#", "%"))]
        pattern = max(_WORD, _PHRASE, key=lambda pattern: _find_usual_width(pattern, head)[0])
        self._pattern = pattern
        self.splits_at_every_space = pattern is _WORD
        _, self.width = _find_usual_width(pattern, head)
        self._spans = _find_column_spans(pattern, [line for line in head if len(pattern.findall(line)) == self.width])

    def split(self, line: str) -> list[str]:
        """Split one line into its cells, without their quotes."""
        has_quotes = '"' in line or "'" in line
        cells = line.split() if self.splits_at_every_space and not has_quotes else self._pattern.findall(line)
        if len(cells) != self.width and cells:
            cells = self._split_irregular(line, cells)
        return [_unquote(cell) for cell in cells] if has_quotes else cells

    def _split_irregular(self, line: str, cells: list[str]) -> list[str]:
        """Split again a line that gave too many or too few `cells`.

        It may be a comment, or have spaces inside a cell, or have an empty cell.
        """
        if cells[0] in ("#", "%"):
            return [" ".join(cells[:2]), *cells[2:]] if len(cells) == self.width + 1 else [line.strip()]
        phrases: list[str] = _PHRASE.findall(line)
        is_sentence = len(phrases) == 1 and len(cells) > self.width and not re.match(r"\s*[-+.\d]", line)
        if len(phrases) == self.width or is_sentence:
            return phrases
        # Put each phrase in the column that it lines up with, and give up if that is ambiguous.
        placed = [""] * len(self._spans)
        for phrase in _PHRASE.finditer(line):
            columns = [i for i, (start, end) in enumerate(self._spans) if phrase.start() < end and start < phrase.end()]
            if len(columns) != 1 or placed[columns[0]]:
                return cells
            placed[columns[0]] = phrase[0]
        return placed


def _find_usual_width(pattern: re.Pattern[str], lines: Sequence[str]) -> tuple[int, int]:
    """Find the commonest number of cells above one. Return how many lines have it, and then the number itself."""
    widths = Counter(len(pattern.findall(line)) for line in lines)
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))


def _find_column_spans(pattern: re.Pattern[str], lines: Sequence[str]) -> list[tuple[int, int]]:
    """Return the offsets at which each column starts and ends, or an empty list if the columns are not lined up."""
    columns = zip(*([cell.span() for cell in pattern.finditer(line)] for line in lines), strict=True)
    spans = [(min(start for start, _ in column), max(end for _, end in column)) for column in columns]
    return spans if all(spans[i][1] < spans[i + 1][0] for i in range(len(spans) - 1)) else []


def _unquote(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'" else cell
