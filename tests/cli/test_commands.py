import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.__main__ import COMMANDS
from rbfstudio.cli.app import app
from rbfstudio.project.samples import load_samples


def test_train_predict_evaluate(run, graded):
    verdict = run("train graded.csv --target grade --effort 0.02 --folds 2 -o m.rbf")
    assert "correct on held-out rows (always guessing the commonest" in verdict
    model, written = rbf.load("m.rbf"), pl.read_csv(io.StringIO(run("predict m.rbf graded.csv")))
    assert written.columns == [*graded.columns, "prediction", "probability_high", "probability_low"]
    assert written[graded.columns].equals(graded)
    assert written["prediction"].to_list() == model.predict(graded).tolist()
    assert_allclose(written["probability_low"], model.predict_proba(graded)[:, 1], atol=1e-6)
    assert (
        json.loads(run("evaluate m.rbf graded.csv --json"))["accuracy"]
        == (written["prediction"] == graded["grade"]).mean()
    )


def test_options_reach_the_recipe(run):
    run("train plant.csv --target heat --target amount --units 9 --widths 1.5 --basis matern:nu=2.5 --seed 4 -o m.rbf")
    found = json.loads(run("inspect m.rbf --json"))
    assert found["target"] == ["heat", "amount"]
    assert {"units": 9, "widths": 1.5, "basis": "matern:nu=2.5", "seed": 4}.items() <= found["recipe"].items()
    assert run("predict m.rbf plant.csv").split(",")[4:6] == ["prediction_heat", "prediction_amount"]


def test_an_earlier_prediction_column_is_kept(run):
    run("train plant.csv --preset classic -o m.rbf")
    run("predict m.rbf plant.csv -o once.csv")
    names = ["prediction", "prediction_low", "prediction_high"]
    assert run("predict m.rbf once.csv").splitlines()[0].split(",")[4:] == [*names, *(f"{name}_2" for name in names)]


@pytest.mark.parametrize("name", load_samples())
@pytest.mark.full_effort
def test_every_sample_trains_by_name_and_is_credited(run, name):
    # Iris is trained with no options at all. On the larger samples, the default effort would take minutes.
    is_cheap = name == "iris" or load_samples()[name].recipe
    options = "" if is_cheap else "--preset quick" if name == "digits" else "--effort 0.05 --hold-out 0.2"
    verdict = run(f"train {name} {options} -o m.rbf")
    assert ("training rows" if name == "xor" else "held-out rows") in verdict
    score = json.loads(run(f"evaluate m.rbf {name} --json"))
    assert score["accuracy"] > 0.95 if score["task"] == "classification" else np.min(score["r2"]) > 0.5
    assert load_samples()[name].credit in run(f"inspect {name}")


def test_inspect(run, plant):
    found = json.loads(run("inspect plant.csv --json"))
    assert (found["rows"], found["task"], found["target"]) == (300, "regression", "amount")
    assert [(c["kind"], c["role"]) for c in found["columns"][1:]] == [
        ("number", "input"),
        ("category", "input"),
        ("number", "target"),
    ]
    assert found["columns"][0]["mean"] == pytest.approx(plant["flow"].mean())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train nothing.csv", "nothing.csv"),
        ("train irs", "Did you mean 'iris'"),
        ("trian", "Did you mean 'train'"),
        ("train plant.csv --target amont", "Did you mean 'amount'"),
        ("train plant.csv --solver ridge:alpha=-1", "'alpha' must be a number of at least 0"),
        ("train plant.csv -o plant.csv", "also an input"),
        ("train plant.csv -o graded.csv", "must end in .rbf"),
        ("train plant.csv -o no/m.rbf", "no folder"),
        ("predict plant.csv plant.csv", "not a .rbf file"),
        ("predict m.rbf iris", "no column 'flow'"),
        ("predict m.rbf plant.csv -o ./plant.csv", "also an input"),
        ("evaluate m.rbf graded.csv", "no column 'amount'"),
        ("plugins check nothing.py", "no file"),
    ],
)
def test_a_fault_of_the_input_is_one_clear_message(run, plant, line, message):
    rbf.train(plant, preset="classic").save("m.rbf")
    assert message in run(line, fails=True)
    assert pl.read_csv("plant.csv").equals(plant)


def test_plugins_list_and_check(run, plugin_folder):
    head = "import numpy as np\nfrom rbfstudio import *\nprint('loading')\n"
    (plugin_folder / "good.py").write_text(head + "@basis\ndef tent(r):\n    return np.maximum(1 - r, 0)\n")
    (plugin_folder / "pole.py").write_text(head + "@basis\ndef pole(r):\n    return r * np.log(r)\n")
    (plugin_folder / "dice.py").write_text(head + "@width_rule\ndef dice():\n    return 1 + np.random.rand()\n")
    found = json.loads(run("plugins list --json"))
    assert {"tent", "kmeans"} <= {plugin["name"] for plugin in found["plugins"]}
    assert [failure["file"] for failure in found["failures"]] == [str(plugin_folder / "pole.py")]
    assert "Not loaded" in run("plugins list")
    assert run("plugins check plugins/good.py") == "The basis 'tent' keeps its contract.\n"
    assert "nan at r = 0" in run("plugins check plugins/pole.py", fails=True)
    assert "another result each time" in run("plugins check plugins/dice.py", fails=True)


def test_the_entry_point_knows_every_command():
    names = [c.name or c.callback.__name__ for c in app.registered_commands] + [g.name for g in app.registered_groups]
    assert sorted(names) == sorted(COMMANDS)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
@pytest.mark.parametrize(
    ("prelude", "variables", "message"),
    [
        ("", {}, "There is no display"),
        ("", {"QT_QPA_PLATFORM": "nonesuch"}, "Qt cannot use QT_QPA_PLATFORM=nonesuch"),
        ("import sys; sys.modules['PySide6'] = None;", {"QT_QPA_PLATFORM": "offscreen"}, "pip install"),
    ],
)
def test_a_window_that_cannot_open_says_what_to_do(prelude, variables, message):
    kept = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-c", f"{prelude}from rbfstudio.__main__ import main; main()"]
    done = subprocess.run(command, env=kept | variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_reading_options_overrule_what_is_detected(run):
    Path("t.csv").write_text("title\na;b\n1,500;1\n2,250;2\n")
    assert json.loads(run("inspect t.csv --json"))["read"] == {
        "header": 2,
        "separator": "semicolon",
        "decimal": ",",
        "encoding": "utf-8",
    }
    assert json.loads(run("inspect t.csv --decimal . --json"))["columns"][0]["mean"] == 1875


def test_a_generator_takes_settings_and_rows_can_be_piped(run, monkeypatch):
    assert json.loads(run("inspect moons:rows=40,seed=2 --json"))["rows"] == 40
    run("train xor -o m.rbf")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"X2\tx1\n1\t0\n")))
    assert run("predict m.rbf -").splitlines()[1].startswith("1,0,1,")


def test_columns_that_the_model_does_not_use_pass_through_unharmed(run):
    run("train xor -o m.rbf")
    extra = {"code": ["007", "010"] * 5, "share": ["12%"] * 10, "price": ["$3"] * 10, "size": [*"123456789", "big"]}
    pl.DataFrame(extra).with_columns(x1=0, x2=1).write_csv("new.csv")
    assert (
        pl.read_csv(io.StringIO(run("predict m.rbf new.csv")), infer_schema=False)[list(extra)].to_dict(as_series=False)
        == extra
    )


def test_a_model_saved_without_its_table_cannot_be_copied_as_a_script(run):
    run("train xor -o m.rbf")
    assert "saved without its table" in run("runs m.rbf --python 1", fails=True)


def test_help_loads_no_numpy():
    code = "import sys, rbfstudio.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "polars"}.intersection(loaded)
