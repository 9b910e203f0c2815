"""What a solver is given, and what it may give back."""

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


@dataclass(frozen=True, eq=False)
class Design:
    """The least-squares problem A·w ≈ Y, whose matrix is made a tile at a time and never kept.

    A has a row for each training row. Its columns are the `units` activations, then the tail's: the inputs about
    their mean, their squares and products, and last a column of ones, as far as the `tail` has each.
    Y is `targets`, (rows, outputs); for classes it is 1 in the column of the row's class and 0 elsewhere.
    W is the diagonal matrix of `row_weights`.
    `start` are weights for a solver that goes by steps to begin from: 0, unless a network is being edited by hand.
    If the units are `on_rows`, each sits on the row of its own number, and no two rows are alike.
    `centres` and `inputs()` are the units' centres and the training rows, measured from the same origin as the tail.
    `tail_columns(points)` computes the tail's columns at any points that are measured from that origin.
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
        return np.zeros((self.columns, self.targets.shape[1])) if self._start is None else self._start.copy()

    def gram(self) -> Array:
        """AᵀWA, (columns, columns)."""
        return self._products[: self.columns, : self.columns].copy()

    def cross(self) -> Array:
        """AᵀWY, (columns, outputs). It comes from the same sweep as `gram`."""
        return self._products[: self.columns, self.columns :].copy()

    def matrix(self, rows: Rows = slice(None)) -> Array:
        """A itself, or the given rows of it. The whole takes 8 × rows × columns bytes."""
        a = np.empty((len(self.targets[rows]), self.columns))
        self._fill(rows, a)
        return a

    def tiles(self) -> Iterator[tuple[slice, Array]]:
        """Consecutive slices of the rows, each with its part of A."""
        return self._sweep(lambda rows: (rows, self.matrix(rows)), len(self.targets), self._height)

    def map(self, function: Callable[[Array], T]) -> Iterator[T]:
        """`function` of each tile of √W·[A Y], computed on all cores and returned in order."""

        def work(rows: slice) -> T:
            targets, weights = self.targets[rows], self.row_weights[rows]
            tile = np.empty((len(targets), self.columns + targets.shape[1]), self._dtype)
            self._fill(rows, tile[:, : self.columns])
            tile[:, self.columns :] = targets
            if (weights != 1).any():
                tile *= np.sqrt(weights)[:, None]
            return function(tile)

        return self._sweep(work, len(self.targets), self._height)

    def rough(self, ridge: float) -> "Design":
        """The same problem in float32, at half the cost, if the `ridge` that the solver will add to the Gram matrix
        hides its rounding; otherwise this design itself. Weights found from it need a correction in float64.
        """
        rows = len(self.targets)
        if self.columns < 200 or rows < 8 * self.columns:  # The correction would cost more than float32 saves.
            return self
        diagonal = rows * float((self.matrix(slice(None, None, rows // 128)) ** 2).mean())
        # Rounding errors are independent from entry to entry and from tile to tile.
        rounding = 2 * np.finfo(np.float32).eps * diagonal * (self.columns * self._height / rows) ** 0.5
        return replace(self, _dtype=np.float32) if rounding < ridge / 2 else self

    @property
    def _height(self) -> int:
        # Tall enough that the product of a tile with itself outweighs adding that product to the sum.
        return max(2048, 2**18 // (self.columns + self.targets.shape[1]))

    @cached
    def _products(self) -> Array:
        products = self.map(lambda tile: tile.T @ tile)
        total = next(products).astype(float, copy=False)
        for product in products:
            total += product
        return total


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's weights, (columns, outputs), with what else it found.

    sharpness  s, where the class probabilities are softmax(s · outputs); None where the outputs estimate them
    chosen     the values that it picked for parameters left on auto
    error      its estimate of the error on new rows, by which a search may compare widths
    left_out   some rows, in order, and the outputs that each would have had if it had been left out
    """

    weights: Array
    sharpness: float | None = None
    chosen: Mapping[str, Value] = field(default_factory=dict)
    error: float | None = None
    left_out: tuple[Array, Array] | None = None
