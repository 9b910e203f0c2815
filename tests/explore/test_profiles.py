from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.errors import collecting_warnings
from rbfstudio.explore.profiles import compute_profile, compute_surface
from rbfstudio.explore.space import Space

OLD_FILES = Path(__file__).parents[1] / "project" / "formats"


def test_a_curve_is_the_prediction_with_the_others_held(plant):
    model = rbf.train(plant, preset="quick", units=20)
    curve = rbf.profile(model, at={"heat": 0.5, "site": "ne"}, level=0.8)["flow"]
    rows = curve.select("flow", heat=0.5, site=pl.lit("NE"))
    assert_allclose(curve["prediction"], model.predict(rows), atol=1e-3)
    assert_allclose(curve.select("low", "high"), model.predict_interval(rows, 0.8), atol=1e-3)
    assert plant["flow"].min() <= curve["flow"][0] < -1.9 and 1.9 < curve["flow"][-1] <= plant["flow"].max()


def test_the_most_important_input_is_first_and_each_keeps_its_kind(shop_model):
    curves = rbf.profile(shop_model)
    assert list(curves)[:2] == ["vans", "staff"]
    assert curves["staff"]["staff"].to_list() == list(range(21))
    assert curves["tool"]["tool"].to_list() == ["axe", "file", "saw"]


def test_several_targets_are_named_or_chosen(cube_model):
    every, one = (rbf.profile(cube_model, {"b": 1}, label=label)["a"] for label in (None, "waste"))
    assert_allclose(every["prediction_gain"], every["a"] + 2, atol=1e-3)
    assert one.columns == ["a", "prediction", "low", "high", "outside"]
    assert_allclose(one["prediction"], one["a"] ** 2 + 1, atol=1e-3)


def test_a_class_has_a_curve_of_its_probability(class_model):
    curve = rbf.profile(class_model, {"flow": 1}, label="warm")["heat"]
    assert_allclose(curve["prediction"], class_model.predict_proba(curve.select("heat", flow=1))[:, 2], atol=1e-3)
    assert curve["low"].is_null().all()


def test_dates_are_read_and_given_as_dates_and_none_is_missing(rng):
    days, dose = rng.integers(300, size=200), rng.random(200)
    frame = pl.DataFrame(
        {"day": [date(2024, 1, 1) + timedelta(int(day)) for day in days], "dose": dose, "y": days / 300 + dose}
    )
    model = rbf.train(frame, target="y", preset="quick", units=8)
    curves = rbf.profile(model, {"day": "2024-03-01", "dose": None})
    assert curves["day"]["day"].dtype == pl.Date
    assert_allclose(curves["day"]["prediction"], model.predict(curves["day"].select("day", dose=None)), atol=1e-3)
    assert_allclose(curves["dose"]["prediction"], curves["dose"]["dose"] + 0.2, atol=0.02)


def test_a_long_range_of_dates_keeps_the_time_of_day(sales, train_grouped):
    model = train_grouped(sales, "sold", derive=True)
    dates = rbf.profile(model, {"when": "2020-06-03 15:00"})["when"]["when"]
    assert set(dates.dt.hour()) == {15} and set(dates.dt.weekday()) == {3} and len(dates) > 30


def test_a_curve_leaves_the_data_where_it_leaves_a_correlation(band_model, cube_model):
    curve = rbf.profile(band_model, {"b": 0.5})["a"]
    gaps = (curve["a"] - 0.5).abs()
    assert not curve["outside"].filter(gaps < 0.04).any() and curve["outside"].filter(gaps > 0.2).all()
    assert not rbf.profile(cube_model, {"b": 1, "idle": 0})["a"]["outside"].any()
    assert rbf.profile(cube_model, {"b": 1.5})["a"]["outside"].all()


def test_the_typical_mixture_adds_up(mixture_model):
    assert Space(mixture_model).typical.sum() == pytest.approx(100)


def test_interaction_curves_are_parallel_only_where_there_is_none(cube_model):
    space = Space(cube_model)
    (curve,) = compute_profile(space, space.typical, [0], interactions=1).curves
    gain, _, saddle = np.ptp(curve.interactions[1] - curve.interactions[0], axis=0)
    assert gain < 1e-3 and saddle == pytest.approx(0.8, abs=0.02)


def test_a_surface_has_its_first_factor_along_x(cube_model):
    space = Space(cube_model)
    surface = compute_surface(space, space.typical, 0, 1, points=5)
    assert_allclose(surface.predictions[..., 0], surface.x + 2 * surface.y[:, None], atol=1e-3)
    frame = surface.to_frame(space)
    assert_allclose(frame["gain"], frame["a"] + 2 * frame["b"], atol=1e-3)


@pytest.mark.parametrize("name", ["model-1", "refined-2", "groups-2"])
def test_a_file_with_no_summary_can_be_explored(name):
    model = rbf.load(OLD_FILES / f"{name}.rbf")
    goal, label = model.target.names[0], model.target.outputs[0]
    highest = max(
        curve.filter(~pl.col("outside"))["prediction"].max() for curve in rbf.profile(model, label=label).values()
    )
    with collecting_warnings():
        best = rbf.optimise(model, maximise=goal, label=label, extrapolate=True, answers=1)
    assert best[f"P({label})" if model.target.labels else goal][0] >= highest - 1e-3
    assert 0.9 < sum(rbf.sensitivity(model, label=label).total.values()) < 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": {"sped": 1}}, "Did you mean 'speed'"),
        ({"at": {"speed": "fast"}}, "'speed' takes a finite number"),
        ({"at": {"speed": np.inf}}, "'speed' takes a finite number"),
        ({"at": {"tool": "drill"}}, "no level of 'tool'"),
        ({"at": [1, 2]}, "takes a dictionary"),
        ({"label": "y"}, "no target named 'y'"),
        ({"points": 1}, "number of points"),
        ({"level": 90}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(shop_model, arguments, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.profile(shop_model, **arguments)
