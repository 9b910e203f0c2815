"""The early network that the views show while a table's first one is being trained."""

import threading

import pytest

from rbfstudio.errors import StudioError
from rbfstudio.evaluation import cross_validation
from rbfstudio.plugin.step import Step
from rbfstudio.project.edits import delete_rows
from rbfstudio.project.selection import Selection


class Training:
    """Offers a network as the best so far, and then holds each job until `finish` is called."""

    def __init__(self, user, monkeypatch):
        self._user, self._may_go_on, self._error = user, threading.Event(), None
        train_stepwise = cross_validation.train_stepwise

        def held(dataset, recipe):
            early = yield from train_stepwise(dataset, recipe)
            while not self._may_go_on.wait(0.005):
                yield Step(early)
            if self._error:
                raise self._error
            return (yield from train_stepwise(dataset, recipe))

        monkeypatch.setattr(cross_validation, "train_stepwise", held)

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
def training(user, monkeypatch):
    """Press Train, and wait until the draft is on screen."""
    training = Training(user, monkeypatch)
    user.press("train", wait=False)
    user.wait_until(lambda: user.window.diagram.view.units is not None)
    return training


def test_a_draft_is_shown_but_is_not_part_of_the_project(user, training):
    studio, draft = user.studio, user.studio.draft
    assert (studio.scene.model, studio.state.run, studio.project.all_runs) == (draft, None, [])
    assert not user.window.commands["export"].isEnabled()
    studio.select(Selection(3, (0,)))
    for page in ("Results", "Predict", "Explore", "Plugins", "Build"):
        user.window.navigator.show(page)
    training.finish()
    assert studio.draft is None
    assert studio.scene.model is studio.state.model is not draft


def test_stop_takes_the_draft_away(user, training):
    user.studio.stop()
    user.wait()
    assert (user.studio.scene.model, user.window.diagram.view.units) == (None, None)


def test_a_failure_takes_the_draft_away(user, training):
    training.finish(StudioError("Training failed."))
    assert (user.message, user.studio.scene.model) == ("Training failed.", None)


def test_an_edit_of_the_table_takes_the_draft_away(user, training):
    user.studio.edit("Delete a row", lambda table: delete_rows(table, [0]))
    user.wait_until(lambda: not user.studio.scene_worker.busy)
    assert user.studio.scene.model is None
    training.finish()


def test_an_earlier_network_stays_on_screen_instead(user, monkeypatch):
    user.press("train")
    model, training = user.studio.state.model, Training(user, monkeypatch)
    user.press("train", wait=False)
    user.wait_until(lambda: user.studio.progress.draft is not None)
    assert (user.studio.draft, user.studio.scene.model) == (None, model)
    training.finish()
