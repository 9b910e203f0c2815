"""A file of predictions is recognised with every column that `annotate` adds, and not once someone has changed it."""

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.export.earlier_predictions import describe_unless_predictions

A, B = np.random.default_rng(0).uniform(-1, 1, (2, 100))
ROWS = pl.DataFrame({"a": A, "b": B})


def annotate(y, rows=ROWS[:15], **options):
    return rbf.train(ROWS, y, preset="quick", units=5).annotate(rows, **options)


@pytest.fixture(params=[".csv", ".xlsx", ".parquet"])
def is_recognised(request, tmp_path):
    def is_recognised(frame):
        write_frame(frame, path := tmp_path / f"out{request.param}")
        return not describe_unless_predictions(path)

    return is_recognised


@pytest.mark.parametrize("reasons", [False, True])
def test_every_form_is_recognised(is_recognised, reasons):
    for y in (1e-7 * A + B, 1e9 * A, 1e-9 * A, A > B, {"u": A + B, "u_low": A - B}, {"low": A + B, "high": A - B}):
        once = annotate(y, reasons=reasons)
        assert is_recognised(once)
        assert is_recognised(annotate(y, once, reasons=reasons))


def test_intervals_that_all_start_at_the_targets_limit(is_recognised):
    assert is_recognised(annotate(A + B).with_columns(prediction_low=0.0))


def test_changed_or_added_columns_are_not(is_recognised):
    frame, explained = annotate(A + B), annotate(A + B, reasons=True)
    assert not is_recognised(frame.with_columns(pl.col("prediction").round(2)))
    assert not is_recognised(frame.with_columns(pl.col("prediction_low").round(2)))
    assert not is_recognised(frame.with_columns(frame["prediction_high"].scatter(3, None)))
    assert not is_recognised(frame.with_columns(reason_1=pl.lit("checked by hand")))
    assert not is_recognised(explained.with_columns(explained["reason_2"].scatter(3, "I disagree")))
    assert not is_recognised(ROWS.with_columns(reason_1=pl.lit("a = 1: +2")))
