"""No cell of the table leaves in a model, an export or a report, also where the model was saved in format 1."""

import shutil
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.__main__ import main
from rbfstudio.errors import collecting_warnings
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project

FORMATS = Path(__file__).parent / "formats"
SECRETS = [b"000-65-4321", b"Aadvark", b"see Dr Who", b"Testville", b"123,457", b"123457"]


def command(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["rbfstudio", *map(str, words)])
    with pytest.raises(SystemExit) as end:
        main()
    assert not end.value.code


def secrets_in(path):
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return [secret for secret in SECRETS if secret in content]


@pytest.mark.parametrize("saved", ["today", "format 1"])
def test_no_cell_leaves(saved, tmp_path, monkeypatch):
    model = tmp_path / "m.rbf"
    if saved == "today":
        options = "--target", "y", "--units", "3", "--preset", "classic", "--test", FORMATS / "untidy-test.csv"
        command(monkeypatch, "train", FORMATS / "untidy.csv", *options, "-o", model)
        assert secrets_in(model) == []
    else:
        assert len(secrets_in(Path(shutil.copy(FORMATS / "untidy-1.rbf", model)))) == 5
    rbf.load(model).save(tmp_path / "again.rbf")
    assert secrets_in(tmp_path / "again.rbf") == []
    assert any("Skipped 1 line" in note for note in rbf.load(model).notes)
    for suffix in ("py", "c", "xlsx", "onnx", "html"):
        command(monkeypatch, "export", model, "-o", tmp_path / f"out.{suffix}")
        assert secrets_in(tmp_path / f"out.{suffix}") == [], suffix


def test_a_project_keeps_the_whole_notes_and_its_next_model_does_not(tmp_path):
    save_project(tmp_path / "p.rbf", open_document(FORMATS / "untidy.csv").state, [])
    table = rbf.open_table(tmp_path / "p.rbf")
    assert "000-65-4321" in " ".join(table.notes)
    notes = " ".join(rbf.train(table, units=0).notes)
    assert "Skipped 1 line" in notes
    assert "000-65-4321" not in notes


def test_a_model_of_format_1_reads_its_rows_and_predicts_as_it_did():
    with collecting_warnings():
        predicted = rbf.load(FORMATS / "untidy-1.rbf").predict(FORMATS / "untidy.csv")
    assert_allclose(predicted, pl.read_csv(FORMATS / "untidy-1-predictions.csv")["prediction"], rtol=1e-9)
