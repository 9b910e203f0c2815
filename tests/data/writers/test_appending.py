import zipfile

import openpyxl
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.writers.appending import append_rows
from rbfstudio.data.writers.tables import write_frame

OLD = pl.DataFrame({"dose": [1.5, 2.5, 3.5], "kind": ["é", "b", "b"], "y": [0.5, 0.7, None]})
NEW = pl.DataFrame({"dose": [4.25], "kind": ["=é;,"], "y": [None]}, OLD.schema)


def append(path, rows=NEW):
    append_rows(path, rbf.read_table(path), rows)


@pytest.mark.parametrize(
    ("old", "added", "encoding"),
    [
        ("# trial 7\ndose,kind,y\n1.50,é,0.5\n2.50,b,failed", '\n4.25,"\'=é;,",\n', "utf-8"),
        ("dose;kind;y\r\n1,5;é;0,5\r\n2,5;b;\r\n", '4,25;"\'=é;,";\r\n', "cp1252"),
        ("dose\tkind\ty\r\n1.5\té\t0.5\r\n2.5\tb\t1\r\n", "4.25\t'=é;,\t\r\n", "utf-16"),
        ("dose|kind|y\n150%|é|0.5\n250%|b|1\n", "425.0 %|'=é;,|\n", "utf-8-sig"),
        (",dose,,kind,y\n,1.5,,é,0.5\n,2.5,,b,1\n", ',4.25,,"\'=é;,",\n', "utf-8"),
    ],
)
def test_text_keeps_its_bytes_and_its_dialect(tmp_path, old, added, encoding):
    path = tmp_path / "runs.csv"
    path.write_bytes(old.encode(encoding))
    append(path)
    assert path.read_bytes() == (old + added).encode(encoding)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_our_own_files_take_rows_twice(tmp_path, suffix):
    path = tmp_path / f"runs{suffix}"
    write_frame(OLD, path)
    append(path)
    append(path)
    assert rbf.read_table(path).frame.equals(pl.concat([OLD, NEW, NEW]))


def test_a_workbook_keeps_its_formulas_styles_and_other_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "runs.xlsx"
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Runs")
    for row in ([], [None, *OLD.columns], *([None, *row] for row in OLD.rows())):
        sheet.append(row)
    sheet["D5"], sheet["B5"].number_format, sheet["D6"].number_format = "=B5*2", "0.000", "0.0"
    book.save(path)
    with zipfile.ZipFile(path) as file:
        before = {name: file.read(name) for name in file.namelist()}
    append(path)
    with zipfile.ZipFile(path) as file:
        assert [name for name in before if file.read(name) != before[name]] == ["xl/worksheets/sheet2.xml"]
    sheet = openpyxl.load_workbook(path)["Runs"]
    assert [cell.value for cell in sheet[6]] == [None, *NEW.row(0)] and sheet["C6"].data_type == "s"
    assert (sheet["D5"].value, sheet["B6"].number_format, sheet["D6"].number_format) == ("=B5*2", "0.000", "0.0")


@pytest.mark.parametrize(
    ("text", "mode", "message"),
    [
        ("dose,kind,y\n1.5,a,1\n2.5,b,2\n3.5,b,4\n\nmean,,2.3\n", 0o644, "total or a footer"),
        ("dose kind y\n1.5  a    1\n2.5  b    2\n", 0o644, "spaces"),
        ("dose,kind,y\n1.5,a,1\n2.5,b,2\n", 0o444, "write-protected"),
    ],
)
def test_a_file_that_cannot_take_rows_is_left_as_it_is(tmp_path, text, mode, message):
    path = tmp_path / "runs.txt"
    path.write_text(text)
    path.chmod(mode)
    with pytest.raises(rbf.StudioError, match=message):
        append(path)
    assert path.read_text() == text
