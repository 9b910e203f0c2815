"""Distances between rows and centres."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from rbfstudio.core.tiles import BLOCK, TILE, slices, sweep
from rbfstudio.plugin.types import Array


class Distances:
    """r² = ‖(x − t) / σ‖² from any rows x to fixed centres t, as one matrix product.

    Expanded, r² = −2x·t/σ² + ‖x‖²/σ² + ‖t‖²/σ². So each row is lifted to (x, ‖x‖², 1), and the centres and widths
    fold into one matrix. With a width per input, the lifted row holds every x² in place of their sum.
    """

    def __init__(self, centres: Array, widths: Array, dtype: DTypeLike = np.float64) -> None:
        self._centres, self._widths = centres, widths
        # The terms cancel, and lose the fewest digits about an origin among the centres.
        self._origin = np.sort(centres, axis=0)[len(centres) // 2, :, None]
        t = centres.T - self._origin
        precision = np.atleast_2d(widths.T**-2.0)
        self.remoteness = np.sqrt((t * t * precision).sum(axis=0))
        """Each centre's distance from the origin, in its own widths. Rounding in r² grows with its square."""
        self._folded = np.vstack([-2 * t * precision, precision, self.remoteness**2]).astype(dtype)
        self._cancels = self.remoteness.max() > 1e4

    def tiles(self, x: Array) -> Iterator[tuple[slice, Array]]:
        """Slices of the rows, each with a new array of its r², (rows, centres)."""
        lifted = self._lift(x)
        for rows in slices(len(x), TILE // len(self._centres)):
            r2 = self._subtract(x[rows]) if self._cancels else lifted[rows] @ self._folded
            # Rounding can leave r² just under 0; abs is as right as a maximum, and several times faster.
            yield rows, np.abs(r2, out=r2)

    def _lift(self, x: Array) -> Array:
        # Built transposed, so that NumPy's inner loops run along the many rows and not the few inputs.
        d = x.shape[1]
        lifted = np.empty((len(self._folded), len(x)), self._folded.dtype)
        centred = np.subtract(x.T, self._origin, out=lifted[:d])
        if len(lifted) == d + 2:
            np.einsum("ij,ij->j", centred, centred, out=lifted[d])
        else:
            np.square(centred, out=lifted[d:-1])
        lifted[-1] = 1
        return lifted.T

    def _subtract(self, x: Array) -> Array:
        """The slow, exact way, for units so narrow that even float64 would lose them."""
        widths = np.broadcast_to(self._widths.T, self._centres.T.shape)
        r2 = np.zeros((len(x), len(self._centres)))
        for column, t, width in zip(x.T, self._centres.T, widths, strict=True):
            r2 += ((column[:, None] - t) / width) ** 2
        return r2


def squared_distances(x: Array, centres: Array) -> Array:
    """Compute ‖x − t‖² from every row to every centre, (rows, centres), for problems small enough to hold whole."""
    tiles = [r2 for _, r2 in Distances(centres, np.ones(len(centres))).tiles(x)]
    return tiles[0] if len(tiles) == 1 else np.vstack(tiles)


def nearest_centres(x: Array, centres: Array) -> tuple[Array, Array]:
    """For each row, the index of its nearest centre and the squared distance to it. Float32 rows are faster."""
    # Any common width gives the same order; this one keeps r² near 1, whatever the units.
    width = float(np.ptp(centres, axis=0).max()) or 1.0
    distances = Distances(centres, np.full(len(centres), width), np.promote_types(x.dtype, np.float32))
    index, least = np.empty(len(x), np.intp), np.empty(len(x))

    def work(block: slice) -> None:
        for rows, r2 in distances.tiles(x[block]):
            nearest = r2.argmin(axis=1, out=index[block][rows])
            least[block][rows] = r2[np.arange(len(r2)), nearest]

    for _ in sweep(work, len(x), BLOCK // max(len(centres), x.shape[1])):
        pass
    return index, least * width**2


def row_keys(x: Array) -> Array:
    """A 64-bit hash of each row, which sorts far faster than the rows. Two of a million collide once in 10⁷ tables."""
    odd = np.cumprod(np.full(x.shape[1], 0x9E3779B97F4A7C15, np.uint64))

    def work(rows: slice) -> Array:
        bits = np.add(x[rows], 0.0, dtype=float).view(np.uint64)  # Adding zero turns −0 into 0.
        for _ in range(2):
            bits ^= bits >> np.uint64(32)
            bits *= odd
        return np.asarray((bits ^ (bits >> np.uint64(29))).sum(axis=1))

    return np.concatenate([np.empty(0, np.uint64), *sweep(work, len(x), TILE // max(1, x.shape[1]))])


def distinct_rows(x: Array, k: int, rng: np.random.Generator) -> Array:
    """The indices of `k` rows that all differ, drawn at random; fewer only if `x` has no more."""
    size = 2 * k
    while True:
        drawn = rng.choice(len(x), min(size, len(x)), replace=False)
        first = np.unique(row_keys(x[drawn]), return_index=True)[1]
        if len(first) >= k or size >= len(x):
            return np.asarray(drawn[np.sort(first)[:k]])
        size *= 8
