import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import rbfstudio as rbf
from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.data.ranges import Ranges
from rbfstudio.explore.optimiser.problem import read_problem
from rbfstudio.explore.optimiser.search import find_best_settings
from rbfstudio.explore.space import Space


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ({"maximise": "gain"}, (1, 1)),
        ({"maximise": "gain", "subject_to": "waste <= 0.2"}, (0.2, 0.4)),
        ({"maximise": "gain", "subject_to": "waste = 0.2"}, (0.2, 0.4)),
        ({"minimise": "waste", "subject_to": ["gain = 1"]}, (0.2, 0.4)),
        ({"minimise": "waste", "subject_to": ["a + b = 1", "2a + 2b = 2"]}, (0.5, 0.5)),
        ({"minimise": "waste", "subject_to": ["a + b >= 1", "a <= 0.25 * b"]}, (0.2, 0.8)),
        ({"minimise": "a", "subject_to": "gain >= 2.5"}, (0.5, 1)),
        ({"minimise": "a", "subject_to": "gain >= 1.5", "fix": {"b": 0.4}}, (0.7, 0.4)),
        ({"maximise": "gain - 2 * waste", "bounds": {"b": (None, 0.3)}}, (0.25, 0.3)),
        ({"match": {"gain": 2, "a - b": 0.5}}, (1, 0.5)),
        ({"maximise": "saddle", "subject_to": "a + b <= 1.7"}, (0, 0)),
    ],
)
def test_the_analytic_optimum_is_found(cube_model, question, expected):
    best = rbf.optimise(cube_model, answers=1, **question)
    assert_allclose(best.select("a", "b").row(0), expected, atol=4e-3)


def test_answers_are_distinct_feasible_and_best_first(cube_model):
    best = rbf.optimise(cube_model, maximise="gain", subject_to="waste <= 0.5")
    assert len(best) == 5 and best["gain"].is_sorted(descending=True)
    assert pdist(best.select("a", "b").to_numpy()).min() >= 0.15
    assert (cube_model.predict(best)[:, 1] <= 0.5).all()
    assert_allclose(best.select("gain_low", "gain_high"), cube_model.predict_interval(best)[:, 0], atol=1e-6)
    assert_allclose(best["idle"], 0.5, atol=0.01)


def test_a_constraint_may_name_an_end_of_the_interval(plant):
    model = rbf.train(plant, preset="quick", units=20)
    best = rbf.optimise(model, minimise="amount", subject_to="amount_low >= 2", level=0.8, answers=1)
    assert model.predict_interval(best, 0.8)[0, 0] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("constraint", ["3 staff + 5 vans <= 34", "3 staff + 5 vans = 34", "3 staff + 5 vans < 35"])
def test_whole_numbers_stay_whole_and_levels_are_searched(shop_model, constraint):
    best = rbf.optimise(shop_model, maximise="output", subject_to=constraint, answers=1)
    pairs = [pair for pair in product(range(21), repeat=2) if 3 * pair[0] + 5 * pair[1] <= 34]
    assert best.select("staff", "vans").row(0) == max(pairs, key=lambda pair: 5 * pair[0] + 8 * pair[1])
    assert (best["staff"].dtype, best["tool"][0]) == (pl.Int64, "axe")
    assert best["speed"][0] == pytest.approx(0.8, abs=0.01)


def test_bounds_choose_among_levels(shop_model):
    best = rbf.optimise(shop_model, maximise="output", bounds={"tool": ["saw", "file"], "staff": (2.5, 7.5)}, answers=2)
    assert "axe" not in best["tool"] and best["staff"][0] == 7 and best["speed"][0] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("constraints", [[], ["sand + lime + ash = 100"]])
def test_a_mixture_adds_up_whether_or_not_it_is_told_to(mixture_model, constraints):
    best = rbf.optimise(mixture_model, maximise="quality", subject_to=constraints).select("sand", "lime", "ash")
    assert_allclose(best.row(0), [50, 30, 20], atol=0.2)
    assert_allclose(best.sum_horizontal(), 100, atol=1e-3)


def test_a_total_that_the_data_never_had_is_met_with_a_warning(mixture_model):
    with pytest.warns(rbf.StudioWarning, match="outside the data"):
        best = rbf.optimise(mixture_model, maximise="quality", subject_to="sand + lime + ash = 90", answers=1)
    assert sum(best.row(0)[:3]) == pytest.approx(90)


def test_answers_stay_in_the_data_unless_told_to_leave(band_model):
    best = rbf.optimise(band_model, maximise="y")
    assert (best["a"] - best["b"]).abs().max() < 0.15 and best["a"][0] > 0.95
    with pytest.warns(rbf.StudioWarning, match="outside the data"):
        far = rbf.optimise(band_model, maximise="y", extrapolate=True, answers=1)
    assert far["a"][0] - far["b"][0] > 0.95


def test_a_prediction_far_beyond_the_training_targets_is_pointed_out(band_model):
    model = replace(band_model, target_ranges=Ranges(np.array([-0.1]), np.array([0.1])))
    with pytest.warns(rbf.StudioWarning, match="For the answer, the prediction is outside the training range of y"):
        rbf.optimise(model, maximise="y", answers=1)


def test_bounds_end_where_the_data_do_unless_extrapolating(cube_model):
    question = {"maximise": "gain", "bounds": {"a": (0, 3)}, "answers": 1}
    with pytest.warns(rbf.StudioWarning, match="short of the bounds of 'a'"):
        assert rbf.optimise(cube_model, **question)["a"][0] < 1.02
    with pytest.warns(rbf.StudioWarning, match="outside the data"):
        assert rbf.optimise(cube_model, extrapolate=True, **question)["a"][0] == 3


def test_an_impossible_constraint_says_how_near_one_can_get(cube_model):
    with pytest.raises(rbf.InfeasibleError, match=r"nearest has gain = 2, where 'gain >= 2.5' was asked for") as caught:
        rbf.optimise(cube_model, minimise="waste", subject_to=["gain >= 2.5", "a + b <= 1"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert_allclose(error.nearest.select("a", "b").row(0), (0, 1), atol=1e-3)
    assert "extrapolate" not in str(error)


def test_it_says_when_only_the_data_are_in_the_way(band_model):
    with pytest.raises(rbf.InfeasibleError, match="extrapolate"):
        rbf.optimise(band_model, minimise="a", subject_to="y >= 1.6")


def test_contradictory_constraints_are_infeasible(cube_model):
    with pytest.raises(rbf.InfeasibleError, match=r"a = 0.5, where 'a >= 0.6'"):
        rbf.optimise(cube_model, maximise="gain", subject_to=["a >= 0.6", "a <= 0.4"])


def test_a_match_out_of_reach_gives_the_nearest(cube_model):
    with pytest.warns(rbf.StudioWarning, match="gain is 3 instead of 5"):
        assert rbf.optimise(cube_model, match={"gain": 5}, answers=1)["gain"][0] == pytest.approx(3, abs=1e-3)


def test_two_goals_give_their_front(cube_model):
    curve = rbf.optimise(cube_model, maximise="gain", minimise="waste")
    gain = curve["gain"].to_numpy()
    assert len(curve) == 15 and gain[0] > 2.99 and gain[-1] < 0.05
    assert (np.diff(gain) < 0).all() and np.diff(gain).min() > -0.5
    assert_allclose(curve["waste"], np.where(gain < 2.5, gain**2 / 5, 1 + (gain - 2) ** 2), atol=3e-3)


def test_goals_that_agree_have_no_trade_off(cube_model):
    with pytest.warns(rbf.StudioWarning, match="no trade-off"):
        assert len(rbf.optimise(cube_model, maximise=["gain", "waste"])) == 1


def test_a_probability_is_a_goal_or_a_constraint(class_model):
    best = rbf.optimise(class_model, maximise="state", label="warm", answers=1)
    assert best["state"][0] == "warm" and 1.1 < best["heat"][0] < 1.9
    least = rbf.optimise(class_model, minimise="heat", subject_to="P(hot) >= 0.5", answers=1)
    assert least["heat"][0] == pytest.approx(2, abs=0.15) and least["P(hot)"][0] == pytest.approx(0.5, abs=0.01)
    with pytest.raises(rbf.StudioError, match="holds classes"):
        rbf.optimise(class_model, maximise="state")


def test_with_everything_fixed_there_is_one_answer(cube_model):
    best = rbf.optimise(cube_model, maximise="gain", fix={"a": 0.1, "b": 0.2, "idle": None})
    assert best.select("a", "b", "idle").rows() == [(0.1, 0.2, None)]


def test_a_search_can_be_stopped(cube_model):
    def stop_half_way(step, progress):
        if progress > 0.5:
            raise Stopped

    with pytest.raises(Stopped):
        run_steps(find_best_settings(read_problem(Space(cube_model), maximise="gain")), stop_half_way)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"maximise": None}, "Say what to maximise"),
        ({"minimise": ["staff", "vans"]}, "At most two"),
        ({"maximise": "outptu"}, "Did you mean 'output'"),
        ({"subject_to": "tool = 1"}, "'tool' is a category"),
        ({"subject_to": "tool == 'saw'"}, "hold a category at a level, fix it"),
        ({"match": {"speed": "high"}}, "takes a finite number"),
        ({"fix": {"output": 1}}, "no input named 'output'"),
        ({"fix": {"speed": 2}, "bounds": {"speed": (0, 1)}}, "outside its bounds"),
        ({"fix": {"speed": None}, "subject_to": "speed < 1"}, "fixed as missing"),
        ({"bounds": {"speed": (1, 0)}}, "low end above"),
        ({"bounds": {"speed": 1}}, "a low and a high end"),
        ({"bounds": {"staff": (1.2, 1.8)}}, "no whole number"),
        ({"bounds": {"tool": []}}, "at least one level"),
        ({"answers": 0}, "number of answers"),
        ({"seed": -1}, "The seed"),
    ],
)
def test_bad_arguments_are_named(shop_model, arguments, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.optimise(shop_model, **{"maximise": "output"} | arguments)
