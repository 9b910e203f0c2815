"""Opening, importing, saving and recovering files in the window."""

import shutil

import polars as pl
import pytest
import xlsxwriter
from PySide6.QtWidgets import QMessageBox

import rbfstudio as rbf
from rbfstudio.gui.shell import recovery
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project

Buttons = QMessageBox.StandardButton


@pytest.fixture
def prompt_autosave(monkeypatch):
    monkeypatch.setattr(recovery, "MIN_AUTOSAVE_DELAY_MS", 10)


def shown_import_settings(user):
    return [choice.currentText() for choice in user.window.import_bar.choices.values() if choice.isVisible()]


def test_the_import_bar_shows_what_was_decided_and_changes_it(user, tmp_path):
    (tmp_path / "t.csv").write_text("Mesures été\n\ntaille;catégorie\n1,500;é\n2,250;à\n3,750;é\n", encoding="cp1252")
    user.open(tmp_path / "t.csv")
    bar = user.window.import_bar
    assert bar.summary.text() == "Read t.csv, with 3 notes on what was skipped or assumed."
    assert (shown_import_settings(user), bar.notes.isVisible(), user.message) == ([], False, "")
    user.click(bar.details_button)
    assert shown_import_settings(user) == [
        "Header: line 3",
        "Separator: semicolon",
        "Decimal: comma",
        "Encoding: cp1252",
    ]
    assert bar.notes.isVisible()
    assert "line 1 ('Mesures été')" in bar.notes.toPlainText()
    user.pick(user.window.import_bar.choices["decimal"], "Decimal: point")
    assert user.frame["taille"].to_list() == [1500, 2250, 3750]
    user.press("undo")
    assert (user.frame[0, 0], shown_import_settings(user)[2]) == (1.5, "Decimal: comma")


def test_another_sheet_is_chosen(user, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("First", "Second"):
            pl.DataFrame({name: [1.5, 2, 3], "y": [4, 5, 6]}).write_excel(book, name)
    user.open(tmp_path / "t.xlsx")
    user.press("import")
    user.pick(user.window.import_bar.choices["sheet"], "Sheet: Second")
    assert user.frame.columns == ["Second", "y"]


def test_a_file_that_was_refused_can_be_tried_with_other_settings(user, tmp_path):
    (tmp_path / "t.csv").write_text("a,c:b\n" + "x,1,2,3:1\ny,3,4,5:2\n" * 5)
    user.open(tmp_path / "t.csv")
    assert "Cannot read t.csv" in user.message
    user.pick(user.window.import_bar.choices["separator"], "Separator: :")
    assert user.frame.row(1) == ("y,3,4,5", 2)


def test_it_starts_on_the_last_project_while_that_exists(launch, tmp_path, graded_csv):
    user = launch(None)
    assert user.studio.project.sample.name == "penguins"
    user.sample("xor")
    user.will_answer(tmp_path / "work")
    user.press("save")
    user.open(graded_csv)
    user.window.close()
    assert launch(None).studio.project.path == tmp_path / "work.rbf"
    (tmp_path / "work.rbf").write_text("?")
    user = launch(None)
    assert (user.studio.project.sample.name, "work.rbf is damaged" in user.message) == ("penguins", True)
    (tmp_path / "work.rbf").unlink()
    user = launch(None)
    assert (user.studio.project.sample.name, user.message) == ("penguins", "")


def test_recent_files_open_again(launch, graded_csv):
    user = launch()
    user.open(graded_csv)
    user.window.close()
    user = launch()
    menu = user.window.commands["recent"].menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    user.wait()
    assert user.studio.state.table.name == "graded.csv"


@pytest.mark.usefixtures("prompt_autosave")
def test_unsaved_work_is_offered_back_after_a_crash(launch, graded_csv, tmp_path):
    folder, user = tmp_path / "home" / "recovery", launch()
    user.open(graded_csv)
    user.train(preset="quick")
    user.type_over(0, 0, "1.25")
    user.wait_until(lambda: not user.window.recovery.pending)
    assert not launch().window.recovery.isVisible()  # That window is alive, and its copy is its own.

    shutil.copy(next(folder.glob("*.rbf")), folder / "crashed.rbf")
    second_user = launch()
    assert second_user.window.recovery.text.text().startswith("Unsaved work on graded.csv")
    second_user.click(second_user.window.recovery.restore_button)
    assert second_user.frame.equals(user.frame)
    assert (second_user.status, second_user.window.isWindowModified()) == (user.status, True)
    assert len(list(folder.glob("*.rbf"))) == 2
    second_user.will_answer(tmp_path / "kept")
    second_user.press("save")
    user.will_answer(QMessageBox.StandardButton.Discard)
    user.window.close()
    assert not list(folder.glob("*.rbf"))


def test_saving_the_model_alone_says_when_it_holds_training_rows(launch, tmp_path):
    user = launch("xor")
    for command in ("save model", "export .c"):
        user.will_answer(tmp_path / "m", QMessageBox.StandardButton.Cancel)
        user.press(command)
    assert not list(tmp_path.glob("m.*"))
    user.will_answer(tmp_path / "m", QMessageBox.StandardButton.Save)
    user.press("save model")
    assert "4 of the 4 centres are themselves training rows" in user.message
    assert rbf.load(tmp_path / "m.rbf").predict([[0, 1]]) == 1


def save_sample(name, path):
    save_project(path, open_document(name).state, [])
    return path


def test_save_asks_only_when_the_file_changed_on_disk(launch, tmp_path):
    path = save_sample("xor", tmp_path / "p.rbf")
    user = launch(str(path))
    for units in (2, 3):
        user.studio.project.edit_recipe(units=units)
        path.touch()
        user.press("save")
        assert open_document(path).state.recipe.units == units
    theirs = save_sample("iris", path).read_bytes()
    user.studio.project.edit_recipe(units=4)
    user.will_answer(Buttons.Save, Buttons.Cancel)
    assert not user.window.close()
    mine = tmp_path / "mine.rbf"
    user.will_answer(Buttons.Save, mine)
    user.press("save")
    assert (path.read_bytes(), user.studio.project.path) == (theirs, mine)
    save_sample("iris", mine)
    user.will_answer(Buttons.Yes)
    user.press("save")
    assert open_document(mine).state.recipe.units == 4


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.usefixtures("prompt_autosave")
def test_recovered_work_is_not_saved_over_a_changed_file(launch, tmp_path, changed):
    path, folder = save_sample("xor", tmp_path / "p.rbf"), tmp_path / "home" / "recovery"
    user = launch(str(path))
    user.studio.project.edit_recipe(units=2)
    user.wait_until(lambda: not user.window.recovery.pending)
    shutil.copy(next(folder.glob("*.rbf")), folder / "crashed.rbf")
    if changed:
        save_sample("iris", path)
    second_user = launch("xor")
    second_user.click(second_user.window.recovery.restore_button)
    if changed:
        second_user.will_answer(Buttons.Cancel)
    second_user.press("save")
    assert second_user.studio.project.is_unsaved == changed
    assert len(open_document(path).state.table) == (150 if changed else 4)


def test_a_write_protected_file_is_kept_with_a_message(launch, tmp_path):
    path = save_sample("xor", tmp_path / "p.rbf")
    table = tmp_path / "t.csv"
    table.write_text("mine")
    before = [file.read_bytes() for file in (path, table)]
    user = launch(str(path))
    user.studio.project.edit_recipe(units=2)
    for file, write in ((path, user.window.storage.save), (table, user.window.storage.save_table)):
        file.chmod(0o444)
        write(file)
        user.wait()
        assert f"{file.name}: it is write-protected" in user.message
    assert ([file.read_bytes() for file in (path, table)], user.studio.project.is_unsaved) == (before, True)


def test_a_click_turns_an_import_rule_off_and_on_again(user, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n" + "".join(f"{-999 if i % 5 == 0 else i},{i / 7}\n" for i in range(30)))
    user.window.storage.open(tmp_path / "t.csv")
    user.wait()
    for ticked, missing_count in ((True, 6), (False, 0), (True, 6)):
        (action,) = user.window.import_bar.rules_button.menu().actions()
        assert (action.isChecked(), user.studio.state.table.frame["a"].null_count()) == (ticked, missing_count)
        action.trigger()
        user.wait()
