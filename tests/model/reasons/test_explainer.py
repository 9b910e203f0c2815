import math
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf
from rbfstudio.model.reasons.mixed_rows import RowMixer

pytestmark = pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")


def compute_shapley_by_definition(model, row):
    """Average each column's gain over every coalition of the others, with the model's own background."""
    background, sources = model.explainer._mixer.background, model.encoder.sources
    x, n = model.encoder.encode(model.encoder.read(row)), len(model.encoder.fields)

    def value(columns):
        return model.network.outputs(np.where(np.isin(sources, columns), x, background)).mean()

    return [
        sum(
            (value([*others, i]) - value(others)) / (n * math.comb(n - 1, size))
            for size in range(n)
            for others in combinations(set(range(n)) - {i}, size)
        )
        for i in range(n)
    ]


def test_few_columns_get_their_exact_shapley_values(train_grouped, sales):
    model = train_grouped(sales, "sold", derive=True)
    assert_allclose(model.explain(sales[3]).row(0)[1:], compute_shapley_by_definition(model, sales[3]), atol=1e-3)


def test_sampling_is_exact_where_columns_interact_in_twos(rng):
    x = rng.normal(size=(200, 7))
    model = rbf.train(
        x, x[:, 0] * x[:, 1] + x[:, 2] ** 2 + x @ np.arange(7), preset="classic", units=0, tail="quadratic"
    )
    assert_allclose(model.explain(x[:1]).row(0)[1:], compute_shapley_by_definition(model, x[:1]), atol=1e-8)


def test_mixing_projections_gives_the_network_s_own_outputs(train_grouped, sales, rng):
    model = train_grouped(sales, "sold", derive=True)
    x, sources = model.encoder.encode(model.encoder.read(sales[:9])), model.encoder.sources
    is_own, backgrounds = rng.random((20, 4)) < 0.5, rng.integers(6, size=20)
    outputs = RowMixer(model.network, x[3:], sources).prepare(x[:3])(is_own, backgrounds)
    mixed = np.vstack([np.where(is_own[:, sources], row, x[3:][backgrounds]) for row in x[:3]])
    assert_allclose(outputs, model.network.outputs(mixed), rtol=1e-3)


def test_the_shares_are_the_true_effects_in_the_table_s_terms(make_claims):
    table = make_claims().with_columns(cost=250 * pl.col("age") + 12_000 * (pl.col("smoker") == "yes"))
    shares = rbf.train(table, target="cost").explain(table[:40])
    assert shares.columns == ["base", "height", "region", "age", "bmi", "smoker"]
    is_smoker = (table["smoker"] == "yes").to_numpy()
    assert_allclose(shares["age"], 250 * (table["age"][:40] - table["age"].mean()), atol=100)
    assert_allclose(shares["smoker"], 12_000 * (is_smoker[:40] - is_smoker.mean()), atol=250)
    assert abs(shares["height", "region", "bmi"].to_numpy()).max() < 10


@pytest.mark.parametrize("settings", [{}, {"preset": "exact"}, {"preset": "grnn"}, {"preset": "classic", "units": 0}])
@pytest.mark.parametrize("n_columns", [1, 3, 12])
def test_a_row_adds_up_to_its_prediction_whatever_rows_come_with_it(rng, settings, n_columns):
    x = rng.normal(size=(39, n_columns))
    model = rbf.train(x, np.exp(x.mean(axis=1)), **settings)
    x[1, 0] = np.nan
    shares = model.explain(x)
    assert_allclose(shares.sum_horizontal(), model.predict(x), atol=1e-3)
    assert_allclose(model.explain(x[30:31]), shares[30], atol=1e-3)
    assert model.explain(x[:0]).shape == (0, n_columns + 1)


def test_a_class_is_explained_by_the_probability_of_the_decision_or_of_a_label(plant):
    model = rbf.train(plant, target="site", preset="quick", units=9, costs={"south": 3})
    probabilities, rows = model.predict_proba(plant), np.arange(len(plant))
    decided = np.searchsorted(model.classes, model.predict(plant))
    assert (decided != probabilities.argmax(axis=1)).any()
    assert_allclose(model.explain(plant).sum_horizontal(), probabilities[rows, decided], atol=1e-6)
    by_class = np.array([model.explain(plant, label).to_numpy() for label in model.classes])
    assert_allclose(by_class.sum(axis=2).T, probabilities, atol=1e-6)
    assert_allclose(by_class.sum(axis=0)[:, 1:], 0, atol=1e-4)


def test_a_column_that_is_not_used_gets_nothing(rng):
    columns = {"base": rng.normal(size=60), "same": np.ones(60)}
    model = rbf.train(rbf.open_table(columns, use=["base", "same"]), 2 * columns["base"], preset="classic")
    shares = model.explain(columns)
    assert shares.columns == ["base", "base_2", "same"]
    assert_array_equal(shares["same"], 0)
    constant = rbf.train(columns, rng.normal(size=60), preset="classic", units=0, tail="bias")
    assert_allclose(constant.explain(columns)["base"], constant.predict(columns))


def test_one_of_several_targets_must_be_named(plant):
    model = rbf.train(plant, target=["heat", "amount"], preset="classic")
    assert_allclose(model.explain(plant, "amount").sum_horizontal(), model.predict(plant)[:, 1], atol=1e-6)
    with pytest.raises(rbf.StudioError, match="several targets"):
        model.explain(plant)
    with pytest.raises(rbf.StudioError, match="Did you mean 'amount'"):
        model.explain(plant, "amuont")
