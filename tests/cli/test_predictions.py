import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf
from rbfstudio.cli.costs import parse_costs
from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project
from rbfstudio.project.scripts import to_python_script, to_shell_command
from rbfstudio.project.state import State

QUICK = "--preset quick --units 5"
FORMATS = Path(__file__).parents[1] / "project/formats"


def read(text):
    return pl.read_csv(io.StringIO(text))


def test_predict_adds_intervals_and_reasons_and_replaces_its_own_file(run):
    run(f"train plant.csv {QUICK} -o m.rbf")
    for option, level in (("", 0.9), ("--level 0.5 --reasons", 0.5), ("", 0.9)):
        run(f"predict m.rbf plant.csv {option} -o out.csv")
        frame = pl.read_csv("out.csv")
        assert_allclose(frame["prediction_low", "prediction_high"], rbf.load("m.rbf").predict_interval(frame, level))
        assert ("reason_3" in frame.columns) == bool(option)
    assert "such as 0.9" in run("predict m.rbf plant.csv --level 90", fails=True)
    assert "Intervals: At any level" in run("inspect m.rbf")
    assert json.loads(run("inspect m.rbf --json"))["intervals"] is True


def test_a_model_with_no_intervals_says_so(run):
    shutil.copy(FORMATS / "groups-2.rbf", "m.rbf")
    shutil.copy(FORMATS / "groups-2-predictions.csv", "rows.csv")
    assert "prediction_low" not in run("predict m.rbf rows.csv")
    assert "has no intervals" in run.said
    assert "has no intervals" in run("predict m.rbf rows.csv --level 0.8", fails=True)
    assert "has no intervals" in run("inspect m.rbf")


def test_explain_gives_every_share(run):
    run(f"train plant.csv {QUICK} -o m.rbf")
    for _ in range(2):
        run("explain m.rbf plant.csv -o shares.csv")
    frame = pl.read_csv("shares.csv")
    assert frame.columns == ["base", "flow", "heat", "site", "prediction"]
    assert_allclose(frame.drop("prediction").sum_horizontal(), frame["prediction"], atol=1e-6)
    lines = run("explain m.rbf plant.csv --row 2").splitlines()
    assert len(lines) == 6
    assert float(lines[-1].split()[-1]) == pytest.approx(frame["prediction"][1], rel=1e-3)
    assert "no row 301" in run("explain m.rbf plant.csv --row 301", fails=True)


def test_explain_takes_a_class_or_a_target(run):
    run(f"train graded.csv {QUICK} -o m.rbf")
    frame = read(run("explain m.rbf graded.csv --label low"))
    assert_allclose(frame[:, :4].sum_horizontal(), frame["probability_low"], atol=1e-5)
    assert "probability of 'low'" in run("explain m.rbf graded.csv --label low --row 1")
    run(f"train plant.csv --target heat --target amount {QUICK} -o m.rbf")
    assert "--label: 'heat' and 'amount'" in run("explain m.rbf plant.csv", fails=True)
    frame = read(run("explain m.rbf plant.csv --label amount"))
    assert_allclose(frame[:, :3].sum_horizontal(), rbf.load("m.rbf").predict("plant.csv")[:, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("texts", "costs"),
    [
        (["bad=5", "good=.5"], {"bad": 5, "good": 0.5}),
        (["a:2,b:1e+03"], {"a": 2, "b": 1000}),
        (["<=50K=3, 1,5=2", "-1=4", "10:30=6"], {"<=50K": 3, "1,5": 2, "-1": 4, "10:30": 6}),
        (["none"], {}),
    ],
)
def test_costs_are_parsed(texts, costs):
    assert parse_costs(texts) == costs


def test_costs_are_trained_with_and_changed_afterwards(run):
    run(f"train graded.csv {QUICK} --costs High=4 -o m.rbf")
    model = rbf.load("m.rbf")
    assert model.recipe.costs == {"high": 4}
    assert "Costs: Missing 'high' costs 4" in run("inspect m.rbf")
    assert "above 10%" in run("decide m.rbf --threshold high=0.1")
    assert rbf.load("m.rbf").recipe.costs == {"high": 4}
    expected = model.with_costs({"high": 9}).predict("graded.csv")
    assert_array_equal(read(run("predict m.rbf graded.csv --threshold high=0.1"))["prediction"], expected)
    scored = run("evaluate m.rbf graded.csv --costs high=9")
    run("decide m.rbf --costs high=9 -o m.rbf")
    assert run("evaluate m.rbf graded.csv") == scored
    summary = json.loads(run("inspect m.rbf --json"))
    assert (summary["costs"], summary["stale"]) == ({"high": 9}, "costs")
    run("decide m.rbf --costs high=4 -o m.rbf")
    assert json.loads(run("inspect m.rbf --json"))["stale"] is None
    assert "likeliest class" in run("decide m.rbf --costs none")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train graded.csv --costs hihg=5", "Did you mean 'high'"),
        ("compare graded.csv --costs high=0", "must be a number above 0"),
        ("train graded.csv --costs high", "Write --costs as CLASS=COST"),
        ("train graded.csv --costs high=2,low=x", "Write --costs as CLASS=COST"),
        ("train plant.csv --costs high=5", "'amount' is predicted as a number"),
        ("decide m.rbf --threshold 0.2", "Write --threshold as CLASS=PROBABILITY"),
        ("decide m.rbf --threshold high=20", "between 0 and 1"),
        ("decide m.rbf --threshold high=0.2 --costs low=2", "not both"),
    ],
)
def test_a_wrong_decision_is_named(run, graded, line, message):
    rbf.train(graded, preset="quick", units=5).save("m.rbf")
    assert message in run(line, fails=True)


def test_a_projects_costs_and_weights_are_scored_again_and_repeated(run, graded):
    graded.with_columns(trust=pl.col("flow").abs()).write_csv("weighted.csv")
    state = State(rbf.open_table("weighted.csv", weight="trust"), Recipe("quick", units=5, costs={"high": 7 / 3}))
    trained = run_steps(state.train())
    save_project(Path("p.rbf"), State(state.table, state.recipe, trained), [trained])
    assert f"Score: {trained.score.with_costs([1, 5])}" in run("decide p.rbf --costs low=5 -o m.rbf")
    assert json.loads(run("inspect m.rbf --json"))["stale"] is None
    assert "seems to be a project" in run("decide p.rbf --costs low=5 -o p.rbf", fails=True)
    weighted = json.loads(run("evaluate m.rbf weighted.csv --weight trust --json"))["accuracy"]
    right = rbf.load("m.rbf").predict(graded) == graded["grade"].to_numpy()
    assert weighted == pytest.approx(graded["flow"].abs().filter(right).sum() / graded["flow"].abs().sum())

    document = open_document("weighted.csv")
    document = type(document)(State(state.table, state.recipe, trained), source=document.source)
    command, script = to_shell_command(document, trained), {}
    assert "--weight trust" in command
    run(command.removeprefix("rbfstudio ").replace('"', "") + " -o again.rbf")  # Windows quotes CLASS=COST.
    exec(to_python_script(document, trained), script)
    for model in (rbf.load("again.rbf"), script["model"]):
        assert model.recipe == trained.model.recipe
        assert_array_equal(model.outputs(graded), trained.model.outputs(graded))
