"""The time between a finished network and its score, and predictions that follow the model."""

import threading

import polars as pl
import pytest
from PySide6.QtCore import Qt

from rbfstudio.core.editing.unit_edits import resize_unit
from rbfstudio.errors import StudioError
from rbfstudio.evaluation import cross_validation
from rbfstudio.evaluation.score import Score
from rbfstudio.plugin.step import Step
from rbfstudio.project.files import open_document


class Scoring:
    """Holds each job at the start of scoring, until `finish` is called."""

    def __init__(self, user, monkeypatch):
        self._user, self._may_go_on, self._error = user, threading.Event(), None
        compute_full_score = cross_validation.compute_full_score

        def held(*arguments, **options):
            while not self._may_go_on.wait(0.005):
                yield Step(stage="score")
            if self._error:
                raise self._error
            return (yield from compute_full_score(*arguments, **options))

        monkeypatch.setattr(cross_validation, "compute_full_score", held)

    def finish(self, error=None):
        self._error = error
        self._may_go_on.set()
        self._user.wait()


@pytest.fixture
def user(launch, graded_csv):
    user = launch(str(graded_csv))
    user.studio.project.edit_recipe(preset="classic", units=4)
    return user


@pytest.fixture
def scoring(user, monkeypatch):
    """Press Train, and wait until the network is on screen while its score is held back."""
    scoring = Scoring(user, monkeypatch)
    user.press("train", wait=False)
    user.wait_until(lambda: bool(user.studio.state.model) and not user.studio.scene_worker.busy)
    return scoring


def list_undo_steps(user):
    return [edit.description for edit in user.studio.project.undo_stack[1:]]


def test_the_network_comes_first_and_its_score_joins_the_same_step_of_undo(user, scoring):
    studio, page = user.studio, user.window.results
    model, scene = studio.state.model, studio.scene
    user.window.navigator.show("Results")
    assert (scene.model, studio.state.run.score, studio.is_scoring) == (model, None, True)
    assert "being scored" in page.verdict.lead.text()
    assert user.window.player.frames
    scoring.finish()
    assert (studio.state.model, studio.is_scoring) == (model, False)
    assert studio.scene.predicted is scene.predicted  # The score ranks the inputs, and nothing is computed again.
    assert page.verdict.lead.text().startswith("Gets grade right")
    assert (list_undo_steps(user), studio.project.runs) == (["Train"], [studio.state.run])
    user.press("undo")
    assert studio.state.run is None
    user.press("redo")
    assert studio.state.run.score.on == "held-out"


def test_stop_keeps_the_finished_network(user, scoring):
    model, verdict = user.studio.state.model, user.window.results.verdict
    user.window.navigator.show("Results")
    user.click(verdict.stop_button)
    assert [(run.model, run.outcome) for run in user.studio.project.all_runs] == [(model, "not scored")]
    assert "The network is finished" in user.message
    assert "no held-out score" in verdict.lead.text()
    scoring.finish()
    assert not verdict.train_button.isVisible()
    user.click(verdict.score_button)
    run = user.studio.state.run
    assert (run.score.on, user.studio.project.all_runs, list_undo_steps(user)) == ("held-out", [run], ["Train"])
    assert (run.model.network.coefficients == model.network.coefficients).all()
    assert not verdict.score_button.isVisible()


def test_an_unscored_network_that_is_out_of_date_is_trained_again_instead(user, scoring):
    verdict = user.window.results.verdict
    user.window.navigator.show("Results")
    user.click(verdict.stop_button)
    user.studio.project.edit_recipe(units=5)
    assert (verdict.score_button.isVisible(), verdict.train_button.isVisible()) == (False, True)
    assert not user.window.commands["score"].isEnabled()


def test_a_cost_typed_meanwhile_decides_at_once_and_then_in_the_score(user, scoring):
    studio, decision = user.studio, user.window.results.decision
    user.window.results.show_decision()
    assert decision.no_record.heading.text() == "Scoring…"
    decision.form.fields["high"].setFocus()
    decision.form.fields["high"].selectAll()
    user.keys("4", Qt.Key.Key_Return)
    assert (studio.state.model.recipe.costs, studio.is_scoring) == ({"high": 4}, True)
    scoring.finish()
    assert (studio.state.run.score.costs, len(studio.project.all_runs), decision.plot.isVisible()) == ((4, 1), 1, True)
    user.press("undo")
    assert (studio.state.run.score.costs, studio.state.model.recipe.costs) == ((), None)


def test_modelling_the_runs_does_not_wait_for_the_score_of_an_outdated_network(user, scoring):
    user.studio.project.edit_recipe(units=5)
    user.window.explore.show_tab("Next runs")
    user.window.explore.next_runs.explore_model()
    scoring.finish()
    assert (user.studio.state.model.recipe.units, user.studio.state.outdated_reason) == (5, "")


def test_a_failure_in_scoring_keeps_the_network(user, scoring):
    model = user.studio.state.model
    scoring.finish(StudioError("A fold failed."))
    assert (user.message, user.studio.state.model, user.studio.is_scoring) == ("A fold failed.", model, False)


def test_an_undone_network_stays_undone_and_is_redone_with_its_score(user, scoring):
    user.press("undo", wait=False)
    scoring.finish()
    assert user.studio.state.run is None
    user.press("redo")
    assert user.studio.state.run.score.on == "held-out"


def test_an_edit_of_the_settings_is_kept_and_outdates_the_score(user, scoring):
    user.studio.project.edit_recipe(units=5)
    scoring.finish()
    state = user.studio.state
    assert (state.recipe.units, state.outdated_reason, state.run.score.on) == (5, "settings", "held-out")
    user.press("undo")
    assert (user.studio.state.run, user.studio.state.outdated_reason) == (state.run, "")


def test_a_network_edited_by_hand_does_not_get_the_score_of_the_original(user, scoring):
    user.window.network_editor.edit("Resize", lambda network: resize_unit(network, 0, 2))
    user.wait_until(lambda: bool(user.studio.state.run.by_hand))
    assert not user.studio.is_scoring
    scoring.finish()
    assert user.studio.state.run.score.on == "training"
    user.press("undo")
    assert user.studio.state.run.score.on == "held-out"


def test_the_score_does_not_interrupt_a_drag(user, scoring):
    editor = user.window.network_editor
    editor.begin_drag(0)
    editor.drag(lambda network: resize_unit(network, 0, 2))
    scoring.finish()
    editor.end_drag("Resize")
    user.wait()
    assert list_undo_steps(user) == ["Train", "Resize"]


def test_a_project_saved_meanwhile_has_the_network_and_then_needs_saving_again(user, scoring, tmp_path):
    user.window.storage.save(tmp_path / "p.rbf")
    user.studio.writer.finish()
    assert not user.studio.project.is_unsaved
    assert open_document(tmp_path / "p.rbf").state.model.network.units == 4
    scoring.finish()
    assert user.studio.project.is_unsaved


def test_predictions_made_meanwhile_stay(user, scoring, graded_csv):
    user.window.storage.predict(graded_csv)
    user.wait_until(lambda: user.studio.predictions is not None)
    predictions = user.studio.predictions
    scoring.finish()
    assert user.studio.predictions is predictions


def test_predictions_and_their_warnings_follow_the_model(user, graded, tmp_path):
    rows = graded[:3].with_columns(flow=99.0)
    rows.write_csv(tmp_path / "new.csv")
    first, second = user.train(), user.train(units=9)
    user.window.storage.predict(tmp_path / "new.csv")
    user.wait()
    for model in (second, first):
        with pytest.warns(UserWarning, match="Row"):
            assert user.studio.predictions.frame.equals(model.annotate(rows))
        assert any("flow is outside" in warning for warning in user.studio.predictions.warnings)
        assert "flow is outside" not in user.message
        user.press("undo")
        user.press("undo")
    assert (user.studio.state.model, user.studio.predictions) == (None, None)
    (tmp_path / "new.csv").unlink()
    user.train(preset="classic")
    assert user.studio.predictions is None
    assert "new.csv" in user.studio.predictor.error


@pytest.mark.parametrize(("has_chosen", "axes"), [(False, ["c", "d"]), (True, ["a", "b"])])
def test_the_score_turns_the_map_to_the_inputs_of_the_verdict(launch, monkeypatch, tmp_path, rng, has_chosen, axes):
    a, b, c, d = rng.normal(size=(4, 100))
    pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "y": a + b}).write_csv(tmp_path / "sum.csv")
    user = launch(str(tmp_path / "sum.csv"))
    user.studio.project.edit_recipe(preset="classic", units=0, tail="linear")
    monkeypatch.setattr(Score, "importance_shares", {"c": 0.6, "d": 0.4})
    scoring, view_state = Scoring(user, monkeypatch), user.studio.view_state
    user.press("train", wait=False)
    user.wait_until(lambda: bool(user.studio.scene.model))
    assert [field.name for field in view_state.plane.fields] == ["a", "b"]
    if has_chosen:
        view_state.set_axes(view_state.plane.axes)
    scoring.finish()
    assert [field.name for field in view_state.plane.fields] == axes
