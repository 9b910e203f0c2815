import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, RBFInterpolator

import rbfstudio as rbf
from rbfstudio.core.editing import unit_edits
from rbfstudio.core.stream import run_steps
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.weights import solve_weights
from rbfstudio.plugin.discovery import current_registry

SPLINES = {"thin-plate": "thin_plate_spline", "cubic": "cubic", "linear": "linear"}


def exact(x, y, basis, **settings):
    return rbf.train(x, y, **{"preset": "exact", "basis": basis, "scale": "none", "task": "regression", **settings})


def plane(x):
    return 3 * x[:, 0] - 2 * x[:, 1] + 5


@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-5, 0), (1e4, 1e9)])
@pytest.mark.parametrize("basis", SPLINES)
def test_splines_equal_scipy_with_its_defaults(wave, basis, size, offset):
    x, y = wave[0] * size + offset, np.c_[wave[1], plane(wave[0])]
    expected = RBFInterpolator(x[:80], y[:80], kernel=SPLINES[basis])(x[80:])
    assert_allclose(exact(x[:80], y[:80], basis).predict(x[80:]), expected, atol=1e-5)


@pytest.mark.parametrize("basis", ["gaussian", "multiquadric", "inverse-multiquadric", "inverse-quadratic"])
def test_bases_with_a_width_equal_scipy(wave, basis):
    x, y = wave
    width = 1 / 0.8 / (2**0.5 if basis == "gaussian" else 1)
    expected = RBFInterpolator(x[:80], y[:80], kernel=basis.replace("-", "_"), epsilon=0.8)(x[80:])
    assert_allclose(exact(x[:80], y[:80], basis, widths=width).predict(x[80:]), expected, atol=2e-4)


def test_a_users_copy_of_a_spline_behaves_alike(wave, plugin_folder):
    @rbf.basis
    def sheet(r):
        return r**2 * np.log(r + 1e-300)

    x, y = wave
    assert_allclose(exact(x[:80], y[:80], sheet).predict(x), RBFInterpolator(x[:80], y[:80])(x), atol=1e-6)


def test_repeated_rows_count_as_their_mean(wave):
    x, y = wave
    model = exact(np.r_[x[:80], x[:9]], np.r_[y[:80] - (np.arange(80) < 9), y[:9] + 1], "thin-plate")
    assert_allclose(model.predict(x), RBFInterpolator(x[:80], y[:80])(x), atol=1e-6)


def test_classes_are_interpolated_as_zeros_and_ones(wave):
    x, labels = wave[0], np.digitize(wave[1], [-1, 1])
    model = exact(x[:80], labels[:80], "thin-plate", task="classification")
    assert_allclose(model.outputs(x), RBFInterpolator(x[:80], np.eye(3)[labels[:80]])(x), atol=1e-6)


@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")  # A spline through noise overshoots the targets.
def test_rows_on_a_line_give_the_natural_cubic_spline(rng):
    along, new, y = np.sort(rng.uniform(0, 5, 30)), np.linspace(1, 4, 50), rng.normal(size=30)
    model = exact(np.c_[along, 1000 - 2 * along], y, "cubic")
    expected = CubicSpline(along, y, bc_type="natural")(new)
    assert_allclose(model.predict(np.c_[new, 1000 - 2 * new]), expected, atol=1e-4)


def test_a_category_leaves_a_plane_to_the_tail(plant):
    y = plane(plant[:, :2].to_numpy()) + (plant["site"] == "north").to_numpy()
    model = exact(plant[:80, :3], y[:80], "thin-plate")
    assert_allclose(model.predict(plant[80:]), y[80:], atol=1e-8)


@pytest.mark.parametrize("tail", [None, "linear", "none"])
@pytest.mark.parametrize("basis", SPLINES)
def test_fewer_rows_than_inputs_are_passed_through(rng, basis, tail):
    x, y = rng.normal(size=(6, 10)), rng.normal(size=6)
    assert_allclose(exact(x, y, basis, tail=tail).predict(x), y, atol=1e-6)


def test_widths_too_large_to_interpolate_give_least_squares(wave, rng):
    x, y = wave
    model = exact(x, y + rng.normal(0, 0.1, len(y)), "gaussian", widths=30)
    assert np.std(model.predict(x) - y) < 0.1


@pytest.mark.parametrize(
    "edit",
    [
        lambda network: unit_edits.move_unit(network, 3, np.zeros(3)),
        lambda network: unit_edits.keep_units(network, np.arange(79)),
    ],
    ids=["moved", "removed"],
)
def test_an_edited_network_still_leaves_a_plane_to_the_tail(wave, rng, edit):
    x, y = wave[0], plane(wave[0])[:, None]
    hidden = edit(exact(x[:80], y[:80], "thin-plate").network).hidden
    solver = current_registry().method("solver", "interpolation")
    network, _ = run_steps(
        solve_weights(solver, hidden, PolynomialTail("linear", 3), x[:80], y[:80], "regression", rng, np.ones(80))
    )
    assert_allclose(network.outputs(x), y, atol=1e-8)


def test_too_few_units_are_fitted_by_the_pseudo_inverse(wave):
    assert exact(*wave, "cubic", units=20).recipe.solver == "pinv"


@pytest.mark.parametrize("is_half_flat", [False, True])
def test_many_rows_give_scipys_interpolant(rng, is_half_flat):
    x, new = rng.random((1600, 3)), rng.random((200, 3))
    if is_half_flat:  # Those rows alone cannot determine the tail, so block elimination has no pivot.
        x[800:, 2] = 0.5
    y = np.sin(5 * x[:, :2]) + x[:, 2:]
    model = rbf.train(x, y, preset="exact", basis="thin-plate", scale="none")
    assert_allclose(model.predict(new), RBFInterpolator(x, y)(new), atol=1e-6)
