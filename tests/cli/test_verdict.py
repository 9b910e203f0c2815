import json
import subprocess
import sys
from dataclasses import replace
from html import escape
from pathlib import Path

import pytest

from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.files import open_document
from rbfstudio.project.records import save_project


@pytest.mark.parametrize("table", ["plant.csv", "graded.csv"])
def test_every_command_gives_the_windows_verdict_and_a_model_alone_keeps_it(run, table):
    state = replace(open_document(table).state, recipe=Recipe("quick", widths=0.01))
    trained = run_steps(state.train())
    save_project(Path("project.rbf"), replace(state, run=trained), [trained])
    sentences = trained.verdict.sentences
    assert "too narrow" in trained.verdict.caution
    printed = run(f"train {table} --preset quick --widths 0.01 -o model.rbf")
    assert printed == "\n".join([*sentences, "", f"Score: {trained.score}\n"])
    for file in ("project.rbf", "model.rbf"):
        assert printed in run(f"inspect {file}")
        assert json.loads(run(f"inspect {file} --json"))["score"] == trained.score.summary()
        run(f"export {file} -o report.html")
        assert "\n".join(f"<p>{escape(text)}</p>" for text in sentences) in Path("report.html").read_text("utf-8")


def test_evaluate_speaks_of_the_given_rows(run):
    run("train plant.csv --preset quick -o model.rbf")
    assert run("evaluate model.rbf plant.csv").startswith("On these 300 rows, it predicts amount to within ±")
    assert json.loads(run("evaluate model.rbf plant.csv --json"))["verdict"]["comparison"].startswith("That beats")


def test_training_and_predicting_need_no_scikit_learn():
    code = """import sys, numpy as np, rbfstudio as rbf
x = np.random.default_rng(0).random((60, 2))
assert len(rbf.train(x, x[:, 0] ** 2, preset="quick").annotate(x, reasons=True)) and "sklearn" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
