import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator

import rbfstudio as rbf
from rbfstudio.core.editing import unit_edits
from rbfstudio.core.stream import run_steps
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import TAIL_DEGREES
from rbfstudio.plugin.discovery import make_built_in_registry
from rbfstudio.training.presets import PRESETS
from rbfstudio.training.refitting import Refitting
from rbfstudio.views.inspector import get_design_column_name
from rbfstudio.views.units import ForwardPass


def bowl(x):
    return 3 + x[:, 0] - 2 * x[:, 1] ** 2 + x[:, 0] * x[:, 2]


@pytest.mark.parametrize("name", TAIL_DEGREES)
def test_centring_and_raising_the_degree_keep_the_polynomial(rng, name):
    tail, x = PolynomialTail(name, 4, np.array([-1, 1, 1, -1])), rng.normal(size=(9, 4))
    coefficients, origin = rng.normal(size=(tail.n_columns, 2)), rng.normal(size=4)
    columns = tail.compute_columns(x)
    assert_allclose(columns @ tail.uncentre(coefficients, origin), tail.compute_columns(x - origin) @ coefficients)
    assert_allclose(tail.centre(tail.uncentre(coefficients, origin), origin), coefficients)
    quadratic = tail.with_degree(2)
    assert_allclose(quadratic.compute_columns(x) @ quadratic.convert_from(tail, coefficients), columns @ coefficients)


def test_a_response_surface_has_the_textbook_coefficients(wave):
    x = wave[0] + 10
    network = rbf.train(x, bowl(x), units=0, tail="quadratic", solver="pinv", scale="none").network
    assert_allclose(network.links[:, 0], [1, 0, 0], atol=1e-8)
    assert_allclose(network.quadratic[:, 0], [0, 0, 1, -2, 0, 0], atol=1e-8)
    assert_allclose(network.bias, 3)


@pytest.mark.parametrize(
    ("basis", "kernel"), [("thin-plate", "thin_plate_spline"), ("cubic", "cubic"), ("gaussian", "gaussian")]
)
def test_exact_equals_scipy_with_degree_two(wave, basis, kernel):
    x, y = wave[0] + 100, wave[1]
    model = rbf.train(x[:80], y[:80], preset="exact", basis=basis, widths=0.5**0.5, tail="quadratic", scale="none")
    expected = RBFInterpolator(x[:80], y[:80], kernel=kernel, epsilon=1, degree=2)(x[80:])
    assert_allclose(model.predict(x[80:]), expected, atol=1e-6)


def test_a_basis_may_declare_that_it_needs_a_quadratic_tail(wave, plugin_folder):
    @rbf.basis(tail="quadratic")
    def quintic(r):
        return -(r**5)

    x, y = wave
    model = rbf.train(x[:80], y[:80], preset="exact", basis=quintic, scale="none")
    assert_allclose(model.predict(x), RBFInterpolator(x[:80], y[:80], kernel="quintic")(x), atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*centres are themselves training rows")
@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_trains_saves_and_loads_it(graded, preset, tmp_path):
    model = rbf.train(graded, target="grade", preset=preset, tail="quadratic", effort=0.1)
    assert (model.predict(graded) == graded["grade"].to_numpy()).mean() > 0.85
    model.save(tmp_path / "m.rbf")
    loaded = rbf.load(tmp_path / "m.rbf")
    assert loaded.recipe.tail == "quadratic"
    assert_array_equal(loaded.outputs(graded), model.outputs(graded))


def test_auto_extrapolates_a_quadratic(rng):
    x = np.c_[rng.uniform(-2, 2, (400, 3)), rng.normal(size=400)][:, [0, 3, 1, 2]] * [1, 1, 2, 0.5] + 1
    y = bowl(x[:, [0, 2, 3]])
    model = rbf.train(x, y, tail="quadratic", scale="none", effort=0.1)
    with pytest.warns(rbf.StudioWarning):
        assert_allclose(model.predict(2 * x), bowl(2 * x[:, [0, 2, 3]]), atol=0.02 * y.std())


@pytest.mark.parametrize(
    "solver", [plugin.name for plugin in make_built_in_registry().of_kind("solver") if plugin.name != "targets"]
)
def test_every_solver_separates_a_ring_with_the_tail_alone(wave, solver):
    x = wave[0][:, :2] + 1
    inside = ((x - 1) ** 2).sum(axis=1) < 2.5
    model = rbf.train(x, inside, preset="classic", units=1, widths=1e-3, tail="quadratic", solver=solver, scale="none")
    assert (model.predict(x) == inside).mean() > 0.9


def test_levels_of_one_category_are_not_multiplied(plant):
    model = rbf.train(plant.drop("heat"), target="amount", preset="classic", units=1, tail="quadratic")
    levels = [f"site = {level}" for level in model.encoder.fields[1].levels]
    names = [get_design_column_name(model, column) for column in range(len(model.network.coefficients))]
    assert names == ["φ₁", "flow", *levels, "flow²", *(f"flow × ({level})" for level in levels), "bias"]
    x = model.encoder.encode(model.encoder.read(plant))
    assert_allclose(ForwardPass.from_row(model, x[0]).outputs, model.outputs(plant)[0])


@pytest.mark.parametrize("solver", ["pinv", "ridge:alpha=0.3"])
def test_a_drag_gives_the_weights_of_solving_again(wave, solver):
    x, y = wave[0] + 5, wave[1]
    recipe = Recipe("classic", units=8, tail="quadratic", solver=solver, scale="none")
    model = rbf.train(x, y, **recipe.settings())
    refitting = Refitting(model, recipe, x, y[:, None], None)
    moved = unit_edits.move_unit(model.network, 2, x[0])
    solved = run_steps(refitting.build_edited_model(moved, refit_weights=True))
    assert_allclose(refitting.make_drag_refitter(2)(moved).coefficients, solved.network.coefficients, atol=1e-6)


@pytest.mark.parametrize("preset", ["auto", "classic"])
def test_too_many_inputs_or_too_large_an_offset_are_refused(rng, wave, preset):
    wide = rng.normal(size=(40, 63))
    with pytest.raises(rbf.StudioError, match=r"63 inputs has 2,016 squares and products.*'linear'"):
        rbf.train(wide, wide[:, 0], preset=preset, tail="quadratic")
    with pytest.raises(rbf.StudioError, match="lost in rounding"):
        rbf.train(wave[0] + 1e9, wave[1], preset=preset, tail="quadratic", scale="none")


def test_one_category_with_many_levels_is_within_the_limit(rng):
    rows = pl.DataFrame({"dose": rng.normal(size=1000), "ward": [f"w{i % 100}" for i in range(1000)]})
    assert rbf.train(rows, rows["dose"] ** 2, preset="classic", tail="quadratic").network.tail.n_products == 101
