import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist, pdist

import rbfstudio as rbf
from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.data.generators import run_reaction
from rbfstudio.explore.experiments.runs import add_runs, mark_failed, with_failures
from rbfstudio.explore.experiments.suggestions import run_suggestion

A, B = pl.col("a"), pl.col("b")
BOWL = (A - 0.3) ** 2 + (B - 0.6) ** 2
PLAN = rbf.plan({"a": (0.0, 1.0), "b": (0.0, 1.0)}, runs=10)
RUNS = PLAN.with_columns(y=BOWL)


def search(plan, rounds, runs=1, *, results, **aims):
    """Answer a plan and some rounds of suggestions with the expressions `results`."""
    table = plan.with_columns(**results)
    for _ in range(rounds):
        suggested = rbf.suggest(table, target=list(results), runs=runs, **aims)
        table = pl.concat([table, suggested.select(plan.columns).with_columns(**results)])
    return table


def ask(frame, target="y", **aims):
    return run_steps(run_suggestion(rbf.open_table(frame, target=target), **aims))


def test_the_search_finds_a_minimum_and_a_maximum():
    wavy = BOWL + 0.05 * (8 * (A - 0.3)).sin() ** 2
    assert search(PLAN, 8, results={"y": wavy}, minimise="y")["y"].min() < 1e-4
    assert search(PLAN, 3, results={"y": -BOWL}, maximise="y")["y"].max() > -1e-4


def test_the_sample_reaches_its_constrained_optimum_through_noise_levels_and_whole_numbers():
    table = rbf.open_table("reaction").frame
    for seed in range(2):
        runs = rbf.suggest(table, target=["yield", "impurity"], maximise="yield", subject_to="impurity <= 2", runs=3)
        table = pl.concat([table, run_reaction(runs, seed=seed)])
    assert run_reaction(table, noise=0).filter(pl.col("impurity") <= 2.02)["yield"].max() > 81.5


def test_a_match_and_two_matches():
    assert (search(PLAN, 3, results={"y": A + B**2}, match={"y": 0.8})["y"] - 0.8).abs().min() < 2e-3
    table = search(PLAN, 3, results={"y": A + B, "z": A - B}, match={"y": 1, "z": 0.4})
    assert cdist(table["a", "b"], [[0.7, 0.3]]).min() < 0.01


def test_least_of_a_factor_that_meets_a_constraint():
    table = search(PLAN, 4, results={"y": A + 0.5 - BOWL}, minimise="a", subject_to="y >= 0.8")
    assert table.filter(pl.col("y") >= 0.799)["a"].min() == pytest.approx(0.3, abs=0.01)


def test_with_no_feasible_run_the_search_finds_one():
    with pytest.warns(rbf.StudioWarning, match="No run so far meets"):
        table = search(PLAN, 2, results={"y": A, "z": BOWL}, maximise="y", subject_to="z <= 0.001")
    assert table["z"].min() <= 0.001


def test_two_goals_spread_runs_along_their_trade_off():
    frame = PLAN.with_columns(y=A + (B - 0.5) ** 2, z=(1 - A) ** 2 + (B - 0.5) ** 2)
    runs = rbf.suggest(frame, target=["y", "z"], minimise=["y", "z"], runs=5)
    assert (runs["b"] - 0.5).abs().median() < 0.1 and runs["a"].max() - runs["a"].min() > 0.25


def test_a_class_is_sought_by_its_probability():
    plan = rbf.plan({"a": (0.0, 1.0), "b": (0.0, 1.0)}, runs=30)
    frame = plan.with_columns(y=pl.when(BOWL < 0.08).then(pl.lit("good")).otherwise(pl.lit("failed")))
    runs = rbf.suggest(frame, target="y", maximise="P(good)")
    assert runs.select(BOWL).item() < 0.08
    assert runs["P(good)_low"][0] >= 0 and 0.5 < runs["P(good)_expected"][0] <= runs["P(good)_high"][0] <= 1


def test_a_class_that_no_run_has_given_yet_can_be_sought():
    found = ask(PLAN.with_columns(y=pl.lit("bad")), maximise="P(good)")
    assert found.responses == ["P(good)"] and found.notes[0].code == "constant-response"


def test_after_a_mere_adjustment_the_next_run_looks_elsewhere():
    frame = pl.concat([PLAN, pl.DataFrame({"a": [0.31, 0.305], "b": [0.6, 0.6]})]).with_columns(y=BOWL)
    assert ask(frame[:-1], minimise="y").settings.select(BOWL).item() < 1e-4
    assert ask(frame, minimise="y").settings.select(BOWL).item() > 0.02


def test_an_optimum_in_a_corner_is_not_nearly_repeated():
    table = search(PLAN, 5, results={"y": (-3 * A - B).exp()}, minimise="y")
    assert (1, 1) in table["a", "b"].rows() and pdist(table["a", "b"]).min() > 0.01


def test_a_run_with_an_empty_factor_is_left_out():
    found = ask(RUNS.with_columns(a=pl.Series([None, *RUNS["a"][1:]])), minimise="y")
    assert (found.n_finished, found.notes[0].code) == (9, "missing-settings")


def test_a_run_unlike_any_in_a_large_table_is_pointed_out(rng):
    a = rng.random(200)
    frame = pl.DataFrame({"a": a, "b": a + 0.02 * rng.normal(size=200)}).with_columns(y=A - B)
    assert [note.code for note in ask(frame, minimise="y").notes] == ["far-from-runs"]


def test_with_no_goal_runs_go_where_least_is_known():
    frame = PLAN.with_columns(a=A / 2).with_columns(y=(6 * A).sin() * (4 * B).cos())
    found = ask(frame, bounds={"a": (0, 1)}, runs=2)
    assert (found.settings["a"] > 0.55).all() and found.reasons[0].startswith("Teaches the most")


def test_a_batch_is_distinct_and_keeps_away_from_pending_runs():
    table = rbf.open_table(RUNS, target="y")
    first = run_steps(run_suggestion(table, minimise="y", runs=3))
    second = run_steps(run_suggestion(add_runs(table, first.settings), minimise="y", runs=3))
    assert (second.n_finished, second.n_pending, second.best_row) == (10, 3, RUNS["y"].arg_min())
    assert pdist(pl.concat([first.settings, second.settings])).min() > 0.025


def test_intervals_hold_noisy_measurements_and_replicates_are_welcome(rng):
    frame = pl.concat([RUNS] * 3).with_columns(pl.col("y") + 0.02 * rng.normal(size=30))
    runs = rbf.suggest(frame, target="y", minimise="y", runs=4)
    truth = runs.select(BOWL).to_series()
    assert truth[0] < 0.02 and ((runs["y_low"] < truth) & (truth < runs["y_high"])).all()
    assert (runs["y_high"] - runs["y_low"]).min() > 0.05


@pytest.mark.parametrize("failure", [np.nan, np.inf, 1e9, -9999.0, "failed"])
@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")
def test_a_failed_run_is_told_from_a_pending_one(failure, tmp_path):
    results = [*RUNS["y"][:8], failure, None]
    frame = PLAN.with_columns(y=pl.Series(results, strict=False))
    frame.write_csv(tmp_path / "runs.csv")
    for data in (frame, tmp_path / "runs.csv"):
        found = run_steps(run_suggestion(with_failures(rbf.open_table(data, target="y"), data), minimise="y"))
        assert (found.n_finished, found.n_failed, found.n_pending) == (8, 1, 1)
    assert rbf.suggest(data, target="y", minimise="y").equals(found.to_frame())


def test_the_search_does_not_keep_returning_to_a_failing_region():
    slope = pl.when(A > 0.7).then(np.nan).otherwise((B - 0.4) ** 2 - A)
    table = search(PLAN, 12, results={"y": slope}, minimise="y")[10:]
    assert table["y"].is_nan().sum() <= 3 and table["y"].min() < -0.67


def test_many_failures_in_words_leave_the_result_a_number():
    frame = RUNS.with_columns(y=pl.when(A > 0.5).then(pl.lit("exploded")).otherwise(pl.col("y").cast(str)))
    found = ask(frame, minimise="y")
    assert found.n_failed == 5 and found.settings["a"][0] < 0.6


def test_failures_outlast_added_runs_and_can_be_marked():
    table = rbf.open_table(PLAN.with_columns(y=pl.Series([*map(str, RUNS["y"][:9]), "failed"])), target="y")
    table = add_runs(table, pl.DataFrame({"a": [0.1, 0.2], "b": [0.1, 0.2]}))
    found = ask(mark_failed(table, [10]).frame, minimise="y")
    assert (found.n_finished, found.n_failed, found.n_pending) == (9, 2, 1)
    assert found.settings.columns == ["a", "b"]


@pytest.mark.parametrize(
    ("results", "code"),
    [
        ([None] * 10, "few-runs"),
        ([1.0, 2.0] + [None] * 8, "few-runs"),
        (["failed"] * 10, "few-runs"),
        ([5.0] * 10, "constant-response"),
    ],
)
@pytest.mark.parametrize("goal", [{}, {"minimise": "y"}])
def test_until_results_can_guide_runs_fill_the_gaps(results, code, goal):
    found = ask(PLAN.with_columns(y=pl.Series(results)), runs=2, **goal)
    assert [note.code for note in found.notes] == [code]
    assert cdist(found.settings, PLAN).min() > 0.2 and found.expected["y_expected"].null_count() == 2


def test_bookkeeping_is_no_factor_and_a_run_number_counts_on():
    frame = RUNS.with_columns(
        run=pl.int_range(1, 11), notes=pl.Series(["ok", "cloudy"] * 5), volume=250, cost=pl.Series([*range(9), None])
    ).with_columns(y=pl.Series([*RUNS["y"][:9], None]))
    table = rbf.open_table(frame, target="y")
    settings = run_steps(run_suggestion(table, minimise="y")).settings
    assert settings.columns == ["a", "b", "volume"]
    assert add_runs(table, settings).frame.row(-1)[2:] == (None, 11, None, 250, None)


def test_bounds_fix_and_lists_are_obeyed_and_types_are_kept():
    factors = {"a": (0.0, 1.0), "n": (1, 9), "speed": [5, 10, 40], "kind": ["A", "B"], "lid": [True, False]}
    plan = rbf.plan(factors, runs=14).with_columns(pl.col("n").cast(pl.Int32))
    frame = plan.with_columns(y=A + pl.col("n") + pl.col("speed") / 9)
    bounds = {"n": (3, 20), "speed": [5, 10, 40], "kind": ["B", "new"]}
    runs = rbf.suggest(frame, target="y", fix={"A": 0.123456}, bounds=bounds, runs=4).select(plan.columns)
    assert runs.schema == plan.schema and set(runs["a"]) == {0.123456} and runs["n"].is_between(3, 20).all()
    assert set(runs["speed"]) <= {5, 10, 40} and "new" in runs["kind"] and "A" not in runs["kind"]


@pytest.mark.parametrize("ends", [(0.0, 100.0), (0, 100)])
def test_a_mixture_can_start_from_no_rows(ends):
    empty = pl.DataFrame(schema=dict.fromkeys("abcy", pl.Float64))
    found = ask(empty, bounds=dict.fromkeys("abc", ends), subject_to=["a + b + c = 100", "a < 60"], runs=6)
    mixes = found.settings.to_numpy()
    assert np.allclose(mixes.sum(axis=1), 100) and mixes.min() >= 0 and mixes[:, 0].max() < 60
    assert pdist(mixes).min() > 20


def test_a_small_grid_is_used_up_before_a_run_is_repeated():
    frame = pl.DataFrame({"kind": list("AAABB"), "n": [1, 2, 3, 1, 2], "y": [1.0, 2, 3.5, 4, None]})
    found = ask(frame, maximise="y", runs=9)
    assert found.settings.row(0) == ("B", 3) and ("B", 2) not in found.settings.rows()
    assert found.settings.n_unique() == len(found.settings) == 5 and found.notes[-1].code == "few-settings"


def test_a_large_table_and_a_pandas_frame(rng):
    frame = pl.DataFrame(rng.random((2500, 2)), ["a", "b"]).with_columns(y=BOWL + 0.01 * rng.normal(size=2500))
    assert (
        rbf.suggest(pd.DataFrame(frame.to_dict(as_series=False)), target="y", minimise="y").select(BOWL).item() < 0.01
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_units_do_not_matter(scale, offset):
    run = rbf.suggest(RUNS.select(pl.all() * scale + offset), target="y", minimise="y")
    assert run.select((pl.col("a", "b") - offset) / scale).select(BOWL).item() < 0.01


def test_a_search_can_be_stopped():
    def stop_while_choosing(step, progress):
        if progress > 0.5:
            raise Stopped

    with pytest.raises(Stopped):
        run_steps(run_suggestion(rbf.open_table(RUNS, target="y"), minimise="y", runs=50), stop_while_choosing)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "which columns hold the results"),
        ({"target": "yy"}, "Did you mean 'y'"),
        ({"minimise": "a"}, "depends on no result"),
        ({"minimise": "__import__('os')"}, "__import__"),
        ({"subject_to": "a + b >= 3"}, "No setting within"),
        ({"fix": {"y": 1}}, "is a result"),
        ({"fix": {"a": 1, "b": 1}}, "No factor is free"),
        ({"fix": {"a": "hot"}}, "finite number"),
        ({"bounds": {"c": (0, 1)}}, "no column"),
        ({"bounds": {"a": (1, 0)}}, "low end above"),
        ({"runs": 0}, "number of runs"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.suggest(RUNS, **{"target": "y"} | options)
