"""Several small networks that share one projection, as arrays that gradients can move.

Member e gives oₑ(x) = Wₑᵀ φ(r²) + Vₑᵀ(z, 1), where z = xP and r²ᵢ = Σⱼ sᵢⱼ (zⱼ − cᵢⱼ)²,
with c = tP and s = exp(a) = 1/σ². The mean of the members is again one network, with all their units.

This is the only forward pass besides `Network`'s, because backpropagation needs its intermediate arrays. Taking r²
from `Distances`, which is made for centres that stay still, would also add 5% to 25% to each step.
"""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.calibration import softmax
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The five arrays are changed in place.

    projection      P, (inputs, dimensions)
    centres         t, (members × units, inputs)
    log_precisions  a, (members × units, dimensions)
    weights         W, (members, units, outputs)
    tails           V, (members, dimensions + 1, outputs)
    """

    basis: Basis
    classes: bool
    projection: Array
    centres: Array
    log_precisions: Array
    weights: Array
    tails: Array

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.projection, self.centres, self.log_precisions, self.weights, self.tails

    def copy(self) -> "Ensemble":
        return Ensemble(self.basis, self.classes, *(array.copy() for array in self.arrays))

    def outputs(self, x: Array) -> Array:
        """(members, outputs, rows)."""
        folded = self._fold()[0]
        lifted = (self._lift(part) for part in np.array_split(x, -(-len(x) // 512)))
        return np.concatenate([self._sum(self.basis(abs(folded @ rows.T)), rows) for rows in lifted], axis=2)

    def gradients(self, x: Array, targets: Array, shares: Array) -> tuple[Array, ...]:
        """The slopes, in the order of `arrays`, of Σ shares · loss over members and rows; `shares` is (members, rows).

        The loss is half the squared error or, for classes, the cross-entropy of the softmax.
        """
        d, (folded, c, s), lifted = self.projection.shape[1], self._fold(), self._lift(x)
        r2 = folded @ lifted.T
        phi, slope = self.basis.with_slope(np.abs(r2, out=r2))
        outputs = self._sum(phi, lifted)
        errors = ((softmax(outputs) if self.classes else outputs) - targets.T) * shares[:, None]

        # Broadcasting is far quicker than a product of matrices whose inner size is 1.
        by_r2 = (self.weights @ errors if errors.shape[1] > 1 else self.weights * errors).reshape(phi.shape)
        by_r2 *= slope
        by_folded, by_lifted = by_r2 @ lifted, by_r2.T @ folded
        squares, plain, ones = by_folded[:, :d], by_folded[:, d:-1], by_folded[:, -1:]
        by_c = 2 * s * (c * ones - plain)
        by_z = 2 * lifted[:, d:-1] * by_lifted[:, :d] + by_lifted[:, d:-1] + (self.tails[:, :d] @ errors).sum(axis=0).T
        return (
            x.T @ by_z + self.centres.T @ by_c,
            by_c @ self.projection.T,
            s * (squares - 2 * c * plain + c * c * ones),
            phi.reshape(*self.weights.shape[:2], -1) @ errors.mT,
            lifted[:, d:].T @ errors.mT,
        )

    def network(self, tail: PolynomialTail, spread: Array) -> Network:
        """Return the mean of the members as one network. Their tails are at most linear, so any higher terms are 0."""
        projection, centres, log_precisions, weights, tails = (array.astype(float) for array in self.arrays)
        hidden = HiddenLayer(centres, np.exp(-log_precisions / 2), self.basis, projection)
        links, bias = projection @ tails.mean(axis=0)[:-1], tails.mean(axis=0)[-1:]
        coefficients = np.vstack([*(weights / len(weights)), links, bias])
        return Network(hidden, tail, tail.convert_from(tail.with_degree(1), coefficients), spread)

    def _fold(self) -> tuple[Array, Array, Array]:
        c, s = self.centres @ self.projection, np.exp(self.log_precisions)
        return np.concatenate([s, -2 * s * c, (s * c * c).sum(axis=1, keepdims=True)], axis=1), c, s

    def _lift(self, x: Array) -> Array:
        z = x @ self.projection
        return np.concatenate([z * z, z, np.ones((len(z), 1), z.dtype)], axis=1)

    def _sum(self, phi: Array, lifted: Array) -> Array:
        tail = lifted[:, self.projection.shape[1] :].T
        return np.asarray(self.weights.mT @ phi.reshape(*self.weights.shape[:2], -1) + self.tails.mT @ tail)
