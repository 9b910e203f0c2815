import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVR

import rbfstudio as rbf
from rbfstudio.core import tiles
from rbfstudio.data.dataset import make_dataset
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training import pipeline
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.training.presets import make_plan

pytestmark = [
    pytest.mark.full_effort,
    pytest.mark.filterwarnings("ignore:Rows? .*(outside (its|the|their) training range|far from every centre)"),
]


def holdout_rmse(x, y, **settings):
    """Train on the first two thirds of the rows, and return the RMSE on the rest."""
    cut = 2 * len(x) // 3
    return float(np.sqrt(np.mean((rbf.train(x[:cut], y[:cut], **settings).predict(x[cut:]) - y[cut:]) ** 2)))


def test_auto_beats_quick_and_an_svm(rng):
    x = rng.uniform(-2, 2, (600, 5))
    y = np.sin(2 * (x[:, 0] + x[:, 1])) + (x[:, 2] > 0)
    svm = np.sqrt(np.mean((SVR(C=10).fit(x[:400], y[:400]).predict(x[400:]) - y[400:]) ** 2))
    assert holdout_rmse(x, y) < 0.6 * min(svm, holdout_rmse(x, y, preset="quick"))


def test_irrelevant_columns_are_dropped_and_named(rng):
    x = rng.uniform(-2, 2, (500, 22))
    y = np.sin(2 * x[:, 0]) * x[:, 1]
    model, changed = rbf.train(x, y), np.c_[x[:, :2], rng.uniform(-2, 2, (500, 20))]
    assert np.std(model.predict(changed) - y) < 0.01
    assert any("'x3'" in note and "'x1'" not in note for note in model.notes)


def test_outliers_and_skew_are_handled_by_warping(rng):
    x = rng.normal(size=(600, 3))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    x[:, 1], x[::80, 0] = np.exp(3 * x[:, 1]), 1e7
    assert holdout_rmse(x, y) < 0.35 < 0.7 < holdout_rmse(x, y, preset="quick")


def test_a_straight_line_is_followed_beyond_the_rows(rng):
    x = rng.lognormal(size=(300, 2))
    assert_allclose(rbf.train(x, x @ [1, 2]).predict([[60, 80]]), 220, rtol=0.01)


@pytest.mark.parametrize("sparse", [True, False])
def test_more_columns_than_rows(rng, sparse):
    y = rng.choice([-1.5, 1.5], 150)
    x = rng.normal(size=(150, 400)) + y[:, None] * (np.arange(400) < 2 if sparse else 0.15)
    assert holdout_rmse(x, y, task="regression") < 0.8


def test_a_category_with_many_levels(rng):
    level, effects = rng.integers(90, size=1800), rng.normal(size=90)
    x = np.array([[f"shop {i}", v] for i, v in zip(level, rng.normal(size=1800), strict=True)], object)
    assert holdout_rmse(x, effects[level] + x[:, 1].astype(float) ** 2, effort=0.3) < 0.2


@pytest.mark.parametrize("preset", ["auto", "quick"])
def test_balancing_finds_a_rare_class(rng, preset):
    y = np.arange(2000) % 25 == 0
    x = rng.normal(size=(2000, 2)) + y[:, None]
    recalls = [
        rbf.train(x[:1000], y[:1000], preset=preset, balanced=b, effort=0.2).predict(x[y][40:]).mean()
        for b in (False, True)
    ]
    assert recalls[0] < 0.3 < 0.55 < recalls[1]


def test_probabilities_are_calibrated(rng):
    x = rng.normal(size=(4000, 3))
    true = 1 / (1 + np.exp(-2 * x[:, 0] * x[:, 1]))
    model = rbf.train(x[:2000], rng.random(2000) < true[:2000])
    assert abs(model.predict_proba(x[2000:])[:, 1] - true[2000:]).mean() < 0.055


@pytest.mark.parametrize("basis", ["multiquadric", "cubic", "laplacian", "own"])
def test_a_chosen_basis_is_the_basis_of_every_unit(plugin_folder, wave, basis):
    basis = rbf.basis(lambda r: 1 / np.cosh(np.minimum(r, 40)), name="sech") if basis == "own" else basis
    x, y = wave[0], wave[1] + 3 * (wave[0][:, 0] > 0)
    model = rbf.train(x[:200], y[:200], basis=basis, effort=0.2)
    assert model.recipe.basis.startswith(getattr(basis, "name", basis))
    assert np.median(abs(model.predict(x[200:]) - y[200:])) < 0.1 * y.std()


def test_a_seed_reproduces_and_effort_adds_steps(wave):
    first, again, more = (rbf.train(wave[0], wave[1] > 0, effort=effort) for effort in (0.1, 0.1, 0.4))
    assert_array_equal(first.network.coefficients, again.network.coefficients)
    assert more.curve[3, 0] > 2 * first.curve[3, 0]


@pytest.mark.parametrize("tail", ["none", "bias", "linear", "quadratic"])
@pytest.mark.parametrize("units", [1, 7, 60])
def test_the_size_the_tail_and_the_scaling_that_are_set_stay(wave, units, tail, tmp_path):
    x, y = wave[0] * [1, 1e4, 1e-3] + 50, wave[1]
    model = rbf.train(x, y, units=units, tail=tail, scale="none", effort=0.1)
    assert (model.network.units, model.network.tail.name) == (units, tail)
    assert units < 60 or np.std(model.predict(x) - y) < 0.1
    model.save(tmp_path / "m.rbf")
    assert_array_equal(rbf.load(tmp_path / "m.rbf").predict(x), model.predict(x))


def test_one_fixed_width_leaves_nothing_to_search(wave):
    model = rbf.train(*wave, widths=1.5)
    assert (len(model.curve), set(model.network.widths)) == (0, {1.5})
    assert any("'widths'" in note for note in model.notes)


def test_an_easy_table_gets_a_small_network(rng):
    y = np.arange(400) % 2
    assert rbf.train(rng.normal(size=(400, 2)) + 9 * y[:, None], y).network.units <= 40


def test_the_steps_of_the_refinement_carry_ever_better_models(wave):
    x, y = wave
    y = 100 * (y + 3 * (x[:, 0] > 0)) + 5
    steps = train_stepwise(make_dataset(x, y, None, None), Recipe(effort=0.3))
    errors = [abs(step.value.predict(x) - y).mean() for step in steps if isinstance(step.value, Model)]
    assert errors[-1] < 15 < errors[0]


def test_a_job_too_large_for_the_memory_is_refused_before_it_starts(wave, monkeypatch):
    monkeypatch.setattr(pipeline, "_get_physical_memory", lambda: 1e9)
    with pytest.raises(rbf.StudioError, match="GB of memory"):
        next(train_stepwise(make_dataset(*wave, None, None), Recipe("quick", units=9000)))


def test_the_search_needs_about_the_memory_that_is_estimated(rng, monkeypatch, measure_memory):
    monkeypatch.setattr(tiles, "THREADS", 2)
    x = rng.uniform(size=(100_000, 10))
    dataset, recipe = make_dataset(x, np.sin(9 * x).sum(axis=1), None, None), Recipe(effort=0.01)
    _, peak = measure_memory(lambda: list(train_stepwise(dataset, recipe)))
    estimate = pipeline.estimate_memory(dataset, make_plan(recipe, "regression", len(x), 10, 0))
    assert estimate / 2 < peak < 2 * estimate


def test_dropped_inputs_have_no_effect_at_all(rng):
    x = rng.normal(size=(600, 300))
    y = 2 * x[:, 0] + x[:, 1] + 0.1 * rng.normal(size=600)
    model = rbf.train(x[:200], y[:200])
    assert np.std(model.predict(x[200:]) - y[200:]) < 0.15
    assert_array_equal(model.predict(np.c_[x[:9, :2], x[9:18, 2:]]), model.predict(x[:9]))


@pytest.mark.parametrize("levels", [40, 400])
def test_noisy_labels_on_repeated_inputs_give_their_frequencies(rng, levels):
    level, probabilities = rng.integers(levels, size=20 * levels), np.where(np.arange(levels) // 10 % 2, 0.1, 0.9)
    y = rng.random(len(level)) < probabilities[level]
    x = np.c_[level % 10, level // 10]
    assert abs(rbf.train(x, y).predict_proba(x)[:, 1] - probabilities[level]).mean() < 0.1


def test_a_rule_that_every_repeat_confirms_is_learned(rng):
    bits = rng.integers(2, size=(2000, 6))
    assert_array_equal(rbf.train(bits, bits.sum(axis=1) % 2, effort=0.2).predict(bits), bits.sum(axis=1) % 2)


def test_many_inputs_that_add_up_are_fitted_by_the_tail(rng):
    x = rng.normal(size=(600, 100))
    y = x.sum(axis=1) + 0.1 * rng.normal(size=600)
    model = rbf.train(x[:150], y[:150])
    assert np.std(model.predict(x[150:]) - y[150:]) < 0.25
    assert model.network.units == 0


def test_a_straight_line_needs_hardly_any_units(rng):
    x = rng.normal(size=(200, 4))
    assert rbf.train(x, 2 * x[:, 0]).network.units < 10


def test_many_observations_of_a_few_levels_are_scored_as_such(rng):
    level = rng.integers(12, size=6000)
    y = rng.random(6000) < np.linspace(0.05, 0.95, 12)[level]
    assert 0.72 < rbf.cross_validate({"month": [f"m{i}" for i in level]}, y).accuracy < 0.77


def test_on_a_wide_table_a_class_between_two_others_is_not_masked(rng):
    y = np.arange(840) % 3
    x = rng.normal(size=(840, 300)) + np.outer(y, np.arange(300) < 30)
    model = rbf.train(x[:240], y[:240], task="classification")
    assert rbf.evaluate(model, x[240:], y[240:]).recall.min() > 0.9
