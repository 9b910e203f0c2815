import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.project.samples import load_samples


def diagnose_by_name(*data, **settings):
    return {diagnosis.name: diagnosis for diagnosis in rbf.diagnose(*data, **settings)}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("narrow", {"preset": "quick", "widths": 0.02}),
        ("narrow", {"preset": "classic", "clustering": "random", "units": 240, "widths": 0.01}),
        ("wide", {"preset": "quick", "widths": 100}),
        (
            "idle",
            {"preset": "quick", "widths": 1, "centres": [[0, 0, 0], [1, 1, 1], [-1, 1, 0], [50, 0, 0], [0, 50, 0]]},
        ),
        ("ill-conditioned", {"preset": "classic", "units": 100, "widths": 8}),
        ("overfitting", {"preset": "classic", "units": 230, "widths": 0.6}),
    ],
)
def test_a_bad_recipe_is_named_and_its_fix_cures_it(wave, rng, name, settings):
    x, y = wave[0], wave[1] + 0.5 * rng.normal(size=300)
    diagnosis = diagnose_by_name(x, y, **settings)[name]
    assert str(diagnosis).startswith(diagnosis.finding + " " + diagnosis.fix)
    assert name not in diagnose_by_name(x, y, **settings | diagnosis.settings)


@pytest.mark.parametrize("classes", [False, True])
def test_noise_is_no_better_than_the_baseline(rng, classes):
    x, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    assert diagnose_by_name(x, y > 0 if classes else y, preset="quick")["baseline"].settings == {"preset": "auto"}


@pytest.mark.parametrize(
    ("target", "leak"),
    [
        ("amount", pl.col("amount").exp() + 0.01 * pl.col("flow")),
        ("grade", pl.col("amount")),
        ("grade", pl.col("grade") + pl.col("site")),
        ("grade", pl.when(pl.col("grade") == "high").then(pl.col("flow"))),
    ],
)
def test_an_input_that_gives_the_target_away_is_named(plant, graded, target, leak):
    table = plant.with_columns(graded["grade"]).select("flow", "heat", "site", leak.alias("later"), target)
    assert diagnose_by_name(table, target=target, preset="classic")["leak"].ignore == ("later",)


def test_a_mistyped_target_is_named(wave):
    x, y = wave[0][:30, :1], 50 + wave[0][:30, 0]
    y[4] *= 100
    assert diagnose_by_name(x, y, effort=0.05)["outliers"].finding.startswith("In row 5,")


def test_copies_of_rows_are_no_leak(graded):
    assert not diagnose_by_name(pl.concat([graded[:60]] * 8), preset="quick").keys() & {"leak"}


def test_one_of_very_many_columns_is_no_leak_by_chance(rng):
    assert "leak" not in diagnose_by_name(rng.normal(size=(32, 2000)), np.arange(32) % 2, preset="classic")


@pytest.mark.parametrize("preset", ["quick", "classic"])
@pytest.mark.parametrize("name", [name for name in load_samples() if name != "digits"])
def test_the_samples_are_healthy(name, preset):
    assert not diagnose_by_name(rbf.open_table(name), preset=preset)
