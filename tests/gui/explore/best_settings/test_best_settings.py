from dataclasses import replace

import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication

import rbfstudio as rbf
from rbfstudio.data.inference.roles import infer_table, with_targets
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.records import save_project
from rbfstudio.project.state import Run, State

ENTER = Qt.Key.Key_Return


@pytest.fixture(scope="module")
def project_file(tmp_path_factory):
    """A trained project in which gain = heat + time, with 0.2 more for line B, and waste = heat² + time²."""
    heat, time = pl.col("heat"), pl.col("time")
    frame = rbf.plan({"heat": (0.0, 1.0), "time": (0.0, 1.0), "line": ["A", "B"]}, runs=30).with_columns(
        gain=heat + time + 0.2 * (pl.col("line") == "B"), waste=heat**2 + time**2
    )
    table = with_targets(infer_table(frame, "gains"), ["gain", "waste"])
    run = Run(rbf.train(table), None, Recipe(), 0, 0)
    path = tmp_path_factory.mktemp("best") / "gains.rbf"
    save_project(path, replace(State(table, Recipe()), run=run), [run])
    return path


@pytest.fixture
def user(launch, project_file):
    return launch(str(project_file))


@pytest.fixture
def panel(user):
    return user.go_to("Explore").best_settings


def get_settings(user):
    return user.window.explore.exploration.settings


def constrain(user, panel, text):
    user.retype(panel.form.constraints.lines[-1].box, text)
    user.keys(ENTER)
    user.wait()


def choose(user, button, *texts):
    """Open a button's menu, and follow these entries with the keyboard."""

    def follow():
        if not QApplication.activePopupWidget():
            QTimer.singleShot(5, button, follow)
            return
        for text in texts:
            menu = QApplication.activePopupWidget()
            menu.setActiveAction(next(action for action in menu.actions() if action.text() == text))
            if QApplication.activePopupWidget() is menu:
                user.qtbot.keyClick(menu, ENTER)

    QTimer.singleShot(0, button, follow)
    user.click(button, wait=False)
    user.wait_until(lambda: not QApplication.activePopupWidget())
    user.window.activateWindow()
    user.wait()


def test_two_clicks_maximise_the_target_and_move_the_profiler(user):
    panel = user.go_to("Explore").best_settings
    user.click(panel.search.button)
    settings = get_settings(user)
    assert settings["line"] == "B"
    assert settings["heat"] + settings["time"] > 1.9
    assert panel.list.answer.headline.startswith("gain 2.")
    assert not user.studio.project.is_unsaved


def test_a_typed_constraint_holds_and_each_answer_can_be_chosen_remembered_and_saved(user, panel, tmp_path):
    constrain(user, panel, "waste <= 0.5")
    best = get_settings(user)
    assert [best["heat"], best["time"]] == pytest.approx([0.5, 0.5], abs=0.03)
    assert [each.name for each in panel.list.answer.predictions] == ["gain", "waste"]
    assert all(" to " in each.interval for each in panel.list.answer.predictions)

    user.click(panel.list.cards[1])
    assert best != get_settings(user) == panel.list.answers.answers[1].cells
    user.click(panel.list.remember_button)
    assert user.studio.state.remembered[0].cells == get_settings(user)
    assert not panel.outdated.isVisible()

    user.will_answer(tmp_path / "answers.csv")
    user.click(panel.list.save_button)
    saved = pl.read_csv(tmp_path / "answers.csv")
    assert len(saved) == len(panel.list.cards)
    assert saved["heat"][0] == pytest.approx(best["heat"])
    assert saved["waste"].max() < 0.501


def test_a_constraint_on_a_sum_and_a_choice_of_levels_are_built_by_pointing(user, panel):
    line = panel.form.constraints.lines[0]
    choose(user, line.menu_button, "heat", "At Most")
    choose(user, line.menu_button, "+ time")
    user.keys("0.6")
    user.click(panel.form.ranges.button)
    choose(user, panel.form.ranges.editors["line"], "B")
    user.click(panel.search.button)
    assert user.studio.state.goal.constraints == ("heat + time <= 0.6",)
    settings = get_settings(user)
    assert (settings["heat"] + settings["time"], settings["line"]) == (pytest.approx(0.6, abs=0.005), "A")


def test_a_match_keeps_to_the_locks_and_the_ranges(user, panel):
    exploration = user.window.explore.exploration
    exploration.set_settings({"heat": 0.25, "line": "A"})
    for name in ("heat", "line"):
        exploration.set_locked(name, True)
    user.pick(panel.form.first.kind, "Match")
    user.retype(panel.form.first.value, "1")
    user.click(panel.search.button)
    assert panel.form.remark.text() == "Locked in the profiler: heat = 0.25, line = A"
    assert get_settings(user) == {"heat": 0.25, "time": pytest.approx(0.75, abs=0.01), "line": "A"}

    user.click(panel.form.ranges.button)
    user.retype(panel.form.ranges.editors["time"].high, "0.5")
    user.click(panel.search.button)
    assert get_settings(user)["time"] == pytest.approx(0.5)
    assert "exact match" in panel.list.warning.text()
    exploration.set_locked("heat", False)
    assert panel.outdated.text() == "The locks changed since this search."


def test_it_says_how_near_it_can_get_and_leaves_the_data_only_if_told(user, panel):
    user.click(panel.form.ranges.button)
    user.retype(panel.form.ranges.editors["heat"].high, "2")
    constrain(user, panel, "gain >= 2.4")
    assert panel.list.title.text() == "The nearest settings"
    assert "The nearest has gain = 2.2" in panel.list.warning.text()
    user.click(panel.inside, at=panel.inside.rect().adjusted(5, 5, 0, 0).topLeft())
    assert panel.outdated.text() == "The goal changed since this search."
    user.click(panel.search.button)
    assert get_settings(user)["heat"] > 1.1
    assert panel.list.answer.is_outside


def test_a_faulty_constraint_is_explained_under_its_box(user, panel):
    for text, expected in {
        "wastee <= 1": "'waste'",
        "waste": "needs a comparison",
        "__import__('os') > 1": "Cannot read",
        "line = A": "Choose its levels under Ranges",
    }.items():
        constrain(user, panel, text)
        line = panel.form.constraints.lines[0]
        assert line.error.isVisible()
        assert expected in line.error.text()
        assert (panel.list.answers, user.message) == (None, "")
        user.click(line.remove_button)
        assert (panel.form.error, user.studio.state.goal.constraints) == ("", ())
    user.press("undo")
    assert expected in panel.form.error


def test_a_point_of_a_trade_off_moves_the_profiler(user, panel):
    user.click(panel.form.add_button)
    user.click(panel.search.button)
    chart = panel.list.chart
    assert {chart.chart.x, chart.chart.y} == {"gain", "waste"}
    order = chart.points[:, 0].argsort()
    assert len(order) > 5
    point = chart.plot.getViewBox().mapViewToScene(QPointF(*chart.points[order[-2]]))
    user.click(chart.plot.viewport(), chart.plot.mapFromScene(point))
    assert get_settings(user) == panel.list.answers.answers[order[-2]].cells
    user.keys(Qt.Key.Key_Left)
    assert get_settings(user) == panel.list.cards[0].answer.cells == panel.list.answers.answers[order[-3]].cells


def test_stop_ends_a_search_and_a_new_network_drops_the_answers(user, panel):
    user.click(panel.search.button)
    answers = panel.list.answers
    panel.run()
    assert panel.search.button.text() == "Stop"
    user.window.commands["stop"].trigger()
    assert (panel.search.button.text(), panel.list.answers) == ("Find the Best Settings", answers)
    user.train(preset="quick")
    assert not panel.list.isVisible()


def test_the_menu_maximises_the_probability_of_a_class(launch, cheap_samples):
    user = launch("penguins")
    user.go_to("Explore").exploration.set_output(2)
    user.go_to("Build")
    user.press("best settings")
    answer = user.window.explore.best_settings.list.answer
    assert [each.name for each in answer.predictions] == ["P(Gentoo)"]
    row = pl.DataFrame([answer.cells])
    assert user.studio.state.model.predict_proba(row)[0, 2] > 0.95
