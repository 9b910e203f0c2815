"""Distances between rows and centres."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from rbfstudio.core.tiles import BLOCK_CELLS, TILE_CELLS, map_blocks, split_rows
from rbfstudio.plugin.types import Array

_MAX_REMOTENESS = 1e4
"""With a centre more than this many widths from the origin, the expanded r² loses over half of float64's digits."""

_HASH_MULTIPLIER = 0x9E3779B97F4A7C15
"""2⁶⁴ divided by the golden ratio, as in Fibonacci hashing. It is odd, so multiplying by it loses no bits."""


class Distances:
    """Squared distances r² = ‖(x − t) / σ‖² from any rows x to fixed centres t, computed as one matrix product.

    Expanded, r² = −2x·t/σ² + ‖x‖²/σ² + ‖t‖²/σ². So each row is augmented to (x, ‖x‖², 1), and the centres and widths
    make one matrix of coefficients. With a width per input, the augmented row holds every x² in place of their sum.
    """

    def __init__(self, centres: Array, widths: Array, dtype: DTypeLike = np.float64) -> None:
        self._centres, self._widths = centres, widths
        # The terms partly cancel. They lose the fewest digits if the origin lies among the centres.
        self._origin = np.sort(centres, axis=0)[len(centres) // 2, :, None]
        t = centres.T - self._origin
        precision = np.atleast_2d(widths.T**-2.0)
        self.remoteness = np.sqrt((t * t * precision).sum(axis=0))
        """Each centre's distance from the origin, in its own widths. Rounding in r² grows with its square."""
        self._coefficients = np.vstack([-2 * t * precision, precision, self.remoteness**2]).astype(dtype)
        self.has_narrow_units = bool(self.remoteness.max() > _MAX_REMOTENESS)
        """Whether a unit is too narrow for the matrix product, so that r² is found by subtraction."""

    def tiles(self, x: Array) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the rows, each with a new array of its r², (rows, centres)."""
        augmented = self._augment(x)
        for rows in split_rows(len(x), TILE_CELLS // len(self._centres)):
            r2 = self._subtract(x[rows]) if self.has_narrow_units else augmented[rows] @ self._coefficients
            # Rounding can leave r² just under 0. `abs` is as accurate as clipping, and several times faster.
            yield rows, np.abs(r2, out=r2)

    def _augment(self, x: Array) -> Array:
        """Return the rows (x, ‖x‖², 1), measured from the origin."""
        # The array is built transposed, so that NumPy's inner loops run along the many rows and not the few inputs.
        d = x.shape[1]
        augmented = np.empty((len(self._coefficients), len(x)), self._coefficients.dtype)
        centred = np.subtract(x.T, self._origin, out=augmented[:d])
        if len(augmented) == d + 2:
            np.einsum("ij,ij->j", centred, centred, out=augmented[d])
        else:
            np.square(centred, out=augmented[d:-1])
        augmented[-1] = 1
        return augmented.T

    def _subtract(self, x: Array) -> Array:
        """Compute r² by direct subtraction. It is slow, but exact for units too narrow for the expanded form."""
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
    """Find the nearest centre to each row, on all cores.

    Parameters
    ----------
    x
        The rows, (rows, inputs). Float32 rows are faster.
    centres
        (centres, inputs).

    Returns
    -------
    indices, squared_distances
        For each row, the index of its nearest centre and the squared distance to it.
    """
    # Any common width gives the same order; this one keeps r² near 1, whatever the scale of the inputs.
    width = float(np.ptp(centres, axis=0).max()) or 1.0
    distances = Distances(centres, np.full(len(centres), width), np.promote_types(x.dtype, np.float32))
    indices, min_r2 = np.empty(len(x), np.intp), np.empty(len(x))

    def search_block(block: slice) -> None:
        for rows, r2 in distances.tiles(x[block]):
            nearest = r2.argmin(axis=1, out=indices[block][rows])
            min_r2[block][rows] = r2[np.arange(len(r2)), nearest]

    for _ in map_blocks(search_block, len(x), BLOCK_CELLS // max(len(centres), x.shape[1])):
        pass
    return indices, min_r2 * width**2


def hash_rows(x: Array) -> Array:
    """Compute a 64-bit hash of each row, which sorts far faster than the rows do.

    About one table of a million rows in 10⁷ has a collision.
    """
    multipliers = np.cumprod(np.full(x.shape[1], _HASH_MULTIPLIER, np.uint64))

    def hash_block(rows: slice) -> Array:
        bits = np.add(x[rows], 0.0, dtype=float).view(np.uint64)  # Adding zero turns −0 into 0.
        for _ in range(2):
            bits ^= bits >> np.uint64(32)
            bits *= multipliers
        return np.asarray((bits ^ (bits >> np.uint64(29))).sum(axis=1))

    return np.concatenate([np.empty(0, np.uint64), *map_blocks(hash_block, len(x), TILE_CELLS // max(1, x.shape[1]))])


def is_among(keys: Array, others: Array) -> Array:
    """Return whether each hash of a row is one of the `others`."""
    return np.isin(keys, others, kind="sort")  # The lookup table of NumPy 2.0 overflows on hashes.


def distinct_rows(x: Array, k: int, rng: np.random.Generator) -> Array:
    """Draw `k` rows at random that all differ from each other.

    Parameters
    ----------
    x
        The rows, (rows, inputs).
    k
        How many to draw.
    rng
        The source of randomness.

    Returns
    -------
    indices
        The indices of the rows, in random order. There are fewer than `k` only if `x` has fewer distinct rows.
    """
    # Hashing a small sample is usually enough. It grows only if it holds too many repeats.
    size = 2 * k
    while True:
        drawn = rng.choice(len(x), min(size, len(x)), replace=False)
        _, first = np.unique(hash_rows(x[drawn]), return_index=True)
        if len(first) >= k or size >= len(x):
            return np.asarray(drawn[np.sort(first)[:k]])
        size *= 8
