"""Shapley values: how much of the change from a background's mean to a row's own value each column accounts for.

A *coalition* is a set of columns that take the row's values, while the others take those of a background row. With
few columns every coalition is evaluated on every background row. With more, each background row is turned into the
row one column at a time, in a fixed random order and then in the reverse order (antithetic permutation sampling).
That pair is exact for a function whose columns interact at most in twos, and the shares always add up.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.stream import allow_stop
from rbfstudio.core.tiles import BLOCK_CELLS, map_blocks, split_rows
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

MAX_EXACT_COLUMNS = 5
"""Up to here, all 2ⁿ coalitions cost about as much as the sampled ones do for 20 columns."""

_BLOCK_COALITIONS = 2**13
"""A thread takes rows with about this many coalitions at a time, which is some hundredths of a second's work."""

_MIN_TILE_COALITIONS = 64
"""However wide the table is, at least this many coalitions are evaluated at once."""


@dataclass(frozen=True, eq=False)
class ShapleySampler:
    """The coalitions to evaluate, which are the same for every row.

    Attributes
    ----------
    n_background, n_columns
        The number of rows to compare with, and of columns that share the change.
    max_exact_columns
        With more columns than this, the values are estimated.
    """

    n_background: int
    n_columns: int
    max_exact_columns: int = MAX_EXACT_COLUMNS

    @property
    def is_exact(self) -> bool:
        """Whether every coalition is evaluated."""
        return self.n_columns <= self.max_exact_columns

    def compute_shares(
        self, prepare: Callable[[slice], Callable[[Array, Array], Array]], start: Array, end: Array, width: int
    ) -> Array:
        """Compute each column's share for each row, on all cores.

        Parameters
        ----------
        prepare
            Gives the function for a block of the rows. That takes some coalitions, (coalitions, columns), and the
            index of each one's background row, and returns their values, (rows, coalitions).
        start, end
            For each row, the values with no column, (rows, background rows), and with all the columns, (rows,).
        width
            The number of values that the function holds for each row and coalition.

        Returns
        -------
        The shares, (rows, columns). A row sums to its `end` less the mean of its `start`.
        """
        if not self.n_columns:
            return np.zeros((len(end), 0))
        n_walks, n_steps = len(self._ranks), self._n_steps

        def compute_block(block: slice) -> Array:
            n_rows = block.stop - block.start
            values = np.empty((n_rows, n_walks, n_steps + 2))
            values[:, :, 0] = np.tile(start[block], n_walks // self.n_background)
            values[:, :, 1:-1] = self._evaluate(prepare(block), n_rows, width).reshape(n_rows, n_walks, n_steps)
            values[:, :, -1] = end[block, None]
            if self.is_exact:
                return np.asarray(values.mean(axis=1) @ self._exact_weights)
            return np.asarray(np.take_along_axis(np.diff(values), self._ranks[None], axis=2).mean(axis=1))

        height = _BLOCK_COALITIONS // (n_walks * max(1, n_steps))
        return np.vstack([np.empty((0, self.n_columns)), *map_blocks(compute_block, len(end), height)])

    def _evaluate(self, function: Callable[[Array, Array], Array], n_rows: int, width: int) -> Array:
        """Evaluate every coalition but the empty and the full one, a tile at a time, (rows, walks × steps)."""
        count = len(self._ranks) * self._n_steps
        values = np.empty((n_rows, count))
        for tile in split_rows(count, max(_MIN_TILE_COALITIONS, BLOCK_CELLS // (n_rows * width))):
            allow_stop()
            walks, steps = np.divmod(np.arange(tile.start, tile.stop), self._n_steps)
            if self.is_exact:
                is_member = ((steps[:, None] + 1) >> np.arange(self.n_columns)) & 1 == 1
            else:
                is_member = self._ranks[walks] <= steps[:, None]
            values[:, tile] = function(is_member, walks % self.n_background)
        return values

    @cached
    def _n_steps(self) -> int:
        """The number of coalitions that lie between a background row and the row, in one walk."""
        return int(2**self.n_columns - 2 if self.is_exact else self.n_columns - 1)

    @cached
    def _ranks(self) -> Array:
        """For each walk, the step at which each column joins, (walks, columns). If exact, only its length matters."""
        ranks = np.random.default_rng(0).random((self.n_background, self.n_columns)).argsort(axis=1)
        return ranks if self.is_exact else np.vstack([ranks, self.n_columns - 1 - ranks])

    @cached
    def _exact_weights(self) -> Array:
        """The weight of each coalition's value in each column's share, (2ⁿ, n). Bit i of its index is column i."""
        n = self.n_columns
        is_member = (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1
        n_others = is_member.sum(axis=1, keepdims=True) - is_member
        weights = np.array([1 / (n * math.comb(n - 1, size)) for size in range(n)])
        return np.asarray(np.where(is_member, 1, -1) * weights[n_others])
