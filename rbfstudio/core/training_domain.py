"""The part of the input space that a network has seen."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.geometry import nearest_centres
from rbfstudio.core.tiles import TILE_CELLS, map_blocks
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_REACH_FACTOR = 3
"""A far row is more than this many times as far from its nearest centre as any sampled training row."""

_RADIUS_FACTOR = 2
"""A far row's distance from its nearest centre is also more than this many times the centres' own radius."""

_MIN_SAMPLE_ROWS = 256
"""The sample of training rows has at least this many rows, and at least one for each centre."""

_FEW_INPUTS = 8
"""With this many inputs or fewer, distances are faster if the rows, not the inputs, are adjacent in memory."""

_COPY_TOLERANCE = 1e-6
"""A centre equals a row if they differ by at most this fraction of the centres' range, which allows for float32."""


@dataclass(frozen=True, eq=False)
class TrainingDomain:
    """The region around the centres. A prediction outside it is an extrapolation.

    Attributes
    ----------
    centres
        The network's centres, (units, inputs).
    reach
        The largest distance from a row to its nearest centre, in a sample of the training rows.
    """

    centres: Array
    reach: float

    @staticmethod
    def from_rows(centres: Array, x: Array) -> "TrainingDomain":
        """Measure the domain on an evenly spaced sample of the training rows `x`."""
        if not len(centres):
            return TrainingDomain(centres, 0.0)
        stride = max(1, len(x) // max(_MIN_SAMPLE_ROWS, len(centres)))
        _, distance2 = nearest_centres(x[::stride], centres)
        return TrainingDomain(centres, float(distance2.max()) ** 0.5)

    def find_far_rows(self, x: Array) -> Array:
        """Return the indices of the rows that are far from every centre."""
        if not (len(self.centres) and len(x)):
            return np.empty(0, int)
        # Most rows are near enough to the most central centre, and need not be compared with the others.
        central, max_distance2 = self._central_centre[:, None], self._max_distance**2

        def is_far_from_central(rows: slice) -> Array:
            offsets = np.subtract(x[rows].T, central, order="C" if x.shape[1] <= _FEW_INPUTS else "F")
            return np.asarray(np.einsum("ij,ij->j", offsets, offsets) > max_distance2)

        height = TILE_CELLS // x.shape[1] + 1
        if len(x) <= height:
            is_candidate = is_far_from_central(slice(None))
        else:
            is_candidate = np.concatenate([*map_blocks(is_far_from_central, len(x), height)])
        candidates = is_candidate.nonzero()[0]
        if not len(candidates):
            return candidates
        _, distance2 = nearest_centres(x[candidates], self.centres)
        # The test is negated so that a distance of NaN counts as far.
        return candidates[~(distance2 <= max_distance2)]

    @cached
    def _max_distance(self) -> float:
        """The distance from the nearest centre beyond which a row is far."""
        radius = float(np.sqrt(self.centres.var(axis=0).sum()))
        return max(_REACH_FACTOR * self.reach, _RADIUS_FACTOR * radius)

    @cached
    def _central_centre(self) -> Array:
        """The centre that is nearest to the mean of the centres."""
        distance2 = np.square(self.centres - self.centres.mean(axis=0)).sum(axis=1)
        return np.asarray(self.centres[distance2.argmin()])


def count_copied_rows(centres: Array, x: Array) -> int:
    """Count the centres that are themselves rows of `x`, to within float32's rounding."""
    tolerance = _COPY_TOLERANCE * (float(np.ptp(centres, axis=0).max()) or 1)
    # Equal rows have equal projections on any direction, so a binary search leaves only a few to compare in full.
    direction = np.random.default_rng(0).dirichlet(np.ones(x.shape[1]))
    projected_rows, projected_centres = x @ direction, centres @ direction
    order = np.argsort(projected_rows)
    starts = np.searchsorted(projected_rows[order], projected_centres - tolerance)
    ends = np.searchsorted(projected_rows[order], projected_centres + tolerance)

    first_candidates = x[order[starts % len(x)]]
    is_copy = (ends > starts) & (abs(first_candidates - centres) <= tolerance).all(axis=1)
    for i in np.flatnonzero(~is_copy & (ends > starts + 1)):
        candidates = x[order[starts[i] : ends[i]]]
        is_copy[i] = (abs(candidates - centres[i]) <= tolerance).all(axis=1).any()
    return int(is_copy.sum())
