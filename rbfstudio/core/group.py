"""A group of radial units that share a basis and a way to measure distance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.curves import Curves
from rbfstudio.core.geometry import Distances
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

SharedFeatures = dict[bytes, Array]
"""The latest features of some rows, by the key of their curves. The next group often has the same curves."""

_RADII = np.r_[0, np.geomspace(1e-3, 0.25, 5), np.arange(0.5, 4, 0.25), np.geomspace(4, 1e4, 12)][:, None]
"""The distances, in widths, at which the float32 error is probed. They are densest where a basis changes most."""

_MIN_TOTAL_ACTIVATION = 1e-290
"""A row whose activations sum to less than this has underflowed, and cannot be normalised."""


@dataclass(frozen=True, eq=False)
class UnitGroup:
    """Radial units φᵢ(x) = φ(‖(z(x) − z(tᵢ)) / σᵢ‖), where z(x) = c(x)P.

    Attributes
    ----------
    centres
        t, (units, inputs), before the curves and the projection.
    widths
        σ, (units,) or (units, dimensions). A unit ignores a dimension in which its width is infinite.
    basis
        The function φ.
    projection
        P, (features, dimensions). None stands for the identity.
    curves
        c, which turns the inputs into features. With None, the features are the inputs.
    """

    centres: Array
    widths: Array
    basis: Basis
    projection: Array | None = None
    curves: Curves | None = None

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def n_features(self) -> int:
        """The number of values that the curves give."""
        return int(self.centres.shape[1]) if self.curves is None else len(self.curves)

    @property
    def n_dimensions(self) -> int:
        """The number of dimensions in which distances are measured."""
        return self.n_features if self.projection is None else int(self.projection.shape[1])

    @property
    def widths_by_dimension(self) -> Array:
        """The widths as (units, dimensions), even if each unit has only one."""
        return np.broadcast_to(self.widths.T, (self.n_dimensions, len(self))).T

    def select_units(self, units: Array) -> "UnitGroup":
        """Return the group that has only the units with these indices."""
        return replace(self, centres=self.centres[units], widths=self.widths[units])

    def select_inputs(self, inputs: Array) -> "UnitGroup":
        """Return the group for rows that hold only these inputs. Each unit sees the others at its own centre."""
        curves, features = (None, inputs) if self.curves is None else self.curves.select_inputs(inputs)
        if self.projection is None:
            return UnitGroup(self.centres[:, inputs], self.widths_by_dimension[:, features], self.basis, None, curves)
        return UnitGroup(self.centres[:, inputs], self.widths, self.basis, self.projection[features], curves)

    def compute_gradient_norms(self, unit: int, x: Array | None) -> Array:
        """Compute how fast a unit's z / σ changes with each input, (inputs,), at the row `x`.

        With None, the curves' slopes are left out, so the result is 0 only for the inputs that the unit ignores.
        """
        precisions, curves = 1 / self.widths_by_dimension[unit], self.curves
        rates = precisions[:, None] if self.projection is None else self.projection * precisions
        if curves is None:
            return np.asarray(np.linalg.norm(rates, axis=1))
        rates = abs(rates) if x is None else rates * curves.slopes(x[None]).T
        n_inputs = self.centres.shape[1]
        if self.projection is None:  # Each feature has a dimension of its own.
            return np.sqrt(np.bincount(curves.inputs, rates[:, 0] ** 2, n_inputs))
        jacobian = np.zeros((n_inputs, self.n_dimensions))
        np.add.at(jacobian, curves.inputs, rates)
        return np.asarray(np.linalg.norm(jacobian, axis=1))

    def project(self, x: Array, shared: SharedFeatures | None = None) -> Array:
        """Compute z(x), (rows, dimensions). With curves it is not linear, so z(x − t) is not z(x) − z(t)."""
        features = x
        if self.curves is not None:
            shared = {} if shared is None else shared
            if self.curves.key not in shared:
                shared.clear()
                shared[self.curves.key] = self.curves(x)
            features = shared[self.curves.key]
        return features if self.projection is None else features @ self.projection

    def tiles(
        self, x: Array, float32: bool = False, normalised: bool = False, shared: SharedFeatures | None = None
    ) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the rows, each with its activations, (rows, units), in float64 or `float32`."""
        if not len(self):
            return
        z = self.project(x, shared)
        distances = self._distances32 if float32 else self._distances64
        for rows, r2 in distances.tiles(z):
            yield rows, self._normalise(self.basis(r2), z[rows]) if normalised else self.basis(r2)

    def radii(self, x: Array) -> Array:
        """Compute r, each row's distance from each centre in that unit's widths, (rows, units).

        It subtracts directly, so a row on a centre is at exactly 0. That is slow, so use it for few rows or few units.
        """
        offsets = (
            x - self.centres[:, None] if self.curves is None else self.curves(x) - self.curves(self.centres)[:, None]
        )
        if self.projection is not None:
            offsets = offsets @ self.projection
        return np.asarray(np.linalg.norm(offsets / self.widths_by_dimension[:, None], axis=2).T)

    def estimate_float32_error(self) -> Array:
        """Estimate the largest error that float32 causes in each unit's activation, at any distance, (units,).

        A row at the distance r from a centre of remoteness ρ has terms of up to (2ρ + r)² in its r². Their rounding
        is passed through the basis itself, so a cusp or unbounded growth is detected without being declared.
        """
        if not len(self) or self.basis.is_discontinuous:
            return np.full(len(self), np.inf)
        eps = float(np.finfo(np.float32).eps)
        phi = self.basis.at(_RADII)
        perturbed = self.basis.at(np.sqrt(_RADII**2 + eps * (2 * self._distances64.remoteness + _RADII) ** 2))
        with np.errstate(all="ignore"):
            phi32 = self.basis((_RADII**2).astype(np.float32))
            return np.asarray((abs(perturbed - phi) + abs(phi32 - phi) + 2 * eps * abs(phi)).max(axis=0))

    def _normalise(self, phi: Array, z: Array) -> Array:
        """Divide each row's activations by their sum. If they all underflow, the nearest unit gets 1."""
        total = phi.sum(axis=1, keepdims=True)
        underflows = abs(total) < _MIN_TOTAL_ACTIVATION
        normalised = phi * (1 / np.where(underflows, np.inf, total))
        indices = np.flatnonzero(underflows)
        if len(indices):
            for rows, r2 in self._distances64.tiles(z[indices]):
                normalised[indices[rows], r2.argmin(axis=1)] = 1
        return np.asarray(normalised)

    @cached
    def _distances64(self) -> Distances:
        return Distances(self.project(self.centres), self.widths)

    @cached
    def _distances32(self) -> Distances:
        return Distances(self.project(self.centres), self.widths, np.float32)
