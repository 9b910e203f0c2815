from dataclasses import replace

import numpy as np
import pytest

from rbfstudio.core.stream import run_steps
from rbfstudio.data.targets import Target
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.score.significance import compare_paired
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.samples import load_samples
from rbfstudio.project.state import State
from rbfstudio.views.bench.ranking import rank_methods
from rbfstudio.views.bench.tuning import tune_basis

RECIPE = Recipe(preset="classic", units=10)
HOLD_OUT = Split(hold_out=0.4)


def make_folds(sample="curve", rows=120):
    return State(load_samples()[sample].load_table({"rows": rows}), RECIPE, split=HOLD_OUT).build_folds()


def rank(folds, kind, text):
    return run_steps(rank_methods(folds, RECIPE, HOLD_OUT, current_registry().method(kind, text)))


def make_score(errors, groups=None):
    truth = np.random.default_rng(0).normal(size=(len(errors), 1))
    rows = np.arange(len(errors))
    return Score(Target(("y",), ()), "held-out", 5, rows, truth, truth + errors[:, None], 0 * truth, groups=groups)


def test_a_basis_is_not_judged_at_a_bad_value(plugin_folder):
    (plugin_folder / "spike.py").write_text(
        "import numpy as np\nfrom rbfstudio import basis\n"
        "@basis\ndef spike(r2, sharpness=200.0):\n    return np.exp(-sharpness * r2)\n"
        "@basis\ndef stuck(r2):\n    return np.exp(-200 * r2)\n"
    )
    folds = make_folds()
    tuned, stuck = rank(folds, "basis", "spike"), rank(folds, "basis", "stuck")
    assert float(tuned.tested.settings.removeprefix("sharpness=")) < 20  # That is beyond the end of its slider.
    assert tuned.tested.score.rmse < 0.6 * stuck.tested.score.rmse
    assert tuned.conclusion.endswith("None is clearly better.")
    assert stuck.conclusion.startswith("Of 10 others, stuck loses to 10: ")
    errors = [method.score.rmse for method in tuned.methods]
    assert errors == sorted(errors)
    assert len({method.score.rows.tobytes() for method in tuned.methods}) == 1


def test_the_held_out_targets_have_no_say_in_the_search():
    folds = make_folds()
    y_true = np.where(folds.fold[:, None] == 0, 0, folds.dataset.y_true)
    spoiled = replace(folds, dataset=replace(folds.dataset, y_true=y_true))
    one, other = (
        {each.name: (each.settings, each.score.predicted.tolist()) for each in rank(split, "basis", "wendland").methods}
        for split in (folds, spoiled)
    )
    assert one == other


def test_too_few_rows_to_search_on_leave_the_values_alone():
    method = current_registry().method("basis", "wendland:reach=3")
    assert run_steps(tune_basis(method, make_folds().dataset.take(np.arange(3)), RECIPE, Split())) is method


def test_other_kinds_keep_their_values_and_meet_only_rivals_that_suit_the_task():
    ranking = rank(make_folds(), "solver", "ridge:alpha=0.001")
    assert (ranking.tested.settings, ranking.skipped) == ("alpha=0.001", ())
    outcomes = {method.name: method.outcome for method in ranking.methods}
    assert (outcomes["pinv"], outcomes["targets"], "svm" in outcomes) == ("tie", "worse", False)


def test_equally_good_methods_tie():
    rng = np.random.default_rng(1)
    pairs = [tuple(map(make_score, rng.normal(size=(2, 100)))) for _ in range(600)]
    assert sum(compare_paired(*pair) != "tie" for pair in pairs) <= 0.05 * len(pairs)
    # A ranking compares about ten rivals at once, so each must differ more clearly.
    assert sum(compare_paired(*pair, n_comparisons=10) != "tie" for pair in pairs) <= 0.01 * len(pairs)


@pytest.mark.parametrize(("factor", "outcome"), [(1, "tie"), (1.005, "tie"), (1.03, "worse"), (0.97, "better")])
def test_pairing_the_rows_reveals_a_difference_smaller_than_the_standard_error(factor, outcome):
    errors = np.random.default_rng(1).normal(size=100)
    score, other = make_score(factor * errors), make_score(errors)
    assert abs(score.rmse - other.rmse) < other.spread
    assert compare_paired(score, other) == outcome


def test_one_enormous_error_does_not_hide_a_difference_and_a_group_counts_once():
    errors = np.random.default_rng(1).normal(size=60)
    worse = errors * np.r_[1e6, np.full(59, 2)]
    assert compare_paired(make_score(worse), make_score(errors)) == "worse"
    groups = np.arange(60) % 4
    assert compare_paired(make_score(worse, groups), make_score(errors, groups)) == "tie"
