from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.dataset import dataset_from_table, make_dataset
from rbfstudio.data.inference.roles import infer_table
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.splits import Split


def split_frame(frame, **split):
    """Return each fold's training and test rows, as frames."""
    table, split = infer_table(frame), Split(**split)
    folds = make_folds(dataset_from_table(split.without_group(table)), split, 0)
    return [(frame[train.rows], frame[test.rows]) for train, test, _ in folds.iter_parts()]


@pytest.fixture
def dated(plant, rng):
    days = [date(2020, 1, 1) + timedelta(int(day)) for day in rng.permutation(300) // 3]
    return plant.select(pl.Series("day", days), pl.all())


@pytest.fixture
def patients(rng):
    """Each patient's visits look alike and have one outcome, which nothing predicts for a new patient."""
    who = np.repeat(np.arange(60), 6)
    x = rng.normal(size=(60, 4))[who] + 0.02 * rng.normal(size=(360, 4))
    return pl.DataFrame(x).with_columns(patient=who * 7, ill=rng.permutation(60)[who] < 30)


@pytest.mark.parametrize("share", [0.1, 0.25, 0.3, 0.75])
def test_a_hold_out_takes_its_share_of_each_class(graded, share):
    ((train, test),) = split_frame(graded, hold_out=share)
    assert (len(train), len(test)) == (300 - round(300 * share), round(300 * share))
    assert (test["grade"] == "low").sum() == pytest.approx(share * (graded["grade"] == "low").sum(), abs=1)


@pytest.mark.parametrize("split", [{"folds": 3}, {"hold_out": 0.3}, {"time": True}, {"group": "batch"}])
def test_repeated_rows_stay_on_one_side(plant, split):
    frame = pl.concat([plant, plant[:10]]).select((pl.int_range(310) // 5 * 3).alias("batch"), pl.all())
    for train, test in split_frame(frame if "group" in split else frame.drop("batch"), **split):
        assert len(test) > 0
        assert train.join(test, on=["flow", "heat"]).is_empty()


@pytest.mark.parametrize(("size", "tested"), [({}, [60]), ({"hold_out": 0.1}, [30]), ({"folds": 3}, [75] * 3)])
def test_only_the_past_trains(dated, size, tested):
    fold_parts = split_frame(dated, time="day", **size)
    assert [len(test) for _, test in fold_parts] == tested
    assert all(train["day"].max() < test["day"].min() for train, test in fold_parts)


def test_the_row_order_can_be_the_time(plant):
    assert rbf.cross_validate(plant, time=True, preset="classic").rows.tolist() == list(range(240, 300))


def test_groups_are_held_out_whole_and_are_no_input(patients):
    table = rbf.open_table(patients, use="patient")
    mixed, grouped = (rbf.cross_validate(table, preset="quick", **split) for split in ({}, {"group": "patient"}))
    assert grouped.accuracy < 0.7 < 0.9 < mixed.accuracy
    assert "patient" in mixed.importance
    assert "patient" not in grouped.importance
    assert grouped.spread > 1.5 * np.sqrt(0.25 / 360)
    with_separate_y = rbf.cross_validate(patients.drop("ill"), patients["ill"], group="patient", preset="quick")
    assert with_separate_y.accuracy == grouped.accuracy


def test_a_test_file_scores_the_model_of_the_whole_table(graded, tmp_path):
    graded[195:].write_csv(path := tmp_path / "later.csv")
    score = rbf.cross_validate(graded[:200], test=path, preset="classic")
    assert score.accuracy == rbf.evaluate(rbf.train(graded[:200], preset="classic"), path).accuracy
    assert "correct on later.csv" in str(score)
    assert "5 of the test rows have the same inputs as a training row" in score.method


def test_no_held_out_row_changes_the_model_that_predicts_it(plant):
    changed = plant.with_columns(
        pl.when(pl.int_range(300) == 299).then(1e3).otherwise(pl.col(c)).alias(c) for c in ("flow", "amount")
    )
    before, after = (rbf.cross_validate(frame, time=True, preset="quick") for frame in (plant, changed))
    assert before.predicted[:-1].tolist() == after.predicted[:-1].tolist()


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": 400}, "too few for 400 folds"),
        ({"hold_out": 20}, "from 0.01 to 0.9"),
        ({"folds": 3, "hold_out": 0.2}, "not both"),
        ({"time": True, "group": "site"}, "not both"),
        ({"time": "site"}, "neither dates nor numbers"),
        ({"time": "gappy"}, "missing value in row 300"),
        ({"time": "level"}, "too few rows"),
        ({"group": "sit"}, "Did you mean 'site'"),
        ({"group": "site", "folds": 4}, "3 groups"),
        ({"group": "amount"}, "is the target"),
        ({"group": [1, 2]}, "name of a column"),
        ({"test": [[1, 2]]}, "must be a table"),
        ({"test": {"flow": [1], "amount": [2]}}, "no column 'heat'"),
        ({"test": {"flow": [1]}, "folds": 3}, "no other way"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(plant, split, message):
    frame = plant.with_columns(gappy=pl.col("flow").shift(-1), level=1)
    with pytest.raises(rbf.StudioError, match=message):
        rbf.cross_validate(frame, target="amount", preset="classic", **split)


def test_a_table_of_a_few_noisy_cells_is_scored_row_by_row(rng):
    a, b = rng.integers(3, size=(2, 150))
    y = ((a + b) % 2 == 0) ^ (rng.random(150) < 0.1)
    frame = pl.DataFrame({"a": np.array(list("pqr"))[a], "b": np.array(list("stu"))[b], "y": y})
    assert rbf.cross_validate(frame, target="y", preset="quick").accuracy > 0.85


@pytest.mark.parametrize(("n_rows", "n_rare", "n_tested"), [(1999, 500, 5), (2000, 500, 1), (5000, 99, 5)])
def test_one_hold_out_needs_enough_rows_and_enough_of_a_rare_class(rng, n_rows, n_rare, n_tested):
    y = np.where(rng.permutation(n_rows) < n_rare, "fraud", "fine")
    assert make_folds(make_dataset(rng.normal(size=(n_rows, 4)), y, None, None), Split(), 0).n_tested == n_tested
