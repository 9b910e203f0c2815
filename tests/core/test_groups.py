from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import OUTPUT_TOLERANCE


@pytest.fixture
def model(train_grouped, plant):
    return train_grouped(plant, "amount")


@pytest.fixture
def x(model, plant):
    """The training rows, and rows beyond the ends of the ramps."""
    x = model.encoder.encode(model.encoder.read(plant))
    return np.vstack([x, 3 * x[:50]])


def compute_by_hand(group, x):
    def z(rows):
        if curves := group.curves:
            columns = []
            for i, low, high, pivot, softness in zip(
                curves.inputs, curves.low, curves.high, curves.pivot, curves.softness, strict=True
            ):
                v = rows[:, i].clip(low, high)
                columns.append(np.arcsinh((v - pivot) / softness) if softness else v)
            rows = np.column_stack(columns)
        return rows if group.projection is None else rows @ group.projection

    return np.linalg.norm((z(x)[:, None] - z(group.centres)) / group.widths.reshape(len(group), -1), axis=2)


def test_activations_follow_the_formula(model, x):
    hidden = model.network.hidden
    radii = [compute_by_hand(group, x) for group in hidden.groups]
    phi = np.hstack([group.basis.at(r) for group, r in zip(hidden.groups, radii, strict=True)])
    assert_allclose(hidden.radii(x), np.hstack(radii), atol=1e-12)
    assert_allclose(hidden.activations(x), phi, atol=1e-7)
    assert_allclose(np.vstack([tile for _, tile in hidden.tiles(x)]), phi, atol=1e-7)
    assert [basis.method.plugin.name for basis in hidden.bases] == ["gaussian", "matern", "laplacian"]


def test_outputs_are_the_link_of_the_sums(model, x):
    network = model.network
    sums = network.design_matrix(x) @ network.coefficients
    assert abs(network.sums(x) - sums).max() < OUTPUT_TOLERANCE * network.target_std[0]
    expected = np.maximum(network.link.floor, np.exp(network.sums(x)) - network.link.shift)
    assert_allclose(network.outputs(x), expected)
    assert network.outputs(x).min() == network.link.floor[0]


def test_each_group_has_its_own_precision(model, x):
    network = replace(model.network, coefficients=np.full_like(model.network.coefficients, 0.1))
    ramps = network.hidden.groups[0]
    cusps = replace(ramps, basis=network.hidden.groups[3].basis)
    coefficients = np.full((80 + network.tail.n_columns, 1), 0.1)
    network = replace(network, hidden=HiddenLayer((cusps, ramps)), coefficients=coefficients)
    assert network.float32_groups == (False, True)
    exact = network.design_matrix(x) @ coefficients
    assert abs(network.sums(x) - exact).max() < OUTPUT_TOLERANCE * network.target_std[0]


def test_units_can_be_selected_in_any_order(model, x, rng):
    hidden = model.network.hidden
    for units in (rng.permutation(len(hidden))[:30], np.array([41, 45, 60]), np.array([], int)):
        assert_allclose(hidden.select_units(units).activations(x), hidden.activations(x)[:, units], atol=1e-7)
    assert len(hidden.select_units(np.array([41, 45, 60])).groups) == 2
    assert len(hidden.select_units(np.array([], int)).groups) == 1


def test_the_widths_of_several_groups_are_padded(model):
    widths = model.network.widths
    assert widths.shape == (model.network.units, 7)
    assert_array_equal(widths[40], [1.5] * 4 + [np.inf] * 3)


def test_slopes_are_the_derivatives_from_the_right(model, x):
    for group in model.network.hidden.groups[:2]:
        assert_allclose(group.curves.slopes(x), (group.curves(x + 1e-8) - group.curves(x)) / 1e-8, atol=1e-5)


def test_the_link_neither_overflows_nor_takes_the_logarithm_of_a_negative_number():
    link = Link(np.array([True, False]), np.array([1.0, 0.0]), np.array([-np.inf, 0.0]))
    assert_allclose(link.apply(np.array([[1e9, 1e9], [0, -2]])), [[np.exp(300), 1e9], [0, 0]])
    targets = np.array([[-5, -5], [1, 1], [np.nan, np.nan]])
    assert_allclose(link.invert(targets), [[np.log(2), -5], [np.log(2), 1], [np.nan, np.nan]])
    assert np.isfinite(link.invert(targets[:1])).all()
