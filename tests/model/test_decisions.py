import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.model.decisions import costs_from_threshold, describe_costs, threshold_from_costs

QUICK = {"preset": "quick", "units": 6}


@pytest.fixture
def noisy(rng):
    """Inputs, and three classes that overlap."""
    x = rng.normal(size=(400, 2))
    return x, np.digitize(x[:, 0] + rng.normal(size=400), [-0.5, 1])


def test_the_class_of_least_expected_cost_is_predicted(noisy):
    x, y = noisy
    model = rbf.train(x, y, task="classification", costs={2: 6, 0: 0.5}, **QUICK)
    cost_by_truth_and_prediction = np.array([[0.5], [1], [6]]) * (1 - np.eye(3))
    assert_array_equal(model.predict(x), (model.predict_proba(x) @ cost_by_truth_and_prediction).argmin(axis=1))
    assert_array_equal(model.annotate(x)["prediction"], model.predict(x))
    assert (model.predict(x) == 2).sum() > 2 * (model.with_costs(None).predict(x) == 2).sum()


@pytest.mark.parametrize("settings", [QUICK, {"effort": 0.01}])
def test_the_network_does_not_depend_on_the_costs(noisy, settings):
    x, y = noisy[0], noisy[1] == 2
    plain, costly = rbf.train(x, y, **settings), rbf.train(x, y, costs={True: 5}, **settings)
    assert_array_equal(plain.predict_proba(x), costly.predict_proba(x))
    assert plain.with_costs({True: 5}).recipe == costly.recipe


@pytest.mark.parametrize(
    ("labels", "spellings"),
    [
        (["bad", "good"], ["bad", "Bad ", np.str_("bad")]),
        ([True, False], [True, "true", "True", np.True_, 1]),
        ([7, -1], [7, "7", 7.0, "7.0", np.int8(7)]),
        ([1e-7, 2.5], [1e-7, "1e-7", "0.0000001"]),
        (["a b", "01"], ["a b"]),
    ],
)
def test_a_label_of_any_type_has_a_cost_that_is_saved(noisy, tmp_path, labels, spellings):
    x, y = noisy[0], np.where(noisy[1] == 2, *labels)
    model = rbf.train(x, y, task="classification", **QUICK)
    expected = np.where(model.predict_proba(x)[:, model.classes.tolist().index(labels[0])] > 0.2, *labels)
    for label in spellings:
        model.with_costs({label: np.float32(4)}).save(tmp_path / "m.rbf")
        assert_array_equal(rbf.load(tmp_path / "m.rbf").predict(x), expected)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("threshold", [1e-6, 0.2, 0.5, 0.7])
def test_a_threshold_converts_to_costs_and_back(threshold, positive):
    costs = costs_from_threshold(threshold, positive)
    assert min(costs) == 1
    assert threshold_from_costs(costs, positive) == pytest.approx(threshold)


def test_a_threshold_is_a_pair_of_costs(graded):
    model = rbf.train(graded, **QUICK).with_threshold("high", 0.2)
    assert (model.recipe.costs, model.threshold("high"), model.threshold("low")) == ({"high": 4}, 0.2, 0.8)
    assert_array_equal(model.predict(graded) == "high", model.predict_proba(graded)[:, 0] > 0.2)
    assert model.with_threshold("low", 0.5).recipe.costs is None
    assert describe_costs(model.recipe.costs, model.target) == (
        "Missing 'high' costs 4 and any other error costs 1. 'high' is predicted when its probability is above 20%."
    )


def test_costs_on_top_of_balancing_are_noted(graded):
    model = rbf.train(graded, balanced=True, costs={"high": 2}, **QUICK)
    assert [note.code for note in model.with_costs({"low": 3}).notes].count("balanced-costs") == 1
    assert "balanced-costs" in [note.code for note in model.notes]
    assert "balanced-costs" not in [note.code for note in model.with_costs(None).notes]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"hihg": 5}, "no class of 'grade' named 'hihg'. Did you mean 'high'"),
        ({"other": 1}, "Choose from 'high' and 'low'"),
        ({"high": 5, "High": 2}, "'high' is given two costs"),
        *(({"high": cost}, "'high' must be a number above 0") for cost in (0, -1, np.nan, "5", None, True)),
        *(({"high": cost}, "'high' must be from 1e-12 to 1e") for cost in (np.inf, 10**400)),
        (5, "a cost for each class by name"),
    ],
)
def test_wrong_costs_are_named(graded, costs, message):
    with pytest.raises(rbf.StudioError, match=message):
        rbf.train(graded, costs=costs, **QUICK)


def test_a_decision_that_does_not_suit_the_model_is_refused(plant, graded):
    with pytest.raises(rbf.StudioError, match="'amount' is predicted as a number"):
        rbf.train(plant, costs={1: 5})
    with pytest.raises(rbf.StudioError, match="'amount' is predicted as a number"):
        rbf.train(plant, **QUICK).with_costs([1, 5])
    with pytest.raises(rbf.StudioError, match="this model has 3"):
        rbf.train(plant, target="site", **QUICK).with_threshold("NE", 0.2)
    model = rbf.train(graded, **QUICK)
    with pytest.raises(rbf.StudioError, match="each of the 2 classes"):
        model.with_costs([1, 2, 3])
    for threshold in (0, 1, 20, np.nan, "0.2"):
        with pytest.raises(rbf.StudioError, match="between 0 and 1"):
            model.with_threshold("high", threshold)
