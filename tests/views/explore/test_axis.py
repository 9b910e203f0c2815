"""Where an input's values lie on its axis, and how they are picked, stepped and written."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from rbfstudio.explore.factors import Factor
from rbfstudio.views.explore.axis import Axis, choose_ticks


def make_axis(bounds):
    return Axis(Factor.from_bounds("x", bounds))


@pytest.mark.parametrize(
    ("bounds", "picked", "text", "stepped"),
    [
        ((0.0, 1.0), 0.333, "0.333", 0.36),
        ((-3e-7, 6e-7), 0, "0", 2e-8),
        ((1872, 2010), 1918, "1918", 1925),
        ((0, 5), 2, "2", 3),
        ((0.0, 250_000.0), 83_500, "83,500", 90_000),
        ((dt.date(2024, 1, 1), dt.date(2024, 1, 31)), 19_733, "2024-01-11", 19_734),
        (["a", "b", "c", "d"], 1, "b", 2),
    ],
)
def test_a_drag_and_a_key_give_round_values_that_can_be_typed_again(bounds, picked, text, stepped):
    axis = make_axis(bounds)
    assert (axis.pick(1 / 3), axis.format(picked), axis.step(picked, 1)) == (picked, text, stepped)
    assert axis.read(axis.format_for_typing(picked)) == picked
    assert (axis.step(picked, 1000), axis.step(picked, -1000)) == (axis.pick(2), axis.pick(-1))


def test_a_level_that_the_model_dropped_and_a_missing_value_have_no_place():
    axis = Axis(replace(Factor.from_bounds("x", ["a", "b", "c"]), codes=(0, 2)))
    assert axis.to_fractions(np.array([0, 1, 2, np.nan])) == pytest.approx([0.25, np.nan, 0.75, np.nan], nan_ok=True)
    assert (axis.format(np.nan), axis.step(np.nan, 1), axis.step(0, 1)) == ("missing", 0, 2)


def test_ticks_are_round_and_include_round_ends():
    assert choose_ticks(0.1, 0.7, 6) == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    assert choose_ticks(0, 2, 8, least_step=1) == [0, 1, 2]
