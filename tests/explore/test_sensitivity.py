import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.explore.sensitivity import measure_sensitivity
from rbfstudio.explore.space import Space


@pytest.mark.parametrize("n_inputs", [6, 30])
def test_the_shares_of_the_g_function_are_the_analytic_ones(fill_cube, n_inputs):
    a = np.array([9, 0, 4.5, 1, *[99] * (n_inputs - 4)])
    frame = fill_cube([f"x{i}" for i in range(n_inputs)], 500)
    model = rbf.train(frame.with_columns(y=pl.sum_horizontal(pl.all())), target="y", preset="classic", units=2)

    class GFunction(Space):
        def predict_encoded(self, x):
            return ((abs(4 * model.encoder.decode(x) - 2) + a) / (1 + a)).prod(axis=1, keepdims=True)

    (found,) = run_steps(measure_sensitivity(GFunction(model)))
    own = 1 / (3 * (1 + a) ** 2)
    variance = np.prod(1 + own) - 1
    assert_allclose([found.first[name] for name in frame.columns], own / variance, atol=0.01)
    assert_allclose(
        [found.total[name] for name in frame.columns], own / (1 + own) * (1 + variance) / variance, atol=0.01
    )
    assert list(found.total)[:2] == ["x1", "x3"] and next(iter(found.pairs)) == ("x1", "x3")
    assert found.pairs["x1", "x3"] == pytest.approx(own[1] * own[3] / variance, abs=0.01)


def test_each_target_has_its_own_shares(cube_model):
    gain, saddle = (rbf.sensitivity(cube_model, label=label) for label in ("gain", "saddle"))
    assert gain.first == pytest.approx({"b": 0.8, "a": 0.2, "idle": 0}, abs=0.01) and not gain.strongest_pairs
    assert saddle.pairs["a", "b"] == pytest.approx(1, abs=0.02) and saddle.first["a"] < 0.01
    assert not gain.notes
    with pytest.raises(rbf.StudioError, match="several targets"):
        rbf.sensitivity(cube_model)


def test_inputs_are_drawn_as_they_were_distributed(fit_quadratic, rng):
    frame = pl.DataFrame({"skewed": rng.exponential(size=2000), "kind": rng.choice(["x", "rare"], 2000, p=[0.9, 0.1])})
    parts = frame.select("skewed", kind=3.0 * (pl.col("kind") == "rare"))
    found = rbf.sensitivity(fit_quadratic(frame, y=parts.sum_horizontal()))
    variances = parts.var().row(0)
    assert found.total["skewed"] == pytest.approx(variances[0] / sum(variances), abs=0.02)


def test_whether_a_cell_is_missing_has_a_share(rng):
    is_missing = rng.random(400) < 0.5
    coupon = pl.Series(np.where(is_missing, np.nan, rng.random(400)), nan_to_null=True)
    frame = pl.DataFrame({"coupon": coupon, "x": rng.random(400)}).with_columns(y=pl.col("x") + 2.0 * is_missing)
    assert rbf.sensitivity(rbf.train(frame, target="y")).total["coupon"] == pytest.approx(12 / 13, abs=0.03)


def test_dependent_inputs_are_pointed_out(band_model, mixture_model):
    found = rbf.sensitivity(band_model)
    assert found.correlated["a", "b"] > 0.98 and "'a' with 'b'" in str(found)
    assert [note.code for note in rbf.sensitivity(mixture_model).notes] == ["correlated-inputs"]


def test_classes_are_pooled_or_named(class_model):
    pooled, hot = rbf.sensitivity(class_model), rbf.sensitivity(class_model, label="hot")
    assert (pooled.response, hot.response) == ("state", "P(hot)")
    assert min(pooled.first["heat"], hot.first["heat"]) > 0.95
