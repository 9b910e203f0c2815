from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge, RidgeCV

import rbfstudio as rbf
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.discovery import current_registry


def fit(x, y, units=30, **settings):
    return rbf.train(x, y, preset="classic", scale="none", centres=x[:units], **{"widths": 1.0, **settings})


def gaussians(x, centres, width=1.0):
    return np.exp(-cdist(x, centres, "sqeuclidean") / (2 * width**2))


@pytest.mark.parametrize(("rows", "width"), [(300, 1), (300, 5), (30_000, 5)])
def test_pinv_has_the_least_error_however_ill_conditioned(rng, rows, width):
    x = rng.uniform(-2, 2, (rows, 3))
    y, phi = np.sin(x).prod(axis=1), gaussians(x, x[:70], width)
    least = np.linalg.norm(phi @ np.linalg.lstsq(phi, y)[0] - y)
    assert np.linalg.norm(fit(x, y, 70, widths=width, tail="none").predict(x) - y) < 1.01 * least


def test_pinv_takes_the_shortest_of_equal_solutions(wave):
    x, y = (part[:12] for part in wave)
    expected = np.linalg.pinv(np.c_[gaussians(x, x), np.ones(12)]) @ y
    assert_allclose(fit(x, y).network.coefficients[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 1e-13, 0.01, 50])
@pytest.mark.parametrize("tail", ["none", "bias", "linear"])
@pytest.mark.filterwarnings("ignore:Rows .* the prediction is outside")
def test_ridge_equals_scikit_learn(wave, alpha, tail):
    x, y = wave
    y = np.c_[y + 1000, x[:, 0] ** 2]
    columns = np.c_[gaussians(x, x[:30]), x] if tail == "linear" else gaussians(x, x[:30])
    expected = Ridge(alpha, fit_intercept=tail != "none", solver="svd").fit(columns, y).predict(columns)
    assert_allclose(fit(x, y, solver=f"ridge:alpha={alpha}", tail=tail).predict(x), expected, atol=1e-6)


@pytest.mark.parametrize(("alpha", "rough"), [(1, True), (1e-5, False)])
def test_a_large_ridge_problem_is_solved_in_float32_only_if_the_answer_is_the_same(rng, alpha, rough):
    x = rng.normal(size=(12_000, 5))
    y, phi = np.sin(x).sum(axis=1), gaussians(x, x[:250], 1.5)
    network = fit(x, y, 250, widths=1.5, solver=f"ridge:alpha={alpha}").network
    design = build_design(network.hidden, PolynomialTail("bias", x.shape[1]), x, y[:, None])
    assert (design.rough(alpha) is not design) == rough
    assert_allclose(network.outputs(x)[:, 0], Ridge(alpha).fit(phi, y).predict(phi), atol=1e-4 * y.std())


def test_ridge_picks_the_penalty_with_the_least_leave_one_out_error(wave, rng):
    x, y = wave
    y = y + rng.normal(size=len(y))
    model, phi = fit(x, y, 100, solver="ridge"), gaussians(x, x[:100])
    alpha = float(model.recipe.solver.removeprefix("ridge:alpha="))
    best = RidgeCV(np.geomspace(1e-6, 1e3, 100)).fit(phi, y)
    assert RidgeCV([alpha]).fit(phi, y).best_score_ > 1.02 * best.best_score_
    assert_allclose(model.predict(x), Ridge(alpha).fit(phi, y).predict(phi), atol=1e-4)


@pytest.mark.parametrize("text", ["pinv", "ridge:alpha=0.5"])
def test_a_row_weight_counts_like_a_repeated_row(wave, rng, text):
    x, y = wave
    hidden, tail = fit(x, y).network.hidden, PolynomialTail("bias", x.shape[1])
    counts = rng.integers(1, 4, len(x))
    solver = current_registry().method("solver", text)
    weighted = replace(build_design(hidden, tail, x, y[:, None]), row_weights=counts.astype(float))
    repeated = build_design(hidden, tail, x.repeat(counts, axis=0), y.repeat(counts)[:, None])
    one, other = (solver(design=design, task="regression", rng=rng) for design in (weighted, repeated))
    assert_allclose(getattr(one, "weights", one), getattr(other, "weights", other), atol=1e-6)


def test_lms_is_the_rule_applied_one_row_at_a_time(wave):
    x, y = (part[:32] for part in wave)
    w, phi = np.zeros(8), gaussians(x, x[:8])
    for row in np.random.default_rng(0).permutation(32):
        w += 0.2 * phi[row] * (y[row] - phi[row] @ w)
    assert_allclose(fit(x, y, 8, tail="none", solver="lms:rate=0.2,passes=1").network.weights[:, 0], w)


def test_lms_approaches_the_pseudo_inverse(wave):
    x, y = wave
    ours, best = (np.std(fit(x, y, 12, solver=solver).predict(x) - y) for solver in ("lms:rate=0.02", "pinv"))
    assert ours < 1.01 * best


def test_lms_says_when_its_rate_is_too_high(wave):
    with pytest.raises(rbf.StudioError, match="diverges at rate=5"):
        fit(*wave, solver="lms:rate=5")


def test_the_perceptron_separates_what_can_be_separated(rng):
    y = np.arange(150) % 3
    x = rng.normal(size=(150, 2)) * 0.3 + np.array([[0, 0], [3, 0], [0, 3]])[y]
    assert_array_equal(rbf.train(x, y, units=0, solver="perceptron").predict(x), y)


def test_the_perceptron_refuses_numbers(wave):
    with pytest.raises(rbf.StudioError, match="only for classification"):
        fit(*wave, solver="perceptron")


@pytest.mark.parametrize("tail", ["none", "bias", "linear"])
@pytest.mark.parametrize(("rows", "units", "width"), [(30, 30, 0.4), (30, 30, 30.0), (30, 45, 0.4), (300, 40, 3.0)])
def test_every_way_to_the_pseudo_inverse_gives_numpys(rng, tail, rows, units, width):
    points = rng.normal(size=(300, 3))
    x, y = points[:rows], np.sin(points[:rows, 0])
    model = rbf.train(x, y, preset="classic", scale="none", centres=points[:units], widths=width, tail=tail)
    a = np.c_[
        model.activations(x), (x - x.mean(axis=0))[:, : 3 * (tail == "linear")], np.ones((rows, int(tail != "none")))
    ]
    shortest = np.linalg.lstsq(a, y)[0]
    assert np.linalg.norm(model.predict(x) - y) < 2 * np.linalg.norm(a @ shortest - y) + 1e-4 * np.linalg.norm(y)
    if np.linalg.cond(a) < 1e8:
        assert model.network.weights[:, 0] == pytest.approx(shortest[:units], rel=1e-5, abs=1e-6)
