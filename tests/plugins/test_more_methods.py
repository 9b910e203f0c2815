from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC

import rbfstudio as rbf
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.discovery import current_registry
from rbfstudio_plugins.solvers import _newton

CLUSTERINGS = ["all", "farthest", "grid", "mixture", "mixture:covariance=diagonal", "ols", "ward"]
SOLVERS = ["logistic", "svm", "targets"]


def gaussians(x, centres, width=1.0):
    return np.exp(-cdist(x, centres, "sqeuclidean") / (2 * width**2))


def run_to_end(kind, text, **offered):
    steps = current_registry().method(kind, text).steps(rng=np.random.default_rng(0), **offered)
    return deque(steps, maxlen=1)[0].value


def compute_centres(text, x, k, y=None, width=1.0):
    targets = (np.sin(np.arange(len(x))) if y is None else y).reshape(len(x), -1)
    return run_to_end("clustering", text, x=x, k=k, targets=targets, activate=lambda t, rows: gaussians(rows, t, width))


def fit(x, y, solver, units=30, **settings):
    layer = {"centres": x[:units], "widths": 1.0, **settings}
    return rbf.train(x, y, preset="classic", scale="none", solver=solver, **layer)


def copy_targets(x, y, width, solver="targets", **settings):
    return fit(x, y, solver, len(x), widths=width, normalised=True, tail="none", **settings)


def least_error(x, centres, y, width=1.0):
    a = np.c_[gaussians(x, centres, width), np.ones(len(x))]
    return ((a @ np.linalg.lstsq(a, y)[0] - y) ** 2).mean()


def assert_same_rows(ours, theirs, atol):
    assert len(ours) == len(theirs)
    assert max(cdist(ours, theirs).min(axis=axis).max() for axis in (0, 1)) <= atol


def noisy_classes(rng, rows, classes):
    x = rng.uniform(-2, 2, (rows, 3))
    scores = np.sin(x[:, np.arange(classes) % 3] + np.arange(classes)) + rng.gumbel(0, 0.3, (rows, classes))
    return x, scores.argmax(axis=1)


@pytest.mark.parametrize(
    ("kind", "text"), [*(("clustering", c) for c in CLUSTERINGS), *(("solver", s) for s in SOLVERS)]
)
def test_each_keeps_its_contract_and_shows_a_formula(kind, text):
    plugin = current_registry().method(kind, text).plugin
    check(plugin)
    assert plugin.formula


@pytest.mark.parametrize("text", CLUSTERINGS)
@pytest.mark.parametrize(("distinct", "copies", "k"), [(1, 1, 1), (1, 9, 1), (2, 1, 2), (4, 50, 4), (30, 1, 1)])
def test_clustering_copes_with_few_and_repeated_rows(rng, text, distinct, copies, k):
    x = rng.normal(size=(distinct, 2)).repeat(copies, axis=0)
    centres = compute_centres(text, x, k)
    assert 1 <= len(np.unique(centres, axis=0)) == len(centres) <= k
    assert ((centres > x.min(axis=0) - 1e-9) & (centres < x.max(axis=0) + 1e-9)).all()


@pytest.mark.parametrize("text", CLUSTERINGS)
@pytest.mark.parametrize(("size", "offset"), [(1, 1e9), (1e-12, 0), (1e12, 0)])
def test_centres_follow_a_change_of_units(wave, text, size, offset):
    x, y = wave
    moved = compute_centres(text, size * x + offset, 8, y + offset, width=size)
    assert_allclose((moved - offset) / size, compute_centres(text, x, 8, y), atol=1e-4)


@pytest.mark.parametrize("text", CLUSTERINGS)
def test_clustering_memory_is_not_quadratic_in_the_rows(rng, text, measure_memory):
    x = rng.normal(size=(50_000, 3))
    model, peak = measure_memory(lambda: rbf.train(x, x[:, 0] ** 2, preset="classic", clustering=text, units=8))
    assert model.network.units == 8
    assert peak < 200e6


def test_ols_picks_what_trying_every_row_would(wave):
    x, y = (part[:50] for part in wave)
    y, chosen = np.c_[y + 100, x[:, 0] ** 2], []
    for _ in range(36):
        chosen.append(min(set(range(50)) - set(chosen), key=lambda row: least_error(x, x[[*chosen, row]], y)))
    assert_array_equal(compute_centres("ols", x, 36, y), x[chosen])


@pytest.mark.parametrize(("goal", "width"), [(0.05, 1), (1e-4, 1), (1e-7, 5)])
def test_ols_stops_at_the_first_unit_that_meets_its_goal(wave, goal, width):
    x, y = wave
    centres = compute_centres(f"ols:goal={goal}", x, 300, y, width)
    assert least_error(x, centres, y, width) <= goal < least_error(x, centres[:-1], y, width)


def test_ols_stops_when_nothing_is_left_to_gain(wave):
    x, y = wave
    assert_array_equal(compute_centres("ols", x, 50, 3 + 2 * gaussians(x, x[7:8])), x[7:8])
    assert len(compute_centres("ols", x, 50, np.ones(300))) == 1
    assert len(compute_centres("ols", x, 50, y, width=1e4)) < 15


@pytest.mark.parametrize("covariance", ["spherical", "diagonal"])
def test_mixture_finds_scikit_learns_means(rng, covariance):
    x = np.vstack([rng.normal(m, s, (n, 2)) for m, s, n in [(0, 0.3, 300), (2, 1, 400), ([9, 0], [0.5, 2], 200)]])
    reference = GaussianMixture(3, covariance_type=covariance.removesuffix("onal"), tol=1e-6, random_state=0).fit(x)
    assert_same_rows(compute_centres(f"mixture:covariance={covariance}", x, 3), reference.means_, 0.02)


@pytest.mark.parametrize("k", [1, 7, 299])
def test_ward_equals_scikit_learn(wave, k):
    x = wave[0]
    groups = AgglomerativeClustering(k).fit_predict(x)
    assert_same_rows(compute_centres("ward", x, k), [x[groups == group].mean(axis=0) for group in range(k)], 1e-12)


def test_ward_gives_every_centre_where_merges_tie():
    assert len(compute_centres("ward", np.arange(16.0)[:, None], 11)) == 11


def test_farthest_leaves_no_row_farther_from_a_centre_than_the_centres_are_apart(wave):
    x = wave[0]
    centres = compute_centres("farthest", x, 20)
    assert len(centres) == 20
    assert cdist(x, centres).min(axis=1).max() <= pdist(centres).min()


@pytest.mark.parametrize(
    ("spans", "k", "cells"),
    [([1, 1], 9, [3, 3]), ([4, 1], 17, [8, 2]), ([0, 1], 5, [1, 5]), ([1] * 98 + [2, 2], 5, [1] * 98 + [2, 2])],
)
def test_grid_cuts_the_longest_inputs(spans, k, cells):
    centres = compute_centres("grid", np.array([np.zeros(len(spans)), spans]), k)
    assert len(centres) == np.prod(cells)
    for column, span, n in zip(centres.T, spans, cells, strict=True):
        assert_allclose(np.unique(column), (np.arange(n) + 0.5) * span / n)


def test_grid_is_not_led_astray_by_an_outlier():
    x = np.c_[np.linspace(0, 4, 100), np.r_[10, np.zeros(99)]]
    assert_allclose(compute_centres("grid", x, 2), [[1, 0.1], [3, 0.1]])


def test_all_keeps_the_rows_in_order(wave):
    assert_array_equal(compute_centres("all", wave[0], 300), wave[0])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("c", "width", "tail"), [(1, 1, "bias"), (1e4, 3, "bias"), (0.01, 1, "none")])
def test_logistic_equals_scikit_learn(rng, classes, c, width, tail):
    x, y = noisy_classes(rng, 300, classes)
    phi, model = gaussians(x, x[:30], width), fit(x, y, f"logistic:c={c}", widths=width, tail=tail)
    reference = LogisticRegression(fit_intercept=tail == "bias", solver="newton-cholesky", tol=1e-10)
    reference.fit(phi, y, sample_weight=np.full(len(y), c))  # This is the same as its C, which is deprecated.
    assert_allclose(model.predict_proba(x), reference.predict_proba(phi), atol=5e-4)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("c", "tail"), [(1, "bias"), (100, "none"), (0.01, "none")])
def test_svm_equals_scikit_learn(rng, classes, c, tail):
    x, y = noisy_classes(rng, 300, classes)
    phi = gaussians(x, x[:30])
    # LinearSVC penalises its bias, but hardly at all if the bias's column is large.
    reference = LinearSVC(C=c, fit_intercept=tail == "bias", intercept_scaling=100, tol=1e-10, dual=False).fit(phi, y)
    expected = reference.decision_function(phi).reshape(300, -1)
    assert_allclose(fit(x, y, f"svm:c={c}", tail=tail).outputs(x)[:, -expected.shape[1] :], expected, atol=3e-3)


@pytest.mark.parametrize(("c", "classes"), [(0.01, 2), (1, 3), (100, 3)])
def test_svm_probabilities_are_calibrated_on_new_rows(rng, c, classes):
    x, y = noisy_classes(rng, 3300, classes)
    model = fit(x[:300], y[:300], f"svm:c={c}", 100)
    best = min(log_loss(y[300:], softmax(s * model.outputs(x[300:]), axis=1)) for s in np.geomspace(0.2, 10, 25))
    assert log_loss(y[300:], model.predict_proba(x[300:])) < 1.05 * best


@pytest.mark.parametrize("text", SOLVERS)
def test_a_row_weight_counts_like_a_repeated_row(rng, text):
    x, y = noisy_classes(rng, 200, 3)
    hidden, tail = fit(x, y, "pinv").network.hidden, PolynomialTail("bias", x.shape[1])
    counts, y_true = rng.integers(0, 4, len(x)), np.eye(3)[y]
    weighted = replace(build_design(hidden, tail, x, y_true), row_weights=counts.astype(float))
    repeated = build_design(hidden, tail, x.repeat(counts, axis=0), y_true.repeat(counts, axis=0))
    one, other = (run_to_end("solver", text, design=design) for design in (weighted, repeated))
    assert_allclose(getattr(one, "weights", one), getattr(other, "weights", other), atol=2e-3)


@pytest.mark.parametrize("text", ["logistic", "svm"])
def test_a_problem_too_large_to_keep_gives_the_same_probabilities(rng, monkeypatch, text):
    x, y = noisy_classes(rng, 50_000, 3)
    kept = fit(x, y, text, 10).predict_proba(x)
    monkeypatch.setattr(_newton, "MAX_CACHED_CELLS", 0)
    assert_allclose(fit(x, y, text, 10).predict_proba(x), kept, atol=0.01)


@pytest.mark.parametrize("text", ["logistic", "svm", "logistic:c=1e12", "svm:c=1e12"])
@pytest.mark.parametrize(
    "layer", [{"units": 1}, {"widths": 1e-9}, {"widths": 1e9, "tail": "linear"}, {"basis": "cubic", "widths": 1e-3}]
)
def test_two_repeated_rows_far_from_zero_are_told_apart(text, layer):
    x, y = np.array([[0.0, 0], [3, 1]] * 2) + 1e9, ["a", "b"] * 2
    assert fit(x, y, text, **layer).predict(x).tolist() == y


@pytest.mark.parametrize("width", [1e-6, 0.5, 1e4, 1e12])
@pytest.mark.parametrize("repeats", [0, 40])
def test_a_unit_for_every_row_gives_the_textbook_grnn(wave, rng, width, repeats):
    x, new = np.vstack([wave[0][:100], wave[0][:repeats]]), wave[0][100:]
    y = rng.normal(size=len(x)) + 1e6
    distance2 = cdist(new, x, "sqeuclidean")
    shares = softmax((distance2.min(axis=1, keepdims=True) - distance2) / (2 * width**2), axis=1)
    assert_allclose(copy_targets(x, y, width).predict(new), shares @ y, rtol=0, atol=1e-6)


def test_the_pnn_copies_the_classes(rng):
    x, y = noisy_classes(rng, 100, 3)
    assert_allclose(copy_targets(x, y, 0.7).network.weights, np.eye(3)[y], atol=1e-12)


@pytest.mark.parametrize(("width", "share"), [(0.5, 0.7), (2, 0.5), (100, 0.01)])
def test_corrections_let_one_unit_stand_for_repeated_rows(wave, rng, width, share):
    (x, y), counts = (part[:60] for part in wave), rng.integers(1, 6, 60)
    rows, targets, phi = x.repeat(counts, axis=0), y.repeat(counts), gaussians(wave[0], x, width) * counts
    plain, corrected = (
        np.linalg.norm(copy_targets(rows, targets, width, text, centres=x).predict(wave[0]) - phi @ y / phi.sum(axis=1))
        for text in ("targets:rounds=0", "targets")
    )
    assert corrected < share * plain


def test_a_unit_with_no_rows_takes_the_mean_weighted_by_its_activations():
    x, y, centres = np.array([[0.0], [1], [1]]), np.array([0.5, 2, 4]), np.array([[0.0], [1], [3], [1e3]])
    seen = np.average(y, weights=gaussians(x, centres)[:, 2])
    assert_allclose(fit(x, y, "targets:rounds=0", centres=centres).network.weights[:, 0], [0.5, 3, seen, y.mean()])


def test_targets_refuses_a_network_with_no_units(wave):
    with pytest.raises(rbf.StudioError, match="at least one unit"):
        rbf.train(*wave, preset="classic", units=0, solver="targets")
