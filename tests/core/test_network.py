from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import rbfstudio as rbf
from rbfstudio.core import tiles
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import OUTPUT_TOLERANCE, Network
from rbfstudio.core.refine.pruning import select_columns
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry

BASES = ["gaussian", "multiquadric", "inverse-multiquadric", "inverse-quadratic", "thin-plate"]
BASES += ["cubic", "linear", "laplacian", "matern", "wendland"]


def make_layer(centres, widths, basis="gaussian", **rest):
    return HiddenLayer.single(centres, widths, Basis(current_registry().method("basis", basis)), **rest)


def test_a_width_for_each_input_and_a_shared_projection(rng):
    x, centres, projection = rng.normal(size=(50, 4)), rng.normal(size=(7, 4)), rng.normal(size=(4, 2))
    widths = rng.uniform(0.5, 2, (7, 2))
    r2 = ((((x[:, None] - centres) @ projection) / widths) ** 2).sum(axis=2)
    assert_allclose(make_layer(centres, widths, projection=projection).activations(x), np.exp(-r2 / 2), atol=1e-12)


def test_a_large_offset_costs_no_digits(rng):
    x = rng.normal(size=(40, 3)) + 1.7e9
    assert_allclose(
        make_layer(x[:9], np.ones(9)).activations(x), np.exp(-cdist(x, x[:9], "sqeuclidean") / 2), atol=1e-12
    )


def test_units_far_narrower_than_their_spacing_still_peak_at_their_centres(rng):
    centres = rng.normal(size=(20, 3))
    assert_array_equal(make_layer(centres, np.full(20, 1e-9)).activations(centres), np.eye(20))


def test_where_every_normalised_activation_underflows_the_nearest_centre_decides():
    hidden = make_layer(np.array([[0.0], [1.0]]), np.full(2, 0.1), normalised=True)
    assert_allclose(hidden.activations(np.array([[-500], [0.5], [500]])), [[1, 0], [0.5, 0.5], [0, 1]])


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("solver", ["ridge:alpha=1", "ridge", "pinv"])
@pytest.mark.parametrize("width", [0.3, 1.0, 4.0])
@pytest.mark.filterwarnings("ignore:.*far from every centre")
@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")
def test_predictions_agree_with_float64(wave, rng, basis, solver, width):
    x, y = wave
    model = rbf.train(x, y, centres=x[:60], widths=width, basis=basis, solver=solver, tail="bias", scale="none")
    rows = np.vstack([x, rng.normal(size=(300, 3)) * 4])
    exact = model.activations(rows) @ model.network.weights[:, 0] + model.network.bias
    assert abs(model.predict(rows) - exact).max() < OUTPUT_TOLERANCE * y.std()
    assert abs(model.predict(rows[:1]) - exact[0]) < OUTPUT_TOLERANCE * y.std()


def test_float32_is_used_only_where_it_is_safe(wave):
    x, y = wave

    def predicts_in_float32(**settings):
        return rbf.train(
            x, y, centres=x[:60], **{"widths": 1.0, "solver": "ridge:alpha=1", **settings}
        ).network.uses_float32

    assert predicts_in_float32()
    assert not predicts_in_float32(basis="laplacian")
    assert not predicts_in_float32(basis="cubic")
    assert not predicts_in_float32(widths=6.0, solver="pinv")


@pytest.mark.parametrize("sharpness", [None, 3.0])
def test_probabilities_add_up_to_one_and_keep_the_winner(rng, sharpness):
    network = Network(
        make_layer(np.zeros((1, 1)), np.ones(1)), PolynomialTail("none", 1), np.ones((1, 4)), np.ones(4), sharpness
    )
    outputs = rng.normal(size=(200, 4)) * rng.choice([0.01, 1, 1e6], (200, 1))
    probabilities = network.probabilities(outputs)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() >= 0
    assert_array_equal(probabilities.argmax(axis=1), outputs.argmax(axis=1))
    assert_allclose(replace(network, sharpness=None).probabilities(probabilities), probabilities, atol=1e-12)


def test_a_network_cannot_be_changed(wave):
    network = rbf.train(*wave, preset="classic").network
    for array in (network.centres, network.widths, network.weights, network.bias):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize("solver", ["pinv", "ridge", "ridge:alpha=5", "lms:passes=1"])
def test_memory_does_not_grow_with_rows_times_units(rng, solver, monkeypatch, measure_memory):
    monkeypatch.setattr(tiles, "THREADS", 2)
    x = rng.normal(size=(80_000, 2))
    _, peak = measure_memory(
        lambda: rbf.train(x, x[:, 0] ** 2, preset="classic", centres=x[:250], solver=solver).predict(x)
    )
    assert peak < len(x) * 250 * 8 / 3


def test_the_number_of_threads_does_not_change_the_model(rng, monkeypatch):
    x = rng.normal(size=(30_000, 3))
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(tiles, "THREADS", threads)
        tiles._pool.cache_clear()
        model = rbf.train(x, np.sin(x).sum(axis=1), units=80, effort=0.05)
        results.append((model.network.coefficients, model.predict(x)))
    tiles._pool.cache_clear()
    for one, other in zip(*results, strict=True):
        assert_array_equal(one, other)


def test_pruning_finds_the_units_that_matter(wave, rng):
    x, weights = wave[0], np.zeros((41, 2))
    weights[[3, 17, 29, 40]] = rng.normal(size=(4, 2)) + 2
    network = Network(make_layer(x[:40], np.full(40, 0.6)), PolynomialTail("bias", x.shape[1]), weights, np.ones(2))
    design = network.design_matrix(x)
    outputs = design @ weights
    selection = select_columns(design.T @ design, design.T @ outputs, required=np.array([40]))
    columns = list(islice(selection, 4))
    assert columns[0] == 40
    assert sorted(columns[1:]) == [3, 17, 29]
