"""The one network that every way of training ends in."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.tiles import sweep
from rbfstudio.errors import StudioError
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.types import Array

TOLERANCE = 1e-4
"""How far an output may lie from its float64 value, as a share of the target's spread."""


@dataclass(frozen=True, eq=False)
class Network:
    """o(x) = Φ(x)·weights + x·links + bias.

    coefficients  (columns, outputs), with a row for each column of the solver's design: the units, then the tail
    spread        each target's standard deviation, which says how exact its output must be
    sharpness     s, where the class probabilities are softmax(s · o); None where o itself estimates them
    """

    hidden: HiddenLayer
    tail: Tail
    coefficients: Array
    spread: Array
    sharpness: float | None = None

    def __post_init__(self) -> None:
        for array in (self.centres, self.widths, self.coefficients):
            array.flags.writeable = False

    @property
    def units(self) -> int:
        return len(self.hidden)

    @property
    def centres(self) -> Array:
        return self.hidden.centres

    @property
    def widths(self) -> Array:
        return self.hidden.widths

    @property
    def weights(self) -> Array:
        """(units, outputs)."""
        return self.coefficients[: self.units]

    @property
    def links(self) -> Array | None:
        """The direct links of a linear tail, (inputs, outputs)."""
        return self.coefficients[self.units : -1] if self.tail == "linear" else None

    @property
    def bias(self) -> Array:
        return np.zeros(len(self.spread)) if self.tail == "none" else self.coefficients[-1]

    def outputs(self, x: Array) -> Array:
        """o, (rows, outputs)."""
        outputs = np.zeros((len(x), len(self.spread)))
        weights, links, bias = self._working_weights, self.links, self.bias

        def work(block: slice) -> None:
            part = outputs[block]
            for rows, phi in self.hidden.tiles(x[block], self.single):
                part[rows] = phi @ weights
            if links is not None:
                part += x[block] @ links
            part += bias

        for _ in sweep(work, len(x), self.hidden.block_height):
            pass
        return outputs

    def probabilities(self, outputs: Array) -> Array:
        """The class probabilities that go with `outputs`. The largest output keeps the largest probability."""
        if self.sharpness is not None:
            return softmax(self.sharpness * outputs)
        outputs = outputs - outputs.max(axis=1, keepdims=True)
        # The nearest point of the simplex: lower all outputs alike until those above 0 add up to 1.
        levels = (np.cumsum(-np.sort(-outputs), axis=1) - 1) / np.arange(1, outputs.shape[1] + 1)
        return np.asarray(np.maximum(outputs - levels.max(axis=1, keepdims=True), 0))

    @cached
    def single(self) -> bool:
        """Whether float32 keeps every output within the tolerance, the units' errors being independent."""
        if self.units < 32:  # So few that preparing the rows is most of the work.
            return False
        try:
            with np.errstate(all="ignore"):
                error = np.linalg.norm(self.hidden.single_error()[:, None] * (self.weights / self.spread), axis=0)
        except StudioError:  # The bound tries the basis further out than it has to answer.
            return False
        in_range = all(size.min() > 1e-12 and size.max() < 1e12 for size in (self.widths, self.spread))
        return in_range and bool(error.max() * max(1, (self.sharpness or 0) / 2) < TOLERANCE)

    @cached
    def _working_weights(self) -> Array:
        return self.weights.astype(np.float32 if self.single else np.float64)
