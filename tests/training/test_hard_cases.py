"""The default preset on experiments, and on tables that are wrong, skewed, wide or empty of signal."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import qmc

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.pipeline import train_stepwise

pytestmark = [
    pytest.mark.full_effort,
    pytest.mark.filterwarnings("ignore:Rows? .*(outside (its|the|their) training range|far from every centre)"),
]


def rmse(predicted, true):
    return float(np.sqrt(np.mean((predicted - np.asarray(true)) ** 2)))


def list_outliers(model):
    return [row for note in model.notes if note.code == "outliers" for row in note.rows]


def response(x):
    return 20 + 4 * np.cos(2 * x[:, 0]) + 3 * x[:, 1] * x[:, 2]


def test_an_exact_experiment_is_recovered_from_few_runs(rng):
    x, new = 2 * qmc.LatinHypercube(3, seed=0).random(45) - 1, rng.uniform(-1, 1, (500, 3))
    assert rmse(rbf.train(x, response(x)).predict(new), response(new)) < 0.01


@pytest.mark.parametrize("n_rows", [2, 3, 5, 9])
@pytest.mark.parametrize("n_inputs", [1, 4])
def test_a_handful_of_rows_is_fitted(rng, n_rows, n_inputs):
    x = rng.uniform(size=(n_rows, n_inputs))
    y = np.sin(2 * x[:, 0]) - 0.5
    assert rmse(rbf.train(x, y, task="regression").predict(x), y) < 0.1 * y.std()
    assert (rbf.train(x, y > np.median(y)).predict(x) == (y > np.median(y))).all()


@pytest.mark.parametrize(("n_rows", "rows", "factor"), [(40, [3], 100), (150, [7], 0.01), (150, [5, 60, 99], 10)])
def test_mistyped_targets_are_resisted_and_named(rng, n_rows, rows, factor):
    x, new = rng.uniform(-1, 1, (n_rows, 3)), rng.uniform(-1, 1, (500, 3))
    y = response(x) + 0.1 * rng.normal(size=n_rows)
    y[rows] *= factor
    model = rbf.train(x, y, effort=0.2)
    assert list_outliers(model) == rows
    assert rmse(model.predict(new), response(new)) < 0.2


def test_a_mistyped_input_is_resisted_and_named(rng):
    x, new = rng.uniform(-1, 1, (150, 3)), rng.uniform(-1, 1, (500, 3))
    y = response(x) + 0.1 * rng.normal(size=150)
    x[11, 0] = 75
    model = rbf.train(x, y, effort=0.2)
    assert list_outliers(model) == [11]
    assert "In row 12, 'x1' is far" in model.notes[0]
    assert rmse(model.predict(new), response(new)) < 0.1


def test_a_real_peak_is_kept(rng):
    x = rng.uniform(-1, 1, (300, 2))
    y = 50 * np.exp(-(x**2).sum(axis=1) / 0.03) + x[:, 0] + 0.1 * rng.normal(size=300)
    model = rbf.train(x, y, effort=0.2)
    assert not list_outliers(model)
    assert model.predict([[0, 0]])[0] > 40


def test_a_long_tail_and_rare_claims_are_not_outliers(rng):
    x = rng.normal(size=(300, 2))
    assert not list_outliers(rbf.train(x, np.exp(x[:, 0] + rng.normal(size=300)), effort=0.02))
    assert not list_outliers(rbf.train(x, (rng.random(300) < 0.03) * rng.lognormal(5, 1, 300), effort=0.02))


@pytest.mark.parametrize("has_zeros", [False, True])
def test_a_skewed_target_is_never_predicted_below_zero(rng, has_zeros):
    x = rng.uniform(-1, 1, (800, 3))
    mean = np.exp(2 + 3 * x[:, 0] + x[:, 1] * x[:, 2])
    y = rng.poisson(mean) if has_zeros else mean * rng.lognormal(0, 0.1, 800)
    predicted = rbf.train(x[:300], y[:300], task="regression", effort=0.2).predict(x[300:])
    assert predicted.min() >= 0
    assert np.median(abs(predicted / mean[300:] - 1)) < (0.12 if has_zeros else 0.03)


def test_the_weekday_of_a_timestamp_is_learned(rng):
    days = [datetime(2023, 1, 2) + timedelta(days=i) for i in range(240)]
    y = np.array([10.0 * (day.weekday() > 4) for day in days]) + rng.normal(size=240)
    table = pl.DataFrame({"when": days, "y": y})
    assert rmse(rbf.train(table[:200], target="y", effort=0.2).predict(table[200:]), y[200:]) < 1.4


def test_the_days_after_a_random_walk_stay_near_its_end(rng):
    y = rng.normal(size=300).cumsum()
    model = rbf.train({"day": [date(2022, 1, 1) + timedelta(i) for i in range(300)], "y": y}, target="y", effort=0.2)
    assert abs(model.predict({"day": [date(2022, 11, 20), date(2030, 1, 1)]}) - y[-1]).max() < 5


def test_a_gap_can_carry_meaning(rng):
    x, is_lost = rng.normal(size=(300, 2)), rng.random(300) < 0.3
    y = x[:, 0] + 4 * is_lost + 0.1 * rng.normal(size=300)
    x[is_lost, 1] = np.nan
    assert rmse(rbf.train(x[:200], y[:200], effort=0.2).predict(x[200:]), y[200:]) < 0.15


@pytest.mark.parametrize("shape", [(200, 5), (100, 50), (80, 3000)])
def test_pure_noise_gets_probabilities_near_the_base_rate(rng, shape):
    x, y = rng.normal(size=shape), rng.random(shape[0]) < 0.3
    probabilities = rbf.train(x, y, effort=0.2).predict_proba(rng.normal(size=(200, shape[1])))[:, 1]
    assert abs(probabilities - y.mean()).mean() < 0.07


def test_one_telling_column_is_found_among_thousands(rng):
    x = rng.normal(size=(300, 3000))
    assert (rbf.train(x[:100], x[:100, 7] > 0, effort=0.2).predict(x[100:]) == (x[100:, 7] > 0)).mean() > 0.93


def test_each_of_several_targets_is_as_accurate_as_alone(rng):
    x = rng.uniform(-1, 1, (260, 3))
    y = np.c_[response(x), np.exp(4 * x[:, 1]), rng.normal(size=260)]
    together = rbf.train(x[:60], y[:60], effort=0.2).predict(x[60:])
    for i in range(3):
        alone = rbf.train(x[:60], y[:60, i], effort=0.2).predict(x[60:])
        assert rmse(together[:, i], y[60:, i]) < 1.05 * rmse(alone, y[60:, i]) + 1e-4 * y[:, i].std()


@pytest.mark.parametrize("settings", [{}, {"clustering": "all"}, {"clustering": "random"}, {"widths": 1.0}])
@pytest.mark.parametrize("n_inputs", [1, 5])
def test_no_centre_is_close_to_a_row_even_when_stopped_early(rng, n_inputs, settings):
    x = rng.normal(size=(80, n_inputs))
    steps, models = (
        train_stepwise(
            make_dataset(x, np.sin(3 * x[:, 0]) > 0, None, None), Recipe(scale="none", effort=0.05, **settings)
        ),
        [],
    )
    models.append(run_steps(steps, lambda step, _: models.append(step.value)))
    spacing = np.sort(cdist(x, x))[:, 1]
    for model in (each for each in models if isinstance(each, Model)):
        assert (cdist(x, model.network.centres).min(axis=1, initial=np.inf) > spacing / 5).all()


def test_chosen_plugins_run_inside_the_search_and_the_solver_finds_the_weights(plugin_folder, wave):
    calls = set()

    @rbf.clustering
    def first_rows(x, k):
        calls.add("clustering")
        return x[:k]

    @rbf.width_rule
    def uneven(centres):
        calls.add("widths")
        return np.linspace(1, 2, len(centres))

    @rbf.solver
    def zeros(design):
        return np.zeros((design.columns, design.targets.shape[1]))

    x, y = wave
    model = rbf.train(x[:200], y[:200], clustering=first_rows, widths=uneven, solver="ridge", effort=0.2)
    assert calls == {"clustering", "widths"}
    assert rmse(model.predict(x[200:]), y[200:]) < 0.02
    assert not rbf.train(x[:50], y[:50], solver=zeros, effort=0.05).network.weights.any()


@pytest.mark.parametrize("solver", ["ridge", "logistic", "svm"])
def test_a_large_table_of_classes_takes_any_solver(rng, solver):
    x = rng.normal(size=(3600, 3))
    y = (x[:, 0] * x[:, 1] > 0).astype(int) + (x[:, 2] > 1)
    model = rbf.train(x[:3000], y[:3000], task="classification", solver=solver, effort=0.05)
    assert (model.predict(x[3000:]) == y[3000:]).mean() > 0.93
