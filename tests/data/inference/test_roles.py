"""Guessing the columns' roles, the target and the task."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from rbfstudio.data.inference.roles import guess_task, infer_table, with_targets
from rbfstudio.errors import StudioError

rng = np.random.default_rng(0)
N = 50
X, Y = rng.normal(size=(2, N))
ROW_NUMBERS = np.arange(1, N + 1)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", ROW_NUMBERS, "it only numbers the rows"),
        ("Patient", ROW_NUMBERS, "it only numbers the rows"),
        ("No.", ROW_NUMBERS + 100, "it only numbers the rows"),
        ("CustomerID", rng.permutation(N) * 7 + 1000, "it is an identifier"),
        ("ref", [f"A-{i}" for i in range(N)], "it is an identifier"),
        ("remark", [f"seen on visit {i}" for i in range(N)], "it is free text"),
        ("gain", [0.1] * N, "it is the same in every row"),
        ("gain", [0.1, None] * 25, "it is the same in every row that has a value"),
        ("spare", [None] * N, "it is empty"),
        ("x", ROW_NUMBERS, ""),
        ("dose", ROW_NUMBERS, ""),
        ("year", ROW_NUMBERS + 1970, ""),
        ("price", rng.permutation(N) * 997 + 100_000, ""),
        ("Reynolds number", ROW_NUMBERS * 1000, ""),
        ("store_id", ROW_NUMBERS % 4, ""),
        ("humid", rng.permutation(N), ""),
        ("rare", [0] * 49 + [1], ""),
        ("day", [date(2024, 1, 1) + timedelta(i) for i in range(N)], ""),
    ],
)
def test_what_is_ignored_and_why(name, cells, reason):
    column = infer_table(pl.DataFrame({name: cells, "u": X, "v": Y})).columns[0]
    assert (column.role, column.why) == ("ignored" if reason else "input", reason)


def test_the_only_input_is_kept_even_if_it_counts_the_rows():
    assert infer_table(pl.DataFrame({"index": ROW_NUMBERS, "v": Y})).names("input") == ["index"]


def test_a_tiny_table_keeps_its_inputs():
    table = infer_table(pl.DataFrame({"p": [0, 0, 1, 1], "q": [0, 1, 0, 1], "xor": [0, 1, 1, 0]}))
    assert (table.names("input"), table.names("target"), table.task) == (["p", "q"], ["xor"], "classification")


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("a b c", "c"),
        ("Class b c", "Class"),
        ("label target c", "target"),
        ("y a b", "y"),
        ("x y z", "z"),
        ("a b id", "b"),
    ],
)
def test_target(names, target):
    frame = pl.DataFrame(dict(zip(names.split(), [X, Y, ROW_NUMBERS], strict=True)))
    assert infer_table(frame).names("target") == [target]


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["a", "b"], "classification"),
        ([True, False], "classification"),
        ([2, 4, 4], "classification"),
        ([-1.0, 1.0, None], "classification"),
        (np.arange(400) % 10, "classification"),
        (np.arange(520) % 26 + 1, "classification"),
        (np.repeat([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29]), "classification"),
        (np.repeat([1, 2, 3], [900, 90, 10]), "classification"),
        (np.repeat([3, 4, 5, 6, 7, 8], [10, 50, 680, 640, 200, 20]), "regression"),
        *((rng.poisson(mean, 400), "regression") for mean in (1, 3, 14)),
        (rng.integers(0, 100, 400), "regression"),
        ([1, 4, 5, 9, 2, 0], "regression"),
        ([0.5, 1.5] * 9, "regression"),
    ],
)
def test_task(cells, task):
    assert guess_task(pl.Series("y", cells))[0] == task


def test_a_name_tells_codes_from_counts():
    cells = np.arange(40) % 4
    assert guess_task(pl.Series("n_children", cells))[0] == "regression"
    assert guess_task(pl.Series("class", rng.poisson(3, 400)))[0] == "classification"


def test_changing_the_targets():
    table = infer_table(pl.DataFrame({"id": ROW_NUMBERS, "u": X, "v": Y, "w": X * Y, "code": ROW_NUMBERS % 3}))
    assert (table.task, table.column("code").kind) == ("classification", "number")
    table = with_targets(table.with_column(replace(table.column("w"), role="ignored")), [" U", "id"])
    assert ([c.role for c in table.columns], table.task) == (
        ["target", "target", "input", "ignored", "input"],
        "regression",
    )
    assert with_targets(table, ["code"]).column("id").why == "it only numbers the rows"
    with pytest.raises(StudioError, match="no column"):
        with_targets(table, ["nothing"])


def test_empty_frames():
    assert infer_table(pl.DataFrame()).columns == ()
    assert len(infer_table(pl.DataFrame(schema={"x": pl.Float64, "y": pl.String})).columns) == 2
