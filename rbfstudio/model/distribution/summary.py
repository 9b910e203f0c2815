"""The summary of a model's training inputs, and its record in a .rbf file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import MAX_MAGNITUDE, Field
from rbfstudio.data.ranges import Ranges
from rbfstudio.model.archive import Record
from rbfstudio.model.distribution.marginals import QUANTILE_LEVELS, Marginals
from rbfstudio.model.distribution.region import MAX_LEVELS, MAX_NUMBERS, Region
from rbfstudio.model.schema import ABOVE_ZERO, read_floats, read_indices, read_value, require
from rbfstudio.plugin.types import Array

_MAX_SAMPLE_ROWS = 2048
"""A larger table is summarised from a random sample of this many rows."""

_MAX_STANDARDISED = 1e3
"""No mean of a sample's standardised numbers comes near this."""


@dataclass(frozen=True, eq=False)
class InputSummary:
    """How each input was distributed in training, and the region that the rows filled, if there were enough."""

    marginals: Marginals
    region: Region | None

    @staticmethod
    def from_values(fields: Sequence[Field], values: Array, extremes: Array) -> "InputSummary":
        """Summarise the training rows, (rows, fields), whose minima and maxima are `extremes`, (2, fields)."""
        sample = values
        if len(sample) > _MAX_SAMPLE_ROWS:
            sample = sample[np.random.default_rng(0).choice(len(sample), _MAX_SAMPLE_ROWS, replace=False)]
        sample = np.asfortranarray(sample, float)
        marginals = Marginals.from_values(fields, values, sample, extremes.astype(float))
        return InputSummary(marginals, Region.from_values(sample, marginals))

    @staticmethod
    def estimate(encoder: Encoder, ranges: Ranges, centres: Array) -> "InputSummary":
        """Estimate the summary for a model that was saved without one. Its centres stand in for the rows."""
        marginals = Marginals.estimate(encoder, ranges, centres)
        return InputSummary(marginals, Region.from_values(encoder.decode(centres), marginals))


def write_summary(summary: InputSummary | None) -> Record:
    """Convert a summary to the plain values and arrays that are saved in a file."""
    if summary is None:
        return {}
    marginals, region = summary.marginals, summary.region
    record: Record = {
        "quantiles": marginals.quantiles,
        "whole_columns": np.flatnonzero(marginals.is_whole),
        "missing_shares": marginals.missing_shares,
        "level_shares": np.concatenate(marginals.level_shares),
    }
    if region:
        record |= {f"region_{name}": getattr(region, name) for name in Region.__dataclass_fields__}
    return record


def read_summary(record: Record, encoder: Encoder) -> InputSummary | None:
    """Read and check the summary of a model's record, if it has one."""
    if "quantiles" not in record:
        return None
    n_fields, n_levels = len(encoder.fields), np.array([len(field.levels) for field in encoder.fields])
    quantiles = read_floats(record, "quantiles", len(QUANTILE_LEVELS), n_fields, unchecked=True).astype(float)
    known = quantiles[:, ~np.isnan(quantiles).all(axis=0)]
    require((abs(known) <= MAX_MAGNITUDE).all() and (np.diff(known, axis=0) >= 0).all(), "'quantiles' is not valid")
    marginals = Marginals(
        quantiles,
        np.isin(np.arange(n_fields), read_indices(record, "whole_columns", None, below=n_fields)),
        read_floats(record, "missing_shares", n_fields, low=0, high=1),
        tuple(np.split(read_floats(record, "level_shares", n_levels.sum(), low=0, high=1), n_levels.cumsum()[:-1])),
    )
    return InputSummary(marginals, _read_region(record, n_levels) if "region_reach" in record else None)


def _read_region(record: Record, n_levels: Array) -> Region:
    """Read and check a region. `n_levels` is the number of levels of each field."""
    columns = read_indices(record, "region_columns", None, below=len(n_levels))
    levels, count = read_indices(record, "region_levels", 2, None), len(columns)
    require(0 < count <= MAX_NUMBERS and not n_levels[columns].any(), "'region_columns' does not fit the inputs")
    are_levels = (levels[0] < len(n_levels)).all() and (levels[1] < n_levels[levels[0]]).all()
    require(are_levels and levels.shape[1] <= MAX_LEVELS, "'region_levels' does not fit the inputs")
    n_features = count + levels.shape[1]
    region = Region(
        columns,
        read_floats(record, "region_mean", count, low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE),
        read_floats(record, "region_std", count, low=ABOVE_ZERO, high=2 * MAX_MAGNITUDE),
        read_floats(record, "region_correlation", count, count, low=-2, high=2),
        levels,
        read_floats(record, "region_anchors", None, n_features, low=-_MAX_STANDARDISED, high=_MAX_STANDARDISED),
        read_value(record, "region_reach", float),
        read_value(record, "region_rows", int),
    )
    has_unit_diagonal = np.allclose(region.correlation.diagonal(), 1, atol=0.1)
    require(len(region.anchors) and region.reach > 0 and has_unit_diagonal, "the region is not valid")
    return region
