import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.export.report.summary import summarise
from rbfstudio.model import archive
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project
from rbfstudio.views.readout import Readout

FIXTURES = Path(__file__).parent / "formats"

STALLING_SAVE = """
import sys, time
from pathlib import Path
from rbfstudio.model import archive
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project

put = archive.Writer.put
def put_then_stall(writer, name, record):
    put(writer, name, record)
    if name == "project":
        writer.zip.fp.flush()
        print("half written", flush=True)
        time.sleep(60)
archive.Writer.put = put_then_stall
save_project(Path(sys.argv[1]), open_document("digits").state, [])
"""

STALLING_COMMAND = """
import os, time
from rbfstudio.__main__ import main

os.fsync = lambda _: (print("written", flush=True), time.sleep(60))
main()
"""


@pytest.fixture
def old(tmp_path):
    save_project(tmp_path / "p.rbf", open_document("iris").state, [])
    return tmp_path / "p.rbf"


def test_a_save_that_is_killed_leaves_the_old_file_whole(old):
    before = old.read_bytes()
    with subprocess.Popen([sys.executable, "-c", STALLING_SAVE, old], stdout=subprocess.PIPE, text=True) as saver:
        assert saver.stdout.readline() == "half written\n"
        saver.kill()
    assert old.read_bytes() == before
    assert len(open_document(old).state.table) == 150


def test_a_write_removes_only_the_temporary_files_of_ended_processes(old):
    foreign = old.with_name("film.mp4.part")
    foreign.write_bytes(b"half a download")
    with subprocess.Popen([sys.executable, "-c", STALLING_SAVE, old], stdout=subprocess.PIPE, text=True) as saver:
        saver.stdout.readline()
        with atomic_write(old.with_name("a")), atomic_write(old.with_name("b")):
            drafts = list(old.parent.glob(".rbfstudio-*.part"))
        saver.kill()
    assert len(drafts) == 3
    (leftover,) = (draft for draft in drafts if draft.exists())
    if sys.platform == "win32":  # There, a leftover is kept for a minute.
        os.utime(leftover, (0, 0))
    with atomic_write(old.with_name("a")):
        pass
    assert list(old.parent.glob("*.part")) == [foreign]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it.")
def test_a_command_that_is_terminated_leaves_no_draft(tmp_path):
    command = [sys.executable, "-c", STALLING_COMMAND, "export", FIXTURES / "model-1.rbf", "-o", tmp_path / "m.c"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as writer:
        assert "written\n" in writer.stderr
        assert [file.suffix for file in tmp_path.iterdir()] == [".part"]
        writer.terminate()
    assert (writer.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])


def test_a_full_disk_leaves_the_old_file_whole_and_nothing_else(old, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = old.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(rbf.StudioError, match="No space left"):
        save_project(old, open_document("wine").state, [])
    assert [file.read_bytes() for file in old.parent.iterdir()] == [before]


@pytest.mark.parametrize("number", [*range(1, archive.FORMAT + 1), "2-note-codes"])
def test_a_file_of_every_format_opens_whole(number):
    """The files are never written again: they stand for what users have saved."""
    document = open_document(FIXTURES / f"project-{number}.rbf")
    table, (first, second) = document.state.table, document.runs
    assert (table.frame.shape, table.names("target"), table.names("ignored")) == ((43, 8), ["species"], ["year"])
    assert (first.model.target.names, first.model.network.tail.name, len(second.score.rows)) == (
        ("body mass (g)",),
        "linear",
        43,
    )
    assert_allclose(first.model.predict(table)[:2], [3868.38, 3311.31], rtol=1e-4)
    for file in (f"project-{number}.rbf", f"model-{number}.rbf"):
        assert_allclose(rbf.load(FIXTURES / file).predict_proba(table)[0], [0.99005, 0.00599, 0.00396], atol=1e-4)
    assert_allclose(rbf.load(FIXTURES / f"refined-{number}.rbf").predict(table)[:2], [3862.67, 3288.11], rtol=1e-4)


def test_a_model_with_groups_curves_derived_inputs_and_a_link_predicts_as_it_did():
    model, rows = rbf.load(FIXTURES / "groups-2.rbf"), pl.read_csv(FIXTURES / "groups-2-predictions.csv")
    assert len(model.network.hidden.groups) > 2
    assert model.network.link.is_exponential.all()
    assert_allclose(model.predict(FIXTURES / "groups-2-predictions.csv"), rows["prediction"], rtol=1e-4)


@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")
def test_a_project_with_intervals_and_their_record_opens_whole():
    (run,) = open_document(FIXTURES / "intervals-2.rbf").runs
    rows = {"flow": [-1.0, 3.0], "heat": [0.5, None]}
    expected = [[[0.3021, 0.3023], [0.349, 0.7487]], [[0.3548, 0.5072], [-1.3728, 1.3989]]]
    assert_allclose(run.model.predict_interval(rows, 0.8), expected, atol=1e-4)
    assert run.model.intervals.scale.draws.units == 269
    assert run.model.measured_inputs is not None
    assert_allclose([run.score.coverage.held, run.score.coverage.width], [[0.9625] * 2, [0.01656, 2.2657]], rtol=1e-3)


def test_a_project_with_costs_and_row_weights_opens_whole():
    document = open_document(FIXTURES / "costs-2.rbf")
    table, (run,) = document.state.table, document.runs
    assert (table.names("weight"), document.state.recipe.costs) == (["trust"], {"bad": 4})
    assert [(model.predict(table) == "bad").sum() for model in (run.model, run.model.with_costs(None))] == [48, 24]
    assert_allclose([run.score.cost, run.score.with_costs([4, 1]).linear[0].value], [0.37736, 0.49057], rtol=1e-4)


def test_a_project_with_edited_runs_a_test_file_and_a_readout_opens_whole():
    document = open_document(FIXTURES / "edited-1.rbf")
    state, runs = document.state, document.runs
    assert [(run.by_hand, run.outcome) for run in runs] == [
        ("", "100.0% (79–100%) correct on test.csv"),
        ("units", "100.0% correct on the training rows, after editing by hand"),
        ("weights", "62.5% correct on the training rows, after editing by hand"),
    ]
    assert (state.run, state.readout, len(state.split.test)) == (runs[2], Readout(signed=True, threshold=0.25), 15)
    assert_allclose([run.model.outputs(state.table)[0, 0] for run in runs], [0.94287, 0.89531, -0.46301], rtol=1e-4)


def test_a_model_with_evidence_and_a_fingerprint_opens_whole():
    model = rbf.load(FIXTURES / "evidence-1.rbf")
    evidence = summarise(model, source=FIXTURES / "evidence-1.rbf")
    assert (evidence.verdict.brief, evidence.confusion) == ("100.0% ± 6.2% correct on test.csv", ((9, 0), (0, 6)))
    assert [chart.title for chart in evidence.charts] == ["ROC", "Calibration", "Importance"]
    assert evidence.columns[1] == ("flow", "number", "input", "0", "-1.84 to 1.77, mean -0.3227")
    assert model.network.hidden.groups[0].basis.fingerprint.shape == (400,)
    table = open_document(FIXTURES / "edited-1.rbf").state.table
    assert_allclose(model.outputs(table)[0], [0.94287, 0.05713], rtol=1e-4)
