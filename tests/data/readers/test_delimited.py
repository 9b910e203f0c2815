"""A text file as people save it gives the same table as a clean one, or a message that names the cause."""

import io
import subprocess
import sys
from datetime import date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rbfstudio.data.readers.formats import read_table
from rbfstudio.errors import StudioError

HEADER = "city,size,count,grade"
ROWS = ["Zürich,1234.5,3,a", "Oslo,-0.25,1200,b", "Oslo,12.75,7,a", "Málaga,8.5,12,b", "Zürich,0.5,5,a"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


@pytest.fixture(params=[1, 60], ids=["short", "long"])
def clean(request):
    """A long file goes through polars, and a short one does not."""
    return "\n".join([HEADER, *ROWS * request.param, ""])


def european(text):
    return text.replace(",", ";").replace(".", ",")


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def under_header(line):
    return lambda text: text.replace("\n", f"\n{line}\n", 1)


def near_end(lines):
    return lambda text: text.removesuffix(ROWS[-1] + "\n") + f"{lines}\n{ROWS[-1]}\n"


SPELLINGS = {
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "spaces": lambda t: t.replace(",", " "),
    "aligned": each_line(lambda line: "".join(f"{cell:>10}" for cell in line.split(","))),
    "spaces and a tab": each_line(lambda line: line.replace(",", "   ", 2).replace(",", "\t")),
    "padded": lambda t: t.replace(",", " , "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and padded": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "single quotes": each_line(lambda line: "'" + line.replace(",", "','") + "'"),
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator below the header": lambda t: t.replace("\n", ",\n").replace(",\n", "\n", 1),
    "decimal commas": european,
    "aligned decimal commas": lambda t: european(t).replace(";", "   "),
    "thousands commas": lambda t: t.replace("1234.5", '"1,234.5"'),
    "thousands points": lambda t: european(t).replace("1234", "1.234"),
    "thousands spaces": lambda t: european(t).replace("1234", "1\xa0234").replace("1200", "1 200"),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty lines at the end": lambda t: t + "\n,,,\n\n",
    "separate accents": lambda t: t.replace("ü", "u\u0308", 1),
    "nul padding": lambda t: t.replace("Oslo", "Oslo\0", 1),
    "commented header": lambda t: "# " + t,
    "commented aligned header": lambda t: "# " + t.replace(",", " "),
    **{name: lambda t, name=name: t.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}
EXTRAS = {
    "title": (lambda t: "Sales by city\n\n" + t, "line 1 ('Sales by city')"),
    "padded title": (lambda t: "Sales,,,\n,,,\n" + t, "line 1 ('Sales')"),
    "title over aligned text": (lambda t: "Sales in all of the cities\n" + t.replace(",", "  "), "line 1 ('Sales in"),
    "export details": (lambda t: "Exported:,2024-01-31\nRows,5\n\n" + t, "line 2 ('Rows 5')"),
    "comments": (lambda t: "# one, two, three, four\n# five\n" + t, "line 2 ('# five')"),
    "separator line": (lambda t: "sep=;\n" + european(t), "sep="),
    "group names": (lambda t: "Where,What,What,What\n" + t, "line 1 ('Where"),
    "units": (under_header(",km,,"), "line 2 ('km')"),
    "no units": (under_header("-,-,-,-"), "line 2"),
    "rule": (under_header("----,----,----,----"), "line 2"),
    "empty row": (near_end(""), "1 empty row"),
    "row of spaces": (near_end("   "), "1 empty row"),
    "repeated header": (near_end(HEADER), "('city size count grade')"),
    "second title and header": (near_end(f",,,\nNorth,,,\n{HEADER}"), "('North')"),
    "comment among the rows": (near_end("# checked"), "('# checked')"),
    "long row": (near_end("Oslo,1,5,,b"), "more than 4 fields"),
    "footer": (lambda t: t + "\nSource: the census, 2020\n", "('Source"),
    "padded footer": (lambda t: t + "All figures are provisional,,,\n", "('All figures"),
    "total": (lambda t: t + "Total,1256.0,1227,\n", "('Total"),
    "code fence": (lambda t: f"```csv\n{t}```\n", "('```')"),
}


def test_a_clean_file_is_read_as_polars_reads_it(read, clean):
    table = read(clean)
    assert_frame_equal(table.frame, pl.read_csv(clean.encode()))
    assert (table.name, table.notes, table.names("target")) == ("t.csv", (), ["grade"])


@pytest.mark.parametrize("name", SPELLINGS)
def test_another_spelling_gives_the_same_table(read, clean, name):
    table = read(SPELLINGS[name](clean))
    assert_frame_equal(table.frame, pl.read_csv(clean.encode()))
    assert [note for note in table.notes if "read as cp1252" not in note and note.code != "comment-names"] == []


@pytest.mark.parametrize("name", EXTRAS)
def test_what_is_not_data_is_skipped_and_reported(read, clean, name):
    change, note = EXTRAS[name]
    table = read(change(clean))
    assert_frame_equal(table.frame, pl.read_csv(clean.encode()))
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("1.5,2,a\n2.5,3,b\n", ["column 1", "column 2", "column 3"], (1.5, 2, "a")),
        ("?,2,a\n2.5,3,b\n", ["column 1", "column 2", "column 3"], (None, 2, "a")),
        ("My data\n1,2,3\n4,5,7\n", ["column 1", "column 2", "column 3"], (1, 2, 3)),
        ("p,x\ne,x\np,y\n", ["column 1", "column 2"], ("p", "x")),
        ("cap,odour\ne,x\np,y\n", ["cap", "odour"], ("e", "x")),
        ("a,a,,A\n1,2,3,4\n", ["a", "a (2)", "column 3", "A"], (1, 2, 3, 4)),
        ("x,y\nr1,1.5,2\nr2,2.5,3\n", ["column 1", "x", "y"], ("r1", 1.5, 2)),
        ('"x" "y"\n"1" 1.5 2\n"2" 2.5 3\n', ["column 1", "x", "y"], (1, 1.5, 2)),
        ("x,y\n1.5,2,a\n2.5,3,a\n", ["x", "y", "column 3"], (1.5, 2, "a")),
        ("land,2019,2020\nPeru,5,6\nChad,7,9\n", ["land", "2019", "2020"], ("Peru", 5, 6)),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.9,0.3\n", ["0", "1", "2"], (0.5, 0.1, 0.7)),
        ('"flow\n(l/s)",y\n1,2\n', ["flow (l/s)", "y"], (1, 2)),
        ("#,Na,y\n1,2,3\n", ["#", "Na", "y"], (1, 2, 3)),
        ("leaf size\n1,5\n2,5\n", ["leaf size"], (1.5,)),
        ("1,,3\n4,,6\n", ["column 1", "column 2", "column 3"], (1, None, 3)),
        ("Left,,Right,\nx,y,x,y\n1,2,3,5\n", ["x", "y", "x (2)", "y (2)"], (1, 2, 3, 5)),
        ("city\nNew York\nOslo\nLos Angeles\n", ["city"], ("New York",)),
        ("1.5\n2.5\n", ["column 1"], (1.5,)),
        ("when,x\n2024-01-31,2\n", ["when", "x"], (date(2024, 1, 31), 2)),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 5 |\n", ["a", "b"], (1, 2)),
        ("leaf size  home town\n1.5        New York\n2.5        Oslo\n", ["leaf size", "home town"], (1.5, "New York")),
        ("a    b    c\n1         3\n4    5    6\n7    8    9\n", ["a", "b", "c"], (1, None, 3)),
        ('1  2\t"a b"\n3  4\t"c d e"\n', ["column 1", "column 2", "column 3"], (1, 2, "a b")),
        ("a\tb\n1\t\t2\n3\t4\n5\t6\n", ["a", "b"], (1, 2)),
        ('a,b\n"say ""hi"", then\ngo",1\nx,2\n', ["a", "b"], ('say "hi", then\ngo', 1)),
        ('a,b\n"say \\"hi\\" now",1\nx,2\n', ["a", "b"], ('say "hi" now', 1)),
        ('a,b\n5" disk,1\nx,2\n', ["a", "b"], ('5" disk', 1)),
        ("7 10:30\n8 11:45\n", ["column 1", "column 2"], (7, "10:30")),
        ("2024-01-31 10:30:00,2\n", ["column 1", "column 2"], (datetime(2024, 1, 31, 10, 30), 2)),
        ("who;x\nLee, Ann;1,5\nLi, Bo;2,5\n", ["who", "x"], ("Lee, Ann", 1.5)),
        ("who\tx\nLee, Ann\t1,5\nLi, Bo\t2,5\n", ["who", "x"], ("Lee, Ann", 1.5)),
        ("a,\tb\n1,\t2\n", ["a", "b"], (1, 2)),
    ],
)
def test_names_and_first_row(read, text, names, first):
    frame = read(text).frame
    assert (frame.columns, frame.row(0)) == (names, first)


@pytest.mark.parametrize("row", ["Oslo,,,", ",,,b", "Oslo,?,NA,b", "Oslo,,7,"])
def test_a_row_with_missing_values_is_still_data(read, clean, row):
    for text in (under_header(row)(clean), near_end(row)(clean), clean + row):
        assert len(read(text)) == clean.count("\n")


def test_a_short_row_is_filled_and_reported(read, clean):
    table = read(clean + "Oslo,1.5")
    assert table.frame.row(-1) == ("Oslo", 1.5, None, None)
    assert f"line {len(table) + 1}:" in table.notes[0]


def test_lines_are_counted_past_a_cell_with_a_line_break(read, clean):
    text = near_end(HEADER)(clean.replace("Oslo", '"Os\nlo"', 1))
    assert f"line {len(text.splitlines()) - 1} " in read(text).notes[0]


def test_cells_of_another_type_late_in_a_file_are_not_misread(read):
    table = read("a,b,c,d\n" + "1,1,1.5,x\n2,2,2.5,y\n" * 300 + "007,2.5,oops,é\n")
    assert table.frame.row(-1) == ("007", 2.5, None, "é")
    assert "row 601 ('oops')" in table.notes[0]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("café", "cp1252"), ("Größe", "cp1252"), ("5 °C", "cp1252"), ("Москва и Казань", "cp1251"), ("東京です", "cp932")],
)
@pytest.mark.parametrize("rows", [1, 30_000])
def test_one_word_outside_ascii(read, word, encoding, rows):
    text = "name,y\n" + "plain,1\n" * rows + f"{word},2\n"
    assert read(text.encode(encoding)).frame["name"][-1] == word


@pytest.mark.parametrize(
    ("text", "options", "value", "doubted"),
    [
        ('a,b\n"1,500",2\n', {}, 1500, True),
        ("a;b\n1,500;2\n", {}, 1.5, True),
        ("a;b\n1.500;2,5\n", {}, 1500, True),
        ("a,b\n1.500,2\n", {}, 1.5, False),
        ("a;b\n1.500;2.5\n", {}, 1.5, False),
        ("a;b\n1.500;2\n", {}, 1.5, True),
        ("a;b\n1.500;2\n980;3\n", {}, 1500, True),
        ("a;b\n1,500;2\n2,5;3\n", {}, 1.5, False),
        ("a;b\n1,500;2\n", {"decimal": "."}, 1500, False),
        ("a;b\n1.500;2\n", {"decimal": ","}, 1500, False),
    ],
)
def test_a_number_that_reads_two_ways(read, text, options, value, doubted):
    table = read(text, **options)
    assert table.frame["a"][0] == value
    assert any("decimal mark" in note for note in table.notes) == doubted


def test_options_override_detection(read):
    assert read("1,2\n3,4\n", header=1).frame.columns == ["1", "2"]
    assert read("a,b\nc,d\ne,f\n", header=0).frame.height == 3
    assert read("a,b\nc,d\n1,2\n", header=2).frame.columns == ["c", "d"]
    assert read("a:b\n1:2\n", separator=":").frame.row(0) == (1, 2)
    assert read("a,b\tc\n1,2\t3\n", separator="tab").frame.columns == ["a,b", "c"]
    assert read("a,b\nΩ,1\n".encode("cp1253"), encoding="cp1253").frame["a"][0] == "Ω"


def test_a_new_file_is_read_with_a_models_kinds(read):
    kinds = {"Code": "category", "Region": "category", "Size": "number"}
    table = read("size, REGION ,code,zip,serial\n?,NA,7,01234,12345678901234567890\n", kinds=kinds)
    assert table.frame.row(0) == (None, "NA", "7", "01234", "12345678901234567890")
    assert [column.kind for column in table.columns[:3]] == ["number", "category", "category"]
    assert read("a,b\na,b2\n", kinds={"a": "category", "b": "category"}).frame.rows() == [("a", "b2")]


def test_a_forced_number_column_reports_what_it_cannot_read(read):
    table = read("x,y\nlow,1\nhigh,2\n3,3\n", kinds={"x": "number"})
    assert table.frame["x"].to_list() == [None, None, 3]
    assert "row 1 ('low') and row 2 ('high')" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (" \n\n", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ('a,b\n1,"x\n2,y\n3,z\n', {}, "line 2 has an unclosed quote"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", {}, "header on line 1 has 2 fields"),
        ("x,y\n" + "1,2\n" * 6 + "1,5,2\n" * 4, {}, "more than 2 fields"),
        ('[{"a": 1}]', {}, "JSON"),
        ("<html><table></table></html>", {}, "HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not text"),
        ("x,y\nlow,1\n", {"kinds": {"x": "number"}}, "Column 'x' of t.csv should hold numbers"),
        ("a,b\n1,2\n", {"header": 9}, "line 9"),
        ("a,b\n1,2\n", {"decimal": ";"}, "decimal mark"),
        ("a,b\n1,2\n", {"separator": "ab"}, "one plain character"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "no encoding named"),
        (b"a,b\n\xe9,2\n", {"encoding": "utf-8"}, "not all utf-8"),
    ],
)
def test_a_refusal_names_the_cause(read, content, options, cause):
    with pytest.raises(StudioError, match=cause):
        read(content, **options)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(StudioError, match=r"gone\.csv: no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(StudioError, match="folder"):
        read_table(tmp_path)


def test_importing_the_readers_loads_no_format_library():
    code = "import sys, rbfstudio.data.readers.formats, rbfstudio.data.writers.tables; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"chardet", "clevercsv", "python_calamine", "scipy", "xlsxwriter"}.intersection(loaded)


@pytest.mark.parametrize("names", ["año;tamaño", "crème;prix à la pièce", "Größe;Länge", "T °C;µm", "m²;½", "€;Âge"])
def test_a_few_accents_above_many_numbers_are_western(read, names):
    table = read((names + "\n" + "1,5;2\n2,5;7\n" * 30).encode("cp1252"))
    assert table.frame.columns == names.split(";")
    assert "read as cp1252" in table.notes[0]


def test_a_paste_reads_like_a_file():
    assert read_table(io.StringIO("a\tb\r\n1,5\té\r\n2\tx\r\n")).frame.rows() == [(1.5, "é"), (2, "x")]


def test_names_that_are_numbers_beside_a_class_are_a_header(read):
    assert read("400,410,class\n" + "0.1,0.7,a\n0.3,0.2,b\n" * 4).frame.columns == ["400", "410", "class"]


def test_ditto_marks_are_named(read):
    with pytest.raises(StudioError, match="ditto"):
        read("site,v\n" + 'A,0.5\n",1.5\n",2.5\n' * 7)


def test_accounts_months_and_weekdays(read):
    table = read("sum;month;day\n$(5.00);Jan-24;Mon Jan 1 2024\n€3.50;Feb-24;Tue Jan 2 2024\n")
    assert [str(cell) for cell in table.frame.row(0)] == ["-5.0", "2024-01-01", "2024-01-01"]
    assert "mixes the currencies" in table.notes[0]
