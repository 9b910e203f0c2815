from functools import partial
from xml.etree import ElementTree

import polars as pl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import rbfstudio as rbf
from rbfstudio.evaluation.splits import Split
from rbfstudio.gui.widgets.pictures import Pictures


@pytest.fixture
def start(launch, tmp_path):
    """Return a function that opens a table and trains on it with a fast preset."""

    def start(frame, **settings):
        frame.write_csv(tmp_path / "table.csv")
        user = launch(str(tmp_path / "table.csv"))
        user.studio.project.edit_recipe(**{"preset": "classic"} | settings)
        user.press("train")
        return user

    return start


@pytest.fixture
def quick_mlp(monkeypatch):
    """Make the baseline MLP stop after a few passes. Training it to convergence would take most of a test's time."""
    from sklearn import neural_network

    monkeypatch.setattr(neural_network, "MLPClassifier", partial(neural_network.MLPClassifier, tol=10.0))


def open_tab(user, title):
    reports = user.window.reports
    index = next(i for i in range(reports.tabs.count()) if reports.tabs.tabText(i).startswith(title))
    user.click(reports.tabs, reports.tabs.tabRect(index).center())
    return reports


def column(listing, index):
    return [listing.topLevelItem(i).text(index) for i in range(listing.topLevelItemCount())]


def click_line(user, listing, line):
    user.click(listing.viewport(), listing.visualItemRect(listing.topLevelItem(line)).center())


def test_a_change_of_split_outdates_the_score_and_can_be_undone(start, graded):
    user = start(graded)
    form = open_tab(user, "Results").split_form
    user.pick(form.kind, "Hold-out")
    assert user.window.status.outdated.isVisible()
    user.press("undo")
    assert (form.kind.currentText(), user.window.status.outdated.isVisible()) == ("Automatic split", False)
    user.pick(form.kind, "Whole groups")
    user.retype(form.amount, "1")
    user.keys(Qt.Key.Key_Return)
    assert "at least 2" in user.message
    user.retype(form.amount, "3")
    user.press("train")
    assert user.status.startswith(str(rbf.cross_validate(graded, group="site", folds=3, preset="classic")))
    user.pick(form.kind, "Latest rows")
    user.pick(form.column, "flow")
    user.press("train")
    assert user.status.startswith(str(rbf.cross_validate(graded, time="flow", preset="classic")))


def test_a_test_file_is_scored_and_its_rows_do_not_select_rows_of_the_table(start, graded, tmp_path):
    graded[100:].write_csv(tmp_path / "later.csv")
    user = start(graded[:100])
    reports = open_tab(user, "Results")
    user.will_answer(tmp_path / "later.csv")
    user.press("test file")
    user.press("train")
    assert "correct on later.csv" in user.status
    user.click_cell(reports.results.matrix, 0, 0)
    assert not len(user.studio.selected_rows())


def test_plots_are_built_when_shown_and_follow_the_run(start, graded):
    user = start(graded.rename({"heat": "<b>heat</b>"}))
    assert not user.window.reports.plots.views
    plots, score = open_tab(user, "Plots").plots, user.studio.state.run.score
    assert [view.chart.title for view in plots.views] == ["ROC", "Calibration", "Importance"]
    assert column(plots.classes, 0) == [f"{auc:.3f}" for auc in score.auc]
    assert plots.views[0].plot.getPlotItem().items[1].getData()[1].tolist() == score.roc("high")[:, 1].tolist()
    user.pick(plots.chart_choice, "Importance")
    assert [view.chart.ticks[0] for view in plots.views if view.isVisible()] == ["<b>heat</b>"]
    user.pick(plots.chart_choice, "All plots")
    user.pick(user.window.training.target, "<b>heat</b>")
    user.press("train")
    user.press("dark")
    user.window.grab()
    assert "actual &lt;b&gt;heat" in plots.views[0].plot.getAxis("bottom").labelText
    assert {view.plot.getAxis("left").autoSIPrefixScale for view in plots.views} == {1}
    user.press("undo")
    assert plots.views[0].chart.title == "ROC"


@pytest.mark.parametrize("name", ["narrow", "leak"])
def test_a_diagnosis_is_fixed_by_its_button(start, graded, name):
    leaky = graded.select((pl.col("grade") + "er").alias("code"), pl.all())
    user = start(leaky) if name == "leak" else start(graded, widths=0.01)
    before = user.studio.state
    user.click(user.window.status.diagnoses_button)
    user.click(user.window.reports.diagnoses.buttons[name])
    assert not user.studio.state.run.diagnoses
    assert not user.window.status.diagnoses_button.isVisible()
    user.press("undo")
    user.press("undo")
    assert user.studio.state is before


def test_runs_are_compared_copied_and_restored(start, graded):
    user = start(graded, units=4)
    user.studio.project.edit_recipe(units=9)
    user.press("train")
    history = open_tab(user, "Runs").runs_panel
    assert column(history.listing, 7) == ["units=9", "units=4"]
    click_line(user, history.listing, 1)
    user.click(history.buttons["Copy as Python"])
    exec(QApplication.clipboard().text(), names := {})
    assert names["model"].network.units == 4
    user.click(history.buttons["Copy as a Command"])
    assert "--units 4" in QApplication.clipboard().text()
    user.click(history.buttons["Restore"])
    assert user.studio.state.model.network.units == user.studio.state.recipe.units == 4


def test_a_sweep_is_plotted_and_a_value_can_be_used(start, plant):
    user = start(plant)
    sweep = open_tab(user, "Sweep").sweep
    user.pick(sweep.setting, "widths.p")
    user.retype(sweep.values, "1, x")
    user.click(sweep.button)
    assert "'p' must be a whole number" in user.message
    user.retype(sweep.values, "1,6")
    user.click(sweep.button)
    expected = rbf.sweep(plant, setting="widths.p", values=[1, 6], preset="classic").scores.values()
    assert column(sweep.listing, 1) == [score.headline for score in expected]
    assert (sweep.view.isVisible(), user.message) == (True, "")
    click_line(user, sweep.listing, 1)
    user.keys(Qt.Key.Key_Return)
    assert user.studio.state.recipe.widths.startswith("neighbours:p=6")


def test_a_stopped_sweep_keeps_what_it_has(start, plant, qtbot):
    user = start(plant)
    sweep = open_tab(user, "Sweep").sweep
    user.pick(sweep.setting, "seed")
    sweep.values.setText(" ".join(map(str, range(3000))))
    user.click(sweep.button, wait=False)
    qtbot.waitUntil(lambda: sweep.trials is not None, timeout=60_000)
    user.press("stop")
    assert 0 < sweep.listing.topLevelItemCount() < 3000
    assert sweep.button.text() == "Sweep"


@pytest.mark.usefixtures("quick_mlp")
def test_compare_lists_four_models_until_another_table_is_opened(start, graded):
    user = start(graded[:60])
    compare = open_tab(user, "Compare").compare
    user.click(compare.button)
    assert column(compare.listing, 0) == ["RBF network", "single-layer perceptron", "MLP", "SVM"]
    assert column(compare.listing, 1)[0] == user.studio.state.run.score.headline
    user.window.storage.may_discard = lambda: True
    user.sample("xor")
    assert (compare.trials, compare.view.isVisible()) == (None, False)


@pytest.mark.usefixtures("quick_mlp")
def test_every_score_says_when_and_why_it_is_out_of_date(start, graded, tmp_path):
    user = start(graded[:30], units=4)
    reports, project = user.window.reports, user.studio.project
    user.click(open_tab(user, "Compare").compare.button)
    open_tab(user, "Sweep").sweep.values.setText("2 3")
    user.click(reports.sweep.button)
    pages = {"Results": reports.results, "Plots": reports.plots, "Diagnoses": reports.diagnoses}
    pages |= {"Sweep": reports.sweep, "Compare": reports.compare}

    def collect_marks():
        marks = [user.window.status.outdated.text(), column(reports.run_list, 1)[0], reports.results.text.toPlainText()]
        for title, page in pages.items():
            open_tab(user, title)
            marks.append(page.outdated.text() if page.outdated.isVisible() else "")
        for view in (reports.results.matrix, reports.plots.views[0], reports.sweep.view):
            user.will_answer(picture := tmp_path / "picture.svg")
            user.window.findChild(Pictures).save(view)
            marks.append(" ".join(ElementTree.parse(picture).getroot().itertext()))
            picture.unlink()
        return [" ".join(mark.lower().split()) for mark in marks]

    changes = {
        "data": lambda: user.type_over(0, 0, "1.25"),
        "settings": lambda: project.edit_recipe(units=5),
        "split": lambda: project.edit_split(Split(folds=3)),
    }
    for changed, change in changes.items():
        change()
        assert [mark for mark in collect_marks() if f"out of date: the {changed} changed" not in mark] == []
        user.press("undo")
    assert not any("out of date" in mark for mark in collect_marks())
    project.edit_recipe(units=5)
    user.will_answer(tmp_path / "m")
    user.press("save model")
    assert "Out of date: the settings changed." in user.message
    user.press("train")
    assert column(reports.run_list, 1) == ["in use", "out of date: the settings changed"]


def test_the_plots_say_why_auto_has_no_training_curve(start, plant):
    user = start(plant.select("flow", "amount")[:30], preset="auto", effort=0.02)
    plots = open_tab(user, "Plots").plots
    assert plots.chart_choice.findText("Training curve") < 0
    assert plots.no_curve_hint.isVisible()
    user.train(preset="classic")
    assert not plots.no_curve_hint.isVisible()
