"""Every format gives the answers of `Model.predict`."""

from datetime import date, datetime, timedelta
from functools import cache
from typing import get_args

import numpy as np
import openpyxl
import polars as pl
import pytest
from scipy import special

import rbfstudio as rbf
from rbfstudio.model.recipe import PresetName
from rbfstudio.plugin.discovery import current_registry

AWKWARD = ['say "hi"', "it's", "*/ end /*", "two\nlines", "<script>alert(1)</script>", "=1+1", "a\\", "??/", "$x {y} §"]
AWKWARD += ["'''\"\"\"", "温度 °C", "<r>&</r>", "prediction", "_x"]


@cache
def table(rows=120):
    """Skewed numbers, a category and a date, all with gaps, and what can be predicted from them."""
    rng = np.random.default_rng(0)
    flow, size, days = rng.uniform(-2, 2, rows), rng.lognormal(0, 2, rows), rng.integers(0, 900, rows)
    site = rng.choice(["north", "south", "NE"], rows)
    amount = np.sin(2 * flow) + np.log(size) / 2 + (site == "NE") + days / 900
    frame = pl.DataFrame(
        {"flow": flow, "size": size, "site": site, "day": [date(2020, 1, 1) + timedelta(int(d)) for d in days]}
    )
    gapped = (
        pl.when(pl.int_range(rows) % 17 != i).then(name) for i, name in enumerate(["flow", "size", "site", "day"])
    )
    return frame.with_columns(gapped), amount, np.array(["low", "mid", "high"])[np.digitize(amount, [0, 1.3])]


def trained(y, **settings):
    inputs = table()[0]
    rows = inputs.head(6).to_dict(as_series=False)
    rows["site"][4], rows["flow"][5] = "east", 900.0  # One is unseen; at the other, every activation underflows.
    return rbf.train(inputs, y, **settings), rows


@cache
def presets():
    _, amount, grade = table()
    cases = {}
    for preset in get_args(PresetName):
        few = {"units": 8} if preset in ("quick", "classic", "grow") else {"effort": 0.1} if preset == "auto" else {}
        for y in {"pnn": [grade], "grnn": [amount]}.get(preset, [amount, grade]):
            cases[f"{preset} {y.dtype}"] = trained(y, preset=preset, **few)
    return cases


def test_every_preset_for_classes_and_numbers(agree):
    groups = presets()["auto float64"][0].network.hidden.groups
    assert any(group.projection is not None and group.curves is not None for group in groups)
    agree(presets())


def test_every_built_in_basis(agree, wave):
    x, y = wave
    bases = [plugin.name for plugin in current_registry().of_kind("basis") if plugin.built_in] + [
        "matern:nu=2.5",
        "multiquadric:c=0.3",
    ]
    # The first row lies on a centre.
    rows = dict(zip(["x1", "x2", "x3"], x[[0, 20, 21, 22]].T.tolist(), strict=True))
    agree({name: (rbf.train(x, y, preset="classic", centres=x[:5], basis=name), rows) for name in bases})


@rbf.basis
def cauchy(r, power=1.5):
    return (1 + r**2) ** -power


@rbf.basis
def masked(r):
    r = np.asarray(r, dtype=float)
    phi, inside = np.zeros_like(r), (r > 0) & (r < 2)
    phi[inside] = r[inside] ** 2 * np.log(r[inside] / 2) * (2 - r[inside]) ** 3
    return phi


@rbf.basis
def motley(r, r2):
    waves = np.sinc(r) + np.cos(r) / np.cosh(r) ** 2 + np.tan(np.tanh(r)) + np.sinh(np.clip(r, 0.5, 1)) - 2.0**-r
    steps = (r < 1) + np.floor(r) / (1 + r2) + np.sign(1 - r) + np.where(~(r >= 3) | (r == 7), np.abs(r - 1), 0)
    return waves + steps + np.arctan(r) + special.erfc(r - 1) + special.erf(r) + special.expit(-r2) + np.log1p(r)


@rbf.basis
def mended(r):
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.sqrt(1 - r / 3)) + np.exp(-(r**2)) * 1e-3 ** (1 / (1 + r)) - (1 + r) ** -3 / 7


@rbf.basis
def flat(r):
    return np.ones_like(r)


@rbf.basis
def steep(r):
    """Far out, its powers are beyond the range of floats."""
    return (1 + r) ** -(1 + r) + (1 + r**2 / 400) ** -200.0


def test_a_users_basis(agree, plugin_folder):
    amount, bases = table()[1], (cauchy, masked, motley, mended, flat, steep)
    agree({b.name: trained(amount, preset="quick", units=5, basis=b) for b in bases})


def test_every_shape_of_network(agree, wave):
    (x, y), (_, amount, grade) = wave, table()
    small, rows = {"preset": "classic", "units": 4}, {"x1": [0.5, 1.5, -1.0]}
    narrow = rbf.train(x[:9], y[:9], preset="exact", widths=1e-6)
    moments = [datetime(2021, 3, 1) + timedelta(hours=7 * i) for i in range(40)]
    many = {"code": [f"c{i % 230}" for i in range(660)], "on": [True, False, False] * 220, "n": [1, 2, 2, 30] * 165}
    kinds = pl.DataFrame(many).with_columns(pl.col("code", "n").cast(pl.String).cast(pl.Categorical))
    agree(
        {
            "no units": trained(grade, preset="classic", units=0, tail="linear"),
            "only a bias": trained(amount, preset="classic", units=0),
            "always the same": trained(np.full(120, 3.0), task="regression", **small),
            "warped": trained(amount, scale="warped", **small),
            "no tail": trained(amount, tail="none", scale="range", **small),
            "several targets": trained({"a": amount, "b": 1e6 * amount**2}, **small),
            "normalised": trained(amount, normalised=True, tail="linear", **small),
            "whole labels": trained(np.digitize(amount, [0, 1]) * 10 - 5, task="classification", **small),
            "truths": trained(amount > 1, solver="logistic", **small),
            "one of each": (rbf.train(x[:, :1], y, preset="classic", units=1, scale="none"), rows),
            "a constant": (
                rbf.train(np.c_[np.ones(300), x[:, 0]], y, **small),
                {"x1": [1, None, 9], "x2": [0.5, 1, 0]},
            ),
            "narrow": (narrow, dict(zip(["x1", "x2", "x3"], (x[:3] + 3e-7).T.tolist(), strict=True))),
            "times": (rbf.train({"at": moments}, y[:40], **small), {"at": moments[:3]}),
            "many levels": (
                rbf.train(kinds, np.arange(660.0) % 230 + np.arange(660) / 660, task="regression", **small),
                {"code": ["c0", "c199", "c229"], "on": [True, False, None], "n": [30, 1, 2]},
            ),
        }
    )


@cache
def auto_with_a_quadratic_tail():
    return trained(table()[1], tail="quadratic", effort=0.1)


def test_a_quadratic_tail(agree, wave):
    (x, y), (inputs, amount, grade) = wave, table()
    small = {"preset": "classic", "units": 4, "tail": "quadratic"}
    agree(
        {
            "numbers": trained({"a": amount, "b": amount**2}, **small),
            "classes": trained(grade, solver="logistic", **small),
            "auto": auto_with_a_quadratic_tail(),
            "no units": trained(amount, units=0, tail="quadratic"),
            "one input": (rbf.train(x[:, :1], y, **small), {"x1": [0.5, 1.5, -1.0]}),
            "one category": (rbf.train(inputs.select("site"), amount, **small), {"site": ["NE", "south", "north"]}),
        }
    )


def test_names_and_labels_stay_text(agree, rng):
    texts = [*AWKWARD, "*", "a", "A"]
    columns = {name: rng.normal(0, 0.01, 340).tolist() for name in AWKWARD[1:]} | {AWKWARD[0]: texts[::-1] * 20}
    model = rbf.train(columns, texts * 20, preset="classic", units=3, tail="linear", scale="none")
    rows = {name: cells[: len(texts)] for name, cells in columns.items()}
    assert model.predict(rows).tolist() == texts
    agree({"awkward": (model, rows)})


def test_codes_for_a_missing_value(agree, rng):
    a, b = rng.normal(size=(2, 120))
    a[::10], a[1::10], kind = -999, 9999, rng.choice(["p", "q"], 120)
    model = rbf.train({"a": a, "kind": kind, "b": b, "y": b + (kind == "p")}, preset="classic", tail="linear")
    agree({"codes": (model, {"a": [-999.0, 9999.0, 0.5], "kind": ["p", "q", "p"], "b": [0.0, 1.0, -999.0]})})


@pytest.mark.parametrize("agree", [".py", ".xlsx", ".onnx"], indirect=True)
def test_levels_match_as_in_the_model(agree, rng):
    codes = ["12345678901234567890", "12345678901234567891"]
    levels = {"town": ["New York", "Zürich", "a.b", "Bern"], "gene": ["AA", "Aa"], "on": [True, False], "code": codes}
    frame = pl.DataFrame({name: rng.choice(own, 200) for name, own in levels.items()})
    model = rbf.train(frame, rng.normal(size=200), units=0, solver="pinv")
    rows = {
        "town": [" new  york ", "ZÜRICH", "axb", "bern"],
        "gene": ["AA", "aa", "Aa", "aA"],
        "on": ["1", "FALSE", "0", "True"],
        "code": [*codes, "12345678901234567892", codes[0]],
    }
    agree({"spellings": (model, rows)})


@pytest.mark.parametrize("literal", [None, "percent"])
def test_a_percentage_in_the_workbook(recalculate, tmp_path, literal):
    rows = {"rate": [f"{rate}%" for rate in range(1, 100)], "y": 2.5 * np.arange(1, 100)}
    rbf.export_model(rbf.train(rows, units=0, solver="pinv", literal=literal), tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    book["Predict"]["A2"], book["Predict"]["A3"] = 0.3, "30%"
    book["Predict"]["A2"].number_format = "0%"
    book.save(tmp_path / "m.xlsx")
    sheet = recalculate([tmp_path / "m.xlsx"])[0]["Predict"]
    assert [sheet["B2"].value, sheet["B3"].value] == pytest.approx([75, 75])
