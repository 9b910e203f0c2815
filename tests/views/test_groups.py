"""What the views show of a network with several groups, curves, a link and derived inputs."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbfstudio.data.input_codes import GAP, LEVEL_SCORE
from rbfstudio.data.sources import as_table
from rbfstudio.evaluation.diagnostics import measure_unit_activity
from rbfstudio.project.edits import set_role
from rbfstudio.views.inspector import apply_typed_value, inspect_forward_pass, inspect_unit
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.maps.responses import compute_unit_thumbnails
from rbfstudio.views.matrices import Matrices
from rbfstudio.views.playback import build_frames
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import build_scene
from rbfstudio.views.units import ForwardPass
from rbfstudio.views.worked_formulas import build_worked_example

ON_RAMPS, ON_WARPS, ON_FLOW, ON_HEAT = 3, 45, 53, 56


def make_scene(frame, model):
    return build_scene(set_role(as_table(frame), model.target.names[0], "target"), "regression", model)


@pytest.fixture
def scene(train_grouped, plant):
    return make_scene(plant, train_grouped(plant, "amount"))


@pytest.fixture
def derived_scene(train_grouped, sales):
    scene = make_scene(sales, train_grouped(sales, "sold", derive=True))
    encoder = scene.model.encoder
    assert {GAP, LEVEL_SCORE} < set(encoder.codes)
    assert len(encoder.lone_gaps)
    return scene


@pytest.mark.parametrize("axes", [(0, 1), (1,), ()])
def test_an_outline_under_curves_is_where_its_unit_is_at_that_radius(scene, axes):
    plane, network = Plane.from_scene(scene, axes), scene.model.network
    units = np.array([ON_HEAT, ON_RAMPS, ON_WARPS, network.units - 1])
    for unit, outline in zip(units, plane.compute_outlines(units, 0.2), strict=True):
        outline = outline[(abs(outline[:, : len(axes) or 2]) < 4).all(axis=1)]
        x = np.array([plane.section.move_to(network.centres[unit], point[: len(axes) or 2]) for point in outline])
        assert_allclose(network.hidden.radii(x)[:, unit], 0.2, rtol=5e-3)
        assert plane.section.compute_distance(network.hidden, unit, outline[0]) == pytest.approx(0.2, rel=5e-3)


def test_the_outline_of_a_one_input_unit_is_a_band(scene):
    plane = Plane.from_scene(scene, (0, 1))
    (outline,) = plane.compute_outlines(np.array([ON_FLOW]))
    assert np.ptp(outline[:, 0]) == pytest.approx(2 * scene.units.compute_extents(ON_FLOW)[0])
    assert np.ptp(outline[:, 1]) > 100


def test_a_thumbnail_is_its_own_units_response_in_any_order(scene):
    plane, network = Plane.from_scene(scene, (1, 0)), scene.model.network
    units, points = np.array([ON_HEAT, ON_RAMPS, ON_WARPS, ON_FLOW]), np.random.default_rng(0).normal(size=(20, 2))
    responses = plane.section.compute_responses(network.hidden, points)
    pictures = compute_unit_thumbnails(plane.section, scene.model, units, plane.compute_limits(), 8)
    for unit, picture in zip(units, pictures, strict=True):
        x = np.array([plane.section.move_to(network.centres[unit], point) for point in points])
        assert_allclose(responses[:, unit], network.hidden.activations(x)[:, unit], atol=1e-7)
        alone = compute_unit_thumbnails(plane.section, scene.model, np.array([unit]), plane.compute_limits(), 8)
        assert_allclose(picture, alone[0], atol=1e-6)


@pytest.mark.parametrize("unit", [ON_RAMPS, ON_WARPS, ON_FLOW])
def test_a_width_in_the_tables_units_follows_the_slope_at_the_centre(scene, unit):
    network, step = scene.model.network, 1e-6
    x = network.centres[unit].copy()
    x[0] += step / scene.model.encoder.scale[0]
    assert scene.units.compute_extents(unit)[0] == pytest.approx(step / network.hidden.radii(x[None])[0, unit], 1e-4)


def test_the_inspector_lists_only_the_input_of_a_one_input_unit_and_names_its_group(scene):
    lines = inspect_unit(scene, ON_HEAT, Readout())
    assert [line.name for line in lines[1:4]] == ["heat", "Width, on the scaled inputs", "σ"]
    values = {line.name: line.value for line in lines}
    assert (values["Group 3 of 4"], values["basis"], values["σ"]) == ("", "gaussian", "0.6")
    widths = apply_typed_value(scene.model, ON_HEAT, lines[3], 0.9).widths[ON_HEAT]
    assert widths[np.isfinite(widths)] == pytest.approx([0.9])


def test_a_prediction_is_explained_through_the_link(scene):
    model, x = scene.model, scene.plotted_inputs[0]
    prediction, total, *terms = inspect_forward_pass(scene.units, ForwardPass.from_row(model, x), Readout(), 0)
    assert "exp(Σ)" in prediction.name
    assert prediction.number == pytest.approx(scene.predicted[0, 0], abs=1e-3)
    assert total.number == pytest.approx(sum(term.number for term in terms))
    formula, _ = build_worked_example(build_frames([], model)[0], scene, Readout())
    assert "exp(Σᵢ wᵢ·φᵢ + tail)" in formula
    sums = Matrices.from_scene(scene, "number", Readout(threshold=2.0), None, False).sums
    assert_allclose(sums.values[:, 1], scene.predicted[sums.rows.indices, 0] > 2)


def test_each_unit_is_judged_idle_by_its_own_basis(scene):
    network = scene.model.network
    group = network.hidden.groups[3]
    hidden = network.hidden.replace_group(3, replace(group, centres=group.centres + 100))
    assert measure_unit_activity(replace(network, hidden=hidden), scene.plotted_inputs).n_idle == len(group)


def test_no_line_of_the_inspector_shows_infinity_or_nan(derived_scene):
    scene = derived_scene
    lines = inspect_forward_pass(scene.units, ForwardPass.from_row(scene.model, scene.plotted_inputs[0]), Readout(), 0)
    for unit in range(scene.units.count):
        lines += inspect_unit(scene, unit, Readout())
    words = {word for line in lines for word in f"{line.value} {line.detail}".lower().split()}
    assert not words & {"inf", "-inf", "nan", "∞"}
    assert {"price is missing", "when: time of day (sine)"} < {line.name for line in lines}


def test_any_columns_can_be_the_axes_and_move_all_their_inputs(derived_scene):
    scene = derived_scene
    encoder, centre = scene.model.encoder, scene.model.network.centres[ON_RAMPS]
    row = np.flatnonzero(~np.isnan(scene.values).any(axis=1))[0]
    for axes in [*permutations(range(4), 2), (0,), (2,), (3,)]:
        plane = Plane.from_scene(scene, axes)
        point, is_plotted = scene.values[row, list(axes)], np.isin(encoder.sources, axes)
        assert_allclose(
            plane.section.move_to(centre, point), np.where(is_plotted, scene.plotted_inputs[row], centre), atol=1e-9
        )
        assert_allclose(
            plane.section.to_inputs(point[None])[0, is_plotted], scene.plotted_inputs[row, is_plotted], atol=1e-9
        )
        assert np.isfinite(plane.centres).all()
        assert len(plane.compute_outlines(np.arange(5))) == (5 if max(axes) < 2 else 0)
        spans = plane.compute_limits()[: len(axes)]
        assert compute_unit_thumbnails(plane.section, scene.model, np.arange(scene.units.count), spans, 6).max() == 1
