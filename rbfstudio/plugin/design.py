"""A solver's input, the `Design`, and its output, the `Solution`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.parameters import Value
from rbfstudio.plugin.types import Array

T = TypeVar("T")
Rows = slice | Array

_MIN_FLOAT32_COLUMNS, _MIN_FLOAT32_ROWS_PER_COLUMN = 200, 8
"""On a smaller problem, the correction in float64 would cost more than float32 saves."""

_DIAGONAL_SAMPLE_ROWS = 128
"""The size of the Gram matrix's diagonal is estimated from about this many rows."""

_MIN_TILE_HEIGHT, _TILE_CELLS = 2048, 2**18
"""A tile is tall enough that multiplying it by itself takes far longer than adding that product to the sum."""


@dataclass(frozen=True, eq=False)
class Design:
    """The least-squares problem A·w ≈ Y. The design matrix A is computed a tile of rows at a time, and never kept.

    A has a row for each training row. Its columns are the units' activations, then those of the polynomial tail: the
    centred inputs, their squares and products, and last a column of ones, as far as the tail has each.

    Attributes
    ----------
    targets
        Y, (rows, outputs). For classification it is one-hot.
    row_weights
        The diagonal of the weight matrix W, (rows,).
    units, columns
        The number of units, and the number of columns of A.
    tail
        The name of the polynomial tail.
    centres, inputs
        The units' centres, and a function that returns the training rows. Both use the same origin as the tail.
    tail_columns
        A function that computes the tail's columns at any points that are measured from that origin.
    on_rows
        Whether unit i is centred on row i, for every unit, and no two rows are equal.
    """

    targets: Array
    row_weights: Array
    units: int
    columns: int
    tail: Tail
    centres: Array
    inputs: Callable[[], Array] = field(repr=False)
    tail_columns: Callable[[Array], Array] = field(repr=False)
    _fill: Callable[[Rows, Array], None] = field(repr=False)
    _sweep: Callable[[Callable[[slice], Any], int, int], Iterator[Any]] = field(repr=False)
    _dtype: type = np.float64
    _start: Array | None = field(default=None, repr=False)
    on_rows: bool = False

    @property
    def has_bias(self) -> bool:
        """Whether the last column is a column of ones, as it is with every tail."""
        return self.columns > self.units

    @property
    def start(self) -> Array:
        """The initial weights for an iterative solver: zeros, unless a network is being edited by hand."""
        return np.zeros((self.columns, self.targets.shape[1])) if self._start is None else self._start.copy()

    def gram(self) -> Array:
        """Return the Gram matrix AᵀWA, (columns, columns)."""
        return self._products[: self.columns, : self.columns].copy()

    def cross(self) -> Array:
        """Return AᵀWY, (columns, outputs). It is computed in the same pass over the rows as `gram`."""
        return self._products[: self.columns, self.columns :].copy()

    def matrix(self, rows: Rows = slice(None)) -> Array:
        """Compute A, or the given rows of it. All of A takes 8 × rows × columns bytes."""
        a = np.empty((len(self.targets[rows]), self.columns))
        self._fill(rows, a)
        return a

    def tiles(self) -> Iterator[tuple[slice, Array]]:
        """Yield consecutive slices of the rows, each with its part of A."""
        return self._sweep(lambda rows: (rows, self.matrix(rows)), len(self.targets), self._tile_height)

    def map(self, function: Callable[[Array], T]) -> Iterator[T]:
        """Apply `function` to each tile of √W·[A Y], on all cores, and yield the results in order."""

        def work(rows: slice) -> T:
            targets, weights = self.targets[rows], self.row_weights[rows]
            tile = np.empty((len(targets), self.columns + targets.shape[1]), self._dtype)
            self._fill(rows, tile[:, : self.columns])
            tile[:, self.columns :] = targets
            if (weights != 1).any():
                tile *= np.sqrt(weights)[:, None]
            return function(tile)

        return self._sweep(work, len(self.targets), self._tile_height)

    def rough(self, ridge: float) -> "Design":
        """Return the same problem in float32, at half the cost, if that is accurate enough.

        Parameters
        ----------
        ridge
            What the solver will add to the Gram matrix's diagonal. It must outweigh the rounding errors of float32.

        Returns
        -------
        The float32 design, whose weights need a correction in float64, or else this design itself.
        """
        rows = len(self.targets)
        if self.columns < _MIN_FLOAT32_COLUMNS or rows < _MIN_FLOAT32_ROWS_PER_COLUMN * self.columns:
            return self
        sample = self.matrix(slice(None, None, rows // _DIAGONAL_SAMPLE_ROWS))
        diagonal = rows * float((sample**2).mean())
        # Rounding errors are independent from entry to entry and from tile to tile.
        rounding = 2 * np.finfo(np.float32).eps * diagonal * (self.columns * self._tile_height / rows) ** 0.5
        return replace(self, _dtype=np.float32) if rounding < ridge / 2 else self

    @property
    def _tile_height(self) -> int:
        return max(_MIN_TILE_HEIGHT, _TILE_CELLS // (self.columns + self.targets.shape[1]))

    @cached
    def _products(self) -> Array:
        """[A Y]ᵀW[A Y], which holds both `gram` and `cross`."""
        products = self.map(lambda tile: tile.T @ tile)
        total = next(products).astype(float, copy=False)
        for product in products:
            total += product
        return total


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's weights, with anything else that it found.

    Attributes
    ----------
    weights
        The weights, (columns, outputs).
    sharpness
        s, if the class probabilities are softmax(s · outputs). None if the outputs estimate the probabilities directly.
    chosen
        The values that the solver chose for parameters that were left on auto.
    error
        Its estimate of the error on new rows, by which a search may compare widths.
    left_out
        The indices of some rows, in order, and their leave-one-out outputs.
    """

    weights: Array
    sharpness: float | None = None
    chosen: Mapping[str, Value] = field(default_factory=dict)
    error: float | None = None
    left_out: tuple[Array, Array] | None = None
