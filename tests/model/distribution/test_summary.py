import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import rbfstudio as rbf
from rbfstudio.model.distribution.marginals import QUANTILE_LEVELS
from rbfstudio.model.schema import DamagedFile


def train(x):
    return rbf.train(x, np.linspace(0, 1, len(x)), preset="classic", units=1)


def test_the_quantiles_are_those_of_the_known_values(rng):
    x = np.column_stack([rng.lognormal(size=2000), rng.integers(5, size=2000), rng.normal(size=2000)])
    x[::2, 2] = np.nan
    marginals = train(x).input_summary.marginals
    assert_allclose(marginals.quantiles[3:-3], np.nanquantile(x, QUANTILE_LEVELS[3:-3], axis=0), atol=0.1)
    assert (marginals.quantiles[0] >= np.nanmin(x, axis=0)).all() and (
        marginals.quantiles[-1] <= np.nanmax(x, axis=0)
    ).all()
    assert marginals.is_whole.tolist() == [False, True, False]
    assert marginals.missing_shares.tolist() == [0, 0, 0.5]


@pytest.mark.parametrize("rows", [3, 7, 12, 33, 200])
def test_no_cell_or_row_is_kept(rng, rows):
    x = rng.normal(size=(rows, 4))
    summary = train(np.repeat(x, 1 if rows < 200 else 5, axis=0)).input_summary
    if rows < 200:
        assert abs(summary.marginals.quantiles[:, None] - x).min() > 1e-7
    assert (summary.region is None) == (rows < 10)
    if region := summary.region:
        assert cdist(region.mean + region.std * region.anchors, x[:, region.columns]).min() > 0.01


def test_a_row_that_dominates_a_column_is_not_in_the_correlations(rng):
    x = rng.normal(size=(100, 3))
    x[:, 1], x[9, 2] = np.arange(100) == 7, 1e6
    region = train(x).input_summary.region
    assert region.columns.tolist() == [0, 2] and region.std.max() < 2
    assert train(x[:15]).input_summary.region.columns.tolist() == [0]


def test_new_rows_are_mostly_inside_and_the_gap_between_clusters_is_not(rng):
    old, new = rng.normal(size=(2, 600, 3)) + 12 * rng.integers(2, size=(2, 600, 1)) * [1, 0, 0]
    ring = np.exp(2j * np.pi * rng.random(600))
    assert 0.88 < (train(old).input_summary.region.measure_distances(new) <= 1).mean() < 0.99
    region = train(np.column_stack([ring.real, ring.imag])).input_summary.region
    assert region.measure_distances(np.zeros((1, 2)))[0] > 3


def test_it_is_saved_with_the_model(plant, tmp_path):
    model = rbf.train(plant, preset="quick", units=8)
    model.save(tmp_path / "m.rbf")
    loaded, values = rbf.load(tmp_path / "m.rbf"), model.encoder.read(plant)
    before, after = (each.input_summary.region.measure_distances(values) for each in (model, loaded))
    assert_array_equal(before, after)
    assert rbf.sensitivity(loaded) == rbf.sensitivity(model)
    shares = plant.group_by("site").agg(pl.len() / len(plant)).sort("site")["len"]
    assert_allclose(loaded.input_summary.marginals.level_shares[2], shares)


@pytest.mark.parametrize("key", ["quantiles", "level_shares", "region_std", "region_levels", "region_correlation"])
def test_a_damaged_summary_is_refused(plant, key):
    record = rbf.train(plant, preset="quick", units=8).to_record()
    with pytest.raises(DamagedFile):
        rbf.Model.from_record(record | {key: -record[key]}, "m.rbf")
