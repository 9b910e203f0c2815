import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.evaluation.splits import Split
from rbfstudio.project import edits, files
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_project
from rbfstudio.project.scripts import to_python_script, to_shell_command

AWKWARD_NAME = 'it\'s $(echo a) "b" = c'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train_run(project, **settings):
    project.edit_recipe(preset="classic", **settings)
    project.add_run(run := run_steps(project.state.train()))
    return run


def run_in_shell(command):
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    options = {"capture_output": True, "encoding": "utf-8", "env": os.environ | {"PATH": path}}
    if sys.platform != "win32":
        return subprocess.run(command, shell=True, **options)
    shell = shutil.which("pwsh") or pytest.skip("PowerShell 7 is not installed.")
    # The flag gives PowerShell a hidden console. Under Wine it runs nothing without one.
    return subprocess.run(
        [shell, "-NoProfile", "-Command", command], creationflags=subprocess.CREATE_NO_WINDOW, **options
    )


def assert_repeats(project, run, capsys):
    """Run the Python script, and the command in a real shell, and check that both repeat the run."""
    document, names = project.to_document(run), {}
    exec(to_python_script(document, run), names)
    printed = capsys.readouterr().out
    assert printed == f"{run.score}\n" or (
        run.score.on == "training" and printed.startswith(f"{run.score.accuracy:.1%}")
    )
    assert_array_equal(names["model"].network.weights, run.model.network.weights)
    process = run_in_shell(to_shell_command(document, run))
    assert process.stdout == "\n".join([*run.verdict.sentences, "", f"Score: {run.score}\n"]), process.stderr


def test_roles_kinds_reading_and_odd_names_are_repeated(plant, capsys):
    frame = plant.select(
        pl.int_range(1, 301).alias("id"), (pl.int_range(300) % 4).alias(AWKWARD_NAME), "amount", "flow", "heat", "site"
    )
    (path := Path("a 'b'.csv")).write_text(
        "x,x,x,x,x,x\n" + frame.rename({"site": "--seed", "heat": "`h`"}).write_csv()
    )
    project = Project(files.open_document(path, header=2))
    table = edits.set_kind(edits.set_role(project.state.table, "amount", "target"), AWKWARD_NAME, "category", path)
    project.edit_table("Arrange", edits.set_role(edits.set_role(table, "id", "input"), "`h`", "ignored"))
    project.edit_split(Split(group="--seed"))
    assert_repeats(project, train_run(project, widths="neighbours:p=3,average=mean", normalised=False, seed=3), capsys)


@pytest.mark.parametrize(
    ("name", "split"), [("curve:noise=0.3", Split(time=True)), ("moons:rows=2600", Split()), ("xor", Split())]
)
def test_a_sample_is_repeated_without_the_recipe_that_it_brings(name, split, capsys):
    project = Project(files.open_document(name))
    project.reset_recipe()
    project.edit_split(split)
    assert_repeats(project, train_run(project), capsys)


def test_an_edited_table_must_be_saved_first_and_an_earlier_one_is_still_found(graded, capsys):
    graded[:200].write_csv("graded.csv")
    graded[200:].write_csv("later.csv")
    project = Project(files.open_document("graded.csv"))
    project.edit_split(files.read_test_split(Path("later.csv"), project.state.table))
    first = train_run(project)
    project.edit_table("Delete rows", edits.delete_rows(project.state.table, range(50)))
    second = train_run(project)
    assert "graded.csv" in to_python_script(project.to_document(first), first)
    assert to_python_script(project.to_document(second), second).startswith("# No file holds this table")
    write_frame(project.state.table.frame, Path("edited.parquet"))
    assert_repeats(project, second, capsys)
    with pytest.raises(rbf.StudioError, match="earlier version"):
        to_python_script(project.to_document(), first)


def test_splits_scores_and_diagnoses_survive_saving(graded):
    graded[:200].write_csv("graded.csv")
    graded[200:].write_csv(later := Path("later.csv"))
    project = Project(files.open_document("graded.csv"))
    project.edit_split(Split(group="site"))
    train_run(project, widths=0.01)
    project.edit_split(files.read_test_split(later, project.state.table))
    train_run(project, widths=None)
    save_project(Path("p.rbf"), project.state, project.runs)
    later.unlink()

    opened = Project(files.open_document("p.rbf"))
    assert project.runs[0].diagnoses
    for run, again in zip(project.runs, opened.runs, strict=True):
        assert (str(run.score), run.score.method, run.diagnoses) == (
            str(again.score),
            again.score.method,
            again.diagnoses,
        )
        assert run.score.summary() == again.score.summary()
    assert not opened.state.outdated_reason
    assert str(train_run(opened).score) == str(project.runs[1].score)
    opened.restore_run(opened.runs[0])
    assert opened.state.split == Split(group="site")
