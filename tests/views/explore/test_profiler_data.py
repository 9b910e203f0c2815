"""What the profiler and What matters draw, for models whose true shapes are known."""

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.sources import as_table
from rbfstudio.explore.sensitivity import Sensitivity
from rbfstudio.project.edits import set_role
from rbfstudio.views.current_row import CurrentRow
from rbfstudio.views.explore.comparison import Comparison
from rbfstudio.views.explore.pair_surface import PairSurface
from rbfstudio.views.explore.profiler import Profiler
from rbfstudio.views.explore.remembered import Remembered, choose_name
from rbfstudio.views.explore.shares import describe_shares, list_input_bars
from rbfstudio.views.scene import build_scene


def prepare(frame, **recipe):
    table = set_role(as_table(frame), "y", "target")
    model = rbf.train(table, target="y", **({"preset": "classic"} | recipe))
    return Profiler.from_scene(build_scene(table, model.target.task, model))


@pytest.fixture(scope="module")
def profiler():
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 500))
    return prepare(
        pl.DataFrame({"a": a, "b": b, "settings": c, "y": 3 * a * b + c}), preset="exact", basis="thin-plate"
    )


def test_faint_curves_fan_out_only_where_inputs_interact(profiler):
    a, c = profiler.compute_frame(np.array([0.5, 0.0, 0.0]), [0, 2], 0.9, True).profile.curves
    fans = [
        abs(profiler.align_interactions(curve, value, 0) - curve.predictions[:, 0])
        for curve, value in ((a, 0.5), (c, 0))
    ]
    assert fans[0].max() == pytest.approx(3 * 1.5 * 0.8, rel=0.2)
    assert fans[0][:, abs(a.grid - 0.5).argmin()].max() < 0.05
    assert fans[1].max() < 0.3


def test_rows_fade_with_their_distance_from_the_slice_and_not_along_it(profiler):
    values = profiler.scene.values
    ((rows, opacities),) = profiler.near_rows.find(values[3], [[0]], 40)
    assert (rows[-1], opacities[-1]) == (3, 1)
    assert (np.diff(opacities) >= 0).all()
    assert np.ptp(values[rows, 0]) > 1.5 > 2 * np.ptp(values[rows[-10:], 1])
    assert not len(profiler.near_rows.find(np.array([0, 9.0, 0]), [[0]], 40)[0][0])


def test_the_vertical_axis_grows_to_hold_the_prediction_and_never_shrinks(profiler):
    middle, corner = (profiler.compute_frame(np.full(3, value), [0], 0.9, False) for value in (0.0, 0.99))
    grown = profiler.fit_ranges(corner, ranges=profiler.fit_ranges(middle))
    assert profiler.fit_ranges(middle)[0, 1] < corner.profile.prediction[0] < grown[0, 1]
    assert (profiler.fit_ranges(middle, ranges=grown) == grown).all()


def test_a_comparison_is_saved_whatever_the_inputs_are_called(profiler):
    now = CurrentRow.typical(profiler.scene)
    frame = Comparison.compute(profiler, now, [Remembered("hot", {"a": 1.0, "gone": 2.0})], 0.9).to_frame()
    assert frame.row(1)[:3] == (1.0, *now.values[1:])
    assert frame[:, 3].to_list() == ["Now", "hot"]


def test_the_typical_row_of_two_clusters_lies_in_one_of_them(rng):
    first = np.repeat([0.0, 1.0, 0.0], [120, 160, 120]) + rng.normal(0, 0.02, 400)
    second = np.repeat([1.0, 0.0, 0.0], [120, 160, 120]) + rng.normal(0, 0.02, 400)
    third = 1 - first - second
    profiler = prepare(pl.DataFrame({"a": first, "b": second, "c": third, "y": first + 2 * second}), units=6)
    assert np.median(profiler.scene.values, axis=0).sum() < 0.2
    assert CurrentRow.typical(profiler.scene).values.sum() == pytest.approx(1, abs=0.01)


def test_a_surface_steps_between_levels_and_slopes_along_a_number(plant):
    profiler = prepare(plant.rename({"amount": "y"}), units=60)
    surface = PairSurface.compute(profiler, profiler.scene.typical_values, (1, 2), 0)
    assert (surface.fields[1].levels, surface.grid.spans[1]) == (("NE", "north", "south"), (-0.5, 2.5))
    assert len(np.unique(surface.grid.value[:, 7])) == 3
    assert np.corrcoef(surface.grid.value[0], surface.grid.ticks[0] ** 2)[0, 1] > 0.95
    assert surface.pick(1.0, 1.4)[1:].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("first", "sentence"),
    [
        ([0.8, 0.2, 0], "On its own, a causes 80% of the variance in y. The inputs' effects mostly add up."),
        ([0.3, 0.4, 0.05], "On their own, b and a cause 70% of the variance in y. Interactions cause 25%."),
        ([0, 0.01, 0], "No input does much on its own: y depends on how they are combined."),
    ],
)
def test_the_shares_are_put_into_words_and_the_weak_are_summed_up(first, sentence):
    shares = Sensitivity("y", dict(zip("abc", first, strict=True)), dict.fromkeys("abc", 0.9), {}, {}, ())
    assert describe_shares(shares) == sentence
    assert [(bar.text, bar.first) for bar in list_input_bars(shares, 2)] == [
        ("a", first[0]),
        ("2 others", sum(first[1:])),
    ]


def test_remembered_settings_get_distinct_names():
    others = [Remembered("Settings 1", {}), Remembered("best", {})]
    assert [choose_name(name, others) for name in ("", "best", " new\n")] == ["Settings 2", "best 2", "new"]
