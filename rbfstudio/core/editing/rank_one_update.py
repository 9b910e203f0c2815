"""Least squares again and again while one unit changes, and with it only one column of Φ."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.editing.unit_edits import keeping, neighbours
from rbfstudio.core.network import Network
from rbfstudio.core.weights import design_of
from rbfstudio.plugin.types import Array

MAX_FREE = 200


class RankOneUpdate:
    """Factorises the other columns once, A = QSVᵀ. Then the changed column c gets the weight c⊥ᵀY⊥ / c⊥ᵀc⊥, where ⊥
    is the part that Q cannot give, and the others make up the rest: rows × columns operations, not × columns².

    Ridge's `penalty` enters as extra rows. In a large network only the nearest units are free, and the rest are held.
    """

    def __init__(
        self, network: Network, unit: int, x: Array, targets: Array, row_weights: Array, penalty: float
    ) -> None:
        near = neighbours(network, network.centres[unit])
        free = np.r_[unit, near[near != unit][: MAX_FREE - 1]]
        part = keeping(network, free)
        if len(free) < network.units:
            targets = targets - network.outputs(x) + part.outputs(x)
        self._unit, self._x, self._root = unit, x, np.sqrt(row_weights)
        self._columns = np.r_[free, network.units : len(network.coefficients)]
        self._origin = network.tail.choose_origin(x)

        a = design_of(part.hidden, part.tail, x, targets, self._origin).matrix() * self._root[:, None]
        y = targets * self._root[:, None]
        if penalty:
            extra = penalty**0.5 * np.eye(a.shape[1])[: a.shape[1] - int(part.tail.has_bias)]
            a, y = np.vstack([a, extra]), np.vstack([y, np.zeros((len(extra), y.shape[1]))])
        q, s, vt = np.linalg.svd(a[:, 1:], full_matrices=False)
        self._cutoff = np.finfo(float).eps * max(a.shape) * s.max(initial=0)
        self._q, self._inverse = (
            np.ascontiguousarray(q.T[s > self._cutoff]),
            vt[s > self._cutoff].T / s[s > self._cutoff],
        )
        self._explained = self._q @ y
        self._residuals, self._below = y - self._q.T @ self._explained, a[len(x) :, 0]

    def __call__(self, network: Network) -> Network:
        """The first network with its unit changed, and now the weights to suit."""
        phi = network.hidden.only(np.array([self._unit])).activations(self._x)[:, 0]
        column = np.r_[phi * self._root, self._below]
        overlap = self._q @ column
        rest = column - overlap @ self._q
        length = rest @ rest
        own = rest @ self._residuals / (length if length > self._cutoff**2 else np.inf)
        coefficients = network.coefficients.copy()
        coefficients[self._columns] = np.vstack([own, self._inverse @ (self._explained - np.outer(overlap, own))])
        return replace(network, coefficients=network.tail.uncentre(coefficients, self._origin))
