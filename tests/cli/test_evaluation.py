import json
from dataclasses import replace

import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project


@pytest.mark.parametrize(
    ("options", "split"),
    [
        ("--folds 3", {"folds": 3}),
        ("--hold-out 0.3", {"hold_out": 0.3}),
        ("--time flow --folds 2", {"time": "flow", "folds": 2}),
        ("--in-order", {"time": True}),
        ("--group site", {"group": "site"}),
        ("--test plant.csv", {"test": "plant.csv"}),
    ],
)
def test_each_split_scores_as_in_python(run, options, split):
    found = json.loads(run(f"train plant.csv --preset classic --json {options}"))
    assert rbf.cross_validate("plant.csv", preset="classic", **split).summary().items() <= found.items()
    plots = ["Predicted against actual", "Residuals", "Intervals held", "Interval width", "Importance"]
    assert list(found["plots"]) == plots


def test_the_report_has_the_classes_the_confusion_and_the_importance(run):
    _, _, classes, confusion, importance = run("train graded.csv --preset quick --ignore site --report").split("\n\n")
    score = rbf.cross_validate(rbf.open_table("graded.csv", ignore="site"), preset="quick")
    assert classes.splitlines()[1].split()[2] == f"{score.precision[0]:.1%}"
    assert confusion.splitlines()[2].split() == ["low", *map(str, score.confusion[1])]
    assert [line.split()[0] for line in importance.splitlines()] == ["input", "heat", "flow"]


def test_the_training_curve_is_given_only_where_there_were_gradient_steps(run):
    plots = json.loads(run("train graded.csv --effort 0.1 --test graded.csv --json -o m.rbf"))["plots"]
    assert plots["Training curve"]["validation"] == rbf.load("m.rbf").curve[:, [0, 2]].tolist()
    found = json.loads(run("train graded.csv --preset pnn --spread 0.5 --balanced --json"))
    assert "Training curve" not in found["plots"]
    assert found["recipe"]["balanced"]


def test_a_diagnosis_comes_with_its_fix(run):
    run("train plant.csv --preset quick --widths 0.01")
    assert "Diagnosis: The widths are too narrow" in run.said
    assert "Let validation choose the widths: widths unset." in run.said


def test_sweep_and_compare(run):
    swept = json.loads(run("sweep plant.csv units 3 30 --preset classic --json"))
    assert [trial["units"] for trial in swept] == [3, 30]
    assert swept[1]["rmse"] == rbf.cross_validate("plant.csv", preset="classic", units=30).rmse
    lines = run("compare iris --preset classic --hold-out 0.5").splitlines()
    names = ["model", "RBF", "logistic", "random", "gradient", "SVM", "MLP", "single-layer"]
    assert [line.split()[0] for line in lines] == names
    assert "against the network" in lines[0]


def test_a_project_lists_its_runs_and_brings_its_split(run, tmp_path):
    state = replace(open_document("graded.csv").state, recipe=Recipe("classic"), split=Split(folds=3, group="site"))
    first = run_steps(state.train())
    state = replace(state, run=first, recipe=Recipe("classic", units=2))
    save_project(tmp_path / "p.rbf", state, [first])
    assert first.score.verdict in run("runs p.rbf")
    assert "groups of 'site'" in run("train p.rbf --hold-out 0.3")
    assert run(run("runs p.rbf --command 1").removeprefix("rbfstudio")).endswith(f"Score: {first.score}\n")
    assert "no run 2" in run("runs p.rbf --python 2", fails=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train plant.csv --kind site", "COLUMN=KIND"),
        ("train plant.csv --kind site=categry", "Did you mean 'category'"),
        ("train plant.csv --ignore flow --use flow", "two roles"),
        ("train plant.csv --time flow --in-order", "not both"),
        ("train plant.csv --test graded.csv", "no column 'amount'"),
        ("train plant.csv --test plant.csv --folds 3", "no other way"),
        ("sweep xor units 1 2", "too few"),
        ("runs plant.csv", "no runs"),
    ],
)
def test_a_fault_is_one_clear_message(run, plant, line, message):
    assert message in run(line, fails=True)
    assert pl.read_csv("plant.csv").equals(plant)
