from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project import edits
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_project


@pytest.fixture
def project(graded, tmp_path):
    graded.write_csv(tmp_path / "graded.csv")
    document = open_document(tmp_path / "graded.csv")
    project = Project(replace(document, state=replace(document.state, recipe=Recipe("quick", units=8))))
    project.add_run(run_steps(project.state.train()))
    return project


def type_in(project, row, name, text):
    project.edit_table("Edit cell", edits.set_cells(project.state.table, [row], name, [text]))


def test_the_model_is_out_of_date_until_the_edit_is_undone(project):
    type_in(project, 0, "flow", "9")
    assert project.state.outdated_reason == "data"
    project.undo()
    assert not project.state.outdated_reason
    project.edit_recipe(units=5)
    assert project.state.outdated_reason == "settings"
    assert not project.redo_stack


def test_a_run_of_an_undone_table_is_out_of_date_for_a_later_table(project):
    type_in(project, 0, "flow", "9")
    run = run_steps(project.state.train())
    project.undo()
    type_in(project, 0, "flow", "8")
    project.add_run(run)
    assert project.state.outdated_reason == "data"


def test_a_project_file_holds_the_table_the_roles_the_recipe_and_the_runs(project, graded, tmp_path):
    project.edit_table("Change role", edits.set_role(project.state.table, "site", "ignored"))
    project.edit_recipe(preset="classic", widths=0.5)
    project.add_run(run_steps(project.state.train()))
    type_in(project, 2, "heat", "")
    save_project(tmp_path / "p.rbf", project.state, project.runs)

    opened = Project(open_document(tmp_path / "p.rbf"))
    state = opened.state
    assert state.table.frame.equals(project.state.table.frame)
    assert (state.table.columns, state.recipe, state.outdated_reason) == (
        project.state.table.columns,
        project.state.recipe,
        "data",
    )
    assert [run.score.summary() for run in opened.runs] == [run.score.summary() for run in project.runs]
    assert state.run is opened.runs[1]
    assert not opened.is_unsaved
    assert_array_equal(rbf.load(tmp_path / "p.rbf").outputs(graded), project.state.model.outputs(graded))


def test_a_model_saved_alone_opens_with_an_empty_table_and_is_not_saved_over(project, tmp_path):
    project.state.model.save(tmp_path / "m.rbf")
    opened = Project(open_document(tmp_path / "m.rbf"))
    assert (len(opened.state.table), opened.state.table.names("target"), opened.path) == (0, ["grade"], None)
