from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import rbfstudio as rbf
from rbfstudio.data.inference.roles import with_targets
from rbfstudio.evaluation.splits import Split
from rbfstudio.gui.widgets.grid import Role
from rbfstudio.gui.widgets.pictures import Pictures


@pytest.fixture
def quick_mlp(monkeypatch):
    """Make the baseline MLP stop after a few passes. Training it to convergence would take most of a test's time."""
    from sklearn import neural_network

    monkeypatch.setattr(neural_network, "MLPClassifier", partial(neural_network.MLPClassifier, tol=10.0))


def open_tab(user, title):
    page = user.go_to("Results")
    index = next(i for i in range(page.tabs.count()) if page.tabs.tabText(i).startswith(title))
    user.click(page.tabs, page.tabs.tabRect(index).center())
    return page


def column(listing, index):
    return [listing.topLevelItem(i).text(index) for i in range(listing.topLevelItemCount())]


def click_line(user, listing, line):
    user.click(listing.viewport(), listing.visualItemRect(listing.topLevelItem(line)).center())


def test_a_change_of_split_outdates_the_score_and_can_be_undone(start, graded):
    user = start(graded)
    form = open_tab(user, "Plots").split_form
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
    assert str(user.studio.state.run.score) == str(rbf.cross_validate(graded, group="site", folds=3, preset="classic"))
    user.pick(form.kind, "Latest rows")
    user.pick(form.column, "flow")
    user.press("train")
    assert str(user.studio.state.run.score) == str(rbf.cross_validate(graded, time="flow", preset="classic"))


def test_a_test_file_is_scored_and_its_rows_do_not_select_rows_of_the_table(start, graded, tmp_path):
    graded[100:].write_csv(tmp_path / "later.csv")
    user = start(graded[:100])
    page = open_tab(user, "Plots")
    user.will_answer(tmp_path / "later.csv")
    user.press("test file")
    user.press("train")
    assert "later.csv" in page.verdict.lead.text()
    assert " of 200 test rows wrong" in page.plots.confusion.caption.text()
    user.click_cell(page.matrix, 0, 0)
    assert not len(user.studio.selected_rows())
    assert not page.plots.confusion.rows_button.isVisible()


def test_an_empty_page_has_the_button_that_fills_it(launch, graded_csv):
    user = launch(str(graded_csv))
    user.studio.project.edit_recipe(preset="classic")
    page = user.go_to("Results")
    assert not page.verdict.isVisible()
    assert "this page will show" in page.plots.placeholder.text.text()
    user.click(page.plots.train_button)
    verdict = user.studio.state.run.verdict
    assert page.verdict.lead.text() == verdict.quality
    assert (page.matrix.isVisible(), page.plots.placeholder.isVisible()) == (True, False)
    user.press("copy verdict")
    assert QApplication.clipboard().text() == str(verdict)
    user.press("undo")
    assert (page.matrix.isVisible(), page.verdict.isVisible(), page.plots.train_button.isVisible()) == (
        False,
        False,
        True,
    )


def test_plots_are_built_when_shown_and_follow_the_run(start, graded):
    user = start(graded.rename({"heat": "<b>heat</b>"}))
    assert not user.window.results.plots.views
    plots, score = open_tab(user, "Plots").plots, user.studio.state.run.score
    assert [view.chart.title for view in plots.views] == ["Importance", "ROC", "Calibration"]
    assert all("held-out rows" in view.caption.text().lower() and view.plot.height() >= 200 for view in plots.views)
    importance, roc, _ = plots.views
    assert importance.chart.ticks[0] == "<b>heat</b>"
    rarer = score.target.labels[score.second_class]
    _, curve = roc.plot.getPlotItem().items
    assert curve.getData()[1].tolist() == score.roc(rarer)[:, 1].tolist()
    assert f"AUC is {score.auc[0]:.3f}" in roc.caption.text()
    user.studio.edit("Target", lambda table: with_targets(table, ["<b>heat</b>"]))
    user.press("train")
    user.press("dark")
    user.window.grab()
    assert "actual &lt;b&gt;heat" in plots.views[0].plot.getAxis("bottom").labelText
    assert {view.plot.getAxis("left").autoSIPrefixScale for view in plots.views} == {1}
    assert not plots.confusion.isVisible()
    user.press("undo")
    assert (plots.views[0].chart.title, plots.confusion.isVisible()) == ("Importance", True)


def test_each_of_several_targets_can_be_plotted(start, plant):
    user = start(plant)
    user.studio.edit("Targets", lambda table: with_targets(table, ["heat", "amount"]))
    user.press("train")
    plots = open_tab(user, "Plots").plots
    user.pick(plots.target_choice, "amount")
    assert plots.views[0].chart.x == "actual amount"
    assert not open_tab(user, "Runs").plots.target_choice.isVisible()


def test_a_count_of_the_matrix_leads_to_its_rows(start, graded):
    user = start(graded, units=3)
    page, count = open_tab(user, "Plots"), user.studio.state.run.score.confusion[0, 1]
    user.click_cell(page.matrix, 0, 1)
    assert page.plots.confusion.rows_button.text() == f"Show {count} rows in the table"
    user.click(page.plots.confusion.rows_button)
    assert user.window.data.isVisible()
    assert user.frame["grade"][user.studio.selected_rows()].to_list() == ["high"] * count


@pytest.mark.parametrize("prefix", ["", "a rather long name for class "])
def test_a_matrix_of_26_classes_is_whole_on_screen(start, rng, prefix):
    classes = np.arange(520) % 26
    names = [prefix + chr(65 + index) for index in classes]
    user = start(pl.DataFrame({"x": classes + rng.normal(0, 0.4, 520), "y": rng.random(520), "class": names}), units=26)
    matrix = open_tab(user, "Plots").matrix
    last_cell = matrix.visualRect(matrix.model().index(25, 25))
    assert matrix.viewport().visibleRegion().boundingRect().contains(last_cell)
    assert last_cell.height() >= 12
    headers = [
        matrix.model().headerData(25, Qt.Orientation.Horizontal, role)
        for role in (Role.DisplayRole, Role.DecorationRole)
    ]
    assert (headers[0], headers[1] is None) == (("", False) if prefix else ("Z", True))


def test_the_method_the_numbers_and_the_recipe_are_one_click_away(start, graded):
    user = start(graded, units=4)
    details, score = open_tab(user, "Method").details, user.studio.state.run.score
    assert column(details.metrics, 4) == [f"{auc:.3f}" for auc in score.auc]
    assert score.method in details.method.text()
    recipe = {name: rest for name, *rest in zip(*(column(details.recipe, i) for i in range(3)), strict=True)}
    assert (recipe["units"], recipe["basis"], recipe["seed"]) == (
        ["you", "4"],
        ["the preset", "gaussian"],
        ["default", "0"],
    )


@pytest.mark.parametrize("name", ["narrow", "leak"])
def test_a_diagnosis_is_fixed_by_its_button(start, graded, name):
    leaky = graded.select((pl.col("grade") + "er").alias("code"), pl.all())
    user = start(leaky) if name == "leak" else start(graded, widths=0.01)
    before = user.studio.state
    user.click(user.window.status.diagnoses_button)
    user.click(user.window.results.diagnoses.buttons[name])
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
    user.click(history.buttons["Use This Run"])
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
    click_line(user, sweep.listing, 0)
    user.click(sweep.use_button)
    assert user.studio.state.recipe.widths.startswith("neighbours:p=1")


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
def test_compare_lists_and_plots_the_other_models_until_another_table_is_opened(start, graded):
    user = start(graded[:60])
    compare = user.window.results.compare
    user.press("start comparison")
    assert column(compare.listing, 0)[:4] == [
        "RBF network",
        "logistic regression",
        "random forest",
        "gradient boosting",
    ]
    trials, chart = compare.trials, compare.view.chart
    assert compare.conclusion.text().split() == trials.conclusion.split()
    assert (compare.view.plot.height() >= 200, compare.listing.verticalScrollBar().maximum()) == (True, 0)
    plotted = {
        chart.ticks[int(line)]: (series.name, pytest.approx([gain, gain - below, gain + above]))
        for series in chart.series[1:]
        for (gain, line), (below, above) in zip(series.points, series.spread, strict=True)
    }
    assert plotted == {
        name: (trials.outcomes[name], [100 * end for end in difference])
        for name, difference in trials.differences.items()
    }
    assert column(compare.listing, 1)[0] == user.studio.state.run.score.headline
    user.studio.project.edit_costs({"high": 3})
    assert (compare.outdated.text(), user.studio.state.outdated_reason) == ("Scored at other costs.", "")
    user.window.storage.may_discard = lambda: True
    user.sample("xor")
    assert (compare.trials, compare.view.isVisible()) == (None, False)


@pytest.mark.usefixtures("quick_mlp")
def test_every_score_says_when_and_why_it_is_out_of_date(start, graded, tmp_path):
    user = start(graded[:30], units=4)
    page, project = user.window.results, user.studio.project
    user.click(open_tab(user, "Compare").compare.button)
    open_tab(user, "Sweep").sweep.values.setText("2 3")
    user.click(page.sweep.button)

    def collect_marks():
        page.verdict.copy()
        marks = [user.window.status.outdated.text(), column(page.run_list, 1)[0], QApplication.clipboard().text()]
        for title, section in {"Plots": page.verdict, "Sweep": page.sweep, "Compare": page.compare}.items():
            open_tab(user, title)
            marks.append(section.outdated.text() if section.outdated.isVisible() else "")
        for view in (page.plots.confusion, page.plots.views[0], page.sweep.view):
            user.will_answer(picture := tmp_path / "picture.svg")
            user.window.findChild(Pictures).save(view)
            user.wait()
            marks.append(" ".join(ElementTree.parse(picture).getroot().itertext()))
            picture.unlink()
        return [" ".join(mark.lower().split()) for mark in marks]

    changes = {
        "data": lambda: (user.go_to("Build"), user.type_over(0, 0, "1.25")),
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
    user.click(page.verdict.train_button)
    assert column(page.run_list, 1) == ["in use", "out of date: the settings changed"]
    assert not page.verdict.train_button.isVisible()


def test_the_method_says_why_auto_has_no_learning_curve(start, plant):
    user = start(plant.select("flow", "amount")[:30], preset="auto", effort=0.02)
    assert "Training curve" not in [view.chart.title for view in open_tab(user, "Plots").plots.views]
    details = open_tab(user, "Method").details
    assert "no learning curve" in details.network.text()
    user.train(preset="classic")
    assert "no learning curve" not in details.network.text()


def test_the_learning_curve_marks_the_pass_that_was_kept(start, plant):
    user = start(plant)
    run = user.studio.state.run
    curve = np.array([[1, 0.9, 0.8], [4, 0.5, 0.4], [9, 0.3, 0.6], [16, 0.2, np.nan]])
    user.studio.project.replace_run(run, replace(run, model=replace(run.model, curve=curve)))
    view = open_tab(user, "Plots").plots.views[-1]
    assert (view.chart.series[-1].name, view.chart.series[-1].points.tolist()) == ("kept: pass 4", [[4, 0.4]])
    assert list(view.chart.summary()) == ["training", "validation"]
    assert [item.label.toPlainText() for item in view.plot.getPlotItem().items if hasattr(item, "label")] == [
        "kept: pass 4"
    ]


def test_a_sweep_is_there_on_reopening_and_still_says_that_it_is_out_of_date(start, plant, tmp_path):
    user = start(plant)
    user.will_answer(tmp_path / "p.rbf")
    user.press("save")
    sweep = open_tab(user, "Sweep").sweep
    user.retype(sweep.values, "2 5")
    user.click(sweep.button)
    assert user.studio.project.is_unsaved
    scores = column(sweep.listing, 1)
    user.studio.project.edit_recipe(seed=1)
    user.press("save")
    assert not user.studio.project.is_unsaved
    user.sample("xor")
    assert open_tab(user, "Sweep").sweep.placeholder.isVisible()
    user.open(tmp_path / "p.rbf")
    open_tab(user, "Sweep")
    assert (column(sweep.listing, 0), column(sweep.listing, 1), sweep.view.isVisible()) == (["2", "5"], scores, True)
    assert sweep.outdated.text() == "Out of date: the settings changed."


def test_a_model_saved_alone_opens_with_its_verdict_and_plots(start, graded, tmp_path):
    user = start(graded, units=4)
    run = user.studio.state.run
    user.studio.project.edit_recipe(units=5)
    user.will_answer(tmp_path / "m.rbf")
    user.press("save model")
    user.window.storage.may_discard = lambda: True
    user.open(tmp_path / "m.rbf")
    page = open_tab(user, "Plots")
    assert user.studio.state.run.score is None
    assert (page.verdict.lead.text(), page.verdict.outdated.isVisible()) == (run.verdict.quality, True)
    assert page.matrix.model().index(0, 1).data() == str(run.score.confusion[0, 1])
    assert [view.chart.title for view in page.plots.views if view.isVisible()] == ["Importance", "ROC", "Calibration"]
    assert column(open_tab(user, "Method").details.metrics, 1) == [line[1] for line in run.score.details()[1:]]
    assert column(page.run_list, 3) == [run.verdict.brief]
