"""The main job, from end to end in the window: open a table, train, save and predict."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

import rbfstudio as rbf
from rbfstudio.project.samples import load_samples

Button = QMessageBox.StandardButton


def test_it_opens_on_a_trained_sample(user):
    assert user.window.windowTitle().endswith("RBF Studio")
    assert "correct on held-out rows" in user.status
    assert user.window.diagram.view.units.model is user.studio.state.model
    assert user.window.map.plot.layers["response"]
    assert not user.window.commands["undo"].isEnabled()
    assert not user.window.isWindowModified()


def test_open_train_save_predict(user, graded, graded_csv, tmp_path):
    user.open(graded_csv)
    assert user.window.training.target.currentText() == "grade"
    assert not user.window.commands["predict"].isEnabled()
    user.studio.project.edit_recipe(effort=0.02)
    user.click(user.window.training.button)
    assert user.studio.state.run.score.accuracy == rbf.cross_validate(graded, effort=0.02).accuracy
    assert user.status.startswith(user.studio.state.run.verdict.brief)

    user.will_answer(tmp_path / "work")
    user.press("save")
    model = rbf.load(tmp_path / "work.rbf")
    assert not user.window.isWindowModified()

    new = graded.drop("grade").reverse()[:40]
    new.write_csv(tmp_path / "new.csv")
    user.will_answer(tmp_path / "new.csv")
    user.press("predict")
    shown = user.window.predict.predictions
    assert shown.isVisible()
    assert [shown.rows.index(row, 0).data() for row in range(40)] == model.predict(new).tolist()
    user.will_answer(tmp_path / "out.csv")
    user.click(shown.save)
    assert pl.read_csv(tmp_path / "out.csv")["prediction"].to_list() == model.predict(new).tolist()

    score = user.status
    user.sample("xor")
    user.open(tmp_path / "work.rbf")
    assert user.status == score


@pytest.mark.full_effort
def test_a_sample_with_no_recipe_opens_trained_by_auto_at_the_default_effort(launch):
    user = launch("iris")
    run = user.studio.state.run
    assert (run.recipe.preset, run.recipe.effort) == ("auto", None)
    assert run.score.accuracy > 0.9
    assert user.window.map.plot.layers["response"]
    assert not user.message


def test_with_too_few_rows_the_score_is_labelled_as_on_the_training_rows(launch):
    assert launch("xor").status.startswith("100% correct on training rows")


@pytest.mark.usefixtures("cheap_samples")
def test_every_sample_opens_trained_from_its_menu(user):
    for action, sample in zip(user.window.commands["samples"].menu().actions(), load_samples().values(), strict=True):
        action.trigger()
        user.wait()
        assert user.window.windowTitle().startswith(sample.title)
        assert user.studio.scene.model
        assert user.window.map.plot.layers["response"]
        assert not user.message
        user.window.grab()


def test_a_model_saved_alone_opens_and_predicts(user, graded, graded_csv, tmp_path):
    rbf.train(graded, preset="quick", units=8).save(tmp_path / "m.rbf")
    user.open(tmp_path / "m.rbf")
    assert user.window.map.plot.layers["response"]
    user.will_answer(graded_csv)
    user.press("predict")
    assert user.window.predict.predictions.rows.rowCount() == 300


def drop(user, path, page):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    shown = user.go_to(page)
    boxes = [box for box in shown.findChildren(QWidget) if box.isVisible() and box.acceptDrops()]
    target = boxes[0] if boxes else shown
    at = target.mapTo(user.window, target.rect().center())
    event_arguments = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(at, *event_arguments), QDropEvent(QPointF(at), *event_arguments)):
        QApplication.sendEvent(user.window.windowHandle(), event)
        assert event.isAccepted()
    user.wait()


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")  # Older Qt has only the QPoint form.
@pytest.mark.parametrize("page", ["Build", "Results", "Plugins"])
def test_a_dropped_file_opens_on_the_build_page(user, graded_csv, page):
    drop(user, graded_csv, page)
    assert user.studio.state.table.name == "graded.csv"
    assert user.window.data.isVisible()


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")  # Older Qt has only the QPoint form.
def test_a_table_dropped_on_the_predict_page_is_predicted_if_there_is_a_model(user, graded_csv, tmp_path):
    before = user.studio.state
    user.frame.head(7).write_csv(tmp_path / "new.csv")
    drop(user, tmp_path / "new.csv", "Predict")
    assert user.studio.state is before
    assert len(user.studio.predictions.frame) == 7
    user.open(tmp_path / "new.csv")
    drop(user, graded_csv, "Predict")
    assert user.studio.state.table.name == "graded.csv"


def test_a_file_that_cannot_be_read_changes_nothing(user, tmp_path):
    (tmp_path / "broken.rbf").write_text("?")
    before = user.studio.state
    user.open(tmp_path / "broken.rbf")
    assert "broken.rbf is damaged" in user.message
    assert user.studio.state is before


def test_saving_never_replaces_the_table_that_was_opened(user, graded, graded_csv):
    user.open(graded_csv)
    user.train(preset="quick")
    user.will_answer(graded_csv)
    user.press("predict")
    user.will_answer(graded_csv.with_name("graded.csv.rbf"))
    user.press("save")
    user.window.storage.save_predictions(graded_csv)
    assert "also an input" in user.message
    assert pl.read_csv(graded_csv).equals(graded)


@pytest.mark.parametrize(
    ("answers", "closes"), [([Button.Cancel], False), ([Button.Discard], True), ([Button.Save, "kept"], True)]
)
def test_closing_asks_before_work_is_lost(user, graded_csv, tmp_path, answers, closes):
    user.open(graded_csv)
    user.train(preset="quick")
    user.will_answer(answers[0], *(tmp_path / name for name in answers[1:]))
    assert user.window.close() == closes
    assert (tmp_path / "kept.rbf").exists() == (len(answers) == 2)


def test_the_map_shows_what_the_model_predicts(launch):
    user = launch("blobs")
    image, *_ = user.window.map.plot.layers["response"]
    frame, model = user.studio.state.table.frame, user.studio.state.model
    class_means = frame.group_by("class").mean().sort("class")
    assert model.predict(class_means).tolist() == ["A", "B", "C", "D"]
    pixels = [image.mapFromView(QPointF(*point)) for point in class_means.select("x1", "x2").rows()]
    colours = np.array([image.image[int(p.y()), int(p.x())] for p in pixels], int)
    assert colours[0].argmax() == 2  # blue
    assert colours[1].argmin() == 2  # orange
    assert colours[2].argmax() == 1  # green
    assert colours[3].argmin() == 1  # pink
