"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.kinds import MAX_CATEGORIES
from rbfstudio.data.inference.numbers import whole_if_possible
from rbfstudio.data.inference.type_inference import forced_kind
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import distinct_names
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import Utf8
from rbfstudio.data.table import Kind, free_name
from rbfstudio.errors import counted

# The quantifiers `*+` and `++` never backtrack, so a bad line cannot make a pattern slow.
# A quote inside a word, as in O'Brien, is an ordinary letter.
_QUOTED = r"""(?<![^\s,{])(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
_FIELD = re.compile(rf""",\s*+((?:[^,'"]++|{_QUOTED}|['"])*+)""")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]++")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_BEFORE_SPACED_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+")
_DECLARATION = re.compile(rf"(?i)@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(\w*+)\s*+(.*)")
_LEVELS = re.compile(rf"{{((?:{_QUOTED}|[^}}])*+)}}")
_WEIGHT = re.compile(r"{\s*+([-+.\deE]++)\s*+}")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-7]{1,3}|.)")
_CONTROL_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_NUMERIC = ("numeric", "real", "integer")
# So few different strings are labels, however short the table.
_FEW_LABELS = 30

# The letters of Java's SimpleDateFormat, as strptime's directives.
_DIRECTIVES = {"y": "%Y", "Y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%A", "H": "%H", "k": "%H", "h": "%I"}
_DIRECTIVES |= {"m": "%M", "s": "%S", "S": "%3f", "a": "%p", "z": "%#z", "Z": "%#z", "X": "%#z"}
# Java takes what a pattern leaves out from 1970-01-01 00:00. Any directive of a group supplies that part.
_DATE_DEFAULTS = {"%Y %y": "1970", "%m %B %j": "01", "%d %j": "01", "%H %I": "00", "%M": "00"}
_ZONES = {"UTC": "+0000", "GMT": "+0000", "CEST": "+0200", "CET": "+0100", "EST": "-0500", "EDT": "-0400"}
_ZONES |= {"CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700"}
_DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
# Marks a date that a sparse row leaves out. No cell holds a line break.
_OMITTED_DATE = "\n"


@dataclass(frozen=True)
class _Attribute:
    """One declared column. `omitted` is its cell in a sparse row that leaves it out."""

    name: str
    type: str
    omitted: str
    levels: frozenset[str] = frozenset()
    pattern: str = ""


def is_arff(head: bytes) -> bool:
    return b"@" in head and re.search(rb"(?i)(^|[\r\n])[ \t]*@relation\s", head) is not None


def read_arff(source: Source, data: Utf8) -> Found:
    lines = data[:].splitlines()
    numbered = ((number, line.decode().strip()) for number, line in enumerate(lines, 1))
    attributes = _read_header(source, numbered)
    check_shape(source, len(lines), len(attributes))
    rows, weights = _read_rows(source, numbered, attributes)
    names, renamed = distinct_names([attribute.name for attribute in attributes])
    notes = list(renamed)
    columns = []
    kinds: dict[str, Kind] = {}
    for name, attribute, texts in zip(names, attributes, zip(*rows.values(), strict=True), strict=False):
        cells = _column(source, attribute, pl.Series(name, texts, pl.String), list(rows))
        if attribute.type == "date" and forced_kind(source.kinds, name) in (None, "date"):
            cells, date_notes = _dates(cells, attribute.pattern)
            notes += date_notes
            kinds[name] = "date"
        elif attribute.type == "date":
            cells = cells.replace(_OMITTED_DATE, None)
        elif attribute.type == "nominal":
            kinds[name] = "category"
        elif attribute.type == "string":
            most_labels = min(MAX_CATEGORIES, max(_FEW_LABELS, cells.count() / 2))
            kinds[name] = "text" if cells.n_unique() > most_labels else "category"
        columns.append(cells)
    if not weights:
        return Found(pl.DataFrame(columns), tuple(notes), kinds)
    weight = free_name("weight", names)
    columns.append(pl.Series(weight, [weights.get(line, 1.0) for line in rows], pl.Float64))
    return Found(pl.DataFrame(columns), tuple(notes), kinds, ignored=(weight,), weight=weight)


def _read_header(source: Source, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    """Read the attributes, taking `lines` up to and including `@data`."""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@attribute"):
            attributes.append(_attribute(source, number, line))
        elif line.lower().startswith("@data") and attributes:
            return attributes
    raise source.fault("it is not valid ARFF, which has @attribute lines and then a @data line")


def _attribute(source: Source, number: int, line: str) -> _Attribute:
    """Read one `@attribute` line."""
    if (declaration := _DECLARATION.match(line)) is None:
        raise source.fault(f"the attribute on line {number} has no name")
    written, declared, rest = declaration[1], declaration[2].lower(), declaration[3]
    # A model saved by 0.2.0 knows a name with its escapes still in it.
    name = written[1:-1] if "\\" in written and written[1:-1] in source.kinds else _unquoted(written)
    if declared in _NUMERIC:
        return _Attribute(name, "numeric", "0")
    if declared == "string":
        return _Attribute(name, "string", "?")
    if declared == "date":
        pattern = _unquoted(_without_comment(rest, _BEFORE_COMMENT))
        return _Attribute(name, "date", _OMITTED_DATE, pattern=pattern or _DEFAULT_PATTERN)
    if declared == "relational":
        raise source.fault(f"'{name}' is a relational attribute, with a table in each cell. Flatten it in Weka first")
    if declared or (listed := _LEVELS.match(rest)) is None:
        raise source.fault(f"'{name}', on line {number}, is not numeric, string, date or a list of levels in braces")
    # Weka also separates levels by spaces, but people write {Paris, New York}. A cell may follow either reading.
    fields, words = _fields(listed[1]), _WORD.findall(listed[1])
    first = words[0] if len(fields) == 1 and words else fields[0]
    return _Attribute(name, "nominal", first, frozenset(map(_unquoted, fields + words)))


def _read_rows(
    source: Source, lines: Iterator[tuple[int, str]], attributes: Sequence[_Attribute]
) -> tuple[dict[int, list[str]], dict[int, float]]:
    """Split each row into cells, which keep their quotes. Returns the rows and the written weights, by line."""
    # Where 10% is a level, only a % that starts a word starts a comment.
    has_percent = any("%" in level for attribute in attributes for level in attribute.levels)
    before_comment = _BEFORE_SPACED_COMMENT if has_percent else _BEFORE_COMMENT
    omitted = [attribute.omitted for attribute in attributes]
    rows, weights = {}, {}
    for number, line in lines:
        if not (line := _without_comment(line, before_comment)):
            continue
        try:
            if line[-1] == "}" and (start := line.rfind("{")) > 0 and (weight := _WEIGHT.fullmatch(line, start)):
                weights[number] = float(weight[1])
                line = line[:start].rstrip().removesuffix(",").rstrip()
            rows[number] = _sparse_row(line, omitted) if line.startswith("{") else _dense_row(line, len(omitted))
        except (ValueError, IndexError):
            raise source.fault(f"line {number} is not a row of {counted(len(omitted), 'value')}") from None
        if number in weights and not 0 <= weights[number] < float("inf"):
            raise source.fault(f"the weight on line {number} is negative or infinite")
    return rows, weights


def _dense_row(line: str, width: int) -> list[str]:
    """Split a row at its commas, or else also at its tabs and spaces."""
    if len(cells := _fields(line)) == width or len(cells := _WORD.findall(line)) == width:
        return cells
    raise ValueError(line)


def _sparse_row(line: str, omitted: list[str]) -> list[str]:
    """Expand a row such as `{0 1.5, 3 yes}`."""
    cells, words = omitted.copy(), _WORD.findall(line[1:-1])
    if not line.endswith("}") or not all(map(str.isdigit, words[::2])):
        raise ValueError(line)
    for index, value in zip(words[::2], words[1::2], strict=True):
        cells[int(index)] = value
    return cells


def _fields(text: str) -> list[str]:
    """Split at the commas that are outside quotes."""
    fields = _FIELD.findall("," + text) if "'" in text or '"' in text else text.split(",")
    return list(map(str.strip, fields)) if " " in text or "\t" in text else fields


def _without_comment(line: str, before_comment: re.Pattern[str]) -> str:
    found = before_comment.match(line) if "%" in line else None
    return found[0].rstrip() if found else line


def _unquoted(text: str) -> str:
    """Remove a value's quotes, and replace the escapes between them."""
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    if "\\" not in text:
        return text[1:-1]
    # Java writes a rare character as two escapes, which UTF-16 joins again.
    return _ESCAPE.sub(_unescaped, text[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROL_CHARACTERS.get(code, code)


def _column(source: Source, attribute: _Attribute, written: pl.Series, lines: list[int]) -> pl.Series:
    """Turn one attribute's cells into numbers or strings, and check them against its declaration."""
    cells = written.set(written.is_in(["?", ""]), None)
    if attribute.type == "numeric" and (numbers := cells.cast(pl.Float64, strict=False)).count() == cells.count():
        return whole_if_possible(numbers)
    cells = pl.Series(cells.name, [text and _unquoted(text) for text in cells.to_list()], pl.String)
    if attribute.type == "numeric":
        values = whole_if_possible(cells.str.strip_chars().cast(pl.Float64, strict=False))
        wrong, expected = values.is_null() & cells.is_not_null(), "a number"
    elif attribute.type == "nominal":
        values = cells
        wrong, expected = ~cells.is_in(list(attribute.levels)), "one of its declared levels"
    else:
        values = cells
        wrong, expected = (cells == written) & written.str.contains("^['\"]"), "closed by a quote"
    if wrong.any():
        row = wrong.arg_true()[0]
        raise source.fault(f"on line {lines[row]}, '{cells[row][:40]}' in '{cells.name}' is not {expected}")
    return values


def _dates(cells: pl.Series, pattern: str) -> tuple[pl.Series, list[Note]]:
    """Read dates by a Java pattern, in UTC. If the pattern is of no use, they stay strings, for their shape to tell."""
    omitted = (cells == _OMITTED_DATE).fill_null(False)
    texts = cells.set(omitted, None)
    dates = _parse_dates(texts, pattern)
    lost = texts.count() - dates.count()
    # ISO dates cannot be misread, and files often leave out their times.
    if lost and pattern.startswith("yyyy-MM-dd"):
        return cells.set(omitted, "1970-01-01"), []
    if lost and not dates.count():
        note = Note(
            "date-pattern",
            f"The dates in column '{cells.name}' do not fit their pattern, {pattern}, so it was not used.",
        )
        return cells.set(omitted, "1970-01-01"), [note]
    notes = []
    if lost:
        fact = f"Column '{cells.name}' has {counted(lost, 'cell')} unlike its date pattern, {pattern}, left as missing"
        row = (texts.is_not_null() & dates.is_null()).arg_true()[0]
        notes.append(Note("date-pattern", f"{fact}: see row {row + 1:,} ('{texts[row][:40]}').", f"{fact}."))
    if re.search("(?<!y)yy(?!y)", pattern):
        notes.append(
            Note(
                "two-digit-years", f"The years of column '{cells.name}' have two digits, and were read as 1969 to 2068."
            )
        )
    return dates.to_physical().set(omitted, 0).cast(dates.dtype), notes


def _parse_dates(texts: pl.Series, pattern: str) -> pl.Series:
    """Parse strings by a Java pattern, with null for those that do not fit it."""
    directives = _strptime_format(pattern)
    has_time = any(directive in directives for directive in ("%H", "%I", "%M", "%S", "%#z"))
    if "%#z" in directives:
        texts = texts.str.replace(r"(?:GMT|UTC)([-+])", "$1")
        for zone, offset in _ZONES.items():
            texts = texts.str.replace(rf"\b{zone}\b", offset)
    for group, default in _DATE_DEFAULTS.items():
        if not any(directive in directives for directive in group.split()):
            directives, texts = f"{directives}|{group.split()[0]}", texts + f"|{default}"
    try:
        dates = texts.str.to_datetime(directives, time_unit="us", strict=False).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError:  # The pattern contradicts itself.
        dates = texts.clear(len(texts)).cast(pl.Datetime("us"))
    return dates if has_time else dates.cast(pl.Date)


def _strptime_format(pattern: str) -> str:
    """Translate a Java date pattern. A letter with no directive is kept, so that no date will fit."""
    letters = set(re.sub("'[^']*'", "", pattern))
    directives = dict(_DIRECTIVES)
    # Three common slips: hh with no AM or PM, yyyy-mm-dd, and YYYY-MM-DD.
    if "a" not in letters:
        directives["h"] = "%H"
    if letters.isdisjoint("MHhks"):
        directives["m"] = "%m"
    if "M" in letters:
        directives["D"] = "%d"

    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("'"):
            return part[1:-1].replace("''", "'").replace("%", "%%") or "'"
        if part.startswith(".S"):
            return "%.f"
        if part.startswith("MMM"):
            return "%B"
        return "%y" if part in ("yy", "YY") else directives.get(part[0], part.replace("%", "%%"))

    return re.sub(r"'(?:[^']|'')*+'|\.S+|([A-Za-z])\1*|%", translate, pattern)
