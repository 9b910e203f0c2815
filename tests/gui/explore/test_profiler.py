"""The profiler, operated with the mouse and the keyboard."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage

from rbfstudio.gui.explore.profiler import live_profile
from rbfstudio.gui.widgets.slide import lay_out_slide
from rbfstudio.project.edits import set_role
from rbfstudio.project.samples import load_samples
from rbfstudio.project.selection import Selection

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


def open_profiler(user):
    panel = user.go_to("Explore").profiler
    settle(user)
    return panel


def settle(user):
    user.wait()
    user.window.explore.profiler.live.finish_glide()
    user.wait()


def explore_table(launch, frame, path):
    frame.write_csv(path)
    user = launch(str(path))
    for name in reversed(frame.columns):
        role = "target" if name == frame.columns[-1] else "input"
        user.studio.edit("Set role", partial(set_role, name=name, role=role))
    user.train(preset="quick", units=60)
    return user, open_profiler(user)


def find_box(panel, name):
    return next(box for box in panel.canvas.boxes if box.axis.factor.name == name)


def locate(box, value):
    return QPointF(box.to_x(box.axis.locate(value)), box.plots[0].center().y()).toPoint()


def click_value(user, panel, name):
    user.click(panel.canvas, panel.canvas.drawing.locate_pill(find_box(panel, name))[0].center().toPoint())


@pytest.fixture
def profiled(launch, plant, tmp_path):
    return explore_table(launch, plant, tmp_path / "plant.csv")


@pytest.mark.parametrize("seconds_allowed", [np.inf, 0], ids=["fast model", "slow model"])
def test_every_curve_follows_a_drag_and_the_other_pages_follow_its_end(profiled, qtbot, monkeypatch, seconds_allowed):
    monkeypatch.setattr(live_profile, "_MAX_FOREGROUND_SECONDS", seconds_allowed)
    user, panel = profiled
    model, heat, view_state = user.studio.state.model, find_box(panel, "heat"), user.studio.view_state
    assert [box.axis.factor.name for box in panel.canvas.boxes] == ["heat", "flow", "site"]
    qtbot.mousePress(panel.canvas, LEFT, pos=locate(heat, 0.5))
    qtbot.mouseMove(panel.canvas, locate(heat, 1.5))
    user.wait()
    settings = user.window.explore.exploration.settings
    assert settings["heat"] == pytest.approx(1.5, abs=0.02)
    flow = panel.live.frame.profile.curves[1]
    rows = pl.DataFrame({"flow": flow.grid}).with_columns(heat=settings["heat"], site=pl.lit(settings["site"]))
    assert flow.predictions[:, 0] == pytest.approx(model.predict(rows), abs=1e-3)
    assert flow.bounds[:, 0] == pytest.approx(model.predict_interval(rows), abs=1e-3)
    assert view_state.current_row.source == "typical"

    qtbot.mouseRelease(panel.canvas, LEFT, pos=locate(heat, 1.5))
    assert view_state.current_row.cells == settings
    ((_, name, shown, interval),) = panel.readout.parts
    assert (name, interval[:12]) == ("amount", "90% interval")
    assert float(shown) == pytest.approx(model.predict(pl.DataFrame([settings]))[0], abs=0.01)
    assert float(user.go_to("Predict").typed_row.boxes["heat"].text()) == settings["heat"]


def test_values_are_typed_or_chosen_and_a_bad_one_changes_nothing(profiled):
    user, panel = profiled
    exploration = user.window.explore.exploration
    click_value(user, panel, "flow")
    user.keys("warm", Key.Key_Return)
    assert user.message == "'flow' takes a finite number, not 'warm'."
    assert user.studio.view_state.current_row.source == "typical"
    panel.canvas.editor.selectAll()
    user.keys("9.25", Key.Key_Return)
    settle(user)
    assert exploration.settings["flow"] == 9.25
    assert panel.live.frame.profile.is_outside
    click_value(user, panel, "site")
    user.choose_from_menu("NE")
    assert exploration.settings["site"] == "NE"
    click_value(user, panel, "flow")
    user.keys(Key.Key_Delete, Key.Key_Return)
    settle(user)
    assert panel.canvas.drawing.locate_pill(find_box(panel, "flow"))[1] == "missing"
    panel.grab()


def test_the_keys_move_and_lock_inputs_and_the_profiler_glides_to_a_selected_row(profiled, plant, monkeypatch):
    monkeypatch.setattr(live_profile, "_MAX_FOREGROUND_SECONDS", np.inf)
    user, panel = profiled
    exploration = user.window.explore.exploration
    panel.canvas.setFocus()
    user.keys("1", Key.Key_Return, Key.Key_Right, Key.Key_Right, Key.Key_Down, Key.Key_End, Key.Key_Space, Key.Key_Left)
    flow = find_box(panel, "flow")
    assert user.studio.view_state.current_row.cells["heat"] == 1.2
    assert exploration.fixed == {"flow": flow.axis.factor.high}
    assert panel.canvas.accessibleDescription().startswith(f"flow: {flow.axis.format(flow.axis.factor.high)}, locked.")

    user.click(panel.canvas, locate(flow, 0))
    user.click(panel.reset_button)
    assert exploration.settings["flow"] == flow.axis.factor.high
    assert abs(exploration.settings["heat"]) < 0.3
    user.click(panel.canvas, flow.lock.center().toPoint())
    assert not exploration.locked

    user.studio.select(Selection(rows=(7,)))
    assert panel.live.is_gliding
    user.wait_until(lambda: not panel.live.is_gliding)
    assert panel.live.frame.profile.setting[:2].tolist() == list(plant.row(7)[:2])


def test_settings_are_remembered_compared_recalled_and_saved_with_the_project(profiled, tmp_path):
    user, panel = profiled
    exploration, table = user.window.explore.exploration, panel.remembered.table
    exploration.set_settings({"heat": 0.0})
    user.click(panel.remember_button)
    user.click(panel.remembered.rename_button)
    user.keys("<b>cold", Key.Key_Return)
    exploration.set_settings({"heat": 1.5})
    settle(user)
    headers = [table.headerItem().text(i) for i in range(table.columnCount())]
    assert headers == ["settings", "amount", "against now", "heat"]
    name, _, change, heat = (table.topLevelItem(1).text(i) for i in range(4))
    assert (name, heat) == ("A   <b>cold", "0")
    assert float(change.replace("−", "-")) == pytest.approx(-(1.5**2), abs=0.6)
    user.click_cell(table, 1, 0)
    assert exploration.settings["heat"] == 0

    user.will_answer(tmp_path / "kept.rbf")
    user.press("save")
    user.click(panel.remembered.forget_button)
    assert not panel.remembered.isVisible()
    user.press("undo")
    assert panel.remembered.isVisible()
    user.window.storage.may_discard = lambda: True
    user.sample("xor")
    assert exploration.remembered == ()
    user.open(tmp_path / "kept.rbf")
    assert [(each.name, each.cells["heat"]) for each in exploration.remembered] == [("<b>cold", 0)]


def test_the_profiler_saves_as_a_table_and_as_a_picture(profiled, tmp_path):
    user, panel = profiled
    user.click(panel.save_button)
    user.will_answer(tmp_path / "curves.csv")
    user.choose_from_menu("Save Table As…")
    saved = pl.read_csv(tmp_path / "curves.csv", infer_schema_length=None)
    assert saved.columns == ["input", "value", "predicted amount", "low amount", "high amount", "outside the data"]
    assert saved.filter(input="site")["value"].to_list() == ["NE", "north", "south"]
    before = [box.whole for box in panel.canvas.boxes]
    for name in ("curves.png", "curves.svg"):
        user.will_answer(tmp_path / name)
        user.window.pictures.save(panel.figure)
        user.wait()
    assert QImage(tmp_path / "curves.png").width() == 2560
    drawing = (tmp_path / "curves.svg").read_text(encoding="utf-8")
    assert all(f">{text}<" in drawing for text in ("heat", "flow", "site", "amount"))
    assert [box.whole for box in panel.canvas.boxes] == before


def test_weak_inputs_wait_on_further_pages(launch, rng, tmp_path):
    x = rng.normal(size=(150, 30)).round(3)
    frame = pl.from_numpy(x, [f"x{i}" for i in range(30)]).with_columns(y=5 * x[:, 17])
    user, panel = explore_table(launch, frame, tmp_path / "wide.csv")
    seen = [box.axis.factor.name for box in panel.canvas.boxes]
    assert (seen[0], panel.next_button.text()) == ("x17", f"{30 - len(seen)} weaker inputs")
    assert min(box.plots[0].height() for box in panel.canvas.boxes) >= 200
    while panel.next_button.isVisible():
        user.click(panel.next_button)
        with lay_out_slide(panel.figure, user.studio.theme):
            assert tuple(box.factor for box in panel.canvas.boxes) == panel.live.frame.factors
        seen += [panel.live.profiler.space.factors[i].name for i in panel.live.frame.factors]
    assert sorted(seen) == sorted(frame.columns[:-1])


def test_dates_gaps_and_many_levels_are_drawn_and_dragged(launch, sales, tmp_path):
    user, panel = explore_table(launch, sales.drop("coupon"), tmp_path / "sales.csv")
    when = find_box(panel, "when")
    user.click(panel.canvas, when.plots[0].center().toPoint())
    assert panel.canvas.drawing.locate_pill(when)[1].startswith("2021-02")
    click_value(user, panel, "when")
    user.keys("2020-03-01", Key.Key_Return)
    assert user.window.explore.exploration.settings["when"] == np.datetime64("2020-03-01").astype(int)
    panel.grab()


def test_nothing_is_built_until_the_page_is_shown_and_classes_show_their_probabilities(user):
    user.window.menuBar().hovered.emit(user.window.commands["profiler"])
    assert not {"profiler", "what_matters", "empty"} & set(vars(user.window.explore))
    panel, model = open_profiler(user), user.studio.state.model
    settings = pl.DataFrame([user.window.explore.exploration.settings])
    assert panel.readout.parts[0][2] == model.predict(settings)[0] == user.window.explore.output.currentText()
    assert panel.live.frame.profile.prediction == pytest.approx(model.predict_proba(settings)[0], abs=1e-4)
    assert [entry.text for entry in panel.key.entries[:3]] == list(model.classes)
    user.pick(user.window.explore.output, model.classes[2])
    assert list(panel.canvas.drawing.responses) == [2]


def test_each_target_has_a_row_of_plots_and_the_key_hides_a_layer(launch, monkeypatch):
    monkeypatch.setitem(load_samples()["reaction"].recipe, "preset", "quick")
    user = launch("reaction")
    panel = open_profiler(user)
    assert [name for _, name, _, _ in panel.readout.parts] == list(user.studio.state.model.target.names)
    assert {len(box.plots) for box in panel.canvas.boxes} == {2}
    entry = next(box for entry, _, box in panel.key.lay_out() if entry.layer == "interactions")
    assert len(panel.live.frame.profile.curves[0].interactions)
    user.click(panel.key, entry.center().toPoint())
    assert not len(panel.live.frame.profile.curves[0].interactions)


def test_an_empty_page_offers_to_train_and_an_old_model_is_marked(launch, graded_csv):
    user = launch(str(graded_csv))
    page = user.go_to("Explore")
    user.studio.project.edit_recipe(preset="quick")
    user.click(page.empty.button)
    assert page.profiler.isVisible()
    assert not page.outdated.isVisible()
    user.studio.project.edit_recipe(units=3)
    assert page.outdated.text() == "Out of date: the settings changed."
    user.click(page.train_button)
    assert (page.outdated.isVisible(), page.profiler.live.profiler.space.model.network.units) == (False, 3)
    user.studio.edit("Ignore", lambda table: set_role(table, "heat", "target"))
    user.wait()
    assert page.empty.isVisible()
    assert page.empty.text.text().startswith("The network was trained for another target")
