"""The views of the network follow the model's costs, and show its intervals."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPointF

from rbfstudio.project.selection import Selection
from rbfstudio.views.maps.contours import trace_boundaries, trace_contours
from rbfstudio.views.maps.responses import compute_decision_map


@pytest.fixture
def open_loans(launch, tmp_path, rng):
    """Give a function that opens a trained table, in which the chance of "bad" rises smoothly with x."""

    def open_loans(*columns):
        x, y = rng.uniform(-3, 3, (2, 400))
        risk = np.where(rng.random(400) < 1 / (1 + np.exp(-1.5 * x)), "bad", "good")
        pl.DataFrame({"x": x, "y": y, "risk": risk}).select(*columns, "risk").write_csv(tmp_path / "loans.csv")
        user = launch(str(tmp_path / "loans.csv"))
        user.train(preset="classic", units=0, tail="linear", solver="logistic")
        user.studio.project.edit_costs({"bad": 4})
        user.wait()
        return user

    return open_loans


def test_the_boundary_the_contours_and_the_errors_follow_the_costs(open_loans):
    user = open_loans("x", "y")
    model, view = user.studio.state.model, user.window.map
    section = view.plane.section
    grid = compute_decision_map(
        lambda points: model.network.outputs(section.to_inputs(points)),
        view.plane.scene,
        user.studio.state.readout,
        [(-3, 3), (-3, 3)],
        (200, 200),
    )
    (boundary,) = trace_boundaries(grid)
    assert model.predict_proba(boundary)[:, 0] == pytest.approx(0.2, abs=0.002)
    half = next(contour for contour in trace_contours(grid, view.plane) if contour.text == "50% bad")
    assert model.predict_proba(half.lines[0])[:, 0] == pytest.approx(0.5, abs=0.002)
    assert "Boundary: 20% chance of bad." in view.caption.text()

    def count_errors():
        return (user.studio.state.model.predict(user.frame) != user.frame["risk"].to_numpy()).sum()

    with_costs = count_errors()
    assert f"{with_costs} training rows wrong" in view.legend.accessibleDescription()
    user.press("undo")
    assert count_errors() < with_costs
    assert f"{count_errors()} training rows wrong" in view.legend.accessibleDescription()
    assert "Boundary" not in view.caption.text()


def test_the_inspector_says_when_the_costs_overrule_the_likelier_class(open_loans):
    user = open_loans("x", "y")
    chances = user.studio.state.model.predict_proba(user.frame)[:, 0]
    row = int(abs(chances - 0.35).argmin())
    user.studio.select(Selection(rows=(row,)))
    user.wait()
    inspector = user.window.inspector
    assert inspector.caption.text() == f"Predicts bad ({chances[row]:.0%}): good is likelier, but costs less to miss"
    assert inspector.output.currentText() == "bad"


def test_along_one_input_a_line_marks_the_threshold(open_loans):
    *curves, line = open_loans("x").window.map.plot.layers["response"]
    assert len(curves) == 2
    assert line.getData()[1] == pytest.approx([0.2, 0.2])


def test_a_curve_lies_in_the_band_of_its_interval_until_it_is_edited(launch):
    user = launch("curve")
    model, view = user.studio.state.model, user.window.map
    (band,) = view.plot.layers["interval"]
    for x, (low, high) in zip([2, 5, 8], model.predict_interval([[2], [5], [8]]), strict=True):
        heights = np.interp([-0.1, 0.1, 0.9, 1.1], [0, 1], [low, high]) + np.array([-0.1, 0, 0, 0.1]) * (high - low)
        assert [band.path().contains(QPointF(x, y)) for y in heights] == [False, True, True, False]
    user.studio.select(Selection(rows=(3,)))
    user.wait()
    shown = user.window.inspector.caption.text().partition("90% interval: ")[2].replace("−", "-").split(" to ")
    assert list(map(float, shown)) == pytest.approx(model.predict_interval(user.frame[3])[0], abs=0.001)

    user.press("interval")
    assert not view.plot.layers["interval"]
    user.press("interval")
    centre = view.plane.centres[0]
    user.hold(centre, centre + 0.3, centre + 0.5)
    user.let_go()
    assert not view.plot.layers["interval"]
    assert "interval" not in view.legend.accessibleDescription()
