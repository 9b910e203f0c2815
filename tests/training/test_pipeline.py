import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf


def test_every_form_of_the_same_rows_gives_the_same_model(plant, tmp_path):
    plant.write_csv(tmp_path / "plant.csv")
    inputs, y = plant.drop("amount"), plant["amount"].to_numpy()
    as_pandas = pd.DataFrame(plant.to_dict(as_series=False))
    expected = rbf.train(plant, target="amount", preset="quick").predict(plant)
    for data in (tmp_path / "plant.csv", as_pandas, as_pandas.astype({"site": "category"}), plant.to_dicts()):
        assert_allclose(rbf.train(data, target="amount", preset="quick").predict(data), expected, atol=1e-9)
    for x in (inputs, inputs.to_numpy(), inputs.rows()):
        assert_allclose(rbf.train(x, y, preset="quick").predict(x), expected, atol=1e-9)


@pytest.mark.parametrize("labels", [[3, 10, 2], [True, False], ["b", "a", "007"], [0.5, -1.0]])
def test_labels_come_back_as_they_were_given(rng, labels, tmp_path):
    which = np.arange(60) % len(labels)
    x, y = which[:, None] + 0.05 * rng.normal(size=(60, 2)), np.array(labels)[which]
    rbf.train(x, y, task="classification", effort=0.05).save(tmp_path / "m.rbf")
    model = rbf.load(tmp_path / "m.rbf")
    assert model.predict(x).dtype == y.dtype
    assert_array_equal(model.predict(x), y)
    assert model.classes.tolist() == sorted(labels)
    assert_array_equal(model.classes[model.predict_proba(x).argmax(axis=1)], y)


def test_several_numeric_targets(plant):
    table = plant.with_columns(tiny=1e-6 * pl.col("flow") * pl.col("heat"))
    model = rbf.train(table[:240], target=["amount", "tiny"])
    assert model.predict(table[240:]).shape == (60, 2)
    assert (rbf.evaluate(model, table[240:]).r2 > 0.9).all()


def test_the_chosen_recipe_gives_the_same_network_again(graded):
    model = rbf.train(graded, preset="quick", seed=3)
    again = rbf.train(graded, **model.recipe.settings())
    assert_array_equal(again.network.centres, model.network.centres)
    assert_allclose(again.outputs(graded), model.outputs(graded), atol=1e-4)
    assert not np.array_equal(rbf.train(graded, preset="quick", seed=4).network.centres, model.network.centres)


@pytest.mark.parametrize("solver", ["pinv", "ridge:alpha=2", "lms:passes=20", "perceptron:passes=20"])
def test_what_the_user_sets_is_never_overridden(graded, solver):
    model = rbf.train(graded, units=31, basis="matern:nu=2.5", tail="none", solver=solver, scale="range")
    assert (model.network.units, model.network.tail.name, model.recipe.basis) == (31, "none", "matern:nu=2.5")
    assert model.recipe.solver.startswith(solver.partition(":")[0])
    assert rbf.evaluate(model, graded).accuracy > 0.75
    assert (rbf.train(graded, widths=0.7).network.widths == 0.7).all()


def test_classic_is_the_textbook_recipe(wave):
    recipe = rbf.train(*wave, preset="classic").recipe
    assert (recipe.units, recipe.widths, recipe.solver) == (17, "neighbours:p=2,average=rms", "pinv")


def test_quick_beats_classic(plant):
    quick, classic = (rbf.cross_validate(plant, preset=preset).rmse for preset in ("quick", "classic"))
    assert quick < 0.5 * classic


def test_units_and_offsets_of_columns_do_not_matter(plant):
    moved = plant.with_columns(pl.col("flow") * 1e-170, pl.col("heat") + 1e6, pl.col("amount") + 1e9)
    # Gradient steps magnify the rounding of the moved numbers.
    for preset, tolerance in (("quick", 1e-3), ("auto", 0.02)):
        one, other = (rbf.train(table, preset=preset).predict(table) for table in (moved, plant))
        assert_allclose(one - 1e9, other, atol=tolerance)


def test_given_centres_are_in_the_tables_units(plant):
    model = rbf.train(plant, centres=[[1.5, -1, "NE"], [0, 0, "south"]], widths=1)
    assert_allclose(model.activations({"flow": [1.5, 0], "heat": [-1, 0], "site": ["NE", "south"]}).diagonal(), 1)


def test_missing_values_are_filled_from_the_training_rows_alone(plant):
    incomplete = plant.with_columns(pl.when(pl.int_range(300) % 9 > 0).then(pl.col("heat", "site")))
    model = rbf.train(incomplete, preset="quick")
    row, filled = (
        {"flow": 1.0, "heat": None, "site": "NE"},
        {"flow": 1.0, "heat": incomplete["heat"].mean(), "site": "NE"},
    )
    assert_allclose(model.predict([row, filled | {"heat": 2.0}])[0], model.predict(filled)[0], atol=1e-4)
    (note,) = (note for note in model.notes if note.code == "filled-gaps")
    assert "34 missing values in 'heat' with the column's average" in note
    assert "34 missing values in 'site' with a mix of the column's labels" in note


def test_training_leaves_the_callers_arrays_alone(wave):
    x, y = wave
    x[3, 1] = y[5] = np.nan
    x[:, 2] = 7
    before = x.copy()
    model = rbf.train(x, y, scale="none")
    assert_array_equal(x, before)
    assert x.flags.writeable
    assert model.rows == 299
    assert "'x3' is ignored: it is the same in every row." in model.notes


def test_a_date_is_an_input():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(3 * i) for i in range(100)]
    model = rbf.train(pl.DataFrame({"day": days, "y": np.sin(np.arange(100) / 10)}), target="y")
    assert_allclose(model.predict({"day": ["2020-01-31"]}), np.sin(1), atol=1e-2)


def test_only_the_commonest_levels_become_inputs(rng):
    codes = np.r_[np.arange(3800) % 190, 200 + np.arange(400) % 40]
    model = rbf.train({"kind": [f"k{code}" for code in codes], "y": codes / 7}, preset="classic")
    assert model.network.centres.shape[1] == 200
    assert any("200 commonest of the 230" in note for note in model.notes)


def test_columns_are_matched_by_name(plant):
    model = rbf.train(plant, effort=0.05)
    other = plant.select("site", pl.col("heat").alias(" Heat "), extra=1, FLOW="flow")
    assert_array_equal(model.predict(other), model.predict(plant))
    assert model.predict(other[:0]).shape == (0,)
    with pytest.raises(rbf.StudioError, match="no column 'heat'"):
        model.predict(plant.drop("heat"))


def test_an_unseen_category_is_predicted_with_a_warning(plant):
    with pytest.warns(rbf.StudioWarning, match="'site' has a value that was not seen in training: 'Mars'"):
        assert np.isfinite(rbf.train(plant, effort=0.05).predict({"flow": 0, "heat": 0, "site": "Mars"})).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: rbf.train(x), "Give the targets too"),
        (lambda x, y: rbf.train(x, y[1:]), "300 rows of inputs, but 299"),
        (lambda x, y: rbf.train(x[:, 0], y), "2-D array"),
        (lambda x, y: rbf.train(x[:1], y[:1]), "at least 2 rows"),
        (lambda x, y: rbf.train(x * 0, y), "nothing to learn from"),
        (lambda x, y: rbf.train(np.where(x > 1.9, np.inf, x), y), r"'x\d' is inf in row"),
        (lambda x, y: rbf.train(x, np.where(y > 1, np.inf, y)), "'y' is inf in row"),
        (lambda x, y: rbf.train(x, ["a"] * 300), "at least two classes"),
        (lambda x, y: rbf.train(x, ["a", "b"] * 150, task="regression"), "Regression needs numbers"),
        (lambda x, y: rbf.train(x, y, unit=3), "Did you mean 'units'"),
        (lambda x, y: rbf.train(x, y, units=-1), "whole number"),
        (lambda x, y: rbf.train(x, y, units=0, tail="none"), "needs a tail"),
        (lambda x, y: rbf.train(x, y, widths=0), "above 0"),
        (lambda x, y: rbf.train(x, y, basis="gauss"), "Did you mean 'gaussian'"),
        (lambda x, y: rbf.train(x, y, preset="best"), "no preset named 'best'"),
        (lambda x, y: rbf.train(x, y, centres=x[:4, :2]), "centres do not fit"),
        (lambda x, y: rbf.train(x, y, centres=x[:4], units=5), "4 centres are given"),
        (lambda x, y: rbf.train(x, y, effort=0.05).predict(x[:, :2]), "takes 3 inputs"),
        (lambda x, y: rbf.train(x, y, effort=0.05).predict_proba(x), "no class probabilities"),
        (lambda x, y: rbf.train(x, y, basis="cubic").predict(x * 1e140), "Row 1 cannot be predicted"),
    ],
)
def test_bad_input_gets_a_clear_error(wave, call, message):
    with pytest.raises(rbf.StudioError, match=message):
        call(*wave)


@pytest.mark.parametrize("labels", [["1", "2"], ["True", "False"], [" <=50K", " >50K"], np.float32([0.1, 0.2])])
def test_a_frames_labels_come_back_as_they_were_given(labels):
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 40), "t": np.repeat(labels, 20)})
    model = rbf.train(frame, target="t", task="classification", effort=0.05)
    assert (model.predict(frame) == frame["t"]).all()
    assert rbf.evaluate(model, frame).accuracy == 1


def test_a_pandas_category_is_a_category(rng):
    codes = pd.Categorical(rng.choice([10, 20, 999], 90))
    frame = pd.DataFrame({0: rng.normal(size=90), 1: codes, 2: pd.Categorical(np.arange(90) % 45 * 7)})
    model = rbf.train(frame, target=2)
    assert (model.encoder.kinds["1"], len(model.classes)) == ("category", 45)
    assert rbf.train(frame[[0]], codes).classes.tolist() == [10, 20, 999]


def test_a_target_left_among_the_inputs_is_ignored(plant):
    model = rbf.train(plant, plant["amount"].to_numpy())
    assert "amount" not in model.encoder.kinds
    assert "'amount' is ignored: it is the target itself." in model.notes


def test_centres_and_targets_in_frames_are_matched_by_name(plant):
    both = plant.select("amount", other=100 * pl.col("flow"))
    model = rbf.train(plant["flow", "heat"], both, centres=plant["heat", "flow"][:40], scale="none")
    assert_array_equal(model.network.centres, plant["flow", "heat"][:40])
    assert_array_equal(rbf.evaluate(model, plant, both["other", "amount"]).rmse, rbf.evaluate(model, plant, both).rmse)


def test_a_masked_cell_is_a_missing_value(wave):
    model = rbf.train(*wave, effort=0.05)
    assert model.predict(np.ma.masked_equal([[1, -999, 1.0]], -999)) == model.predict([[1, np.nan, 1]])


@pytest.mark.parametrize("solver", ["pinv", "ridge:alpha=1", "ridge"])
def test_a_linear_tail_copes_with_an_unscaled_time_stamp(rng, solver):
    x = np.c_[1.7e9 + 60 * np.arange(300), rng.normal(size=300)]
    y = 2 * x[:, 1] + np.arange(300) / 100
    assert np.std(rbf.train(x, y, units=0, scale="none", solver=solver).predict(x) - y) < 0.01


def test_a_model_can_be_pickled(graded):
    model = rbf.train(graded)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(graded), model.predict_proba(graded))


def test_the_notes_say_when_centres_are_training_rows(wave, tmp_path):
    model = rbf.train(*wave, preset="quick", units=9, clustering="random")
    assert any(note.startswith("9 of the 9 centres are") for note in model.notes)
    with pytest.warns(rbf.StudioWarning, match="9 of the 9 centres"):
        model.save(tmp_path / "m.rbf")
    assert not rbf.train(*wave, units=9, clustering="random", effort=0.1).notes


@pytest.mark.filterwarnings("ignore:There is no header")
def test_a_headerless_file_without_its_first_column_is_not_read_one_place_off(plant, tmp_path):
    table = plant.select("amount", "flow", "heat", spare=1.5)
    table.write_csv(tmp_path / "old.csv", include_header=False)
    table.drop("amount").write_csv(tmp_path / "new.csv", include_header=False)
    with pytest.raises(rbf.StudioError, match="in the place of the target, 'column 1'"):
        rbf.train(tmp_path / "old.csv", target="column 1").predict(tmp_path / "new.csv")


def test_names_that_polars_takes_for_patterns_are_renamed_in_a_file_and_refused_in_a_frame(tmp_path):
    (tmp_path / "odd.csv").write_text("*,^.*$,y\n0,0,a\n1,1,b\n")
    assert list(rbf.train(tmp_path / "odd.csv").encoder.kinds) == ["column 1 *", "column 2 ^.*$"]
    with pytest.raises(rbf.StudioError, match="cannot be named"):
        rbf.train({"*": [0, 1], "y": [0, 1]})


def test_a_table_too_long_to_copy_gives_the_weights_of_all_its_rows(rng, monkeypatch):
    x = rng.normal(size=(3000, 2)) * (1, 100)
    y = np.where(np.arange(3000) < 3, 2, x[:, 0] > 0)
    recipe = {"task": "classification", "preset": "classic", "tail": "linear", "centres": x[:8]}
    whole = rbf.train(x, y, **recipe)
    monkeypatch.setattr("rbfstudio.training.stages.MAX_CLUSTERED_ROWS", 200)
    monkeypatch.setattr("rbfstudio.training.auto.search.MAX_ROWS", 200)
    assert rbf.train(x, y, **recipe).outputs(x) == pytest.approx(whole.outputs(x))
    sampled = rbf.train(x, y, task="classification", effort=0.1)
    assert any("of the 3,000 rows" in note for note in sampled.notes)
    assert (sampled.predict(x) == y).mean() > 0.95
