import zipfile

import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.plugin.authoring import create_plugin_file
from rbfstudio.plugin.discovery import get_plugin_manager
from rbfstudio.plugin.method import KIND_NAMES
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_project


def save_with_plugin(kind, path):
    file = create_plugin_file(kind, "mine")
    get_plugin_manager().reload()
    project = Project(open_document("moons:rows=60"))
    project.edit_recipe(preset="classic", **{kind: "mine"})
    project.add_run(run_steps(project.state.train()))
    save_project(path, project.state, project.runs)
    return file, project.state.model.outputs(project.state.table)


def read_members(path):
    with zipfile.ZipFile(path) as zip:
        return {name: zip.read(name) for name in zip.namelist()}


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_a_project_opens_without_its_plugin_and_is_saved_back_unchanged(plugin_folder, tmp_path, kind):
    file, outputs = save_with_plugin(kind, tmp_path / "a.rbf")
    file.unlink()
    get_plugin_manager().reload()
    document = open_document(tmp_path / "a.rbf")
    state = document.state
    (message,) = state.missing_plugin_messages
    assert f"{KIND_NAMES[kind]} 'mine" in message
    assert state.run.score.accuracy > 0.5
    if kind == "basis":
        assert state.model is None
    else:
        assert_array_equal(state.model.outputs(state.table), outputs)
    save_project(tmp_path / "b.rbf", state, document.runs)
    assert read_members(tmp_path / "b.rbf") == read_members(tmp_path / "a.rbf")

    project = Project(document)
    project.edit_recipe(**{kind: None})
    project.add_run(run_steps(project.state.train()))
    assert (bool(project.state.model), project.state.missing_plugin_messages) == (True, [])


def test_an_opened_run_goes_out_of_date_when_its_solver_is_edited(plugin_folder, tmp_path):
    file, _ = save_with_plugin("solver", tmp_path / "a.rbf")
    state = open_document(tmp_path / "a.rbf").state
    assert not state.outdated_reason
    file.write_bytes(file.read_bytes().replace(b"+= penalty", b"+= 2 * penalty"))
    get_plugin_manager().reload()
    assert state.outdated_reason == "solver"


def test_a_model_is_unusable_until_its_version_of_the_basis_is_restored(plugin_folder, tmp_path):
    file, outputs = save_with_plugin("basis", tmp_path / "a.rbf")
    rbf.load(tmp_path / "a.rbf").save(tmp_path / "alone.rbf")
    source = file.read_text(encoding="utf-8")
    file.write_text(source.replace("1 + r**2", "2 + r**2"), encoding="utf-8")
    get_plugin_manager().reload()
    state, alone = (open_document(tmp_path / name).state for name in ("a.rbf", "alone.rbf"))
    assert (state.model, alone.model, state.outdated_reason) == (None, None, "basis")
    for use in (lambda: state.run.model.predict(state.table), lambda: rbf.load(tmp_path / "a.rbf")):
        with pytest.raises(rbf.StudioError, match=r"basis 'mine' has changed since a\.rbf"):
            use()
    file.write_text(source, encoding="utf-8")
    get_plugin_manager().reload()
    assert (state.missing_plugin_messages, state.outdated_reason) == ([], "")
    for model in (state.model, alone.model):
        assert_array_equal(model.outputs(state.table), outputs)
