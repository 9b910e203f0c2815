import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import rbfstudio as rbf


def votes(new, x, spread):
    """Compute MATLAB's radbas activations, which are ½ at a distance of `spread`."""
    return 0.5 ** (cdist(new, x, "sqeuclidean") / spread**2)


def test_exact_passes_through_every_row_and_the_mean_of_repeats(wave):
    x, y = (part[:100] for part in wave)
    model = rbf.train(np.vstack([x, x[:1]]), np.r_[y, y[0] + 2], preset="exact")
    assert_allclose(model.predict(x), y + (np.arange(100) == 0), atol=1e-4)


def test_grow_stops_at_its_goal(wave):
    x, y = wave
    loose, tight = (rbf.train(x, y, preset="grow", clustering=f"ols:goal={goal}") for goal in (0.05, 1e-4))
    assert np.mean((tight.predict(x) - y) ** 2) <= 1e-4
    assert loose.network.units < tight.network.units < 150


def test_grnn_is_the_weighted_mean_of_the_rows(wave):
    x, y = np.vstack([wave[0][:200], wave[0][:9]]), np.r_[wave[1][:200], np.zeros(9)]
    weights = votes(wave[0][200:], x, 0.7)
    model = rbf.train(x, y, preset="grnn", spread=0.7, scale="none")
    assert_allclose(model.predict(wave[0][200:]), weights @ y / weights.sum(axis=1), atol=1e-6)


def test_pnn_sums_each_classs_votes(wave):
    x, y = wave[0], np.digitize(wave[1], [-1, 1])
    model = rbf.train(x[:200], y[:200], preset="pnn", spread=0.5, scale="none")
    assert_array_equal(model.predict(x[200:]), (votes(x[200:], x[:200], 0.5) @ np.eye(3)[y[:200]]).argmax(axis=1))


@pytest.mark.parametrize(("preset", "max_rmse"), [("exact", 0.4), ("grow", 0.1), ("grnn", 0.7)])
def test_each_finds_its_own_width(wave, preset, max_rmse):
    assert rbf.cross_validate(*wave, preset=preset).rmse < max_rmse


def test_a_wrong_task_or_too_many_rows_is_refused(wave, rng):
    with pytest.raises(rbf.StudioError, match="only for classification"):
        rbf.train(*wave, preset="pnn")
    with pytest.raises(rbf.StudioError, match="each of 20,000 rows"):
        rbf.train(rng.normal(size=(20_000, 1)), rng.normal(size=20_000), preset="exact")
