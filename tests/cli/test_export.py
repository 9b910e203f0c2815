import os
import runpy
from html import escape
from pathlib import Path

import pytest

import rbfstudio as rbf

TRAIN = "train graded.csv --target grade --preset classic --units 6 -o m.rbf"


def test_a_trained_model_is_exported_and_its_report_has_the_score(run, graded):
    verdict = run(TRAIN).partition("\n\n")[0].splitlines()
    assert run("export m.rbf -o m.py") == ""
    assert run.said == "Wrote m.py.\n"
    assert runpy.run_path("m.py")["predict"](graded).tolist() == rbf.load("m.rbf").predict(graded).tolist()
    run("export m.rbf -o m.HTML")
    assert "of new rows" in verdict[0]
    assert "\n".join(f"<p>{escape(sentence)}</p>" for sentence in verdict) in Path("m.HTML").read_text("utf-8")


@pytest.mark.parametrize("name", ["model-1", "project-1", "refined-1"])
def test_files_of_earlier_releases_are_exported(run, name):
    Path("old.rbf").write_bytes((Path(__file__).parents[1] / "project" / "formats" / f"{name}.rbf").read_bytes())
    run("export old.rbf -o m.html")
    assert ("on held-out rows" in Path("m.html").read_text(encoding="utf-8")) == (name == "project-1")


def test_centres_that_are_training_rows_are_owned_up_to(run):
    run(f"{TRAIN} --clustering random")
    run("export m.rbf -o m.c")
    assert "6 of the 6 centres are themselves training rows" in run.said
    run("export m.rbf -o m.html")
    assert run.said == "Wrote m.html.\n"


def test_a_link_to_the_model_is_not_written_through(run, make_symlink):
    make_symlink("link.py", "m.rbf")
    run(TRAIN)
    before = Path("m.rbf").read_bytes()
    assert "is also an input" in run("export m.rbf -o link.py", fails=True)
    assert Path("m.rbf").read_bytes() == before


def test_faults_are_named_and_nothing_is_lost(run):
    run(TRAIN)
    before = Path("m.rbf").read_bytes()
    assert "The known endings are .py, .c, .xlsx, .onnx and .html" in run("export m.rbf -o m.js", fails=True)
    assert f"Cannot write {Path('nowhere/m.c')}" in run("export m.rbf -o nowhere/m.c", fails=True)
    assert "is not a .rbf file" in run("export plant.csv -o m.c", fails=True)
    assert Path("m.rbf").read_bytes() == before


def test_a_basis_that_is_skipped_is_asked_for(run, plugin_folder, monkeypatch):
    (plugin_folder / "mine.py").write_text("from rbfstudio import basis\n@basis\ndef mine(r): return 1 / (1 + r)\n")
    run(f"{TRAIN} --basis mine")
    run("export m.rbf -o m.c")
    assert "phi[i] = 1.0/(r[i] + 1.0);" in Path("m.c").read_text(encoding="utf-8")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    assert "needs the basis 'mine'" in run("--skip-plugins export m.rbf -o m.c", fails=True)


@pytest.mark.parametrize("command", [f"{TRAIN} --clustering random", "export m.rbf -o m.c"])
def test_rows_as_centres_are_named_before_the_file_is_written(run, monkeypatch, command):
    def refuse(*_):
        raise rbf.StudioError("The disk is full.")

    run(f"{TRAIN} --clustering random")
    monkeypatch.setattr("rbfstudio.cli.models.save_with_summary", refuse)
    monkeypatch.setattr("rbfstudio.export.formats.write_export", refuse)
    assert "The disk is full." in run(command, fails=True)
    assert "themselves training rows" in run.said
