"""The region that the training rows filled: which combinations of values the data can vouch for.

A row is inside if it keeps the linear relations that all training rows kept, such as parts that add up to 100, and lies
near the mean of some cluster of them. The distance is Mahalanobis's for the numbers, so that a step across a
correlation counts for more, except that a step along one never counts for less than its length in standard deviations.
A different level of a category adds to it.
"""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import distinct_rows, nearest_centres
from rbfstudio.model.distribution.marginals import Marginals
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

MAX_NUMBERS, MAX_LEVELS = 200, 50
"""The region is that of the first so many numeric columns, and of so many of the commonest levels."""

_MAX_ROWS, _MIN_ROWS = 1024, 10
"""It is measured on a sample of distinct rows. Too few of them have no region, since it would describe each one."""

_ROWS_PER_CLUSTER, _MIN_CLUSTER_ROWS, _CLUSTERING_PASSES = 10, 5, 3
"""The usual and the least size of a cluster, and the passes of k-means that find them."""

_MAX_VARIANCE_SHARE, _MAX_DROPPED_SHARE = 0.5, 0.05
"""Correlations would give away a row that makes more of a column's variance than this. So the row is left out or, if
that would drop more than this share of the rows, the column is."""

_REACH_QUANTILE = 0.95
"""This share of the rows lies inside. The rest are too lonely to vouch for their surroundings."""

_RELATION_VARIANCE, _RELATION_STDS, _MIN_RELATION_WIDTH = 1e-3, 4.0, 1e-6
"""A principal axis with less than this variance is a relation. It holds to so many standard deviations, or this."""

_ROWS_PER_NUMBER, _SHRINKAGE = 2, 0.5
"""With fewer rows than this for each number, thin axes arise by chance, so every axis gets this much more variance."""


@dataclass(frozen=True, eq=False)
class Region:
    """The region that the training rows filled.

    Attributes
    ----------
    columns, mean, std, correlation
        The indices of the numeric fields, with their means, standard deviations and correlation matrix.
    levels
        The index of the field and the code of each level that counts, (2, levels).
    anchors
        The means of the clusters: the standardised numbers, and then the share of each level, (anchors, features).
    reach
        The distance from the nearest anchor at which the region ends.
    rows
        The number of rows that it was measured on.
    """

    columns: Array
    mean: Array
    std: Array
    correlation: Array
    levels: Array
    anchors: Array
    reach: float
    rows: int

    @staticmethod
    def from_values(values: Array, marginals: Marginals) -> "Region | None":
        """Measure the region of some rows, (rows, fields). Return None if they are too few, or have no numbers."""
        rng = np.random.default_rng(0)
        values = values[distinct_rows(values, _MAX_ROWS, rng)] if len(values) else values
        columns = np.flatnonzero(marginals.quantiles[0] < marginals.quantiles[-1])[:MAX_NUMBERS]
        values = _drop_outliers(values, columns)
        mean, deviations = _centre(values[:, columns])
        squares, n_rows = deviations**2, len(values)
        is_kept = squares.max(axis=0, initial=0) < _MAX_VARIANCE_SHARE * squares.sum(axis=0)
        if n_rows < _MIN_ROWS or not is_kept.any():
            return None
        std = np.sqrt(squares.mean(axis=0)[is_kept])
        standardised = deviations[:, is_kept] / std
        correlation = standardised.T @ standardised / n_rows
        levels = _choose_levels(marginals.level_shares)
        region = Region(columns[is_kept], mean[is_kept], std, correlation, levels, np.empty(0), 0.0, n_rows)

        features = region._compute_features(values)
        points = region._whiten(features)
        averaging = _find_clusters(points, rng)
        _, distances2 = nearest_centres(points, averaging @ points)
        # These rows shaped their own anchors and axes, so new rows lie further away than they do.
        size = n_rows / len(averaging)
        optimism = (size + 1) / (size - 1) / (1 - min(len(std) / n_rows, 1 / _ROWS_PER_NUMBER))
        reach = np.sqrt(optimism * np.sort(distances2)[int(_REACH_QUANTILE * n_rows)])
        return replace(region, anchors=averaging @ features, reach=float(reach)) if reach > 0 else None

    def find_nearest_anchors(self, values: Array) -> tuple[Array, Array]:
        """Return the index of each row's nearest anchor, and the distance to it as a multiple of the reach."""
        nearest, distances2 = nearest_centres(self._whiten(self._compute_features(values)), self._whitened_anchors)
        return nearest, np.sqrt(distances2) / self.reach

    def measure_distances(self, values: Array) -> Array:
        """Compute each row's distance from the nearest anchor, (rows,). Above 1, it is outside."""
        return self.find_nearest_anchors(values)[1]

    def measure_relations(self, values: Array) -> Array:
        """Compute how far each row is from each relation, (rows, relations). Between −1 and 1, the relation holds."""
        return np.asarray(self._standardise(values) @ self.relations)

    def keep_relations(self, values: Array) -> Array:
        """Return a copy of the rows, with their numbers moved as little as it takes to keep every relation."""
        values = values.copy()
        values[:, self.columns] -= self.measure_relations(values) @ np.linalg.pinv(self.relations) * self.std
        return values

    def place_at_anchors(self, values: Array, anchors: Array, rng: np.random.Generator | None = None) -> Array:
        """Return a copy of the rows with the numbers and levels of these anchors, scattered about them if `rng`."""
        values, (numbers, shares) = values.copy(), np.hsplit(self.anchors[anchors], [len(self.columns)])
        variances, axes, is_relation = self._axes
        if rng:
            radii = rng.random((len(values), 1)) * self.reach / np.sqrt(len(variances))
            numbers = numbers + (radii * rng.normal(size=numbers.shape) * np.sqrt(variances) * ~is_relation) @ axes.T
        values[:, self.columns] = self.mean + self.std * numbers
        for source in np.unique(self.levels[0]):
            is_own = self.levels[0] == source
            own = shares[:, is_own]
            choices = (own / rng.exponential(size=own.shape) if rng else own).argmax(axis=1)
            values[:, source] = np.where(own.any(axis=1), self.levels[1, is_own][choices], values[:, source])
        return values

    @cached
    def relations(self) -> Array:
        """The weights of the standardised numbers in each relation, (numbers, relations)."""
        variances, axes, is_relation = self._axes
        widths = np.maximum(_RELATION_STDS * np.sqrt(variances[is_relation]), _MIN_RELATION_WIDTH)
        return np.asarray(axes[:, is_relation] / widths)

    @cached
    def _axes(self) -> tuple[Array, Array, Array]:
        """The variance along each principal axis, the axes as columns, and a mask of those that are relations."""
        variances, axes = np.linalg.eigh(self.correlation)
        variances = np.maximum(variances, 0)
        if self.rows < _ROWS_PER_NUMBER * len(variances):
            variances += _SHRINKAGE
        return variances, axes, variances < _RELATION_VARIANCE

    @cached
    def _whitening(self) -> Array:
        variances, axes, is_relation = self._axes
        return np.asarray(axes[:, ~is_relation] / np.sqrt(np.minimum(variances[~is_relation], 1)))

    @cached
    def _whitened_anchors(self) -> Array:
        return self._whiten(self.anchors)

    def _standardise(self, values: Array) -> Array:
        """Standardise the numbers of some rows. A missing one is at the mean."""
        numbers = (values[:, self.columns] - self.mean) / self.std
        return np.where(np.isnan(numbers), 0, numbers)

    def _compute_features(self, values: Array) -> Array:
        return np.hstack([self._standardise(values), values[:, self.levels[0]] == self.levels[1]])

    def _whiten(self, features: Array) -> Array:
        count = len(self.columns)
        return np.hstack([features[:, :count] @ self._whitening, features[:, count:]])


def _centre(numbers: Array) -> tuple[Array, Array]:
    """Return each column's mean and the deviations from it, which are 0 for a missing value."""
    is_known = ~np.isnan(numbers)
    mean = np.where(is_known, numbers, 0).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
    return mean, np.where(is_known, numbers - mean, 0)


def _drop_outliers(values: Array, columns: Array) -> Array:
    """Drop the rows that make most of some column's variance, for as long as they are only a few."""
    min_rows = (1 - _MAX_DROPPED_SHARE) * len(values)
    while True:
        squares = _centre(values[:, columns])[1] ** 2
        is_kept = (squares <= _MAX_VARIANCE_SHARE * squares.sum(axis=0)).all(axis=1)
        if is_kept.all() or is_kept.sum() < min_rows:
            return values
        values = values[is_kept]


def _choose_levels(level_shares: tuple[Array, ...]) -> Array:
    """Choose the levels whose indicators vary most, and return their fields and codes, (2, levels)."""
    sources = np.repeat(np.arange(len(level_shares)), [len(shares) for shares in level_shares])
    codes, shares = np.arange(len(sources)) - np.searchsorted(sources, sources), np.concatenate(level_shares)
    variances = shares * (1 - shares)
    chosen = np.argsort(-variances, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(variances))]
    return np.stack([sources[chosen], codes[chosen]])


def _find_clusters(points: Array, rng: np.random.Generator) -> Array:
    """Cluster the points by k-means, and return the matrix that averages each cluster, (clusters, rows)."""
    centres = points[rng.choice(len(points), len(points) // _ROWS_PER_CLUSTER, replace=False)]
    for _ in range(_CLUSTERING_PASSES):
        nearest, _ = nearest_centres(points, centres)
        sizes = np.bincount(nearest)
        kept = np.flatnonzero(sizes >= _MIN_CLUSTER_ROWS)
        averaging = (nearest == kept[:, None]) / sizes[kept, None]
        centres = averaging @ points
    return np.asarray(averaging)
