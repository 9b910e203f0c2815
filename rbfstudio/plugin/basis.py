"""A basis as the engine calls it: a function of r², with the traits that its values reveal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Array, Tail

PROBES = np.array([0, 1e-6, 0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 100, 1000])


@dataclass(frozen=True, eq=False)
class Basis:
    method: Method

    def __call__(self, r2: Array) -> Array:
        """φ for a tile of r², which it may overwrite."""
        needs = self.method.plugin.needs
        r = np.sqrt(r2, out=None if "r2" in needs else r2) if "r" in needs else None
        phi = self.method(r=r, r2=r2)
        if not isinstance(phi, np.ndarray) or phi.shape != r2.shape or phi.dtype.kind not in "fiub":
            got = f"{phi.dtype} of shape {phi.shape}" if isinstance(phi, np.ndarray) else type(phi).__name__
            raise StudioError(f"The {self.method.plugin} must return real numbers in the shape of r, not {got}.")
        return phi.astype(r2.dtype, copy=False)

    def with_slope(self, r2: Array) -> tuple[Array, Array]:
        """φ and dφ/d(r²) for a tile, which it may overwrite. Unless declared, the slope is a difference."""
        if derivative := self.method.plugin.derivative:
            phi = self(r2.copy() if "r" in self.method.plugin.needs else r2)
            return phi, derivative(r2, phi, **self.method.values)
        return self.by_difference(r2)

    def by_difference(self, r2: Array) -> tuple[Array, Array]:
        nudge = float(np.finfo(r2.dtype).eps) ** 0.4 * (r2 + 0.1)
        beyond, phi = self(r2 + nudge), self(r2)
        return phi, (beyond - phi) / nudge

    def at(self, r: Array) -> Array:
        """φ(r), for r of any shape."""
        with np.errstate(all="ignore"):
            return self(np.square(r, dtype=float).reshape(1, -1)).reshape(r.shape)

    @cached_property
    def signature(self) -> Array:
        """φ at fixed points: all finite, and enough to tell one version of a basis from another."""
        phi = self.at(PROBES)
        for r, value in zip(PROBES, phi.tolist(), strict=True):
            if not -np.inf < value < np.inf:
                raise StudioError(f"The {self.method.plugin} gives {value} at r = {r:g}; it must be finite there.")
        return phi

    @cached_property
    def tail(self) -> Tail:
        """The least tail that it needs: none if it is bounded, a bias if it grows like r, linear if faster."""
        if self.method.plugin.tail:
            return self.method.plugin.tail
        near, far = np.abs(self.signature[-2:])
        return "none" if far <= 1.1 * near else "bias" if far <= 11 * near else "linear"

    @cached_property
    def jumps(self) -> bool:
        """Whether it has a step, found by closing in on its sharpest bend."""
        r = np.linspace(0, 16, 2049)
        phi = self.at(r)
        height = np.abs(phi).max()
        for _ in range(4):
            bend = np.abs(np.diff(phi, 2)).argmax()
            r = np.linspace(r[bend], r[bend + 2], 257)
            phi = self.at(r)
        return not np.abs(np.diff(phi)).max() <= 1e-6 * height

    @cached_property
    def scale_free(self) -> bool:
        """Whether a wider unit is only a multiple of a narrower one, as for any power of r."""
        if self.method.plugin.scale_free is not None:
            return self.method.plugin.scale_free
        with np.errstate(all="ignore"):
            ratio = self.at(2 * PROBES[2:]) / self.signature[2:]
            return bool(np.ptp(ratio) < 1e-9 * abs(ratio[0]))
