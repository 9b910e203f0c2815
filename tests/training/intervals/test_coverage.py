"""The intervals of trained models, checked on new rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import qmc

import rbfstudio as rbf
from rbfstudio.training import stages

pytestmark = pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(-1, 1, (4000, 3)), RNG.normal(size=4000)
MEAN = np.sin(2 * X[:, 0]) + X[:, 1]
NEW = slice(1000, None)


def is_inside(model, x, y, level=0.9):
    low, high = np.moveaxis(model.predict_interval(x, level), -1, 0)
    return (low <= y) & (y <= high)


def measure_widths(model, x):
    return np.diff(model.predict_interval(x))[:, 0]


@pytest.mark.parametrize(
    "settings",
    [
        *({"preset": preset} for preset in ("auto", "quick", "classic", "exact", "grow", "grnn")),
        {"preset": "classic", "units": 10},
        {"preset": "classic", "solver": "lms"},
        {"preset": "exact", "basis": "thin-plate"},
    ],
    ids=str,
)
def test_every_preset_s_intervals_hold_at_each_level(settings):
    y, levels = MEAN + 0.3 * NOISE, [0.5, 0.9, 0.99]
    # One model's coverage varies by about two points with its own training rows, so three are averaged.
    models = [rbf.train(X[start : start + 620], y[start : start + 620], **settings) for start in (0, 620, 1240)]
    held = np.mean([[is_inside(model, X, y, level)[1860:].mean() for level in levels] for model in models], axis=0)
    assert (abs(held - levels) < [0.05, 0.035, 0.015]).all(), held


@pytest.mark.parametrize("preset", ["auto", "quick"])
def test_each_target_s_intervals_follow_its_own_noise(preset):
    is_loud = X[:, 2] > 0
    y = np.c_[MEAN + NOISE * np.where(is_loud, 1, 0.1), 1e6 * (MEAN + 0.3 * NOISE[::-1])]
    model = rbf.train(X[:1000], y[:1000], preset=preset)
    widths, held, is_loud = np.diff(model.predict_interval(X[NEW]))[..., 0], is_inside(model, X, y)[NEW], is_loud[NEW]
    uneven, even = np.median(widths[is_loud], axis=0) / np.median(widths[~is_loud], axis=0)
    assert uneven > 3.5
    assert even == pytest.approx(1, abs=0.1)
    assert_allclose([held[is_loud].mean(axis=0), held[~is_loud].mean(axis=0)], 0.9, atol=0.06)


@pytest.mark.parametrize(
    ("y", "lowest", "highest"),
    [
        (np.exp(MEAN + 0.6 * NOISE), 0, np.inf),
        (RNG.poisson(np.exp(MEAN)), 0, np.inf),
        (np.clip(60 + 40 * MEAN + 10 * NOISE, 0, 100), 0, 100),
        (np.clip(np.round(3 + MEAN + NOISE / 2), 1, 5), 1, 5),
    ],
    ids=["skewed", "count", "percentage", "rating"],
)
def test_intervals_hold_within_the_possible_range(y, lowest, highest):
    model = rbf.train(X[:600], y[:600], task="regression", preset="quick")
    assert is_inside(model, X[NEW], y[NEW]).mean() == pytest.approx(0.9, abs=0.04)
    bounds = model.predict_interval(np.vstack([X, 3 * X]), 0.999)
    assert lowest <= bounds.min() < bounds.max() <= highest


@pytest.mark.full_effort
def test_intervals_hold_between_the_runs_of_small_experiments():
    """Plain leave-one-out errors give about 70%, since kriging's settings were fitted to the same few rows."""

    def respond(x):
        return np.exp(-3 * (x[:, 0] - 0.3) ** 2 - 5 * (x[:, 1] * x[:, 2]) ** 2) + np.sin(4 * x[:, 1]) * x[:, 0]

    held, ratios = [], []
    for seed in range(8):
        runs = 2 * qmc.LatinHypercube(3, seed=seed).random(24 + 2 * seed) - 1
        model = rbf.train(runs, respond(runs))
        held.append(is_inside(model, X, respond(X)).mean())
        ratios.append(np.median(measure_widths(model, runs)) / np.median(measure_widths(model, X)))
    assert 0.86 < np.mean(held) < 0.98
    assert np.median(ratios) < 0.5


def test_a_search_that_fits_few_rows_exactly_does_not_flatter_the_intervals():
    held = []
    for seed in range(12):
        runs, new = qmc.LatinHypercube(2, seed=seed).random(20), (X[:, :2] + 1) / 2
        y, y_new = (np.exp(-9 * np.square(x - 0.3).sum(axis=1)) + np.sin(7 * x[:, 0] * x[:, 1]) for x in (runs, new))
        held.append(is_inside(rbf.train(runs, y, preset="quick"), new, y_new).mean())
    assert np.mean(held) > 0.87


@pytest.mark.parametrize("preset", ["auto", "quick", "exact"])
def test_intervals_widen_away_from_the_rows(preset):
    model = rbf.train(X[:200], MEAN[:200] + 0.05 * NOISE[:200], preset=preset)
    inside, near, far = measure_widths(model, [[0, 0, 0], [0, 2.5, 0], [0, 6, 0]])
    assert 1.5 * inside < near < far / 2


@pytest.mark.parametrize("preset", ["auto", "quick"])
def test_intervals_widen_in_a_gap_between_the_rows(preset):
    x = X[abs(X[:, 0]) > 0.4][:200, :1]
    in_gap, among_rows = measure_widths(rbf.train(x, x[:, 0] + 0.05 * NOISE[:200], preset=preset), [[0], [0.7]])
    assert in_gap > 2 * among_rows


def test_copies_of_a_row_do_not_vouch_for_each_other():
    rows, y = np.tile(np.arange(150), 2), MEAN + 0.3 * NOISE
    for preset in ("auto", "quick", "exact"):
        assert is_inside(rbf.train(X[rows], y[rows], preset=preset), X[NEW], y[NEW]).mean() > 0.85


@pytest.mark.parametrize("preset", ["auto", "quick"])
def test_rows_count_by_their_weights(preset):
    is_trusted, y = np.arange(800) % 2 == 0, MEAN + 0.2 * NOISE
    spoiled = y[:800] + np.where(is_trusted, 0, 0.5)
    model = rbf.train(X[:800], spoiled, weight=np.where(is_trusted, 1, 0.01), preset=preset)
    assert is_inside(model, X[NEW], y[NEW]).mean() == pytest.approx(0.9, abs=0.05)
    assert np.median(measure_widths(model, X)) < 0.8


@pytest.mark.parametrize("preset", ["auto", "quick", "classic", "exact", "grow", "grnn"])
@pytest.mark.parametrize("n_rows", [2, 3, 7])
def test_a_tiny_table_gets_nested_finite_intervals(preset, n_rows):
    model = rbf.train(X[:n_rows], MEAN[:n_rows], task="regression", preset=preset)
    inner, outer = (model.predict_interval(X[:50], level) for level in (0.5, 0.99))
    assert np.isfinite(outer).all()
    assert (np.diff(np.c_[outer[:, 0], inner, outer[:, 1]]) >= 0).all()


def test_a_saved_model_gives_the_same_intervals_and_holds_no_row(tmp_path):
    model = rbf.train(X[:30], np.sin(2 * X[:30].sum(axis=1)))
    model.save(tmp_path / "m.rbf")
    assert_array_equal(rbf.load(tmp_path / "m.rbf").predict_interval(X, 0.8), model.predict_interval(X, 0.8))
    scale = model.intervals.scale
    points = np.vstack([scale.anchors, scale.draws.centres])
    assert abs(points[:, None] - model.encoder.encode(X[:30])).max(axis=2).min() > 0.01


def test_a_model_whose_errors_could_not_be_measured_says_so(monkeypatch):
    monkeypatch.setattr(stages, "fit_stage_intervals", lambda *_: None)
    model = rbf.train(X[:50], MEAN[:50], preset="classic")
    assert "prediction_low" not in model.annotate(X[:5]).columns
    with pytest.raises(rbf.StudioError, match="could not be predicted from each other"):
        model.predict_interval(X)


def test_a_level_must_be_a_probability():
    model = rbf.train(X[:50], MEAN[:50], preset="classic")
    for level in (0, 1, 90, -0.5, np.nan, "0.9", None, True):
        with pytest.raises(rbf.StudioError, match="between 0 and 1"):
            model.predict_interval(X, level)
