import json
from dataclasses import replace
from pathlib import Path

import pytest

from rbfstudio.core.stream import run_steps
from rbfstudio.evaluation.splits import Split
from rbfstudio.export.report.summary import save_with_summary, summarise
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project

CHANGES = {"data": {"revision": 1}, "settings": {"recipe": Recipe()}, "split": {"split": Split(folds=3)}, None: {}}


@pytest.mark.parametrize("changed", CHANGES)
def test_commands_say_when_and_why_a_score_is_out_of_date(run, changed):
    state = replace(open_document("plant.csv").state, recipe=Recipe.from_settings({"preset": "classic", "units": 4}))
    trained = run_steps(state.train())
    state = replace(state, run=trained, **CHANGES[changed])
    save_project(Path("project.rbf"), state, [trained])
    save_with_summary(
        trained.model, summarise(trained.model, trained.score, outdated=state.outdated_reason), Path("model.rbf")
    )
    for file in ("project.rbf", "model.rbf"):
        assert json.loads(run(f"inspect {file} --json"))["stale"] == changed
    for file in ("project.rbf", "model.rbf"):
        run(f"export {file} -o report.html")
        assert (f"Out of date. The {changed} changed" in Path("report.html").read_text("utf-8")) == bool(changed)
    for line in ("inspect project.rbf", "inspect model.rbf", "runs project.rbf"):
        said = run(line).lower()
        assert f"out of date: the {changed} changed" in said if changed else "out of date" not in said
