from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from rbfstudio.gui.training.hints import describe_preset
from rbfstudio.gui.widgets.basic import ComboBox
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.discovery import current_registry

PLUGINS = '''
import time
from typing import Annotated, Literal
from rbfstudio import Range, basis, solver

@basis
def bump(r, power: Annotated[float, Range(0, 9)] = 1.0, soft=True, side: Literal["in", "out"] = "in"):
    """<b>Mine</b>."""
    return (1 + r**2) ** -power

@solver
def endless(design):
    while True:
        time.sleep(0.005)
        yield design.cross()

@solver
def faulty(design):
    return design.cross()[5000]
'''


@pytest.fixture
def user(plugin_folder, launch):
    (plugin_folder / "mine.py").write_text(PLUGINS)
    (plugin_folder / "typo.py").write_text("def f(:")
    return launch("moons")


def unfold(user, title, kind):
    user.click(user.window.training.sections[title].button)
    return user.window.training.methods[kind]


def test_a_plugins_signature_becomes_its_form(user):
    form = unfold(user, "Basis", "basis")
    user.pick(form.choice, "bump")
    assert [type(field.editor) for field in form.fields.values()] == [QLineEdit, QCheckBox, ComboBox]
    assert (form.help.text(), form.help.textFormat()) == ("<b>Mine</b>.", Qt.TextFormat.PlainText)
    user.pick(form.fields["side"].editor, "out")
    user.retype(form.fields["power"].editor, "2.5e-1")
    user.press("train")  # With no Enter first.
    assert user.studio.state.model.recipe.basis == "bump:power=0.25,soft=true,side=out"
    assert not user.window.diagram.retrain_button.isVisible()


def test_a_bad_value_is_explained_in_place_and_stops_train(user):
    form, before = unfold(user, "Weights", "solver"), user.studio.state
    user.retype(form.fields["alpha"].editor, "0,1")
    user.press("train")
    assert "'alpha' must be a number of at least 0, not '0,1'" in user.message
    assert form.fields["alpha"].error_label.isVisible()
    assert user.studio.state is before


def test_auto_shows_what_it_picked_and_a_change_marks_the_model_out_of_date(user):
    panel = user.window.training
    unfold(user, "Centres", "clustering")
    assert panel.fields["units"].editor.placeholderText() == f"auto ({user.studio.state.model.network.units})"
    user.retype(panel.fields["units"].editor, "7")
    user.keys(Qt.Key.Key_Return)
    assert user.window.status.outdated.isVisible()
    user.click(user.window.diagram.retrain_button)
    assert user.studio.state.model.network.units == 7
    user.press("undo")
    user.press("undo")
    assert panel.fields["units"].editor.text() == ""
    assert not user.window.status.outdated.isVisible()


def test_what_cannot_apply_is_greyed_with_the_reason(user):
    panel = user.window.training
    user.pick(unfold(user, "Basis", "basis").choice, "cubic")
    assert not panel.methods["widths"].choice.isEnabled()
    assert panel.methods["widths"].help.text() == "This basis is the same at any width."
    user.pick(panel.target, "x2")
    for name in ("balanced", "per_class"):
        assert not panel.fields[name].isEnabled()
        assert panel.helps[name].text() == "A numeric target has no classes."
    solvers = panel.methods["solver"].choice
    assert not solvers.model().item(solvers.findText("perceptron (only for classification)")).isEnabled()
    user.press("train")
    assert user.status.startswith("Within ±")


def test_stop_keeps_the_last_model_and_adds_the_best_so_far_to_runs(user, qtbot):
    last = user.studio.state.run
    user.pick(user.window.training.preset, "Classic")
    user.pick(unfold(user, "Weights", "solver").choice, "endless")
    user.press("train", wait=False)
    qtbot.waitUntil(lambda: user.studio.progress.best_model is not None and user.window.status.bar.value() > 0)
    assert user.window.status.bar.isVisible()
    user.press("stop")
    assert user.studio.state.run is last
    runs = user.window.results.run_list
    assert runs.topLevelItem(0).text(3) == "stopped early"
    runs.itemActivated.emit(runs.topLevelItem(0), 0)
    assert user.studio.state.model.recipe.solver == "endless"


def test_opening_other_data_drops_the_run_in_progress(user, graded_csv):
    user.pick(unfold(user, "Weights", "solver").choice, "endless")
    user.press("train", wait=False)
    user.open(graded_csv)
    assert (user.studio.state.run, user.studio.project.runs) == (None, [])


def test_a_failed_run_names_the_plugin_and_keeps_the_last_model(user):
    last = user.studio.state.run
    user.pick(unfold(user, "Weights", "solver").choice, "faulty")
    user.press("train")
    assert "solver 'faulty' failed: IndexError" in user.message
    assert "mine.py, line 19" in user.message
    assert user.studio.state.run is last


def test_a_drag_of_a_slider_edits_the_recipe_as_it_moves_and_is_one_step_of_undo(user, qtbot):
    form, project = unfold(user, "Basis", "basis"), user.studio.project
    user.pick(form.choice, "bump")
    field, edits, seen = form.fields["power"], len(project.undo_stack), []
    slider, picture = field.slider, user.window.training.basis_preview.shape.phi
    qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center())
    for x in (slider.width() * 3 // 4, slider.width()):
        qtbot.mouseMove(slider, QPoint(x, 5))
        seen.append(user.studio.state.recipe.basis)
    qtbot.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=QPoint(slider.width(), 5))
    user.wait()
    assert seen[0] != seen[1] == "bump:power=9,soft=true,side=in"
    assert (field.editor.text(), len(project.undo_stack)) == ("9", edits + 1)
    assert user.window.training.basis_preview.shape.phi == pytest.approx(picture**9)
    user.press("undo")
    assert (field.editor.text(), slider.number) == ("1", pytest.approx(1, abs=0.05))


def test_the_arrow_keys_take_the_units_slider_past_numbers_that_round_alike(user):
    unfold(user, "Centres", "clustering")
    field = user.window.training.fields["units"]
    field.slider.setFocus()
    user.keys(Qt.Key.Key_Home, *[Qt.Key.Key_Right] * 10)
    assert (user.studio.state.recipe.units, field.editor.text()) == (3, "3")


def test_no_field_is_wider_than_the_panel(plugin_folder, user):
    panel = user.window.training
    for fold in panel.sections.values():
        fold.button.setChecked(True)
    for kind, form in panel.methods.items():
        for plugin in current_registry().of_kind(kind):
            user.studio.project.edit_recipe(**{kind: plugin.name})
            QApplication.processEvents()
            assert form.choice.mapTo(panel, form.choice.rect().topRight()).x() < panel.width(), plugin.name


def test_rarer_presets_sit_under_more(user):
    panel = user.window.training
    assert panel.preset.findText("PNN") < 0
    user.pick(panel.preset, "More…")
    panel.preset.hidePopup()
    user.pick(panel.preset, "PNN")
    unfold(user, "Widths", "widths")
    user.retype(panel.fields["spread"].editor, "0.3")
    user.press("train")
    network = user.studio.state.model.network
    assert (network.units, network.widths[0]) == (300, pytest.approx(0.3 / 1.1774, rel=1e-4))


def test_auto_takes_an_effort_and_says_what_stops_its_search(user):
    panel = user.window.training
    user.pick(panel.preset, "Auto")
    user.click(panel.sections["Effort"].button)
    user.retype(panel.fields["effort"].editor, "0.05")
    user.press("train")
    assert len(user.studio.state.model.curve)
    assert panel.sections["Widths"].summary.text() == "auto (learned)"
    assert panel.methods["clustering"].help.text().endswith("the final centres are learned.")
    solver = unfold(user, "Weights", "solver")
    assert solver.formula.text() == "p = softmax(Σ wⱼ·φⱼ(x) + tail)"
    user.pick(solver.choice, "pinv")
    assert panel.fields["effort"].isEnabled()
    user.studio.project.edit_recipe(spread=0.5)
    assert not panel.fields["effort"].isEnabled()
    assert panel.helps["effort"].text() == "Only the search of the Auto preset has an effort."
    assert "You have fixed the spread, which leaves Auto nothing to search" in describe_preset(user.studio.state.recipe)


def test_auto_names_a_basis_only_if_the_model_has_no_other(user, train_grouped):
    panel, project = user.window.training, user.studio.project
    form, heading = unfold(user, "Basis", "basis"), panel.sections["Basis"].summary
    assert form.choice.currentText() == "auto (gaussian)"
    run = user.studio.state.run
    user.pick(panel.preset, "Auto")
    assert (form.choice.currentText(), heading.text()) == ("auto (best of several)",) * 2
    assert "among the built-in bases" in form.help.text()
    assert not panel.basis_preview.isVisible()
    project.add_run(replace(run, recipe=project.state.recipe))
    assert heading.text() == form.choice.currentText() == "auto (gaussian)"
    assert form.formula.text() == current_registry().method("basis", "gaussian").plugin.formula
    project.add_run(replace(run, recipe=project.state.recipe, model=train_grouped(user.frame, "class")))
    user.wait()
    assert heading.text() == "auto (mixed)"
    assert "This network uses " in form.help.text()


def test_a_presets_hint_names_the_settings_that_override_it():
    recipe = Recipe("classic", units=4, widths="global", solver="ridge")
    assert "Your own settings below change its number of units, widths and solver." in describe_preset(recipe)


def test_a_section_says_what_its_value_is_a_value_of(launch):
    sections = launch("xor").window.training.sections
    assert (sections["Scaling"].summary.text(), sections["Centres"].summary.text()) == ("not scaled", "4 units")


def test_a_second_target_is_added_and_removed_beside_the_first(launch):
    user = launch("penguins")
    targets = user.window.training.targets
    assert not targets.add_button.isEnabled()
    user.pick(targets.choice, "body mass (g)")
    user.click(targets.add_button)
    user.choose_from_menu("bill depth (mm)")
    assert targets.choice.currentText() == "bill depth (mm), body mass (g)"
    assert user.train().target.names == ("bill depth (mm)", "body mass (g)")
    user.click(targets.add_button)
    user.choose_from_menu("body mass (g)")
    assert user.studio.state.table.names("target") == ["bill depth (mm)"]
