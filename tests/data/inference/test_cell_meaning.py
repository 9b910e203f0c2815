"""Cells are read as they were meant, each reinterpretation is reported, and each can be turned off."""

import io
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.data.inference.labels import label_key
from rbfstudio.data.inference.rules import switch_for
from rbfstudio.project import edits
from rbfstudio.sklearn import RBFClassifier, RBFRegressor

RNG = np.random.default_rng(0)
NORMAL, UNIFORM = RNG.normal(size=200).round(3), RNG.random(200)
EVERY_11TH = np.arange(200) % 11 == 0


def read(text, **options):
    return rbf.read_table(io.StringIO(text), **options)


def read_column(cells, **options):
    """Write the cells as column `c` of a CSV text, next to a target, and read that as a table."""
    return read(pl.DataFrame({"c": cells, "y": np.resize(NORMAL, len(cells))}).write_csv(), **options)


def switches(table):
    return list(filter(None, map(switch_for, table.notes)))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (NORMAL, -999),
        (100 * NORMAL, -999),
        (NORMAL, -99.9),
        (2000 * UNIFORM, -200),
        (1e5 * UNIFORM, -9999),
        (3000 * UNIFORM, 9999),
        (np.resize([1, 2, 3, 4, 5], 200), 99),
        (np.resize([0, 1], 200), -9),
        ((18 + 72 * UNIFORM).round(), -1),
        (NORMAL, -999.25),
        (NORMAL, 9.96921e36),
    ],
)
def test_a_code_far_outside_the_other_values_is_missing(values, code):
    cells = np.where(EVERY_11TH, code, values)
    table = read_column(cells)
    assert table.frame["c"].is_null().to_list() == EVERY_11TH.tolist()
    assert switches(table) == ["missing-codes:c"]
    assert read_column(cells, literal="missing-codes:C").frame["c"].null_count() == 0


@pytest.mark.parametrize(
    "cells",
    [
        np.where(EVERY_11TH, 999, (1500 * UNIFORM).round()),
        np.where(EVERY_11TH, 999, (900 * UNIFORM).round()),
        np.resize([99, 199, 299, 399, 999], 200),
        np.resize([-1, 0, 1], 200),
        np.resize([-200, 20, 25], 200),
        np.resize([1, 3, 9], 200),
        np.resize([87, 88, 97, 98], 200),
        np.resize([10, 20, 30, 99], 200),
        np.resize([77, 295, 298, 300], 200),
        np.r_[-200, -200, 5000 * UNIFORM],
        np.r_[-9, -9, (29 * UNIFORM).round()],
        np.where(EVERY_11TH, -100, 30 * NORMAL),
        np.where(EVERY_11TH, 99999, 41000 * np.exp(1.5 * (NORMAL - NORMAL.max()))),
        np.r_[999, NORMAL],
    ],
)
def test_a_number_that_only_looks_like_a_code_stays(cells):
    assert read_column(cells).frame["c"].null_count() == 0


def test_several_codes_and_a_code_that_another_column_proves():
    frame = pl.DataFrame(
        {"a": np.r_[998, 999, 999, UNIFORM], "b": np.r_[999, 1, 2, 600 * UNIFORM], "y": np.r_[0, 0, 0, UNIFORM]}
    )
    assert rbf.open_table(frame).frame.null_count().row(0) == (3, 1, 0)


def test_codes_are_missing_at_every_entry_point_and_in_new_rows(tmp_path):
    x, y = np.c_[np.where(EVERY_11TH, -999, NORMAL), UNIFORM], np.where(np.roll(EVERY_11TH, 1), 9999, NORMAL + UNIFORM)
    clean = rbf.train(np.where(x == -999, np.nan, x), np.where(y == 9999, np.nan, y), preset="classic")
    frame = pl.DataFrame({"x1": x[:, 0], "x2": x[:, 1], "y": y})
    frame.write_csv(tmp_path / "t.csv")
    given = (x, y), (frame.drop("y"), y), (frame,), (tmp_path / "t.csv",)
    for model in (*(rbf.train(*data, preset="classic") for data in given), RBFRegressor("classic").fit(x, y).model_):
        model.save(tmp_path / "m.rbf")
        loaded, expected = rbf.load(tmp_path / "m.rbf"), clean.predict([[np.nan, 0.5]])
        assert_allclose(loaded.predict([[-999, 0.5]]), expected)
        assert_allclose(loaded.predict({"x1": [-999], "x2": [0.5]}), expected)
        assert sum("code for a missing value" in note for note in model.notes) == 2
    assert rbf.train(x, y, preset="classic", literal="missing-codes:y").rows == 200
    with pytest.warns(rbf.StudioWarning, match="9999 was read as a code|Left out"):
        assert rbf.evaluate(clean, frame.with_columns(x1=NORMAL)).rmse < 0.3


def test_limits_among_numbers_are_numbers():
    cells = ["<0.6", "< 0.6", "≤0.6", ">500", "<LOD", "1.2-104", *map(str, (0.6 + 100 * UNIFORM).round(2))]
    table = read_column(cells)
    assert table.frame["c"][:6].to_list() == [0.6, 0.6, 0.6, 500, 0, 1.2e-104]
    assert (table.columns[0].role, switches(table)) == ("input", ["limits:c"])
    assert read_column(cells, literal="limits").frame["c"].null_count() == 6
    assert read_column(["<0,5"] * 150 + [f"{i},25" for i in range(50)]).frame["c"][[0, -1]].to_list() == [0.5, 49.25]


@pytest.mark.parametrize(
    "bands", [["<18", "18-40", ">40"], ["<=50K", ">50K"], ["<5", ">5"], ["0", "1", "2", ">2"], ["<1", "1", "2-5", ">5"]]
)
def test_bands_stay_categories(bands):
    table = read_column(bands * 30)
    assert (table.columns[0].kind, sorted(table.frame["c"].unique())) == ("category", sorted(bands))


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["Yes", "Yes", "yes ", "YES", "No", "No", "no", "NO"], ["No", "Yes"]),
        (["New York", "New York", "new  york", "Oslo"], ["New York", "Oslo"]),
        (["M", "M", "m", "F", "F", "f"], ["F", "M"]),
        (["NY", "NY", "ny", "CA"], ["CA", "NY"]),
        (["true", "1", "FALSE", "0"], [False, True]),
        (["AA", "Aa", "aa"], None),
        (["AABB", "Aabb", "AaBb", "aabb"], None),
        (["AAA", "Aaa", "BB"], None),
        (["Co", "CO", "Fe"], None),
        (["mW", "MW", "kW"], None),
        (["a", "A", "b", "B"], None),
        (["AB", "Ab", "aB", "ab"], None),
        (["Mbps", "MBps", "kbps"], None),
        (["Na", "K", "P"], None),
        (["Europe", "Africa", "NA"], None),
        (["A", "B", "AB", "O", "NA"], ["A", "AB", "B", "O"]),
        (["0.5-100", "1.5-200", "2.5-300"], None),
        (["yes", "no", "NA", "#N/A", "?", "n/a", "-"], ["no", "yes"]),
        (["YES", "NO", "NA"], ["NO", "YES"]),
        (["EU", "AS", "NA", "?"], ["AS", "EU", "NA"]),
        (["EMEA", "APAC", "NA"], None),
        (["+", "++", "-"], None),
        (["None", "mild", "unknown"], None),
    ],
)
def test_labels(labels, kept):
    assert read_column(labels * 5).frame["c"].drop_nulls().unique().sort().to_list() == (kept or sorted(labels))


def test_labels_are_cleaned_at_every_entry_point_unless_declared_or_taken_literally():
    labels = np.where(NORMAL > 0, "Yes", "No").astype(object)
    labels[::9], labels[1::9] = np.char.upper(labels[::9].astype(str)), "?"
    x = NORMAL[:, None]
    assert rbf.train(x, labels, preset="classic").classes.tolist() == ["No", "Yes"]
    model = rbf.train({"x": NORMAL, "y": labels}, preset="classic")
    assert model.classes.tolist() == ["No", "Yes"]
    with pytest.warns(rbf.StudioWarning, match="Left out 23 rows"):
        assert rbf.evaluate(model, {"x": NORMAL, "y": labels}).accuracy > 0.95
    estimator = RBFClassifier("classic").fit(x, labels)
    assert (estimator.classes_.tolist(), estimator.score(x, labels) > 0.95) == (["No", "Yes"], True)
    assert len(rbf.train(x, labels, preset="classic", literal="all").classes) == 5
    assert len(rbf.train(x, pd.Categorical(labels), preset="classic").classes) == 5


def test_levels_match_by_their_meaning():
    assert label_key("TRUE") == label_key("1.0") == label_key("01") != label_key("false")
    assert label_key("12345678901234567890") != label_key("12345678901234567891")
    assert label_key("Aa") != label_key("AA")
    model = rbf.train(
        {"x": NORMAL, "on": EVERY_11TH.astype(int), "y": NORMAL + 5 * EVERY_11TH}, target="y", preset="classic"
    )
    assert model.predict({"x": [0], "on": ["TRUE"]}) == model.predict({"x": [0], "on": [1]})


def write_sheet(path, rows, merges=()):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        for i, row in enumerate(rows):
            page.write_row(i, 0, row)
        for cells, value in merges:
            page.merge_range(cells, value)
    return path


def test_a_percentage_is_the_same_in_text_in_a_workbook_and_typed(tmp_path):
    rates = np.arange(1, 100)
    text = "rate,y\n" + "".join(f"{rate}%,{2.5 * rate}\n" for rate in rates)
    book = write_sheet(tmp_path / "t.xlsx", [["rate", "y"], *zip(rates / 100, 2.5 * rates, strict=True)])
    plain = read(text.replace("%", ""))
    for table in (read(text), rbf.read_table(book), plain, read(text, literal="percent:rate")):
        assert_allclose(rbf.train(table, target="y", units=0).predict({"rate": ["30%"]}), 75, rtol=1e-3)
        assert edits.set_cells(table, [0], "rate", ["30%"]).frame["rate"][0] == table.frame["rate"][29]
    assert read(text).frame.equals(rbf.read_table(book).frame)
    assert read_column(["10%", "20 %", "35"]).frame["c"].to_list() == [0.1, 0.2, 0.35]


def make_report(label, summary=sum, above=False):
    """Make 24 rows in three regions, with a subtotal below or above each region."""
    rows = []
    for region, areas in zip(
        ("North", "South", "East"), (40 + 160 * UNIFORM[:24]).astype(int).reshape(3, 8), strict=True
    ):
        block = [(region, int(area), 2000 * int(area)) for area in areas]
        total = (label.format(region) or None, *(summary([row[i] for row in block]) for i in (1, 2)))
        rows += [total, *block] if above else [*block, total]
    return pl.DataFrame(rows, ["region", "area", "price"], orient="row", infer_schema_length=None)


@pytest.mark.parametrize(
    "frame",
    [
        make_report("{} Total"),
        make_report("Total"),
        make_report("Subtotal {}"),
        make_report(""),
        make_report("All"),
        make_report("Summe {}", above=True),
        make_report("{} Average", np.mean),
    ],
)
def test_subtotals_are_not_learned_from(frame):
    table = read(frame.write_csv())
    assert (len(table), switches(table)) == (24, ["subtotals"])
    assert len(rbf.open_table(frame)) == rbf.train(frame, units=0).rows == 24
    assert rbf.train(frame.drop("price"), frame["price"], units=0).rows == 24
    assert rbf.train(frame, units=0, literal="subtotals").rows == 27


def test_a_row_that_is_only_named_total_is_data():
    frame = pl.DataFrame({"firm": ["Shell", "BP", "Total"] * 20, "a": (100 * UNIFORM[:60]).round(1), "y": NORMAL[:60]})
    assert len(read(frame.write_csv())) == 60


@pytest.mark.parametrize("label", ["Average", None])
def test_rows_that_add_up_by_chance_are_data(label):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        ratings = [label if i in (3, 11) else "Good" if i % 2 else "Poor" for i in range(25)]
        frame = pl.DataFrame({"rating": ratings, **{name: rng.integers(1, 5, 25) for name in "abc"}})
        assert len(rbf.open_table(frame)) == 25


def test_a_fractional_code_is_the_same_in_float32_and_float64():
    x = np.c_[np.where(EVERY_11TH, -99.9, NORMAL), UNIFORM]
    model = rbf.train(x.astype(np.float32), NORMAL, units=0)
    assert model.predict([[-99.9, 0.5]]) == model.predict([[np.nan, 0.5]])


def test_a_merged_cell_fills_what_it_covers(tmp_path):
    rows = [[], ["batch", "low", "high"], *([None, i, i + 0.5] for i in range(6)), ["c"]]
    path = write_sheet(tmp_path / "t.xlsx", rows, [("A1:C1", "Trial"), ("A3:A5", "a"), ("A6:A8", "b"), ("B9:C9", 7)])
    table = rbf.read_table(path)
    assert (table.frame["batch"].to_list(), table.frame.row(-1)) == (list("aaabbbc"), ("c", 7, 7))
    assert switches(table) == ["merged-cells"]
    assert rbf.read_table(path, literal="merged-cells").frame["batch"].null_count() == 4


def test_a_merged_cell_of_an_opendocument_sheet(tmp_path):
    def cell(text, span=""):
        return f'<table:table-cell office:value-type="string" {span}><text:p>{text}</text:p></table:table-cell>'

    rows = [cell("batch") + cell("y"), cell("a", 'table:number-rows-spanned="2"') + cell(1)]
    rows += ["<table:covered-table-cell/>" + cell(2), cell("b") + cell(3)]
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="S">{body}</table:table>'
        book.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    assert rbf.read_table(tmp_path / "t.ods").frame["batch"].to_list() == ["a", "a", "b"]


@pytest.mark.parametrize("name", ["StdOrder", "RunOrder", "Run", "Std", "run no"])
def test_the_order_of_runs_is_no_input(name):
    frame = pl.DataFrame({"a": UNIFORM[:12], name: np.argsort(NORMAL[:12]) + 1, "PtType": [0, 1] * 6, "y": NORMAL[:12]})
    assert rbf.open_table(frame).names("input") == ["a"]
    assert rbf.open_table(frame, use=name).names("input") == ["a", name]


@pytest.mark.parametrize(
    ("head", "separator"),
    [
        ("% Model: plate.mph\n% x     y     T (K)", "     "),
        ("# made by me\n#x y T (K)", " "),
        ("# Columns: x, y, T (K)\n# -----", " "),
        ("// x,y,T (K)", ","),
        ("# Date: 2020\n#\tx\ty\tT (K)", "\t"),
    ],
)
def test_the_last_comment_names_the_columns(head, separator):
    text = f"{head}\n" + "1 2 3\n4 5.5 6\n7 8 9.5\n".replace(" ", separator)
    table = read(text)
    assert (table.frame.columns, len(table)) == (["x", "y", "T (K)"], 3)
    assert read(text, **table.decided.options()).frame.equals(table.frame)


def test_a_comment_does_not_take_the_place_of_a_header():
    assert read("# made by me\nx y z\n1 2 3\n4 5 6\n").frame.columns == ["x", "y", "z"]
    assert read("# measured by hand\n1 2 3\n4 5 6\n").frame.columns[0] == "column 1"
    assert read("# of rooms,price\n1,2\n4,5\n").frame.columns == ["# of rooms", "price"]


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1.500", "950", "12.000"], "\t", [1500, 950, 12000]),
        (["1.234", "950", "2.345"], ",", [1234, 950, 2345]),
        (["1,500", "950", "12,000"], ";", [1500, 950, 12000]),
        (["1.125", "2", "3.375"], "\t", [1.125, 2, 3.375]),
        (["1.500", "0", "3.100"], "\t", [1.5, 0, 3.1]),
    ],
)
def test_integers_beside_a_mark_show_that_it_is_for_thousands(cells, separator, values):
    text = f"c{separator}n\n" + "".join(f"{cell}{separator}{i}\n" for i, cell in enumerate(cells))
    assert read(text).frame["c"].to_list() == values


def test_dates_follow_their_neighbours_or_the_keyword():
    text = "ordered,shipped,n\n03/04/2024,03/25/2024,1\n05/06/2024,05/26/2024,2\n"
    table = read(text)
    assert (table.frame["ordered"][0], table.decided.dates) == (date(2024, 3, 4), "month-first")
    assert "2024-03-04" in table.notes[0]
    assert read(text, dates="day-first").frame.row(0)[:2] == (date(2024, 4, 3), date(2024, 3, 25))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"literal": "limit"}, "Did you mean 'limits'"),
        ({"literal": "limits:z"}, "no column named 'z'"),
        ({"dates": "us"}, "day-first"),
    ],
)
def test_a_wrong_switch_is_an_error(options, message):
    with pytest.raises(rbf.StudioError, match=message):
        read("a,b\n1,2\n", **options)


def test_declared_row_weights_count_in_training():
    head = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
    table = read(head + "0,0.5,{3}\n0,4.5\n1,9.5\n1,100,{0}\n")
    assert [c.role for c in table.columns] == ["input", "target", "weight"]
    assert_allclose(rbf.train(table, units=0, solver="pinv").predict([[0], [1]]), [1.5, 9.5])
    assert_allclose(rbf.train(table.frame, weight="weight", units=0, solver="pinv").predict([[0]]), 1.5)
    with pytest.raises(rbf.StudioError, match="must be numbers of at least 0"):
        rbf.train(table.frame.with_columns(weight=-1), target="y", weight="weight")
