"""Costs and thresholds, which change what is predicted with no training, and the record of the intervals."""

import runpy

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, Qt

import rbfstudio as rbf
from rbfstudio.core.editing.unit_edits import resize_unit
from rbfstudio.data.inference.roles import with_targets
from rbfstudio.evaluation.score import Score
from rbfstudio.project import edits

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def loans(rng):
    """Two classes that overlap, so that the threshold matters. 'bad' is the rarer."""
    debt, age = rng.normal(size=(2, 300)).round(3)
    risk = np.where(debt + rng.normal(size=300) > 0.7, "bad", "good")
    return pl.DataFrame({"debt": debt, "age": age, "site": np.where(age > 0, "east", "west"), "risk": risk})


@pytest.fixture
def user(start, loans):
    user = start(loans, units=4)
    user.press("decision")
    return user


def enter(user, field, text):
    user.retype(field, text)
    user.keys(Key.Key_Return)
    user.wait()


def type_cost(user, name, text):
    enter(user, user.window.results.decision.form.fields[name], text)


def hold(user, *thresholds):
    """Press on the plot and drag through thresholds. Return a function that lets go."""
    plot = user.window.results.decision.plot
    viewport, points = plot.plot.viewport(), [QPoint(round(plot.locate(each)), 150) for each in thresholds]
    user.qtbot.mousePress(viewport, LEFT, pos=points[0])
    for point in points[1:]:
        user.qtbot.mouseMove(viewport, point)
    return lambda: (user.qtbot.mouseRelease(viewport, LEFT, pos=points[-1]), user.wait())


def read_counts(matrix):
    size = range(matrix.model().rowCount())
    return [[int(matrix.model().index(i, j).data()) for j in size] for i in size]


def test_a_typed_cost_changes_every_prediction_with_no_training(user, loans, tmp_path):
    studio, page, before = user.studio, user.window.results, user.studio.state.run
    user.window.storage.predict(tmp_path / "table.csv")
    user.press("decision")
    type_cost(user, "bad", "5")
    run, settings = studio.state.run, {"target": "risk", "preset": "classic", "units": 4, "costs": {"bad": 5}}
    expected, score = rbf.train(loans, **settings).predict(loans).tolist(), rbf.cross_validate(loans, **settings)
    assert expected != before.model.predict(loans).tolist()
    assert (run.model.network, studio.state.outdated_reason) == (before.model.network, "")
    assert studio.project.all_runs == [run]
    assert user.window.data.cells.cell_model.series[-1].to_list() == expected
    assert studio.predictions.frame["prediction"].to_list() == expected
    assert read_counts(page.decision.confusion.matrix) == score.confusion.tolist()
    assert page.verdict.lead.text() == run.verdict.quality != before.verdict.quality
    assert f"({score.confusion[0, 0]} of {score.confusion[0].sum()})" in page.decision.lead.text()
    assert f"cost {score.cost:.2f} a row" in page.decision.body.text()
    assert page.decision.form.threshold.text() == "16.67"
    assert user.window.player.frames
    user.window.storage.export(tmp_path / "risk.py")
    user.wait()
    assert list(runpy.run_path(str(tmp_path / "risk.py"))["predict"](loans.to_dict(as_series=False))) == expected
    user.press("undo")
    assert (studio.state.run, page.decision.form.fields["bad"].text()) == (before, "1")


@pytest.mark.parametrize("is_large", [False, True])
def test_a_drag_is_previewed_exactly_and_is_one_step_of_undo(user, monkeypatch, is_large):
    monkeypatch.setattr(Score, "is_large", is_large)
    studio, decision, before = user.studio, user.window.results.decision, user.studio.state
    assert decision.plot.plot.height() >= 300
    let_go = hold(user, 0.5, 0.4, 0.3, 0.2)
    preview = decision.lead.text(), decision.body.text(), read_counts(decision.confusion.matrix)
    assert (studio.state, decision.form.fields["bad"].text()) == (before, "4")
    let_go()
    assert (studio.state.model.threshold("bad"), studio.state.run.score.costs) == (0.2, (4, 1))
    assert (decision.lead.text(), decision.body.text(), studio.state.run.score.confusion.tolist()) == preview
    user.press("undo")
    assert studio.state is before
    user.press("redo")
    assert studio.state.run.score.costs == (4, 1)


def test_the_keys_move_the_threshold_in_the_units_of_the_costs_and_escape_cancels(user):
    studio, decision = user.studio, user.window.results.decision
    type_cost(user, "good", "100")
    type_cost(user, "bad", "500")
    decision.plot.plot.setFocus()
    for key, threshold in ((Key.Key_Right, 0.17), (Key.Key_Left, 0.16), (Key.Key_PageUp, 0.26)):
        user.keys(key)
        assert studio.state.model.threshold("bad") == pytest.approx(threshold)
    assert studio.state.recipe.costs["good"] == 100
    before = studio.state
    let_go = hold(user, 0.3, 0.8)
    user.keys(Key.Key_Escape)
    let_go()
    assert (studio.state, decision.form.threshold.text()) == (before, "26")
    enter(user, decision.form.threshold, "80%")
    assert studio.state.recipe.costs == {"bad": 100, "good": 400}
    user.click(decision.reset_button)
    assert (studio.state.recipe.costs, decision.reset_button.isVisible()) == (None, False)


def test_a_bad_number_is_explained_in_place(user):
    form, before = user.window.results.decision.form, user.studio.state
    cases = [("0", "above 0"), ("-1", "above 0"), ("nan", "above 0"), ("1e99", "1e+12"), ("2,5", "not a number")]
    for field, text, reason in [*((form.fields["bad"], *case) for case in cases), (form.threshold, "100", "between")]:
        enter(user, field, text)
        assert (reason in form.error_label.text(), form.error_label.isVisible()) == (True, True)
    assert user.studio.state is before
    type_cost(user, "bad", "2")
    assert not form.error_label.isVisible()


def test_costs_survive_training_another_preset_and_reopening(user, tmp_path):
    studio, training = user.studio, user.window.training
    type_cost(user, "bad", "5")
    user.go_to("Build")
    assert (training.costs.text(), training.costs.isVisible()) == ("missing 'bad': 5", True)
    user.pick(training.preset, "Quick")
    user.press("train")
    user.click(training.costs_button)
    assert user.window.results.decision.isVisible()
    type_cost(user, "bad", "3")
    verdict = studio.state.run.verdict
    user.will_answer(tmp_path / "p.rbf")
    user.press("save")
    user.open(tmp_path / "p.rbf")
    assert [run.score.costs for run in studio.project.all_runs] == [(5, 1), (3, 1)]
    assert (studio.state.run.verdict, studio.state.outdated_reason, studio.project.is_unsaved) == (verdict, "", False)
    assert rbf.load(tmp_path / "p.rbf").threshold("bad") == 0.25


def test_costs_go_with_their_target_or_their_class(user, loans):
    studio = user.studio
    type_cost(user, "bad", "5")
    type_cost(user, "good", "2")
    for target in ("site", "age"):
        studio.edit("Target", lambda table, target=target: with_targets(table, [target]))
        assert (studio.state.recipe.costs, studio.state.run.score.costs) == (None, (5, 2))
        assert user.window.results.decision.placeholder.isVisible()
        user.press("undo")
    studio.edit("Rename", lambda table: edits.rename_column(table, "risk", "outcome"))
    rows = np.flatnonzero(loans["risk"] == "good")
    studio.edit("Relabel", lambda table: edits.set_cells(table, rows, "outcome", ["fine"]))
    assert user.train().recipe.costs == studio.state.recipe.costs == {"bad": 5}
    assert (studio.state.outdated_reason, user.message) == ("", "")


def test_a_model_opened_alone_still_has_its_threshold(user, loans, tmp_path):
    studio, decision = user.studio, user.window.results.decision
    hold(user, 0.25)()
    expected = decision.lead.text(), read_counts(decision.confusion.matrix), studio.state.model.predict(loans).tolist()
    user.press("undo")
    user.will_answer(tmp_path / "m.rbf")
    user.press("save model")
    user.window.storage.may_discard = lambda: True
    user.open(tmp_path / "m.rbf")
    user.press("decision")
    assert not user.window.status.outdated.isVisible()
    hold(user, 0.25)()
    predicted = studio.state.model.predict(loans).tolist()
    assert (decision.lead.text(), read_counts(decision.confusion.matrix), predicted) == expected
    assert (user.window.results.verdict.outdated.text(), studio.state.outdated_reason) == ("Scored at other costs.", "")


def test_each_of_many_classes_has_a_cost(user):
    user.studio.edit("Third class", lambda table: edits.set_cells(table, range(0, 300, 5), "risk", ["late"]))
    user.train()
    decision = user.window.results.decision
    assert (list(decision.form.fields), decision.form.threshold) == (["bad", "good", "late"], None)
    type_cost(user, "late", "20")
    counts = user.studio.state.run.score.confusion
    assert (decision.plot.isVisible(), read_counts(decision.confusion.matrix)) == (False, counts.tolist())
    assert f"'late' rows ({counts[2, 2]} of 60), and wrongly flags {counts[:2, 2].sum()} other" in decision.lead.text()


def test_the_intervals_have_a_record_until_the_network_is_edited_by_hand(start, plant, tmp_path):
    user = start(plant, units=6)
    page, score = user.window.results, user.studio.state.run.score
    user.press("intervals")
    intervals = page.intervals
    assert page.tabs.rect().contains(page.tabs.tabRect(page.tabs.count() - 1))
    assert not page.tabs.isTabVisible(page.sections.index(page.decision))

    def read_record():
        line = intervals.listing.topLevelItem(3)
        return intervals.record.text(), line.text(0), line.text(1), [view.chart.title for view in intervals.views]

    record = score.coverage_text, "90%", f"{score.coverage.held[0]:.1%}", ["Intervals held", "Interval width"]
    assert read_record() == record
    user.will_answer(tmp_path / "m.rbf")
    user.press("save model")
    user.window.network_editor.edit("Resize", lambda network: resize_unit(network, 0, 2))
    user.wait()
    assert (intervals.listing.isVisible(), intervals.train_button.isVisible()) == (False, True)
    assert "edited by hand" in intervals.placeholder.text.text()
    user.window.storage.may_discard = lambda: True
    user.open(tmp_path / "m.rbf")
    assert (read_record(), intervals.listing.isVisible()) == (record, True)
