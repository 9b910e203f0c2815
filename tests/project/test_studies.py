"""Sweeps, comparisons and saved summaries in a project's file."""

import zipfile
from dataclasses import replace

import pytest

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data.inference.roles import infer_table
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.export.report.summary import save_with_summary, summarise
from rbfstudio.model import archive
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.backups import recover_backup, save_backup
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_document
from rbfstudio.project.state import Document, State, Study


@pytest.fixture
def project(graded):
    state = State(infer_table(graded[:60]), Recipe("classic", units=3), revision=4, split=Split(folds=2))
    project = Project(Document(state))
    for kind, setting, values in (
        ("sweep", "widths", [0.5, 2, None, "global"]),
        ("comparison", "balanced", [False, True]),
    ):
        trials = run_steps(run_sweep(state.build_folds(), state.recipe, setting, values))
        project.set_study(kind, Study(trials, state.recipe, state.revision, state.split))
    return project


def test_studies_reopen_whole_from_a_project_and_from_a_backup(project, tmp_path):
    project.edit_split(Split(hold_out=0.3))
    save_document(tmp_path / "p.rbf", project.to_document())
    save_backup(tmp_path / "b.rbf", project.to_document())
    for document in (open_document(tmp_path / "p.rbf"), recover_backup(tmp_path / "b.rbf")):
        assert list(document.studies) == ["sweep", "comparison"]
        for kind, study in document.studies.items():
            assert study.trials.details() == project.studies[kind].trials.details()
            assert list(map(repr, study.trials.scores)) == list(map(repr, project.studies[kind].trials.scores))
            assert (document.state.changed_since(study), study.split) == ("split", Split(folds=2))


def test_a_new_edit_does_not_reuse_the_revision_of_a_saved_study(project):
    document = project.to_document()
    reopened = Project(replace(document, state=replace(document.state, revision=3)))
    reopened.edit_table("Edit", replace(document.state.table))
    assert reopened.state.changed_since(reopened.studies["sweep"]) == "data"


@pytest.mark.parametrize(
    ("name", "key", "value", "cause"),
    [
        ("sweep", "values", [], "the sweep has no values"),
        ("sweep", "values", [1, 1], "repeats one"),
        ("sweep", "values", [[1]], "'values' cannot be"),
        ("sweep", "values", [1, 2, 3, 4, 5], "no record 'sweep/4/score'"),
        ("sweep", "split", -1, "names a split"),
        ("sweep", "revision", "new", "'revision' cannot be"),
        ("sweep", "recipe", {"units": -1}, "'units' must be"),
        ("comparison", "varied", 3, "'varied' cannot be 3"),
        ("comparison", "target", {"names": []}, "'target' is not valid"),
        ("comparison/1/score", "truth", None, "the array 'truth' is missing"),
    ],
)
def test_a_damaged_study_is_named(project, tmp_path, name, key, value, cause):
    save_document(path := tmp_path / "p.rbf", project.to_document())
    with archive.reading(path) as reader:
        records = {each[:-5]: reader.get(each[:-5]) for each in reader.zip.namelist() if each.endswith(".json")}
    records[name][key] = value
    with zipfile.ZipFile(path, "w") as file:
        for item in records.items():
            archive.Writer(file).put(*item)
    with pytest.raises(rbf.StudioError, match=rf"p\.rbf.*{cause}"):
        open_document(path)


def test_a_model_opened_alone_keeps_its_score_when_saved_as_a_project(project, tmp_path):
    run = run_steps(project.state.train())
    save_with_summary(run.model, summarise(run.model, run.score, verdict=run.verdict), tmp_path / "m.rbf")
    save_document(tmp_path / "p.rbf", open_document(tmp_path / "m.rbf"))
    reopened = open_document(tmp_path / "p.rbf").state.run
    assert (reopened.verdict, reopened.outcome) == (run.verdict, run.verdict.brief)
    assert list(reopened.saved_summary.details) == run.score.details()
