import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.calibration import calibration_curve

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.evaluation.cross_validation import train_and_score
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe


def test_regression_metrics_equal_scikit_learn(plant):
    model, test = rbf.train(plant[:200], preset="classic"), plant[200:]
    score, y_true, predicted = rbf.evaluate(model, test), test["amount"].to_numpy(), model.predict(test)
    expected = [
        f(y_true, predicted) for f in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    ]
    assert_allclose([score.rmse, score.mae, score.r2], expected)
    assert_allclose(score.baseline, np.sqrt(np.mean((y_true - plant["amount"][:200].mean()) ** 2)))
    assert rbf.evaluate(model, test.drop("amount"), y_true).summary() == json.loads(json.dumps(score.summary()))


def test_classification_metrics_equal_scikit_learn(graded):
    model, test = rbf.train(graded[:200], preset="classic"), graded[200:]
    score, y_true = rbf.evaluate(model, test), test["grade"].to_list()
    assert score.accuracy == metrics.accuracy_score(y_true, model.predict(test))
    assert_array_equal(score.confusion, metrics.confusion_matrix(y_true, model.predict(test)))


def test_precision_recall_roc_and_calibration_equal_scikit_learn(rng):
    x = rng.normal(size=(400, 2))
    score = rbf.cross_validate(x, np.digitize(x[:, 0] + rng.normal(size=400), [-0.5, 1]), preset="classic", units=5)
    precision, recall, *_ = metrics.precision_recall_fscore_support(score.truth, score.predicted, average=None)
    assert_allclose([score.precision, score.recall], [precision, recall])
    one_hot, probabilities = np.eye(3)[score.truth], score.probabilities
    assert_allclose(score.auc, metrics.roc_auc_score(one_hot, probabilities, average=None))
    assert_allclose(score.roc(2).T, metrics.roc_curve(one_hot[:, 2], probabilities[:, 2], drop_intermediate=False)[:2])
    expected = calibration_curve(one_hot.ravel(), probabilities.ravel(), n_bins=10, strategy="uniform")
    assert_allclose(score.calibration.T[::-1], expected, atol=1e-6)


def test_a_class_with_no_rows_has_no_recall_or_auc(graded):
    model = rbf.train(graded, preset="classic")
    summary = rbf.evaluate(model, graded.filter(grade="low")).summary()
    assert (summary["recall"][0], summary["auc"]) == (None, [None, None])


@pytest.mark.parametrize("classes", [False, True])
def test_the_spread_is_how_much_the_score_varies_between_samples(rng, classes):
    def draw():
        x = rng.normal(size=(200, 1))
        y = x[:, 0] + rng.normal(size=200)
        return x.clip(-2, 2), y > 0 if classes else y

    model = rbf.train(*draw(), preset="classic", units=4)
    scores = [rbf.evaluate(model, *draw()) for _ in range(150)]
    observed_std = np.std([score.accuracy if classes else score.rmse for score in scores])
    assert np.mean([score.spread for score in scores]) == pytest.approx(observed_std, rel=0.2)


def test_importance_is_per_column_and_finds_the_idle_one(plant, rng):
    table = plant.with_columns(noise=rng.normal(size=300))
    importance = rbf.cross_validate(table, target="amount", preset="quick").importance
    assert list(importance) == ["heat", "flow", "site", "noise"]
    assert abs(importance["noise"]) < 0.1 * importance["site"]


@pytest.mark.parametrize("preset", ["auto", "quick", "classic"])
def test_shuffled_labels_score_at_chance(rng, preset):
    table = rbf.open_table("wine")
    (target,) = table.names("target")
    x, y = table.frame.drop(target), table.frame[target].to_numpy()
    real, *scores = (
        rbf.cross_validate(x, labels, preset=preset, folds=2) for labels in (y, *rng.permuted([y] * 4, axis=1))
    )
    assert real.accuracy > 0.9
    assert np.mean([score.accuracy - score.baseline for score in scores]) < 0.03
    assert np.mean([score.auc for score in scores]) == pytest.approx(0.5, abs=0.06)


def test_an_unknown_class_is_wrong_and_a_missing_target_is_left_out(graded):
    model = rbf.train(graded, preset="quick")
    test = graded[:4].with_columns(grade=pl.Series([*model.predict(graded[:2]), "other", None]))
    with pytest.warns(rbf.StudioWarning, match="'other'|Left out 1 row"):
        assert rbf.evaluate(model, test).accuracy == 2 / 3


def test_random_labels_score_at_chance_even_when_every_row_is_repeated(rng):
    x, y = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    assert (
        0.4
        < rbf.cross_validate(np.tile(x, (3, 1)), np.tile(y, 3), preset="quick", units=200, widths=0.2).accuracy
        < 0.6
    )


def test_folds_are_stratified(rng):
    y = np.repeat([0, 1, 2], [50, 25, 5])
    folds = make_folds(make_dataset(rng.normal(size=(80, 2)), y, None, None), Split(), seed=0).fold
    assert [np.bincount(y[folds == fold]).tolist() for fold in range(5)] == [[10, 5, 1]] * 5


@pytest.mark.parametrize(
    ("rows", "on", "scored"), [(4, "training", 4), (8, "held-out", 8), (100, "held-out", 100), (3000, "held-out", 600)]
)
def test_the_score_says_which_rows_it_is_from(rng, rows, on, scored):
    x = rng.normal(size=(rows, 2))
    model, score = run_steps(train_and_score(make_dataset(x, x[:, 0], None, None), Recipe("classic")))
    assert (score.on, len(set(score.rows)), model.rows) == (on, scored, rows)
    assert on in str(score)


def test_quick_gives_calibrated_probabilities(rng):
    x = rng.normal(size=(6000, 2))
    true = 1 / (1 + np.exp(-2 * x[:, 0]))
    model = rbf.train(x[:3000], rng.random(3000) < true[:3000], preset="quick")
    assert abs(model.predict_proba(x[3000:])[:, 1] - true[3000:]).mean() < 0.04


def test_one_very_common_row_does_not_swamp_the_hold_out(rng):
    x = np.vstack([np.zeros((3500, 2)), rng.normal(size=(1500, 2)) + 5])
    y = np.r_[np.zeros(3500, int), rng.integers(1, 3, 1500)]
    _, score = run_steps(train_and_score(make_dataset(x, y, None, None), Recipe("classic")))
    assert len(score.rows) == 1000
    assert 0.82 < score.accuracy < 0.88


def test_few_distinct_rows_are_all_held_out_in_turn_and_the_score_says_so(rng):
    x = np.repeat(np.arange(25.0), 120)[:, None]
    _, score = run_steps(train_and_score(make_dataset(x, np.sin(x[:, 0] / 5), None, None), Recipe("classic")))
    assert len(score.rows) == 3000
    assert "repeated rows held out together" in str(score)


def test_a_metric_of_the_other_task_is_refused(plant):
    with pytest.raises(rbf.StudioError, match="for classification"):
        _ = rbf.cross_validate(plant, folds=np.int64(2), preset="classic").accuracy
