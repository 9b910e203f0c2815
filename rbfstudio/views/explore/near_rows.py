"""Which rows lie near a slice through the inputs, and how near."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.views.scene import Scene

_MAX_COLUMNS = 24
"""Distances are measured in only this many inputs, the most important."""
_NEIGHBOURS, _PROBES = 12, 64
"""The bandwidth is a row's usual distance from this many-th neighbour, which is measured from this many rows."""
_MIN_OPACITY = 0.06
"""A row that would be fainter than this is left out."""


@dataclass(frozen=True, eq=False)
class NearRows:
    """A sample of the table's rows, prepared for measuring their distances from a setting.

    With d a row's distance from the setting in all the inputs but those that a plot varies, and h the bandwidth, the
    row's opacity is exp(−d² / h²). Each input counts by its importance, so one that does nothing hides no row.

    Attributes
    ----------
    rows
        The indices of the rows in the table. They are shuffled, so that equally near rows are shown evenly.
    columns, values
        The fields in which distances are measured, and the rows' values in them, (columns, rows).
    weights, stds
        Each of those fields' share of the importance, and its standard deviation, which is 0 for a category.
    """

    rows: Array
    columns: Array
    values: Array
    weights: Array
    stds: Array
    bandwidth: float = 1.0

    @staticmethod
    def from_scene(scene: Scene, order: Sequence[int]) -> "NearRows":
        """Prepare a scene's plotted rows, given its fields with the most important first."""
        rows = np.random.default_rng(0).permutation(scene.plotted_rows)
        columns = np.array(order[:_MAX_COLUMNS], int)
        values = np.ascontiguousarray(scene.values[np.ix_(rows, columns)].T)
        stds = [
            0.0 if scene.fields[i].levels or np.isnan(column).all() else np.nanstd(column)
            for i, column in zip(columns, values, strict=True)
        ]
        near = NearRows(rows, columns, values, scene.importances[columns] + 1e-3, np.array(stds))
        if not len(rows):
            return near
        distances = np.sort([near._measure_terms(probe).sum(axis=0) for probe in values.T[:_PROBES]], axis=1)
        # Repeated rows are no neighbours of each other, or a table of a few distinct rows would have no bandwidth.
        others = [row[row > 0][: min(_NEIGHBOURS, 1 + len(rows) // 8)] for row in distances]
        usual = np.median([row[-1] for row in others if len(row)] or [1.0])
        return NearRows(rows, columns, values, near.weights, near.stds, float(np.sqrt(usual)))

    def find(self, setting: Array, slices: Sequence[Sequence[int]], limit: int) -> list[tuple[Array, Array]]:
        """Find the rows near each slice through a setting.

        Parameters
        ----------
        slices
            For each slice, the fields that it varies.
        limit
            The most rows to return for each.

        Returns
        -------
        For each slice, the indices of the rows in the table, and their opacities from 0 to 1, faintest first.
        """
        terms = self._measure_terms(setting[self.columns]) / self.bandwidth**2
        total, by_field = terms.sum(axis=0), dict(zip(self.columns.tolist(), terms, strict=True))
        found = []
        for varied in slices:
            exponents = (total - sum(by_field.get(field, 0) for field in varied)).round(6)
            nearest = np.flatnonzero(exponents < -np.log(_MIN_OPACITY))
            nearest = nearest[np.argsort(exponents[nearest], kind="stable")][: limit + 1]
            opacities = np.exp(-exponents[nearest].clip(0))
            if len(nearest) > limit and opacities[-1] < opacities[0]:
                # Rows fade out before they reach the limit, so that none pops in or out during a drag.
                opacities = opacities[0] * (opacities - opacities[-1]) / (opacities[0] - opacities[-1])
            found.append((self.rows[nearest[:limit]][::-1], opacities[:limit][::-1]))
        return found

    def _measure_terms(self, point: Array) -> Array:
        """Return each input's part of the squared distance from `point`, (columns, rows).

        Two numbers are as far apart as their values or their ranks are, whichever is more. So in a skewed column, the
        crowded end is not all one place. Another level, or a value that only one of the two lacks, is as far as two
        rows usually are: 2 variances.
        """
        stds, point = self.stds[:, None], point[:, None]
        ranks = self._rank(point)
        with np.errstate(all="ignore"):
            offsets = self.values - point
            lengths = np.maximum(abs(offsets / stds).clip(max=1e3), abs(self._row_ranks - ranks))
            squares = np.where(stds > 0, lengths**2, 2.0 * (offsets != 0))
        gaps = np.isnan(offsets)
        if gaps.any():
            squares[gaps] = 2.0 * (np.isnan(self.values) != np.isnan(point))[gaps]
        return np.asarray(squares * self.weights[:, None])

    def _rank(self, values: Array) -> Array:
        """Convert values, (columns, any), to their mid-ranks among the rows, scaled to a variance of about 1."""
        ranks = [
            np.searchsorted(ordered, column, "left") + np.searchsorted(ordered, column, "right")
            for ordered, column in zip(self._sorted_values, values, strict=True)
        ]
        return np.asarray(np.reshape(ranks, values.shape) * np.sqrt(3) / max(len(self.rows), 1))

    @cached
    def _sorted_values(self) -> Array:
        return np.sort(self.values, axis=1)

    @cached
    def _row_ranks(self) -> Array:
        return self._rank(self.values)
