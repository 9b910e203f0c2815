"""An unreliable prediction gets the same warning from `predict` and from `annotate`."""

import re

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.errors import collecting_warnings
from rbfstudio.views.maps.plane import Plane
from rbfstudio.views.scene import build_scene


@pytest.fixture
def mixes(rng):
    cement = np.r_[100, 540, rng.uniform(100, 540, 198)].round()
    slag = np.maximum(0, 400 - cement + rng.normal(0, 20, 200)).round()
    frame = {"cement": cement, "water": rng.uniform(120, 240, 200), "slag": slag, "kind": rng.choice(["a", "b"], 200)}
    return pl.DataFrame(frame).with_columns(y=pl.col("cement") / 10 + 0.5)


def collect_row_warnings(model, rows):
    """Return each row's warning from `annotate`, after checking that `predict` gives the same warnings."""
    with collecting_warnings() as annotating:
        annotated = model.annotate(rows)
    with collecting_warnings() as predicting:
        model.predict(rows)
    assert predicting == annotating
    texts = annotated["warning"].to_list()
    for warning in predicting:
        if match := re.fullmatch(r"Rows? ([\d, and]+): (.*)\.", warning):
            assert [str(i) for i, text in enumerate(texts, 1) if match[2] in (text or "")] == re.findall(
                r"\d+", match[1]
            )
    return texts


def test_each_reason_is_named(mixes, tmp_path):
    rbf.train(mixes, preset="classic", tail="linear").save(tmp_path / "m.rbf")
    model = rbf.load(tmp_path / "m.rbf")
    rows = {
        "cement": [300, 560, 700, 300, None, None, 300, 9000],
        "water": [180, 180, 180, 180, None, None, 180, 180],
        "slag": [100, 0, 0, -5, None, None, 100, 100],
        "kind": ["a", "a", "a", "a", None, "zinc", "?", "a"],
    }
    inside, near, far, negative, empty, unusable, missing, extreme = collect_row_warnings(model, rows)
    assert (inside, near, missing) == (None, None, None)
    assert far == (
        "cement is outside its training range of 100 to 540; "
        "the prediction is outside the training range of y, 10.5 to 54.5"
    )
    assert negative.startswith("slag is outside its training range of 0 to")
    assert empty.startswith("no usable input")
    assert unusable == f"{empty}; unseen kind"
    assert "far from every centre" in extreme
    assert "warning" not in model.annotate(mixes).columns


def test_a_row_that_is_far_only_in_all_its_inputs_together(rng):
    x = rng.standard_t(5, (300, 1)) + rng.normal(0, 0.01, (300, 6))
    model = rbf.train(x, x[:, 0] > 0, preset="classic", clustering="all", units=300, solver="ridge")
    assert collect_row_warnings(model, [[0] * 6, [x.min(), x.max()] * 3]) == [None, "far from every centre"]


def test_a_cell_that_cannot_be_read(mixes):
    rows = mixes[:2].with_columns(water=pl.Series(["180", "18O"]))
    assert collect_row_warnings(rbf.train(mixes, preset="classic"), rows) == [None, "unreadable water"]


def test_a_level_that_the_model_dropped(rng):
    towns = [f"common{i}" for i in range(200)] * 3 + ["hamlet"]
    model = rbf.train({"town": towns, "x": rng.random(601), "y": rng.random(601)}, target="y", units=0)
    assert collect_row_warnings(model, {"town": ["common1", "hamlet"], "x": [0.5, 0.5]}) == [
        None,
        "unseen town (or too rare to learn)",
    ]


def test_the_map_holds_the_other_inputs_at_possible_values(mixes):
    table = rbf.open_table(mixes)
    model = rbf.train(table, preset="classic")
    x = Plane.from_scene(build_scene(table, "regression", model), (0, 1)).section.to_inputs(
        np.array([[50.0, 100], [600, 300]])
    )
    np.testing.assert_allclose(model.encoder.decode(x)[:, :2], [[50, 100], [600, 300]])
    assert model.encoder.decode(x)[:, 2] == pytest.approx([mixes["slag"].quantile(0.5, "lower")] * 2)
    assert np.sort(x[:, 3:]).tolist() == [[0, 1], [0, 1]]
