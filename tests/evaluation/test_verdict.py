import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.evaluation import metrics
from rbfstudio.evaluation.baseline_models.linear import fit_linear, fit_linear_for_verdict
from rbfstudio.evaluation.cross_validation import FinalModelStep
from rbfstudio.evaluation.diagnoses import train_and_diagnose
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.verdict.wording import format_bound, format_index, format_share
from rbfstudio.model.recipe import Recipe


def train(x, y, on_step=lambda step, progress: None, **settings):
    folds = make_folds(make_dataset(x, y, None, None), Split(), 0)
    return run_steps(train_and_diagnose(folds, Recipe.from_settings({"preset": "quick"} | settings)), on_step)


def judge(x, y, **settings):
    return rbf.make_verdict(*train(x, y, **settings)[1:])


def test_the_final_model_is_handed_out_before_any_fold(wave):
    steps = []
    model, _, _ = train(*wave, on_step=lambda step, _: steps.append(step))
    (final,) = {step for step in steps if isinstance(step, FinalModelStep)}
    assert final.value is model
    assert not any("Fold" in step.caption for step in steps[: steps.index(final)])
    assert {step.value for step in steps[steps.index(final) :]} == {model, None}


def test_a_curved_target_gets_a_bound_that_holds_and_its_drivers(rng):
    x = rng.normal(size=(5400, 4))
    y = 3 * np.sin(2 * x[:, 2]) + x[:, 0] + rng.normal(size=5400)
    model, score, diagnoses = train(x[:400], y[:400])
    verdict, bound = rbf.make_verdict(score, diagnoses), format_bound(score.error_bound)
    assert verdict.quality == f"Predicts y to within {bound} on nine new rows in ten (R² {score.r2:.2f})."
    errors = abs(model.compute_outputs_from_values(x[400:])[:, 0] - y[400:])
    assert (errors <= float(bound[1:])).mean() == pytest.approx(0.91, abs=0.035)
    assert f"and a straight-line model (R² {score.linear[0].value:.2f})" in verdict.comparison
    assert verdict.drivers == "The inputs that matter most are x3 and x1."
    assert verdict.grade == "good"


@pytest.mark.parametrize("n_rows", [9, 20, 50])
def test_the_bound_covers_nine_in_ten_even_from_few_errors(rng, n_rows):
    errors = rng.standard_t(3, size=(n_rows + 1, 20_000))
    covered = abs(errors[0]) <= metrics.error_bound(errors[1:], 0 * errors[1:], 0.9)
    assert 0.89 < covered.mean() < 0.9 + 1 / n_rows


@pytest.mark.parametrize(
    ("settings", "words", "grade"),
    [({}, "does about as well", "good"), ({"preset": "classic", "units": 4}, "does better", "caution")],
)
def test_it_admits_when_a_line_is_enough(rng, settings, words, grade):
    x = rng.normal(size=(200, 3))
    verdict = judge(x, 3 * x[:, 0] + rng.normal(size=200), **settings)
    assert f"but a straight-line model {words}" in verdict.comparison
    assert verdict.grade == grade


@pytest.mark.parametrize("share", [None, 0.5, 0.05])
def test_noise_is_called_no_better_than_guessing_and_has_no_drivers(rng, share):
    x, y = rng.normal(size=(400, 3)), rng.random(400)
    verdict = judge(x, y < share if share else y)
    assert verdict.comparison.startswith("That is not clearly better than")
    assert (verdict.grade, verdict.drivers) == ("poor", "")


def test_a_rare_class_is_judged_by_its_auc_and_has_importances(rng):
    x = rng.normal(size=(2400, 3))
    y = np.where(rng.random(2400) < 1 / (1 + np.exp(4.1 - 0.9 * x[:, 1])), "fraud", "fine")
    _, score, diagnoses = train(x, y, solver="logistic", units=8)
    verdict = rbf.make_verdict(score, diagnoses)
    is_fraud, probabilities = score.truth == 1, score.probabilities[:, 1]
    caught = is_fraud[np.argsort(-probabilities)[:240]].sum() / is_fraud.sum()
    assert score.accuracy <= score.baseline
    assert verdict.quality.endswith(
        f"AUC {roc_auc_score(is_fraud, probabilities):.2f}: the top tenth catches {caught:.0%} of the cases."
    )
    assert verdict.comparison.startswith("That beats guessing (AUC 0.50)")
    assert "go by its probabilities" in verdict.caution
    assert not diagnoses
    assert score.importance_shares["x2"] > 0.7


def test_a_linear_model_that_is_no_better_than_guessing_is_not_recommended(rng):
    x = rng.normal(size=(100, 2))
    _, score, _ = train(x, rng.normal(size=100), preset="classic", units=70)
    assert score.r2 < score.linear[0].value < 0.01
    assert "straight-line" not in rbf.make_verdict(score).comparison


def test_a_wide_table_has_importances(rng):
    x = rng.normal(size=(120, 400))
    score = rbf.cross_validate(x, x[:, 300] + 0.7 * x[:, 7], preset="quick", tail="linear", folds=2)
    assert next(iter(score.importance)) == "x301"
    assert len(score.importance) == 400


def test_few_rows_are_owned_up_to(rng):
    x = rng.random((20, 2))
    twenty, seven = (judge(x[:n], x[:n, 0] ** 2) for n in (20, 7))
    assert "to within about ±" in twenty.quality
    assert twenty.caution == "With only 20 rows to test on, these figures are rough."
    assert "on the 7 rows that could be held out" in seven.quality
    xor = judge(np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array(["a", "b", "b", "a"]), preset="exact")
    assert xor.sentences == (
        "Gets y right for all of its 4 training rows.",
        "There are too few different rows to hold any out, so it is untested on new ones.",
    )
    assert xor.grade == "unknown"


def test_each_of_several_targets_gets_its_due(rng):
    x = rng.normal(size=(200, 2))
    y = np.column_stack([x[:, 0], x[:, 1] ** 2, np.zeros(200)]) + 0.2 * rng.normal(size=(200, 3))
    verdict = judge(x, y)
    assert verdict.quality.count("to within ±") == 3
    assert verdict.comparison.startswith("That beats guessing the average for y1 and y2, but it beats a straight-line")
    assert verdict.comparison.endswith("only for y2.")
    assert verdict.caution == "For y3 it is not clearly better than guessing the average."
    assert "over all 6 targets" in judge(x, np.hstack([y, 2 * y])).quality


def test_a_test_file_is_named_and_so_are_its_copies_of_training_rows(plant, tmp_path):
    plant[150:].write_csv(path := tmp_path / "later.csv")
    verdict = rbf.make_verdict(rbf.cross_validate(plant[:200], target="amount", test=path, preset="quick"))
    assert verdict.quality.startswith("On later.csv, it predicts amount to within ±")
    assert "the inputs of 50 of the 150 test rows" in verdict.caution


def test_an_edited_or_stopped_model_claims_no_held_out_score(wave):
    _, score, _ = train(*wave)
    fit = rbf.make_verdict(replace(score, on="training"), edited=True)
    assert fit.quality == f"Fits y with R² {format_index(score.r2)} on its 300 training rows."
    for verdict in (fit, rbf.make_verdict(score, edited=True)):
        assert "edited by hand" in str(verdict)
        assert "±" not in str(verdict)
    assert rbf.make_verdict(None, stopped=True).brief == "Stopped early, not scored"


def test_the_most_serious_problem_is_the_caution(rng, wave):
    x, y = wave[0], wave[1] + 0.5 * rng.normal(size=300)
    assert judge(np.column_stack([x, np.exp(y)]), y).caution.startswith("Beware: x4 alone gives the answer away")
    assert judge(x, y, preset="classic", units=230, widths=0.6).caution.startswith("It overfits")


def test_clumps_get_their_own_figure(rng):
    mixes, offsets = rng.normal(size=(40, 5)).repeat(6, axis=0), rng.normal(size=40).repeat(6)
    age = np.tile(np.arange(6.0), 40)
    _, score, diagnoses = train(np.column_stack([mixes, age]), offsets + 0.3 * age + 0.05 * rng.normal(size=240))
    caution = rbf.make_verdict(score, diagnoses).caution
    assert caution.endswith(f"with no near copy, expect {format_bound(score.new_clumps.error_bound)}.")


def test_the_linear_models_agree_with_scikit_learn(rng):
    x = rng.normal(size=(200, 4)) * [1, 10, 100, 0.1]
    y = x[:, 0] + x[:, 1] / 10 + rng.normal(size=200)
    ridge = make_pipeline(StandardScaler(), RidgeCV(200 * np.logspace(-8, 1, 19))).fit(x, y)
    assert fit_linear(make_dataset(x, y, None, None))(x)[:, 0] == pytest.approx(ridge.predict(x))
    classes = np.digitize(y, [-1, 1])
    logistic = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(x, classes)
    ours = fit_linear(make_dataset(x, classes, None, "classification"))(x)
    assert ours == pytest.approx(logistic.predict_proba(x), abs=2e-3)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_verdicts_linear_model_is_that_of_compare(rng, n_classes):
    x = rng.normal(size=(300, 4)) * [1, 10, 100, 0.1]
    y = np.c_[x[:, 0] + x[:, 1] / 10, 1000 * x[:, 3]] + rng.normal(size=(300, 2))
    if n_classes:
        y = np.digitize(y[:, 0], np.linspace(-1, 1, n_classes - 1))
    task = "classification" if n_classes else "regression"
    dataset = make_dataset(x, y, None, task, weight=rng.uniform(0.2, 2, 300))
    if n_classes > 2:
        dataset = dataset.take(y != 1)  # A fold may lack a class.
    expected = fit_linear(dataset)(x)
    assert (abs(fit_linear_for_verdict(dataset)(x) - expected) <= 0.02 * expected.std(axis=0)).all()


@pytest.mark.parametrize("y", ["[i**0.5 for i in range(60)]", "['a', 'b'] * 30"])
def test_a_verdict_does_not_load_scikit_learn(y):
    score = f"rbfstudio.cross_validate([[i, i % 7] for i in range(60)], {y}, preset='quick')"
    code = f"import sys, rbfstudio; assert {score}.linear; print(*sys.modules)"
    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize("fit", [fit_linear, fit_linear_for_verdict])
def test_the_linear_model_takes_categories_gaps_and_constants(fit):
    table = pl.DataFrame({"site": list("abc") * 10, "gap": [None, 1.5] * 15, "y": [1.5, 7.5, 2.5] * 10})
    dataset = make_dataset(table, None, "y", "regression")
    assert fit(dataset)(dataset.values) == pytest.approx(dataset.y_true, abs=1e-4)


@pytest.mark.parametrize("n_right", [0, 1, 45, 60])
def test_the_interval_of_an_accuracy_is_wilsons(n_right):
    interval = metrics.accuracy_interval(np.ones(60, int), (np.arange(60) < n_right).astype(int), np.arange(60))
    assert interval == pytest.approx(tuple(binomtest(n_right, 60).proportion_ci(method="wilson")), abs=1e-4)


def test_a_perfect_score_has_a_possible_range(rng):
    x = rng.normal(size=(60, 2)) + 20 * (np.arange(60) % 2)[:, None]
    assert rbf.cross_validate(x, np.arange(60) % 2 == 1, preset="quick").headline == "100.0% (93–100%) correct"


def test_the_accuracy_has_the_digits_of_its_range(rng):
    x = rng.normal(size=(4000, 2))
    score = rbf.cross_validate(x, x[:, 0] + 0.2 * rng.normal(size=4000) > 0, preset="classic", units=8, folds=2)
    low, high = (f"{100 * end:.1f}" for end in np.add(score.accuracy_interval, [-0.0005, 0.0005]))
    assert rbf.make_verdict(score).quality.endswith(f"{score.accuracy:.1%} of new rows (likely range {low}–{high}%).")


def test_figures_are_never_rounded_so_as_to_flatter():
    bounds = [format_bound(error) for error in (7.11, 7.2, 9, 4512, 0.0301, 99.1, 0, 1.01e-9)]
    assert bounds == ["±7.2", "±7.2", "±9.0", "±4,600", "±0.031", "±100", "±0", "±1.1e-09"]
    assert [format_share(share) for share in (1, 0.9996, 0.996, 0.75)] == ["100%", "over 99.9%", "99.6%", "75%"]
    assert [format_index(value) for value in (0.996, 0.5, -0.001, -0.2)] == ["0.996", "0.50", "0.00", "−0.20"]
