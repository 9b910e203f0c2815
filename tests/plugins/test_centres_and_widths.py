import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans

import rbfstudio as rbf
from rbfstudio.plugin.discovery import current_registry


def fit(x, **settings):
    return rbf.train(x, np.arange(len(x)) / 7, preset="classic", scale="none", **settings).network


@pytest.mark.parametrize("start", ["k-means++", "partition", "rows"])
@pytest.mark.parametrize("units", [1, 12, 120])
def test_kmeans_ends_with_each_centre_the_mean_of_its_rows(wave, start, units):
    x = wave[0]
    centres = fit(x, units=units, clustering=f"kmeans:start={start}").centres
    nearest = cdist(x, centres).argmin(axis=1)
    assert_allclose(centres, [x[nearest == i].mean(axis=0) for i in range(units)], atol=1e-10)


def test_kmeans_on_a_sample_is_nearly_as_tight_as_scikit_learn_on_everything(rng):
    x = rng.normal(size=(20_000, 4)) * 50 + 1e9
    ours = cdist(x, fit(x, units=30).centres, "sqeuclidean").min(axis=1).sum()
    assert ours < 1.08 * KMeans(30, n_init=1, random_state=0).fit(x - 1e9).inertia_


@pytest.mark.parametrize("method", ["random", "kmeans", "kmeans:start=partition", "kmeans:start=rows"])
@pytest.mark.parametrize("copies", [10, 3000])
def test_there_are_never_more_centres_than_distinct_rows(method, copies):
    x = np.vstack([np.tile([[0.0, 0], [-0.0, 1], [0, 1], [1, 0]], (copies, 1)), [[5, 5]]])
    centres = fit(x, units=9, clustering=method).centres
    assert_allclose(np.unique(centres.round(5), axis=0), [[0, 0], [0, 1], [1, 0], [5, 5]])
    assert len(centres) == 4


def test_each_class_gets_its_share_of_the_centres(rng):
    x = np.vstack([rng.normal(size=(90, 2)), rng.normal(size=(28, 2)) + 20, [[-20, -20]] * 2])
    centres = rbf.train(x, [0] * 90 + [1] * 28 + [2] * 2, preset="quick", units=9, scale="none").network.centres
    assert np.bincount(np.digitize(centres[:, 0], [-10, 10])).tolist() == [1, 6, 2]


def test_width_rules_follow_their_formulas(wave):
    x = wave[0]
    centres = x[:10] + 0.01
    between, to_rows = np.sort(cdist(centres, centres))[:, 1:], cdist(x, centres)
    own = to_rows.argmin(axis=1)
    for rule, expected in {
        "neighbours:p=3": np.sqrt((between[:, :3] ** 2).mean(axis=1)),
        "neighbours:p=3,average=mean": between[:, :3].mean(axis=1),
        "neighbours:p=99,average=mean": between.mean(axis=1),
        "global": pdist(centres).max() / 20**0.5,
        "cluster": [np.sqrt((to_rows[own == i, i] ** 2).mean()) for i in range(10)],
    }.items():
        assert_allclose(fit(x, centres=centres, widths=rule).widths, expected, err_msg=rule)


@pytest.mark.parametrize("rule", ["neighbours", "neighbours:p=1,average=mean", "global", "cluster"])
@pytest.mark.parametrize("rows", [[0], [0, 0], [0, 0, 0, 1], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_no_width_is_zero_or_nan(rng, rule, rows, size):
    x = size * (rng.normal(size=(5, 3)) + 100)
    widths = fit(x, centres=x[rows], widths=rule).widths
    assert ((widths > 0.1 * size) & (widths < 10 * size)).all()


@pytest.mark.parametrize("rule", ["neighbours", "global", "cluster"])
def test_identical_rows_still_give_a_width(rule):
    x = np.full((4, 2), 0.1)
    assert current_registry().method("widths", rule)(centres=x[:1], x=x) == 1
