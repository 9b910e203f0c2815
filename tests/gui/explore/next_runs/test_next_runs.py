import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from rbfstudio.data.generators import run_reaction
from rbfstudio.project.experiment.planning import FactorSpec, build_plan
from rbfstudio.project.lessons import load_lessons

FACTORS = [
    FactorSpec("heat", "number", "50", "90"),
    FactorSpec("time", "whole", "10", "60"),
    FactorSpec("catalyst", "levels", levels="A, B, C"),
]
ENTER, TAB, CTRL = Qt.Key.Key_Return, Qt.Key.Key_Tab, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def user(launch):
    return launch("xor")


def fill_plan_form(user, responses="yield, impurity"):
    user.press("new experiment")
    form = user.window.explore.next_runs.plan_form
    user.keys("heat", TAB, TAB, "50", TAB, "90", TAB, "time", TAB, "W", TAB, "10", TAB, "60", TAB)
    user.keys("catalyst", TAB, "L", TAB, "A, B, C")
    user.retype(form.responses, responses)
    return form


@pytest.fixture
def view(user):
    """Open a plan of the made-up reaction, and give the view of its runs."""
    user.press("new experiment")
    user.window.explore.next_runs.plan_form.planned.emit(build_plan(FACTORS, ["yield", "impurity"]))
    user.wait()
    return user.window.explore.next_runs.experiment


def type_result(user, text):
    user.keys(text[0], text[1:], ENTER)
    user.wait()


def paste_results(user, first_row=0):
    results = run_reaction(user.frame[first_row:]).select("yield", "impurity")
    QApplication.clipboard().setText(results.write_csv(separator="\t", include_header=False))
    user.keys("v", modifier=CTRL)
    user.wait()


def read_cell(view, row, column):
    return view.runs.model().index(row, column).data()


def test_a_plan_becomes_the_projects_table_with_its_results_awaited(user):
    user.click(fill_plan_form(user).make_button)
    view, table = user.window.explore.next_runs.experiment, user.studio.state.table
    assert (table.names("input"), table.names("target")) == (["heat", "time", "catalyst"], ["yield", "impurity"])
    assert (len(table), table.frame["heat"].min(), table.frame["heat"].max()) == (15, 50, 90)
    assert view.isVisible()
    assert user.studio.project.is_unsaved
    assert read_cell(view, 0, 3) == "awaited"
    assert view.progress.chart.heading == "A plan of 15 runs"


def test_a_plan_asks_before_it_replaces_unsaved_work_and_says_what_it_lacks(user):
    user.type_over(0, 0, "40")
    form = fill_plan_form(user, responses=",")
    user.click(form.make_button)
    assert form.error.text().startswith("Name at least one response")
    assert len(form.chart.chart.series) == 3
    user.retype(form.responses, "yield")
    user.will_answer(QMessageBox.StandardButton.Cancel)
    user.click(form.make_button)
    assert user.frame[0, 0] == 40
    assert form.isVisible()


def test_a_round_of_an_experiment_with_a_failed_run(user, view):
    paste_results(user)
    user.retype(view.form.constraints.lines[0].box, "impurity <= 2")
    user.click(view.search.button)
    first_best = user.frame.filter(pl.col("impurity") <= 2)["yield"].max()
    assert user.frame["yield"][view.history.best_row] == first_best
    assert view.runs.model().headerData(view.history.best_row, Qt.Orientation.Vertical).startswith("★")

    settings = view.suggested.suggestions.settings
    user.click(view.suggested.add_button)
    assert user.frame[15:].select(settings.columns).equals(settings)
    assert (view.history.pending, view.suggested.isVisible()) == ({15, 16, 17}, False)
    user.press("undo")
    assert len(user.frame) == 15
    user.press("redo")

    user.click_cell(view.runs, 15, 3)
    type_result(user, "failed")
    for text in ("99", "1.5"):  # The cursor moves on by itself.
        type_result(user, text)
    assert user.frame[16].select("yield", "impurity").row(0) == (99, 1.5)
    assert (view.history.failed, view.history.pending, read_cell(view, 15, 4)) == ({15}, {17}, "failed")
    assert view.progress.chart.series[0].points[-2:, 1].tolist() == [99, 99]

    user.click(view.search.button)
    later = view.suggested.suggestions.settings
    assert len(later) == 3
    assert later.join(settings, on=settings.columns).is_empty()


def test_whole_numbers_typed_as_results_train_a_regression_without_the_awaited_rows(user, view):
    type_result(user, "lots")
    assert "'lots' is not a number" in user.message
    for text in (str(number) for row in range(8) for number in (row % 2, row)):
        # No event is processed between the keys, as when they are typed faster than the window paints.
        user.qtbot.keyClick(QApplication.focusWidget(), text)
        user.qtbot.keyClick(QApplication.focusWidget(), ENTER)
    assert user.frame["impurity"][:8].to_list() == list(range(8))
    user.wait()
    user.studio.project.edit_recipe(preset="quick")
    user.click(view.model_button)
    assert user.studio.state.model.target.task == "regression"
    assert user.studio.state.build_dataset().rows.tolist() == list(range(8))
    assert user.window.explore.best_settings.isVisible()


def test_the_goal_and_the_ranges_survive_saving_and_guide_the_runs(user, view, tmp_path):
    paste_results(user)
    user.pick(view.form.first.kind, "Learn the most")
    user.retype(view.form.ranges.editors["heat"].low, "85")
    user.retype(view.form.ranges.editors["heat"].high, "95")
    user.will_answer(tmp_path / "reaction.rbf")
    user.press("save")
    goal = user.studio.state.goal
    user.sample("xor")
    user.go_to("Build")
    user.open(tmp_path / "reaction.rbf")
    assert user.studio.state.goal == goal
    assert view.isVisible()
    user.press("suggest runs")
    suggestions = view.suggested.suggestions
    assert suggestions.settings["heat"].is_between(85, 95).all()
    assert suggestions.reasons[0].startswith("Teaches the most")
    assert view.form.first.kind.currentText() == "Learn the most"


def test_an_edit_drops_the_suggestions_and_a_dot_leads_to_its_run(user, view):
    paste_results(user)
    user.click(view.search.button)
    chart = view.progress
    point = chart.plot.getViewBox().mapViewToScene(QPointF(7, user.frame["yield"][6]))
    user.click(chart.plot.viewport(), chart.plot.mapFromScene(point))
    assert view.runs.currentIndex().row() == 6
    user.press("fail runs")
    assert (view.history.failed, user.frame["yield"][6], view.suggested.isVisible()) == ({6}, None, False)


def test_the_lesson_goes_from_plan_to_optimum_and_shows_only_what_it_speaks_of(user):
    lesson, page = user.window.lesson, user.window.explore
    user.press("lesson experiment")
    view, best_yields = page.next_runs.experiment, []
    for index, lesson_page in enumerate(load_lessons()["experiment"].pages):
        if index:
            user.click(lesson.next_button)
        panes = view.panes | ({"profiler": page.profiler, "best settings": page.best_settings} if index == 4 else {})
        assert {name for name, pane in panes.items() if pane.isVisible()} == set(lesson_page.views)
        assert (user.message, page.tabs.isVisible()) == ("", False)
        assert user.frame["yield"].is_null().all() == (index == 0)
        if index in (1, 3):
            best_yields.append(user.frame["yield"][view.history.best_row])
            assert f"{best_yields[-1]:.1f}" in lesson.text.text()
    assert best_yields[1] > best_yields[0] + 5

    user.click(page.best_settings.search.button)
    truth = run_reaction(pl.DataFrame([page.exploration.settings]), noise=0)
    assert truth["yield"][0] > 81
    assert truth["impurity"][0] < 2.1
    lesson.close()
    user.press("next runs")
    assert all(pane.isVisible() for pane in (page.tabs, *view.panes.values()))
