"""How the fields of a text file are set apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rbfstudio.data.inference.numbers import is_number
from rbfstudio.data.inference.type_inference import forced_kind
from rbfstudio.data.readers.layout import is_value
from rbfstudio.data.readers.source import Source

ALIGNED = " "
ONE_COLUMN = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "space": ALIGNED, "comma": ",", "semicolon": ";", "bar": "|", "none": ONE_COLUMN}


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    @property
    def name(self) -> str:
        return next((name for name, character in _NAMED.items() if character == self.separator), self.separator)


def find_dialect(source: Source, head: Sequence[str]) -> Dialect:
    """The dialect that the first lines of a file show."""
    if source.separator is not None:
        separator = _NAMED.get(source.separator, source.separator)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise source.fault(f"the separator must be one plain character, 'tab' or 'space', not '{separator}'")
        return Dialect(separator)

    from clevercsv import Detector

    lines = [line.strip(" \n") for line in head[max((source.header or 1) - 1, 0) :] if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "% "))] or lines
    if _is_one_column(source, lines):
        return Dialect(ONE_COLUMN)
    sample = _sample(lines)
    found = Detector().detect(sample, delimiters=",;\t| ")
    if found is None:
        raise source.fault("it is not clear what separates its fields. Set the separator")
    separator = found.delimiter or ONE_COLUMN
    if separator == "\t" and all(_has_spaced_numbers(line) for line in lines[-5:]):
        separator = ALIGNED
    single = found.quotechar == "'" and re.search(r"(?m)(^|[,;\t|])'[^',;\t|\n]*'([,;\t|]|$)", sample)
    escape = "\\" if any(re.search(r'\\"[^,;\t|"]', line) for line in lines) else None
    return Dialect(separator, "'" if single else '"', escape)


def _sample(lines: Sequence[str]) -> str:
    """The last few lines, which are past any title, without what could pass for structure and is not."""
    text = re.sub(r'"(?:[^"\\]|""|\\.?)*"', "q", "\n".join(lines).replace("\0", ""), flags=re.S)
    rows = text.split("\n")
    return "\n".join(map(_masked, rows[-max(8, min(30, 3000 * len(rows) // (len(text) + 1))) :]))


def _masked(line: str) -> str:
    """A line without its padding, and without the punctuation inside the fields that tabs or semicolons make."""
    line = re.sub(r"([,;])\t", r"\1", line)
    if "\t" in line:
        line = re.sub(r"[,;|]", "", line)
    elif ";" in line:
        line = re.sub(r"(?<=[^\W\d]), (?=\w)|(?<![^;])-?[\d.]+,\d+(?![^;])", "0", line)
    return re.sub(r" *([,;\t|]) *| +", lambda found: found[1] or " ", line)


def _is_one_column(source: Source, lines: Sequence[str]) -> bool:
    """A lone name above values, whose spaces and decimal commas would otherwise be taken for separators."""
    if not lines or re.search(r"[,;\t|]", lines[0]):
        return False
    if len(source.kinds) == 1 and forced_kind(source.kinds, lines[0].strip('"')):
        return True
    name, *cells = lines
    if " " in name:
        return bool(cells) and all(" " not in cell and is_value(cell) for cell in cells)
    return not is_value(name) and all(is_value(cell) or not re.search(r"[\d,;\t|]", cell) for cell in cells)


def _has_spaced_numbers(line: str) -> bool:
    """Whether spaces separate numbers inside what tabs would make one field."""
    fields = [field.strip() for field in line.split("\t") if not is_number(field)]
    return any(sum(map(is_number, field.split())) > 1 and not re.search(r"[^\W\d] \S", field) for field in fields)
