"""The RBF network that every training method produces."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.tiles import BLOCK_CELLS, map_blocks
from rbfstudio.errors import StudioError
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

OUTPUT_TOLERANCE = 1e-4
"""How far an output may lie from its float64 value, as a fraction of the target's standard deviation."""

_MIN_FLOAT32_UNITS = 32
"""With fewer units, preparing the rows is most of the work, so float32 saves nothing."""

_FLOAT32_RANGE = 1e-12, 1e12
"""Widths and standard deviations outside this range risk overflow or underflow in float32."""


@dataclass(frozen=True, eq=False)
class Network:
    """A radial basis function network, o(x) = Φ(x)·weights + tail(x). Its arrays are read-only.

    Attributes
    ----------
    hidden
        The hidden layer, which gives the activations Φ(x).
    tail
        The terms of the polynomial that is added to the units' weighted sum.
    coefficients
        (columns, outputs), with a row for each column of the design matrix: the units, then the tail.
    target_std
        Each target's standard deviation, which sets how precise its output must be.
    sharpness
        The inverse temperature s, where the class probabilities are softmax(s · o). None if o itself estimates them.
    """

    hidden: HiddenLayer
    tail: PolynomialTail
    coefficients: Array
    target_std: Array
    sharpness: float | None = None

    def __post_init__(self) -> None:
        for array in (self.centres, self.widths, self.coefficients):
            array.flags.writeable = False

    @property
    def units(self) -> int:
        """The number of hidden units."""
        return len(self.hidden)

    @property
    def centres(self) -> Array:
        """The units' centres, (units, inputs)."""
        return self.hidden.centres

    @property
    def widths(self) -> Array:
        """The units' widths, (units,) or (units, inputs after the projection)."""
        return self.hidden.widths

    @property
    def weights(self) -> Array:
        """The weights from the units to the outputs, (units, outputs)."""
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
        return bias[0] if self.tail.has_bias else np.zeros(len(self.target_std))

    def design_matrix(self, x: Array) -> Array:
        """Compute the matrix whose product with `coefficients` is the outputs: Φ, and then the tail's columns."""
        return np.hstack([self.hidden.activations(x), self.tail.compute_columns(x)])

    def outputs(self, x: Array) -> Array:
        """Compute the outputs o(x), (rows, outputs), for the encoded rows `x`, (rows, inputs)."""
        outputs = np.zeros((len(x), len(self.target_std)))
        weights = self._working_weights

        def compute_block(block: slice) -> None:
            part = outputs[block]
            for rows, phi in self.hidden.tiles(x[block], self.uses_float32):
                part[rows] = phi @ weights
            self.tail.add_values(x[block], self.coefficients, part)

        height = min(self.hidden.block_height, BLOCK_CELLS // max(1, self.tail.n_products))
        for _ in map_blocks(compute_block, len(x), height):
            pass
        return outputs

    def probabilities(self, outputs: Array) -> Array:
        """Convert `outputs` to class probabilities, (rows, classes). The largest output gets the largest one."""
        if self.sharpness is not None:
            return softmax(self.sharpness * outputs)
        # This is the Euclidean projection onto the simplex: lower all outputs equally until those above 0 sum to 1.
        outputs = outputs - outputs.max(axis=1, keepdims=True)
        descending = -np.sort(-outputs)
        thresholds = (np.cumsum(descending, axis=1) - 1) / np.arange(1, outputs.shape[1] + 1)
        return np.asarray(np.maximum(outputs - thresholds.max(axis=1, keepdims=True), 0))

    @cached
    def uses_float32(self) -> bool:
        """Whether `outputs` works in float32, which it does if the rounding error stays within the tolerance.

        The units' errors are assumed to be independent.
        """
        if self.units < _MIN_FLOAT32_UNITS:
            return False
        try:
            with np.errstate(all="ignore"):
                unit_errors = self.hidden.estimate_float32_error()[:, None] * (self.weights / self.target_std)
                output_errors = np.linalg.norm(unit_errors, axis=0)
        except StudioError:  # The estimate evaluates the basis at larger distances than a plugin has to support.
            return False
        low, high = _FLOAT32_RANGE
        in_range = all(sizes.min() > low and sizes.max() < high for sizes in (self.widths, self.target_std))
        # A sharp softmax magnifies the errors of the outputs.
        magnification = max(1, (self.sharpness or 0) / 2)
        return in_range and bool(output_errors.max() * magnification < OUTPUT_TOLERANCE)

    @cached
    def _working_weights(self) -> Array:
        return self.weights.astype(np.float32 if self.uses_float32 else np.float64)
