"""Files that once crashed a reader, or gave a table that could not be used."""

import os
import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse

import rbfstudio as rbf
from rbfstudio.data.fields import Field
from rbfstudio.data.readers.isolated.child_process import ParserError, run_in_child_process


def parquet(tmp_path, **columns):
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    return rbf.read_table(tmp_path / "t.parquet")


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ms"), pl.Datetime("us", "Asia/Tokyo")])
def test_a_stored_date_beyond_the_calendar_is_missing(tmp_path, dtype):
    far = 2**30 if dtype == pl.Date else 2**62
    table = parquet(tmp_path, day=pl.Series([0, far, None, -far]).cast(dtype))
    assert [day and day.year for day in table.frame["day"]] == [1970, None, None, None]
    assert "2 cells with no readable date" in table.notes[0]


def test_a_written_date_beyond_the_calendar_is_missing(tmp_path):
    (tmp_path / "t.csv").write_text("day\n" + "0001-01-01\n9999-12-31\n" * 5 + "-12024-01-01\n0000-01-01\n")
    assert rbf.read_table(tmp_path / "t.csv").frame["day"][-4:].to_list() == [date.min, date.max, None, None]


def test_a_number_beyond_any_calendar_is_shown_as_a_number():
    assert [Field("day", "date").format_value(days) for days in (31, 1e140)] == ["1970-02-01", "1e+140"]


def test_integers_of_128_bits_are_read(tmp_path):
    table = parquet(tmp_path, id=pl.Series([1, 2, 3], dtype=pl.Int128), code=pl.Series([10**30, 1, 1], dtype=pl.Int128))
    assert table.frame.row(0) == (1, str(10**30))


@pytest.mark.parametrize(("name", "given"), [("", "column 1"), ("*", "column 1 *")])
def test_a_declared_column_gets_a_usable_name(tmp_path, name, given):
    table = parquet(tmp_path, **{name: [1.5, 2, 4], "y": [0.5, 1, 3]})
    assert table.names("input") == table.frame.columns[:1] == [given]


def test_a_frame_may_have_a_column_with_no_name():
    frame = pl.DataFrame({"": [1.5, 2, 4], "y": [0.5, 1, 3]})
    assert rbf.train(frame, preset="exact").predict(frame) == pytest.approx([0.5, 1, 3], abs=1e-3)


def test_a_parser_that_crashes_takes_only_its_own_process():
    with pytest.raises(ParserError, match="crashed"):
        run_in_child_process(os.abort)


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        (np.int32([9, 24]), np.int32([200, 24])),  # The type of the values.
        (np.int32([0, 1, 2]), np.int32([0, 1, 2**30])),  # The rows that they are in.
    ],
)
def test_a_damaged_matlab_file_is_named(tmp_path, sound, damaged):
    path = tmp_path / "t.mat"
    scipy.io.savemat(path, {"x": scipy.sparse.csc_array(np.ones((3, 1)))})
    path.write_bytes(path.read_bytes().replace(sound.tobytes(), damaged.tobytes()))
    with pytest.raises(rbf.StudioError, match=r"t\.mat: it is a damaged MATLAB file"):
        rbf.read_table(path)


def test_the_fields_of_a_matlab_struct_count_towards_the_limit(tmp_path):
    scipy.io.savemat(tmp_path / "t.mat", {"s": {"x": scipy.sparse.csc_array((10**7, 10**3))}})
    with pytest.raises(rbf.StudioError, match="10,000,000,000 cells, and the limit is"):
        rbf.read_table(tmp_path / "t.mat")


def test_a_matlab_file_of_version_7_3_is_named(tmp_path):
    (tmp_path / "t.mat").write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM" + bytes(400))
    with pytest.raises(rbf.StudioError, match="option -v7"):
        rbf.read_table(tmp_path / "t.mat")


@pytest.mark.parametrize(
    ("attribute", "text", "cause"),
    [
        (f'table:number-columns-repeated="{"9" * 19}"', "", "the limit is"),
        ("table:number-columns-repeated = '+0999999'", "", "the limit is"),
        ("", '<text:s text:c="2000000000"/>', "unpacks to 2.0 GB"),
        ('table:number-columns-repeated="10000"', "a" * 200_000, "unpacks to 2.0 GB"),
    ],
    ids=["columns", "spelling", "spaces", "text"],
)
def test_no_count_makes_a_small_opendocument_file_huge(tmp_path, attribute, text, cause):
    cell = f'<table:table-cell {attribute} office:value-type="string"><text:p>a{text}</text:p></table:table-cell>'
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("content.xml", f"<table:table><table:table-row>{cell}</table:table-row></table:table>")
    with pytest.raises(rbf.StudioError, match=cause):
        rbf.read_table(tmp_path / "t.ods")
