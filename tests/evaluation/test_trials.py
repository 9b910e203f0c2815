import numpy as np
import pytest

import rbfstudio as rbf
from rbfstudio.data.dataset import make_dataset
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.sweep import run_sweep, suggest_sweeps, vary_recipe
from rbfstudio.model.recipe import Recipe
from rbfstudio.views.charts import build_trials_chart


def test_each_value_of_a_sweep_scores_as_it_would_alone(plant):
    trials = rbf.sweep(plant, setting="units", values=np.array([40, 3]), preset="classic")
    alone = [rbf.cross_validate(plant, preset="classic", units=units).rmse for units in (40, 3)]
    assert [score.rmse for score in trials.scores.values()] == alone
    assert trials.best == 40
    chart = build_trials_chart(trials)
    assert (chart.ticks, chart.series[0].points[:, 1].tolist()) == (("3", "40"), alone[::-1])


def test_a_parameter_is_swept_with_the_method_s_others_kept(plant):
    trials = rbf.sweep(plant, setting="widths.p", values=["1", 4], preset="classic", widths="neighbours:average=mean")
    assert (
        trials.scores[4].rmse == rbf.cross_validate(plant, preset="classic", widths="neighbours:p=4,average=mean").rmse
    )


def test_a_sweep_of_seeds_keeps_its_split(plant):
    one, other = rbf.sweep(plant, setting="seed", values=[1, 2], preset="classic", hold_out=0.3).scores.values()
    assert one.rows.tolist() == other.rows.tolist()
    assert one.rmse != other.rmse


def test_a_sweep_hands_over_its_trials_as_they_come(wave):
    steps = run_sweep(make_folds(make_dataset(*wave, None, None), Split(), 0), Recipe("classic"), "units", [2, 4])
    assert [list(step.value.scores) for step in steps if step.value] == [[2], [2, 4]]


def test_a_sweep_of_the_suggested_tails_skips_a_quadratic_that_is_refused(rng):
    x = rng.normal(size=(100, 63))
    tails = suggest_sweeps(Recipe("classic"), "regression")["tail"].split()
    assert list(rbf.sweep(x[:, :2], x[:, 0], setting="tail", values=tails, preset="classic").scores) == tails
    with pytest.warns(rbf.StudioWarning, match="Skipped tail quadratic. A quadratic tail on 63 inputs"):
        trials = rbf.sweep(x, x[:, 0], setting="tail", values=tails, preset="classic")
    assert list(trials.scores) == ["none", "bias", "linear"]
    assert "Skipped tail quadratic" in trials.conclusion
    with pytest.raises(rbf.StudioError, match="Cannot try tail quadratic"):
        rbf.sweep(x, x[:, 0], setting="tail", values=["quadratic"], preset="classic")


def test_every_suggested_value_makes_a_recipe():
    recipe = Recipe("classic", basis="matern", solver="ridge")
    suggested = suggest_sweeps(recipe, "regression")
    assert {"units", "basis", "basis.nu", "solver.alpha", "widths.p"} <= set(suggested)
    assert "perceptron" not in suggested["solver"]
    folds = make_folds(make_dataset(np.arange(40.0).reshape(20, 2), np.sin(np.arange(20)), None, None), Split(2), 0)
    for setting, values in suggested.items():
        run_sweep(folds, recipe, setting, values.split()).close()
    assert vary_recipe(recipe, "solver.alpha", 0.5).solver == "ridge:alpha=0.5"


@pytest.mark.parametrize(
    ("setting", "values", "message"),
    [
        ("unit", [1], "Did you mean 'units'"),
        ("units", [], "list of values"),
        ("units", 5, "list of values"),
        ("units", ["many"], "whole number"),
        ("solver.alfa", [1], "Did you mean 'alpha'"),
        ("widths.p", [1], "Choose a width rule first"),
        ("basis", ["gaussian", "cubik"], "Did you mean 'cubic'"),
        ("solver", ["perceptron"], "Cannot try solver perceptron"),
    ],
)
def test_a_sweep_that_cannot_run_says_why(plant, setting, values, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.sweep(plant, setting=setting, values=values, preset="quick")


def test_only_the_linear_models_fail_on_rings():
    table = rbf.open_table("rings:rows=160")
    trials = rbf.compare(table, preset="quick", hold_out=0.4)
    scores, linear = trials.scores, {"logistic regression", "single-layer perceptron"}
    assert set(scores) == {"RBF network", "random forest", "gradient boosting", "SVM", "MLP"} | linear
    assert {name for name, score in scores.items() if score.accuracy <= 0.85} == linear
    assert {name for name, outcome in trials.outcomes.items() if outcome != "tie"} == linear
    assert len({tuple(score.rows) for score in scores.values()}) == 1
    assert scores["RBF network"].accuracy == rbf.cross_validate(table, preset="quick", hold_out=0.4).accuracy


@pytest.mark.parametrize("targets", [1, 2])
def test_baselines_predict_in_the_target_s_units(rng, targets):
    x = rng.normal(size=(120, 2))
    trials = rbf.compare(x, 5000 + 300 * x[:, :targets], preset="classic", folds=2)
    assert all(np.min(score.r2) > 0.8 for score in trials.scores.values())
    assert trials.best == "single-layer perceptron"
