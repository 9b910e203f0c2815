"""The textbook's worked examples: the logic gates AND, OR and XOR."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf

CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
GATES = {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "xor": [0, 1, 1, 0]}


def train_gate(name, **settings):
    return rbf.train(CORNERS, GATES[name], preset="classic", scale="none", **settings)


@pytest.mark.parametrize(("name", "separable"), [("and", True), ("or", True), ("xor", False)])
def test_a_single_layer_learns_only_what_a_line_separates(name, separable):
    assert (train_gate(name, units=0, solver="perceptron").predict(CORNERS).tolist() == GATES[name]) == separable


@pytest.mark.parametrize("solver", ["pinv", "ridge", "lms", "perceptron"])
def test_two_units_make_xor_separable(solver):
    model = train_gate("xor", centres=[[0, 0], [1, 1]], widths=0.5**0.5, solver=solver)
    assert_allclose(model.activations(CORNERS), np.exp(-np.array([[0, 2], [1, 1], [1, 1], [2, 0]])))
    assert_array_equal(model.predict(CORNERS), GATES["xor"])


def test_a_unit_on_each_corner_interpolates_xor():
    network = train_gate("xor", centres=CORNERS, tail="none").network
    assert_allclose(network.widths, 1)
    assert_allclose(network.weights[:, 1], [-3.0359, 3.4233, 3.4233, -3.0359], atol=1e-4)


@pytest.mark.parametrize("name", GATES)
@pytest.mark.full_effort
def test_the_default_recipe_learns_every_gate(name):
    assert_array_equal(rbf.train(CORNERS, GATES[name]).predict(CORNERS), GATES[name])
