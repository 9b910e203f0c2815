import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtWidgets import QApplication

from rbfstudio.data.inference.roles import with_targets


@pytest.mark.parametrize(
    "recipe", [{"preset": "quick"}, {"preset": "auto", "effort": 0.1}, {"preset": "pnn", "units": None}]
)
def test_a_rows_contributions_add_up_to_its_output(user, recipe):
    model = user.train(**recipe)
    user.click_cell(user.window.data.cells, 200, 0)
    total, *contributions = user.window.inspector.lines
    outputs = model.outputs(user.frame[200])[0]
    assert sum(line.number for line in contributions) == pytest.approx(outputs.max(), abs=1e-4) == total.number
    assert sum(line.part == "unit" for line in contributions) == model.network.units
    user.pick(user.window.inspector.output, "Adelie")
    assert user.window.inspector.lines[0].number == pytest.approx(outputs[0], abs=1e-4)


def test_hovering_shows_the_activations_at_the_pointer(launch):
    user = launch("xor")
    user.train(centres=[[0, 0], [1, 1]], units=2, widths=0.5**0.5, tail="bias")
    viewport, diagram = user.window.map.plot.viewport(), user.window.diagram.view
    user.point_at(viewport, user.on_map(0, 1))
    assert user.studio.view_state.forward_pass.activations == pytest.approx([0.3679, 0.3679], abs=0.01)
    layout = diagram.compute_layout()
    assert diagram.get_tooltip(layout, layout.get_tile_rect(0).center()).startswith("φ₁ = 0.3")
    assert user.window.inspector.title.text() == "Under the pointer"
    QApplication.sendEvent(viewport, QEvent(QEvent.Type.Leave))
    assert user.studio.view_state.forward_pass is None


def test_all_views_share_one_selection(user):
    studio, window, model = user.studio, user.window, user.studio.state.model
    view = user.turn_to("Activations")
    weights = view.lay_out_heat_maps()["weights"]
    user.click(view, weights.cell_rect(0, 2).center().toPoint())
    unit = studio.selection.unit
    assert unit == window.diagram.view.layers[1].shown[2]
    assert [line.number for line in window.inspector.lines if line.part == "weight"] == model.network.weights[
        unit
    ].tolist()

    nearest = next(i for i, line in enumerate(window.inspector.lines) if line.part == "row")
    user.click_cell(window.inspector.table, nearest, 0)
    row = model.activations(user.frame)[:, unit].argmax()
    assert window.data.cells.cell_model.highlighted_rows.tolist() == [row]
    phi = view.matrices.phi
    assert phi.values[phi.rows.indices == row, 2] == pytest.approx(model.activations(user.frame[int(row)])[0, unit])

    view = user.turn_to("Hidden space")
    user.pick(view.choices[1], "φ₂")
    assert np.ravel(view.plot.layers["selected"][0].getData()) == pytest.approx(
        model.activations(user.frame[int(row)])[0, :2]
    )
    far = view.points[:, 1].argmax()
    user.click(view.plot.viewport(), view.plot.mapFromScene(view.plot.box.mapViewToScene(QPointF(*view.points[far]))))
    assert view.points[studio.selection.row] == pytest.approx(view.points[far], abs=0.01)


def test_with_two_units_the_hidden_space_has_the_separating_line(launch):
    user = launch("xor")
    model = user.train(centres=[[0, 0], [1, 1]], units=2, widths=0.5**0.5, tail="bias")
    view = user.turn_to("Hidden space")
    assert view.points[:2] == pytest.approx(np.array([[1, 0.1353], [0.3679, 0.3679]]), abs=1e-4)
    assert view.space.compute_outputs(view.points) == pytest.approx(model.outputs(user.frame))
    assert view.plot.layers["response"]


@pytest.mark.parametrize("projected", [False, True])
@pytest.mark.usefixtures("cheap_samples")
def test_an_outline_is_where_its_unit_is_one_width_away(launch, projected):
    user = launch("iris")
    model = user.train(preset="classic", scale="warped")
    if projected:
        user.pick(user.window.map.axes.choices[1], "a projection")
        assert "of the inputs' variance" in user.window.map.caption.text()
    plane, network = user.window.map.plane, model.network
    (outline,) = plane.compute_outlines(np.array([1]))
    x = np.array([plane.section.move_to(network.centres[1], point) for point in outline])
    assert network.hidden.activations(x)[:, 1] == pytest.approx(np.exp(-0.5), abs=1e-6)


def test_the_map_rings_the_errors_and_the_contributions_add_up_to_a_curve(launch):
    user = launch("moons:noise=0.3")
    wrong = user.studio.state.model.predict(user.frame) != user.frame["class"].to_numpy()
    assert sorted(user.window.map.plot.layers["errors"][0].getData()[0]) == sorted(user.frame["x1"].filter(wrong))
    user.sample("curve")
    panel, bias = user.window.map, user.studio.state.model.network.bias
    contributions = sum(item.getData()[1] for item in panel.picture.panels[0].response.contributions.layers["response"])
    assert contributions + bias == pytest.approx(panel.plot.layers["response"][0].getData()[1][::2])


def test_the_map_shows_any_of_several_targets(launch, tmp_path, rng):
    x = rng.uniform(0, 3, 50)
    pl.DataFrame({"x": x, "up": x**2, "down": 100 - x}).write_csv(tmp_path / "two.csv")
    user = launch(str(tmp_path / "two.csv"))
    user.studio.edit("Two targets", lambda table: with_targets(table, ["up", "down"]))
    user.train(preset="classic")
    user.pick(user.window.map.axes.output, "down")
    along, curve = user.window.map.plot.layers["response"][0].getData()
    assert curve[40:-40] == pytest.approx(100 - along[40:-40], abs=0.3)


def test_hovering_over_a_clicked_row_keeps_its_missing_values(user):
    row = user.frame["sex"].is_null().arg_true()[1]
    at = user.on_map(*user.window.map.plane.locate_rows(np.array([row]))[0])
    user.click(user.window.map.plot.viewport(), at)
    user.point_at(user.window.map.plot.viewport(), at)
    assert user.studio.selection.row == row
    assert np.isnan(user.studio.view_state.forward_pass.values).sum() == 1


def test_a_network_in_the_tables_own_units_is_mapped_with_equal_scales(launch):
    pixel_width, pixel_height = launch("xor").window.map.plot.box.viewPixelSize()
    assert pixel_width == pytest.approx(pixel_height, rel=0.01)
