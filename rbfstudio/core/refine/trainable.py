"""Networks with learned curves, whose every parameter gradient descent can change, and their backpropagation.

With h(x) the heights of the ramps, each gives o(x) = Wᵀφ(r²) + Vᵀh(x) + b, where r²ᵢ = Σⱼ sᵢⱼ (zⱼ − cᵢⱼ)², z = h(x)P
and cᵢ = h(tᵢ)P. The row of P for ramp k of input j is rise_k · exp(g_k) · A_j + D_k: a direction A that the input's
ramps share, a gain g that makes its curve steeper or flatter, and a detour D that turns it.

This is the only forward pass besides `Network`'s, because backpropagation needs its intermediate arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.refine.parameter_vector import split_vector
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.core.tiles import TILE_CELLS, split_rows
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.types import Array

_SMOOTHING = 1e-3
"""Added to a norm before dividing by it, so that the penalty on P has a gradient at 0."""


class Parameters(NamedTuple):
    """The trainable arrays of one network, or one number for each of their elements."""

    directions: Array  # A, (inputs, dimensions)
    gains: Array  # g, (ramps,)
    detours: Array  # D, (ramps, dimensions)
    centres: Array  # The positions of t, (units, inputs)
    log_precisions: Array  # ln s = −2 ln σ, (units, dimensions)
    weights: Array  # W, (units, outputs)
    additive: Array  # V, (ramps, outputs)
    bias: Array  # b, (outputs,)

    def keep_units(self, count: int) -> "Parameters":
        """Return the parameters of only the first `count` units."""
        return self._replace(
            centres=self.centres[:count], log_precisions=self.log_precisions[:count], weights=self.weights[:count]
        )


class TrainableEnsemble:
    """Independent networks of one size, its *members*, which lie along the first axis of every array.

    One NumPy call then serves them all. A small network alone would spend most of its time in the interpreter.

    Parameters
    ----------
    ramps, mean_heights
        The ramps, and their mean heights over the rows. Heights are passed to the methods with these subtracted.
    initial
        The parameters that each member starts from. Their precision is that of all the arithmetic.

    Attributes
    ----------
    vectors, parameters
        All the parameters, (members, elements), and views of them by name.
    """

    def __init__(
        self, ramps: Ramps, mean_heights: Array, basis: Basis, is_classifier: bool, initial: Sequence[Parameters]
    ) -> None:
        self.ramps, self.basis, self.is_classifier = ramps, basis, is_classifier
        self.vectors = np.array([np.concatenate([part.ravel() for part in member]) for member in initial])
        self.parameters = Parameters(*split_vector(self.vectors, initial[0]))
        self._gradient = np.zeros_like(self.vectors)
        self._gradients = Parameters(*split_vector(self._gradient, initial[0]))
        self._mean_heights = mean_heights
        owned = ramps.to_positions > 0
        self._slopes_by_input, self._rises, self._offsets, self._ends, self._sum_by_input = (
            array.astype(self.vectors.dtype)
            for array in (
                owned / ramps.rises[:, None],
                ramps.rises,
                ramps.starts / ramps.rises,
                ramps.to_positions.sum(axis=0),
                owned.T,
            )
        )

    def keep_centres_in_range(self) -> None:
        """Move each centre back into the range of the rows, beyond which it would have no gradient."""
        centres = self.parameters.centres
        np.minimum(np.maximum(centres, 0, out=centres), self._ends, out=centres)

    def compute_outputs(self, heights: Sequence[Array]) -> list[Array]:
        """Compute o, (rows, outputs), for each of the first members at its own rows."""
        projection = self._compute_projection()[0]
        coefficients = self._expand_distances(self._compute_centre_heights()[0] @ projection)[0]
        parameters, outputs = self.parameters, []
        for i, h in enumerate(heights):
            tiles = split_rows(len(h), TILE_CELLS // coefficients.shape[1])
            phis = (self.basis(abs(_augment(h[rows] @ projection[i]) @ coefficients[i].T)) for rows in tiles)
            sums = np.vstack([phi @ parameters.weights[i] for phi in phis], dtype=float)
            outputs.append(sums + h @ parameters.additive[i] + parameters.bias[i])
        return outputs

    def compute_gradient(
        self, heights: Array, targets: Array, row_weights: Array, sparsity: float, lasso: float
    ) -> Array:
        """Compute the gradient with respect to `vectors`, in an array that the next call overwrites.

        The loss is the weighted sum of half the squared errors, or of the cross-entropies of the softmax. To that,
        `sparsity` times the norm of each row of P is added (a group lasso), which flattens the ramps that do not help,
        and `lasso` times the sum of |V|. Each member has its own rows, so `heights` is (members, rows, ramps).
        """
        parameters, gradients = self.parameters, self._gradients
        projection, steepness, ramp_directions = self._compute_projection()
        centre_heights, is_rising = self._compute_centre_heights()
        c, z = centre_heights @ projection, heights @ projection
        coefficients, s = self._expand_distances(c)
        augmented, d = _augment(z), z.shape[2]
        r2 = augmented @ coefficients.mT
        phi, slope = self.basis.with_slope(np.abs(r2, out=r2).reshape(-1, r2.shape[2]))
        phi, slope = phi.reshape(r2.shape), slope.reshape(r2.shape)

        # These are (members, outputs, rows), since NumPy is far faster along many rows than across a few classes.
        outputs = parameters.weights.mT @ phi.mT + parameters.additive.mT @ heights.mT + parameters.bias[:, :, None]
        grad_outputs = ((softmax(outputs) if self.is_classifier else outputs) - targets.mT) * row_weights[:, None]
        gradients.weights[:] = (grad_outputs @ phi).mT
        gradients.additive[:] = (grad_outputs @ heights).mT + lasso * np.sign(parameters.additive)
        gradients.bias[:] = grad_outputs.sum(axis=2)
        grad_coefficients, grad_augmented = self._pass_back_through_units(grad_outputs, slope, augmented, coefficients)

        # These are the gradients for the coefficients of z², of z and of 1.
        quadratic, linear, constant = (
            grad_coefficients[..., :d],
            grad_coefficients[..., d:-1],
            grad_coefficients[..., -1:],
        )
        pull = c * constant - linear
        grad_c = 2 * s * pull
        gradients.log_precisions[:] = s * (quadratic + c * (pull - linear))
        grad_centre_heights = grad_c @ projection.mT
        grad_centre_heights *= is_rising
        gradients.centres[:] = grad_centre_heights @ self._slopes_by_input

        grad_projection = heights.mT @ (2 * z * grad_augmented[..., :d] + grad_augmented[..., d:-1])
        grad_projection += centre_heights.mT @ grad_c
        if sparsity:
            norms = np.sqrt(np.einsum("mij,mij->mi", projection, projection))
            grad_projection += projection * (sparsity / (norms + _SMOOTHING))[..., None]
        gradients.detours[:] = grad_projection
        grad_projection *= steepness
        gradients.directions[:] = self._sum_by_input @ grad_projection
        gradients.gains[:] = np.einsum("mij,mij->mi", grad_projection, ramp_directions)
        return self._gradient

    def to_group(self, member: int, typical: Array) -> UnitGroup:
        """Return a member's units as a network holds them. An input with no ramp takes its value from `typical`."""
        centres = self.ramps.find_points(self.parameters.centres[member].astype(float), typical)
        widths = np.exp(-self.parameters.log_precisions[member].astype(float) / 2)
        projection = self.ramps.convert_projection(self._compute_projection()[0][member])
        return UnitGroup(centres, widths, self.basis, projection, self.ramps.curves)

    def _pass_back_through_units(
        self, grad_outputs: Array, slope: Array, augmented: Array, coefficients: Array
    ) -> tuple[Array, Array]:
        """Return the gradients with respect to the two factors of r² = augmented · coefficientsᵀ."""
        weights = self.parameters.weights
        if self.is_classifier:  # A row's gradients add up to 0, so the last class follows from the others.
            grad_outputs, weights = grad_outputs[:, :-1], weights[..., :-1] - weights[..., -1:]
        if weights.shape[2] == 1:  # The gradient of φ is then an outer product, which need not be written out.
            by_row = grad_outputs.mT
            return weights * (slope.mT @ (by_row * augmented)), by_row * (slope @ (weights * coefficients))
        grad_r2 = grad_outputs.mT @ weights.mT
        grad_r2 *= slope
        return grad_r2.mT @ augmented, grad_r2 @ coefficients

    def _compute_projection(self) -> tuple[Array, Array, Array]:
        """Return P, and for each ramp its rise · exp(g) and its input's direction."""
        steepness = (self._rises * np.exp(self.parameters.gains))[..., None]
        directions = self.parameters.directions.take(self.ramps.owners, axis=1)
        return steepness * directions + self.parameters.detours, steepness, directions

    def _compute_centre_heights(self) -> tuple[Array, Array]:
        """Return the centred heights of the ramps at the centres, and whether each ramp is rising there."""
        unclipped = self.parameters.centres @ self._slopes_by_input.T
        unclipped -= self._offsets
        heights = unclipped.clip(0, 1)
        is_rising = heights == unclipped
        heights -= self._mean_heights
        return heights, is_rising

    def _expand_distances(self, c: Array) -> tuple[Array, Array]:
        """Return each unit's coefficients in r² = s·z² − 2sc·z + s·c², and s."""
        s = np.exp(self.parameters.log_precisions)
        sc = s * c
        return np.concatenate([s, -2 * sc, np.einsum("mij,mij->mi", sc, c)[..., None]], axis=2), s


def _augment(z: Array) -> Array:
    """Return the rows (z², z, 1), in which r² is linear."""
    return np.concatenate([z * z, z, np.ones_like(z[..., :1])], axis=-1)
