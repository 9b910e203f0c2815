"""Writing tables: round trips, formula escaping, and failures that leave the old file intact."""

import csv
import io
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rbfstudio.data.readers.formats import read_table
from rbfstudio.data.writers.tables import write_csv, write_frame
from rbfstudio.errors import StudioError

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "{=1+1}", "'=1+1", "http://example.org"]
LABELS = [*FORMULAS, "NA", "a,b", "a;b", "a\tb", 'say "hi"', "two\nlines", "it's", "'tis", "Zürich", "東京", "a\\", "-"]


def random_frame(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([3, 12, 250]))
    columns = {
        "-dx": rng.normal(size=rows) * 10.0 ** rng.integers(-12, 12),
        "count, all": rng.integers(-999, 999, rows),
        "serial": rng.integers(10**17, 10**18, rows),
        "=label": [LABELS[i] for i in rng.integers(0, len(LABELS), rows)],
        "code": [f"{n:04}" for n in rng.integers(0, 99, rows)],
        "ok": rng.random(rows) < 0.5,
        "day": [date(1850, 1, 1) + timedelta(int(n)) for n in rng.integers(0, 70_000, rows)],
        "moment": [datetime(2024, 1, 1) + timedelta(seconds=int(n)) for n in rng.integers(0, 10**7, rows)],
    }
    names = rng.permutation(list(columns))[: rng.integers(2, 9)].tolist()
    series = [pl.Series(name, columns[name]) for name in names]
    return pl.DataFrame([series[0], *(cells.scatter(int(rng.integers(rows)), None) for cells in series[1:])])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("seed", range(12))
def test_what_is_written_reads_back_the_same(tmp_path, suffix, seed):
    frame = random_frame(seed)
    write_frame(frame, tmp_path / f"t.{suffix}")
    table = read_table(tmp_path / f"t.{suffix}", literal="missing-labels")
    assert_frame_equal(table.frame, frame, rel_tol=1e-15 if suffix == "xlsx" else 0, abs_tol=0)
    assert table.notes == ()


def test_a_csv_file_has_no_formula_and_its_numbers_are_untouched():
    write_csv(pl.DataFrame({"=a": ["=1+1", " @x", "-1"], "b": [-1.5, -2.0, 3.0]}), file := io.BytesIO())
    rows = list(csv.reader(file.getvalue().decode().splitlines()))
    assert rows == [["'=a", "b"], ["'=1+1", "-1.5"], ["' @x", "-2.0"], ["-1", "3.0"]]


def test_text_stays_text_in_a_workbook(tmp_path):
    write_frame(pl.DataFrame({"=a": FORMULAS, "b": [1e-9] * 6 + [float("nan")]}), tmp_path / "t.XLSX")
    texts, numbers = openpyxl.load_workbook(io.BytesIO((tmp_path / "t.XLSX").read_bytes())).active.columns
    assert [(c.value, c.data_type, c.hyperlink) for c in texts] == [(text, "s", None) for text in ["=a", *FORMULAS]]
    assert [(c.value, c.number_format) for c in numbers[-2:]] == [(1e-9, "General"), (None, "General")]


@pytest.mark.parametrize(
    ("name", "frame", "cause"),
    [
        ("t.doc", pl.DataFrame({"a": [1]}), r"\.csv, \.tsv, \.xlsx and \.parquet"),
        ("t.xlsx", pl.DataFrame({"a": np.zeros(1_048_576, np.int8)}), "1,048,575 rows"),
        ("t.xlsx", pl.DataFrame({"a": ["x" * 40_000]}), "32,767 characters"),
    ],
)
def test_a_failed_write_leaves_the_old_file_intact(tmp_path, name, frame, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(StudioError, match=cause):
        write_frame(frame, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "label", "is_marked"), [("site", "Bern", False), ("site", "Zürich", True), ("Größe", "Bern", True)]
)
def test_excel_is_told_the_encoding_where_it_matters(tmp_path, name, label, is_marked):
    frame, path = pl.DataFrame({name: ["Basel", label], "y": [1.5, 2.5]}), tmp_path / "sites.csv"
    write_frame(frame.cast({name: pl.Categorical}), path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") == is_marked
    assert_frame_equal(pl.read_csv(path), frame)
