"""The hidden layer: from rows to activations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.geometry import Distances
from rbfstudio.core.tiles import BLOCK, sweep
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_RADII = np.r_[0, np.geomspace(1e-3, 0.25, 5), np.arange(0.5, 4, 0.25), np.geomspace(4, 1e4, 12)][:, None]


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """φᵢ(x) = φ(‖(x − tᵢ)P / σᵢ‖), divided by the sum over the units if `normalised`.

    centres     t, (units, inputs), before the projection
    widths      σ, (units,) or (units, inputs after the projection)
    projection  P, a linear map that all units share; None for the identity
    """

    centres: Array
    widths: Array
    basis: Basis
    projection: Array | None = None
    normalised: bool = False

    def __len__(self) -> int:
        return len(self.centres)

    def only(self, units: Array) -> "HiddenLayer":
        return replace(self, centres=self.centres[units], widths=self.widths[units])

    def project(self, x: Array) -> Array:
        return x if self.projection is None else x @ self.projection

    def tiles(self, x: Array, single: bool = False) -> Iterator[tuple[slice, Array]]:
        """Slices of the rows, each with its activations: in float32 if `single`, else in float64."""
        if not len(self):
            return
        z = self.project(x)
        for rows, r2 in (self._single if single else self._double).tiles(z):
            yield rows, self._shares(self.basis(r2), z[rows]) if self.normalised else self.basis(r2)

    def activations(self, x: Array) -> Array:
        """Φ, (rows, units)."""
        phi = np.empty((len(x), len(self)))

        def work(block: slice) -> None:
            for rows, tile in self.tiles(x[block]):
                phi[block][rows] = tile

        for _ in sweep(work, len(x), self.block_height):
            pass
        return phi

    def radii(self, x: Array) -> Array:
        """Compute r, each row's distance from each centre in that unit's widths, (rows, units).

        It subtracts, so that a row on a centre is at exactly 0. That suits only a few rows or a few units.
        """
        offsets = self.project(x - self.centres[:, None])
        return np.asarray(np.linalg.norm(offsets / self.widths.reshape(len(self), 1, -1), axis=2).T)

    @property
    def block_height(self) -> int:
        return BLOCK // int(max(self.centres.shape))

    def single_error(self) -> Array:
        """For each unit, the most by which float32 moves its activation, at any distance.

        A row at the distance r from a centre of remoteness ρ has terms of up to (2ρ + r)² in its r². Their rounding
        is passed through the basis itself, so a cusp or unbounded growth shows up with no declaration.
        """
        # Normalised, tiny activations far from the centres are divided by their sum, and float32 has lost them.
        if self.normalised or self.basis.jumps:
            return np.full(len(self), np.inf)
        eps = float(np.finfo(np.float32).eps)
        phi = self.basis.at(_RADII)
        moved = self.basis.at(np.sqrt(_RADII**2 + eps * (2 * self._double.remoteness + _RADII) ** 2))
        with np.errstate(all="ignore"):
            computed = self.basis((_RADII**2).astype(np.float32))
            return np.asarray((abs(moved - phi) + abs(computed - phi) + 2 * eps * abs(phi)).max(axis=0))

    def _shares(self, phi: Array, z: Array) -> Array:
        """Where every activation underflows, the nearest centre decides."""
        total = phi.sum(axis=1, keepdims=True)
        shares = phi * (1 / np.where(abs(total) < 1e-290, np.inf, total))
        lost = np.flatnonzero(abs(total) < 1e-290)
        for rows, r2 in self._double.tiles(z[lost]) if len(lost) else ():
            shares[lost[rows], r2.argmin(axis=1)] = 1
        return np.asarray(shares)

    @cached
    def _double(self) -> Distances:
        return Distances(self.project(self.centres), self.widths)

    @cached
    def _single(self) -> Distances:
        return Distances(self.project(self.centres), self.widths, np.float32)
