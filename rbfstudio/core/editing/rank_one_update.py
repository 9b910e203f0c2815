"""Solve least squares quickly while one unit is dragged, which changes only one column of Φ."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.editing.unit_edits import keep_units, sort_units_by_distance
from rbfstudio.core.network import Network
from rbfstudio.core.weights import build_design
from rbfstudio.plugin.types import Array

MAX_FREE_UNITS = 200
"""The most units whose weights are solved for. It bounds the time that a drag takes to start, and each frame's."""


class RankOneUpdate:
    """A least-squares solver for a design matrix in which one column keeps changing.

    The fixed columns are factorised once, by the SVD A = QSVᵀ. The changing column c then gets the weight
    c⊥ᵀY⊥ / c⊥ᵀc⊥, where ⊥ marks the part orthogonal to Q, and the fixed columns fit what is left. An update takes
    rows × columns operations, instead of rows × columns².

    In a large network only the nearest units are free, those of its own group first, and the others keep their weights.

    Parameters
    ----------
    network, unit
        The network before the change, and the index of the unit that will change.
    x, targets, row_weights
        The training rows, their targets on the scale of the sums, and their weights in the loss.
    penalty
        The ridge penalty on all weights but the bias, or 0. It enters as extra rows of A.
    """

    def __init__(
        self, network: Network, unit: int, x: Array, targets: Array, row_weights: Array, penalty: float
    ) -> None:
        nearest = sort_units_by_distance(network, network.centres[unit])
        groups = network.hidden.group_indices
        nearest = nearest[np.argsort(groups[nearest] != groups[unit], kind="stable")]
        # The changing unit comes first, so it is column 0 of the design.
        free_units = np.r_[unit, np.sort(nearest[nearest != unit][: MAX_FREE_UNITS - 1])]
        free_part = keep_units(network, free_units)
        if len(free_units) < network.units:
            targets = targets - network.sums(x) + free_part.sums(x)
        self._unit = unit
        self._x = x
        self._sqrt_weights = np.sqrt(row_weights)
        self._free_columns = np.r_[free_units, network.units : len(network.coefficients)]
        self._origin = network.tail.choose_origin(x)

        design = build_design(free_part.hidden, free_part.tail, x, targets, self._origin)
        a = design.matrix() * self._sqrt_weights[:, None]
        y = targets * self._sqrt_weights[:, None]
        if penalty:
            n_penalised = a.shape[1] - int(free_part.tail.has_bias)
            a = np.vstack([a, penalty**0.5 * np.eye(a.shape[1])[:n_penalised]])
            y = np.vstack([y, np.zeros((n_penalised, y.shape[1]))])
        self._penalty_entries = a[len(x) :, 0]

        q, s, vt = np.linalg.svd(a[:, 1:], full_matrices=False)
        self._cutoff = np.finfo(float).eps * max(a.shape) * s.max(initial=0)
        kept = s > self._cutoff
        self._qt = np.ascontiguousarray(q.T[kept])
        self._v_over_s = vt[kept].T / s[kept]
        self._projected_targets = self._qt @ y
        self._residuals = y - self._qt.T @ self._projected_targets

    def __call__(self, network: Network) -> Network:
        """Solve for the weights of `network`, which must differ from the original only in the one unit."""
        phi = network.hidden.select_units(np.array([self._unit])).activations(self._x)[:, 0]
        column = np.r_[phi * self._sqrt_weights, self._penalty_entries]
        projected = self._qt @ column
        orthogonal = column - projected @ self._qt
        norm2 = orthogonal @ orthogonal
        if not norm2 > self._cutoff**2:
            norm2 = np.inf  # The fixed columns already span this one, so it gets no weight.
        unit_weights = orthogonal @ self._residuals / norm2
        other_weights = self._v_over_s @ (self._projected_targets - np.outer(projected, unit_weights))

        coefficients = network.coefficients.copy()
        coefficients[self._free_columns] = np.vstack([unit_weights, other_weights])
        return replace(network, coefficients=network.tail.uncentre(coefficients, self._origin))
