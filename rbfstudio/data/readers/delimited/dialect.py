"""Detecting the CSV dialect of a text file: its separator, quote and escape characters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.readers.layout import is_value
from rbfstudio.data.readers.source import ReadRequest

# Two special separators. The first stands for any run of spaces and tabs, and the second is not found in text.
ALIGNED = " "
ONE_COLUMN = "\x1f"
SEPARATORS_BY_NAME = {
    "tab": "\t",
    "\\t": "\t",
    "space": ALIGNED,
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "none": ONE_COLUMN,
}
# CleverCSV is given about this many characters, as a whole number of lines between the two limits.
_SAMPLE_CHARACTERS = 3000
_MIN_SAMPLE_LINES = 8
_MAX_SAMPLE_LINES = 30
# Text with tabs is treated as aligned if this many lines in a row also have spaces between their numbers.
_ALIGNED_CHECK_LINES = 5


@dataclass(frozen=True)
class Dialect:
    """The characters that separate, quote and escape the fields of a text file."""

    separator: str
    quote: str = '"'
    escape: str | None = None

    @property
    def separator_name(self) -> str:
        """The separator as `read_table` takes it: a name such as `tab`, or else the character."""
        names = (name for name, character in SEPARATORS_BY_NAME.items() if character == self.separator)
        return next(names, self.separator)


def find_dialect(request: ReadRequest, head: Sequence[str]) -> Dialect:
    """Detect the dialect from the first lines of a file, unless the user has set the separator."""
    if request.separator is not None:
        separator = SEPARATORS_BY_NAME.get(request.separator, request.separator)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise request.make_error(f"the separator must be one plain character, 'tab' or 'space', not '{separator}'")
        return Dialect(separator)

    from clevercsv import Detector

    header_index = max((request.header or 1) - 1, 0)
    lines = [line.strip(" \n") for line in head[header_index:] if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "% "))] or lines
    if _is_one_column(request, lines):
        return Dialect(ONE_COLUMN)
    sample = _make_sample(lines)
    detected = Detector().detect(sample, delimiters=",;\t| ")
    if detected is None:
        raise request.make_error("it is not clear what separates its fields. Set the separator")
    separator = detected.delimiter or ONE_COLUMN
    if separator == "\t" and all(_has_spaced_numbers(line) for line in lines[-_ALIGNED_CHECK_LINES:]):
        separator = ALIGNED
    has_single_quotes = detected.quotechar == "'" and re.search(r"(?m)(^|[,;\t|])'[^',;\t|\n]*'([,;\t|]|$)", sample)
    escape = "\\" if any(re.search(r'\\"[^,;\t|"]', line) for line in lines) else None
    return Dialect(separator, "'" if has_single_quotes else '"', escape)


def _make_sample(lines: Sequence[str]) -> str:
    """Return the last few lines, which are past any title, with quoted fields and misleading punctuation masked."""
    text = re.sub(r'"(?:[^"\\]|""|\\.?)*"', "q", "\n".join(lines).replace("\0", ""), flags=re.S)
    rows = text.split("\n")
    count = _SAMPLE_CHARACTERS * len(rows) // (len(text) + 1)
    count = max(_MIN_SAMPLE_LINES, min(_MAX_SAMPLE_LINES, count))
    return "\n".join(map(_mask_punctuation, rows[-count:]))


def _mask_punctuation(line: str) -> str:
    """Remove a line's padding, and the punctuation inside its fields if tabs or semicolons separate them."""
    line = re.sub(r"([,;])\t", r"\1", line)
    if "\t" in line:
        line = re.sub(r"[,;|]", "", line)
    elif ";" in line:
        line = re.sub(r"(?<=[^\W\d]), (?=\w)|(?<![^;])-?[\d.]+,\d+(?![^;])", "0", line)
    return re.sub(r" *([,;\t|]) *| +", lambda match: match[1] or " ", line)


def _is_one_column(request: ReadRequest, lines: Sequence[str]) -> bool:
    """Return whether the lines are one name above its cells, whose spaces and decimal commas are then no separators."""
    if not lines or re.search(r"[,;\t|]", lines[0]):
        return False
    if len(request.kinds) == 1 and look_up_kind(request.kinds, lines[0].strip('"')):
        return True
    name, *cells = lines
    if " " in name:
        return bool(cells) and all(" " not in cell and is_value(cell) for cell in cells)
    return not is_value(name) and all(is_value(cell) or not re.search(r"[\d,;\t|]", cell) for cell in cells)


def _has_spaced_numbers(line: str) -> bool:
    """Return whether any tab-separated field of a line holds several numbers with spaces between them."""
    fields = [field.strip() for field in line.split("\t") if not is_number(field)]
    return any(sum(map(is_number, field.split())) > 1 and not re.search(r"[^\W\d] \S", field) for field in fields)
