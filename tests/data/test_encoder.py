"""Derived inputs: missing indicators, the cycles of dates and level scores."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rbfstudio.data.dataset import Dataset, make_dataset
from rbfstudio.data.fields import Field
from rbfstudio.data.input_codes import GAP, LEVEL_SCORE
from rbfstudio.data.level_scores import encode_cross_fitted
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.data.targets import Target

NAN = np.nan


def dataset_of(field, column, y=None, labels=()):
    y = np.arange(len(column), dtype=float) if y is None else y
    values = np.array(column, float)[:, None]
    return Dataset((field,), values, Target(("sales",), labels), y if labels else y[:, None], np.arange(len(y)))


def shops(count):
    return Field("shop", "category", tuple(f"s{i}" for i in range(count)))


def names_of(encoder):
    return [encoder.name_input(i) for i in range(len(encoder.sources))]


def derive(dataset, **options):
    return fit_encoder(dataset, "standard", derive=True, **options)[0]


@pytest.mark.parametrize("scaling", ["none", "standard", "range", "warped"])
def test_a_gap_is_filled_and_marked(scaling):
    dataset = dataset_of(Field("age"), [1, 2, 6, NAN, NAN, NAN])
    encoder, (note,) = fit_encoder(dataset, scaling, derive=True)
    plain, _ = fit_encoder(dataset, scaling)
    assert (names_of(encoder), names_of(plain)) == (["age", "age is missing"], ["age"])
    assert encoder.is_main.tolist() == encoder.is_number.tolist() == [True, False]
    expected = np.column_stack([plain.encode(dataset.values), [0, 0, 0, 1, 1, 1]])
    np.testing.assert_allclose(encoder.encode(dataset.values), expected)
    assert encoder.is_observed(dataset.values).any(axis=1).tolist() == [True] * 3 + [False] * 3
    assert "also told which rows had no 'age'" in note


@pytest.mark.parametrize("column", [[1, 2, 3, NAN, NAN], [1, 2, NAN, NAN, NAN]])
def test_too_few_gaps_or_values_are_not_marked(column):
    assert names_of(derive(dataset_of(Field("age"), column))) == ["age"]


@pytest.mark.parametrize("field", [Field("shop"), shops(3)])
def test_a_column_that_is_constant_apart_from_its_gaps_keeps_them(field):
    dataset = dataset_of(field, [2, 2, 2, NAN, NAN, NAN])
    encoder, notes = fit_encoder(dataset, "standard", derive=True)
    x = encoder.encode(dataset.values)
    assert (encoder.codes.tolist(), x[:, 0].tolist(), notes) == ([GAP], [0, 0, 0, 1, 1, 1], [])
    np.testing.assert_array_equal(encoder.decode(x), dataset.values)


@pytest.mark.parametrize(
    ("step", "count", "cycles"),
    [
        (timedelta(hours=1), 40, []),
        (timedelta(hours=1), 100, ["time of day"]),
        (timedelta(hours=31), 500, ["time of day", "day of week", "time of year"]),
        (timedelta(days=1), 500, ["day of week"]),
        (timedelta(days=7), 100, ["time of year"]),
        (timedelta(days=365), 8, ["day of week"]),
    ],
)
def test_a_date_offers_the_cycles_that_it_varies_in_and_spans(step, count, cycles):
    frame = pl.DataFrame({"when": [datetime(2020, 1, 1) + i * step for i in range(count)]})
    dataset = make_dataset(frame, np.sin(np.arange(count)), None, "regression")
    waves = [f"when: {cycle} ({wave})" for cycle in cycles for wave in ("sine", "cosine")]
    assert names_of(derive(dataset)) == ["when", *waves]


def test_cycles_are_unscaled_and_zero_when_missing():
    encoder = derive(dataset_of(Field("when", "date"), np.arange(40) / 8))
    x = encoder.encode(np.array([[100.25], [-0.5], [NAN]]))
    np.testing.assert_allclose(x[:, 1:], [[1, 0], [0, -1], [0, 0]], atol=1e-12)
    np.testing.assert_allclose(encoder.decode(x)[:2, 0], [100.25, -0.5])


@pytest.fixture
def many_shops():
    """Shop 0 is common, shops 1 to 200 have five rows each, shop 201 has two and shop 202 has none."""
    rng = np.random.default_rng(0)
    column = np.concatenate([np.zeros(100, int), np.arange(1, 201).repeat(5), [201, 201]])
    return dataset_of(shops(203), column, rng.normal(size=203)[column] + rng.normal(size=len(column)))


def test_many_levels_are_scored_and_the_rarest_are_forgotten(many_shops):
    encoder = derive(many_shops)
    assert names_of(encoder) == ["shop = s0", "shop: typical sales"]
    assert encoder.fields[0].levels[200:] == ("s200", "", "")
    assert np.flatnonzero(np.isnan(encoder.level_scores[0])).tolist() == [201, 202]
    x = encoder.encode(many_shops.values)
    np.testing.assert_allclose([x[:, 1].mean(), x[:, 1].std()], [0, 1], atol=1e-12)
    np.testing.assert_array_equal(encoder.decode(x[:-2]), many_shops.values[:-2])

    known = encoder.encode(encoder.read(pl.DataFrame({"shop": ["s0", "s7"]})))
    assert known[:, 0].tolist() == [1, 0]
    unknown = encoder.encode(np.array([[201], [202], [NAN]]))
    np.testing.assert_allclose(unknown, [[100 / 1100, 0]] * 3)


def test_scores_shrink_by_the_ratio_of_the_variances():
    rng = np.random.default_rng(0)
    column = np.arange(50_000).repeat(4)
    y = rng.normal(size=50_000)[column] + 2 * rng.normal(size=len(column))
    (scores,) = derive(dataset_of(shops(50_000), column, y)).level_scores
    slope, _ = np.polyfit(y.reshape(-1, 4).mean(axis=1), scores, 1)
    assert slope == pytest.approx(4 / (4 + 2**2), abs=0.02)


@pytest.mark.parametrize(("classes", "scored"), [(2, [1]), (3, [0, 1, 2]), (10, range(2, 10))])
def test_the_commonest_classes_are_scored(classes, scored):
    y = np.arange(classes).repeat(100 + np.arange(classes))
    encoder = derive(dataset_of(shops(50), np.arange(len(y)) % 50, y, tuple(range(classes))))
    assert encoder.score_names == tuple(f"share of {label}" for label in scored)
    assert (encoder.codes == LEVEL_SCORE).sum() == len(encoder.level_scores) == len(scored)


def test_cross_fitting_hides_a_rows_own_target():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=6000)
    dataset = dataset_of(shops(2000), np.arange(6000) % 2000, noise)
    encoder = derive(dataset)
    assert np.corrcoef(encoder.encode(dataset.values)[:, 0], noise)[0, 1] > 0.5
    assert abs(np.corrcoef(encode_cross_fitted(encoder, dataset, rng)[:, 0], noise)[0, 1]) < 0.06


def test_cross_fitting_keeps_a_real_effect_and_the_other_inputs(many_shops):
    encoder = derive(many_shops)
    x, crossed = encoder.encode(many_shops.values), encode_cross_fitted(encoder, many_shops, np.random.default_rng(0))
    np.testing.assert_array_equal(crossed[:, 0], x[:, 0])
    assert 0.9 < np.corrcoef(crossed[:, 1], x[:, 1])[0, 1] < 1


def test_other_targets_can_be_averaged(many_shops):
    other = np.tanh(many_shops.y_true)
    replaced = replace(many_shops, y_true=other)
    given = encode_cross_fitted(derive(many_shops, targets=other), many_shops, np.random.default_rng(0), other)
    np.testing.assert_array_equal(given, encode_cross_fitted(derive(replaced), replaced, np.random.default_rng(0)))


def test_a_row_of_little_weight_barely_moves_a_score(many_shops):
    weights, wild = np.ones(len(many_shops)), many_shops.y_true.copy()
    weights[100], wild[100] = 1e-12, 1000
    first, second = (replace(many_shops, y_true=y, weights=weights) for y in (many_shops.y_true, wild))
    x = [encode_cross_fitted(derive(each), each, np.random.default_rng(0)) for each in (first, second)]
    np.testing.assert_allclose(*x, atol=1e-6)


MOMENTS = [datetime(2024, 3, 20, 0, 30) + i * timedelta(hours=7) for i in range(80)]
"""They cross a change to daylight saving time in Europe."""


@pytest.mark.parametrize("source", ["polars", "pandas", "t.csv", "t.xlsx", "t.parquet"])
def test_a_timestamp_keeps_its_time_of_day(source, tmp_path):
    data = pl.DataFrame({"when": MOMENTS, "y": np.sin(np.arange(80))})
    if source == "pandas":
        data = pd.DataFrame(data.to_dict(as_series=False))
    elif source != "polars":
        write = {"t.csv": data.write_csv, "t.xlsx": data.write_excel, "t.parquet": data.write_parquet}[source]
        write(data := tmp_path / source)
    dataset = make_dataset(data, None, "y", None)
    shown = [dataset.fields[0].format_value(value) for value in dataset.values[:, 0]]
    assert shown == [moment.strftime("%Y-%m-%d %H:%M") for moment in MOMENTS]
    np.testing.assert_array_equal(derive(dataset).read(data), dataset.values)


def test_the_same_moment_gives_the_same_inputs_in_any_zone():
    utc = pl.Series("when", MOMENTS).dt.replace_time_zone("UTC")
    paris = utc.dt.convert_time_zone("Europe/Paris")
    dataset = make_dataset(paris.to_frame(), np.sin(np.arange(80)), None, None)
    encoder = derive(dataset)
    tokyo = pd.DataFrame({"when": pd.to_datetime(MOMENTS, utc=True).tz_convert("Asia/Tokyo")})
    for rows in (utc.to_frame(), paris.dt.to_string("%Y-%m-%dT%H:%M:%S%:z").to_frame(), tokyo):
        np.testing.assert_array_equal(encoder.encode(encoder.read(rows)), encoder.encode(dataset.values))


def test_a_time_is_shown_only_if_the_column_and_the_value_have_one():
    timed = Field("when", "date", has_time=True)
    shown = [timed.format_value(days) for days in (1, 1.5, 1 + 61 / 86_400, NAN)]
    assert shown == ["1970-01-02", "1970-01-02 12:00", "1970-01-02 00:01:01", "missing"]
    assert Field("when", "date").format_value(1.25) == "1970-01-02"


def test_the_note_on_missing_values_says_what_fills_each_kind_of_column():
    values = np.array([[1, 0], [NAN, 1], [3, NAN], [4, NAN], [6, 1], [2, 0]])
    dataset = Dataset((Field("size"), shops(2)), values, Target(("sales",), ()), np.arange(6.0)[:, None], np.arange(6))
    encoder, notes = fit_encoder(dataset, "none")
    assert [note for note in notes if note.code == "filled-gaps"] == [
        "Filled 1 missing value in 'size' with the column's average. "
        "Filled 2 missing values in 'shop' with a mix of the column's labels, in their usual proportions."
    ]
    assert encoder.encode(values)[2, 1:] == pytest.approx(encoder.encode(values)[[0, 1], 1:].mean(axis=0))
