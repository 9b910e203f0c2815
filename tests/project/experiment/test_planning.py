import numpy as np
import pytest

from rbfstudio.errors import StudioError
from rbfstudio.project import clipboard, edits
from rbfstudio.project.experiment.planning import FactorSpec, build_plan, read_runs
from rbfstudio.project.experiment.results import find_next_result, set_results
from rbfstudio.project.project import Project
from rbfstudio.project.state import Document
from rbfstudio.views.explore.goal_spec import GoalSpec, Range
from rbfstudio.views.explore.run_history import read_history

HEAT = FactorSpec("heat", "number", "50", "90")


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([], "at least one factor"),
        ([FactorSpec("", "number", "1", "2")], "a name"),
        ([FactorSpec("a", "number", "1")], "a low and a high end"),
        ([FactorSpec("a", "number", "2", "2")], "must be below"),
        ([FactorSpec("a", "number", "1", "inf")], "finite number"),
        ([FactorSpec("a", "whole", "1", "2.5")], "must be whole"),
        ([FactorSpec("a", "levels", levels="x, X")], "different levels"),
        ([HEAT, HEAT], "same name"),
        ([FactorSpec("Y", "number", "1", "2")], "Two columns"),
    ],
)
def test_a_faulty_factor_is_explained(factors, expected):
    with pytest.raises(StudioError, match=expected):
        build_plan(factors, ["y"])


@pytest.mark.parametrize("text", ["0", "2.5", "many"])
def test_the_number_of_runs_is_whole_and_positive(text):
    with pytest.raises(StudioError, match="number of runs"):
        read_runs(text)


@pytest.mark.parametrize(
    "factors",
    [
        [HEAT],
        [FactorSpec("id", "whole", "1", "8")],
        [FactorSpec("status", "levels", levels="1, 2")],
        [FactorSpec("a", "levels", levels="none, some"), FactorSpec("b", "levels", levels="x, y"), HEAT],
    ],
)
def test_any_factor_stays_an_input_and_is_drawn(factors):
    state = build_plan(factors, ["y"], 8)
    history = read_history(state.table, state.goal)
    assert [factor.name for factor in history.columns.factors] == [factor.name for factor in factors]
    assert sum(len(series.points) for series in history.chart.series) == len(history.pending) == 8
    failed = set_results(state.table, [0], "y", ["failed"])
    assert failed.frame.select(state.table.frame.columns).equals(state.table.frame)
    assert read_history(failed, state.goal).failed == {0}


def test_pasted_results_may_say_that_a_run_failed():
    table = build_plan([HEAT], ["y", "z"], 4).table
    text = "1.5\t2\nFailed\t\n3\t"
    table = clipboard.paste(table, text, np.arange(4), ["y", "z"], set_cells=set_results)
    history = read_history(table, GoalSpec())
    assert table.frame["y"].to_list() == [1.5, None, 3, None]
    assert (history.failed, history.pending, history.best_row) == ({1}, {3}, 2)
    assert find_next_result(table, 0, 2, history.failed) == (2, 2)


def test_a_range_follows_its_column_to_a_new_name():
    project = Project(Document(build_plan([HEAT], ["y"])))
    project.edit_table("Rename column", edits.rename_column(project.state.table, "heat", "warmth"))
    assert project.state.goal.ranges == (Range("warmth", "50", "90"),)
