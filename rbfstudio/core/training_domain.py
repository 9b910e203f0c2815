"""The part of the input space that a network has seen."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.tiles import BLOCK, sweep
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class TrainingDomain:
    """`reach` is the furthest that a sample of the training rows lay from their nearest centres.

    A row is far if it lies beyond three times that, and beyond twice the centres' own radius.
    """

    centres: Array
    reach: float

    @staticmethod
    def of(centres: Array, x: Array) -> "TrainingDomain":
        sample = x[:: max(1, len(x) // max(256, len(centres)))]
        return TrainingDomain(centres, float(nearest_centres(sample, centres)[1].max()) ** 0.5 if len(centres) else 0.0)

    def far_rows(self, x: Array) -> Array:
        """The indices of the rows that are far from every centre."""
        if not (len(self.centres) and len(x)):
            return np.empty(0, int)
        # Most rows are near enough to the most central centre, and need not be compared with the others.
        central, limit = self._central, self._limit**2

        def beyond_central(rows: slice) -> Array:
            away = x[rows] - central
            return np.asarray(np.einsum("ij,ij->i", away, away) > limit)

        height = BLOCK // (8 * x.shape[1]) + 1
        beyond = (
            beyond_central(slice(None))
            if len(x) <= height
            else np.concatenate([*sweep(beyond_central, len(x), height)])
        )
        if len(rows := beyond.nonzero()[0]):
            rows = rows[~(nearest_centres(x[rows], self.centres)[1] <= limit)]
        return rows

    @cached
    def _limit(self) -> float:
        return max(3 * self.reach, 2 * float(np.sqrt(self.centres.var(axis=0).sum())))

    @cached
    def _central(self) -> Array:
        return np.asarray(self.centres[np.square(self.centres - self.centres.mean(axis=0)).sum(axis=1).argmin()])


def copied_rows(centres: Array, x: Array) -> int:
    """How many of the centres are themselves rows of `x`, to within float32's rounding."""
    slack = 1e-6 * (float(np.ptp(centres, axis=0).max()) or 1)
    # Rows that are equal are equal along any one direction, so only a few need be compared in full.
    direction = np.random.default_rng(0).dirichlet(np.ones(x.shape[1]))
    along, wanted = x @ direction, centres @ direction
    order = np.argsort(along)
    starts, ends = (np.searchsorted(along[order], wanted + side * slack) for side in (-1, 1))
    found = (ends > starts) & (abs(x[order[starts % len(x)]] - centres) <= slack).all(axis=1)
    for i in np.flatnonzero(~found & (ends > starts + 1)):
        found[i] = (abs(x[order[starts[i] : ends[i]]] - centres[i]) <= slack).all(axis=1).any()
    return int(found.sum())
