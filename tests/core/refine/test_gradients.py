import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbfstudio.core.calibration import softmax
from rbfstudio.core.refine.gaussian_process import GaussianProcess, is_positive_definite
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.core.refine.trainable import Parameters, TrainableEnsemble
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry

RAMPS = Ramps(
    np.array([0, 0, 0, 2, 3, 3]),
    np.array([-3.0, -1, 0.5, -3, -3, 0]),
    np.array([-1.0, 0.5, 3, 3, 0, 3]),
    np.array([0.5, 1, 0.7, 2, 1, 1]),
    np.ones(6, bool),
)


def get_basis(name):
    return Basis(current_registry().method("basis", name))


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


def make_ensemble(basis, is_classifier, outputs, rng):
    shapes = (3, 2), (6,), (6, 2), (5, 3), (5, 2), (5, outputs), (6, outputs), (outputs,)
    members = [Parameters(*(0.5 * rng.normal(size=shape) for shape in shapes)) for _ in range(2)]
    members = [member._replace(centres=rng.uniform(0.1, 1.9, (5, 3))) for member in members]
    return TrainableEnsemble(RAMPS, np.full(6, 0.4), get_basis(basis), is_classifier, members)


def make_process(rng, bases, outputs=2):
    shapes, targets = rng.normal(size=(25, 3, 3)), rng.normal(size=(25, outputs))
    is_curved = np.array([True, False, True])
    process = GaussianProcess(
        shapes, targets, rng.uniform(0.5, 2, 25), outputs, tuple(map(get_basis, bases)), is_curved, 0.7
    )
    vector = process.prior_mean.flatten()
    return process, vector + 0.1 * rng.normal(size=len(vector))


@pytest.mark.parametrize("basis", ["gaussian", "inverse-quadratic", "thin-plate", "laplacian", "wendland"])
@pytest.mark.parametrize(("is_classifier", "outputs"), [(False, 1), (False, 2), (True, 2), (True, 3)])
def test_backpropagation_matches_finite_differences(basis, is_classifier, outputs, rng):
    ensemble, weights = make_ensemble(basis, is_classifier, outputs, rng), rng.random((2, 9))
    heights = RAMPS.compute_heights(rng.normal(size=(18, 4))).astype(float).reshape(2, 9, 6) - 0.4
    targets = np.eye(outputs)[rng.integers(outputs, size=(2, 9))] if is_classifier else rng.normal(size=(2, 9, outputs))

    def loss():
        got, wanted = np.vstack(ensemble.compute_outputs(heights)), np.vstack(targets)
        losses = -wanted * np.log(softmax(got)) if is_classifier else (got - wanted) ** 2 / 2
        return weights.ravel() @ losses.sum(axis=1) + 0.1 * abs(ensemble.parameters.additive).sum()

    gradient = ensemble.compute_gradient(heights, targets, weights, sparsity=0, lasso=0.1)
    assert_allclose(gradient, finite_differences(loss, ensemble.vectors), rtol=1e-3, atol=1e-4)


def test_a_trained_network_becomes_the_same_units_in_the_tables_own_terms(rng):
    ensemble, x = make_ensemble("gaussian", False, 2, rng), rng.uniform(-3, 3, (20, 4))
    parameters, heights = Parameters(*(part[1] for part in ensemble.parameters)), RAMPS.compute_heights(x) - 0.4
    group = ensemble.to_group(1, np.full(4, 7.0))
    sums = group.basis.at(group.radii(x)) @ parameters.weights + heights @ parameters.additive + parameters.bias
    assert_allclose(sums, ensemble.compute_outputs([heights, heights])[1], atol=1e-5)
    assert (group.centres[:, 1] == 7).all()


@pytest.mark.parametrize("bases", [["gaussian"], ["matern", "laplacian"]])
def test_the_gradient_of_the_marginal_likelihood_matches_finite_differences(bases, rng):
    (process, vector), blocks = make_process(rng, bases), [slice(10), slice(10, None)]
    settings = process.prior_mean.unflatten(vector)
    expected = finite_differences(lambda: process.compute_loss(settings, blocks)[0], vector)
    assert_allclose(process.compute_loss(settings, blocks)[1], expected, rtol=2e-3, atol=2e-3)


def test_leave_one_out_predictions_are_those_of_a_process_without_the_row(rng):
    process, vector = make_process(rng, ["matern"])
    settings = process.prior_mean.unflatten(vector)
    without_first = process.condition(settings, slice(1, None)).predict(process.shapes[:1])
    assert_allclose(process.condition(settings, slice(None)).left_out[:1], without_first, atol=1e-8)


def test_only_a_positive_definite_basis_can_be_a_covariance():
    names = "gaussian", "laplacian", "inverse-multiquadric", "cubic", "thin-plate", "multiquadric"
    assert [is_positive_definite(get_basis(name), 3) for name in names] == [True] * 3 + [False] * 3
