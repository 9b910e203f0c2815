"""Workbooks, Parquet, ARFF, Orange, LIBSVM and MATLAB files, and the limits of size."""

import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from xlsxwriter import Workbook

from rbfstudio.data.readers import limits
from rbfstudio.data.readers.formats import read_table
from rbfstudio.errors import StudioError

ROWS = [["x", "y"], [1.5, "a"], [2.5, "b"]]


def workbook(path, **sheets):
    with Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def opendocument(path, rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{table}</office:body></office:document-content>",
        )
    return path


def text_file(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def matlab(path, **variables):
    scipy.io.savemat(path / "t.mat", variables)
    return read_table(path / "t.mat")


def test_a_sheet_is_understood_as_a_text_file_is(tmp_path):
    rows = [
        [],
        [None, "Trial 4"],
        [None, "day", "dose", "code", "n", "ok"],
        [None, date(2024, 1, 31), 1.5e-11, "007", 1, True],
        [None, date(2024, 2, 1), "n/a", "012", 2, False],
        [],
        [None, datetime(2024, 2, 2, 10, 30), 1.234, "007", "3", True],
        [None, "Total", 1.234, None, 6],
    ]
    table = read_table(workbook(tmp_path / "t.xlsx", Data=rows))
    assert table.frame.to_dict(as_series=False) == {
        "day": [datetime(2024, 1, 31), datetime(2024, 2, 1), datetime(2024, 2, 2, 10, 30)],
        "dose": [1.5e-11, None, 1.234],
        "code": ["007", "012", "007"],
        "n": [1, 2, 3],
        "ok": [True, False, True],
    }
    assert table.frame["n"].dtype == pl.Int64
    assert all(line in " ".join(table.notes) for line in ("line 2 ('Trial 4')", "line 6", "line 8 ('Total"))


def test_a_decimal_mark_changes_only_numbers_typed_as_text(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["x"], [1.234], ["1.234"]])
    assert read_table(path, decimal=",").frame["x"].to_list() == [1.234, 1234]
    path = workbook(tmp_path / "t.xlsx", Data=[["x", "y"], [1.234, "2,5"], ["1.234", 3]])
    assert read_table(path).frame.rows() == [(1.234, 2.5), (1234, 3)]


def test_the_first_sheet_with_a_table_is_read_unless_another_is_asked_for(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Empty=[], Cover=[["Read me"]], Data=ROWS, More=[["p", "q"], [1, 2]])
    table = read_table(path)
    assert table.frame.columns == ["x", "y"]
    assert table.notes == ("Read the sheet 'Data', and not 'Cover' and 'More'.",)
    assert read_table(path, sheet="more").frame.columns == read_table(path, sheet=4).frame.columns == ["p", "q"]
    with pytest.raises(StudioError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dato")


def test_opendocument(tmp_path):
    name = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in (name("x") + name("y"), number(1.5) * 2))
    assert read_table(opendocument(tmp_path / "t.ods", rows)).frame.to_dicts() == [{"x": 1.5, "y": 1.5}]


def test_the_content_decides_the_format(tmp_path):
    assert read_table(workbook(tmp_path / "book.csv", Data=ROWS)).frame.rows() == [(1.5, "a"), (2.5, "b")]
    assert read_table(text_file(tmp_path / "text.xls", "x\ty\n1\t2\n")).frame.rows() == [(1, 2)]


def test_parquet(tmp_path):
    frame = pl.DataFrame({"x": [1.5, float("nan"), 2.0], "y": ["a", "b", "a"], "__index_level_0__": [4, 9, 2]})
    frame.write_parquet(tmp_path / "t[1].parquet")
    table = read_table(tmp_path / "t[1].parquet")
    assert table.frame["x"].to_list() == [1.5, None, 2.0]
    assert (table.names("target"), table.names("ignored")) == (["y"], ["__index_level_0__"])


ARFF = """% A comment
@RELATION my data
@attribute 'leaf size'\tREAL [0, 9]
@attribute n integer
@attribute day date "yyyy-MM-dd"
@attribute kind{0,1, 'né 2'} % Another
@data
1.5, 2, 2024-01-31, 1
?,2.5,?,'né 2'
{0 3, 2 2024-02-01}
"""


def test_arff(tmp_path):
    table = read_table(text_file(tmp_path / "t.arff", ARFF))
    assert table.frame.columns == ["leaf size", "n", "day", "kind"]
    assert table.frame.rows() == [
        (1.5, 2, date(2024, 1, 31), "1"),
        (None, 2.5, None, "né 2"),
        (3, 0, date(2024, 2, 1), "0"),
    ]
    with pytest.raises(StudioError, match="line 11"):
        read_table(text_file(tmp_path / "t.arff", ARFF + "5%,2\n"))


def test_orange(tmp_path):
    text = "y\tx\tname\tcolour\nd\tc\ts\tred dark\\ blue\nclass\t\tmeta\n"
    text += "0\t1.5\tAl\tred\n1\t?\tBo\t?\n1\t2\tCy\tdark blue\n"
    table = read_table(text_file(tmp_path / "t.tab", text))
    assert table.frame.rows() == [("0", 1.5, "Al", "red"), ("1", None, "Bo", None), ("1", 2, "Cy", "dark blue")]
    assert [column.role for column in table.columns] == ["target", "input", "ignored", "input"]


def test_libsvm(tmp_path):
    path = text_file(tmp_path / "t", "+1 1:0.5 3:2 # first\n-1 qid:4 2:-1\n\n+1\n")
    table = read_table(path)
    assert table.frame.rows() == [(1, 0.5, 0, 2), (-1, 0, -1, 0), (1, 0, 0, 0)]
    assert (table.names("target"), table.task) == (["label"], "classification")
    assert read_table(path, kinds={"x4": "number"}).frame["x4"].to_list() == [0, 0, 0]
    with pytest.raises(StudioError, match="line 7"):
        read_table(text_file(path, "1 1:0.5\n" * 6 + "1 2:x\n"))


def test_matlab_variables_stand_side_by_side(tmp_path):
    x = np.arange(8).reshape(4, 2) / 2
    table = matlab(tmp_path, y=[0, 1, 1, 0], X=scipy.sparse.csc_array(x), note="hello", other=np.ones((3, 3)))
    assert table.frame.to_dicts()[1] == {"X1": 1, "X2": 1.5, "y": 1}
    assert table.names("target") == ["y"]
    assert "'note' and 'other'" in table.notes[0]


def test_matlab_samples_in_columns_with_a_row_for_each_class(tmp_path):
    table = matlab(tmp_path, leafInputs=np.arange(8).reshape(2, 4), leafTargets=np.eye(3)[:, [0, 2, 1, 2]])
    assert table.frame.rows() == [(0, 4, "1"), (1, 5, "3"), (2, 6, "2"), (3, 7, "3")]
    assert table.task == "classification"


def test_matlab_struct_with_a_cell_array_of_labels(tmp_path):
    table = matlab(tmp_path, data={"size": [1.5, 2.5, 3.5], "species": np.array(["a", "bb", "a"], object)})
    assert table.frame.rows() == [(1.5, "a"), (2.5, "bb"), (3.5, "a")]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "mat"])
def test_a_file_cut_short_is_named_as_damaged(tmp_path, suffix):
    workbook(tmp_path / "t.xlsx", Data=ROWS)
    pl.DataFrame({"x": range(99)}).write_parquet(tmp_path / "t.parquet")
    matlab(tmp_path, x=np.ones((9, 2)))
    path = tmp_path / f"t.{suffix}"
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(StudioError, match=rf"t\.{suffix}: .*damaged"):
        read_table(path)


def test_a_zip_that_inflates_too_far_is_refused_whatever_it_declares(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INFLATED_BYTES", 100_000)
    for declared, cause in ((200_000, "unpacks to"), (10, "damaged")):
        path = workbook(tmp_path / "t.xlsx", Data=ROWS)
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/sharedStrings2.xml", b" " * 200_000)
            archive.filelist[-1].file_size = declared
        with pytest.raises(StudioError, match=cause):
            read_table(path)


def test_a_small_file_that_spans_too_many_cells_is_refused(tmp_path):
    with Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    opendocument(tmp_path / "t.ods", f'<table:table-row table:number-rows-repeated="999999">{cell}</table:table-row>')
    text_file(tmp_path / "ragged.csv", ("1," * 999 + "\n") * 300 + "1\n" * 300_000)
    text_file(tmp_path / "t.svm", "1 999999999:0.5\n")
    text_file(tmp_path / "t.csv", "1," * 20_001)
    scipy.io.savemat(tmp_path / "t.mat", {"x": scipy.sparse.csc_array((10**6, 10**3))})
    for path in tmp_path.iterdir():
        with pytest.raises(StudioError, match="the limit is"):
            read_table(path)


def test_too_large_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5)
    with pytest.raises(StudioError, match="the limit is"):
        read_table(text_file(tmp_path / "t.csv", "a,b\n1,2\n"))


def test_a_zip_with_a_garbled_name_is_named_as_damaged(tmp_path):
    path = tmp_path / "t.xlsx"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("é.xml", "")
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xfd\xfd"))
    with pytest.raises(StudioError, match="damaged"):
        read_table(path)


def test_the_old_excel_format():
    """LibreOffice saved the file, from a table written for this test."""
    table = read_table(Path(__file__).parent / "files" / "plant.xls")
    assert table.frame.columns == ["batch", "made", "dose", "site", "passed", "yield"]
    assert table.frame.rows() == [
        ("A-1", date(2024, 1, 31), 1.5, "Zürich", True, 10),
        ("A-2", date(2024, 2, 1), 1.5e-11, "north", False, 12),
        ("A-3", date(2024, 2, 29), None, "north", True, 9),
        ("A-4", date(2024, 3, 4), -4, "Zürich", False, 15),
    ]
