import numpy as np
import pytest
from PySide6.QtCore import Qt

from rbfstudio.data.fields import format_number
from rbfstudio.evaluation import cross_validation
from rbfstudio.views import history


def step_through(user):
    """Click through the playback, and yield each step with its scene."""
    user.press("step")
    bar, player = user.window.step_bar, user.window.player
    while True:
        user.window.centralWidget().grab()
        yield user.studio.view_state.playback_frame, user.studio.view_state.scene
        if player.position == len(player.frames) - 1:
            return
        user.click(bar.buttons["caret-right"], wait=False)


def test_each_step_of_the_textbook_run_shows_its_own_numbers(launch):
    user = launch("blobs:rows=40")
    final = user.train(preset="classic", units=3, scale="none", clustering="kmeans:start=partition")
    x, bar, events = user.frame.to_numpy()[:, :2].astype(float), user.window.step_bar, []
    for moment, scene in step_through(user):
        events.append(moment.event)
        network, numbers = scene.model.network, bar.numbers.text()
        if moment.event == "place":
            assert network.centres == pytest.approx(
                np.array([x[moment.after.assignments == i].mean(axis=0) for i in range(3)])
            )
            assert any(f"({format_number(a)}, {format_number(b)})" in numbers for a, b in network.centres)
            assert len(user.window.map.plot.layers["spokes"]) == 3
        elif moment.event == "assign" and events.count("assign") > 1:
            assert (
                moment.after.assignments == np.linalg.norm(x[:, None] - network.centres, axis=2).argmin(axis=1)
            ).all()
        elif moment.event == "size":
            _, a, b = np.sort(np.linalg.norm(network.centres - network.centres[moment.unit], axis=1))
            assert numbers.endswith(
                f"√(({format_number(a)}² + {format_number(b)}²) / 2) = {format_number(np.sqrt((a * a + b * b) / 2))}"
            )
        elif moment.event == "invert":
            pseudo_inverse = user.window.views.current.matrices.phi
            design = np.c_[final.activations(x), np.ones(40)][pseudo_inverse.rows.indices]
            assert pseudo_inverse.values.T @ design == pytest.approx(np.eye(4), abs=1e-9)
    assert events[:3] == ["place", "assign", "place"]
    assert events[-8:] == ["assign", "size", "size", "size", "widths", "activate", "invert", "weigh"]
    assert scene.model.network is final.network
    assert format_number(final.network.weights[0, -1]) in bar.numbers.text()


def test_the_steps_play_pause_scrub_and_close(launch):
    user = launch("blobs:rows=40")
    user.train(preset="classic", units=3)
    bar, player, studio = user.window.step_bar, user.window.player, user.studio
    user.press("step")
    with user.qtbot.waitSignal(player.moved, timeout=60_000, check_params_cb=lambda: player.position == 2):
        user.click(bar.buttons["play"], wait=False)
    user.click(bar.buttons["play"])
    assert not player.playing
    user.click(bar.buttons["skip-forward"])
    assert (studio.view_state.playback_frame.event, studio.view_state.unit) == ("size", 0)
    user.click(bar.buttons["caret-left"])
    assert studio.view_state.playback_frame.stage == "centres"
    user.qtbot.keyClick(bar.slider, Qt.Key.Key_End)
    assert studio.view_state.scene.has_weights

    steps = user.window.steps
    user.click(steps.viewport(), steps.visualItemRect(steps.currentItem()).center())
    user.qtbot.keyClick(steps, Qt.Key.Key_Home)
    assert player.position == 0
    user.type_over(0, 0, "0.5")
    assert not bar.isVisible()
    assert studio.view_state.scene is studio.scene


@pytest.mark.parametrize(
    ("recipe", "stage", "formula", "count"),
    [
        ({"preset": "grow", "units": 4}, "centres", "gain = ‖qᵀY‖² / qᵀq = ", 4),
        ({"preset": "classic", "units": 3, "solver": "lms:rate=0.05,passes=5"}, "weights", "w ← w + 0.05·φ", 5),
        ({"preset": "auto", "effort": 0.2}, "refinement", "·m/√v (Adam)", None),
    ],
)
def test_each_unit_of_ols_and_each_pass_is_a_step(launch, recipe, stage, formula, count):
    user = launch("moons:rows=60")
    user.train(**recipe)
    formulas = [user.window.step_bar.formula.text() for moment, _ in step_through(user) if moment.stage == stage]
    assert sum(formula in text for text in formulas) == (count or len(user.studio.state.model.curve)) > 2


def test_a_users_generators_are_stepped_through_with_no_more_code(launch, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "from rbfstudio import basis, clustering\n"
        "@basis\ndef tent(r):\n    return (1 - r / 3).clip(0)\n"
        "@clustering\ndef shrink(x, k):\n"
        '    """Halves.\n\n    t = t / 2\n    """\n'
        "    t = x[:k].copy()\n    for _ in range(3):\n        t /= 2\n        yield t\n"
    )
    monkeypatch.setenv("RBFSTUDIO_PLUGINS", str(tmp_path))
    user = launch("xor")
    user.train(clustering="shrink", basis="tent")
    seen = [(scene.model.network.centres.max(), user.window.step_bar.formula.text()) for _, scene in step_through(user)]
    assert seen[:3] == [(0.5, "t = t / 2"), (0.25, "t = t / 2"), (0.125, "t = t / 2")]


def test_a_saved_run_is_trained_again_to_be_stepped_through(launch, tmp_path, monkeypatch):
    user = launch("xor")
    user.will_answer(tmp_path / "xor.rbf")
    user.press("save")
    user.open(tmp_path / "xor.rbf")
    assert not user.window.player.frames
    monkeypatch.delattr(cross_validation, "compute_full_score")  # The steps do not wait for a second score.
    user.press("step")
    assert user.window.player.position == 0


def test_a_long_run_keeps_its_first_and_last_steps_within_the_cap(launch, monkeypatch):
    monkeypatch.setattr(history, "MAX_STEPS", 30)
    user = launch("xor")
    user.train(solver="lms:passes=200")
    captions = [moment.caption for moment in user.window.player.frames if moment.stage == "weights"]
    assert len(captions) <= 30
    assert (captions[0][:7], captions[-1][:9]) == ("Pass 1:", "Pass 200:")


def test_step_plays_the_settings_as_they_are_now_and_step_back_never_trains(launch):
    user = launch("curve:rows=30")
    user.pick(user.window.training.preset, "Classic")
    assert user.studio.state.recipe.units is None
    user.press("step back")
    assert user.studio.state.outdated_reason
    user.press("step")
    assert "invert" in [moment.event for moment in user.window.player.frames]
    assert user.window.player.position == 0
