"""Piecewise-linear curves of the inputs, written as sums of ramps between knots."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.curves import Curves
from rbfstudio.core.tiles import TILE_CELLS, split_rows
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Ramps:
    """Ramps that each rise from 0 to 1 between two adjacent knots of one input. Every array is (ramps,).

    An input's *position* is the sum of its ramps times their `rises`. It is a monotone curve that starts at 0.

    Attributes
    ----------
    inputs
        The input of each ramp, in increasing order.
    low, high
        The knots at which it starts and ends.
    rises
        How much it adds to the position.
    extends
        Whether it may go on rising for as far again, if it is the first or last ramp of its input.
    """

    inputs: Array
    low: Array
    high: Array
    rises: Array
    extends: Array

    def __len__(self) -> int:
        return len(self.inputs)

    @cached
    def owners(self) -> Array:
        """For each ramp, the rank of its input among those that have ramps."""
        return np.unique(self.inputs, return_inverse=True)[1]

    @cached
    def firsts(self) -> Array:
        """The index of each input's first ramp."""
        return np.unique(self.inputs, return_index=True)[1]

    @cached
    def starts(self) -> Array:
        """The position at which each ramp starts."""
        before = np.cumsum(self.rises) - self.rises
        return np.asarray(before - before[self.firsts][self.owners])

    @cached
    def to_positions(self) -> Array:
        """The matrix, (ramps, inputs with ramps), that turns the ramps' heights into positions."""
        return np.asarray(np.eye(len(self.firsts))[self.owners] * self.rises[:, None])

    @cached
    def curves(self) -> Curves:
        """The ramps as a network holds them: in the inputs' own units, and with their ends extended."""
        is_first = np.r_[True, np.diff(self.inputs) > 0]
        extension = self.extends * (self.high - self.low)
        return Curves.ramps(self.inputs, self.low - is_first * extension, self.high + np.roll(is_first, -1) * extension)

    def compute_heights(self, x: Array) -> Array:
        """Compute each ramp's height at the rows `x`, (rows, ramps), in float32."""
        heights = np.empty((len(x), len(self)), np.float32)
        lengths = (self.high - self.low).astype(np.float32)
        # The subtraction needs float64, and all the rows at once would take four times the result's memory.
        for tile in split_rows(len(x), TILE_CELLS // len(self)):
            heights[tile] = x[tile].take(self.inputs, axis=1) - self.low
            heights[tile] = np.clip(heights[tile] / lengths, 0, 1)
        return heights

    def convert_projection(self, projection: Array) -> Array:
        """Convert a linear map of the heights to the same map of `curves`, up to a constant."""
        return np.asarray(projection / (self.high - self.low)[:, None])

    def find_points(self, positions: Array, typical: Array) -> Array:
        """Return the points that have these `positions`. An input with no ramp takes its value from `typical`."""
        heights = np.clip((positions[:, self.owners] - self.starts) / self.rises, 0, 1)
        points = np.tile(typical, (len(positions), 1))
        lengths = np.add.reduceat(heights * (self.high - self.low), self.firsts, axis=1)
        points[:, self.inputs[self.firsts]] = self.low[self.firsts] + lengths
        return points
