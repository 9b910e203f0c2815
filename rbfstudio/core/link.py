"""The link function, which turns a regression network's sums into predictions."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.types import Array

MAX_EXPONENT = 300.0
"""A sum is capped at this before its exponential is taken, so that even the square of a prediction is finite."""


@dataclass(frozen=True, eq=False)
class Link:
    """For each output, prediction = max(floor, exp(sum) − shift) if it is exponential, or else max(floor, sum).

    Every array has the shape (outputs,). A floor of −∞ has no effect.
    """

    is_exponential: Array
    shift: Array
    floor: Array

    def apply(self, sums: Array) -> Array:
        """Convert sums, (rows, outputs), to predictions in the targets' units."""
        exponentials = np.exp(np.minimum(sums, MAX_EXPONENT)) - self.shift
        return np.asarray(np.maximum(self.floor, np.where(self.is_exponential, exponentials, sums)))

    def invert(self, targets: Array) -> Array:
        """Convert targets, (rows, outputs), to the scale of the sums: log(y + shift) for an exponential output.

        A target with no logarithm takes the lowest one in its column, since a far lower value would dominate a fit.
        """
        shifted = targets + self.shift
        lowest = np.min(shifted, axis=0, where=shifted > 0, initial=np.inf)
        lowest[np.isinf(lowest)] = np.exp(-MAX_EXPONENT)
        return np.where(self.is_exponential, np.log(np.maximum(shifted, lowest)), targets)
