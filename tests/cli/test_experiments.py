import io
import json
from pathlib import Path

import polars as pl
import pytest

from rbfstudio.data.generators import run_reaction

PLAN = "plan heat=50.0..90.0 time=10..60 catalyst=A,B,C --runs 12 --target yield --target impurity"
SUGGEST = "suggest runs.csv --target yield --target impurity --maximise yield --subject-to impurity<=2"


def test_from_a_plan_to_added_runs(run):
    run(f"{PLAN} -o runs.csv")
    assert "'time' takes whole numbers" in run.said
    assert pl.read_csv("runs.csv").equals(pl.read_csv(io.StringIO(run(PLAN))))
    run_reaction(pl.read_csv("runs.csv")).write_csv("runs.csv")
    with Path("runs.csv").open("a") as file:
        file.write("90,10,A,failed,\n")
    before = Path("runs.csv").read_text()

    printed = run(f"{SUGGEST} --runs 2 --add --bounds catalyst=B --bounds heat=..70 --fix time=30")
    assert printed.startswith("12 runs are finished and 1 failed.") and "expected yield" in printed
    assert Path("runs.csv").read_text().startswith(before)
    added = pl.read_csv("runs.csv")[13:]
    assert added.drop("heat").rows() == [(30, "B", None, None)] * 2 and added["heat"].max() <= 70
    assert "2 await their results" in json.loads(run(f"{SUGGEST} --json"))["summary"]
    assert "left as it is" in run(f"{PLAN} -o runs.csv", fails=True)


def test_a_sample_knows_its_targets(run):
    run("suggest reaction --match yield=70 -o next.csv")
    assert pl.read_csv("next.csv")["yield_expected"][0] == pytest.approx(70, abs=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan heat", "NAME=LOW..HIGH"),
        ("plan heat=50-80", "Cannot read"),
        ("plan a=1..2 a=3..4", "Two columns"),
        ("suggest plant.csv", "--target"),
        ("suggest reaction --add", "needs a table's file"),
        ("suggest reaction --fix heat", "FACTOR=VALUE"),
        ("suggest plant.csv --target amount -o plant.csv", "also an input"),
    ],
)
def test_mistakes_are_explained(run, line, message):
    assert message in run(line, fails=True)
