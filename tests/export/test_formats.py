"""What is particular to each format."""

import re
import runpy
import subprocess
import sys
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import special

import rbfstudio as rbf
from rbfstudio.evaluation.verdict import make_verdict
from rbfstudio.export import formats
from rbfstudio.export.workbook import writer as workbook


@pytest.fixture
def model(plant):
    return rbf.train(plant, target="amount", preset="classic", units=6)


@pytest.fixture
def predict(model, tmp_path):
    rbf.export_model(model, tmp_path / "m.py")
    return runpy.run_path(tmp_path / "m.py")["predict"]


def test_the_module_takes_rows_in_every_form(model, predict, plant):
    rows = plant.head(4).with_columns(plant["heat"].head(4).scatter(1, None), plant["site"].head(4).scatter(2, None))
    columns, inputs = rows.to_dict(as_series=False), rows.drop("amount")
    upper_case = {f" {name.upper()}": cells for name, cells in reversed(columns.items())}
    with_marks = columns | {"heat": [str(cell or "?") for cell in columns["heat"]]}
    frames = [rows, pd.DataFrame(columns), pd.DataFrame(columns).convert_dtypes()]
    for form in (*frames, upper_case, with_marks, rows.to_dicts(), inputs.rows(), inputs.to_numpy()):
        np.testing.assert_allclose(predict(form), model.predict(rows))
    assert predict({"flow": 1, "heat": 2, "site": " North"}) == pytest.approx(model.predict([[1, 2, "north"]]))
    assert predict(rows.clear()).shape == (0,)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2]], "takes 3 inputs, but these rows have 2"),
        ([1, 2, "north"], "2-D array"),
        ({"flow": [1], "site": ["north"]}, "no column 'heat'"),
        ({"flow": [1, 2], "heat": [1], "site": ["north"]}, "different lengths"),
        ([["1,5", 2, "north"]], "'flow' has a value that is not a number"),
        ([[1, 2, "north"], [np.inf, 2, "north"]], "Row 2 holds an infinity"),
    ],
)
def test_the_module_names_bad_rows(predict, rows, message):
    with pytest.raises(ValueError, match=message):
        predict(rows)


def test_a_workbook_works_as_it_is_written_and_holds_no_training_row(wave, tmp_path, recalculate):
    x, y = wave[0][:30], wave[1][:30]
    model = rbf.train({"=a": x[:, 0], "<r>b</r>": x[:, 1]}, y, preset="exact")
    (tmp_path / "m.xlsx").write_bytes(workbook.render(model, rows=4))
    (tmp_path / "altered.xlsx").write_bytes(workbook.render(model, rows=4))
    altered = openpyxl.load_workbook(tmp_path / "altered.xlsx")
    next(row for row in altered["Network"].rows if row[0].value == "BIAS")[1].value += 0.01
    altered["Predict"]["A2"] = "many"
    altered.save(tmp_path / "altered.xlsx")

    # Unlike openpyxl, some programs change an input and leave the stored answer.
    with zipfile.ZipFile(tmp_path / "m.xlsx") as old, zipfile.ZipFile(tmp_path / "stale.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'(<c r="A2"><v>)[^<]*', rb"\g<1>1.5", old.read(name)))

    book, altered, stale = recalculate([tmp_path / f"{name}.xlsx" for name in ("m", "altered", "stale")])
    assert stale["Predict"]["C2"].value == pytest.approx(model.predict([[1.5, stale["Predict"]["B2"].value]])[0])
    heading, *rows = (row[:10] for row in book["Check"].values)
    answers = ("prediction", "prediction_low", "prediction_high")
    expected = (f"expected {name}" for name in answers)
    assert heading == ("=a", "<r>b</r>", answers[0], "warning", *answers[1:], *expected, "check")
    inputs = np.array([row[:2] for row in rows], float)
    np.testing.assert_allclose([row[2] for row in rows], model.predict(inputs), atol=1e-6)
    assert np.nanmax(abs(inputs[:, None] - x[:, :2]), axis=2)[:-1].min() > 0.01
    assert {row[9] for row in rows} == {"ok"}
    assert {row[9] for row in altered["Check"].values} == {"check", "DIFFERS"}
    assert [altered["Predict"][cell].value or "" for cell in ("D2", "D3")] == [
        "a cell is not understood, and counts as missing",
        "",
    ]
    assert not [name for name in zipfile.ZipFile(tmp_path / "m.xlsx").namelist() if "vba" in name.lower()]


def test_the_workbooks_check_covers_the_intervals(model, tmp_path, recalculate):
    (path := tmp_path / "m.xlsx").write_bytes(workbook.render(model, rows=4))
    book = openpyxl.load_workbook(path)
    next(row for row in book["Network"].rows if row[0].value == "SCALE_UNIT")[1].value *= 1.1
    book.save(path)
    assert [row[10] for row in recalculate([path])[0]["Check"].values] == ["check", *["DIFFERS"] * 5]


def test_the_first_sheet_names_the_target_the_score_and_the_ranges(plant, tmp_path):
    table = plant.rename({"flow": "=1+1"})
    settings = {"target": "amount", "preset": "classic", "units": 6}
    model, score = rbf.train(table, **settings), rbf.cross_validate(table, **settings)
    rbf.export_model(model, tmp_path / "m.xlsx", score=score)
    sheet = openpyxl.load_workbook(tmp_path / "m.xlsx").worksheets[0]
    lines = dict(sheet.values)
    assert sheet["A1"].value == "Model of amount"
    assert lines["Verdict"] == "\n".join(make_verdict(score).sentences)
    assert score.headline in lines["Score"]
    assert score.coverage_text in lines["Intervals"]
    assert lines["site"] == "NE, north and south"
    for name in ("=1+1", "heat", "amount"):
        ends = [float(end) for end in lines[name].split(" to ")]
        assert ends == pytest.approx([table[name].min(), table[name].max()], abs=0.1)
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row)


def test_the_range_of_a_constant_column_is_not_given_away(wave, tmp_path):
    model = rbf.train(np.c_[np.full(300, 123.456), wave[0]], wave[1], preset="classic", units=3)
    for suffix in (".py", ".c", ".xlsx"):
        rbf.export_model(model, path := tmp_path / f"m{suffix}")
        text = str(list(openpyxl.load_workbook(path).active.values)) if suffix == ".xlsx" else path.read_text("utf-8")
        assert "123.456" not in text


def test_the_first_sheet_gives_the_costs_and_claims_no_score_that_it_lacks(graded, tmp_path):
    model = rbf.train(graded, target="grade", preset="classic", units=6, costs={"low": 3})
    rbf.export_model(model, tmp_path / "m.xlsx")
    lines = dict(openpyxl.load_workbook(tmp_path / "m.xlsx").worksheets[0].values)
    assert "has no held-out score" in lines["Verdict"]
    assert "Score" not in lines
    assert lines["Costs"].startswith("Missing 'low' costs 3")


def test_a_reader_that_calculates_nothing_sees_the_examples_answers(graded, tmp_path):
    model = rbf.train(graded, target="grade", preset="classic", units=6)
    (tmp_path / "m.xlsx").write_bytes(workbook.render(model, rows=4))
    sheets = pd.read_excel(tmp_path / "m.xlsx", None, engine="openpyxl", keep_default_na=False, na_values=[""])
    examples = sheets["Predict"].head(3)
    assert examples["prediction"].tolist() == model.predict(examples).tolist()
    np.testing.assert_allclose(examples.filter(like="probability_"), model.predict_proba(examples), atol=1e-6)
    assert sheets["Check"]["check"].isna().all()


def test_a_network_too_wide_for_a_spreadsheet_is_refused_and_the_old_file_stays(rng, tmp_path):
    model = rbf.train(x := rng.normal(size=(6000, 1)), x[:, 0], preset="grnn", widths=0.1)
    (tmp_path / "m.xlsx").write_text("old")
    with pytest.raises(rbf.StudioError, match=r"16,384 columns, and a row of this network needs 18,0\d\d, for 6,000"):
        rbf.export_model(replace(model, notes=()), tmp_path / "m.xlsx", force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_row_in_the_table_is_all_that_a_new_format_needs(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "text_format", SimpleNamespace(render=lambda model: b"A model\n"))
    row = formats.ExportFormat("Text", "text_format", signature=b"A model", comment="; {}\n")
    monkeypatch.setitem(formats._FORMAT_TABLE, ".txt", row)
    path = tmp_path / "m.txt"
    rbf.export_model(model, path)
    rbf.export_model(model, path)
    path.write_text(path.read_text().replace("model", "model, edited"))
    with pytest.raises(rbf.StudioError, match="has since been edited"):
        rbf.export_model(model, path)


def test_onnx_is_optional(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(rbf.StudioError, match="pip install onnx"):
        rbf.export_model(model, tmp_path / "m.onnx")


def test_a_basis_that_cannot_be_traced_leaves_only_the_report(wave, tmp_path, plugin_folder):
    @rbf.basis
    def ripple(r):
        return special.j0(r)

    model = rbf.train(*wave, preset="classic", basis=ripple)
    for suffix in formats.FORMATS.keys() - {".html"}:
        with pytest.raises(rbf.StudioError, match="'ripple' cannot be written as a formula"):
            rbf.export_model(model, tmp_path / f"m{suffix}")
    rbf.export_model(model, tmp_path / "m.html")
    assert "cannot be written as a formula" in (tmp_path / "m.html").read_text(encoding="utf-8")
    assert [path.name for path in tmp_path.glob("m.*")] == ["m.html"]


def test_weights_that_cancel_are_warned_of(wave, rng, tmp_path):
    model = rbf.train(wave[0], rng.normal(size=300), preset="classic", units=200, widths=10)
    with pytest.warns(rbf.StudioWarning, match="so large that they cancel"):
        rbf.export_model(replace(model, notes=()), tmp_path / "m.c")


def test_nothing_heavy_is_imported_until_it_is_used():
    program = "import sys, rbfstudio.cli.app, rbfstudio.cli.models, rbfstudio.gui.shell.window; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "rbfstudio.export.formats" in loaded
    assert not {"sympy", "onnx", "sklearn", "xlsxwriter"} & set(loaded)


def test_rows_as_centres_are_warned_of_before_anything_is_written(wave, tmp_path):
    model = rbf.train(wave[0][:20], wave[1][:20], preset="exact")
    with pytest.raises(rbf.StudioWarning, match="themselves training rows"):  # Warnings are errors in the tests.
        rbf.export_model(model, tmp_path / "m.c")
    rbf.export_model(model, tmp_path / "m.html")
    assert [path.name for path in tmp_path.glob("m.*")] == ["m.html"]
