import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbfstudio.explore.experiments.forecast import Forecast, Warp
from rbfstudio.explore.expressions import Expression
from rbfstudio.explore.goals import Goal

Y = Expression("y", {"y": 1.0})


@pytest.mark.parametrize("scale", [2.0, -2.0])
def test_a_warp_rises_and_has_the_inverse_and_the_slope_that_it_claims(scale):
    warp, values = Warp(1, scale, is_log=True), np.linspace(-9, 9, 12)
    assert_allclose(warp.invert(warp(values)), values)
    slopes = (warp(values + 1e-7) - warp(values)) / 1e-7
    inside = (values - 1) / scale > 0
    assert_allclose(np.log(slopes)[inside], warp.compute_log_slopes(values)[inside], atol=1e-5)


@pytest.mark.parametrize(
    ("goal", "loss"), [(Goal("minimise", Y), 1), (Goal("maximise", Y), -1), (Goal("match", Y, 1), 1)]
)
def test_expected_improvement_agrees_with_sampling(goal, loss, rng):
    forecast = Forecast(np.array([0.0, 1.2, 2.0]), np.array([0.7, 0.5, 1.0]), 0, Warp(0, 1))
    losses = goal.loss({"y": forecast.mean + forecast.deviation * rng.normal(size=(200_000, 3))})
    gains, found = np.maximum(loss - losses, 0).mean(axis=0), np.exp(forecast.compute_log_improvement(goal, loss))
    assert_allclose(found / found[0], gains / gains[0], rtol=0.04)
    assert_allclose(np.exp(forecast.compute_log_chance_to_beat(goal, loss)), (losses < loss).mean(axis=0), atol=0.005)


def test_hopeless_settings_are_still_ranked():
    forecast = Forecast(np.geomspace(1, 1e9, 30), np.ones(30), 0, Warp(0, 1))
    with np.errstate(all="ignore"):
        scores = forecast.compute_log_improvement(Goal("minimise", Y), 0), forecast.compute_log_chance(-1, 0)
    assert np.isfinite(scores).all() and (np.diff(scores) < 0).all()
