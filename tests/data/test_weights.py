import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf

QUICK = {"preset": "quick", "units": 8}


@pytest.mark.parametrize("settings", [QUICK, {"effort": 0.01}])
def test_a_weight_of_0_equals_leaving_the_row_out(plant, rng, settings):
    trust = rng.integers(3, size=300)
    spoilt = plant.with_columns(
        pl.when(pl.Series(trust) > 0).then(name).otherwise(pl.lit(value))
        for name, value in {"amount": 1e6, "flow": 50.0, "site": "west"}.items()
    ).with_columns(trust=trust)
    weighted, without = (rbf.train(rows, weight="trust", **settings) for rows in (spoilt, spoilt.filter(trust > 0)))
    assert weighted.rows == (trust > 0).sum()
    assert_array_equal(weighted.predict_interval(plant), without.predict_interval(plant))


def test_weights_are_a_column_or_an_array_and_never_an_input(plant, rng):
    trust, inputs = rng.integers(3, size=300), plant.select("flow", "heat")
    x, y = inputs.to_numpy(), plant["amount"]
    models = [
        rbf.train(inputs.with_columns(y, trust=trust), weight="trust", **QUICK),
        rbf.train(inputs.with_columns(trust=trust), y, weight="trust", **QUICK),
        rbf.train(inputs.with_columns(y), weight=trust.tolist(), **QUICK),
        rbf.train(x, y, weight=trust * 1e-3, **QUICK),
    ]
    for model in models:
        assert len(model.encoder.fields) == 2
        assert_allclose(model.baseline, np.average(y, weights=trust))
        assert_allclose(model.predict(x), models[0].predict(inputs), atol=1e-6)
    assert abs(rbf.train(x, y, **QUICK).predict(x) - models[0].predict(x)).max() > 0.01


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2, -1, -3], "at least 0, but row 3 has -1. There is 1 more such row"),
        ([1, None, 1, 1], "row 2 has none. Give it 1"),
        ([1.0, 1.0, 1.0, np.nan], "row 4 has none"),
        (["a", "b", "c", "d"], "row 1 has 'a'"),
        ([1.0, 1e308, 1.0, 1.0], r"row 2 has 1e\+308, which is too large"),
        ([0, 0, 0, 0], "are all zero"),
    ],
)
def test_wrong_weights_are_named(weights, message):
    table = pl.DataFrame({"x": [1.0, 2, 4, 7], "y": [1.5, 2.5, 3.5, 9.5]})
    with pytest.raises(rbf.StudioError, match=f"weights in 'trust' .*{message}"):
        rbf.train(table.with_columns(trust=pl.Series(weights)), weight="trust")
    with pytest.raises(rbf.StudioError, match=message):
        rbf.train(table.select("x").to_numpy(), table["y"], weight=weights)


@pytest.mark.parametrize("cell", ["heavy", "999"])
def test_a_weight_that_was_read_as_missing_is_quoted(plant, cell):
    with pytest.raises(rbf.StudioError, match=f"row 1 has .*{cell}"):
        rbf.train(plant.with_columns(trust=pl.Series([cell] * 3 + ["1", "2", "3"] * 99)), weight="trust")


def test_weights_that_do_not_fit_the_table_are_refused(plant):
    with pytest.raises(rbf.StudioError, match="each of 300 rows, not 2 weights"):
        rbf.train(plant, weight=[1, 2])
    with pytest.raises(rbf.StudioError, match="'amount' is given two roles"):
        rbf.train(plant, target="amount", weight="amount")


def test_a_row_with_no_target_needs_no_weight():
    table = pl.DataFrame({"x": [1.0, 2, 4, 7, 8], "trust": [1, 2, None, 0, 1], "y": [1.5, 2.5, None, 9.5, 3.5]})
    model = rbf.train(table, weight="trust", units=0, preset="classic")
    assert model.rows == 3
    assert {"Left out 1 row of weight 0.", "Left out 1 row with no 'y'."} <= set(model.notes)
