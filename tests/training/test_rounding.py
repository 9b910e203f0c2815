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
