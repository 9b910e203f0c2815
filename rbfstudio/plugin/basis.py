"""A basis function as the engine calls it: φ as a function of r², with traits that are inferred from its values."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import TAIL_DEGREES, Tail
from rbfstudio.plugin.method import Method, PluginError
from rbfstudio.plugin.types import Array

SIGNATURE_RADII = np.array([0, 1e-6, 0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 100, 1000])
"""The values of r at which φ is sampled for its signature."""

FINGERPRINT_RADII = np.r_[np.arange(0.013, 8, 0.025), np.geomspace(1.1e-4, 990, 80)].round(6)
"""More closely spaced values of r, for the fingerprint. They detect a change that lies between the probes."""

_STEP_EXPONENT = 0.4
_STEP_OFFSET = 0.1
"""The finite-difference step is eps ** exponent × (r² + offset). The offset keeps it above 0 at r = 0."""

_MAX_BOUNDED_GROWTH, _MAX_LINEAR_GROWTH = 1.1, 11
"""From r = 100 to 1000, a bounded φ does not grow, and a linear one grows 10 times. These allow 10% more."""

_JUMP_SEARCH_ZOOMS, _MAX_CONTINUOUS_CHANGE = 4, 1e-6
"""After so many zooms, a continuous φ changes between adjacent samples by less than this share of its height."""


@dataclass(frozen=True, eq=False)
class Basis:
    """A basis plugin with its settings. Here r is the distance from a centre, divided by the width."""

    method: Method

    def __call__(self, r2: Array) -> Array:
        """Compute φ for a tile of r². The tile may be overwritten."""
        needs = self.method.plugin.engine_arguments
        r = None
        if "r" in needs:
            r = np.sqrt(r2, out=None if "r2" in needs else r2)
        return self._check_result(r2, self.method(r=r, r2=r2), "must return")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the sampled values too, so that unpickling can refuse a changed version of the plugin."""
        return _unpickle_basis, (self.method, self.signature, self.fingerprint)

    def __deepcopy__(self, _memo: object) -> "Basis":
        return self

    def with_slope(self, r2: Array) -> tuple[Array, Array]:
        """Compute φ and dφ/d(r²) for a tile of r², which may be overwritten.

        A finite difference is used unless the plugin declares its derivative.
        """
        method = self.method
        derivative = method.plugin.derivative
        if not derivative:
            return self.with_numeric_slope(r2)
        phi = self(r2.copy() if "r" in method.plugin.engine_arguments else r2)
        slope = np.asarray(method.run(partial(derivative, r2, phi, **method.values)))
        if not slope.ndim:
            slope = np.full_like(r2, slope)
        slope = self._check_result(r2, slope, "has a derivative that must return")
        if not np.isfinite(np.vdot(slope, phi)):
            slope = np.where(r2 == 0, 0, slope)  # A cusp has no slope at its tip.
            self._check_finite(r2, phi, slope)
        return phi, slope

    def with_numeric_slope(self, r2: Array) -> tuple[Array, Array]:
        """Compute φ, and dφ/d(r²) by a forward difference, for a tile of r² that may be overwritten."""
        relative_step = float(np.finfo(r2.dtype).eps) ** _STEP_EXPONENT
        step = r2 + _STEP_OFFSET
        step *= relative_step
        shifted_phi = self(r2 + step)
        phi = self(r2)
        slope = shifted_phi - phi
        slope /= step
        if not np.isfinite(np.vdot(slope, slope)):
            # The tile may have been overwritten, so r² is recovered from the step.
            self._check_finite(abs(step / relative_step - _STEP_OFFSET), phi, slope)
        return phi, slope

    def at(self, r: Array) -> Array:
        """Compute φ(r) in float64, for r of any shape."""
        with np.errstate(all="ignore"):
            return self(np.square(r, dtype=float).reshape(1, -1)).reshape(r.shape)

    @cached
    def signature(self) -> Array:
        """φ at the probes, all finite. With the `fingerprint`, it tells one version of a basis from another."""
        phi = self.at(SIGNATURE_RADII)
        for r, value in zip(SIGNATURE_RADII, phi.tolist(), strict=True):
            if not -np.inf < value < np.inf:
                raise self.method.plugin.make_error(f"gives {value} at r = {r:g}", "It must be finite there.")
        # The fingerprint is computed now, so that saving a model never has to wait for a plugin.
        _ = self.fingerprint
        return phi

    @cached
    def fingerprint(self) -> Array | None:
        """φ between the probes; None only for a model that was saved without it."""
        return self.at(FINGERPRINT_RADII)

    def matches(self, signature: Array, fingerprint: Array | None) -> bool:
        """Return whether this version of the basis gives these values, allowing for another machine's rounding."""
        atol = 1e-12 * abs(signature[:10]).max()
        for own, other in ((self.signature, signature), (self.fingerprint, fingerprint)):
            if own is not None and other is not None and not np.allclose(own, other, 1e-9, atol, equal_nan=True):
                return False
        return True

    @cached
    def tail(self) -> Tail:
        """The smallest polynomial tail that it needs: none if φ is bounded, a bias if it grows like r, else linear."""
        if self.method.plugin.tail:
            return self.method.plugin.tail
        near, far = np.abs(self.signature[-2:])
        if far <= _MAX_BOUNDED_GROWTH * near:
            return "none"
        if far <= _MAX_LINEAR_GROWTH * near:
            return "bias"
        return "linear"

    @property
    def tail_degree(self) -> int:
        """The degree of the smallest tail that it needs, or −1 if it needs none."""
        return TAIL_DEGREES[self.tail]

    @cached
    def is_gaussian(self) -> bool:
        """Whether its values are those of exp(−r²/2), whatever it is called."""
        return bool(np.allclose(self.signature, np.exp(-(SIGNATURE_RADII**2) / 2), rtol=1e-9, atol=1e-12))

    @cached
    def is_discontinuous(self) -> bool:
        """Whether φ is discontinuous. This is tested by zooming in on its sharpest bend."""
        r = np.linspace(0, 16, 2049)
        phi = self.at(r)
        height = np.abs(phi).max()
        for _ in range(_JUMP_SEARCH_ZOOMS):
            bend = np.abs(np.diff(phi, 2)).argmax()
            r = np.linspace(r[bend], r[bend + 2], 257)
            phi = self.at(r)
        return not np.abs(np.diff(phi)).max() <= _MAX_CONTINUOUS_CHANGE * height

    @cached
    def scale_free(self) -> bool:
        """Whether a wider unit is only a multiple of a narrower one, as for any power of r."""
        if self.method.plugin.scale_free is not None:
            return self.method.plugin.scale_free
        with np.errstate(all="ignore"):
            ratio = self.at(SIGNATURE_RADII[2:] / 2) / self.signature[2:]
            return bool(np.ptp(ratio) < 1e-9 * abs(ratio[0]))

    def _check_result(self, r2: Array, result: object, requirement: str) -> Array:
        """Return the plugin's result in the dtype of `r2`, or raise an error if its type or shape is wrong."""
        if not isinstance(result, np.ndarray) or result.shape != r2.shape or result.dtype.kind not in "fiub":
            got = f"{result.dtype} of shape {result.shape}" if isinstance(result, np.ndarray) else type(result).__name__
            raise self.method.plugin.make_error(f"{requirement} real numbers in the shape of r, not {got}")
        return result.astype(r2.dtype, copy=False)

    def _check_finite(self, r2: Array, phi: Array, slope: Array) -> None:
        """Raise an error if φ or its slope is not finite within the range of the probes.

        Beyond that range, gradient descent has diverged, and the basis is not at fault.
        """
        for verb, values in (("gave", phi), ("has a slope of", slope)):
            is_invalid = ~np.isfinite(values) & (r2 <= SIGNATURE_RADII[-1] ** 2)
            if is_invalid.any():
                raise self.method.plugin.make_error(f"{verb} NaN or an infinity at r = {r2[is_invalid][0] ** 0.5:.3g}")


def _unpickle_basis(method: Method, signature: Array, fingerprint: Array | None) -> Basis:
    """Rebuild a pickled basis, unless its plugin now gives other values."""
    basis = Basis(method)
    if not basis.matches(signature, fingerprint):
        raise PluginError(f"The {method.plugin} has changed since this model was trained with it.")
    return basis
