import numpy as np
import pytest

from rbfstudio.explore.experiments.wild_values import find_wild_values


@pytest.mark.parametrize("wild", [812, 1e6, -1e30])
def test_a_slip_or_a_placeholder_is_wild(wild, rng):
    values = np.r_[rng.uniform(60, 85, 10), np.nan, wild]
    assert np.flatnonzero(find_wild_values(3.5 * rng.random((12, 2)), values, -1)).tolist() == [11]


def test_a_third_of_the_runs_may_be_wild(rng):
    values = np.r_[rng.normal(size=14), [1e9] * 7]
    assert (find_wild_values(3.5 * rng.random((21, 2)), values, -1) == (values == 1e9)).all()


def test_a_long_tail_a_discovery_and_a_converged_search_are_not_wild(rng):
    x = rng.random((30, 1))
    assert not find_wild_values(3.5 * x, np.exp(14 * x[:, 0]), -1).any()
    assert not find_wild_values(3.5 * x, np.r_[0.01 * rng.normal(size=29), 1], 1).any()
    assert not find_wild_values(3.5 * x, np.r_[np.zeros(29), 50], 0).any()
    x = np.r_[np.linspace(0, 1, 5), 0.4 + 1e-3 * rng.normal(size=25)][:, None]
    assert not find_wild_values(3.5 * x, (x[:, 0] - 0.4) ** 2, -1).any()
