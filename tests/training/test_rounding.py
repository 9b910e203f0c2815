"""Nearly singular problems, in which a careless formula loses digits that no held-out error shows."""

import numpy as np
import pytest
from scipy.stats import qmc

import rbfstudio as rbf

pytestmark = pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")


@pytest.mark.full_effort
@pytest.mark.parametrize("seed", [1, 2])
def test_exact_runs_of_a_polynomial_are_predicted_without_bias(rng, seed):
    runs, new = qmc.LatinHypercube(2, seed=seed).random(50), rng.random((500, 2))
    y, y_new = (100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in (4 * runs.T - 2, 4 * new.T - 2))
    assert abs(np.mean(rbf.train(runs, y).predict(new) - y_new)) < 5e-5 * y.std()


def test_a_linear_model_of_nearly_equal_columns_keeps_its_precision(rng):
    causes = rng.normal(size=(500, 8))
    x = causes * np.geomspace(1, 5e-6, 8) @ np.linalg.qr(rng.normal(size=(8, 8)))[0]
    y = causes.sum(axis=1) + 0.01 * rng.normal(size=500)
    model = rbf.train(x[:35], y[:35])
    assert np.std(model.predict(x[35:]) - y[35:]) < 0.03


@pytest.mark.full_effort
@pytest.mark.parametrize("seed", [2, 3])
def test_a_response_that_is_curved_in_one_input_and_straight_in_another_keeps_its_precision(rng, seed):
    runs, new = qmc.LatinHypercube(3, seed=seed).random(75), rng.random((500, 3))
    y, y_new = (
        (4.3 + 5.3 * b) / (3.5 + 3 * a) + ((4 + 5.3 * c) / (3.5 + 3 * a)) ** 2 - 5 for a, b, c in (runs.T, new.T)
    )
    assert np.std(rbf.train(runs, y).predict(new) - y_new) < 8e-4 * y.std()
