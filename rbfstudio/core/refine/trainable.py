"""A network with learned curves, whose every parameter gradient descent can change, and its backpropagation.

With h(x) the heights of the ramps, it gives o(x) = Wᵀφ(r²) + Vᵀh(x) + b, where r²ᵢ = Σⱼ sᵢⱼ (zⱼ − cᵢⱼ)², z = h(x)P and
cᵢ = h(tᵢ)P. The row of P for ramp k of input j is rise_k · exp(g_k) · A_j + D_k: a direction A that the input's ramps
share, a gain g that makes its curve steeper or flatter, and a detour D that turns it.

This is the only forward pass besides `Network`'s, because backpropagation needs its intermediate arrays.
"""

from typing import NamedTuple

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.refine.ramps import Ramps
from rbfstudio.core.tiles import TILE_CELLS, split_rows
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.types import Array

_SMOOTHING = 1e-3
"""Added to a norm before dividing by it, so that the penalty on P has a gradient at 0."""


class Parameters(NamedTuple):
    """The trainable arrays, or one number for each of them."""

    directions: Array  # A, (inputs, dimensions)
    gains: Array  # g, (ramps,)
    detours: Array  # D, (ramps, dimensions)
    centres: Array  # The positions of t, (units, inputs)
    log_precisions: Array  # ln s = −2 ln σ, (units, dimensions)
    weights: Array  # W, (units, outputs)
    additive: Array  # V, (ramps, outputs)
    bias: Array  # b, (outputs,)

    def unflatten(self, vector: Array) -> "Parameters":
        """Return arrays of the same shapes as these, as views of `vector`."""
        parts = np.split(vector, np.cumsum([part.size for part in self])[:-1])
        return Parameters(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


class TrainableNetwork:
    """The parameters of one network, held in one `vector` so that an optimiser can change them all at once.

    Parameters
    ----------
    ramps, mean_heights
        The ramps, and their mean heights over the rows. Heights are passed to the methods with these subtracted.
    initial
        The parameters to start from. Their precision is that of all the arithmetic.
    """

    def __init__(
        self, ramps: Ramps, mean_heights: Array, basis: Basis, is_classifier: bool, initial: Parameters
    ) -> None:
        self.ramps, self.basis, self.is_classifier = ramps, basis, is_classifier
        self.vector = np.concatenate([part.ravel() for part in initial])
        self.parameters = initial.unflatten(self.vector)
        self._gradient = np.zeros_like(self.vector)
        self._gradients = initial.unflatten(self._gradient)
        self._mean_heights = mean_heights
        self._slopes_by_input = ((ramps.to_positions > 0) / ramps.rises[:, None]).astype(self.vector.dtype)
        self._rises, self._starts, self._ends, self._sum_by_input = (
            array.astype(self.vector.dtype)
            for array in (ramps.rises, ramps.starts, ramps.to_positions.sum(axis=0), ramps.to_positions > 0)
        )

    def keep_centres_in_range(self) -> None:
        """Move each centre back into the range of the rows, beyond which it would have no gradient."""
        centres = self.parameters.centres
        np.minimum(np.maximum(centres, 0, out=centres), self._ends, out=centres)

    def compute_outputs(self, heights: Array) -> Array:
        """Compute o, (rows, outputs)."""
        projection = self._compute_projection()[0]
        coefficients = self._expand_distances(self._compute_centre_heights()[0] @ projection)[0]
        tiles = split_rows(len(heights), TILE_CELLS // len(coefficients))
        phis = (self.basis(abs(_augment(heights[rows] @ projection) @ coefficients.T)) for rows in tiles)
        sums = np.vstack([phi @ self.parameters.weights for phi in phis], dtype=float)
        return np.asarray(sums + heights @ self.parameters.additive + self.parameters.bias)

    def compute_gradient(
        self, heights: Array, targets: Array, row_weights: Array, sparsity: float, lasso: float
    ) -> Array:
        """Compute the gradient with respect to `vector`, in an array that the next call overwrites.

        The loss is the weighted sum of half the squared errors, or of the cross-entropies of the softmax. To that,
        `sparsity` times the norm of each row of P is added (a group lasso), which flattens the ramps that do not help,
        and `lasso` times the sum of |V|.
        """
        parameters, gradients = self.parameters, self._gradients
        projection, steepness, ramp_directions = self._compute_projection()
        centre_heights, is_rising = self._compute_centre_heights()
        c, z = centre_heights @ projection, heights @ projection
        coefficients, s = self._expand_distances(c)
        augmented, d = _augment(z), z.shape[1]
        r2 = augmented @ coefficients.T
        phi, slope = self.basis.with_slope(np.abs(r2, out=r2))
        outputs = phi @ parameters.weights + heights @ parameters.additive + parameters.bias

        if self.is_classifier:  # NumPy is far faster along many rows than across a few classes.
            outputs = softmax(np.asfortranarray(outputs))
        grad_outputs = (outputs - targets) * row_weights[:, None]
        gradients.weights[:] = phi.T @ grad_outputs
        gradients.additive[:] = heights.T @ grad_outputs + lasso * np.sign(parameters.additive)
        gradients.bias[:] = grad_outputs.sum(axis=0)
        # Broadcasting is far quicker than a product of matrices whose inner size is 1.
        grad_r2 = grad_outputs @ parameters.weights.T if targets.shape[1] > 1 else grad_outputs * parameters.weights.T
        grad_r2 *= slope
        grad_coefficients, grad_augmented = grad_r2.T @ augmented, grad_r2 @ coefficients

        # These are the gradients for the coefficients of z², of z and of 1.
        quadratic, linear, constant = grad_coefficients[:, :d], grad_coefficients[:, d:-1], grad_coefficients[:, -1:]
        pull = c * constant - linear
        grad_c = 2 * s * pull
        gradients.log_precisions[:] = s * (quadratic + c * (pull - linear))
        gradients.centres[:] = (grad_c @ projection.T * is_rising) @ self._slopes_by_input

        grad_projection = heights.T @ (2 * z * grad_augmented[:, :d] + grad_augmented[:, d:-1])
        grad_projection += centre_heights.T @ grad_c
        if sparsity:
            norms = np.sqrt(np.einsum("ij,ij->i", projection, projection))
            grad_projection += projection * (sparsity / (norms + _SMOOTHING))[:, None]
        gradients.detours[:] = grad_projection
        grad_projection *= steepness
        gradients.directions[:] = self._sum_by_input.T @ grad_projection
        gradients.gains[:] = np.einsum("ij,ij->i", grad_projection, ramp_directions)
        return self._gradient

    def to_group(self, typical: Array) -> UnitGroup:
        """Return the units as a network holds them. An input with no ramp takes its value from the row `typical`."""
        centres = self.ramps.find_points(self.parameters.centres.astype(float), typical)
        widths = np.exp(-self.parameters.log_precisions.astype(float) / 2)
        projection = self.ramps.convert_projection(self._compute_projection()[0])
        return UnitGroup(centres, widths, self.basis, projection, self.ramps.curves)

    def _compute_projection(self) -> tuple[Array, Array, Array]:
        """Return P, and for each ramp its rise · exp(g) and its input's direction."""
        steepness = (self._rises * np.exp(self.parameters.gains))[:, None]
        directions = self.parameters.directions.take(self.ramps.owners, axis=0)
        return steepness * directions + self.parameters.detours, steepness, directions

    def _compute_centre_heights(self) -> tuple[Array, Array]:
        """Return the centred heights of the ramps at the centres, and whether each ramp is rising there."""
        unclipped = self.parameters.centres.take(self.ramps.owners, axis=1)
        unclipped -= self._starts
        unclipped /= self._rises
        heights = unclipped.clip(0, 1)
        return heights - self._mean_heights, heights == unclipped

    def _expand_distances(self, c: Array) -> tuple[Array, Array]:
        """Return each unit's coefficients in r² = s·z² − 2sc·z + s·c², and s."""
        s = np.exp(self.parameters.log_precisions)
        sc = s * c
        return np.concatenate([s, -2 * sc, np.einsum("ij,ij->i", sc, c)[:, None]], axis=1), s


def _augment(z: Array) -> Array:
    """Return the rows (z², z, 1), in which r² is linear."""
    return np.concatenate([z * z, z, np.ones((len(z), 1), z.dtype)], axis=1)
