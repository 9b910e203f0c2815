import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMessageBox

from rbfstudio.evaluation.splits import Split
from rbfstudio.plugin.authoring import create_plugin_file
from rbfstudio.plugin.discovery import current_registry

CTRL, ANSWER = Qt.KeyboardModifier.ControlModifier, QMessageBox.StandardButton
TIMEOUT_MS = 60_000


@pytest.fixture
def user(plugin_folder, launch):
    user = launch("moons:rows=100")
    user.go_to("Plugins")
    return user


def create_plugin(user, name, kind="basis"):
    workshop = user.window.plugins.workshop
    user.click(workshop.listing.new_button)
    user.pick(workshop.new_plugin_bar.kind_choice, kind)
    focus(user, workshop.new_plugin_bar.name_edit)
    user.retype(workshop.new_plugin_bar.name_edit, name)
    user.click(workshop.new_plugin_bar.create_button)
    return workshop


def focus(user, widget):
    widget.activateWindow()
    user.qtbot.waitUntil(widget.isActiveWindow, timeout=TIMEOUT_MS)
    widget.setFocus()


def click_in_list(user, name):
    view = user.window.plugins.workshop.listing.view
    (item,) = view.findItems(name, Qt.MatchFlag.MatchExactly)
    view.scrollToItem(item)
    user.click(view.viewport(), view.visualItemRect(item).center())
    user.wait()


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
    view = user.window.plugins.workshop.listing.view
    return {
        item.text(): item.data(Qt.ItemDataRole.AccessibleDescriptionRole)
        for item in map(view.item, range(view.count()))
    }


def test_the_page_is_built_when_first_shown_and_an_empty_one_offers_to_start(plugin_folder, launch):
    user = launch("moons:rows=100")
    assert user.window.plugins.workshop is None
    workshop = user.go_to("Plugins").workshop
    user.click(workshop.welcome.button)
    user.keys(Qt.Key.Key_Escape)
    assert not workshop.new_plugin_bar.isVisible()
    user.click(workshop.welcome.button)
    user.keys(Qt.Key.Key_Return)
    user.wait()
    assert (workshop.entry.key, workshop.welcome.isVisible()) == (("basis", "my-basis"), False)


def test_the_map_is_beside_the_editor_and_follows_the_plugin(user):
    workshop = create_plugin(user, "bump")
    editor, pane = workshop.source_pane.editor, workshop.map_pane
    assert user.window.size().toTuple() == (1366, 768)
    assert editor.mapToGlobal(editor.rect().topRight()).x() < pane.mapToGlobal(pane.rect().topLeft()).x()
    assert min(pane.map.plot.height(), workshop.bench.curves.views[0].plot.height()) >= 200
    assert not editor.horizontalScrollBar().maximum()
    assert pane.status.text() == "Press “Train with It” to try bump."
    user.wait_until(lambda: not pane.map.busy)
    before = pane.map.grab().toImage()
    replace_code(user, workshop, "1 + r**2", "1 + r**6", save=False)
    user.keys(Qt.Key.Key_Return, modifier=CTRL)
    user.wait()
    user.wait_until(lambda: not pane.map.busy)
    assert "r**6, -power" in workshop.source_pane.editor.text
    assert pane.title.text() == "The network with bump"
    assert "held-out rows" in pane.status.text()
    assert pane.map.grab().toImage() != before


def test_the_pages_shortcuts_hold_wherever_the_focus_is_and_only_on_that_page(user):
    window, bar = user.window, user.window.plugins.workshop.new_plugin_bar
    user.qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    assert (bar.isVisible(), len(user.frame)) == (True, 100)
    user.go_to("Build")
    user.qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    user.wait()
    assert not len(user.frame)


def test_leaving_unsaved_code_for_another_plugin_asks_first(user):
    workshop = create_plugin(user, "bump")
    replace_code(user, workshop, "heavy", "long", save=False)
    user.will_answer(ANSWER.Cancel)
    click_in_list(user, "cubic")
    assert workshop.entry.name == workshop.listing.view.currentItem().text() == "bump"
    user.will_answer(ANSWER.Discard)
    click_in_list(user, "cubic")
    assert "def cubic" in workshop.source_pane.editor.text


def test_a_plugin_is_created_edited_broken_fixed_and_trained_with_without_a_restart(user):
    workshop, form = create_plugin(user, "bump"), user.window.training.methods["basis"]
    assert read_listing(user)["bump"] == "Basis, bump.py (ready)\nA bell with heavy tails."
    assert plotted_peak(workshop) == pytest.approx(1)
    assert not workshop.bench.parameters.verticalScrollBar().maximum()
    user.click(workshop.map_pane.train_button)
    assert user.studio.state.model.recipe.basis == "bump:power=1"

    replace_code(user, workshop, "= 1.0)", "= 1.0, height=2.0)", save=False)
    replace_code(user, workshop, "return ", "return height * ")
    assert plotted_peak(workshop) == pytest.approx(2)
    assert list(form.fields) == list(workshop.bench.parameters.settings.fields) == ["power", "height"]
    assert user.studio.state.outdated_reason == "basis"

    replace_code(user, workshop, "height * ", "hieght * ")
    line = workshop.source_pane.editor.textCursor().block()
    assert not workshop.source_pane.editor.textCursor().atBlockStart()
    assert "hieght" in line.text()
    assert workshop.source_pane.editor.error_line == line.blockNumber() + 1
    assert f"(bump.py, line {line.blockNumber() + 1})" in workshop.source_pane.status.text()
    assert "NameError" in read_listing(user)["bump"]
    assert "last good version" in read_listing(user)["bump"]
    assert plotted_peak(workshop) == pytest.approx(2)

    replace_code(user, workshop, "hieght * ", "3 * height * ", save=False)
    user.click(workshop.map_pane.train_button)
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
    user.click(workshop.map_pane.train_button)
    assert getattr(user.studio.state.model.recipe, workshop.entry.plugin.kind).startswith("mine:")


@pytest.mark.parametrize(
    ("kind", "old", "new_text"), [("basis", "+ r**2", "+ r**4"), ("solver", "+= penalty", "+= 9e3 * penalty")]
)
def test_in_live_mode_the_network_follows_a_save_and_the_benchs_slider(user, kind, old, new_text):
    workshop = create_plugin(user, "mine", kind)
    user.click(workshop.map_pane.train_button)
    user.press("live")
    networks = [user.studio.scene.model.network]
    replace_code(user, workshop, old, new_text)
    networks.append(user.studio.scene.model.network)
    next(iter(workshop.bench.parameters.settings.fields.values())).slider.setValue(30)
    user.wait()
    networks.append(user.studio.scene.model.network)
    assert len({network.weights.tobytes() for network in networks}) == 3
    assert not user.studio.state.outdated_reason


def test_a_fault_in_mid_run_is_marked_in_the_editor(user):
    workshop = create_plugin(user, "mine", "solver")
    replace_code(user, workshop, "+= penalty", "+= penalty[0]", save=False)
    user.click(workshop.map_pane.train_button)
    assert "solver 'mine' failed: TypeError" in workshop.source_pane.status.text()
    assert workshop.source_pane.editor.error_line == workshop.source_pane.editor.textCursor().blockNumber() + 1


def test_another_editors_save_is_followed_and_a_lost_parameter_leaves_the_recipe(user, plugin_folder, qtbot):
    workshop, file = create_plugin(user, "bump"), plugin_folder / "bump.py"
    user.click(workshop.map_pane.train_button)
    workshop.bench.parameters.settings.fields["power"].slider.setValue(200)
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
    user.click(workshop.listing.reload_button)
    user.will_answer(ANSWER.Save, ANSWER.Cancel)
    assert not user.window.close()
    assert ("long tails" in workshop.source_pane.editor.text, file.read_text()) == (True, "# Theirs.")
    user.will_answer(ANSWER.Save, ANSWER.Yes)
    assert user.window.plugins.may_close()
    assert "long tails" in file.read_text(encoding="utf-8")


def test_a_built_in_is_benched_and_copied_but_not_changed(user):
    user.press("bench")
    workshop = user.window.plugins.workshop
    assert (workshop.entry.name, workshop.source_pane.editor.isReadOnly()) == ("gaussian", True)
    workshop.bench.compare_menu.aboutToShow.emit()
    next(action for action in workshop.bench.compare_menu.actions() if action.text() == "cubic").trigger()
    user.click(workshop.source_pane.copy_button)
    user.click(workshop.new_plugin_bar.create_button)
    assert workshop.bench.result.names == ["my-gaussian", "cubic", "gaussian"]
    assert not workshop.source_pane.editor.isReadOnly()
    text_by_topic = {finding.topic: finding.text for finding in workshop.bench.findings.findings}
    assert text_by_topic["Derivative"] == "Declared, and right."


def test_one_button_ranks_a_basis_and_its_tuned_values_can_be_adopted(user):
    user.studio.project.edit_recipe(preset="classic", units=6)
    user.studio.project.edit_split(Split(hold_out=0.3))
    workshop = create_plugin(user, "bump")
    replace_code(user, workshop, "= 1.0)", "= 9.5)")
    view = workshop.bench.ranking
    user.click(view.button)
    rows = [view.listing.topLevelItem(i) for i in range(view.listing.topLevelItemCount())]
    assert {item.text(0) for item in rows} == {plugin.name for plugin in current_registry().of_kind("basis")}
    assert view.listing.isVisible()
    assert view.caption.text().startswith("Of 10 others, bump ")
    user.click(view.adopt_button)
    assert str(workshop.bench.method) == f"bump:{view.ranking.tested.settings}" != "bump:power=9.5"
    assert not view.adopt_button.isVisible()
    assert view.caption.text().startswith("Of 10 others")
    user.studio.project.edit_recipe(units=5)
    assert view.caption.text().startswith("Out of date: the settings changed. Of 10 others")
    replace_code(user, workshop, "1 + r**2", "1 + r**4")
    assert view.caption.text().startswith("Out of date: the plugin changed.")
    user.sample("xor")
    assert (view.listing.topLevelItemCount(), view.caption.text()[:24]) == (0, "“Rank on My Data” trains")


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
    assert user.window.navigator.badges["Plugins"] == "1 broken"
    workshop = user.go_to("Plugins").workshop
    assert read_listing(user)["typo.py (broken)"].endswith("SyntaxError: invalid syntax (typo.py, line 2)")
    assert workshop.source_pane.editor.error_line == 2


def test_a_project_says_what_is_missing_and_works_again_when_it_appears(user, plugin_folder, tmp_path, qtbot):
    user.click(create_plugin(user, "bump").map_pane.train_button)
    user.window.storage.save(tmp_path / "p.rbf")
    with qtbot.waitSignal(user.studio.plugins_reloaded, timeout=TIMEOUT_MS):
        (plugin_folder / "bump.py").unlink()
    user.open(tmp_path / "p.rbf")
    bar = user.window.plugin_bar
    assert bar.isVisible()
    assert "p.rbf needs the basis 'bump:power=1'" in bar.message.text()
    assert user.window.training.methods["basis"].choice.currentText() == "bump (missing)"
    for page in ("Results", "Predict", "Plugins", "Build"):
        user.go_to(page).grab()
    assert (user.studio.scene.model, user.message) == (None, "")
    with qtbot.waitSignal(user.studio.plugins_reloaded, timeout=TIMEOUT_MS):
        create_plugin_file("basis", "bump")
    user.wait()
    assert user.studio.scene.model is user.studio.state.run.model
    assert not (bar.isVisible() or user.studio.project.is_unsaved)
