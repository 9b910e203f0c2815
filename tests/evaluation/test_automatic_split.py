"""The automatic split keeps near copies of a held-out row out of its training rows."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project
from rbfstudio.project.state import State

PATIENTS = np.repeat(np.arange(60), 6)
DAYS = [date(2020, 1, 1) + timedelta(i) for i in range(200)]


def score(data, **settings):
    return rbf.cross_validate(data, **{"preset": "quick"} | settings)


@pytest.fixture
def visits(rng):
    """Random labels for 60 patients of six rows each."""
    x = rng.normal(size=(60, 5))[PATIENTS] + rng.normal(0, 0.1, (360, 5))
    return pl.DataFrame({**dict(zip("abcde", x.T, strict=True)), "y": rng.choice(["ill", "well"], 60)[PATIENTS]})


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("patient_id", PATIENTS + 101),
        ("Subject", PATIENTS),
        ("id", PATIENTS),
        ("mouse", [f"m{i}" for i in PATIENTS]),
        ("Kennung", [f"P{i}" for i in PATIENTS]),
    ],
)
def test_a_subject_stays_in_one_fold_and_is_no_input(visits, name, cells):
    frame = visits.insert_column(0, pl.Series(name, cells))
    for result in (score(frame), score(frame, folds=3), score(frame.drop("y"), y=frame["y"])):
        assert (result.accuracy < 0.72, result.where) == (True, f"held-out groups of '{name}'")
        assert name not in result.importance
    assert score(rbf.open_table(frame, use=name)).accuracy > 0.9


@pytest.mark.parametrize(("name", "levels"), [("store_id", 30), ("site", 30), ("subject", 12), ("treatment_id", 30)])
def test_a_category_that_new_rows_will_share_stays_an_input(rng, name, levels):
    codes = rng.integers(levels, size=300)
    frame = pl.DataFrame(
        {
            name: [chr(97 + i % 26) * (1 + i // 26) + "x" for i in codes],
            "x": rng.random(300),
            "y": codes + rng.random(300),
        }
    )
    assert rbf.open_table(frame).names("input") == [name, "x"]


def test_clumps_that_no_column_names_get_a_second_score(visits, rng, tmp_path):
    result = score(visits)
    assert result.new_clumps.accuracy < 0.72 < 0.9 < result.accuracy
    assert "holds whole clumps out" in result.method
    assert "on new clumps" in str(result)

    mixes = rng.uniform(100, 500, (60, 4)).round()
    frame = pl.DataFrame(mixes[PATIENTS]).with_columns(
        age=np.resize([3, 7, 14, 28, 56, 90], 360), y=rng.normal(size=60)[PATIENTS]
    )
    state = State(rbf.open_table(frame), Recipe("quick"))
    run = run_steps(state.train())
    assert run.score.new_clumps.rmse > 1.3 * run.score.rmse
    save_project(tmp_path / "p.rbf", state, [run])
    assert open_document(tmp_path / "p.rbf").runs[0].score.summary() == run.score.summary()


@pytest.mark.parametrize("name", ["moons", "spirals", "rings", "blobs", "iris", "wine", "penguins", "diabetes"])
def test_independent_rows_get_one_plain_score(name):
    result = score(rbf.open_table(name), preset="classic")
    assert (result.new_clumps, result.where, result.folds) == (None, "", 5)


def test_a_grid_of_settings_is_no_set_of_clumps():
    x = np.stack(np.meshgrid(*[np.arange(4.0)] * 4), axis=-1).reshape(-1, 4)
    assert score(x, y=x.sum(axis=1) + 0.5, preset="classic").new_clumps is None


@pytest.mark.parametrize(
    "time_columns",
    [
        {"date": DAYS},
        {"year": np.arange(1800, 2000)},
        {"date": [None, *DAYS[1:]]},
        {part: [getattr(day, part) for day in DAYS] for part in ("year", "month", "day")},
    ],
)
def test_a_drifting_series_is_scored_on_its_later_rows(rng, time_columns):
    frame = pl.DataFrame({**time_columns, "a": rng.normal(size=200), "y": rng.normal(size=200).cumsum()})
    later, mixed = score(frame), score(frame, folds=5)
    assert (later.where, later.rows.min()) == ("later rows", 100)
    assert later.rmse > 1.5 * mixed.rmse


def test_drift_is_found_within_each_shop_of_a_shuffled_table(rng):
    walks = rng.normal(size=(8, 200)).cumsum(axis=1).ravel()
    frame = pl.DataFrame({"date": DAYS * 8, "shop": np.repeat(list("abcdefgh"), 200), "y": walks}).sample(
        1600, shuffle=True, seed=0
    )
    assert score(frame, preset="classic").where == "later rows"


def test_a_date_that_does_not_matter_and_a_curve_leave_the_folds_random(rng):
    heat = rng.normal(size=200).cumsum()
    assert score({"date": DAYS, "heat": heat, "y": heat + rng.normal(0, 3, 200)}).where == ""
    assert score({"t": np.arange(200) / 10, "y": np.sin(np.arange(200) / 10)}).where == ""


def test_a_small_design_leaves_each_run_out_and_gives_its_pure_error(rng):
    corners = np.stack(np.meshgrid(*[[-1, 1]] * 3), axis=-1).reshape(-1, 3)
    x = np.vstack([corners, 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((6, 3))])
    y = 50 + 5 * x[:, 0] + rng.normal(0, 0.5, 20)
    result = score(x, y=y, units=0)
    assert (result.on, result.folds, len(result.rows)) == ("held-out", 15, 20)
    assert result.summary()["pure_error"] == pytest.approx(y[14:].std(ddof=1))
    assert "pure error" in str(result)
    assert next(iter(result.importance.items())) > ("x1", 2)
    without_first = rbf.train(x[1:], y[1:], preset="quick", units=0).predict(x[:1])
    assert result.predicted[result.rows == 0, 0] == pytest.approx(without_first)
