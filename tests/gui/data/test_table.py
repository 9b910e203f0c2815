import polars as pl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

import rbfstudio as rbf
from rbfstudio.gui.data import cells as cells_module
from rbfstudio.gui.data.columns import KIND, ROLE

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
BILL, SPECIES, PREDICTED = "bill length (mm)", 7, 8


def column_values(user, column):
    model = user.window.data.cells.cell_model
    return [model.value(row, column) for row in range(model.length)]


def click_header(user, column):
    view = user.window.data.cells
    view.scrollTo(view.model().index(0, column))
    header = view.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 20, 8))


def test_edit_undo_redo(user):
    user.type_over(1, 0, "55.5")
    assert user.frame[1, BILL] == 55.5
    assert user.window.diagram.retrain_button.isVisible()
    assert user.window.isWindowModified()
    user.press("undo")
    assert user.frame[1, BILL] == 39.5
    assert not user.window.diagram.retrain_button.isVisible()
    assert not user.window.isWindowModified()
    user.keys(Key.Key_Y, modifier=CONTROL)
    assert user.frame[1, BILL] == 55.5


def test_a_word_in_a_number_column_is_refused(user):
    user.type_over(1, 0, "long")
    assert "'long' is not a number" in user.message
    assert user.frame[1, BILL] == 39.5


def test_a_new_class_can_be_typed_and_trained(user):
    user.type_over(0, SPECIES, "Emperor")
    user.press("train")
    assert "Emperor" in user.studio.state.model.classes


def test_the_predictions_stand_beside_the_target_and_cannot_be_edited(user):
    state, view = user.studio.state, user.window.data.cells
    assert column_values(user, PREDICTED) == state.model.predict(state.table).tolist()
    assert view.viewport().rect().contains(view.visualRect(view.model().index(0, PREDICTED)))
    user.type_over(0, PREDICTED, "Gentoo")
    assert user.studio.state is state


def test_a_role_and_a_kind_are_changed_from_their_menus(user):
    user.click_cell(user.window.data.columns, 0, ROLE)
    user.choose_from_menu("ignored")
    user.click_cell(user.window.data.columns, 6, KIND)
    user.choose_from_menu("category")
    user.press("train")
    kinds = user.studio.state.model.encoder.kinds
    assert (BILL in kinds, kinds["year"]) == (False, "category")


def test_rows_are_inserted_typed_at_the_end_and_deleted(user):
    before = user.frame
    user.select(2, 0, 4, 1)
    user.press("insert rows")
    assert user.frame[BILL][1:6].to_list() == [39.5, None, None, None, 40.3]
    user.type_over(347, 0, "7")
    assert (len(user.frame), user.frame[-1, BILL]) == (348, 7)
    user.press("undo")
    user.select(2, 0, 4, 0)
    user.press("delete rows")
    assert user.frame.equals(before)


def test_columns_are_inserted_named_and_deleted(user):
    user.click_cell(user.window.data.cells, 0, 1)
    user.press("insert right")
    user.keys("nest", Key.Key_Return)
    assert user.frame.columns[2] == "nest"
    user.type_over(0, 2, "rock")
    assert user.studio.state.table.column("nest").kind == "category"
    user.select(0, 0, 0, 1)
    user.press("delete columns")
    assert user.frame.columns[0] == "nest"
    assert user.studio.scene.model is None
    user.press("undo")
    assert user.studio.scene.model


def test_a_range_goes_to_a_spreadsheet_and_back(user):
    user.select(0, 3, 1, 4)
    user.keys(Key.Key_C, modifier=CONTROL)
    assert QApplication.clipboard().text() == "3750\tmale\n3800\tfemale\n"
    QApplication.clipboard().setText('1,000.5\t"a\tb"\r\n\t=x\r\n')
    user.click_cell(user.window.data.cells, 343, 3)
    user.keys(Key.Key_V, modifier=CONTROL)
    assert user.frame[343:, 3:5].rows() == [(1000.5, "a\tb"), (None, "=x")]
    user.press("undo")
    assert len(user.frame) == 344


def test_whole_rows_paste_back_without_their_predictions(user):
    user.select(0, 0, 0, PREDICTED)
    user.press("cut")
    assert user.frame.row(0) == (None,) * 8
    user.click_cell(user.window.data.cells, 200, 0)
    user.press("paste")
    assert user.frame.row(200) == (39.1, 18.7, 181, 3750, "male", "Torgersen", 2007, "Adelie")


@pytest.mark.parametrize("max_cells", [0, 10**9])
def test_sorting_and_filtering_change_the_view_and_edits_reach_the_right_row(user, monkeypatch, max_cells):
    monkeypatch.setattr(cells_module, "_MAX_SYNCHRONOUS_CELLS", max_cells)
    before, finder = user.frame, user.window.data.find_bar
    click_header(user, 0)
    click_header(user, 0)
    assert column_values(user, 0) == before[BILL].sort(descending=True, nulls_last=True).to_list()
    user.retype(finder.query, "Island = dream")
    user.click(finder.filter_button)
    assert set(column_values(user, 5)) == {"Dream"}
    assert finder.count.text() == "124 shown"
    assert not user.studio.state.outdated_reason
    user.type_over(0, 1, "1")
    assert user.frame.filter(pl.col("bill depth (mm)") == 1)[BILL].to_list() == [58.0]
    user.window.data.cells.selectAll()
    user.press("delete rows")
    assert user.frame.equals(before.filter(pl.col("island") != "Dream"))
    user.press("keep order")
    assert user.frame[0, BILL] == 59.6


def test_find_goes_from_match_to_match(user):
    view, finder = user.window.data.cells, user.window.data.find_bar
    user.retype(finder.query, "chinSTRAP")
    for row in (276, 277):
        user.keys(Key.Key_Return)
        user.wait()
        assert (view.currentIndex().row(), view.currentIndex().column()) == (row, SPECIES)
    assert finder.count.text() == "2 of 68"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_the_table_is_saved_in_other_formats(user, tmp_path, suffix):
    user.type_over(0, 5, "=1+1")
    user.will_answer(tmp_path / f"out{suffix}")
    user.press("save table")
    assert rbf.read_table(tmp_path / f"out{suffix}").frame.equals(user.frame)


def test_a_new_table_takes_a_paste_from_a_spreadsheet_whole(user):
    user.press("new")
    QApplication.clipboard().setText("Dose\tEffect\r\n" + "".join(f"{i},5\t{i * i}\r\n" for i in range(30)))
    user.press("paste")
    assert (user.frame.columns, user.frame.row(2)) == (["Dose", "Effect"], (2.5, 4))
    assert user.window.isWindowModified()


def test_typing_along_a_sorted_row_stays_in_that_row(user):
    click_header(user, 0)
    user.click_cell(user.window.data.cells, 0, 0)
    user.keys("9", "9", Key.Key_Tab, "1", "1", Key.Key_Return)
    user.click_cell(user.window.data.cells, 344, 0)
    user.keys("1", Key.Key_Tab, "2", Key.Key_Return)
    assert user.frame[[142, 344], :2].rows() == [(99, 11), (1, 2)]


def test_a_selected_row_is_followed_through_a_sort_and_dropped_when_rows_move(user):
    before = user.frame
    user.click_cell(user.window.data.cells, 0, 0)
    click_header(user, 0)
    user.press("delete rows")
    assert user.frame.equals(before[1:])
    user.click_cell(user.window.data.cells, 5, 0)
    user.press("keep order")
    assert not user.studio.selection.rows


def test_a_cell_being_typed_survives_the_first_training(user, graded_csv):
    user.open(graded_csv)
    user.studio.project.edit_recipe(preset="quick")
    user.click_cell(user.window.data.cells, 0, 0)
    user.press("train", wait=False)
    user.window.data.cells.setFocus()
    user.keys("1", "2")
    user.wait()
    user.keys("3", Key.Key_Return)
    assert user.frame[0, 0] == 123
    assert user.window.data.cells.cell_model.prediction_columns


def test_a_new_table_is_typed_in_cell_by_cell(user):
    user.press("new")
    user.click_cell(user.window.data.columns, 1, KIND)
    user.choose_from_menu("category")
    user.type_over(0, 0, "1.5")
    user.window.grab()
    user.type_over(0, 2, "yes")
    assert user.frame.rows() == [(1.5, None, "yes")]


def test_training_scrolls_to_the_predictions_without_cutting_a_column(user):
    cells = user.window.data.cells
    (last,) = cells.cell_model.prediction_columns
    assert 0 < cells.columnViewportPosition(last) <= cells.viewport().width() - cells.columnWidth(last)
    for position in range(cells.horizontalScrollBar().maximum(), -1, -1):
        cells.horizontalScrollBar().setValue(position)
        assert cells.columnViewportPosition(cells.columnAt(0)) == 0


def test_the_last_row_stays_whole_when_a_table_that_is_scrolled_to_its_end_is_resized(user):
    cells = user.window.data.cells
    for height in (768, 761, 754):
        user.window.resize(1366, height)
        user.wait()
        cells.scrollToBottom()
        cells.updateGeometries()
        assert cells.rowViewportPosition(cells.rowAt(0)) == 0
        assert cells.rowViewportPosition(cells.model().rowCount() - 1) + cells.rowHeight(0) <= cells.viewport().height()
