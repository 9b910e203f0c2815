import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbfstudio.core.calibration import softmax
from rbfstudio.core.refine.ensemble import Ensemble
from rbfstudio.core.refine.relevance import MarginalLikelihood
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry

BASES = ["gaussian", "multiquadric:c=2", "thin-plate", "laplacian", "matern", "wendland"]


def finite_differences(loss, array):
    """Estimate the gradient of `loss()` with respect to an array that it reads, by central differences."""
    gradient = np.empty(array.shape)
    for cell in np.ndindex(array.shape):
        sides, middle = [], array[cell]
        for step in (1e-5, -1e-5):
            array[cell] = middle + step
            sides.append(loss())
        array[cell], gradient[cell] = middle, (sides[0] - sides[1]) / 2e-5
    return gradient


def random_ensemble(basis, classes, outputs, rng):
    shapes = (4, 3), (10, 4), (10, 3), (2, 5, outputs), (2, 4, outputs)
    return Ensemble(
        Basis(current_registry().method("basis", basis)), classes, *(0.5 * rng.normal(size=s) for s in shapes)
    )


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize(("classes", "outputs"), [(True, 3), (False, 1), (False, 2)])
def test_an_ensembles_gradients_equal_finite_differences(rng, basis, classes, outputs):
    ensemble, x, loss_weights = (
        random_ensemble(basis, classes, outputs, rng),
        rng.normal(size=(20, 4)),
        rng.random((2, 20)),
    )
    targets = np.eye(outputs)[rng.integers(outputs, size=20)] if classes else rng.normal(size=(20, outputs))

    def loss():
        outputs = ensemble.outputs(x)
        losses = -targets.T * np.log(softmax(outputs)) if classes else (outputs - targets.T) ** 2 / 2
        return (losses.sum(axis=1) * loss_weights).sum()

    for array, gradient in zip(ensemble.parameters, ensemble.gradients(x, targets, loss_weights), strict=True):
        assert_allclose(gradient, finite_differences(loss, array), rtol=1e-4, atol=1e-4)


def test_the_mean_of_an_ensemble_is_one_network(rng):
    ensemble, x = random_ensemble("gaussian", False, 2, rng), rng.normal(size=(20, 4))
    assert_allclose(
        ensemble.network(PolynomialTail("linear", 4), np.ones(2)).outputs(x), ensemble.outputs(x).mean(axis=0).T
    )


@pytest.mark.parametrize("basis", BASES)
def test_the_marginal_likelihoods_gradient_equals_finite_differences(rng, basis):
    x, y, centres = rng.normal(size=(40, 3)), rng.normal(size=(40, 2)), rng.normal(size=(8, 3))
    likelihood = MarginalLikelihood(x, y - y.mean(axis=0), 2, centres, Basis(current_registry().method("basis", basis)))
    parameters = 0.3 * rng.normal(size=5)
    assert_allclose(
        likelihood.loss(parameters)[1],
        finite_differences(lambda: likelihood.loss(parameters)[0], parameters),
        rtol=1e-4,
        atol=1e-4,
    )
