import datetime as dt

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.generators import REACTION_FACTORS, run_reaction
from rbfstudio.explore.experiments.plans import parse_factor


def test_a_plan_spans_its_ranges_evenly_with_short_numbers():
    plan = rbf.plan({"heat": (50.0, 80.0), "dose": (1e-9, 3e-9)}, runs=20, target=["yield", "cost"])
    assert plan.columns == ["heat", "dose", "yield", "cost"] and plan["yield"].null_count() == 20
    assert (plan["heat"].min(), plan["heat"].max()) == (50, 80)
    assert plan["heat"].sort().diff().max() < 2.2 * 30 / 20
    assert max(len(repr(value)) for value in plan["heat"]) == 4
    assert max(len(repr(value)) for value in plan["dose"]) == len("1.23e-09")
    assert abs(np.corrcoef(plan["heat"], plan["dose"])[0, 1]) < 0.3


def test_levels_and_whole_numbers_are_balanced_and_keep_their_types():
    plan = rbf.plan({"kind": ["A", "B", "C"], "stirs": (1, 4), "speed": [5, 20], "lid": [True, False]}, runs=12)
    assert plan.dtypes == [pl.String, pl.Int64, pl.Int64, pl.Boolean]
    assert [set(cells.value_counts()["count"]) for cells in plan] == [{4}, {3}, {6}, {6}]
    assert set(plan["speed"]) == {5, 20}


@pytest.mark.parametrize("seed", range(3))
def test_as_many_runs_as_combinations_make_the_full_factorial(seed):
    assert rbf.plan({"a": ["x", "y"], "b": (0, 1), "c": [1, 2, 3]}, runs=12, seed=seed).n_unique() == 12


def test_a_seed_repeats_a_plan_and_another_changes_it():
    first, again, other = (rbf.plan(REACTION_FACTORS, seed=seed) for seed in (1, 1, 2))
    assert len(first) == 15 and first.equals(again) and not first.equals(other)


def test_dates_a_single_run_and_a_constant():
    days = dt.date(2024, 1, 1), dt.date(2024, 12, 31)
    plan = rbf.plan({"day": days, "load": (2.5, 2.5)}, runs=5)
    assert (plan["day"].min(), plan["day"].max()) == days and set(plan["load"]) == {2.5}
    assert rbf.plan({"a": (0.0, 2.0)}, runs=1).item() == 1


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        ({}, {}, "at least one factor"),
        ({"a": (2.0, 1.0)}, {}, "low end above"),
        ({"a": (0.0, np.inf)}, {}, "finite number"),
        ({"a": []}, {}, "at least one level"),
        ({"a": 3}, {}, "low and a high end"),
        ({"a": (0, 1)}, {"runs": 0}, "number of runs"),
        ({"a": (0, 1)}, {"runs": 2.5}, "number of runs"),
        ({"a": (0, 1)}, {"seed": -1}, "seed"),
        ({"a": (0, 1)}, {"target": "A"}, "Two columns"),
        ({" ": (0, 1)}, {}, "needs a name"),
    ],
)
def test_a_bad_plan_is_refused(factors, options, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.plan(factors, **options)


def test_factors_are_read_from_text():
    texts = ["-1.5..2", "1..8", "..5", "A, B", "5,10", "01,02"]
    assert repr([*map(parse_factor, texts)]) == repr([(-1.5, 2), (1, 8), (None, 5), ["A", "B"], [5, 10], ["01", "02"]])
    for text in ("5", "1...8", "1..2..3", "0,5..1,5..2"):
        with pytest.raises(rbf.StudioError, match="Cannot read"):
            parse_factor(text)


def test_the_sample_came_from_its_laboratory():
    table = rbf.open_table("reaction")
    assert table.names("target") == ["yield", "impurity"]
    assert run_reaction(table.frame).equals(table.frame)
