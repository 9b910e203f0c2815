"""How the fields of a text file are set apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rbfstudio.data.numerals import is_number
from rbfstudio.data.readers.layout import is_value
from rbfstudio.data.readers.source import Source
from rbfstudio.data.settle import forced_kind

ALIGNED = " "
ONE_COLUMN = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "space": ALIGNED, "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None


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
    """A few lines, with padding and quoted text cut down so that neither passes for structure."""
    text = re.sub(r'"(?:[^"\\]|""|\\.?)*"', "q", "\n".join(lines), flags=re.S)
    text = re.sub(r" *([,;\t|]) *| +", lambda found: found[1] or " ", text)
    short = text.split("\n")
    return "\n".join(short[-max(3, min(30, 4000 // (len(short[-1]) + 1))) :])


def _is_one_column(source: Source, lines: Sequence[str]) -> bool:
    """A lone name above values, whose spaces and decimal commas would otherwise be taken for separators."""
    if not lines or re.search(r"[,;\t|]", lines[0]):
        return False
    if len(source.kinds) == 1 and forced_kind(source.kinds, lines[0].strip('"')):
        return True
    return not is_value(lines[0]) and " " not in lines[0] and all(map(is_value, lines[1:]))


def _has_spaced_numbers(line: str) -> bool:
    """Whether spaces separate numbers inside what tabs would make one field."""
    fields = (field.split() for field in line.split("\t") if not is_number(field))
    return any(len(words) > 1 and all(map(is_number, words)) for words in fields)
