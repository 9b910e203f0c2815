"""Every format gives the model's own intervals, decisions and range warnings."""

import runpy
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import numpy as np
import openpyxl
import pytest

import rbfstudio as rbf
from rbfstudio.errors import collecting_warnings
from rbfstudio.export.workbook import writer as workbook

QUICK = {"preset": "quick", "units": 8}
A, B, NOISE = np.random.default_rng(0).uniform(-1, 1, (3, 300))
ROWS = {"a": [0.1, -0.9, 0.8, 1.3, -6.0, None], "b": [0.5, -0.5, 0.9, 0.0, 4.0, 0.2]}
NOT_ONNX = pytest.mark.parametrize("agree", [".py", ".c", ".xlsx"], indirect=True)


@cache
def train_with_intervals():
    x, noisy = {"a": A, "b": B}, np.sin(3 * A) + NOISE * np.where(B > 0, 1, 0.1)
    design = {"a": A[:25], "b": B[:25]}
    models = {
        "uneven noise": rbf.train(x, noisy, **QUICK),
        "several targets": rbf.train(x, {"u": noisy, "v": 1e4 * abs(A + NOISE / 5)}, **QUICK),
        "exact runs": rbf.train(design, np.sin(3 * A[:25]) + B[:25] ** 2),
        "a logarithm": rbf.train(design, np.exp(5 * A[:25] + 2 * B[:25])),
    }
    return {name: (model, ROWS) for name, model in models.items()}


def test_intervals(agree):
    cases = train_with_intervals()
    assert all(model.intervals for model, _ in cases.values())
    assert cases["a logarithm"][0].network.link.is_exponential.all()
    agree(cases)


@NOT_ONNX
@pytest.mark.parametrize("level", [0.63, 0.999])
def test_intervals_at_any_level(agree, rich_model, level):
    agree({"rich": rich_model(), "trained": train_with_intervals()["uneven noise"]}, level)


def test_a_model_with_no_intervals_still_predicts(agree):
    model, rows = train_with_intervals()["several targets"]
    agree({"none": (replace(model, intervals=None), rows)})


def test_a_model_with_no_intervals_says_so(tmp_path):
    model = replace(train_with_intervals()["uneven noise"][0], intervals=None)
    for suffix in (".py", ".c", ".onnx", ".html", ".xlsx"):
        rbf.export_model(model, path := tmp_path / f"m{suffix}")
        text = str(list(openpyxl.load_workbook(path).active.values)) if suffix == ".xlsx" else str(path.read_bytes())
        assert model.no_intervals_reason in text
    with pytest.raises(ValueError, match="This model has no intervals"):
        runpy.run_path(tmp_path / "m.py")["predict_interval"](ROWS)


def test_the_module_refuses_a_level_that_is_no_probability(tmp_path):
    rbf.export_model(train_with_intervals()["uneven noise"][0], tmp_path / "m.py")
    module = runpy.run_path(tmp_path / "m.py")
    with pytest.raises(ValueError, match=r"such as 0\.9 for 90%, not 90"):
        module["predict_interval"](ROWS, 90)
    assert module["predict_interval"](np.empty((0, 2))).shape == (0, 2)
    assert module["range_warnings"](np.empty((0, 2))) == []


def test_a_workbook_with_no_room_for_intervals_keeps_its_predictions(monkeypatch, tmp_path):
    model, _ = train_with_intervals()["uneven noise"]
    monkeypatch.setattr(workbook, "MAX_SHEET_COLUMNS", 50)
    with pytest.warns(rbf.StudioWarning, match="too few columns"):
        rbf.export_model(model, tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    assert next(book["Predict"].values)[:5] == ("a", "b", "prediction", "warning", None)
    assert "too few columns" in str(list(book["About"].values))


def test_costs_decide(agree):
    x, rows = {"a": A, "b": B}, {"a": A[:40].tolist(), "b": B[:40].tolist()}
    two, many = np.where(A + NOISE > 0, "bad", "good"), ((A + NOISE / 3 + 2) * 4).astype(int)
    many_costs = {label: 1 + label % 3 * 2.5 for label in np.unique(many).tolist()}
    awkward = "*/\n'''\"\"\"??/\\"
    models = {
        "two": rbf.train(x, two, costs={"bad": 5}, solver="logistic", **QUICK),
        "a threshold": rbf.train(x, two, preset="classic", units=6).with_threshold("bad", 0.8),
        "many": rbf.train(x, many, task="classification", costs=many_costs, solver="logistic", **QUICK),
        "many, with no softmax": rbf.train(x, many, task="classification", costs=many_costs, preset="classic", units=9),
        "an awkward label": rbf.train(x, np.where(two == "bad", f"a{awkward}", two), **QUICK).with_costs([4, 1]),
    }
    for model in models.values():
        assert (model.predict(rows) != model.with_costs(None).predict(rows)).any()
    agree({name: (model, rows) for name, model in models.items()})


def test_range_warnings(agree):
    days = [date(2020, 1, 1) + timedelta(i) for i in range(300)]
    size = np.where(np.arange(300) % 10, 50 + 50 * B, -999)
    columns = {"a": A, 'the "size"\n*/': size, "day": days, "site": ["p", "q"] * 150}
    cells = [
        [0.0, 50.0, days[5], "p"],
        [1.35, 119.0, days[-1] + timedelta(50), "q"],  # These are outside, but within the margin.
        [1.45, 50.0, days[5], "p"],
        [0.0, -1.0, days[5], "q"],  # No size was negative.
        [None, -999.0, None, None],
        [-30.0, 500.0, date(2030, 1, 1), "p"],
    ]
    rows = dict(zip(columns, map(list, zip(*cells, strict=True)), strict=True))
    models = {
        "numbers": rbf.train(columns, {"u": A + NOISE / 9, "v": NOISE}, preset="classic", units=3, tail="linear"),
        "classes": rbf.train(columns, A > NOISE, preset="classic", units=3),
    }
    with collecting_warnings():
        texts = models["numbers"].annotate(rows)["warning"].fill_null("")
    assert [text.count("its training range") for text in texts] == [0, 0, 1, 1, 0, 3]
    assert "the prediction is outside the training range of u" in texts[-1]
    agree({name: (model, rows) for name, model in models.items()})


def test_a_warning_for_each_of_many_inputs(agree, rng):
    x = rng.uniform(size=(300, 230))
    model = rbf.train(x, x[:, 0], preset="classic", units=2)
    new = x[:3].copy()
    new[0, 0] = new[1, 229] = new[2, 99:101] = 2
    agree({"wide": (model, {f"x{i + 1}": column.tolist() for i, column in enumerate(new.T)})})
