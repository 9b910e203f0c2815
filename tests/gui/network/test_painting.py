import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import Qt

X, Y = pl.col("x1"), pl.col("x2")


def test_an_empty_table_is_painted_and_trained(user):
    user.press("new")
    user.stroke("brush", *[(x, 0.9) for x in np.linspace(0, 1, 15)])
    painted = len(user.frame)
    user.click(user.window.map.tools.add_class_button)
    user.stroke("brush", *[(x, 0.1) for x in np.linspace(0, 1, 15)])
    heights = dict(user.frame.group_by("class").agg(Y.mean()).rows())
    assert heights == pytest.approx({"A": 0.9, "B": 0.1}, abs=0.1)
    user.press("undo")
    assert len(user.frame) == painted > 20
    user.press("redo")
    user.train(effort=0.02)
    assert user.studio.state.model.predict([[0.5, 0.9], [0.5, 0.1]]).tolist() == ["A", "B"]


def test_a_row_is_placed_and_moved_in_a_table_of_whole_numbers(launch):
    user = launch("xor")
    user.stroke("place", (0.5, 0.25))
    assert user.frame.row(-1) == pytest.approx((0.5, 0.25, 0), abs=0.02)
    user.stroke("move", (1, 1), (0.9, 0.9), (0.75, 0.5))
    assert user.frame.row(3) == pytest.approx((0.75, 0.5, 0), abs=0.02)
    assert user.frame.row(0) == (0, 0, 0)


def test_lassoed_rows_are_relabelled_moved_and_erased(launch):
    user = launch("blobs")
    tools, before = user.window.map.tools, user.frame
    user.stroke("lasso", (0.5, -0.5), (2.5, -0.5), (2.5, 1.5), (0.5, 1.5))
    rows = list(user.studio.selection.rows)
    for margin, test in ((-0.04, set.issubset), (0.04, set.issuperset)):
        box = X.is_between(0.5 - margin, 2.5 + margin) & Y.is_between(-0.5 - margin, 1.5 + margin)
        assert test(set(before.with_row_index().filter(box)["index"]), rows)
    user.click(tools.add_class_button)
    user.click(tools.relabel_button)
    assert (user.frame["class"] == "E").arg_true().to_list() == rows
    x, y, _ = before.row(rows[0])
    user.stroke("move", (x, y), (x - 1, y))
    assert (user.frame["x1"] - before["x1"]).to_numpy() == pytest.approx(-1.0 * np.isin(np.arange(320), rows), abs=0.03)
    user.keys(Qt.Key.Key_Delete)
    assert len(user.frame) == 320 - len(rows)


def test_the_relabel_brush_and_the_eraser_touch_only_what_is_under_them(launch):
    user = launch("xor")
    user.stroke("relabel", (0, 1), (0.5, 1), (1, 1))
    assert user.frame["xor"].to_list() == [0, 0, 1, 0]
    user.stroke("erase", (1, 0))
    assert user.frame.rows() == [(0, 0, 0), (0, 1, 0), (1, 1, 0)]


def test_on_a_curve_the_height_is_the_target(launch):
    user = launch("curve")
    user.stroke("place", (3, 1))
    assert user.frame.row(-1) == pytest.approx((3, 1), abs=0.03)


def test_painting_a_surface_needs_a_value(user):
    user.pick(user.window.training.target, "year")
    user.pick(user.window.training.fields["task"].editor, "regression")
    middle = [sum(span) / 2 for span in user.window.map.plot.box.viewRange()]
    user.window.map.tools.label_box.setEditText("")
    user.stroke("place", middle)
    assert "Give the 'year' to paint with" in user.message
    user.window.map.tools.label_box.setEditText("2030")
    user.stroke("place", middle)
    assert user.frame[-1, "year"] == 2030
    assert user.frame[-1].null_count().sum_horizontal().item() == 5


def test_a_generator_takes_a_size_and_retrains(launch):
    user = launch("moons")
    field = user.window.data.generator.fields["rows"]
    user.retype(field.editor, "50")
    user.keys(Qt.Key.Key_Return)
    user.wait()
    assert (len(user.frame), user.studio.state.model.rows) == (50, 50)
    user.press("undo")
    user.press("undo")
    assert (len(user.frame), field.editor.text()) == (300, "300")


def test_a_row_keeps_the_coordinate_along_which_it_is_not_moved(user, tmp_path):
    (tmp_path / "t.csv").write_text(
        "when,y\n" + "".join(f"2024-01-{day:02} 13:30,{day % 3}.5\n" for day in range(1, 9))
    )
    user.open(tmp_path / "t.csv")
    before, (x, y) = user.frame, user.window.map.plane.get_coordinates(np.array([3]))[0]
    user.stroke("move", (x, y), (x, y + 0.5))
    assert user.frame["when"].equals(before["when"])
    assert user.frame[3, "y"] == pytest.approx(2, abs=0.05)
