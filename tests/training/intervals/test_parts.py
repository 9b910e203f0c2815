"""The limits, the quantiles and the model of the noise, each on its own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from rbfstudio.data.targets import Target
from rbfstudio.training.intervals.limits import find_limits
from rbfstudio.training.intervals.noise import fit_noise
from rbfstudio.training.intervals.quantiles import LEVELS, compute_factors

NINETY = LEVELS.tolist().index(0.9)


@pytest.mark.parametrize(
    ("name", "values", "limits"),
    [
        ("change", [-1.5, 2], (-np.inf, np.inf)),
        ("depth", [-9.5, -2], (-np.inf, 0)),
        ("length", [0.2, 0.7], (0, np.inf)),
        ("share sold", [0.2, 0.7], (0, 1)),
        ("yield (%)", [20, 70], (0, 100)),
        ("growth (%)", [20, 170], (0, np.inf)),
        ("shareholders", [20, 70], (0, np.inf)),
        ("purity", [60, 100, 100], (0, 100)),
        ("stars", [1, 3, 5] * 10, (1, 5)),
        ("opinion", [-2, 0, 2] * 10, (-2, 2)),
        ("claims", [0] * 50 + [1] * 20 + [3], (0, np.inf)),
    ],
)
def test_the_limits_come_from_the_values_and_the_name(name, values, limits):
    assert tuple(find_limits(Target((name,), ()), np.array(values, float)[:, None])[0]) == limits


def test_many_errors_give_their_own_quantiles_on_each_side(rng):
    factors = compute_factors(rng.exponential(size=20_000) - 1, np.ones(20_000))
    assert_allclose(factors[NINETY], -np.log([0.95, 0.05]) - 1, rtol=0.03)
    assert (np.diff(factors * [-1, 1], axis=0) >= 0).all()


@pytest.mark.parametrize("n_errors", [5, 10, 30])
def test_few_errors_still_cover_on_average(rng, n_errors):
    ends = [compute_factors(rng.normal(size=n_errors), np.ones(n_errors))[NINETY] for _ in range(400)]
    assert np.diff(norm.cdf(ends)).mean() == pytest.approx(0.9, abs=0.02)


def test_the_noise_is_found_in_the_one_column_that_it_depends_on(rng):
    columns = rng.uniform(-1, 1, (3000, 10))
    sizes = rng.exponential(np.exp(columns[:, 4]))
    model = fit_noise(columns, sizes, np.ones(3000), sizes.mean(), np.zeros(3000))
    assert set(model.curves.columns) == {4}
    assert np.std(model.constant + model.curves(columns)[:, 0] - columns[:, 4]) < 0.1


def test_even_noise_is_seldom_taken_for_uneven(rng):
    arguments = np.ones(300), 1.0, np.zeros(300)
    found = [fit_noise(rng.random((300, 10)), rng.exponential(size=300), *arguments) for _ in range(200)]
    assert sum(model is not None for model in found) <= 0.08 * len(found)
