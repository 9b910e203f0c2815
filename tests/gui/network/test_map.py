from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QImage, QPainter

from rbfstudio.gui.network.live_map import LiveMap
from rbfstudio.gui.network.plotting.surface import SCALE_COLOURS
from rbfstudio.project.selection import Selection


@pytest.fixture
def costs(launch, tmp_path, rng):
    """Open a trained table in which smoking matters most, and more with a high bmi."""
    age, bmi, noise = rng.uniform([20, 18, 0], [60, 42, 1], (300, 3)).round(1).T
    smokes = np.arange(300) % 3 == 0
    table = {"noise": noise, "age": age, "bmi": bmi, "smoker": np.where(smokes, "yes", "no")}
    pl.DataFrame(table | {"cost": 200 * age + smokes * 1000 * bmi}).write_csv(tmp_path / "costs.csv")
    user = launch(str(tmp_path / "costs.csv"))
    user.train(preset="quick", units=20)
    return user


def get_colour(widget, at):
    return np.array(widget.grab().toImage().pixelColor(at).getRgb()[:3])


def find_entry(legend, **wanted):
    return next((entry, box) for entry, box in legend.boxes if all(getattr(entry, k) == v for k, v in wanted.items()))


def click_key(user, layer):
    legend = user.window.map.legend
    user.click(legend, find_entry(legend, layer=layer)[1].center().toPoint())


def to_pixel(plot, point):
    return plot.mapFromScene(plot.box.mapViewToScene(QPointF(*point)))


def list_labels(plot):
    return [text for _, text, _ in plot.labels.lay_out()]


def list_ticks(plot, side):
    """Return the rectangle and the text of each tick label that an axis draws."""
    image = QImage(1, 1, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        return [(box, text) for box, _, text in plot.getAxis(side).generateDrawSpecs(painter)[2]]


def test_the_surface_the_rows_and_the_key_have_the_same_colours(launch, tmp_path):
    x, y = np.mgrid[:5, :5].reshape(2, -1) / 2
    pl.DataFrame({"x": x, "y": y, "z": 10 * x + y}).write_csv(tmp_path / "ramp.csv")
    user = launch(str(tmp_path / "ramp.csv"))
    user.train(preset="classic", units=0, tail="linear")
    user.press("contours")
    view, points = user.window.map, [(0.5, 1.5), (1, 0.5), (1.5, 1)]
    for colours in ("light", "dark"):
        user.press(colours)
        bar, image = find_entry(view.legend, is_scale=True)[1], view.legend.grab().toImage()
        line = [image.pixelColor(x, int(bar.center().y())).getRgb()[:3] for x in range(int(bar.x()), int(bar.right()))]
        key = np.array([colour for colour in line if list(colour) in SCALE_COLOURS.tolist()])
        expected = [key[round((10 * x + y) / 22 * (len(key) - 1))] for x, y in points]
        on_rows = [get_colour(view.plot.viewport(), user.on_map(*point)) for point in points]
        user.press("rows")
        on_surface = [get_colour(view.plot.viewport(), user.on_map(*point)) for point in points]
        user.press("rows")
        # A pixel may fall on the next of the scale's steps, and the key has fewer pixels than it has steps.
        np.testing.assert_allclose(on_surface, on_rows, atol=4)
        np.testing.assert_allclose(on_surface, expected, atol=6)
    assert [entry.text for entry, _ in view.legend.boxes[:3]] == ["z", "0", "22"]


def test_a_sure_region_has_the_shade_that_its_key_shows(user):
    view, sample = user.window.map, (36, 20.8)
    user.press("rows")
    box = find_entry(view.legend, class_index=0)[1]
    swatch = get_colour(view.legend, QPointF(box.left() + 1, box.center().y() - 5).toPoint())
    np.testing.assert_allclose(get_colour(view.plot.viewport(), user.on_map(*sample)), swatch, atol=3)
    assert {"70%", "90%"} <= set(list_labels(view.plot))


def test_a_contour_lies_where_the_model_predicts_its_label(costs):
    model, panel = costs.studio.state.model, costs.window.map.picture.panels[1]
    labels = panel.plot.labels.groups["contours"]
    assert len(labels) >= 3
    for label in labels:
        level = float(label.text.replace(",", ""))
        rows = pl.DataFrame(label.places, ["age", "bmi"]).with_columns(
            noise=panel.plane.row.cells["noise"], smoker=pl.lit("yes")
        )
        assert level % 1000 == 0
        assert model.network.outputs(model.encoder.encode(model.encoder.read(rows))) == pytest.approx(level, rel=1e-3)
    boxes = [box for *_, box in panel.plot.labels.lay_out()]
    assert all(panel.plot.box.rect().contains(box) for box in boxes)
    assert not any(box.intersects(other) for i, box in enumerate(boxes) for other in boxes[:i])


def test_contours_do_not_pile_up_between_two_levels(costs):
    view = costs.window.map
    costs.pick(view.axes.choices[1], "smoker")
    _, *contours = view.plot.layers["response"]
    heights = np.concatenate([item.getData()[1] for item in contours])
    assert np.mean(abs(heights - 0.5) < 0.02) < 0.1


def test_a_dominant_category_splits_the_map(costs):
    view = costs.window.map
    left, right = view.picture.panels
    assert [field.name for field in view.plane.fields] == ["age", "bmi"]
    assert [left.heading.text(), right.heading.text()] == ["smoker = no", "smoker = yes"]
    assert [len(panel.plot.layers["rows"][0].data) for panel in (left, right)] == [200, 100]
    assert left.plot.spans == right.plot.spans

    costs.press("centres")
    costs.click(right.plot.viewport(), to_pixel(right.plot, costs.frame.select("age", "bmi").row(3)))
    assert costs.studio.selection.row == 3
    assert [left.heading.text(), right.heading.text()] == ["smoker = no", "smoker = yes"]
    costs.press("split")
    assert not right.isVisible()
    assert view.caption.text().startswith("Held at row 4: smoker = yes, noise = ")
    opacities = [brush.color().alpha() for brush in left.plot.layers["rows"][0].data["brush"]]
    assert opacities.count(255) == 100
    assert view.caption.text().endswith("Distant rows fade.")


def test_a_third_level_is_left_out_until_one_of_its_rows_is_selected(launch, tmp_path, rng):
    x, y = rng.normal(size=(2, 120))
    sites = np.repeat([0, 1, 2], [50, 40, 30])
    table = {"x": x, "y": y, "site": np.array(list("abc"))[sites], "z": x + y + 20 * sites}
    pl.DataFrame(table).write_csv(tmp_path / "sites.csv")
    user = launch(str(tmp_path / "sites.csv"))
    user.train(preset="classic", units=0, tail="linear")
    view = user.window.map

    def list_panels():
        return [(panel.heading.text(), len(panel.plot.layers["rows"][0].data)) for panel in view.picture.panels]

    assert list_panels() == [("site = a", 50), ("site = b", 40)]
    assert find_entry(view.legend, layer="rows")[0].text == "90 of 120 rows"
    user.click_cell(user.window.data.cells, 110, 0)
    assert list_panels() == [("site = a", 50), ("site = c", 30)]


def test_a_centre_is_dragged_in_the_second_map_and_painting_joins_the_two(costs):
    right, left_button = costs.window.map.picture.panels[1], Qt.MouseButton.LeftButton
    unit, viewport = int(np.flatnonzero(np.isfinite(right.centres[:, 0]))[0]), right.plot.viewport()
    costs.point_at(viewport, to_pixel(right.plot, right.centres[unit]))
    assert viewport.toolTip().startswith("Drag to move unit φ")
    costs.qtbot.mousePress(viewport, left_button, pos=to_pixel(right.plot, right.centres[unit]))
    costs.qtbot.mouseMove(viewport, to_pixel(right.plot, (25, 40)))
    costs.wait()
    costs.qtbot.mouseRelease(viewport, left_button, pos=to_pixel(right.plot, (25, 40)))
    costs.wait()
    assert costs.window.map.plane.centres[unit] == pytest.approx([25, 40], abs=0.3)
    costs.window.map.tools.actions["brush"].trigger()
    assert not right.isVisible()


def test_the_slice_follows_the_current_row(user):
    view_state, view, model = user.studio.view_state, user.window.map, user.studio.state.model

    def get_held(name):
        x = view.picture.panels[0].plane.section.to_inputs(np.array([[40.0, 18]]))
        return model.encoder.decode(x)[0, [field.name for field in model.encoder.fields].index(name)]

    assert get_held("body mass (g)") == pytest.approx(user.frame["body mass (g)"].median())
    assert view_state.current_row.cells["island"] == "Biscoe"
    user.click_cell(user.window.data.cells, 200, 0)
    assert get_held("body mass (g)") == pytest.approx(user.frame["body mass (g)"][200])
    changes = []
    view_state.current_row_changed.connect(lambda: changes.append(view_state.current_row.source))
    user.studio.select(Selection(unit=0))
    assert view.caption.text().startswith("Held at row 201: ")

    view_state.set_current_row({"island": "Dream"})
    user.train(preset="classic")
    assert view.caption.text().startswith("Held at your values: ")
    assert (get_held("island"), view_state.current_row.cells["island"]) == (1, "Dream")
    assert get_held("body mass (g)") == pytest.approx(user.frame["body mass (g)"][200])
    view_state.set_current_row(None)
    user.wait()
    assert view.caption.text().startswith("Held at a typical row: ")
    assert changes == ["user", "typical"]


def test_the_caption_and_the_key_are_never_cut_off(user):
    view = LiveMap(user.studio, is_compact=False)
    user.qtbot.addWidget(view)
    view.show()
    texts = set()
    for width in (260, 500, 1400):
        view.resize(width, 500)
        user.wait_until(lambda: not view.busy)
        caption, legend = view.caption, view.legend
        needed = caption.fontMetrics().boundingRect(QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap, caption.text())
        assert caption.rect().contains(needed)
        assert all(legend.rect().toRectF().contains(box) for _, box in legend.boxes)
        texts.add(caption.text())
    assert len(texts) > 1
    assert "other input" not in caption.text()


def test_the_plot_stays_still_during_a_drag_that_lengthens_the_key(launch, tmp_path, rng):
    x, y = rng.normal([[0] * 20 + [4] * 20], 0.3, (2, 40))
    names = np.repeat(["the first of two classes", "the second of two classes"], 20)
    pl.DataFrame({"x": x, "y": y, "class": names}).write_csv(tmp_path / "long.csv")
    user = launch(str(tmp_path / "long.csv"))
    user.train(preset="classic", units=1, tail="bias")
    view = user.window.map
    user.window.views.setFixedWidth(740)
    user.wait()
    user.hold(view.plane.centres[0], (1, 1), (0, 0))
    user.let_go()
    before = view.plot.mapTo(view, view.plot.rect().topLeft()), view.plot.size()
    user.hold(view.plane.centres[0], (1, 1), (2, 2))
    assert len(user.studio.view_state.scene.wrong_rows)
    assert (view.plot.mapTo(view, view.plot.rect().topLeft()), view.plot.size()) == before
    user.let_go()
    assert view.plot.height() < before[1].height()


def test_layers_are_hidden_from_the_key_and_the_menu(launch):
    user = launch("xor")
    plot = user.window.map.plot
    assert {"φ₁", "φ₂", "φ₃", "φ₄"} <= set(list_labels(plot))
    for layer in ("widths", "rows", "centres"):
        assert plot.layers[layer]
        click_key(user, layer)
        assert not plot.layers[layer]
        assert not user.window.commands[layer].isChecked()
    assert "φ₁" not in list_labels(plot)
    user.click(plot.viewport(), user.on_map(0, 0))
    assert user.studio.selection == Selection()
    for layer in ("widths", "rows", "centres"):
        user.press(layer)
        assert plot.layers[layer]


def test_hundreds_of_units_are_hidden_at_first_and_errors_are_of_training_rows(launch):
    user = launch("moons:noise=0.5,rows=600")
    model, view = user.train(preset="quick", units=200), user.window.map
    assert not any(view.plot.layers[layer] for layer in ("centres", "widths", "errors"))
    wrong = (model.predict(user.frame) != user.frame["class"].to_numpy()).sum()
    assert find_entry(view.legend, layer="errors")[0].text == f"{wrong} training rows wrong"
    user.studio.select(Selection(unit=7))
    assert [text for text in list_labels(view.plot) if "φ" in text] == ["φ₈"]
    click_key(user, "centres")
    assert len(view.plot.layers["centres"][0].data) == 200


@pytest.mark.parametrize(("action", "axes"), [("none", "cd"), ("choose", "ad"), ("paint", "ab")])
def test_the_first_network_chooses_the_axes_unless_the_user_has(launch, tmp_path, rng, action, axes):
    a, b, c, d = rng.normal(size=(4, 400))
    # A network with no units is linear, so it cannot see what the table's best pair does.
    pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "y": 4 * a * b + c + d}).write_csv(tmp_path / "pairs.csv")
    user = launch(str(tmp_path / "pairs.csv"))
    view = user.window.map
    assert [field.name for field in view.plane.fields] == ["a", "b"]
    if action == "choose":
        user.pick(view.axes.choices[1], "d")
    elif action == "paint":
        user.click(view.tools.toolbar.widgetForAction(view.tools.actions["brush"]))
    user.train(preset="classic", units=0, tail="linear")
    assert [field.name for field in view.plane.fields] == list(axes)
    assert [choice.currentText() for choice in view.axes.choices] == list(axes)


def test_ticks_keep_a_time_of_day_and_a_long_level(launch, tmp_path, rng):
    times = [datetime(2024, 3, 1, 6) + timedelta(minutes=13 * i) for i in range(60)]
    levels = ["northern warehouse A", "northern warehouse B"]
    pl.DataFrame({"when": times, "site": levels * 30, "y": rng.normal(size=60)}).write_csv(tmp_path / "times.csv")
    plot = launch(str(tmp_path / "times.csv")).window.map.plot
    assert [text for _, text in list_ticks(plot, "left")] == levels
    ticks = list_ticks(plot, "bottom")
    assert "2024-03-01 12:00" in [text for _, text in ticks]
    assert not any(box.intersects(other) for (box, _), (other, _) in pairwise(ticks))


def test_26_classes_are_all_in_the_key_and_their_regions_are_named(launch, tmp_path, rng):
    classes = np.arange(520) % 26
    x, y = np.array(divmod(classes, 5)) + rng.normal(0, 0.1, (2, 520))
    letters = [chr(ord("A") + i) for i in classes]
    pl.DataFrame({"x": x, "y": y, "letter": letters}).write_csv(tmp_path / "letters.csv")
    user = launch(str(tmp_path / "letters.csv"))
    user.train(preset="pnn")
    assert [entry.text for entry, _ in user.window.map.legend.boxes[:26]] == letters[:26]
    assert set(list_labels(user.window.map.plot)) >= set(letters)


def test_a_hidden_map_draws_nothing_and_catches_up(user):
    view = LiveMap(user.studio)
    user.qtbot.addWidget(view)
    user.train(preset="classic")
    user.click_cell(user.window.data.cells, 5, 0)
    assert not view.busy
    assert not any(view.plot.layers.values())
    view.show()
    user.wait_until(lambda: not view.busy)
    assert view.plot.layers["response"]
    assert view.caption.text().startswith("Held at row 6")
    view.hide()
    user.sample("xor")
    assert view.panels[0].plane is None
