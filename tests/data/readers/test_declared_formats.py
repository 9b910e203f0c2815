"""What a file declares about its columns wins over a guess."""

from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

from rbfstudio.data.notes import public_notes
from rbfstudio.data.readers.arff import read_arff
from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.readers.libsvm import is_libsvm
from rbfstudio.data.readers.orange import is_orange, read_orange
from rbfstudio.data.readers.source import ReadRequest
from rbfstudio.errors import StudioError

FILES = Path(__file__).parent / "files"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.txt").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.txt", **options)

    return read


def read_raw(reader, text):
    return reader(ReadRequest(Path("t"), {}, None, None, None, None, None), text.encode())


def arff(attributes, rows):
    return "@relation r\n" + "".join(f"@attribute {line}\n" for line in attributes) + "@data\n" + rows


def kinds_of(table):
    return [column.kind for column in table.columns]


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("", "2024-01-15T10:30:05", datetime(2024, 1, 15, 10, 30, 5)),
        ("% a comment", "2024-01-15", date(2024, 1, 15)),
        ('"yy-MM-dd" % a comment', "24-01-15", date(2024, 1, 15)),
        ("MM/dd/yyyy", "03/04/2024", date(2024, 3, 4)),
        ("d/M/yyyy", "3/4/2024", date(2024, 4, 3)),
        ("yyyy-dd-MM", "2024-03-04", date(2024, 4, 3)),
        ("yyyy", "1999", date(1999, 1, 1)),
        ("yyyyMM", "199907", date(1999, 7, 1)),
        ("ddMMyy", "010203", date(2003, 2, 1)),
        ("yyyyMMddHH", "2024011510", datetime(2024, 1, 15, 10)),
        ("yyyy-DDD", "2024-060", date(2024, 2, 29)),
        ("dd-MMM-yyyy", "05-JAN-2024", date(2024, 1, 5)),
        ("'MMMM d, yyyy h:mm a'", "March 5, 2024 1:05 PM", datetime(2024, 3, 5, 13, 5)),
        ("\"dd.MM.yyyy 'at' HH:mm:ss.SSS\"", "05.03.2024 at 10:00:01.250", datetime(2024, 3, 5, 10, 0, 1, 250_000)),
        (r"'dd/MM/yyyy\'T\'HH:mmXXX'", "05/03/2024T10:00+05:30", datetime(2024, 3, 5, 4, 30)),
        ("'dd/MM/yyyy HH:mmX'", "05/03/2024 10:00Z", datetime(2024, 3, 5, 10)),
        ("'EEE MMM dd HH:mm:ss zzz yyyy'", "Mon Apr 06 22:19:45 PDT 2009", datetime(2009, 4, 7, 5, 19, 45)),
        ("HH:mm", "10:30", datetime(1970, 1, 1, 10, 30)),
        ("'MM/dd/yyyy hh:mm'", "03/04/2024 15:30", datetime(2024, 3, 4, 15, 30)),
        ("yyyy-mm-dd", "2024-03-04", date(2024, 3, 4)),
        ("YYYY-MM-DD", "2024-03-04", date(2024, 3, 4)),
    ],
)
def test_arff_dates_follow_their_pattern(read, pattern, cell, expected):
    table = read(arff([f"day date {pattern}", "y real"], f"'{cell}',1\n?,2\n"))
    assert table.frame["day"].to_list() == [expected, None]
    assert kinds_of(table)[0] == "date"


def test_an_arff_date_unlike_its_pattern_is_missing_and_is_not_passed_on(read):
    table = read(arff(["day date yy-MM-dd"], "24-01-15\n24-02-30\n"))
    assert table.frame["day"].to_list() == [date(2024, 1, 15), None]
    assert "24-02-30" in table.notes[0]
    assert "1 cell" in public_notes(table.notes)[0] and "24-02-30" not in public_notes(table.notes)[0]


def test_an_arff_pattern_that_fits_no_date_is_not_used(read):
    table = read(arff(["day date 'yyyy ww'"], "2024-01-15\n"))
    assert table.frame["day"].to_list() == [date(2024, 1, 15)]
    assert "do not fit their pattern" in table.notes[0]


def test_arff_years_stay_numbers_for_a_model_that_learned_them_so(read):
    assert read(arff(["year date yyyy"], "1999\n"), kinds={"year": "number"}).frame.rows() == [(1999,)]


def test_arff_weights_become_a_column_that_is_not_the_target(read):
    text = arff(["weight real", "c {p,q}"], "1,p,{5}\n2,q\n3 q {0.5} % note\n{0 4}, {2}\n{1 q} { 3 }\n")
    table = read(text)
    assert table.frame.rows() == [(1, "p", 5), (2, "q", 1), (3, "q", 0.5), (4, "p", 2), (0, "q", 3)]
    assert (read_raw(read_arff, text).weight, table.names("target")) == ("weight_2", ["c"])
    assert read_raw(read_arff, arff(["x real"], "1\n")).weight is None


@pytest.mark.parametrize(
    "row", ["1.5\t'a, b'\tp", "1.5 'a, b'  p", '1.5 ,\t"a, b" p', "1.5,'a, b',p% it's, so", "'1.5','a, b','p',"]
)
def test_arff_separators_and_comments(read, row):
    assert read(arff(["x real", "s string", "c {p q}"], row)).frame.rows() == [(1.5, "a, b", "p")]


def test_arff_quotes_and_escapes(read):
    cells = {r"'it\'s'": "it's", r"'5\% \\ a\tb'": "5% \\ a\tb", r"'caf\u00e9'": "café", "'a % {2}'": "a % {2}"}
    cells |= {"O'Brien": "O'Brien", "'?'": "?", "?": None, r"'\ud83d\ude00'": "😀"}
    text = arff([r"'Al\'s \%' string"], "\n".join(cells))
    assert read_raw(read_arff, text).frame.to_dict(as_series=False) == {"Al's %": list(cells.values())}


def test_arff_levels_may_hold_spaces_and_percent_signs(read):
    levels = ",".join(f"s{i}" for i in range(200))
    table = read(arff([f"city {{{levels}, New York}}", "cut {10%,'}'} % {a}"], "New York,10% % note\ns1,'}'\n"))
    assert table.frame.rows() == [("New York", "10%"), ("s1", "}")]


def test_arff_strings_are_not_numbers(read):
    table = read(arff(["zip string", "code string", "y real"], "".join(f"{i % 3},{i}.50,{i}\n" for i in range(80))))
    assert kinds_of(table) == ["category", "text", "number"]
    assert table.frame.row(1) == ("1", "1.50", 1)


def test_what_a_sparse_arff_row_leaves_out(read):
    table = read(arff(["x real", "c {'p q',r}", "s string", "d date yyyy"], "{}\n{0 ?,1 r,2 'a,{b}',3 2001}\n"))
    assert table.frame.rows() == [(0, "p q", None, date(1970, 1, 1)), (None, "r", "a,{b}", date(2001, 1, 1))]


@pytest.mark.parametrize(
    ("attribute", "row", "cause"),
    [
        ("bag relational", "1", "'bag' is a relational attribute"),
        ("c {" + "a b," * 5000, "a", "'c', on line 2"),
        ("c colour", "a", "'c', on line 2"),
        ("c {a,b}", "z", "line 4, 'z' in 'c' is not one of its declared levels"),
        ("x real", "abc", "line 4, 'abc' in 'x' is not a number"),
        ("s string", "'abc", "line 4.* not closed by a quote"),
        ("x real", "1,2", "line 4 is not a row of 1 value"),
        ("x real", "{1 2}", "line 4"),
        ("x real", "{-1 2}", "line 4"),
        ("x real", "1,{-2}", "weight on line 4"),
        ("x real", "", "no rows"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_arff_is_refused_with_its_cause(read, attribute, row, cause):
    with pytest.raises(StudioError, match=cause):
        read(arff([attribute], row))


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("a\tb\n0 1\tlow very\\ high\nclass\n", "a"),
        ("a\tb\n0 1\tlow very\\ high\n\n", "b"),
        ("a\tb\nd\td\nc\t\n", "a"),
        ("a\tb\ndiscrete\tdiscrete\n", "b"),
        ("cD#a\tb\n", "a"),
        ("D#a\tD#b\n", "b"),
    ],
)
@pytest.mark.parametrize("separator", "\t,")
def test_orange_categories_alone(read, header, target, separator):
    table = read((header + "0\tlow\n1\tvery high\n" * 3).replace("\t", separator))
    assert table.frame.to_dict(as_series=False) == {"a": ["0", "1"] * 3, "b": ["low", "very high"] * 3}
    assert table.names("target") == [target]


def test_orange_file_of_one_column(read):
    assert read("a\nd\nclass\n1\n2\n").frame.rows() == [("1",), ("2",)]
    assert read("a\nc\n\n1\n2\n").frame.rows() == [(1,), (2,)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-01-31", "2024-02"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (
            ["2024-01-31 10:00:00+0530", "2024-01-31T10:00:00Z"],
            [datetime(2024, 1, 31, 4, 30), datetime(2024, 1, 31, 10)],
        ),
        (["10:30", "23:59:01"], [datetime(1970, 1, 1, 10, 30), datetime(1970, 1, 1, 23, 59, 1)]),
        (["1706695200", "45000.5"], [datetime(2024, 1, 31, 10), datetime(1970, 1, 1, 12, 30, 0, 500_000)]),
        (["1999", "2024"], [date(1999, 1, 1), date(2024, 1, 1)]),
        (["20240131", "19991201"], [date(2024, 1, 31), date(1999, 12, 1)]),
        (["20240131T103000", "20240131103001"], [datetime(2024, 1, 31, 10, 30), datetime(2024, 1, 31, 10, 30, 1)]),
    ],
)
def test_orange_times(read, cells, expected):
    table = read("when\ty\nt\tc\n\tclass\n" + "".join(f"{cell}\t1\n" for cell in [*cells, "?"]))
    assert table.frame["when"].to_list() == [*expected, None]


@pytest.mark.parametrize("header", ["x\ty\tname\tn\nc\tc\ts\tc\n\t\tmeta\tweight\n", "C#x\ty\tmS#name\tw#n\n"])
def test_orange_flags(read, header):
    text = header + "1.5\t2.5\tAl\t1\n3.5\t0.5\tBo\t4\n"
    assert read_raw(read_orange, text).weight == "n"
    assert (read(text).names("input"), read(text).names("target")) == (["x"], ["y"])


def test_orange_prefixes_stay_for_a_model_that_learned_them(read):
    assert read("C#x\tcD#y\n1\ta\n", kinds={"C#x": "number"}).frame.columns == ["C#x", "cD#y"]


def test_orange_marks_for_missing():
    text = "a\tb\tc\nd\td\tNA other\n\n" + "yes\tEU\tother\nNA\tNA\tNA\n~\t?\t?\n"
    assert read_raw(read_orange, text).frame.rows()[1:] == [(None, "NA", "NA"), (None, None, None)]


@pytest.mark.parametrize(
    "text",
    [
        "name\tcity\nAl Li\tNew York\n\nBo Wu\tSan Jose\n",
        "name\tsex\nAl Li\tn\n\tm\nBo Wu\tw\n",
        "cap\tstem\nn\ts\nw\tc\nn\tc\nw\ts\n",
        "grade\nd\nc\na\nd\n",
        "time\tmass\ns\tt\n1\t2\n3\t4\n",
        "Plant report\t\n\t\nweight\tclass\n1\ta\n",
        "x y\n1 2\n\n3 4\n",
        "C#\tC# years\tC#Developer\tS#1\tS#2\n1\t2\t3\t4\t5\n",
    ],
)
def test_ordinary_text_is_not_taken_for_orange(text):
    assert not is_orange(text.encode())


@pytest.mark.parametrize(
    ("text", "x1"),
    [
        ("1 1:25 2:40\n0 1:31 2:12\n", [25, 31]),
        ("2.5 2:40 7:15\n3.5 1:31\n", [0, 31]),
        ("+1 1:25\n-1 1:31\n", [25, 31]),
    ],
)
def test_libsvm_with_whole_numbers(read, text, x1):
    assert read(text).frame["x1"].to_list() == x1


@pytest.mark.parametrize("text", ["7 10:30\n8 11:45\n", "7 9:15 17:30\n8 9:20 17:45\n", "7 1:05 2:30\n8 1:10 2:15\n"])
def test_numbers_and_times_are_not_libsvm(read, text):
    assert read(text).frame.row(-1)[:2] == (8, text.splitlines()[1].split()[1])


def test_the_suffix_decides_what_could_be_libsvm_or_times():
    assert is_libsvm(b"7 10:30\n8 11:45\n", ".svm") and not is_libsvm(b"7 10:30\n8 11:45\n", ".txt")


def test_parquet_categories_of_digits(tmp_path):
    codes = ["101", "205", "101"]
    columns = {"a": pl.Series(codes, dtype=pl.Categorical), "b": pl.Series(codes, dtype=pl.Enum(["101", "205"]))}
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (kinds_of(table), table.frame["a"].to_list()) == (["category", "category"], codes)


def test_parquet_from_pandas():
    """pandas and pyarrow saved the file, from a table written for this test."""
    table = read_table(FILES / "pandas.parquet")
    assert table.frame.to_dict(as_series=False) == {
        "india": [datetime(2024, 1, 31, 4, 30, tzinfo=UTC), None, datetime(2024, 6, 1, 18, 45, tzinfo=UTC)],
        "+00:30": [1.5, 2.5, 4],
        "shop": [101, None, 205],
        "quarter": [date(2024, 1, 1), None, date(1960, 1, 1)],
        "band": ["(0.0, 1.5]", None, "(1.5, 3.0]"],
        "wait": [3600, None, 108_000],
    }
    assert kinds_of(table) == ["date", "number", "category", "date", "category", "number"]


def test_parquet_periods_stay_counts_for_a_model_that_learned_them_so():
    assert read_table(FILES / "pandas.parquet", kinds={"quarter": "number"}).frame["quarter"][0] == 219


def test_matlab_objects_are_skipped_by_name():
    """The mat-io package saved the file: matrices beside a string, a table, and strings in a struct and in cells."""
    table = read_table(FILES / "objects.mat")
    assert table.frame.to_dicts()[1] == {"X1": 2, "X2": 3, "dose": 0.5, "y": 1}
    notes = " ".join(public_notes(table.notes))
    assert "'tags'" in notes and "only MATLAB can read: 'note', 'runs' and 'unit'" in notes
