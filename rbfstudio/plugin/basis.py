"""A basis as the engine calls it: a function of r², with the traits that its values reveal."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import TAIL_DEGREES, Tail
from rbfstudio.plugin.method import Fault, Method
from rbfstudio.plugin.types import Array

PROBES = np.array([0, 1e-6, 0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 100, 1000])
BETWEEN = np.r_[np.arange(0.013, 8, 0.025), np.geomspace(1.1e-4, 990, 80)].round(6)
"""Closer probes, for a change that lies between those."""


@dataclass(frozen=True, eq=False)
class Basis:
    method: Method

    def __call__(self, r2: Array) -> Array:
        """φ for a tile of r², which it may overwrite."""
        needs = self.method.plugin.needs
        r = np.sqrt(r2, out=None if "r2" in needs else r2) if "r" in needs else None
        return self._like(r2, self.method(r=r, r2=r2), "must return")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled with its values, so that it never comes back as another version."""
        return _unpickled, (self.method, self.signature, self.fingerprint)

    def __deepcopy__(self, _memo: object) -> "Basis":
        return self

    def with_slope(self, r2: Array) -> tuple[Array, Array]:
        """φ and dφ/d(r²) for a tile, which it may overwrite. Unless declared, the slope is a difference."""
        method = self.method
        if not (derivative := method.plugin.derivative):
            return self.by_difference(r2)
        phi = self(r2.copy() if "r" in method.plugin.needs else r2)
        slope = np.asarray(method.run(partial(derivative, r2, phi, **method.values)))
        slope = self._like(r2, slope if slope.ndim else np.full_like(r2, slope), "has a derivative that must return")
        if not np.isfinite(np.vdot(slope, phi)):
            slope = np.where(r2 == 0, 0, slope)  # A cusp has no slope at its tip.
            self._refuse_nan(r2, phi, slope)
        return phi, slope

    def by_difference(self, r2: Array) -> tuple[Array, Array]:
        step = float(np.finfo(r2.dtype).eps) ** 0.4
        nudge = r2 + 0.1
        nudge *= step
        slope = self(r2 + nudge) - (phi := self(r2))
        slope /= nudge
        if not np.isfinite(np.vdot(slope, slope)):
            self._refuse_nan(abs(nudge / step - 0.1), phi, slope)
        return phi, slope

    def at(self, r: Array) -> Array:
        """φ(r), for r of any shape."""
        with np.errstate(all="ignore"):
            return self(np.square(r, dtype=float).reshape(1, -1)).reshape(r.shape)

    @cached
    def signature(self) -> Array:
        """φ at the probes, all finite. With the `fingerprint`, it tells one version of a basis from another."""
        phi = self.at(PROBES)
        for r, value in zip(PROBES, phi.tolist(), strict=True):
            if not -np.inf < value < np.inf:
                raise self.method.plugin.fault(f"gives {value} at r = {r:g}", "It must be finite there.")
        _ = self.fingerprint  # Now, so that saving a model never has to wait for a plugin.
        return phi

    @cached
    def fingerprint(self) -> Array | None:
        """φ between the probes; None only for a model that was saved without it."""
        return self.at(BETWEEN)

    def matches(self, signature: Array, fingerprint: Array | None) -> bool:
        """Whether it is the version that gave these values, to within the rounding of another machine."""
        least = 1e-12 * abs(signature[:10]).max()
        pairs = (self.signature, signature), (self.fingerprint, fingerprint)
        return all(a is None or b is None or np.allclose(a, b, 1e-9, least, equal_nan=True) for a, b in pairs)

    @cached
    def tail(self) -> Tail:
        """The least tail that it needs: none if it is bounded, a bias if it grows like r, linear if faster."""
        if self.method.plugin.tail:
            return self.method.plugin.tail
        near, far = np.abs(self.signature[-2:])
        return "none" if far <= 1.1 * near else "bias" if far <= 11 * near else "linear"

    @property
    def tail_degree(self) -> int:
        """The degree of the least tail that it needs, or −1 if it needs none."""
        return TAIL_DEGREES[self.tail]

    @cached
    def is_gaussian(self) -> bool:
        """Whether its values are those of exp(−r²/2), whatever it is called."""
        return bool(np.allclose(self.signature, np.exp(-(PROBES**2) / 2), rtol=1e-9, atol=1e-12))

    @cached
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

    @cached
    def scale_free(self) -> bool:
        """Whether a wider unit is only a multiple of a narrower one, as for any power of r."""
        if self.method.plugin.scale_free is not None:
            return self.method.plugin.scale_free
        with np.errstate(all="ignore"):
            ratio = self.at(PROBES[2:] / 2) / self.signature[2:]
            return bool(np.ptp(ratio) < 1e-9 * abs(ratio[0]))

    def _like(self, r2: Array, result: object, must: str) -> Array:
        if not isinstance(result, np.ndarray) or result.shape != r2.shape or result.dtype.kind not in "fiub":
            got = f"{result.dtype} of shape {result.shape}" if isinstance(result, np.ndarray) else type(result).__name__
            raise self.method.plugin.fault(f"{must} real numbers in the shape of r, not {got}")
        return result.astype(r2.dtype, copy=False)

    def _refuse_nan(self, r2: Array, phi: Array, slope: Array) -> None:
        """Beyond the probes it is the descent that has run away, and not the basis that is at fault."""
        for what, values in (("gave", phi), ("has a slope of", slope)):
            if (wrong := ~np.isfinite(values) & (r2 <= PROBES[-1] ** 2)).any():
                raise self.method.plugin.fault(f"{what} NaN or an infinity at r = {r2[wrong][0] ** 0.5:.3g}")


def _unpickled(method: Method, signature: Array, fingerprint: Array | None) -> Basis:
    if not (basis := Basis(method)).matches(signature, fingerprint):
        raise Fault(f"The {method.plugin} has changed since this model was trained with it.")
    return basis
