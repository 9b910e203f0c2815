from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.manual_edits import ManualEdit
from rbfstudio.project.state import Run, State

QUICK = {"preset": "quick", "units": 8}
REASONS = ["reason_1", "reason_2", "reason_3"]


def test_a_number_gets_its_interval_and_reasons_before_any_warning(plant):
    model, rows = rbf.train(plant, **QUICK), plant[:3].with_columns(flow=90.0)
    with pytest.warns(rbf.StudioWarning):
        frame, bounds = model.annotate(rows, level=0.5, reasons=True), model.predict_interval(rows, 0.5)
    assert frame.columns[4:] == ["prediction", "prediction_low", "prediction_high", *REASONS, "warning"]
    assert_array_equal(frame["prediction_low", "prediction_high"], bounds)


def test_several_targets_keep_their_predictions_together(plant):
    model = rbf.train(plant, target=["heat", "amount"], **QUICK)
    frame, bounds = model.annotate(plant), model.predict_interval(plant)
    names = ["heat", "amount", "heat_low", "heat_high", "amount_low", "amount_high"]
    assert frame.columns[4:] == [f"prediction_{name}" for name in names]
    assert bounds.shape == (300, 2, 2)
    assert_array_equal(frame[:, 6:], bounds.reshape(300, 4))


def test_no_rows_give_no_answers(plant):
    model = rbf.train(plant, **QUICK)
    assert model.predict_interval(plant[:0]).shape == (0, 2)
    assert model.annotate(plant[:0], reasons=True).shape == (0, 10)


@pytest.mark.parametrize("level", [0, 1, 90, "0.9", None])
def test_a_wrong_level_is_refused(plant, level):
    model = rbf.train(plant, **QUICK)
    for method in (model.predict_interval, model.annotate):
        with pytest.raises(rbf.StudioError, match="between 0 and 1"):
            method(plant, level)


def test_a_model_with_no_intervals_says_why_and_still_predicts(plant, graded):
    table, recipe = rbf.open_table(plant), Recipe(**QUICK)
    edit = ManualEdit(State(table, recipe, Run(rbf.train(table, **QUICK), None, recipe, 0, 0)))
    assert edit.model.intervals
    assert not edit.preview(edit.model.network).model.intervals
    old = Path(__file__).parents[1] / "project/formats/groups-2"
    for model, rows, reason in [
        (run_steps(edit.finish(lambda network: network)).model, plant, "edited by hand"),
        (rbf.load(f"{old}.rbf"), f"{old}-predictions.csv", "an earlier release"),
        (rbf.train(graded, **QUICK), graded, "probabilities instead"),
    ]:
        with pytest.raises(rbf.StudioError, match=reason):
            model.predict_interval(rows)
        columns = model.annotate(rows).columns
        assert "prediction" in columns
        assert "prediction_low" not in columns
