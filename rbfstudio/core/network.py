"""The one network that every way of training ends in."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.tiles import BLOCK, sweep
from rbfstudio.errors import StudioError
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

TOLERANCE = 1e-4
"""How far an output may lie from its float64 value, as a share of the target's spread."""


@dataclass(frozen=True, eq=False)
class Network:
    """o(x) = Φ(x)·weights + tail(x).

    coefficients  (columns, outputs), with a row for each column of the solver's design: the units, then the tail
    spread        each target's standard deviation, which says how exact its output must be
    sharpness     s, where the class probabilities are softmax(s · o); None where o itself estimates them
    """

    hidden: HiddenLayer
    tail: PolynomialTail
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
        """The direct links from the inputs, (inputs, outputs), or None if the tail has no linear terms."""
        links, _, _ = self.tail.split(self.coefficients)
        return links if self.tail.has_links else None

    @property
    def quadratic(self) -> Array | None:
        """The coefficients of the squares and products in `tail.factors`, (products, outputs), or None if none."""
        _, quadratic, _ = self.tail.split(self.coefficients)
        return quadratic if self.tail.n_products else None

    @property
    def bias(self) -> Array:
        """The constant term, (outputs,). It is 0 if there is no tail."""
        _, _, bias = self.tail.split(self.coefficients)
        return bias[0] if self.tail.has_bias else np.zeros(len(self.spread))

    def design_matrix(self, x: Array) -> Array:
        """Compute the matrix whose product with `coefficients` is the outputs: Φ, and then the tail's columns."""
        return np.hstack([self.hidden.activations(x), self.tail.compute_columns(x)])

    def outputs(self, x: Array) -> Array:
        """o, (rows, outputs)."""
        outputs = np.zeros((len(x), len(self.spread)))
        weights = self._working_weights

        def work(block: slice) -> None:
            part = outputs[block]
            for rows, phi in self.hidden.tiles(x[block], self.single):
                part[rows] = phi @ weights
            self.tail.add_values(x[block], self.coefficients, part)

        height = min(self.hidden.block_height, BLOCK // max(1, self.tail.n_products))
        for _ in sweep(work, len(x), height):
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
