"""A network of several groups in the window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from rbfstudio.project.selection import Selection

ON_RAMPS, ON_FLOW = 3, 53


@pytest.fixture
def open_grouped(launch, train_grouped, tmp_path):
    def open_grouped(frame, target):
        frame.write_csv(tmp_path / "table.csv")
        user = launch("xor")
        user.open(tmp_path / "table.csv")
        user.train(preset="classic", units=3)
        user.studio.project.add_run(replace(user.studio.state.run, model=train_grouped(frame, target, derive=True)))
        user.wait()
        assert user.studio.view_state.scene.model is user.studio.state.model
        return user

    return open_grouped


def select(user, unit):
    user.studio.select(Selection(unit=unit))
    user.wait()
    return user.window.map.plane.centres[unit]


@pytest.mark.parametrize("target", ["amount", "grade"])
def test_units_are_dragged_resized_added_and_deleted(open_grouped, plant, graded, target):
    user = open_grouped(plant if target == "amount" else graded, target)
    before = user.studio.state.model
    user.hold(select(user, ON_RAMPS), (0.2, 0.3), (1.5, -1.2))
    user.let_go()
    assert user.window.map.plane.centres[ON_RAMPS] == pytest.approx([1.5, -1.2], abs=0.03)

    x, y = select(user, ON_FLOW)
    width = user.studio.view_state.scene.units.compute_extents(ON_FLOW)[0]
    user.hold((x + width, y + 1.7), (x + 1.5 * width, y + 1.7))
    user.let_go()
    assert user.studio.view_state.scene.units.compute_extents(ON_FLOW)[0] == pytest.approx(1.5 * width, rel=0.03)

    user.double_click(user.window.map.plot.viewport(), user.on_map(-1.95, 1.95))
    unit, network = user.studio.selection.unit, user.studio.state.model.network
    assert network.units == before.network.units + 1
    assert user.window.map.plane.centres[unit] == pytest.approx([-1.95, 1.95], abs=0.03)
    assert network.weights[unit].any()
    user.qtbot.keyClick(user.window.map.plot, Qt.Key.Key_Delete)
    user.wait()

    after = user.studio.state.model
    assert list(map(len, after.network.hidden.groups)) == list(map(len, before.network.hidden.groups))
    assert after.network.link is before.network.link
    if target == "amount":
        errors = [np.std(model.predict(plant) - plant["amount"].to_numpy()) for model in (before, after)]
        assert errors[1] < 1.2 * errors[0]
    else:
        assert (after.predict(graded) == before.predict(graded)).mean() > 0.95
    assert not user.message


def test_every_view_draws_derived_inputs_with_or_without_the_table(open_grouped, sales, tmp_path):
    user = open_grouped(sales, "sold")
    user.studio.state.model.save(tmp_path / "m.rbf")
    axes = user.window.map.axes
    for name in ("shop", "coupon", "a projection", "price"):
        user.pick(axes.choices[1], name)
        for selection in (Selection(unit=ON_RAMPS), Selection(unit=ON_FLOW + 3), Selection(rows=(4,))):
            user.studio.select(selection)
            user.wait()
            user.window.grab()
    assert "exp(Σ)" in user.window.inspector.lines[0].name
    for name in user.window.views.names:
        assert not user.turn_to(name).grab().isNull()

    user.studio.project.record_save(tmp_path / "p.rbf", user.studio.project.to_document(), "")
    user.open(tmp_path / "m.rbf")
    user.window.grab()
    assert not len(user.frame)
    low, high = user.window.map.plane.compute_limits()[user.window.map.plane.axes.index(1)]
    assert -20 < low < high < 30
    assert not user.message
