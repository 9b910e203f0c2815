import json
from pathlib import Path

import pytest

from rbfstudio.plugin.discovery import get_plugin_manager


@pytest.mark.parametrize("kind", ["basis", "clustering", "widths", "width_rule", "width-rule", "Solver"])
def test_a_new_plugin_passes_check(plugin_folder, run, kind):
    file = Path(run(f"plugins new {kind} my-idea").strip())
    assert file == plugin_folder / "my_idea.py"
    assert "'my-idea' keeps its contract" in run(f"plugins check {file}")


def test_what_cannot_be_made_is_explained(plugin_folder, run):
    assert "Did you mean 'solver'" in run("plugins new solvr a", fails=True)
    assert "Did you mean 'gaussian'" in run("plugins new basis a --copy gausian", fails=True)
    assert "There is no file json" in run("plugins check json", fails=True)
    assert not list(plugin_folder.iterdir())


def test_a_project_whose_basis_is_missing_is_inspected_but_predicts_nothing(plugin_folder, run):
    file = Path(run("plugins new basis bell --copy gaussian").strip())
    get_plugin_manager().reload()
    run("train graded.csv --preset classic --basis bell -o m.rbf")
    file.unlink()
    get_plugin_manager().reload()
    assert json.loads(run("inspect m.rbf --json"))["recipe"]["basis"] == "bell"
    assert "needs the basis 'bell'" in run.said
    assert "needs the basis 'bell'" in run("predict m.rbf graded.csv", fails=True)


def test_skipped_plugins_are_not_run(plugin_folder, run, monkeypatch):
    monkeypatch.setenv("RBFSTUDIO_SKIP_PLUGINS", "")  # So that the flag's setting is undone afterwards.
    (plugin_folder / "loud.py").write_text("open('ran', 'w').close()")
    assert "were skipped" in run("--skip-plugins train graded.csv --basis loud", fails=True)
    assert not Path("ran").exists()
