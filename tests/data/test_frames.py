"""Columns from pandas and NumPy keep the meaning that their types declare."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rbfstudio.data.frames import as_frame, as_matrix, as_series, as_target_columns, is_categorical, matrix_to_frame


def values(cells, kinds=None):
    return as_series("a", cells, kinds).to_list()


def test_intervals_are_labels():
    bands = pd.cut([1, 20, 70], [0, 18, 40])
    assert values(bands) == ["(0, 18]", "(18, 40]", None]
    assert values(pd.interval_range(0, 2, closed="left")) == ["[0, 1)", "[1, 2)"]
    assert is_categorical(bands) and is_categorical(pd.interval_range(0, 2))


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "W-SAT", "D", "h", "min"])
def test_a_period_is_the_date_on_which_it_starts(frequency):
    periods = pd.PeriodIndex(["2024-01-31 10:30", "1960-08-01", None], freq=frequency)
    starts = as_series("a", periods).cast(pl.Datetime("us")).to_list()
    assert starts == [periods[0].start_time, periods[1].start_time, None]


def test_periods_stay_labels_where_they_are_categories():
    quarters = pd.Series(pd.period_range("2024-01", periods=2, freq="Q"))
    assert values(quarters.astype("category")) == values(quarters, {"a": "category"}) == ["2024Q1", "2024Q2"]
    assert values(quarters, {"a": "date"}) == [date(2024, 1, 1), date(2024, 4, 1)]


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [("Y", 31_556_952), ("M", 2_629_746), ("W", 604_800), ("h", 3600), ("ms", 1e-3), ("ns", 1e-9), ("as", 1e-18)],
)
def test_durations_of_any_unit_are_seconds(unit, seconds):
    durations = np.array([2, "NaT"], f"timedelta64[{unit}]")
    expected = [pytest.approx(2 * seconds, abs=0, rel=1e-12), None]
    assert values(durations) == values(list(durations)) == expected
    assert values(np.ma.array(durations[[0, 0]], mask=[False, True])) == expected
    assert matrix_to_frame(as_matrix(durations[:, None]), ["a"])["a"].to_list() == expected


def test_durations_as_targets_are_seconds():
    hours = [timedelta(hours=1), None]
    for y in (hours, pd.Series(hours), pl.Series(hours), pl.DataFrame({"y": hours}), list(pd.Series(hours))):
        assert as_target_columns(y)[0].to_list() == [3600, None]


def test_dates_in_nanoseconds_stay_dates():
    days = np.array(["2024-01-31", "NaT"], "datetime64[ns]")
    expected = [datetime(2024, 1, 31), None]
    assert values(days) == values(list(days)) == values(pd.Series(days)) == expected
    assert matrix_to_frame(as_matrix(days[:, None]), ["a"])["a"].to_list() == expected


def test_utc_offsets_keep_the_instant():
    india = pd.Series(pd.to_datetime(["2024-01-31 10:00+05:30", None]))
    moment = datetime(2024, 1, 31, 4, 30, tzinfo=UTC)
    assert values(india) == [moment, None]
    assert values([moment.astimezone(timezone(timedelta(hours=hours))) for hours in (5.75, -3, 0)]) == [moment] * 3


@pytest.mark.parametrize(
    ("dtype", "value"), [("Int64", 2**60 + 1), ("UInt8", 3), ("Float64", 1.5), ("boolean", True), ("string", "a")]
)
def test_nullable_types(dtype, value):
    frame = pd.DataFrame({"a": pd.array([None, value], dtype)})
    assert as_frame(frame)["a"].to_list() == values(list(frame["a"])) == [None, value]


def test_categories_of_integers_stay_integers():
    shops = pd.Series([101, None, 205], dtype="Int64").astype("category")
    assert is_categorical(shops)
    assert (values(shops), as_series("a", shops).dtype) == ([101, None, 205], pl.Int64)
