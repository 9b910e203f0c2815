"""The distribution of each input column on its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.input_codes import GAP, LEVEL_SCORE
from rbfstudio.data.ranges import Ranges, round_inwards
from rbfstudio.data.warps import unwarp, warp
from rbfstudio.plugin.types import Array

QUANTILE_LEVELS = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2
"""The probabilities at which quantiles are kept. They are closer in the tails, where values lie further apart."""

_POOLED_ROWS = 3
"""Quantiles are interpolated between means of this many neighbouring values, so that none is one row's own value."""

_MIN_CONCENTRATION, _MAX_CONCENTRATION = 1e-3, 1e6
"""The bounds of a beta distribution's α + β. The lower one suits a column that has only two values."""

_UNIFORM_CONCENTRATION = 2.0
"""α + β of the uniform distribution. It is used where the encoder did not keep the standard deviation."""

_RANGE_IN_STDS = 3.0
"""A model with no saved range is taken to reach this many standard deviations from the mean."""


@dataclass(frozen=True, eq=False)
class Marginals:
    """Each input column's own distribution.

    Attributes
    ----------
    quantiles
        The values of each number or date at `QUANTILE_LEVELS`, (levels, fields). They are NaN for a category, and for
        a column with fewer than two values.
    is_whole
        Whether a column holds only whole numbers, or only dates with no time of day, (fields,).
    missing_shares
        The share of each column's cells that are missing, (fields,).
    level_shares
        For each field, the share of the rows that have each of its levels. It is empty for a number or a date.
    """

    quantiles: Array
    is_whole: Array
    missing_shares: Array
    level_shares: tuple[Array, ...]

    @staticmethod
    def from_values(fields: Sequence[Field], values: Array, sample: Array, extremes: Array) -> "Marginals":
        """Measure the training `values`, given a `sample` of their rows, and their minima and maxima, (2, fields)."""
        is_missing = np.isnan(sample)
        quantiles = _compute_quantiles(sample, len(sample) - is_missing.sum(axis=0), round_inwards(*extremes))
        is_whole = ~((sample != sample.round()) & ~is_missing).any(axis=0) & (extremes == extremes.round()).all(axis=0)
        level_shares = [np.empty(0)] * len(fields)
        for i, field in enumerate(fields):
            if field.kind == "category":
                codes = values[~np.isnan(values[:, i]), i].astype(np.intp)
                level_shares[i] = np.bincount(codes, minlength=len(field.levels)) / len(values)
                quantiles[:, i], is_whole[i] = np.nan, False
        return Marginals(quantiles, is_whole, is_missing.mean(axis=0), tuple(level_shares))

    @staticmethod
    def estimate(encoder: Encoder, ranges: Ranges, centres: Array) -> "Marginals":
        """Estimate the distributions for a model that was saved without them.

        A number follows the beta distribution that has its training range, mean and standard deviation. Where the
        network is told which cells are missing, as many are missing as among its centres.
        """
        fields, sources = encoder.fields, encoder.sources
        quantiles, missing_shares = np.full((len(QUANTILE_LEVELS), len(fields)), np.nan), np.zeros(len(fields))
        for index in np.flatnonzero(encoder.is_number).tolist():
            source = sources[index]
            quantiles[:, source] = _estimate_quantiles(encoder, index, ranges.low[source], ranges.high[source])
        quantiles[:, sources[encoder.lone_gaps]] = encoder.fill[encoder.lone_gaps]
        if len(centres):
            missing_shares[sources[encoder.codes == GAP]] = centres[:, encoder.codes == GAP].clip(0, 1).mean(axis=0)
        is_whole = np.array([field.kind == "date" and not field.has_time for field in fields])
        level_shares = tuple(_estimate_level_shares(encoder, source) for source in range(len(fields)))
        return Marginals(quantiles, is_whole, missing_shares, level_shares)

    def compute_known_values(self, encoder: Encoder, source: int, fractions: Array) -> Array:
        """Convert fractions from 0 to 1 to values of the field `source`, by the inverse of its distribution function.

        No value is missing, unless nothing is known of the column. A category gives only the levels that were kept.
        """
        field = encoder.fields[source]
        if field.kind != "category":
            numbers = np.interp(fractions, QUANTILE_LEVELS, self.quantiles[:, source])
            return np.asarray(numbers.round() if self.is_whole[source] else numbers)
        levels = np.flatnonzero(field.is_known_level & (self.level_shares[source] > 0))
        if not len(levels):
            return np.full(len(fractions), np.nan)
        if len(scores := np.flatnonzero((encoder.sources == source) & (encoder.codes == LEVEL_SCORE))):
            # In the order of their scores, a few levels stand for all of them.
            rows = np.broadcast_to(levels[:, None], (len(levels), len(encoder.fields)))
            levels = levels[np.argsort(encoder.look_up_scores(rows, int(scores[0])), kind="stable")]
        totals = np.cumsum(self.level_shares[source][levels])
        return np.asarray(levels[np.searchsorted(totals[:-1], fractions * totals[-1])], float)

    def compute_values(self, encoder: Encoder, fractions: Array) -> Array:
        """Convert fractions, (rows, fields), to values. Cells are missing as often as in training, if that matters."""
        values = np.full(fractions.shape, np.nan)
        for source, known_share in enumerate(self.find_known_shares(encoder).tolist()):
            if (is_known := fractions[:, source] < known_share).any():
                known = self.compute_known_values(encoder, source, fractions[is_known, source] / known_share)
                values[is_known, source] = known
        return values

    def find_known_shares(self, encoder: Encoder) -> Array:
        """Return the share of each column that is not missing, or 1 where the network is not told what is missing."""
        is_told = np.isin(np.arange(len(encoder.fields)), encoder.sources[encoder.codes == GAP])
        return np.where(is_told, 1 - self.missing_shares, 1)


def _compute_quantiles(sample: Array, counts: Array, ends: Ranges) -> Array:
    """Compute the quantiles, (levels, columns), of columns that have `counts` known values and reach to `ends`."""
    ordered, columns = np.sort(sample, axis=0), np.arange(sample.shape[1])
    n_pools = np.maximum(counts // _POOLED_ROWS, 1)

    def compute_pool_means(pools: Array) -> Array:
        starts = np.clip(pools, 0, n_pools - 1) * (counts - _POOLED_ROWS) // np.maximum(n_pools - 1, 1)
        members = ordered[np.clip(starts + np.arange(_POOLED_ROWS)[:, None, None], 0, counts - 1), columns]
        return np.asarray(members[0] + (members - members[0]).mean(axis=0))  # This is exact for equal values.

    positions = QUANTILE_LEVELS[:, None] * n_pools - 0.5
    pools = np.floor(positions).astype(np.intp)
    before, after = compute_pool_means(pools), compute_pool_means(pools + 1)
    low, high = np.minimum(ends.low, before[0]), np.maximum(ends.high, after[-1])
    # Half a pool lies beyond the outermost means, so reflecting them puts the ends at the levels 0 and 1.
    before = np.where(pools < 0, 2 * low - after, before)
    after = np.where(pools + 1 >= n_pools, 2 * high - before, after)
    quantiles = np.clip(before + (positions - pools) * (after - before), low, high)
    quantiles[0], quantiles[-1] = low, high
    return np.where(counts > 1, np.maximum.accumulate(quantiles), np.nan)


def _estimate_quantiles(encoder: Encoder, index: int, low: float, high: float) -> Array:
    """Return the quantiles of the beta distribution that suits a numeric input, in the table's units."""
    from scipy.special import betaincinv  # It is slow to import, and predicting does not need it.

    pivot, softness = encoder.pivot[[index]], encoder.softness[[index]]
    low, mean, high = warp(np.array([[low], [encoder.fill[index]], [high]]), pivot, softness)[:, 0]
    offset, scale = encoder.offset[index], encoder.scale[index]
    is_standardised = (offset, scale) != (0, 1) and abs(mean - offset) < 1e-6 * scale
    if not low < mean < high:
        low, high = mean - _RANGE_IN_STDS * scale, mean + _RANGE_IN_STDS * scale
    share = (mean - low) / (high - low)
    concentration = share * (1 - share) * ((high - low) / scale) ** 2 - 1 if is_standardised else _UNIFORM_CONCENTRATION
    a, b = np.array([share, 1 - share]) * np.clip(concentration, _MIN_CONCENTRATION, _MAX_CONCENTRATION)
    return unwarp((low + (high - low) * betaincinv(a, b, QUANTILE_LEVELS))[:, None], pivot, softness)[:, 0]


def _estimate_level_shares(encoder: Encoder, source: int) -> Array:
    """Read a field's level shares from what fills its missing cells. Levels with no input share the rest equally."""
    field = encoder.fields[source]
    one_hots = (encoder.sources == source) & (encoder.codes >= 0)
    shares = np.zeros(len(field.levels))
    shares[encoder.codes[one_hots]] = encoder.fill[one_hots]
    if len(others := np.setdiff1d(np.flatnonzero(field.is_known_level), encoder.codes[one_hots])):
        shares[others] = max(0, 1 - shares.sum()) / len(others)
    return shares
