"""The Predict page: a typed row, and a file's predictions with their warnings."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from rbfstudio.gui.predict import typed_row


def test_the_empty_page_has_the_button_that_fills_it(user, graded_csv):
    user.open(graded_csv)
    user.studio.project.edit_recipe(preset="quick")
    page = user.go_to("Predict")
    assert not page.typed_row.isVisible()
    user.click(page.empty.button)
    assert page.typed_row.answer.headline.text().startswith("grade: ")
    user.will_answer(graded_csv)
    user.click(page.predictions.choose)
    assert page.predictions.grid.isVisible()
    assert page.predictions.caption.text() == "300 rows of graded.csv. Choose one to see why."


def test_the_typed_row_starts_from_the_selected_row(user):
    user.click_cell(user.window.data.cells, 200, 0)
    form = user.go_to("Predict").typed_row
    assert [box.text() for box in form.boxes.values()] == [
        f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in user.frame.select(list(form.boxes)).row(200)
    ]
    assert form.origin.text().startswith("row 201 of the table")
    assert (form.answer.headline.text(), form.warning.isVisible()) == ("species: Gentoo", False)
    expected = user.studio.state.model.predict_proba(user.frame[200])[0]
    assert [share for _, _, share in form.answer.probabilities.bars] == pytest.approx(np.sort(expected)[::-1], abs=1e-6)


def test_typing_sets_the_current_row_and_reset_gives_it_up(user):
    user.press("try")
    form, view_state = user.window.predict.typed_row, user.studio.view_state
    typical = view_state.current_row.cells
    user.keys("52.50")
    user.wait()
    assert form.boxes["bill length (mm)"].text() == "52.50"
    assert view_state.current_row.cells == typical | {"bill length (mm)": 52.5}
    user.press("train")
    assert (form.boxes["bill length (mm)"].text(), form.origin.text()) == ("52.5", "your own values")
    user.click(form.reset_button)
    assert view_state.current_row.cells == typical
    assert float(form.boxes["bill length (mm)"].text()) == typical["bill length (mm)"]


def test_a_doubtful_or_unreadable_row_says_why(user):
    form = user.go_to("Predict").typed_row
    user.retype(form.boxes["island"], "Mars")
    user.retype(form.boxes["bill length (mm)"], "4000")
    assert form.warning.text() == (
        "Doubtful: bill length (mm) is outside its training range of 32.1 to 59.6; "
        "far from every centre; unseen island."
    )
    user.retype(form.boxes["bill length (mm)"], "long")
    assert form.answer.headline.text() == "No prediction"
    assert form.warning.text() == "'bill length (mm)' must be a number, but 'long' is not one."
    user.window.grab()
    user.click(form.reset_button)
    assert not form.warning.isVisible()


def test_a_row_with_decimal_commas_and_dates_is_read_back_as_it_was(user, tmp_path):
    lines = [f"{i % 7},{125 + i};{1 + i % 28:02}.{1 + i % 12:02}.2024;{i * i % 31},5" for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["x;day;y", *lines]))
    user.open(tmp_path / "t.csv")
    user.train(preset="quick", task="regression")
    user.click_cell(user.window.data.cells, 15, 0)
    before = user.studio.view_state.current_row.cells
    form = user.go_to("Predict").typed_row
    assert [box.text() for box in form.boxes.values()] == ["1,14", "2024-04-16"]
    user.retype(form.boxes["x"], "1,125")
    assert user.studio.view_state.current_row.cells == before | {"x": 1.125}


def test_many_inputs_get_their_boxes_a_batch_at_a_time(monkeypatch, launch):
    monkeypatch.setattr(typed_row, "_BOXES_AT_A_TIME", 4)
    user = launch()
    form = user.go_to("Predict").typed_row
    answer = form.answer.headline.text()
    assert len(form.boxes) == 4
    (more,) = (button for button in form.findChildren(QPushButton) if button.text() == "Show More (3 other inputs)")
    user.click(more)
    assert (len(form.boxes), form.answer.headline.text()) == (7, answer)


def test_warnings_stay_with_their_predictions(user, tmp_path):
    user.frame.head(5).with_columns(island=pl.lit("<b>Mars</b>")).write_csv(tmp_path / "new.csv")
    user.will_answer(tmp_path / "new.csv")
    user.press("predict")
    panel = user.window.predict.predictions
    assert "<b>Mars</b>" in panel.warnings.toPlainText()
    assert (panel.warnings.isVisible(), user.message) == (True, "")
    user.train(units=5)
    user.press("undo")
    assert (panel.rows.rowCount(), panel.warnings.isVisible()) == (5, True)
    added = ["prediction", "probability_Adelie", "probability_Chinstrap", "probability_Gentoo", "warning"]
    assert [panel.rows.headerData(i, Qt.Orientation.Horizontal) for i in range(5)] == added
    user.sample("xor")
    assert not (panel.grid.isVisible() or panel.warnings.isVisible())
    assert not user.window.commands["save predictions"].isEnabled()


def test_a_file_that_cannot_be_predicted_says_why_in_place(user, graded_csv):
    user.will_answer(graded_csv)
    user.press("predict")
    panel = user.window.predict.predictions
    assert (panel.error.isVisible(), panel.caption.text()) == (True, "Could not predict graded.csv")
    assert "bill length (mm)" in panel.error.text()
