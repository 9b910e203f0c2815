from PySide6.QtCore import Qt

from rbfstudio.gui.data.columns import ROLE

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
BILL = "bill length (mm)"


def cell(user, name, row):
    return user.studio.state.table.frame[name][row]


def type_over(user, row, column, text):
    user.click_cell(user.window.data.cells, row, column)
    user.keys(text[0], text[1:], Key.Key_Return)
    user.wait()


def test_edit_undo_redo(user):
    type_over(user, 1, 2, "55.5")
    assert cell(user, BILL, 1) == 55.5
    assert user.window.diagram.outdated.isVisible()
    assert user.window.isWindowModified()
    user.press("undo")
    assert cell(user, BILL, 1) == 39.5
    assert not user.window.diagram.outdated.isVisible()
    assert not user.window.isWindowModified()
    user.keys(Key.Key_Y, modifier=CONTROL)
    assert cell(user, BILL, 1) == 55.5


def test_a_word_in_a_number_column_is_refused(user):
    type_over(user, 1, 2, "long")
    assert "'long' is not a number" in user.message
    assert cell(user, BILL, 1) == 39.5


def test_a_fraction_in_a_column_of_whole_numbers_is_kept(user):
    type_over(user, 0, 4, "181.5")
    assert [cell(user, "flipper length (mm)", row) for row in (0, 1)] == [181.5, 186]


def test_a_new_class_can_be_typed_and_trained(user):
    type_over(user, 0, 0, "Emperor")
    user.press("train")
    assert "Emperor" in user.studio.state.model.classes


def test_the_predictions_stand_beside_the_target_and_cannot_be_edited(user):
    cells, state = user.window.data.cells.cells, user.studio.state
    assert [cells.index(row, 1).data() for row in range(344)] == state.model.predict(state.table).tolist()
    type_over(user, 0, 1, "Gentoo")
    assert user.studio.state is state


def test_a_role_is_changed_from_its_menu(user):
    user.click_cell(user.window.data.columns, 6, ROLE)
    user.choose_from_menu("ignored")
    user.press("train")
    assert "year" not in user.studio.state.model.encoder.kinds
