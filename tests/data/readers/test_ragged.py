import io

import pytest

from rbfstudio.data.readers.delimited import reader
from rbfstudio.data.readers.formats import read_table

IRREGULAR_LINES = [
    "",
    "7|8",
    "1|2|3|4|5",
    "# a remark",
    "x|y|site",
    " 5| 6.5| c ",
    "9|1.5|it's",
    "3||a",
    "4|2|a|",
    "\x1c",
]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_a_long_ragged_file_is_read_as_it_would_be_row_by_row(monkeypatch, separator, end):
    lines = ["A title", "x|y|site", *(f"{i}|{i / 4}|{'ab'[i % 2]}" for i in range(400))]
    for i, line in enumerate(IRREGULAR_LINES):
        lines.insert(150 + 20 * i, line)
    text = end.join(lines).replace("|", separator)
    fast = read_table(io.StringIO(text))

    def row_by_row(request, data, dialect, _head, layout):
        rows = reader.parse_rows(request, reader.split_lines(data), dialect)
        return reader.build_body(request, rows, layout, dialect.separator)

    monkeypatch.setattr(reader, "_parse_irregular_body", row_by_row)
    slow = read_table(io.StringIO(text))
    assert (fast.frame.rows(), fast.notes) == (slow.frame.rows(), slow.notes)
    assert fast.frame.row(-1) == (399, 99.75, "b")
    assert "line 191 ('1 2 3 4 5')" in " ".join(fast.notes)
