"""An ensemble of small networks that share one projection, with its forward pass and backpropagation.

Member e gives oₑ(x) = Wₑᵀ φ(r²) + Vₑᵀ(z, 1), where z = xP and r²ᵢ = Σⱼ sᵢⱼ (zⱼ − cᵢⱼ)²,
with c = tP and s = exp(a) = 1/σ². The mean of the members is again one network, with all their units.

This is the only forward pass besides `Network`'s, because backpropagation needs its intermediate arrays. Taking r²
from `Distances`, which is made for centres that stay still, would also add 5% to 25% to each step.
"""

import math
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.types import Array

_BATCH_ROWS = 512
"""`outputs` takes at most this many rows at a time, which bounds the size of the activations."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The trainable parameters of all the members. Gradient descent changes the five arrays in place.

    Attributes
    ----------
    basis
        The function φ.
    is_classifier
        Whether the outputs are the logits of classes.
    projection
        P, (inputs, dimensions).
    centres
        t, (members × units, inputs).
    log_precisions
        a, (members × units, dimensions).
    weights
        W, (members, units, outputs).
    tails
        V, (members, dimensions + 1, outputs).
    """

    basis: Basis
    is_classifier: bool
    projection: Array
    centres: Array
    log_precisions: Array
    weights: Array
    tails: Array

    @property
    def parameters(self) -> tuple[Array, ...]:
        """The five trainable arrays."""
        return self.projection, self.centres, self.log_precisions, self.weights, self.tails

    def copy(self) -> "Ensemble":
        """Return an ensemble with its own copies of the parameters."""
        return Ensemble(self.basis, self.is_classifier, *(array.copy() for array in self.parameters))

    def outputs(self, x: Array) -> Array:
        """Compute every member's outputs, (members, outputs, rows)."""
        coefficients, _, _ = self._expand_distances()
        outputs = []
        for batch in np.array_split(x, math.ceil(len(x) / _BATCH_ROWS)):
            augmented = self._augment(batch)
            phi = self.basis(abs(coefficients @ augmented.T))
            outputs.append(self._apply_output_layer(phi, augmented))
        return np.concatenate(outputs, axis=2)

    def gradients(self, x: Array, targets: Array, loss_weights: Array) -> tuple[Array, ...]:
        """Compute the gradient of the weighted loss by backpropagation.

        The loss is half the squared error or, for classes, the cross-entropy of the softmax.

        Parameters
        ----------
        x, targets
            A batch of rows, (rows, inputs), and their targets, (rows, outputs).
        loss_weights
            The weight of each member's loss on each row, (members, rows).

        Returns
        -------
        gradients
            One array for each of `parameters`, in that order.
        """
        d = self.projection.shape[1]
        coefficients, c, s = self._expand_distances()
        augmented = self._augment(x)
        r2 = coefficients @ augmented.T
        phi, dphi_dr2 = self.basis.with_slope(np.abs(r2, out=r2))
        outputs = self._apply_output_layer(phi, augmented)
        predictions = softmax(outputs) if self.is_classifier else outputs
        grad_outputs = (predictions - targets.T) * loss_weights[:, None]

        # Broadcasting is far quicker than a product of matrices whose inner size is 1.
        grad_phi = self.weights @ grad_outputs if grad_outputs.shape[1] > 1 else self.weights * grad_outputs
        grad_r2 = grad_phi.reshape(phi.shape)
        grad_r2 *= dphi_dr2
        grad_coefficients = grad_r2 @ augmented
        grad_augmented = grad_r2.T @ coefficients

        # These are the gradients for the coefficients of z², of z and of 1.
        quadratic, linear, constant = grad_coefficients[:, :d], grad_coefficients[:, d:-1], grad_coefficients[:, -1:]
        grad_c = 2 * s * (c * constant - linear)
        z = augmented[:, d:-1]
        grad_z_from_tails = (self.tails[:, :d] @ grad_outputs).sum(axis=0).T
        grad_z = 2 * z * grad_augmented[:, :d] + grad_augmented[:, d:-1] + grad_z_from_tails

        grad_projection = x.T @ grad_z + self.centres.T @ grad_c
        grad_centres = grad_c @ self.projection.T
        grad_log_precisions = s * (quadratic - 2 * c * linear + c * c * constant)
        grad_weights = phi.reshape(*self.weights.shape[:2], -1) @ grad_outputs.mT
        grad_tails = augmented[:, d:].T @ grad_outputs.mT
        return grad_projection, grad_centres, grad_log_precisions, grad_weights, grad_tails

    def network(self, tail: PolynomialTail, target_std: Array) -> Network:
        """Return the mean of the members as one network. Their tails are at most linear, so any higher terms are 0."""
        projection, centres, log_precisions, weights, tails = (array.astype(float) for array in self.parameters)
        hidden = HiddenLayer.single(centres, np.exp(-log_precisions / 2), self.basis, projection)
        mean_tail = tails.mean(axis=0)
        links, bias = projection @ mean_tail[:-1], mean_tail[-1:]
        coefficients = np.vstack([*(weights / len(weights)), links, bias])
        return Network(hidden, tail, tail.convert_from(tail.with_degree(1), coefficients), target_std)

    def _expand_distances(self) -> tuple[Array, Array, Array]:
        """Return each unit's coefficients in r² = s·z² − 2sc·z + s·c², and then c and s."""
        c = self.centres @ self.projection
        s = np.exp(self.log_precisions)
        return np.concatenate([s, -2 * s * c, (s * c * c).sum(axis=1, keepdims=True)], axis=1), c, s

    def _augment(self, x: Array) -> Array:
        """Return the rows (z², z, 1), in which r² is linear."""
        z = x @ self.projection
        return np.concatenate([z * z, z, np.ones((len(z), 1), z.dtype)], axis=1)

    def _apply_output_layer(self, phi: Array, augmented: Array) -> Array:
        """Compute Wᵀφ + Vᵀ(z, 1) for each member."""
        tail_columns = augmented[:, self.projection.shape[1] :].T
        phi_by_member = phi.reshape(*self.weights.shape[:2], -1)
        return np.asarray(self.weights.mT @ phi_by_member + self.tails.mT @ tail_columns)
