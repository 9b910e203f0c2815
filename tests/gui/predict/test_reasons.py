"""What the Predict page says about one row: its interval, its reasons, its decision and the rows that are like it."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, Qt

from rbfstudio.core.editing.unit_edits import resize_unit


@pytest.fixture
def graded_user(launch, graded_csv):
    user = launch(str(graded_csv))
    user.train(preset="quick")
    return user


@pytest.fixture
def curve_user(launch):
    return launch("curve")


def test_a_row_of_a_file_is_refused_by_the_costs_and_says_why(graded_user, graded_csv):
    user = graded_user
    user.press("decision")
    user.retype(user.window.results.decision.form.fields["high"], "20")
    user.keys(Qt.Key.Key_Return)
    page, model = user.go_to("Predict"), user.studio.state.model
    user.will_answer(graded_csv)
    user.click(page.predictions.choose)
    chances = model.predict_proba(user.frame)[:, model.target.outputs.index("high")]
    row = int(abs(chances - 0.3).argmin())
    assert 1 / 21 < chances[row] < 0.5
    user.click_cell(page.predictions.grid, row, 1)

    assert (page.typed_row.origin.text(), page.typed_row.answer.headline.text()) == (
        f"row {row + 1} of graded.csv",
        "grade: high",
    )
    assert "chance of 'high' is above the threshold of 5%" in page.typed_row.answer.remark.text()
    shares = {name: share for name, _, share in page.reasons.chart.waterfall.reasons}
    assert shares == pytest.approx(model.explain(user.frame[row]).drop("base").row(0, named=True), abs=1e-6)
    assert page.predictions.grid.selected_indices()[1] == list(range(page.predictions.rows.columnCount()))
    assert page.predictions.rows.index(row, 0).data(Qt.ItemDataRole.DecorationRole)
    assert page.similar.x() > page.reasons.x()

    user.click(page.predictions.reasons, QPoint(8, page.predictions.reasons.height() // 2))
    assert user.studio.predictions.frame["reason_1"][row].startswith(page.reasons.chart.steps[0].name)
    user.press("file reasons")
    assert not page.predictions.reasons.isChecked()
    assert "reason_1" not in user.studio.predictions.frame
    user.press("reset row")
    assert page.typed_row.origin.text() == "a typical row"


def test_the_similar_rows_are_listed_with_their_own_cells(graded_user):
    user = graded_user
    user.click_cell(user.window.data.cells, 7, 0)
    page = user.go_to("Predict")
    similar = page.case.similar
    assert 7 not in similar.rows
    assert similar.frame.rows() == user.frame[[7, *similar.rows]].select(similar.frame.columns).rows()
    headers = [page.similar.rows.headerData(i, Qt.Orientation.Vertical) for i in range(2)]
    assert headers == ["this row", f"row {similar.rows[0] + 1}"]
    assert page.similar.y() > page.reasons.y()
    assert page.similar.grid.viewport().height() > 7 * page.similar.grid.rowHeight(0)


def test_a_click_on_a_reason_puts_the_cursor_in_its_box(graded_user):
    page = graded_user.go_to("Predict")
    chart = page.reasons.chart
    graded_user.click(chart, QPoint(20, round(1.5 * chart.line_height)))
    assert page.typed_row.boxes[chart.steps[0].name].hasFocus()


def test_the_interval_follows_the_level_and_goes_with_an_edit_by_hand(curve_user):
    user = curve_user
    page, model = user.go_to("Predict"), user.studio.state.model
    view = page.typed_row.answer
    user.pick(view.level, "99%")
    expected = model.predict_interval(pl.DataFrame([page.case.answer.cells]), level=0.99)
    assert page.case.answer.bounds == pytest.approx(expected)
    assert view.interval.text().startswith("interval: ")

    user.press("level 50%")
    assert (view.level.currentText(), page.case.answer.level) == ("50%", 0.5)

    user.window.network_editor.edit("Resize", lambda network: resize_unit(network, 0, 2))
    user.wait()
    assert np.isfinite(page.case.answer.outputs).all()
    assert not view.interval.isVisible()
    assert view.remark.text() == user.studio.state.model.no_intervals_reason != ""


def test_a_column_that_is_mostly_empty_is_empty_in_the_typical_row(launch, graded, tmp_path):
    graded.with_columns(site=pl.when(pl.int_range(pl.len()) % 3 == 0).then("site")).write_csv(tmp_path / "gaps.csv")
    user = launch(str(tmp_path / "gaps.csv"))
    user.train(preset="quick")
    boxes = user.go_to("Predict").typed_row.boxes
    assert (boxes["site"].text(), bool(boxes["flow"].text())) == ("", True)


def test_closing_the_window_cancels_the_pages_jobs(curve_user):
    case = curve_user.go_to("Predict").case
    case.edit("x", "1")
    assert case.worker.busy
    assert curve_user.window.close()
    assert not case.worker.busy
