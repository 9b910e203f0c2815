"""The curves that a group of units applies to its inputs before it measures distances."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Curves:
    """Features that are each a monotone function of one input. Every array has the shape (features,).

    Feature k is v = clip(x[inputs[k]], low[k], high[k]), or asinh((v − pivot[k]) / softness[k]) if softness[k] > 0.

    An input may have one feature, such as a smooth warp, or none, so that it is ignored. It may also have a ramp
    between each two quantiles. A linear map of those is a piecewise-linear curve that is flat beyond its ends.
    """

    inputs: Array
    low: Array
    high: Array
    pivot: Array
    softness: Array

    @staticmethod
    def ramps(inputs: Array, low: Array, high: Array) -> "Curves":
        """Return the features that only clip their inputs. A bound may be infinite."""
        return Curves(inputs, low, high, np.zeros(len(inputs)), np.zeros(len(inputs)))

    def __len__(self) -> int:
        return len(self.inputs)

    def __call__(self, x: Array) -> Array:
        """Compute the features, (rows, features), of the rows `x`, (rows, inputs)."""
        features = x.take(self.inputs, axis=1).astype(float, copy=False)
        np.maximum(features, self.low, out=features)
        np.minimum(features, self.high, out=features)
        if len(warped := self._warped):
            features[:, warped] = np.arcsinh((features[:, warped] - self.pivot[warped]) / self.softness[warped])
        return features

    def select_inputs(self, inputs: Array) -> tuple["Curves", Array]:
        """Return the curves for rows that hold only these inputs, in this order, and the indices of their features."""
        features, positions = np.nonzero(self.inputs[:, None] == inputs)
        parts = (self.low, self.high, self.pivot, self.softness)
        return Curves(positions, *(part[features] for part in parts)), features

    def slopes(self, x: Array) -> Array:
        """Compute each feature's derivative with respect to its input, (rows, features).

        At a corner it is the derivative from the right, so that only one of two adjacent ramps counts there.
        """
        values, warped = x.take(self.inputs, axis=1), self._warped
        slopes = ((self.low <= values) & (values < self.high)).astype(float)
        slopes[:, warped] /= np.hypot(values[:, warped] - self.pivot[warped], self.softness[warped])
        return np.asarray(slopes)

    @cached
    def key(self) -> bytes:
        """A value that is the same for equal curves."""
        return np.concatenate([self.inputs, self.low, self.high, self.pivot, self.softness]).tobytes()

    @cached
    def _warped(self) -> Array:
        """The indices of the features that have a warp."""
        return np.flatnonzero(self.softness > 0)
