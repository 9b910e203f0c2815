import shutil
import sys
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.model import archive

FIXTURES = Path(__file__).parents[1] / "project" / "formats"
TRAIN = "train plant.csv --preset classic --units 4"


@pytest.fixture
def refused(run, plant, graded):
    """Saves two models. Checks that a command leaves its output as it is and says why, until it is forced."""
    rbf.train(plant, preset="classic", units=4).save("plant.rbf")
    rbf.train(graded, preset="classic", units=4).save("graded.rbf")

    def refused(line, why):
        path = Path(line.split()[-1])
        before, message = path.read_bytes(), run(line, fails=True)
        assert all(part in message for part in (path.name, why, "--force")), message
        assert path.read_bytes() == before
        run(f"{line} --force")
        assert path.read_bytes() != before

    return refused


def test_training_replaces_only_a_sound_model(run, refused):
    Path("out.rbf").touch()
    run(f"{TRAIN} -o out.rbf")
    shutil.copyfile(FIXTURES / "model-1.rbf", "out.rbf")
    run(f"{TRAIN} -o out.rbf")
    shutil.copyfile(FIXTURES / "project-1.rbf", "out.rbf")
    assert "a project" in run("train absent.csv -o out.rbf", fails=True)  # Before any work.
    refused(f"{TRAIN} -o out.rbf", "a project")
    whole = Path("out.rbf").read_bytes()
    for damaged in (whole[:-100], whole.replace(b"NUMPY", b"NUMPX"), whole.replace(b"verdict", b"verdicx")):
        Path("out.rbf").write_bytes(damaged)
        refused(f"{TRAIN} -o out.rbf", "damaged")
    with zipfile.ZipFile("out.rbf", "w") as newer:
        archive.Writer(newer).put("rbf", {"format": archive.FORMAT + 1, "model": "model", "project": None})
    refused(f"{TRAIN} -o out.rbf", "newer")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_predictions_replace_only_predictions(run, refused, plant, suffix):
    out = Path(f"out{suffix}")
    plant[:1].with_columns(flow=1e3, prediction=pl.lit('a "b",\nc'), note=pl.lit("")).write_parquet("odd.parquet")
    for line in ("graded.rbf graded.csv", "plant.rbf plant.csv", "plant.rbf odd.parquet", "graded.rbf odd.parquet") * 2:
        run(f"predict {line} -o {out}")
    predicted = rbf.load("plant.rbf").annotate(plant)
    for table in (
        plant,
        plant.with_columns(prediction="amount"),
        plant.with_columns(prediction="site"),
        plant.with_columns(prediction="site", probability_rain=0.3),
        predicted.with_columns(checked=pl.lit("yes")),
        pl.concat([predicted, plant[:1]], how="diagonal"),
    ):
        write_frame(table, out)
        refused(f"predict plant.rbf plant.csv -o {out}", "a workbook" if suffix == ".xlsx" else "a table")


def test_predictions_that_a_spreadsheet_saved_are_kept(run, refused, plant):
    Path("out.csv").write_bytes(run("predict graded.rbf graded.csv").replace("\n", "\r\n").encode())
    refused("predict graded.rbf graded.csv -o out.csv", "a table")
    Path("out.csv").write_bytes(b"flow,prediction,probability_high,probability_low\n0.5,high,1,0\n")
    refused("predict graded.rbf graded.csv -o out.csv", "a table")
    rbf.load("plant.rbf").annotate(plant).with_columns(pl.col("prediction").round(12)).write_csv("out.csv")
    refused("predict plant.rbf plant.csv -o out.csv", "a table")
    run("predict plant.rbf plant.csv -o out.xlsx")
    openpyxl.load_workbook("out.xlsx").save("out.xlsx")
    refused("predict plant.rbf plant.csv -o out.xlsx", "a workbook")


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [(".py", "script"), (".c", "C file"), (".html", "page"), (".onnx", "graph"), (".xlsx", "workbook")],
)
def test_an_export_replaces_only_an_export(run, refused, suffix, kind):
    Path(f"out{suffix}").write_text("Uses a model that was exported by RBF Studio.\n")
    refused(f"export plant.rbf -o out{suffix}", kind)
    run(f"export graded.rbf -o out{suffix}")


@pytest.mark.parametrize("suffix", [".py", ".c", ".html"])
def test_an_edited_export_is_kept_and_one_with_no_checksum_is_replaced(run, refused, suffix):
    out = Path(f"out{suffix}")
    run(f"export plant.rbf -o {out}")
    whole = out.read_bytes()
    for edited in (whole + b"mine()\n", whole.replace(b"\n\n", b"\nmine()\n", 1).replace(b"Recipe", b"Mine")):
        out.write_bytes(edited)
        refused(f"export plant.rbf -o {out}", "edited")
    for unedited in (whole.replace(b"\n", b"\r\n"), b"".join(whole.splitlines(keepends=True)[:-1])):
        out.write_bytes(unedited)
        run(f"export plant.rbf -o {out}")
        assert out.read_bytes() == whole


def test_an_export_keeps_a_table_predictions_and_a_filled_in_export(run, refused, plant):
    plant.write_excel("out.xlsx")
    with pytest.raises(rbf.StudioError, match=r"a workbook.*force=True"):
        rbf.export_model(rbf.load("plant.rbf"), "out.xlsx")
    rbf.export_model(rbf.load("plant.rbf"), "out.xlsx", force=True)
    refused("predict plant.rbf plant.csv -o out.xlsx", "a workbook")
    refused("export plant.rbf -o out.xlsx", "a workbook")
    book = openpyxl.load_workbook("out.xlsx")
    book["Predict"]["A2"] = 1.5
    book.save("out.xlsx")
    refused("export plant.rbf -o out.xlsx", "edited")


def test_saving_from_python_keeps_a_project(tmp_path):
    model, path = rbf.load(FIXTURES / "model-1.rbf"), shutil.copyfile(FIXTURES / "project-1.rbf", tmp_path / "p.rbf")
    with pytest.raises(rbf.StudioError, match=r"a project.*force=True"):
        model.save(path)
    model.save(path, force=True)
    model.save(path)
    assert rbf.load(path).rows == model.rows


def test_a_write_protected_file_is_kept_even_if_it_is_empty(refused):
    for line in (f"{TRAIN} -o plant.rbf", "predict plant.rbf plant.csv -o out.csv", "export plant.rbf -o out.c"):
        path = Path(line.split()[-1])
        path.touch()
        path.chmod(0o444)
        refused(line, "write-protected")


def test_a_link_is_judged_by_its_file(refused, make_symlink):
    make_symlink("link.py", "graded.csv")
    refused("export plant.rbf -o link.py", "graded.csv, seems to be a table")
    assert Path("link.py").is_symlink()


def test_force_never_overwrites_an_input(run, refused, monkeypatch):
    Path("same.csv").hardlink_to("plant.csv")
    before = Path("plant.csv").read_bytes()
    with Path("plant.csv").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        for line in ("predict plant.rbf plant.csv -o same.csv", "predict plant.rbf - -o plant.csv"):
            assert "is also an input" in run(f"{line} --force", fails=True)
    assert "is also an input" in run("train plant.rbf -o plant.rbf --force", fails=True)
    assert Path("same.csv").read_bytes() == Path("plant.csv").read_bytes() == before
