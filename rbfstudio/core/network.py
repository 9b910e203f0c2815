"""The RBF network that every training method produces."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.group import SharedFeatures, UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.tiles import BLOCK_CELLS, map_blocks
from rbfstudio.errors import StudioError
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

OUTPUT_TOLERANCE = 1e-4
"""How far a sum may lie from its float64 value, as a fraction of the target's standard deviation."""

_MIN_FLOAT32_UNITS = 32
"""With fewer units in a group, preparing the rows is most of the work, so float32 saves nothing."""

_FLOAT32_RANGE = 1e-12, 1e12
"""Widths and standard deviations outside this range risk overflow or underflow in float32."""


@dataclass(frozen=True, eq=False)
class Network:
    """A radial basis function network, o(x) = link(Φ(x)·weights + tail(x)). Its arrays are read-only.

    Attributes
    ----------
    hidden
        The hidden layer, which gives the activations Φ(x).
    tail
        The terms of the polynomial that is added to the units' weighted sum.
    coefficients
        (columns, outputs), with a row for each column of the design matrix: the units, then the tail.
    target_std
        Each target's standard deviation on the scale of the sums, which sets how precise they must be.
    sharpness
        The inverse temperature s, where the class probabilities are softmax(s · o). None if o itself estimates them.
    link
        What turns the sums into predictions, for regression only. None stands for the identity.
    """

    hidden: HiddenLayer
    tail: PolynomialTail
    coefficients: Array
    target_std: Array
    sharpness: float | None = None
    link: Link | None = None

    def __post_init__(self) -> None:
        self.coefficients.flags.writeable = False
        for group in self.hidden.groups:
            group.centres.flags.writeable = group.widths.flags.writeable = False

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
        """The units' widths, (units,) or (units, dimensions). Those of several groups are padded with ∞."""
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
        """Compute the matrix whose product with `coefficients` is the sums: Φ, and then the tail's columns."""
        return np.hstack([self.hidden.activations(x), self.tail.compute_columns(x)])

    def outputs(self, x: Array) -> Array:
        """Compute the outputs o(x), (rows, outputs), for the encoded rows `x`, (rows, inputs)."""
        sums = self.sums(x)
        return sums if self.link is None else self.link.apply(sums)

    def sums(self, x: Array) -> Array:
        """Compute Φ(x)·weights + tail(x), (rows, outputs), which is the outputs before the link."""
        sums = np.zeros((len(x), len(self.target_std)))
        parts, normalised = self._working_weights, self.hidden.normalised

        def compute_block(block: slice) -> None:
            inputs, part = x[block], sums[block]
            shared: SharedFeatures = {}
            for group, weights, float32 in parts:
                for rows, phi in group.tiles(inputs, float32, normalised, shared):
                    if len(parts) == 1:  # Assigning is quicker than adding, which matters for a single row.
                        part[rows] = phi @ weights
                    else:
                        part[rows] += phi @ weights
            self.tail.add_values(inputs, self.coefficients, part)

        height = min(self.hidden.block_height, BLOCK_CELLS // max(1, self.tail.n_products))
        for _ in map_blocks(compute_block, len(x), height):
            pass
        return sums

    def probabilities(self, outputs: Array) -> Array:
        """Convert `outputs` to class probabilities, (rows, classes). The largest output gets the largest one."""
        if self.sharpness is not None:
            return softmax(self.sharpness * outputs)
        # This is the Euclidean projection onto the simplex: lower all outputs equally until those above 0 sum to 1.
        outputs = outputs - outputs.max(axis=1, keepdims=True)
        descending = -np.sort(-outputs)
        thresholds = (np.cumsum(descending, axis=1) - 1) / np.arange(1, outputs.shape[1] + 1)
        return np.asarray(np.maximum(outputs - thresholds.max(axis=1, keepdims=True), 0))

    @property
    def uses_float32(self) -> bool:
        """Whether `sums` works in float32 for any group."""
        return any(self.float32_groups)

    @cached
    def float32_groups(self) -> tuple[bool, ...]:
        """For each group, whether `sums` works in float32.

        The groups with the least rounding error do, for as long as their total stays within the tolerance. The units'
        errors are assumed to be independent.
        """
        hidden = self.hidden
        errors = np.array(list(map(self._estimate_float32_error, hidden.groups, hidden.slices)))
        order = np.argsort(errors)
        totals = np.hypot.accumulate(errors[order])[np.argsort(order)]
        # A sharp softmax magnifies the errors of the outputs.
        magnification = max(1, (self.sharpness or 0) / 2)
        return tuple((totals < OUTPUT_TOLERANCE / magnification).tolist())

    def _estimate_float32_error(self, group: UnitGroup, units: slice) -> float:
        """Estimate the largest error that a group adds to a sum in float32, in standard deviations of the target."""
        sizes = np.r_[group.widths[group.widths < np.inf], self.target_std]
        low, high = _FLOAT32_RANGE
        # Normalising divides tiny activations by their sum, and float32 has already lost them.
        if len(group) < _MIN_FLOAT32_UNITS or self.hidden.normalised or not low < sizes.min() <= sizes.max() < high:
            return np.inf
        try:
            with np.errstate(all="ignore"):
                unit_errors = group.estimate_float32_error()[:, None] * (self.weights[units] / self.target_std)
                return float(np.linalg.norm(unit_errors, axis=0).max())
        except StudioError:  # The estimate evaluates the basis at larger distances than a plugin has to support.
            return np.inf

    @cached
    def _working_weights(self) -> list[tuple[UnitGroup, Array, bool]]:
        """Each group, its weights in the precision that it works in, and whether that is float32."""
        return [
            (group, self.weights[units].astype(np.float32 if float32 else np.float64), float32)
            for group, units, float32 in zip(self.hidden.groups, self.hidden.slices, self.float32_groups, strict=True)
        ]
