"""The shares and the surfaces, operated with the mouse and the keyboard."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage

LEFT = Qt.MouseButton.LeftButton


def open_tab(user, wait=True):
    page = user.go_to("Explore")
    user.click(page.tabs, page.tabs.tabRect(1).center(), wait=wait)
    return page.what_matters


@pytest.fixture
def measured(launch, rng, tmp_path):
    """The tab, for a target in which a × b is the stronger interaction and b × c the weaker."""
    a, b, c = rng.uniform(-1, 1, (3, 300)).round(3)
    pl.DataFrame({"a": a, "b": b, "c": c, "y": 2 * a * b + b * c + a}).write_csv(tmp_path / "pairs.csv")
    user = launch(str(tmp_path / "pairs.csv"))
    user.train(preset="classic", units=60)
    return user, open_tab(user)


def test_a_click_on_a_pair_shows_its_surface_and_one_on_an_input_its_curve(measured):
    user, panel = measured
    inputs, pairs = panel.figure.inputs, panel.figure.pairs
    assert [bar.text for bar in inputs.bars] == ["a", "b", "c"]
    assert [(bar.text, bar.total) for bar in pairs.bars[:2]] == [
        ("a × b", pytest.approx(1 / 2, abs=0.07)),
        ("b × c", pytest.approx(1 / 8, abs=0.04)),
    ]
    assert panel.surface.figure.picture_title == "Predicted y by a and b"

    user.click(pairs, pairs.locate(1).center().toPoint())
    surface, a = panel.surface.figure.surface, user.window.explore.exploration.settings["a"]
    assert (panel.surface.figure.picture_title, pairs.selected) == ("Predicted y by b and c", {"b", "c"})
    b, c = np.meshgrid(*surface.grid.ticks)
    assert abs(surface.grid.value - (2 * a * b + b * c + a)).mean() < 0.05
    assert panel.surface.figure.contours.labels.lay_out()

    user.click(inputs, inputs.locate(2).center().toPoint())
    assert user.window.explore.profiler.canvas.hasFocus()
    assert user.window.explore.profiler.canvas.accessibleDescription().startswith("c: ")


def test_a_click_on_the_contours_moves_the_unlocked_inputs(measured):
    user, panel = measured
    exploration, plot = user.window.explore.exploration, panel.surface.figure.contours
    exploration.set_locked("b", True)
    b = exploration.settings["b"]
    at = plot.mapFromScene(plot.box.mapViewToScene(QPointF(0.5, -0.5)))
    user.point_at(plot.viewport(), at)
    user.click(plot.viewport(), at)
    assert user.studio.view_state.current_row.cells["a"] == pytest.approx(0.5, abs=0.01)
    assert panel.surface.figure.surface.position == pytest.approx([0.5, b], abs=0.01)
    user.pick(panel.surface.across, "b")
    assert panel.surface.figure.picture_title == "Predicted y by b and a"


def test_the_solid_turns_under_the_mouse_and_by_the_keys(measured, qtbot):
    user, panel = measured
    user.click(panel.surface.modes.button(1))
    relief = panel.surface.figure.relief
    start, before, middle = relief.camera, relief.grab().toImage(), relief.rect().center()
    qtbot.mousePress(relief, LEFT, pos=middle)
    qtbot.mouseMove(relief, middle + QPoint(100, 25))
    assert relief.camera == start.turn(40, 10)
    assert relief.grab().toImage() != before
    qtbot.mouseRelease(relief, LEFT, pos=middle + QPoint(100, 25))
    user.keys(Qt.Key.Key_Left)
    assert relief.camera == start.turn(35, 10)


def test_each_view_saves_as_a_table_and_as_a_picture(measured, tmp_path):
    user, panel = measured
    for name in ("shares", "surface"):
        user.will_answer(tmp_path / f"{name}.csv")
        user.press(f"save {name}")
    shares, surface = pl.read_csv(tmp_path / "shares.csv"), pl.read_csv(tmp_path / "surface.csv")
    assert shares.select("column", "other").rows()[2:4] == [("c", None), ("a", "b")]
    c = user.window.explore.exploration.settings["c"]
    assert surface["y"].to_numpy() == pytest.approx(
        user.studio.state.model.predict(surface.with_columns(c=c)), abs=1e-3
    )
    user.press("turn surface")
    for view in (panel.figure, panel.surface.figure):
        user.will_answer(path := tmp_path / f"{view.property('picture')}.png")
        user.window.pictures.save(view)
        user.wait()
        assert QImage(path).size().toTuple() == (2560, 1440)


def test_correlated_inputs_are_remarked_on_and_each_class_has_its_shares(user):
    panel = open_tab(user)
    assert panel.figure.note.isVisible()
    assert "strongly correlated" in panel.figure.note.text()
    name = user.studio.state.model.classes[2]
    user.pick(user.window.explore.output, name)
    assert panel.figure.shares.response == panel.surface.figure.surface.name == f"P({name})"


def test_a_stopped_measurement_starts_again_and_one_input_has_no_surface(launch):
    user = launch("curve:rows=30")
    panel = open_tab(user, wait=False)
    panel.stop_button.click()
    user.wait()
    assert (panel.status.text(), panel.figure.isVisible()) == ("Stopped.", False)
    user.click(panel.stop_button)
    assert [bar.total for bar in panel.figure.inputs.bars] == [pytest.approx(1, abs=0.01)]
    assert panel.surface.message.text() == "A surface needs two inputs that vary."
