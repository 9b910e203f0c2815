"""The part of the input space that a network has seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Territory:
    """`reach` is the furthest that a sample of the training rows lay from their nearest centres.

    A row is far if it lies beyond three times that, and beyond twice the centres' own radius.
    """

    centres: Array
    reach: float

    @staticmethod
    def of(centres: Array, x: Array) -> "Territory":
        sample = x[:: max(1, len(x) // max(256, len(centres)))]
        return Territory(centres, float(nearest_centres(sample, centres)[1].max()) ** 0.5 if len(centres) else 0.0)

    def far(self, x: Array) -> Array:
        """Whether each row is far from every centre."""
        if not len(self.centres):
            return np.zeros(len(x), bool)
        with np.errstate(all="ignore"):
            return np.asarray(~(nearest_centres(x, self.centres)[1] <= self._limit**2))

    def outside(self, x: Array) -> Array:
        """The indices of the rows that one input alone makes far. Finding that there are none costs almost nothing."""
        if not (len(self.centres) and len(x)):
            return np.empty(0, int)
        low, high, inner = self._box
        if inner[0] <= x.min() and x.max() <= inner[1]:
            return np.empty(0, int)
        return np.unique(np.flatnonzero((x < low) | (x > high)) // x.shape[1])

    @cached_property
    def _limit(self) -> float:
        return max(3 * self.reach, 2 * float(np.sqrt(self.centres.var(axis=0).sum())))

    @cached_property
    def _box(self) -> tuple[Array, Array, tuple[float, float]]:
        low, high = self.centres.min(axis=0) - self._limit, self.centres.max(axis=0) + self._limit
        return low, high, (low.max(), high.min())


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
