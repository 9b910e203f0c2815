import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMessageBox

from rbfstudio.plugin.authoring import create_plugin_file
from rbfstudio.plugin.discovery import current_registry

CTRL, ANSWER = Qt.KeyboardModifier.ControlModifier, QMessageBox.StandardButton
TIMEOUT_MS = 60_000


@pytest.fixture
def user(plugin_folder, launch):
    user = launch("moons:rows=100")
    user.window.reports.show_page(user.window.reports.plugins)
    return user


def create_plugin(user, name, kind="basis"):
    panel = user.window.reports.plugins
    user.click(panel.buttons["New Plugin…"])
    workshop = panel.workshop
    user.pick(workshop.new_plugin_bar.kind_choice, kind)
    focus(user, workshop.new_plugin_bar.name_edit)
    user.retype(workshop.new_plugin_bar.name_edit, name)
    user.click(workshop.new_plugin_bar.create_button)
    return workshop


def focus(user, widget):
    widget.activateWindow()
    user.qtbot.waitUntil(widget.isActiveWindow, timeout=TIMEOUT_MS)
    widget.setFocus()


def replace_code(user, workshop, old, new, save=True):
    editor = workshop.source_pane.editor
    focus(user, editor)
    editor.moveCursor(QTextCursor.MoveOperation.Start)
    assert editor.find(old)
    user.keys(new)
    if save:
        user.keys(Qt.Key.Key_S, modifier=CTRL)
        user.wait()


def plotted_peak(workshop):
    return workshop.bench.curves.views[0].chart.series[-1].points[0, 1]


def read_listing(user):
    listing = user.window.reports.plugins.listing
    items = map(listing.topLevelItem, range(listing.topLevelItemCount()))
    return {item.text(1): [item.text(i) for i in (0, 2, 3, 4, 5)] for item in items}


def test_a_plugin_is_created_edited_broken_fixed_and_trained_with_without_a_restart(user):
    workshop, form = create_plugin(user, "bump"), user.window.training.methods["basis"]
    assert read_listing(user)["bump"] == ["basis", "ready", "bump.py", "power=1", "A bell with heavy tails."]
    assert plotted_peak(workshop) == pytest.approx(1)
    assert not workshop.bench.verticalScrollBar().maximum()
    user.click(workshop.train_button)
    assert user.studio.state.model.recipe.basis == "bump:power=1"

    replace_code(user, workshop, "= 1.0)", "= 1.0, height=2.0)", save=False)
    replace_code(user, workshop, "return ", "return height * ")
    assert plotted_peak(workshop) == pytest.approx(2)
    assert list(form.fields) == list(workshop.bench.settings.fields) == ["power", "height"]
    assert user.studio.state.outdated_reason == "basis"

    replace_code(user, workshop, "height * ", "hieght * ")
    line = workshop.source_pane.editor.textCursor().block()
    assert not workshop.source_pane.editor.textCursor().atBlockStart()
    assert "hieght" in line.text()
    assert workshop.source_pane.editor.error_line == line.blockNumber() + 1
    assert f"(bump.py, line {line.blockNumber() + 1})" in workshop.source_pane.status.text()
    assert "NameError" in read_listing(user)["bump"][-1]
    assert (read_listing(user)["bump"][1], plotted_peak(workshop)) == ("last good version", pytest.approx(2))

    replace_code(user, workshop, "hieght * ", "3 * height * ", save=False)
    user.click(workshop.train_button)
    model = user.studio.state.model
    assert (workshop.source_pane.editor.error_line, user.message, user.studio.state.outdated_reason) == (None, "", "")
    assert model.network.hidden.groups[0].basis.signature[0] == 6
    assert user.studio.state.run.score.accuracy > 0.9


@pytest.mark.parametrize("kind", ["clustering method", "width rule", "solver"])
def test_the_other_kinds_are_pictured_checked_and_trained_with(user, kind):
    workshop = create_plugin(user, "mine", kind)
    assert [finding.verdict for finding in workshop.bench.findings.findings] == ["good"]
    assert [len(picture.units) for (picture,) in workshop.bench.result.pictures] == [12, 12]
    workshop.grab()
    user.click(workshop.train_button)
    assert getattr(user.studio.state.model.recipe, workshop.entry.plugin.kind).startswith("mine:")


@pytest.mark.parametrize(
    ("kind", "old", "new_text"), [("basis", "+ r**2", "+ r**4"), ("solver", "+= penalty", "+= 9e3 * penalty")]
)
def test_in_live_mode_the_network_follows_a_save_and_the_benchs_slider(user, kind, old, new_text):
    workshop = create_plugin(user, "mine", kind)
    user.click(workshop.train_button)
    user.press("live")
    networks = [user.studio.scene.model.network]
    replace_code(user, workshop, old, new_text)
    networks.append(user.studio.scene.model.network)
    next(iter(workshop.bench.settings.fields.values())).slider.setValue(30)
    user.wait()
    networks.append(user.studio.scene.model.network)
    assert len({network.weights.tobytes() for network in networks}) == 3
    assert not user.studio.state.outdated_reason


def test_a_fault_in_mid_run_is_marked_in_the_editor(user):
    workshop = create_plugin(user, "mine", "solver")
    replace_code(user, workshop, "+= penalty", "+= penalty[0]", save=False)
    user.click(workshop.train_button)
    assert "solver 'mine' failed: TypeError" in workshop.source_pane.status.text()
    assert workshop.source_pane.editor.error_line == workshop.source_pane.editor.textCursor().blockNumber() + 1


def test_another_editors_save_is_followed_and_a_lost_parameter_leaves_the_recipe(user, plugin_folder, qtbot):
    workshop, file = create_plugin(user, "bump"), plugin_folder / "bump.py"
    user.click(workshop.train_button)
    workshop.bench.settings.fields["power"].slider.setValue(200)
    assert user.studio.state.recipe.basis == "bump:power=10"
    with qtbot.waitSignal(user.studio.plugins_reloaded, timeout=TIMEOUT_MS):
        file.write_text(file.read_text(encoding="utf-8").replace("power:", "p:").replace("-power", "-p"), "utf-8")
    user.wait()
    assert workshop.source_pane.editor.text == file.read_text(encoding="utf-8")
    assert user.studio.state.recipe.basis == "bump"


def test_neither_typing_nor_another_editors_work_is_lost_unasked(user, plugin_folder):
    workshop, file = create_plugin(user, "bump"), plugin_folder / "bump.py"
    replace_code(user, workshop, "heavy", "long", save=False)
    file.write_text("# Theirs.")
    user.click(user.window.reports.plugins.buttons["Reload"])
    user.will_answer(ANSWER.Save, ANSWER.Cancel)
    assert not user.window.close()
    assert ("long tails" in workshop.source_pane.editor.text, file.read_text()) == (True, "# Theirs.")
    user.will_answer(ANSWER.Save, ANSWER.Yes)
    assert workshop.close()
    assert "long tails" in file.read_text(encoding="utf-8")


def test_a_built_in_is_benched_and_copied_but_not_changed(user):
    panel = user.window.reports.plugins
    user.click(panel.buttons["Bench"])
    workshop = panel.workshop
    assert (workshop.entry.name, workshop.source_pane.editor.isReadOnly()) == ("gaussian", True)
    workshop.bench.compare_menu.aboutToShow.emit()
    next(action for action in workshop.bench.compare_menu.actions() if action.text() == "cubic").trigger()
    user.click(workshop.source_pane.copy_button)
    user.click(workshop.new_plugin_bar.create_button)
    assert workshop.bench.result.names == ["my-gaussian", "cubic", "gaussian"]
    assert not workshop.source_pane.editor.isReadOnly()
    text_by_topic = {finding.topic: finding.text for finding in workshop.bench.findings.findings}
    assert text_by_topic["Derivative"] == "Declared, and right."


def test_one_button_ranks_a_basis_against_the_built_in_ones_on_the_same_splits(user):
    user.studio.project.edit_recipe(preset="classic")
    ranking = create_plugin(user, "bump").bench.ranking
    user.click(ranking.button)
    scores = ranking.trials.scores
    assert set(scores) == {"bump:power=1", *(p.name for p in current_registry().of_kind("basis") if p.built_in)}
    order = [ranking.listing.topLevelItem(i).text(1) for i in range(len(scores))]
    assert [scores[name].accuracy for name in order] == sorted((s.accuracy for s in scores.values()), reverse=True)
    assert len({score.rows.tobytes() for score in scores.values()}) == 1
    better = sum(score.accuracy > scores["bump:power=1"].accuracy for score in scores.values())
    assert ranking.caption.text().startswith(f"bump:power=1 is number {better + 1} of 11")


def test_the_editor_indents_and_colours(user):
    editor = create_plugin(user, "bump").source_pane.editor
    focus(user, editor)
    editor.selectAll()
    user.keys("if a:", Qt.Key.Key_Return, "b = '''", Qt.Key.Key_Return, Qt.Key.Key_Backspace, "if", Qt.Key.Key_Home)
    user.keys(Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
    assert editor.text == "if a:\n    b = '''\n    if"
    user.wait()
    spans = [editor.document().findBlockByNumber(line).layout().formats() for line in range(3)]
    keyword, quote, inside = (line[-1].format.foreground().color().name() for line in spans)
    assert keyword != quote == inside
    user.keys(Qt.Key.Key_Tab, modifier=CTRL)
    assert not editor.hasFocus()


def test_a_broken_file_is_listed_and_opens_at_its_line(plugin_folder, launch):
    (plugin_folder / "typo.py").write_text("a = 1\ndef f(:")
    user = launch("moons:rows=100")
    reports = user.window.reports
    reports.show_page(reports.plugins)
    assert reports.tabs.tabText(reports.tabs.currentIndex()) == "Plugins (1 broken)"
    assert read_listing(user)["typo.py"][1::3] == ["broken", "SyntaxError: invalid syntax (typo.py, line 2)"]
    user.click(reports.plugins.buttons["Edit"])
    assert reports.plugins.workshop.source_pane.editor.error_line == 2


def test_a_project_says_what_is_missing_and_works_again_when_it_appears(user, plugin_folder, tmp_path, qtbot):
    user.click(create_plugin(user, "bump").train_button)
    user.window.storage.save(tmp_path / "p.rbf")
    with qtbot.waitSignal(user.studio.plugins_reloaded, timeout=TIMEOUT_MS):
        (plugin_folder / "bump.py").unlink()
    user.open(tmp_path / "p.rbf")
    bar, reports = user.window.plugin_bar, user.window.reports
    assert bar.isVisible()
    assert "p.rbf needs the basis 'bump:power=1'" in bar.message.text()
    assert user.window.training.methods["basis"].choice.currentText() == "bump (missing)"
    for tab in range(reports.tabs.count()):
        reports.tabs.setCurrentIndex(tab)
        user.wait()
        user.window.grab()
    assert (user.studio.scene.model, user.message) == (None, "")
    with qtbot.waitSignal(user.studio.plugins_reloaded, timeout=TIMEOUT_MS):
        create_plugin_file("basis", "bump")
    user.wait()
    assert user.studio.scene.model is user.studio.state.run.model
    assert not (bar.isVisible() or user.studio.project.is_unsaved)
