"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from rbfstudio.data.inference.kinds import count_max_levels
from rbfstudio.data.inference.numbers import to_integers_if_whole
from rbfstudio.data.inference.type_inference import look_up_kind
from rbfstudio.data.notes import MAX_QUOTE_LENGTH, Note
from rbfstudio.data.readers.body import make_names_unique
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.readers.text import Utf8
from rbfstudio.data.table import Kind, make_unique_name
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
# A string column with no more different values than this is a category, however short the table is.
_MIN_LABEL_LIMIT = 30

# The letters of Java's SimpleDateFormat, as strptime's directives.
_DIRECTIVES = {"y": "%Y", "Y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%A", "H": "%H", "k": "%H", "h": "%I"}
_DIRECTIVES |= {"m": "%M", "s": "%S", "S": "%3f", "a": "%p", "z": "%#z", "Z": "%#z", "X": "%#z"}
# Java takes what a pattern leaves out from 1970-01-01 00:00. Any directive of a group supplies that part.
_DATE_DEFAULTS = {"%Y %y": "1970", "%m %B %j": "01", "%d %j": "01", "%H %I": "00", "%M": "00"}
_ZONE_OFFSETS = {"UTC": "+0000", "GMT": "+0000", "CEST": "+0200", "CET": "+0100", "EST": "-0500", "EDT": "-0400"}
_ZONE_OFFSETS |= {"CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700"}
_DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
# This marks a date that a sparse row leaves out. It is safe because no cell holds a line break.
_OMITTED_DATE = "\n"


@dataclass(frozen=True)
class _Attribute:
    """One declared column.

    Attributes
    ----------
    type
        `numeric`, `string`, `date` or `nominal`.
    omitted
        The column's cell in a sparse row that leaves it out.
    levels
        The values that a nominal column may have.
    pattern
        The format of a date column, for Java's SimpleDateFormat.
    """

    name: str
    type: str
    omitted: str
    levels: frozenset[str] = frozenset()
    pattern: str = ""


def is_arff(head: bytes, _suffix: str = "") -> bool:
    """Return whether the start of a text has an `@relation` line."""
    return b"@" in head and re.search(rb"(?i)(^|[\r\n])[ \t]*@relation\s", head) is not None


def read_arff(request: ReadRequest, data: Utf8) -> RawTable:
    """Read an ARFF file, with the kinds that it declares. Any instance weights become a column of row weights."""
    lines = data[:].splitlines()
    numbered_lines = ((number, line.decode().strip()) for number, line in enumerate(lines, 1))
    attributes = _read_header(request, numbered_lines)
    check_shape(request, len(lines), len(attributes))
    rows, weights = _read_rows(request, numbered_lines, attributes)
    names, name_notes = make_names_unique([attribute.name for attribute in attributes])
    notes = list(name_notes)
    columns = []
    kinds: dict[str, Kind] = {}
    for name, attribute, texts in zip(names, attributes, zip(*rows.values(), strict=True), strict=False):
        cells = _convert_column(request, attribute, pl.Series(name, texts, pl.String), list(rows))
        if attribute.type == "date" and look_up_kind(request.kinds, name) in (None, "date"):
            cells, date_notes = _convert_dates(cells, attribute.pattern)
            notes += date_notes
            kinds[name] = "date"
        elif attribute.type == "date":
            cells = cells.replace(_OMITTED_DATE, None)
        elif attribute.type == "nominal":
            kinds[name] = "category"
        elif attribute.type == "string":
            max_labels = max(_MIN_LABEL_LIMIT, count_max_levels(cells))
            kinds[name] = "text" if cells.n_unique() > max_labels else "category"
        columns.append(cells)
    if not weights:
        return RawTable(pl.DataFrame(columns), tuple(notes), kinds)
    weight = make_unique_name("weight", names)
    columns.append(pl.Series(weight, [weights.get(line, 1.0) for line in rows], pl.Float64))
    return RawTable(pl.DataFrame(columns), tuple(notes), kinds, ignored=(weight,), weight=weight)


def _read_header(request: ReadRequest, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    """Read the attributes, taking `lines` up to and including `@data`."""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@attribute"):
            attributes.append(_parse_attribute(request, number, line))
        elif line.lower().startswith("@data") and attributes:
            return attributes
    raise request.make_error("it is not valid ARFF, which has @attribute lines and then a @data line")


def _parse_attribute(request: ReadRequest, number: int, line: str) -> _Attribute:
    """Read one `@attribute` line."""
    declaration = _DECLARATION.match(line)
    if declaration is None:
        raise request.make_error(f"the attribute on line {number} has no name")
    written, declared, rest = declaration[1], declaration[2].lower(), declaration[3]
    # A model saved by 0.2.0 knows a name with its escapes still in it.
    name = written[1:-1] if "\\" in written and written[1:-1] in request.kinds else _unquote(written)
    if declared in _NUMERIC:
        return _Attribute(name, "numeric", "0")
    if declared == "string":
        return _Attribute(name, "string", "?")
    if declared == "date":
        pattern = _unquote(_strip_comment(rest, _BEFORE_COMMENT))
        return _Attribute(name, "date", _OMITTED_DATE, pattern=pattern or _DEFAULT_PATTERN)
    if declared == "relational":
        raise request.make_error(
            f"'{name}' is a relational attribute, with a table in each cell. Flatten it in Weka first"
        )
    level_list = _LEVELS.match(rest)
    if declared or level_list is None:
        raise request.make_error(
            f"'{name}', on line {number}, is not numeric, string, date or a list of levels in braces"
        )
    # Weka also separates levels by spaces, but people write {Paris, New York}. A cell may follow either reading.
    fields, words = _split_fields(level_list[1]), _WORD.findall(level_list[1])
    first = words[0] if len(fields) == 1 and words else fields[0]
    return _Attribute(name, "nominal", first, frozenset(map(_unquote, fields + words)))


def _read_rows(
    request: ReadRequest, lines: Iterator[tuple[int, str]], attributes: Sequence[_Attribute]
) -> tuple[dict[int, list[str]], dict[int, float]]:
    """Split each row into cells, which keep their quotes. Return the rows and any weights, by line number."""
    # Where 10% is a level, only a % that starts a word starts a comment.
    has_percent_level = any("%" in level for attribute in attributes for level in attribute.levels)
    before_comment = _BEFORE_SPACED_COMMENT if has_percent_level else _BEFORE_COMMENT
    omitted = [attribute.omitted for attribute in attributes]
    rows, weights = {}, {}
    for number, line in lines:
        line = _strip_comment(line, before_comment)
        if not line:
            continue
        try:
            if line[-1] == "}":  # The row may end with its weight, such as `{0.5}`.
                start = line.rfind("{")
                if start > 0 and (weight := _WEIGHT.fullmatch(line, start)):
                    weights[number] = float(weight[1])
                    line = line[:start].rstrip().removesuffix(",").rstrip()
            rows[number] = (
                _expand_sparse_row(line, omitted) if line.startswith("{") else _split_dense_row(line, len(omitted))
            )
        except (ValueError, IndexError):
            raise request.make_error(f"line {number} is not a row of {counted(len(omitted), 'value')}") from None
        if number in weights and not 0 <= weights[number] < float("inf"):
            raise request.make_error(f"the weight on line {number} is negative or infinite")
    return rows, weights


def _split_dense_row(line: str, width: int) -> list[str]:
    """Split a row at its commas, or else also at its tabs and spaces."""
    cells = _split_fields(line)
    if len(cells) != width:
        cells = _WORD.findall(line)
        if len(cells) != width:
            raise ValueError(line)
    return cells


def _expand_sparse_row(line: str, omitted: list[str]) -> list[str]:
    """Expand a row such as `{0 1.5, 3 yes}`."""
    cells, words = omitted.copy(), _WORD.findall(line[1:-1])
    if not line.endswith("}") or not all(map(str.isdigit, words[::2])):
        raise ValueError(line)
    for index, value in zip(words[::2], words[1::2], strict=True):
        cells[int(index)] = value
    return cells


def _split_fields(text: str) -> list[str]:
    """Split at the commas that are outside quotes."""
    fields = _FIELD.findall("," + text) if "'" in text or '"' in text else text.split(",")
    return list(map(str.strip, fields)) if " " in text or "\t" in text else fields


def _strip_comment(line: str, before_comment: re.Pattern[str]) -> str:
    match = before_comment.match(line) if "%" in line else None
    return match[0].rstrip() if match else line


def _unquote(text: str) -> str:
    """Remove a value's quotes, and replace the escapes between them."""
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    if "\\" not in text:
        return text[1:-1]
    # Java writes a rare character as two escapes, which UTF-16 joins again.
    return _ESCAPE.sub(_decode_escape, text[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _decode_escape(escape: re.Match[str]) -> str:
    """Return the character that an octal, Unicode or one-letter escape stands for."""
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROL_CHARACTERS.get(code, code)


def _convert_column(request: ReadRequest, attribute: _Attribute, written: pl.Series, lines: list[int]) -> pl.Series:
    """Turn one attribute's cells into numbers or strings, and check them against its declaration."""
    cells = written.set(written.is_in(["?", ""]), None)
    if attribute.type == "numeric":
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.count() == cells.count():
            return to_integers_if_whole(numbers)
    cells = pl.Series(cells.name, [text and _unquote(text) for text in cells.to_list()], pl.String)
    if attribute.type == "numeric":
        values = to_integers_if_whole(cells.str.strip_chars().cast(pl.Float64, strict=False))
        is_invalid, expected = values.is_null() & cells.is_not_null(), "a number"
    elif attribute.type == "nominal":
        values = cells
        is_invalid, expected = ~cells.is_in(list(attribute.levels)), "one of its declared levels"
    else:
        values = cells
        is_invalid, expected = (cells == written) & written.str.contains("^['\"]"), "closed by a quote"
    if is_invalid.any():
        row = is_invalid.arg_true()[0]
        raise request.make_error(
            f"on line {lines[row]}, '{cells[row][:MAX_QUOTE_LENGTH]}' in '{cells.name}' is not {expected}"
        )
    return values


def _convert_dates(cells: pl.Series, pattern: str) -> tuple[pl.Series, list[Note]]:
    """Convert strings to dates in UTC by a Java pattern. If it does not fit, they stay strings for type inference."""
    omitted = (cells == _OMITTED_DATE).fill_null(False)
    texts = cells.set(omitted, None)
    dates = _parse_dates(texts, pattern)
    unparsed = texts.count() - dates.count()
    # ISO dates cannot be misread, and files often leave out their times.
    if unparsed and pattern.startswith("yyyy-MM-dd"):
        return cells.set(omitted, "1970-01-01"), []
    if unparsed and not dates.count():
        text = f"The dates in column '{cells.name}' do not fit their pattern, {pattern}, so it was not used."
        return cells.set(omitted, "1970-01-01"), [Note("date-pattern", text)]
    notes = []
    if unparsed:
        count = counted(unparsed, "cell")
        summary = f"Column '{cells.name}' has {count} unlike its date pattern, {pattern}, left as missing"
        row = (texts.is_not_null() & dates.is_null()).arg_true()[0]
        notes.append(
            Note("date-pattern", f"{summary}: see row {row + 1:,} ('{texts[row][:MAX_QUOTE_LENGTH]}').", f"{summary}.")
        )
    if re.search("(?<!y)yy(?!y)", pattern):
        text = f"The years of column '{cells.name}' have two digits, and were read as 1969 to 2068."
        notes.append(Note("two-digit-years", text))
    return dates.to_physical().set(omitted, 0).cast(dates.dtype), notes


def _parse_dates(texts: pl.Series, pattern: str) -> pl.Series:
    """Parse strings by a Java pattern, with null for those that do not fit it."""
    directives = _translate_date_pattern(pattern)
    has_time = any(directive in directives for directive in ("%H", "%I", "%M", "%S", "%#z"))
    if "%#z" in directives:
        texts = texts.str.replace(r"(?:GMT|UTC)([-+])", "$1")
        for zone, offset in _ZONE_OFFSETS.items():
            texts = texts.str.replace(rf"\b{zone}\b", offset)
    for group, default in _DATE_DEFAULTS.items():
        if not any(directive in directives for directive in group.split()):
            directives += f"|{group.split()[0]}"
            texts = texts + f"|{default}"
    try:
        dates = texts.str.to_datetime(directives, time_unit="us", strict=False).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError:  # The pattern contradicts itself.
        dates = texts.clear(len(texts)).cast(pl.Datetime("us"))
    return dates if has_time else dates.cast(pl.Date)


def _translate_date_pattern(pattern: str) -> str:
    """Translate a Java date pattern for strptime. A letter with no directive is kept, so that no date will fit."""
    letters = set(re.sub("'[^']*'", "", pattern))
    directives = dict(_DIRECTIVES)
    # Three common mistakes are forgiven: hh with no AM or PM, yyyy-mm-dd, and YYYY-MM-DD.
    if "a" not in letters:
        directives["h"] = "%H"
    if letters.isdisjoint("MHhks"):
        directives["m"] = "%m"
    if "M" in letters:
        directives["D"] = "%d"

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if part.startswith("'"):
            return part[1:-1].replace("''", "'").replace("%", "%%") or "'"
        if part.startswith(".S"):
            return "%.f"
        if part.startswith("MMM"):
            return "%B"
        return "%y" if part in ("yy", "YY") else directives.get(part[0], part.replace("%", "%%"))

    return re.sub(r"'(?:[^']|'')*+'|\.S+|([A-Za-z])\1*|%", translate, pattern)
