"""Editing the network by hand, and live mode."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import rbfstudio as rbf

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def moons(launch):
    user = launch("moons:rows=120")
    user.train(preset="classic", units=5, scale="none")
    return user


def least_squares(user, model):
    phi = np.c_[model.activations(user.frame), np.ones(len(user.frame))]
    return np.linalg.lstsq(phi, user.frame["class"].to_numpy()[:, None] == model.classes, rcond=None)[0]


def type_in_inspector(user, name, text):
    inspector = user.window.inspector
    user.click_cell(inspector.table, [line.name for line in inspector.lines].index(name), 1)
    user.keys(text[0], text[1:], Qt.Key.Key_Return)
    user.wait()


def test_the_weights_and_the_views_follow_a_drag_and_undo_takes_it_back(moons):
    user, studio, before = moons, moons.studio, moons.studio.state
    user.hold(before.model.network.centres[2], (0.2, 0.3), (0.5, 0.25))
    preview = studio.view_state.scene.model
    assert studio.state is before
    assert "correct" not in user.status
    assert preview.network.centres[2] == pytest.approx([0.5, 0.25], abs=0.02)
    assert preview.network.coefficients == pytest.approx(least_squares(user, preview))
    assert user.window.map.plot.layers["centres"][0].getData()[0][2] == preview.network.centres[2, 0]
    assert user.window.inspector.lines[1].number == preview.network.centres[2, 0]
    assert user.window.diagram.view.units.model is preview
    cells = user.window.data.cells.cell_model
    user.wait_until(lambda: cells.series[-1].to_list() == preview.predict(user.frame).tolist())

    user.let_go()
    run = studio.state.run
    assert run.model.network.coefficients == pytest.approx(preview.network.coefficients)
    assert (run.score.on, run.score.accuracy) == ("training", rbf.evaluate(run.model, user.frame).accuracy)
    assert "on training rows, edited by hand" in user.status
    assert studio.selection.unit == 2
    user.press("undo")
    assert studio.state is before
    assert "held-out" in user.status


def test_escape_cancels_a_drag(moons):
    before = moons.studio.state
    moons.hold(before.model.network.centres[0], (0.5, 0.25))
    moons.qtbot.keyClick(moons.window.map.plot, Qt.Key.Key_Escape)
    moons.let_go()
    assert moons.studio.state is before
    assert moons.studio.view_state.scene.model is before.model


def test_pulling_the_outline_resizes_a_unit(moons):
    user, network = moons, moons.train(widths=0.3).network
    (x, y), viewport = network.centres[1], moons.window.map.plot.viewport()
    user.click(viewport, user.on_map(x, y))
    side = 1 if x < 0.5 else -1
    user.hold((x + 0.3 * side, y), (x + 0.6 * side, y))
    user.let_go()
    model = user.studio.state.model
    assert model.network.widths == pytest.approx([0.3, 0.6, 0.3, 0.3, 0.3], abs=0.01)
    assert model.network.coefficients == pytest.approx(least_squares(user, model))


def test_units_are_added_deleted_and_pruned(moons):
    user, viewport = moons, moons.window.map.plot.viewport()
    centres = user.studio.state.model.network.centres
    user.double_click(viewport, user.on_map(2, 1))
    model = user.studio.state.model
    assert model.network.centres[5] == pytest.approx([2, 1], abs=0.02)
    assert model.network.coefficients == pytest.approx(least_squares(user, model))
    user.press("prune")
    assert "No unit is idle" in user.message

    type_in_inspector(user, "x1", "40")
    user.press("prune")
    assert user.message == "Pruned 1 idle unit."
    user.click(viewport, user.on_map(*centres[0]))
    user.qtbot.keyClick(user.window.map.plot, Qt.Key.Key_Delete)
    user.wait()
    assert user.studio.state.model.network.centres == pytest.approx(centres[1:])


def test_typed_weights_stay_until_they_are_solved_again_even_in_a_saved_project(moons, tmp_path):
    user, centres = moons, moons.studio.state.model.network.centres
    user.click(user.window.map.plot.viewport(), user.on_map(*centres[1]))
    type_in_inspector(user, "B", "oops")
    assert user.message
    type_in_inspector(user, "B", "-7.5")
    typed = user.studio.state.model.network.coefficients
    assert typed[1, 1] == -7.5
    assert user.studio.state.run.score.accuracy == rbf.evaluate(user.studio.state.model, user.frame).accuracy

    user.will_answer(tmp_path / "typed.rbf")
    user.press("save")
    user.open(tmp_path / "typed.rbf")
    user.hold(centres[0], (0.5, 0.25))
    user.let_go()
    assert (user.studio.state.model.network.coefficients == typed).all()
    user.click(user.window.diagram.solve_button)
    model = user.studio.state.model
    assert model.network.coefficients == pytest.approx(least_squares(user, model))
    assert not user.window.diagram.solve_button.isVisible()


def test_a_width_can_be_typed_by_any_of_its_names(moons):
    moons.click(moons.window.map.plot.viewport(), moons.on_map(*moons.studio.state.model.network.centres[0]))
    type_in_inspector(moons, "γ of scikit-learn", "2")
    numbers = {line.name: line.number for line in moons.window.inspector.lines}
    assert [numbers[name] for name in ("σ", "MATLAB's spread", "ε of SciPy")] == pytest.approx(
        [0.5, 0.58871, 1.41421], 1e-4
    )


def test_the_textbook_xor_is_weighted_by_hand_in_the_diagram(launch):
    user = launch("xor")
    user.train(centres=[[0, 0], [0, 1], [1, 0], [1, 1]])
    user.press("signed")
    user.press("threshold")
    diagram = user.window.diagram.view
    for unit, weight in enumerate(("-1", "1", "1", "-1")):
        (link,) = (link for link in diagram.compute_links(diagram.compute_layout()) if link.columns == [unit])
        user.double_click(diagram, link.path.pointAtPercent(0.2).toPoint())
        user.keys(weight, Qt.Key.Key_Return)
        user.wait()
    view = user.turn_to("Activations")
    assert view.matrices.sums.values[:, 0] == pytest.approx([-0.1548, 0.1548, 0.1548, -0.1548], abs=1e-4)
    assert view.matrices.sums.values[:, 1].tolist() == [0, 1, 1, 0]

    user.double_click(view, view.lay_out_heat_maps()["weights"].cell_rect(0, 0).center().toPoint())
    user.keys("0", Qt.Key.Key_Return)
    user.wait()
    assert view.matrices.sums.values[:, 1].tolist() == [1, 1, 1, 1]
    assert user.studio.state.run.score.accuracy == 0.5
    for _ in range(6):
        user.press("undo")
    assert user.studio.state.readout.threshold is None


@pytest.mark.parametrize("recipe", [{"preset": "auto", "effort": 0.2}, {"solver": "logistic"}])
def test_a_softmax_network_keeps_its_weights_until_the_drag_ends(launch, recipe):
    user = launch("moons:rows=120")
    before = user.train(units=6, **recipe)
    user.hold(user.window.map.plane.centres[0], (0.5, 0.25))
    held = user.studio.view_state.scene.model
    assert (held.network.coefficients == before.network.coefficients).all()
    user.let_go()
    y_true = np.searchsorted(before.classes, user.frame["class"])

    def log_loss(model):
        return -np.log(model.predict_proba(user.frame)[np.arange(120), y_true]).sum()

    assert log_loss(user.studio.state.model) < log_loss(held)


@pytest.mark.parametrize(
    "recipe", [{"preset": "grnn"}, {"solver": "lms:passes=20", "units": 5}, {"preset": "auto", "effort": 0.2}]
)
def test_other_networks_are_solved_again_as_a_unit_is_dragged_along_a_curve(launch, recipe):
    user = launch("curve:rows=40")
    before = user.train(**{"units": None} | recipe).network
    user.hold(user.window.map.plane.centres[0], (5.2, 0))
    preview = user.studio.view_state.scene.model
    assert preview.encoder.decode(preview.network.centres)[user.studio.selection.unit, 0] == pytest.approx(5.2, abs=0.1)
    assert not np.allclose(preview.network.weights, before.weights)
    user.let_go()
    assert user.studio.state.run.score.rmse < 0.3


def test_an_edited_network_is_kept_in_the_runs_but_is_not_copied_as_code(moons):
    moons.press("add unit")
    edited = moons.studio.state.run
    moons.press("copy as python")
    assert "edited by hand" in moons.message
    moons.press("train")
    assert moons.studio.project.runs[-2] is edited


def test_live_mode_trains_while_rows_are_painted_and_one_undo_takes_back_both(moons):
    user, studio, before = moons, moons.studio, moons.studio.state
    panel = user.window.map
    user.press("live")
    user.click(panel.tools.toolbar.widgetForAction(panel.tools.actions["brush"]))
    first, second = (panel.plot.box.mapViewToScene(QPointF(*point)).toPoint() for point in ((1.5, 0.8), (1.8, 0.9)))
    user.qtbot.mousePress(panel.paint_overlay, LEFT, pos=first)
    user.qtbot.mouseMove(panel.paint_overlay, second)
    user.wait_until(lambda: studio.state.model.rows > 120)
    user.qtbot.mouseRelease(panel.paint_overlay, LEFT, pos=second)
    user.wait()
    assert studio.state.model.rows == len(user.frame)
    assert (studio.state.run.score.on, studio.state.outdated_reason) == ("held-out", "")
    assert len(studio.project.runs) == 2
    user.press("undo")
    assert studio.state is before
    user.press("redo")
    assert studio.state.model.rows == len(user.frame) > 120


def test_live_mode_follows_a_slider(moons):
    user = moons
    user.press("live")
    user.click(user.window.training.sections["Centres"].button)
    slider = user.window.training.fields["units"].slider
    slider.setFocus()
    user.keys(*[Qt.Key.Key_PageUp] * 2)
    user.wait()
    assert user.studio.state.model.network.units == user.studio.state.recipe.units > 5


def test_an_edit_to_a_sample_counts_as_unsaved_and_survives_playback_and_training(moons):
    user, studio = moons, moons.studio
    user.press("add unit")
    edited = studio.state.run
    assert user.window.isWindowModified()
    user.press("step")
    user.press("close steps")
    assert studio.state.run is edited

    user.press("train", wait=False)
    studio.project.undo()
    user.wait()
    assert "under Runs" in user.message
    user.press("redo")
    assert studio.state.run is edited


def test_step_does_not_train_over_an_edited_network_that_is_out_of_date(moons):
    moons.press("add unit")
    edited = moons.studio.state.run
    moons.type_over(0, 0, "0.5")
    moons.press("step")
    assert "Train first" in moons.message
    assert moons.studio.state.run is edited


def test_live_mode_waits_quietly_for_a_second_class(user):
    user.press("new")
    user.press("live")
    user.stroke("brush", (0.2, 0.2), (0.3, 0.3))
    assert (user.message, user.status[:16]) == ("", "Live is waiting.")
    user.click(user.window.map.tools.add_class_button)
    user.stroke("brush", (0.7, 0.7), (0.8, 0.8))
    assert "correct" in user.status
